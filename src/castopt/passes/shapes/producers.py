"""Gives the sizes that a cast adds to the tensor that it follows."""

from __future__ import annotations

from castopt.ir.core import Operation
from castopt.ir.reasons import Kept, Outcome, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped
from castopt.rewrite import build
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.shapes import only_forgets


def fold_into_producer(cast: Operation, source: Shaped, target: Shaped, rewriter: Rewriter) -> Outcome:
    maker = cast.operands[0].op
    fill = maker if maker and maker.has(Trait.FILL) else None
    empty = fill.operands[1].op if fill else maker
    if maker is None or empty is None or empty.role is not Role.EMPTY or not only_forgets(target, source):
        return None
    if source.shape is None or len(empty.operands) != source.shape.count(None) or cast.operands[0].pin:
        return None
    if guarded := next((op for op in (maker, empty) if op.is_protected), None):
        return protected(guarded)
    if maker.block is not cast.block or empty.fence is not cast.fence:
        return Kept("other-block", f"it is in another block than '{maker.name}', so it may not always run", maker)
    if source.container.detail != target.container.detail:
        return Kept("encoding", "it changes the encoding", maker)
    if fill and len(fill.result.uses) > 1:
        return Kept("done-twice", f"'{fill.name}' has other users, and would be done twice", fill)
    if cast.result.pin:
        return rewriter.why_not_replace(cast.result)
    kept_sizes = [new for old, new in zip(source.shape, target.shape or (), strict=True) if old is None]
    sizes = [value for value, size in zip(empty.operands, kept_sizes, strict=True) if size is None]
    if fill is None:
        build.replace_by_sized_empty(cast, empty, sizes, rewriter)
    elif kept := rewriter.why_not_replace(cast.result, fill.result):
        return kept
    else:
        rewriter.set_operand(fill, 1, build.sized_empty(empty, target, sizes, fill, rewriter))
        rewriter.set_type(fill.result, target)
        rewriter.replace(cast, [fill.result])
    return None
