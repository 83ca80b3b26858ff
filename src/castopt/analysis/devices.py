"""The ops at which a tensor may pass between devices."""

from __future__ import annotations

from castopt.analysis.cache import Analyses
from castopt.ir.attributes import has_attribute
from castopt.ir.core import Operation
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Trait
from castopt.ir.types import Type
from castopt.semantics.formats import format_of


def may_send(op: Operation) -> bool:
    """Whether a view may move its operand between devices. A sharding attribute on its result may ask for that."""
    return op.has(Trait.SENDS) or has_attribute(op, "mhlo.sharding") or has_attribute(op, "sdy.sharding")


class Devices:
    def __init__(self, analyses: Analyses) -> None:
        # Partial sums can start at any op, argument or alias, and pass through most ops unmarked.
        self._has_partial_sums = analyses.module.mentions("unreduced")

    def why_not_send(self, op: Operation, old: Type, new: Type) -> Outcome:
        """Why an op that may send a tensor between devices must keep its element type."""
        if self._has_partial_sums:
            return MatchFailure(
                "between-devices", f"'{op.name}' may add up the partial sums of several devices in {old}", op
            )
        before, after = format_of(old), format_of(new)
        if before and after and after.width <= before.width:
            return None
        return MatchFailure(
            "between-devices", f"'{op.name}' may send the elements to other devices, and {new} is larger", op
        )
