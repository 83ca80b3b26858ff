"""What a rule wants of a web."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable

from castopt.analysis.casts import Cast
from castopt.analysis.flow import Flow
from castopt.ir.core import Operation, Value
from castopt.ir.types import Type
from castopt.passes.folds import Fold
from castopt.rewrite.rule import Kept, Outcome
from castopt.semantics.conversion import Conversion


class Goal(ABC):
    changes_weights = False  # whether constants other than splats may be converted
    changes_rounding = False  # whether it is worth a rewrite that leaves as many casts as there were

    def __init__(self, flow: Flow, old: Type, new: Type, dialect: str, key: Hashable) -> None:
        self.flow = flow
        self.old = old  # the scalar type that the web has
        self.new = new  # and the one that it is to have
        self.dialect = dialect  # of a cast that has the new type, whose ops therefore take it
        self.key = (type(self), flow, new, key)  # equal for goals that would make the same plan

    @abstractmethod
    def fold(self, cast: Cast) -> Fold | Kept:
        """What becomes of a cast of the web's elements, once it is given the new type."""

    @abstractmethod
    def constant_conversion(self) -> tuple[Conversion, Conversion | None] | None:
        """How a constant gets the new type, and the conversion that must give its old value back, if one must."""

    def check_cast(self, cast: Cast) -> Outcome:
        """Why the operand of a cast cannot stand for its result."""
        return Kept("some of the elements come from another cast", cast.op)

    def check_contraction(self, op: Operation) -> Outcome:
        """Why a contraction or a sum cannot produce the new type itself."""
        return Kept(f"some of the elements are computed by '{op.name}'", op)

    def may_extend(self, value: Value) -> bool:
        """Whether a value that cannot be had in the new type may be given a cast of its own."""
        return False
