"""Templates for ops that a rewrite adds."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.ir.core import Operation
from castopt.ir.form import Edit, Form, edited
from castopt.ir.items import VALUE_MARK, Item, integer
from castopt.ir.types import Type
from castopt.semantics.formats import FloatFormat, format_of


def without_discardable_attributes(form: Form) -> str:
    """The template for a copy of an op. An attribute such as a sharding may not hold for the copy's result."""
    return edited(form.template, [removal(item) for item in form.items if item.type == "BRACE"])


def removal(item: Item) -> Edit:
    """The edit that deletes an item, with the space before it."""
    return item.start - (item.phrase.text[item.start - 1] == " "), item.end, ""


def plain_cast(model: Operation, source: Type, target: Type) -> str:
    """A shape cast or an unrealized cast with the op name of `model`, in generic form if `model` is."""
    if model.form.is_generic:
        return f'"{model.name}"({VALUE_MARK}) : ({source}) -> {target}'
    return f"{model.form.template.partition(' ')[0]} {VALUE_MARK} : {source} to {target}"


def bitcast(source: Type, target: Type) -> str:
    return f"arith.bitcast {VALUE_MARK} : {source} to {target}"


def empty_tensor(type_: Type) -> str:
    return f"tensor.empty() : {type_}"


def zero(scalar: Type) -> str:
    return f"arith.constant {'0.0' if isinstance(format_of(scalar), FloatFormat) else '0'} : {scalar}"


def poison(vector: Type) -> str:
    return f"llvm.mlir.poison : {vector}"


def position(index: int) -> str:
    return f"llvm.mlir.constant({index} : i32) : i32"


def insert_element(vector: Type) -> str:
    return f"llvm.insertelement {VALUE_MARK}, {VALUE_MARK}[{VALUE_MARK} : i32] : {vector}"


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
