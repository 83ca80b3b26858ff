"""Applies a pass's rules until none has anything left to do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from castopt.ir.core import Operation
from castopt.ir.spec import Role
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import AnyRule, ModuleRule, Rule


def run_rules(
    rules: Sequence[AnyRule], roles: Sequence[Role], selects: Callable[[Operation], bool], rewriter: Rewriter
) -> None:
    """Iterate until nothing changes, so that the match failures left in the history describe the output."""

    @cache
    def rules_for(role: Role, defined_by: Role | None) -> list[Rule]:
        own = (rule for rule in rules if isinstance(rule, Rule) and role in rule.roles)
        return [rule for rule in own if rule.after is None or defined_by in rule.after]

    def is_wanted(op: Operation) -> bool:
        return op.form.role in roles and not op.erased and not op.is_protected and selects(op)

    def run_iteration(ops: list[Operation]) -> None:
        rewriter.history.failures = dict(failures_of_earlier_passes)
        for rule in rules:
            if isinstance(rule, ModuleRule):
                rewriter.rule = rule
                rule.apply(ops, rewriter)
                rewriter.erase_dead()
        _visit_all(ops, rules_for, is_wanted, rewriter)
        rewriter.finish_iteration()

    module, edits_before = rewriter.module, -1
    failures_of_earlier_passes = rewriter.history.failures
    # Casts of constants go first, as they need no analysis. If nothing else folds, one full iteration is then enough.
    run_iteration([op for op in module.ops() if op.form.role is Role.CAST and _takes_constant(op) and is_wanted(op)])
    while module.edit_count != edits_before:
        edits_before = module.edit_count
        run_iteration([op for op in module.ops() if op.form.role in roles and is_wanted(op)])
    rewriter.finish_pass()


def _takes_constant(op: Operation) -> bool:
    defining_op = op.operands[0].op if op.operands else None
    return defining_op is not None and defining_op.form.role is Role.CONSTANT


def _visit_all(
    ops: list[Operation],
    rules_for: Callable[[Role, Role | None], list[Rule]],
    is_wanted: Callable[[Operation], bool],
    rewriter: Rewriter,
) -> None:
    """Visit the ops in order. One that an edit touches is revisited at once, unless its first visit is yet to come."""
    stack, waiting, postponed = ops[::-1], set(ops), set[Operation]()
    while stack and not rewriter.history.is_full:
        op = stack.pop()
        if op.erased or op not in waiting:
            continue
        defining_op = op.operands[0].op if op.operands else None
        if defining_op in waiting and defining_op and op not in postponed:
            # A definition may follow its use in the text. It goes first, so that a chain's uses move only once.
            postponed.add(op)
            stack += op, defining_op
            continue
        waiting.remove(op)
        _visit(op, rules_for(op.form.role, defining_op.form.role if defining_op else None), rewriter)
        for touched in rewriter.worklist:
            if touched not in waiting and is_wanted(touched):
                waiting.add(touched)
                stack.append(touched)
        rewriter.worklist.clear()


def _visit(op: Operation, rules: list[Rule], rewriter: Rewriter) -> None:
    """Try the rules in order. A later rule's reason for declining replaces an earlier one's."""
    module, history = rewriter.module, rewriter.history
    edits_before = module.edit_count
    for rule in rules:
        rewriter.rule = rule
        if failure := rule.apply(op, rewriter):
            history.failures[op] = failure
        if module.edit_count != edits_before:
            history.record(rule, op)
            history.failures.pop(op, None)
            rewriter.erase_dead()
            return
