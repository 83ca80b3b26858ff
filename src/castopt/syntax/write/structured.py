"""Templates for linalg's ops: a generic with one more operand, an elementwise one, a matmul, and any named op."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.ir.affine import projection, read_affine_map
from castopt.ir.attributes import integers_in
from castopt.ir.core import Operation
from castopt.ir.form import Edit, Form, edited
from castopt.ir.items import REGION_MARK, VALUE_MARK, Item, integer, text_of
from castopt.ir.types import Shaped, Type
from castopt.syntax.write.templates import listed, marks

_OWN_ATTRIBUTES = ("indexing_maps", "iterator_types", "operandSegmentSizes", "doc", "library_call", "attrs", "cast")
_LISTS = ("permutation", "dimensions")  # ops that state no result type write these after their operands


def map_items(form: Form) -> list[Item] | None:
    """The indexing maps as they are written."""
    value = form.attributes.get("indexing_maps")
    return [entry[0] for entry in value[0].resolved().entries() if entry] if value else None


def can_grow(generic: Form) -> bool:
    """Whether a generic can take another operand. It cannot if its maps or segment sizes are in a shared alias."""
    maps = generic.attributes.get("indexing_maps")
    is_own = all(item.type == "NAMED" for item in _segments(generic))
    return bool(maps and generic.owns(maps[0]) and generic.input_count and is_own)


def with_operand(op: Operation, index: int, like: int, type_: Type) -> str:
    """The template with one more input or output at the end. The op must have the new output's result already."""
    form, is_output = op.form, like >= op.input_count
    mark = [part for item in form.items for part in item.walk() if part.type == "VALUE"][index - 1]
    stated = next(slot.item for slot in form.type_slots if index - 1 in slot.operands)
    maps = [item.text for item in map_items(form) or ()]
    maps.insert(index, maps[like])
    (written,) = form.attributes["indexing_maps"]
    edits: list[Edit] = [
        (mark.end, mark.end, f", {VALUE_MARK}"),
        (stated.end, stated.end, f", {type_}"),
        (written.start, written.end, f"[{', '.join(maps)}]"),
    ]
    for segments in _segments(form):
        count = segments.children[4 if is_output else 2]
        edits.append((count.start, count.end, str((integer([count]) or 0) + 1)))
    if is_output:
        arrow = [item for item in form.items if item.type == "ARROW"][-1:]
        results = f" -> ({listed([result.type for result in op.results])})"
        edits.append((arrow[0].start - 1 if arrow else len(form.template), len(form.template), results))
    return edited(form.template, edits)


def _segments(form: Form) -> Sequence[Item]:
    return form.attributes.get("operandSegmentSizes", ())[:1]


def with_argument(label: Form, index: int, type_: Type) -> str:
    end = label.items[0].entries()[index - 1][-1].end
    return edited(label.template, [(end, end, f", {VALUE_MARK}: {type_}")])


def yield_of(types: Sequence[Type], is_generic: bool = False) -> str:
    if is_generic:
        return f'"linalg.yield"({marks(len(types))}) : ({listed(types)}) -> ()'
    return f"linalg.yield {marks(len(types))} : {listed(types)}"


def elementwise(source: Type, target: Shaped, model: Form | None) -> str:
    rank = len(target.shape or ())
    identity, iterators = _map_text(model, rank, range(rank)), ", ".join(['"parallel"'] * rank)
    return (
        f"linalg.generic {{indexing_maps = [{identity}, {identity}], iterator_types = [{iterators}]}}"
        f" ins({VALUE_MARK} : {source}) outs({VALUE_MARK} : {target}) {REGION_MARK} -> {target}"
    )


def matmul(generic: Operation, inputs: Sequence[Type], maps: Sequence[tuple[int, ...]], is_signed: bool) -> str:
    """A named matmul to replace a generic. The maps have the loops in the order (batch,) row, column, sum."""
    rank = len(maps[2]) + 1
    *batch, row, column, depth = range(rank)
    parts = ["linalg.batch_matmul" if batch else "linalg.matmul"]
    if list(maps[:2]) != [(*batch, row, depth), (*batch, depth, column)]:
        parts.append(f"indexing_maps = [{', '.join(_map_text(generic.form, rank, indexing) for indexing in maps)}]")
    attributes = ([] if is_signed else ["cast = #linalg.type_fn<cast_unsigned>"]) + _other_attributes(generic.form)
    parts += [f"{{{', '.join(attributes)}}}"] if attributes else []
    parts.append(f"ins({marks(2)} : {listed(inputs)}) outs({VALUE_MARK} : {generic.operands[2].type})")
    return " ".join([*parts, *(f"-> {result.type}" for result in generic.results)])


def named(op: Operation) -> str:
    """The custom form of a named op that is in generic form, with the types that its values have now."""
    form, types = op.form, [value.type for value in op.operands]
    inputs, outputs = types[: op.input_count], types[op.input_count :]
    maps = [f"indexing_maps = {text_of(value)}" for key, value in form.attributes.items() if key == "indexing_maps"]
    lists = [f"{key} = {list(integers_in(form.attributes[key][0]))}" for key in _LISTS if form.attributes.get(key)]
    others = _other_attributes(form, (*_LISTS, "indexing_maps", "operandSegmentSizes"))
    attributes = [f"{{{', '.join(others)}}}"] if others else []
    operands = f"ins({marks(len(inputs))} : {listed(inputs)}) outs({marks(len(outputs))} : {listed(outputs)})"
    if lists:
        return " ".join([op.name, operands, *lists, *attributes])
    return " ".join([op.name, *maps, *attributes, operands, *(f"-> {result.type}" for result in op.results)])


def _other_attributes(form: Form, own: Sequence[str] = _OWN_ATTRIBUTES) -> list[str]:
    others = {key: value for key, value in form.attributes.items() if key not in own}
    keys = {key: key if key.replace(".", "_").isidentifier() else f'"{key}"' for key in others}
    return [f"{keys[key]} = {text_of(value)}" if value else keys[key] for key, value in others.items()]


def _map_text(model: Form | None, rank: int, dimensions: Sequence[int]) -> str:
    """The text of a projection map. If `model` has the same map, its spelling is reused, which may be an alias."""
    items = (map_items(model) if model else None) or ()
    loops, results = (", ".join(f"d{loop}" for loop in picked) for picked in (range(rank), dimensions))
    same = (item.text for item in items if read_affine_map(item) == projection(rank, dimensions))
    return next(same, f"affine_map<({loops}) -> ({results})>")
