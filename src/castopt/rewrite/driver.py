"""Applies a pass's rules until none has anything left to do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from castopt.ir.core import Operation
from castopt.ir.spec import Role
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Rule, Sweep


def run_rules(
    rules: Sequence[Rule | Sweep], roles: Sequence[Role], selects: Callable[[Operation], bool], rewriter: Rewriter
) -> None:
    """Run rounds until one changes nothing, so that the reasons left in the ledger describe the output."""

    @cache
    def rules_for(role: Role, made_by: Role | None) -> list[Rule]:
        own = (rule for rule in rules if isinstance(rule, Rule) and role in rule.roles)
        return [rule for rule in own if rule.after is None or made_by in rule.after]

    def is_wanted(op: Operation) -> bool:
        return op.form.role in roles and not op.erased and not op.is_protected and selects(op)

    module, edits_before = rewriter.module, -1
    while module.edit_count != edits_before:
        edits_before = module.edit_count
        rewriter.begin_round()
        ops = [op for op in module.ops() if op.form.role in roles and is_wanted(op)]
        for sweep in (rule for rule in rules if isinstance(rule, Sweep)):
            rewriter.rule = sweep
            sweep.apply(ops, rewriter)
            rewriter.finish_rule()
        # An op that an edit touches is revisited at once, unless its turn is still to come.
        stack, waiting = ops[::-1], set(ops)
        while stack:
            op = stack.pop()
            waiting.remove(op)
            if not op.erased and not rewriter.ledger.is_full:
                maker = op.operands[0].op if op.operands else None
                _visit(op, rules_for(op.form.role, maker.form.role if maker else None), rewriter)
            for touched in rewriter.worklist:
                if touched not in waiting and is_wanted(touched):
                    waiting.add(touched)
                    stack.append(touched)
            rewriter.worklist.clear()
    module.flush_resources()


def _visit(op: Operation, rules: list[Rule], rewriter: Rewriter) -> None:
    """Try the rules in order. A later rule's reason for declining replaces an earlier one's."""
    module, ledger = rewriter.module, rewriter.ledger
    edits_before = module.edit_count
    for rule in rules:
        rewriter.rule = rule
        if kept := rule.apply(op, rewriter):
            ledger.kept[op] = kept
        if module.edit_count != edits_before:
            ledger.record(rule, op)
            ledger.kept.pop(op, None)
            rewriter.finish_rule()
            return
