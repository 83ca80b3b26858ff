"""Why a cast is still there, also where no rule had anything to say about it."""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.sums import why_contraction_needs
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.origins import MOVES
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import Kept, protected
from castopt.ir.spec import Role
from castopt.ir.types import Shaped, is_buffer
from castopt.pipeline import Run
from castopt.semantics.shapes import only_forgets

_LONGEST_WALK = 64


class Explanation(NamedTuple):
    """What is known of why a cast stays, before other passes have been tried."""

    cast: Operation
    kept: Kept
    is_final: bool = False
    reaches: Operation | None = None  # the cast that its result goes to

    def best(self, from_trial: dict[int, Kept]) -> Kept:
        """`from_trial` has the reasons of a stronger pass, by offset."""
        own, later = (from_trial.get(op.start) if op and op.spans else None for op in (self.cast, self.reaches))
        if self.is_final or not (own or later):
            return self.kept
        return own or _passed_back(later or self.kept, self.cast, self.reaches)


def _passed_back(later: Kept, cast: Operation, reached: Operation | None) -> Kept:
    blocker = later.blocker if later.blocker and later.blocker.start != cast.start else reached
    return Kept(later.code, f"the cast that its result reaches stays: {later.reason}", blocker)


class Reasons:
    def __init__(self, run: Run) -> None:
        self._recorded = run.history.kept
        self._flow = Analyses(run.module.ops).flow(MOVES | {Role.COMMUTING, Role.ALLOC})
        self._reads: dict[Value, list[Use]] = {}

    def explain(self, op: Operation) -> Explanation:
        if op.is_protected:
            ancestor = op
            while not ancestor.form.is_kept and ancestor.parent:
                ancestor = ancestor.parent
            return Explanation(op, protected(ancestor), is_final=True)
        if kept := self._recorded.get(op):
            return Explanation(op, kept, is_final=True)
        return self._number_cast(op) if op.role is Role.CAST else Explanation(op, _why_type_is_needed(op))

    def _number_cast(self, op: Operation) -> Explanation:
        if op.computes in ("quantize", "dequantize"):
            return Explanation(op, Kept("quantisation", "it is part of the model's quantisation"))
        if (cast := as_cast(op)) is None:
            return Explanation(
                op, Kept("unknown-cast", "the dialect gives this cast no meaning that castopt relies on")
            )
        if kept := why_contraction_needs(cast, self._flow.transfers) or (None if cast.result.uses else _UNUSED):
            return Explanation(op, kept)
        user = self._consumer(cast.result)
        reaches = user if user and user.role is Role.CAST else None
        if reaches and (later := self._recorded.get(reaches)):
            return Explanation(op, _passed_back(later, op, reaches))
        return Explanation(op, self._why_needed(cast, user), reaches=reaches)

    def _why_needed(self, cast: Cast, user: Operation | None) -> Kept:
        new = cast.result_type.scalar
        maker, came = self._maker(cast.source, str(cast.source_type.scalar))
        if user is None:
            return Kept("needed", f"nothing cancels it: its operand {came}, and its result is stored as {new}", maker)
        goes = f"the function returns {new}" if user.role is Role.RETURN else f"'{user.name}' uses its result as {new}"
        unknown = " (an op that is not understood)" if user.role is Role.OPAQUE else ""
        # Blame the op on the narrow side, which someone might make wide: the maker of a widening, or else the user.
        is_computed = maker is not None and maker.role is not Role.FUNCTION and cast.conversion.is_lossless
        return Kept(
            "needed", f"nothing cancels it: its operand {came}, and {goes}{unknown}", maker if is_computed else user
        )

    def _maker(self, value: Value, scalar: str) -> tuple[Operation | None, str]:
        origin = self._flow.origin(value) or value
        owner = origin.owner
        if owner is None:
            return None, "is defined by text that is not understood"
        if origin.op is None:
            return owner, f"arrives as {scalar} in {origin.name}, an argument of '{owner.name}'"
        unknown = " (an op that is not understood)" if owner.role is Role.OPAQUE else ""
        verb = "is stored" if is_buffer(origin.type) or owner.role is Role.CONSTANT else "is computed"
        return owner, f"{verb} as {scalar} by '{owner.name}'{unknown}"

    def _consumer(self, value: Value) -> Operation | None:
        """The first op that does more with the elements than pass them on."""
        nodes = [value]
        for use in (use for node in nodes for use in self._uses(node)):  # the list grows as the walk goes on
            transfer = self._flow.taking(use)
            if transfer is None and use[0].role is not Role.QUERY:
                return use[0]
            targets = map(self._flow.node, transfer.targets[:_LONGEST_WALK] if transfer else ())
            nodes += [target for target in targets if len(nodes) < _LONGEST_WALK and target not in nodes]
        return None

    def _uses(self, node: Value) -> list[Use]:
        if not is_buffer(node.type):
            return list(islice(node.uses, _LONGEST_WALK))
        if node not in self._reads:
            buffer = self._flow.buffers.analyse(node)
            escapes = [use for alias in buffer.aliases for use in alias.uses if use[0] is buffer.escape]
            self._reads[node] = (buffer.reads + escapes)[:_LONGEST_WALK]
        return self._reads[node]


def _why_type_is_needed(op: Operation) -> Kept:
    source, target = (op.operands[0].type if op.operands else None), (op.result.type if op.results else None)
    checks = isinstance(source, Shaped) and isinstance(target, Shaped) and not only_forgets(source, target)
    if op.role is Role.SHAPE_CAST and checks:
        return Kept("checks-a-size", f"it checks at run time what {source} does not state", op.operands[0].op)
    user = next((user for result in op.results for user, _ in result.uses), None)
    return Kept("used", f"'{user.name}' needs the type that it is cast to", user) if user else _UNUSED


_UNUSED = Kept("unused", "its result was unused in the input, and only what a rewrite leaves unused is erased")
