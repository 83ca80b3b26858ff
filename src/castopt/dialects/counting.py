"""The ops that count: iotas, argmaxes, the positions in a generic, the ids of threads, and sizes."""

from __future__ import annotations

import math
from itertools import pairwise

from castopt.ir.attributes import integer_attribute
from castopt.ir.core import Operation
from castopt.ir.items import integer
from castopt.ir.types import Shaped

COUNTING = ("iota", "argmax")  # the `computes` of the ops that `counted_numbers` reads

_ID_LIMIT = 1 << 32  # the limit in MLIR's gpu dialect, where no bound is stated


def counted_numbers(op: Operation) -> range | None:
    """The values of an iota, or those that an argmax may give."""
    if op.computes == "argmax":
        return _positions(op)
    type_ = op.result.type if op.computes == "iota" and len(op.results) == 1 else None
    if not isinstance(type_, Shaped) or not type_.is_static or not type_.shape:
        return None
    stated = (integer_attribute(op, name) for name in ("dim", "iota_dimension"))
    dimension = next((number for number in stated if number is not None), 0 if len(type_.shape) == 1 else -1)
    start = integer_attribute(op, "start") if "start" in op.form.attributes else 0
    if start is None or not 0 <= dimension < len(type_.shape):
        return None
    return range(start, start + (type_.shape[dimension] or 0))


def _positions(argmax: Operation) -> range | None:
    searched, axis = argmax.operands[0].type if argmax.operands else None, integer_attribute(argmax, "axis")
    shape = (searched.shape or ()) if isinstance(searched, Shaped) else ()
    size = shape[axis] if axis is not None and 0 <= axis < len(shape) else None
    return range(size) if size else None


def reported_sizes(op: Operation) -> list[int] | None:
    """The numbers that ONNX's Shape, Dim or Size gives, or None unless all are static."""
    type_ = op.operands[0].type
    if not isinstance(type_, Shaped) or type_.shape is None:
        return None
    prefix = "torch.onnx." if op.form.wrapped_name else ""
    start, end, axis = (integer_attribute(op, prefix + name) for name in ("start", "end", "axis"))
    asked = type_.shape[start:end] if axis is None else type_.shape[axis:][:1]
    sizes = [size for size in asked if size is not None]
    if len(sizes) < len(asked):
        return None
    return [math.prod(sizes)] if op.computes == "element-count" else sizes


def loop_of_position(op: Operation) -> int | None:
    return integer_attribute(op, "dim") if op.form.is_generic else integer(op.form.items[:1])


def id_limit(op: Operation | None) -> int:
    """An exclusive upper bound on a thread or block id, or on a count of them."""
    if op is None:
        return _ID_LIMIT
    stated = (integer([number]) for word, number in pairwise(op.form.items) if word.head == "upper_bound")
    bound = next(stated, None) or integer_attribute(op, "upper_bound")
    if bound is None or bound <= 0:
        return 1 << 31 if op.spec.dialect == "tt" else _ID_LIMIT  # Triton's are i32, and never negative
    return bound + 1 if op.computes == "id-count" else bound
