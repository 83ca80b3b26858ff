"""Says why a cast is still there, even where no rule has given a reason."""

from __future__ import annotations

from itertools import islice

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.sums import why_contraction_needs
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.origins import MOVES
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import MatchFailure, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, is_buffer
from castopt.pipeline import Run
from castopt.report.hints import BY_CALLER, Hints
from castopt.report.unknown import is_understood
from castopt.semantics.shapes import only_forgets

_LONGEST_WALK = 64
_CALLER_COULD_CAST = MatchFailure(
    "caller-could-cast", "the argument is only ever cast, so the caller could do that once"
)
_UNUSED = MatchFailure("unused", "its result was unused in the input, and only what a rewrite leaves unused is erased")


class Reasons:
    def __init__(self, run: Run, hints: Hints, analyses: Analyses) -> None:
        self._recorded, self._hints = run.history.failures, hints
        self._flow = analyses.flow(MOVES | {Role.COMMUTING, Role.ALLOC})
        self._reads: dict[Value, list[Use]] = {}

    def explain(self, op: Operation) -> MatchFailure:
        if op.is_protected:
            ancestor = op
            while not ancestor.form.is_kept and ancestor.parent:
                ancestor = ancestor.parent
            return protected(ancestor)
        if failure := self._recorded.get(op) or self._hints.failures.get(op):
            return failure
        failure = self._number_cast(op) if op.role is Role.CAST else _why_type_is_needed(op)
        return _CALLER_COULD_CAST if failure.code == "needed" and self._hints.passes.get(op) == BY_CALLER else failure

    def _number_cast(self, op: Operation) -> MatchFailure:
        if op.computes in ("quantize", "dequantize"):
            return MatchFailure("quantisation", "it is part of the model's quantisation")
        if op.computes == "scale":
            return MatchFailure("quantisation", "it scales the elements as it converts them, which is quantisation")
        if op.has(Trait.PACKED):
            return MatchFailure("packed", "it packs or unpacks its elements, and no other cast undoes that")
        if (cast := as_cast(op)) is None:
            return MatchFailure("unknown-cast", "the dialect gives this cast no meaning that castopt relies on")
        if failure := why_contraction_needs(cast, self._flow.edges) or (None if cast.result.uses else _UNUSED):
            return failure
        user = self._consumer(cast.result)
        if user and user.role is Role.CAST and (later := self._hints.failures.get(user) or self._recorded.get(user)):
            blocker = later.blocker if later.blocker and later.blocker.start != op.start else user
            return MatchFailure(later.code, f"the cast that its result reaches stays: {later.reason}", blocker)
        return self._why_needed(cast, user)

    def _why_needed(self, cast: Cast, user: Operation | None) -> MatchFailure:
        new = cast.result_type.scalar
        origin_op, came = self._describe_origin(cast.source, str(cast.source_type.scalar))
        if user is None:
            return MatchFailure(
                "needed", f"nothing cancels it: its operand {came}, and its result is stored as {new}", origin_op
            )
        goes = f"the function returns {new}" if user.role is Role.RETURN else f"'{user.name}' uses its result as {new}"
        unknown = " (an op that is not understood)" if not is_understood(user) else ""
        # Blame the op on the narrow side, which could be made wide: the defining op for a widening, or else the user.
        is_computed = origin_op is not None and origin_op.role is not Role.FUNCTION and cast.conversion.is_lossless
        return MatchFailure(
            "needed",
            f"nothing cancels it: its operand {came}, and {goes}{unknown}",
            origin_op if is_computed else user,
        )

    def _describe_origin(self, value: Value, scalar: str) -> tuple[Operation | None, str]:
        origin = self._flow.origin(value) or value
        owner = origin.owner
        if owner is None:
            return None, "is defined by text that is not understood"
        if origin.op is None:
            return owner, f"arrives as {scalar} in {origin.name}, an argument of '{owner.name}'"
        unknown = " (an op that is not understood)" if not is_understood(owner) else ""
        verb = "is stored" if is_buffer(origin.type) or owner.role is Role.CONSTANT else "is computed"
        return owner, f"{verb} as {scalar} by '{owner.name}'{unknown}"

    def _consumer(self, value: Value) -> Operation | None:
        """The first op that does more with the elements than pass them on."""
        nodes = [value]
        for use in (use for node in nodes for use in self._uses(node)):  # the list grows as the walk goes on
            edge = self._flow.taking(use)
            if edge is None and use[0].role is not Role.QUERY:
                return use[0]
            targets = map(self._flow.node, edge.targets[:_LONGEST_WALK] if edge else ())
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


def _why_type_is_needed(op: Operation) -> MatchFailure:
    source, target = (op.operands[0].type if op.operands else None), (op.result.type if op.results else None)
    checks = isinstance(source, Shaped) and isinstance(target, Shaped) and not only_forgets(source, target)
    if op.role is Role.SHAPE_CAST and checks:
        return MatchFailure("checks-a-size", f"it checks at run time what {source} does not state", op.operands[0].op)
    user = next((user for result in op.results for user, _ in result.uses), None)
    return MatchFailure("used", f"'{user.name}' needs the type that it is cast to", user) if user else _UNUSED
