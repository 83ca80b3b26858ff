"""The ranges that depend on no other range: those of constants, sizes, loop indices and thread ids."""

from __future__ import annotations

from castopt.analysis.cost import loop_sizes
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.ops.structured import as_generic
from castopt.dialects.counting import counted_numbers, id_limit, loop_of_position, reported_sizes
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Role
from castopt.ir.types import Shaped
from castopt.semantics.ranges import IntRange, anything, hull, not_negative, span
from castopt.syntax.constants import listed_bits

_IDS_OF_A_LAUNCH = 12  # the ids and the sizes of blocks and threads, in three dimensions


def given_range(value: Value, width: int) -> IntRange:
    op = value.op
    if op is None:
        launch = value.owner
        is_id = launch and launch.computes == "launch" and value.block is launch.body and value.index < _IDS_OF_A_LAUNCH
        return _id_range(width, id_limit(None)) if is_id else anything(width)
    if op.role is Role.CONSTANT and (patterns := listed_bits(op.form)):
        return hull(width, patterns)
    if op.computes == "size":
        size = _static_size(op)
        return not_negative(width) if size is None else span(width, size, size)
    if op.computes in ("shape", "element-count"):
        sizes = reported_sizes(op)
        return span(width, min(sizes), max(sizes)) if sizes and max(sizes) < 1 << (width - 1) else not_negative(width)
    if op.computes == "position":
        return not_negative(width, below=_iterations(op))
    if op.computes in ("id", "id-count"):
        return _id_range(width, id_limit(op))
    numbers = counted_numbers(op)
    # What an iota gives past the end of its type is up to the back end.
    is_held = numbers is not None and numbers.stop <= 1 << (width - 1)
    return span(width, numbers.start, numbers.stop - 1) if numbers and is_held else anything(width)


def _id_range(width: int, limit: int) -> IntRange:
    """The range of an id below `limit`. Unlike a size, an id may have the sign bit of a 32-bit index set."""
    return span(width, 0, limit - 1) if limit <= 1 << width else anything(width)


def _static_size(op: Operation) -> int | None:
    shaped = op.operands[0].type
    shape = (shaped.shape or ()) if isinstance(shaped, Shaped) else ()
    dimension = splat_of(op.operands[1]) if len(op.operands) == 2 else None
    return shape[dimension] if isinstance(dimension, int) and 0 <= dimension < len(shape) else None


def _iterations(position: Operation) -> int | None:
    generic, loop = as_generic(position.parent), loop_of_position(position)
    sizes = loop_sizes(generic) if generic else []
    return sizes[loop] if loop is not None and 0 <= loop < len(sizes) else None
