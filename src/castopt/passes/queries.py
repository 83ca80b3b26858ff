"""Casts of which only the sizes are asked."""

from __future__ import annotations

from castopt.analysis.ops.casts import as_cast
from castopt.ir.core import Operation, Use
from castopt.ir.reasons import Outcome, protected
from castopt.ir.spec import Role
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule


@rule(Role.CAST)
def query_cast_source(op: Operation, rewriter: Rewriter) -> Outcome:
    """A cast whose users only ask for its sizes goes, and they ask its operand."""
    uses = op.results[0].uses
    if not uses or not all(map(_is_query, uses)) or (cast := as_cast(op)) is None or not cast.changes_only_elements:
        return None
    if guarded := next((query for query, _ in uses if query.is_protected), None):
        return protected(guarded)
    if kept := rewriter.why_not_replace(cast.result, cast.source):
        return kept
    rewriter.replace(op, [cast.source])
    return None


def _is_query(use: Use) -> bool:
    op, index = use
    return op.role is Role.QUERY and index == 0 and op.states_type_of(0)
