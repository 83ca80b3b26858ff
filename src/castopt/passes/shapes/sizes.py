"""The sizes that an op states, and the reasons for which they cannot become more static."""

from __future__ import annotations

from castopt.analysis.ops.constants import splat_of
from castopt.ir.attributes import stated_sizes
from castopt.ir.core import Operation
from castopt.ir.reasons import Kept
from castopt.ir.types import Shape


def known_sizes(op: Operation) -> Shape | None:
    """Those that it states, with constant operands filled in. None if they are not understood."""
    stated = stated_sizes(op)
    if stated is None:
        return None
    numbers = (splat_of(op.operands[index]) for index in stated.operands)
    given = iter([None if number is None else int(number) for number in numbers])
    return tuple(next(given) if size is None else size for size in stated.sizes)


def contradiction(op: Operation) -> Kept:
    return Kept("contradiction", f"the operands of '{op.name}' would have sizes that contradict each other", op)


def not_understood(op: Operation) -> Kept:
    return Kept("sizes-unknown", f"how '{op.name}' relates the sizes of its operands is not known", op)
