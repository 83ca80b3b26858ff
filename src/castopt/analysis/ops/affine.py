"""The index values that affine ops take as symbols and dimensions, for which MLIR does not accept just any value.

In a loop, `arith.minsi %a, %b : index` of two symbols is a symbol, and `arith.index_cast %n : i32 to index` is none.
"""

from __future__ import annotations

from collections.abc import Iterable

from castopt.dialects.affine import NEED_SYMBOLS
from castopt.ir.core import Operation, Use, Value
from castopt.ir.spec import Role
from castopt.ir.types import INDEX, is_memref


def must_stay_a_symbol(value: Value) -> bool:
    """Whether no cast could stand for it. Directly in a function, every value is a symbol."""
    parent = value.home.region.op if value.type == INDEX and value.home else None
    return parent is not None and parent.role is not Role.FUNCTION and affine_user(value.uses) is not None


def is_surely_no_symbol(value: Value) -> bool:
    """Whether it is an index that a region of affine or scf makes from something else than indices."""
    op = value.op
    if op is None or value.type != INDEX or op.role is Role.QUERY:
        return False
    is_nested = op.parent is not None and op.parent.spec.dialect in ("affine", "scf")
    return is_nested and any(operand.type != INDEX for operand in op.operands)


def affine_user(uses: Iterable[Use]) -> Operation | None:
    """An affine op that takes what is used here as a symbol or a dimension, or an index that is computed from it."""
    waiting, seen = list(uses), set[Operation]()
    while waiting:
        op, index = waiting.pop()
        if op.name in NEED_SYMBOLS:
            first_carried = len(op.operands) - len(op.results) if op.name == "affine.for" else len(op.operands)
            if index < first_carried and index not in op.data:
                return op
        elif op not in seen and op.role is not Role.QUERY:
            seen.add(op)
            for result in op.results:
                waiting += result.uses if result.type in (INDEX, None) else _uses_of_sizes(result)
    return None


def _uses_of_sizes(buffer: Value) -> list[Use]:
    """MLIR looks through `memref.dim` at the operands of the allocation or the view that it asks about."""
    sizes = (op.result for op in buffer.users() if op.role is Role.QUERY and op.results)
    return [use for size in sizes for use in size.uses] if is_memref(buffer.type) else []
