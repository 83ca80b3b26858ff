"""Why a cast is still there, also where no rule had anything to say about it."""

from __future__ import annotations

from castopt.analysis.cache import Analyses
from castopt.analysis.casts import as_cast
from castopt.analysis.flow import MOVES
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import Kept, protected
from castopt.ir.spec import Role
from castopt.ir.types import Shaped, is_buffer
from castopt.pipeline import Run
from castopt.semantics.shapes import only_forgets

_LONGEST_WALK = 64


class Reasons:
    def __init__(self, run: Run, from_trial: dict[int, Kept]) -> None:
        self._own, self._from_trial = run.history.kept, from_trial
        self._flow = Analyses(run.module.ops).flow(MOVES | {Role.MONOTONE, Role.ALLOC})

    def why_kept(self, op: Operation) -> Kept:
        if op.is_protected:
            holder = op
            while not holder.form.is_kept and holder.parent:
                holder = holder.parent
            return protected(holder)
        if kept := self._recorded(op):
            return kept
        if op.role is Role.CAST:
            return self._number_cast(op)
        source, target = (op.operands[0].type if op.operands else None), (op.result.type if op.results else None)
        checks = isinstance(source, Shaped) and isinstance(target, Shaped) and not only_forgets(source, target)
        if op.role is Role.SHAPE_CAST and checks:
            return Kept("checks-a-size", f"it checks at run time what {source} does not state", op.operands[0].op)
        users = [user for result in op.results for user in result.users()]
        return Kept("used", f"'{users[0].name}' needs the type that it is cast to", users[0]) if users else _UNUSED

    def _recorded(self, op: Operation) -> Kept | None:
        return self._own.get(op) or (self._from_trial.get(op.start) if op.spans else None)

    def _number_cast(self, op: Operation) -> Kept:
        source, result = op.operands[0], op.result
        old, new = source.known_type.scalar, result.known_type.scalar
        if (cast := as_cast(op)) is None:
            return Kept("unknown-cast", "the dialect gives this cast no meaning that castopt relies on")
        if kept := cast.why_contraction_needs_it():
            return kept
        if not result.uses:
            return _UNUSED
        maker, came = self._maker(source, str(old))
        user = self._consumer(result)
        if user is None:
            return Kept("needed", f"nothing cancels it: its operand {came}, and its result is stored as {new}", maker)
        if user.role is Role.CAST and (later := self._recorded(user)):
            return Kept(
                later.code,
                f"the cast that its result reaches stays: {later.reason}",
                later.blocker if later.blocker is not op else user,
            )
        goes = f"the function returns {new}" if user.role is Role.RETURN else f"'{user.name}' uses its result as {new}"
        unknown = " (an op that is not understood)" if user.role is Role.OPAQUE else ""
        # The narrow end is the one that someone might change.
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
        for node in nodes:  # grows as the walk goes on
            for use in self._uses(node):
                transfer = self._flow.taking(use)
                if transfer is None and use[0].role is not Role.QUERY:
                    return use[0]
                targets = map(self._flow.node, transfer.targets[:_LONGEST_WALK] if transfer else ())
                nodes += [target for target in targets if target not in nodes and len(nodes) < _LONGEST_WALK]
        return None

    def _uses(self, node: Value) -> list[Use]:
        if not is_buffer(node.type):
            return list(node.uses)
        buffer = self._flow.buffers.analyse(node)
        return buffer.reads + [use for alias in buffer.aliases for use in alias.uses if use[0] is buffer.escape]


_UNUSED = Kept("unused", "its result was unused in the input, and only what a rewrite leaves unused is erased")
