"""Whether the ops of a transfer may be given the new type, and whether that can be written."""

from __future__ import annotations

from castopt.analysis.devices import Devices
from castopt.analysis.flow.transfers import Transfer
from castopt.dialects.legality import may_produce, takes
from castopt.ir.attributes import has_attribute, keywords, words_attribute
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import Kept, Outcome, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Type, is_buffer
from castopt.retype.goal import Goal
from castopt.rewrite.signatures import can_change_signature


def why_not_retype(transfer: Transfer, goal: Goal) -> Outcome:
    for op, index in (*transfer.sources, *transfer.blanks):
        if kept := _why_not_list(op, goal.new) if transfer.is_end else why_not_take(op, goal):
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
        if value.op and not is_buffer(value.type) and (kept := _why_not_make(value.op, value.index, goal)):
            return kept
    return _why_not_change_signature(transfer, goal) if transfer.role is Role.CALL else None


def why_not_take(op: Operation, goal: Goal) -> Outcome:
    if op.is_protected:
        return protected(op)
    if op.has(Trait.SENDS) and (kept := goal.rewriter.memo(Devices).why_not_send(op, goal.old, goal.new)):
        return kept
    if op.role is Role.CONTRACTION:
        if may_produce(op, goal.new):
            return None
        return Kept("accumulator-type", f"'{op.name}' cannot accumulate in {goal.new} instead of {goal.old}", op)
    # A load or store of a type that its row does not list may reinterpret the bits, so the old type is checked too.
    for type_ in (goal.new, goal.old) if op.has(Trait.ACCESSES) else (goal.new,):
        if kept := _why_not_list(op, type_):
            return kept
    return None


def _why_not_list(op: Operation, type_: Type) -> Outcome:
    return None if takes(op.spec, type_) else Kept("type-not-taken", f"'{op.name}' may not take {type_}", op)


def why_not_reach(value: Value, user: Operation) -> Outcome:
    if value.home is not None and value.home.region.fence is user.fence:
        return None
    return Kept("isolated", "the elements enter a region that may be isolated", user.fence.op)


def _why_not_make(op: Operation, index: int, goal: Goal) -> Outcome:
    return why_not_take(op, goal) or (None if op.states_type_of_result(index) else _unwritable(op))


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
