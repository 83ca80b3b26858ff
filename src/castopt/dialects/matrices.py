"""What the shape of a matrix instruction allows, beyond the `products` of its definition.

A GPU has each shape for certain input types only, so `mfma 16x16x4` on f32 has no twin on f16.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from castopt.ir.attributes import integer_attribute
from castopt.ir.core import Operation
from castopt.ir.types import Scalar, Shaped, Type

MATRIX = "!gpu.mma_matrix"


def has_instruction(op: Operation, result: Type | None, inputs: Sequence[Type | None]) -> bool:
    """Whether an instruction of the op's shape has these element types. Only an accumulator may change, to f32."""
    stated = [*op.form.operand_types[:2], *(op.form.result_types or ())]
    *old_inputs, old = (type_ and type_.scalar for type_ in stated)
    *new_inputs, new = (type_ and type_.scalar for type_ in (*inputs, result))
    if new_inputs != old_inputs:
        return False
    return new == old or (new == Scalar("f32") and op.destination is not None and not _pads_its_accumulator(op))


def _pads_its_accumulator(op: Operation) -> bool:
    """Whether this is the WMMA of RDNA3, which uses only every other element of a 16-bit accumulator.

    It is the only one in which a thread holds all 16 elements of a row of each input.
    """
    first = op.form.operand_types[0]
    return op.name == "amdgpu.wmma" and isinstance(first, Shaped) and first.shape == (16,) and _depth(op) != 32


def _depth(op: Operation) -> int | None:
    """The K of `16x16x32`."""
    if op.form.is_generic:
        return integer_attribute(op, "k")
    written = "".join(item.head for item in takewhile(lambda item: item.type != "VALUE", op.form.items))
    depth = written.rpartition("x")[2]
    return int(depth) if depth.isdecimal() else None


def is_factor_matrix(type_: Type | None) -> bool:
    """Whether it is the type of an input of `gpu.subgroup_mma_compute`, whose sizes go with its element type."""
    return isinstance(type_, Shaped) and type_.kind == MATRIX and "COp" not in type_.container.closing


def has_laid_out_factors(op: Operation) -> bool:
    """Whether it is a Triton dot whose inputs have layouts, in which `kWidth` goes with their element type."""
    factors = op.form.operand_types[:2] if op.name == "tt.dot" else ()
    return any(isinstance(type_, Shaped) and type_.container.detail for type_ in factors)
