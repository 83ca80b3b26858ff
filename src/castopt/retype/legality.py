"""Whether the ops of a transfer may be given the new type, and whether that can be written."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.analysis.devices import Devices, may_send
from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.affine import must_stay_a_symbol
from castopt.analysis.ops.destinations import is_written_in_place
from castopt.dialects.legality import factor_positions
from castopt.dialects.targets import ANY, why_not_accumulate, why_not_give
from castopt.ir.attributes import has_attribute, keywords, words_attribute
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import Kept, Outcome, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer
from castopt.retype.goal import Goal
from castopt.rewrite.options import TARGET
from castopt.rewrite.signatures import can_change_signature


def why_not_retype(transfer: Transfer, goal: Goal) -> Outcome:
    for op, index in (*transfer.sources, *transfer.blanks):
        kept = (
            why_not_give(op, goal.new, _target(goal)) if transfer.is_end else why_not_take(op, goal, transfer.sources)
        )
        if kept:
            return kept
        if not op.states_type_of(index):
            return _unwritable(op)
    for op, index in transfer.sources:
        source = op.operands[index]
        if goal.flow.type_of(source) != goal.old:
            return Kept("converts", f"'{op.name}' converts its operand", op)
        if not is_buffer(source.type) and (kept := why_not_reach(source, op)):
            return kept
    for value in () if transfer.is_end else transfer.targets:
        if goal.flow.type_of(value) != goal.old:
            return Kept("converts", f"'{transfer.op.name}' converts its operand", transfer.op)
        if value.op and not is_buffer(value.type) and (kept := _why_not_make(value.op, value.index, transfer, goal)):
            return kept
    return _why_not_change_signature(transfer, goal) if transfer.role is Role.CALL else None


def why_not_take(op: Operation, goal: Goal, retyped: Sequence[Use] = ()) -> Outcome:
    """The inputs of a contraction keep their types, unless they are among the `retyped` operands."""
    if op.is_protected:
        return protected(op)
    if (
        op.role is Role.VIEW
        and may_send(op)
        and (kept := goal.rewriter.memo(Devices).why_not_send(op, goal.old, goal.new))
    ):
        return kept
    if op.role is Role.CONTRACTION:
        inputs = [goal.new if (op, at) in retyped else op.operands[at].type for at in factor_positions(op)]
        return why_not_accumulate(op, goal.new, _target(goal), inputs)
    # A load or store of a type that its row does not list may reinterpret the bits, so the old type is checked too.
    return why_not_give(op, goal.new, _target(goal)) or (
        why_not_give(op, goal.old, ANY) if op.has(Trait.ACCESSES) else None
    )


def _target(goal: Goal) -> str:
    """A web between shape casts or unrealized casts converts no numbers."""
    return goal.rewriter.option(TARGET) if goal.flow.is_of_elements else ANY


def may_be_cast_back(value: Value, goal: Goal) -> bool:
    """Whether a new cast can stand for a value, for the users that need its old type."""
    return not (goal.rewriter.why_not_replace(value) or must_stay_a_symbol(value) or is_written_in_place(value))


def why_not_reach(value: Value, user: Operation) -> Outcome:
    if value.home is not None and value.home.region.fence is user.fence:
        return None
    return Kept("isolated", "the elements enter a region that may be isolated", user.fence.op)


def _why_not_make(op: Operation, index: int, transfer: Transfer, goal: Goal) -> Outcome:
    return why_not_take(op, goal, transfer.sources) or (None if op.states_type_of_result(index) else _unwritable(op))


def _unwritable(op: Operation) -> Kept:
    return Kept("type-not-written", f"where '{op.name}' states its types is not known in this spelling of it", op)


def _why_not_change_signature(transfer: Transfer, goal: Goal) -> Outcome:
    function = transfer.op
    symbol = goal.rewriter.analyses.symbols.of(function)
    assert symbol is not None
    if not symbol.is_private or symbol.has_c_interface:
        return Kept("public", "the function is public, so other modules may call it", function)
    if mention := symbol.other_mention:
        return Kept("escapes", f"'{mention.name}' names the function other than by calling it", mention)
    has_marked_calls = any(has_attribute(op, "arg_attrs") or has_attribute(op, "res_attrs") for op in symbol.users)
    if has_marked_calls or not can_change_signature(function):
        return Kept(
            "signature-attributes", "the function's signature has attributes that may depend on its types", function
        )
    ends = [block.last for block in function.regions[0].blocks if block.last]
    if unknown := next(filter(_may_return_unseen, ends), None):
        return Kept("escapes", f"'{unknown.name}' is not understood, and may return from the function", unknown)
    if call := next(filter(_must_be_tail_call, (*symbol.users, *(end.previous for end in ends))), None):
        return Kept("signature-attributes", "a musttail call needs its caller and callee to have one signature", call)
    return why_not_take(function, goal)


def _may_return_unseen(end: Operation) -> bool:
    return end.role is Role.OPAQUE and bool(end.operands) and not end.has_successors


def _must_be_tail_call(op: Operation | None) -> bool:
    return (
        op is not None and op.role is Role.CALL and "musttail" in (*keywords(op), *words_attribute(op, "TailCallKind"))
    )
