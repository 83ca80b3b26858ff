"""Writes sizes into an op's text, and into types."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.dialects.dimensions import SLICE_BOUNDS
from castopt.ir.attributes import DYNAMIC, StatedSizes
from castopt.ir.form import Edit, Form, edited
from castopt.ir.items import VALUE_MARK, text_of
from castopt.ir.types import Layout, Shape, Shaped, Type, dimensions_text, size_text
from castopt.syntax.write.templates import marks


def with_sizes(form: Form, old: StatedSizes, sizes: Shape) -> str:
    """The template with numbers in place of some of the operands that give its sizes."""
    item = old.item
    if not form.is_generic:
        entries = (VALUE_MARK if size is None else str(size) for size in sizes)
        return edited(form.template, [(item.start, item.end, f"[{', '.join(entries)}]")])
    count, listed, typed = sizes.count(None), form.items[0], form.items[-3]
    types = [text_of(entry) for entry in typed.entries()]
    del types[old.operands.start + count : old.operands.stop]
    edits: list[Edit] = [
        (listed.start, listed.end, f"({marks(len(types))})"),
        (typed.start, typed.end, f"({', '.join(types)})"),
        (item.start, item.end, f"array<i64: {', '.join(str(DYNAMIC if size is None else size) for size in sizes)}>"),
    ]
    if segments := old.segments:
        # The sizes of a slice stand before its strides, which are last.
        number = [part for part in segments.children if part.type == "NUMBER"][-2]
        edits.append((number.start, number.end, str(count)))
    return edited(form.template, edits)


def ranged_slice(model: Form, ranges: Sequence[range], source: Type, target: Type) -> str:
    """A slice with static bounds. It has the op name of `model`, and is in generic form if `model` is."""
    bounds, types = [(part.start, part.stop, part.step) for part in ranges], f"({source}) -> {target}"
    if model.is_generic:
        lists = (f"{key} = array<i64: {', '.join(map(str, part))}>" for key, part in zip(SLICE_BOUNDS, zip(*bounds)))
        return f'"{model.name}"({VALUE_MARK}) <{{{", ".join(lists)}}}> : {types}'
    written = (f"{start}:{stop}" if step == 1 else f"{start}:{stop}:{step}" for start, stop, step in bounds)
    return f"{model.name} {VALUE_MARK} [{', '.join(written)}] : {types}"


def with_shape(type_: Shaped, shape: Shape, layout: Layout | None = None) -> str:
    """A type with the elements and the memory space of another, and with no encoding."""
    parts = [f"{dimensions_text(shape)}{type_.element}"]
    if layout:
        offset = "" if layout.offset == 0 else f", offset: {size_text(layout.offset)}"
        parts.append(f"strided<[{', '.join(map(size_text, layout.strides))}]{offset}>")
    return f"{type_.kind}<{', '.join(filter(None, [*parts, type_.container.space_text]))}>"
