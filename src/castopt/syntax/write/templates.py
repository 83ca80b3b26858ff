"""Templates for ops that a rewrite adds."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.ir.core import Operation
from castopt.ir.form import Edit, Form, edited
from castopt.ir.items import VALUE_MARK, integer
from castopt.ir.types import Layout, Shaped, Type, dimensions_text, size_text
from castopt.semantics.formats import FloatFormat, format_of


def without_discardable_attributes(form: Form) -> str:
    """For a copy of an op: an attribute such as a sharding describes one value, and may not fit another."""
    braces = (item for item in form.items if item.type == "BRACE")
    return edited(
        form.template, [(item.start - (form.template[item.start - 1] == " "), item.end, "") for item in braces]
    )


def plain_cast(model: Operation, source: Type, target: Type) -> str:
    """A shape cast or an unrealized cast, with the name and the form of another."""
    if model.form.is_generic:
        return f'"{model.name}"({VALUE_MARK}) : ({source}) -> {target}'
    return f"{model.form.template.partition(' ')[0]} {VALUE_MARK} : {source} to {target}"


def bitcast(source: Type, target: Type) -> str:
    return f"arith.bitcast {VALUE_MARK} : {source} to {target}"


def empty_tensor(type_: Type) -> str:
    return f"tensor.empty() : {type_}"


def zero(scalar: Type) -> str:
    return f"arith.constant {'0.0' if isinstance(format_of(scalar), FloatFormat) else '0'} : {scalar}"


def with_size_count(empty: Form, count: int) -> str:
    """An empty tensor that takes another number of dynamic sizes."""
    listed = empty.items[0]
    edits: list[Edit] = [(listed.start, listed.end, f"({marks(count)})")]
    if empty.is_generic:
        types = empty.items[-3]
        edits.append((types.start, types.end, f"({', '.join(['index'] * count)})"))
    if (segments := empty.attributes.get("operandSegmentSizes")) and integer(segments[0].children[2:3]) is not None:
        edits.append((segments[0].children[2].start, segments[0].children[2].end, str(count)))
    return edited(empty.template, edits)


def marks(count: int) -> str:
    return ", ".join([VALUE_MARK] * count)


def listed(types: Sequence[Type | None]) -> str:
    return ", ".join(map(str, types))


def label(types: Sequence[Type]) -> str:
    return f"^bb0({', '.join(f'{VALUE_MARK}: {type_}' for type_ in types)}):" if types else "^bb0:"


def strided(buffer: Shaped, layout: Layout) -> str:
    """The type of a ranked buffer with another layout."""
    offset = "" if layout.offset == 0 else f", offset: {size_text(layout.offset)}"
    parts = [
        f"{dimensions_text(buffer.shape or ())}{buffer.element}",
        f"strided<[{', '.join(map(size_text, layout.strides))}]{offset}>",
        *filter(None, [buffer.container.space_text]),
    ]
    return f"memref<{', '.join(parts)}>"
