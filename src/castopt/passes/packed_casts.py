"""The GPU instructions that narrow two floats into one vector."""

from __future__ import annotations

from castopt.analysis.ops.casts import as_cast
from castopt.dialects.pairs import as_pair
from castopt.ir.core import Operation, may_use, producer
from castopt.ir.reasons import Outcome, protected
from castopt.ir.spec import Role
from castopt.rewrite import build
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule


@rule(Role.CAST, after=[Role.CAST])
def pack_narrow_values(op: Operation, rewriter: Rewriter) -> Outcome:
    """An instruction that narrows two widened floats into a vector becomes a vector of the narrow ones."""
    if (pair := as_pair(op)) is None:
        return None
    narrow = op.result.known_type.scalar
    casts = (as_cast(producer(value, op)) for value in pair.elements)
    widenings = [cast for cast in casts if cast and cast.source_type == narrow and cast.conversion.is_float]
    if len(widenings) < len(pair.elements) or not all(may_use(op, cast.source) for cast in widenings):
        return None
    if guarded := next((cast.op for cast in widenings if cast.op.is_protected), None):
        return protected(guarded)
    if failure := rewriter.why_not_replace(op.result):
        return failure
    rewriter.announce([op])
    build.replace_by_vector(op, [cast.source for cast in widenings], rewriter)
    return None
