"""Whether the ops of an edge may be given the new type, and whether that can be written."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.analysis.devices import Devices, may_send
from castopt.analysis.flow.edges import Edge
from castopt.analysis.ops.affine import must_stay_a_symbol
from castopt.analysis.ops.destinations import is_written_in_place
from castopt.dialects.legality import factor_positions
from castopt.dialects.targets import ANY, why_not_accumulate, why_not_give
from castopt.ir.attributes import has_attribute, keywords, words_attribute
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import MatchFailure, Outcome, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Type, is_buffer
from castopt.retype.policy import Policy
from castopt.retype.threads import why_not_grow_loop
from castopt.rewrite.casts import Caster
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.signatures import can_change_signature


class Legality:
    def __init__(self, policy: Policy, rewriter: Rewriter) -> None:
        self.policy, self.rewriter = policy, rewriter
        # Shape casts and unrealized casts convert no numbers, so every target runs what is left.
        self._target = rewriter.option(TARGET) if policy.flow.is_of_elements else ANY

    def why_not_retype(self, edge: Edge) -> Outcome:
        flow, old = self.policy.flow, self.policy.old
        for op, index in (*edge.sources, *edge.unread_inits):
            if failure := self.why_not_take(op, edge.sources) if edge.targets else self._why_not_read(op, edge.sources):
                return failure
            if not op.states_type_of(index):
                return _unwritable(op)
        for op, index in edge.sources:
            source = op.operands[index]
            if flow.type_of(source) != old:
                return MatchFailure("converts", f"'{op.name}' converts its operand", op)
            if not is_buffer(source.type) and (failure := why_not_reach(source, op)):
                return failure
        for value in edge.targets:
            if flow.type_of(value) != old:
                return MatchFailure("converts", f"'{edge.op.name}' converts its operand", edge.op)
            if value.op and not is_buffer(value.type):
                if failure := self.why_not_take(value.op, edge.sources):
                    return failure
                if not value.op.states_type_of_result(value.index):
                    return _unwritable(value.op)
        if edge.role in (Role.CONTROL, Role.BRANCH) and flow.is_of_elements:
            return why_not_grow_loop(edge, old, self.policy.new, self.rewriter)
        if edge.role is not Role.CALL:
            return None
        return _why_not_change_signature(edge.op, self.rewriter) or self.why_not_take(edge.op)

    def why_not_take(self, op: Operation, retyped: Sequence[Use] = ()) -> Outcome:
        """Why an op cannot have the new type. A contraction's inputs keep theirs, unless they are in `retyped`."""
        old, new = self.policy.old, self.policy.new
        if op.is_protected:
            return protected(op)
        if (
            op.role is Role.VIEW
            and may_send(op)
            and (failure := self.rewriter.memo(Devices).why_not_send(op, old, new))
        ):
            return failure
        if op.role is Role.CONTRACTION:
            return why_not_accumulate(op, new, self._target, self._factor_types(op, retyped))
        # A load or store of a type that its definition does not list may reinterpret the bits.
        return why_not_give(op, new, self._target) or (why_not_give(op, old, ANY) if op.has(Trait.ACCESSES) else None)

    def _why_not_read(self, op: Operation, retyped: Sequence[Use]) -> Outcome:
        """Why an op whose results keep their types, such as a comparison, cannot read the new type."""
        if op.is_protected:
            return protected(op)
        if not self.policy.flow.is_of_elements:
            return None
        failure = why_not_give(op, self.policy.new, self._target)
        if failure or op.role is not Role.CONTRACTION or not op.results:
            return failure
        return why_not_accumulate(op, op.result.known_type.scalar, self._target, self._factor_types(op, retyped))

    def _factor_types(self, op: Operation, retyped: Sequence[Use]) -> list[Type | None]:
        return [self.policy.new if (op, at) in retyped else op.operands[at].type for at in factor_positions(op)]

    def cast_back(self, value: Value) -> Caster | None:
        """The cast that gives a retyped value its old type back, for the users that need it. None if none may."""
        caster = self.policy.to_old(value) if self.policy.to_old else None
        if caster is None or not caster.can_cast(value) or self.rewriter.why_not_replace(value):
            return None
        return None if must_stay_a_symbol(value) or is_written_in_place(value) else caster


def why_not_reach(value: Value, user: Operation) -> Outcome:
    if value.home is not None and value.home.region.isolated_region is user.isolated_region:
        return None
    return MatchFailure("isolated", "the elements enter a region that may be isolated", user.isolated_region.op)


def _unwritable(op: Operation) -> MatchFailure:
    return MatchFailure(
        "type-not-written", f"where '{op.name}' states its types is not known in this spelling of it", op
    )


def _why_not_change_signature(function: Operation, rewriter: Rewriter) -> Outcome:
    symbol = rewriter.analyses.symbols.of(function)
    assert symbol is not None
    if not symbol.is_private or symbol.has_c_interface:
        return MatchFailure("public", "the function is public, so other modules may call it", function)
    if mention := symbol.other_mention:
        return MatchFailure("escapes", f"'{mention.name}' names the function other than by calling it", mention)
    has_marked_calls = any(has_attribute(op, "arg_attrs") or has_attribute(op, "res_attrs") for op in symbol.users)
    if has_marked_calls or not can_change_signature(function):
        return MatchFailure(
            "signature-attributes", "the function's signature has attributes that may depend on its types", function
        )
    ends = [block.last for block in function.regions[0].blocks if block.last]
    if unknown := next(filter(_may_return_unseen, ends), None):
        return MatchFailure("escapes", f"'{unknown.name}' is not understood, and may return from the function", unknown)
    if call := next(filter(_must_be_tail_call, (*symbol.users, *(end.previous for end in ends))), None):
        return MatchFailure(
            "signature-attributes", "a musttail call needs its caller and callee to have one signature", call
        )
    return None


def _may_return_unseen(end: Operation) -> bool:
    return end.role is Role.OPAQUE and bool(end.operands) and not end.has_successors


def _must_be_tail_call(op: Operation | None) -> bool:
    return (
        op is not None and op.role is Role.CALL and "musttail" in (*keywords(op), *words_attribute(op, "TailCallKind"))
    )
