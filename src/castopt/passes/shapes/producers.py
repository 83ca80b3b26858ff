"""Gives the sizes that a cast adds to the tensor that it follows."""

from __future__ import annotations

from castopt.ir.core import Operation, Value
from castopt.ir.form import Edit, edited
from castopt.ir.items import VALUE_MARK, integer
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Kept, Outcome, protected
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
        return Kept(f"it is in another block than '{maker.name}', so it may not always run", maker)
    if source.container.detail != target.container.detail:
        return Kept("it changes the encoding", maker)
    if fill and len(fill.result.uses) > 1:
        return Kept(f"'{fill.name}' has other users, and would be done twice", fill)
    if cast.result.pin:
        return rewriter.why_not_replace(cast.result)
    kept_sizes = [new for old, new in zip(source.shape, target.shape or (), strict=True) if old is None]
    sizes = [value for value, size in zip(empty.operands, kept_sizes, strict=True) if size is None]
    template = _with_sizes(empty, sizes)
    if fill is None:
        rewriter.restate_types(rewriter.create_in_place_of(cast, template, sizes))
        return None
    blank = rewriter.create(template, sizes, cast, empty, [rewriter.module.fresh_name(empty.result.name, "sized")])
    blank.result.type = target
    rewriter.restate_types(blank)
    rewriter.restate_types(rewriter.create_in_place_of(cast, fill.form.template, [fill.operands[0], blank.result]))
    return None


def _with_sizes(empty: Operation, sizes: list[Value]) -> str:
    form = empty.form
    listed = form.items[0]
    edits: list[Edit] = [(listed.start, listed.end, f"({', '.join([VALUE_MARK] * len(sizes))})")]
    if form.is_generic:
        types = form.items[-3]
        edits.append((types.start, types.end, f"({', '.join(['index'] * len(sizes))})"))
    if (segments := form.attributes.get("operandSegmentSizes")) and integer(segments[0].children[2:3]) is not None:
        edits.append((segments[0].children[2].start, segments[0].children[2].end, str(len(sizes))))
    return edited(form.template, edits)
