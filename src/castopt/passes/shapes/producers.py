"""Folds a cast that adds static sizes into the op that defines its operand."""

from __future__ import annotations

from castopt.ir.core import Operation
from castopt.ir.reasons import MatchFailure, Outcome, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped
from castopt.rewrite import build
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule
from castopt.semantics.shapes import only_forgets


@rule(Role.SHAPE_CAST)
def fold_cast_into_producer(cast: Operation, rewriter: Rewriter) -> Outcome:
    """A cast that adds static sizes is folded into the empty or filled tensor that it follows in its block."""
    source, target = cast.operands[0].type, cast.result.type
    if not (isinstance(source, Shaped) and isinstance(target, Shaped)) or source.kind != "tensor":
        return None
    defining_op = cast.operands[0].op
    fill = defining_op if defining_op and defining_op.has(Trait.FILL) else None
    empty = fill.operands[1].op if fill else defining_op
    if defining_op is None or empty is None or empty.role is not Role.EMPTY or not only_forgets(target, source):
        return None
    if source.shape is None or len(empty.operands) != source.shape.count(None) or cast.operands[0].opaque_use:
        return None
    if guarded := next((op for op in (defining_op, empty) if op.is_protected), None):
        return protected(guarded)
    if defining_op.block is not cast.block or empty.isolated_region is not cast.isolated_region:
        return MatchFailure(
            "other-block", f"it is in another block than '{defining_op.name}', so it may not always run", defining_op
        )
    if source.container.detail != target.container.detail:
        return MatchFailure("encoding", "it changes the encoding", defining_op)
    if fill and len(fill.result.uses) > 1:
        return MatchFailure("done-twice", f"'{fill.name}' has other users, and would be done twice", fill)
    if cast.result.opaque_use:
        return rewriter.why_not_replace(cast.result)
    kept_sizes = [new for old, new in zip(source.shape, target.shape or (), strict=True) if old is None]
    sizes = [value for value, size in zip(empty.operands, kept_sizes, strict=True) if size is None]
    if fill is None:
        build.replace_by_sized_empty(cast, empty, sizes, rewriter)
    elif failure := rewriter.why_not_replace(cast.result, fill.result):
        return failure
    else:
        rewriter.set_operand(fill, 1, build.sized_empty(empty, target, sizes, fill, rewriter))
        rewriter.set_type(fill.result, target)
        rewriter.replace(cast, [fill.result])
    return None
