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
    """Whether an affine op needs `value` as a symbol, which a cast is only if it is directly in a function."""
    parent = value.home.region.op if value.type == INDEX and value.home else None
    return parent is not None and parent.role is not Role.FUNCTION and affine_user(value.uses) is not None


def is_surely_no_symbol(value: Value) -> bool:
    """Whether `value` is an index that is computed from another type inside an affine or scf op."""
    op = value.op
    if op is None or value.type != INDEX or op.role is Role.QUERY:
        return False
    is_nested = op.parent is not None and op.parent.spec.dialect in ("affine", "scf")
    return is_nested and any(operand.type != INDEX for operand in op.operands)


def affine_user(uses: Iterable[Use]) -> Operation | None:
    """Finds an affine op that takes one of these uses, or an index computed from it, as a symbol or a dimension."""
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
    """The uses of `memref.dim` of a buffer. MLIR traces such a size back to the operands of the buffer's op."""
    sizes = (op.result for op in buffer.users() if op.role is Role.QUERY and op.results)
    return [use for size in sizes for use in size.uses] if is_memref(buffer.type) else []
