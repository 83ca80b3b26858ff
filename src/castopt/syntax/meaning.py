"""Level 2: works out what a form means, from its items and its op definition."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from castopt.diagnostics import MalformedError
from castopt.ir.form import Form, Parts, TypeSlot
from castopt.ir.items import VALUE_MARK, Item, integer
from castopt.ir.spec import CAST_ROLES, Role, Trait
from castopt.ir.types import (
    BOOL,
    GPU_TOKEN,
    INDEX,
    Scalar,
    Shaped,
    Type,
    dimensions_text,
    is_buffer,
    is_none_type,
    is_tensor,
)
from castopt.syntax.bindings import bound_values, initial_values, tied_results
from castopt.syntax.patterns import (
    MAY_BE_DICTIONARY,
    Capture,
    compile_pattern,
    dictionary_of,
    flatten,
    match,
    typed_operands,
)
from castopt.syntax.type_reader import TypeReader, is_type

GENERIC_FORM = "( values ) (? list ?) attrs (? ( any ) ?) attrs : ( types(operands) ) -> results"
_LITERAL_KEYS = ("value", "values", "initial_value", "torch.onnx.value")


class _NoMatchError(Exception):
    """The text fits a pattern, but not the op."""


def understand(form: Form, items: Sequence[Item], types: TypeReader) -> bool:
    """Fill the form in from the first pattern that consumes all its items. False if there is none."""
    patterns = [compile_pattern(text) for text in ((GENERIC_FORM,) if form.is_generic else form.spec.syntax)]
    flat, codes = flatten(items)  # this must follow `compile_pattern`, which gives keywords their codes
    for pattern in patterns:
        if (captures := match(pattern, flat, codes)) is not None:
            try:
                _Reading(form, items, types).fill(captures, pattern.states_results)
            except _NoMatchError:
                continue
            return True
    if not _has_aliased_function_type(items):
        _refuse_if_broken(form, codes)
    return False


def _has_aliased_function_type(items: Sequence[Item]) -> bool:
    """No rewrite could change the types in such an alias, so the op is left alone."""
    last = items[-1].resolved() if items else None
    definition = last.phrase.aliases.definition(last.head) if last and last.type == "TYPE_NAME" else None
    return any(item.type == "ARROW" for item in definition or ())


def _refuse_if_broken(form: Form, codes: str) -> None:
    """Raises an error for text that no version of MLIR prints. A spelling that is merely unknown is let through."""
    if form.is_generic and "~" not in codes:
        raise MalformedError(f"'{form.name}' in generic form needs its type: ': (operands) -> results'")
    if form.spec.role not in CAST_ROLES or not form.spec.traits.isdisjoint(_WITH_OTHER_SPELLINGS):
        return
    if codes == "D":
        return  # This is the payload in `linalg.map { arith.truncf {roundingmode = 3 : i32} }`.
    if form.spec.role is not Role.UNREALIZED_CAST and "%" not in codes:
        raise MalformedError(f"'{form.name}' needs an operand")
    if codes.count("T") < 2:
        raise MalformedError(f"'{form.name}' needs a valid type for its operand and for its result")


class _Reading:
    def __init__(self, form: Form, items: Sequence[Item], types: TypeReader) -> None:
        self._form, self._items, self._types = form, items, types
        self._slots: list[TypeSlot] = []
        self._element_slots: list[TypeSlot] = []
        self._results: dict[int, Type] = {}
        self._named: dict[str, int] = {}
        marks = _value_marks(items)
        self._bound = {} if form.is_generic else bound_values(items, form.spec.traits)
        self._bindings = [slot for slot, mark in enumerate(marks) if mark in self._bound]
        self._tied = tied_results(items) if form.spec.role is Role.FUNCTION and self._bound else []
        self._operand_slots = [
            slot for slot, mark in enumerate(marks) if mark not in self._bound and mark not in self._tied
        ]
        self._operand_index = {marks[slot]: index for index, slot in enumerate(self._operand_slots)}
        self._operands: list[Type | None] = [None] * len(self._operand_slots)
        self._argument_marks = [marks[slot] for slot in self._bindings]
        self._argument_items = [self._bound[mark] for mark in self._argument_marks]

    def fill(self, captures: list[Capture], states_results: bool) -> None:
        form, spec = self._form, self._form.spec
        if len(self._operands) + len(self._bindings) + len(self._tied) != len(form.operand_slots):
            raise _NoMatchError
        if spec.role is Role.FUNCTION and self._operands:
            raise _NoMatchError
        self._named = {word[1:]: self._operand_index[items[0]] for word, items in captures if word[0] == "%"}
        input_count = self._read_typed_lists()
        literal = self._read_captures(captures)
        attributes = _attributes(self._items)
        attributes.update(
            _keyword_attributes([item for word, items in captures if word == "keywords" for item in items])
        )
        if Trait.STRUCTURED in spec.traits:
            input_count = self._tie_results(input_count, attributes)
        if spec.role in (Role.CONSTANT, Role.GLOBAL) and literal is None:
            literal = self._literal_attribute(attributes)
        elif spec.computes == "number" and literal is None:
            literal = next(iter(attributes.get("value", ())), None)
        self._read_element_attributes(attributes)
        data, destination = self._data_and_destination(input_count, attributes)
        form.argument_types = self._argument_types()
        self._slots += [
            TypeSlot(item, self._types.read(item), arguments=(index,))
            for index, item in enumerate(self._argument_items)
            if item
        ]
        if states_results or self._results:
            form.result_types = [self._results.get(index) for index in range(max(self._results, default=-1) + 1)]
        if spec.role is Role.FUNCTION:
            form.return_types = self._return_types(attributes)
        form.role, form.traits = spec.role, spec.traits
        form.bindings, form.operand_slots, form.operand_types = self._bindings, self._operand_slots, self._operands
        form.data, form.destination, form.input_count = _as_range(data), destination, input_count
        form.parts = parts = Parts()
        parts.items, parts.attributes, parts.literal = self._items, attributes, literal
        parts.type_slots, parts.element_slots = self._slots, self._element_slots
        parts.flags = [item for word, items in captures if word == "flags" for item in items]

    def _read_typed_lists(self) -> int:
        """Read each `(%a, %b : T, U)`. Returns how many operands are `ins`."""
        input_count = 0
        items = self._items
        if self._form.spec.role is Role.BRANCH:
            items = [part for item in items for part in (item.children if item.type == "SQUARE" else [item])]
        for index, bracket in enumerate(items):
            pairs = typed_operands(bracket) if bracket.type == "PAREN" else []
            for value, type_ in pairs:
                if value not in self._bound:
                    self._state(type_, [str(self._operand_index[value])])
            if index and items[index - 1].head == "ins":
                input_count = len(pairs)
        return input_count

    def _read_captures(self, captures: list[Capture]) -> Item | None:
        """Records the captured types. Returns the captured literal, if there is one."""
        literal = None
        for word, items in captures:
            if word.startswith("type("):
                self._state(items[0], word[5:-1].split(","))
            elif word.startswith("given("):
                self._state_given(*word[6:-1].split(":"))
            elif word in ("types(operands)", "types(results)", "results"):
                listed = [item for item in items if is_type(item)]
                if word == "types(operands)" and len(listed) != len(self._operands):
                    raise _NoMatchError
                for index, item in enumerate(listed):
                    self._state(item, [str(index) if word == "types(operands)" else f"r{index}"])
            elif word in ("types(last)", "carried"):
                self._state_last([item for item in items if is_type(item)], are_results=word == "carried")
            elif word in ("literal", "boolean"):
                literal = items[0]
                if word == "boolean":
                    self._results[0] = BOOL
        return literal

    def _state_given(self, scalar: str, owners: str) -> None:
        for owner in owners.split(","):
            if owner[0] == "r":
                self._results[int(owner[1:])] = Scalar(scalar)
            else:
                self._operands[int(owner)] = Scalar(scalar)

    def _state_last(self, listed: list[Item], are_results: bool) -> None:
        first = len(self._operands) - len(listed)
        if first < 0:
            raise _NoMatchError
        for index, item in enumerate(listed):
            self._state(item, [str(first + index), f"r{index}" if are_results else ""])

    def _argument_types(self) -> list[Type | None]:
        """An argument has the type that is written for it, or else the type of its initial value."""
        initial = initial_values(self._items) if self._bindings else {}
        types: list[Type | None] = []
        for mark, item in zip(self._argument_marks, self._argument_items, strict=True):
            start = self._operand_index.get(initial[mark]) if mark in initial else None
            types.append(self._types.read(item) if item else None if start is None else self._operands[start])
        return types

    def _state(self, item: Item, owners: list[str]) -> None:
        """Record that the values named in the notation of `type(...)` have this type."""
        if item.phrase is not self._items[0].phrase:
            raise _NoMatchError  # it is written in an alias, where no rewrite could change it
        type_ = self._types.read(item)
        if owners == ["element"]:
            self._element_slots.append(TypeSlot(item, type_))
            return
        if owners == ["all"]:
            owners = [*map(str, range(len(self._operands))), "r0"]
        if owners[-1] == "operands.element":
            owners = [*owners[:-1], *(f"{index}.element" for index in range(len(self._operands)))]
        operands: list[int] = []
        results: list[int] = []
        for owner in filter(None, owners):
            name, _, derivation = owner.partition(".")
            is_result = name[0] == "r"
            index = self._named[name] if name in self._named else int(name.strip("r?"))
            if is_result:
                self._results[index] = self._picked(type_) if derivation == "picked" else _derive(type_, derivation)
            elif index < len(self._operands):
                self._operands[index] = _derive(type_, derivation)
            elif name.endswith("?"):
                continue
            else:
                raise _NoMatchError
            if not derivation:
                (results if is_result else operands).append(index)
        self._slots.append(TypeSlot(item, type_, operands, results))

    def _picked(self, vector: Type) -> Type:
        """The result type of `vector.shuffle`, whose first size is the length of its mask."""
        mask = next((item for item in self._items if item.type == "SQUARE"), None)
        if mask is None or not isinstance(vector, Shaped) or vector.kind != "vector" or vector.container.detail:
            raise _NoMatchError
        shape = (len(mask.entries()), *(vector.shape or ())[1:])
        return Shaped(
            vector.container._replace(shape=shape, opening=f"vector<{dimensions_text(shape)}"), vector.element
        )

    def _tie_results(self, input_count: int, attributes: dict[str, Sequence[Item]]) -> int:
        if self._form.is_generic:
            segments = _segment_sizes(attributes)
            input_count = segments[0] if segments else len(self._operands) - max(len(self._results), 1)
        if not self._results:
            self._results = dict(
                enumerate(type_ for type_ in self._operands[input_count:] if type_ and is_tensor(type_))
            )
        return input_count

    def _literal_attribute(self, attributes: dict[str, Sequence[Item]]) -> Item | None:
        value = next((attributes[key] for key in _LITERAL_KEYS if attributes.get(key)), ())
        if len(value) == 3 and is_type(value[2]):
            self._state(value[2], ["element"])
        return value[0] if value else None

    def _read_element_attributes(self, attributes: dict[str, Sequence[Item]]) -> None:
        for key in ("elem_type", "type") if self._form.spec.role is Role.GLOBAL else ("elem_type",):
            if len(value := attributes.get(key, ())) == 1 and is_type(value[0]):
                self._state(value[0], ["element"])

    def _data_and_destination(
        self, input_count: int, attributes: dict[str, Sequence[Item]]
    ) -> tuple[list[int], int | None]:
        spec, count = self._form.spec, len(self._operands)
        data = list(range(count)[spec.data]) if spec.data else []
        data += [self._named["data"]] if "data" in self._named else []
        destination = self._named.get("dest", spec.destination)
        if Trait.STRUCTURED in spec.traits:
            destination = input_count if count == input_count + 1 else None
        elif segments := _segment_sizes(attributes):
            data, destination = self._by_segments(segments, data, destination)
        elif "data" in spec.segments and self._form.is_generic:
            raise _NoMatchError
        data = [index for index in data if not is_none_type(self._operands[index])]
        if destination is not None and (destination >= count or not self._may_be_destination(destination)):
            destination = None
        written = None if destination is None else self._operands[destination]
        if is_buffer(written):
            data = [index for index in data if index != destination]
        elif spec.role in _WITH_ONE_RESULT:
            if written and not self._results:
                self._results[0] = written
            most = 2 if Trait.FLAGGED in spec.traits else spec.results
            if not 1 <= len(self._results) <= most:
                raise _NoMatchError
        if spec.role in _ON_ELEMENTS and spec.traits.isdisjoint(_ON_BUFFERS) and self._has_buffers(destination):
            raise _NoMatchError  # what an op does to a buffer is known only if its definition says so
        fewest = _FEWEST_OPERANDS.get(spec.computes, 1 if spec.role in _WITH_OPERAND else 0)
        if (spec.data and not data) or count < fewest:
            raise _NoMatchError
        return data, destination

    def _by_segments(self, sizes: list[int], data: list[int], destination: int | None) -> tuple[list[int], int | None]:
        """Finds the data and destination operands from `operandSegmentSizes`, where a group may have any length."""
        groups = self._form.spec.segments.split()
        if sum(sizes) != len(self._operands):
            raise _NoMatchError
        if not groups:
            if any(size != 1 for size in sizes[: max([*data, -1 if destination is None else destination]) + 1]):
                raise _NoMatchError
            return data, destination
        if len(groups) != len(sizes) or any(size for group, size in zip(groups, sizes) if group == "none"):
            raise _NoMatchError
        owners = [group for group, size in zip(groups, sizes) for _ in range(size)]
        data = [index for index, group in enumerate(owners) if group == "data"]
        return data, owners.index("dest") if "dest" in owners else None

    def _may_be_destination(self, index: int) -> bool:
        """A tensor that is written into has the type of the result."""
        written, result = self._operands[index], self._results.get(0)
        return written is None or result is None or is_buffer(written) or written == result

    def _has_buffers(self, destination: int | None) -> bool:
        is_select = self._form.spec.computes == "select"
        return destination is None and not is_select and any(map(is_buffer, self._operands))

    def _return_types(self, attributes: dict[str, Sequence[Item]]) -> list[Type | None] | None:
        items = attributes.get("function_type", ()) if self._form.is_generic else self._items
        arrow = next((index for index, item in enumerate(items) if item.type == "ARROW"), None)
        if arrow is None or arrow + 1 == len(items):
            return None if self._form.is_generic or arrow is not None else []
        after = items[arrow + 1]
        if [item.head for item in items[arrow + 2 : arrow + 3]] == [","]:
            return None  # some dialects list several results without parentheses
        entries = after.entries() if after.type == "PAREN" else [[after]]
        if any(entry and entry[0].head == "!llvm.void" for entry in entries):
            return None
        self._slots += [TypeSlot(item, type_, returns=(index,)) for index, item, type_ in self._own_types(entries)]
        if self._form.is_generic and arrow:
            arguments = self._own_types(items[0].entries())
            self._slots += [TypeSlot(item, type_, arguments=(index,)) for index, item, type_ in arguments]
        return [self._types.read(entry[0]) if entry and is_type(entry[0]) else None for entry in entries]

    def _own_types(self, entries: list[list[Item]]) -> Iterator[tuple[int, Item, Type]]:
        """The types in a list that are written in the op itself, and not in an alias."""
        for index, entry in enumerate(entries):
            if entry and is_type(entry[0]) and entry[0].phrase is self._items[0].phrase:
                yield index, entry[0], self._types.read(entry[0])


_WITH_OTHER_SPELLINGS = (Trait.FROM_FILE, Trait.PACKED, Trait.STRUCTURED)  # casts that need not have two plain types
_ON_ELEMENTS = (Role.VIEW, Role.COMMUTING, Role.CONTRACTION)
_ON_BUFFERS = (Trait.ALIASES, Trait.ACCESSES, Trait.FUSED)
_FEWEST_OPERANDS = {**dict.fromkeys(("add", "subtract", "multiply", "multiply-add", "compare"), 2), "select": 3}
_WITH_OPERAND = (Role.CAST, Role.SHAPE_CAST, Role.QUERY, Role.SUM)
_WITH_ONE_RESULT = (
    *(Role.CAST, Role.SHAPE_CAST, Role.CONSTANT, Role.GET_GLOBAL, Role.EMPTY, Role.ALLOC),
    *(Role.VIEW, Role.COMMUTING, Role.ARITHMETIC, Role.COMPARE, Role.SUM),
)


def _value_marks(items: Sequence[Item]) -> list[Item]:
    marks: list[Item] = []
    for item in items:
        if item.children:
            marks += _value_marks(item.children)
        elif item.type == "VALUE":
            marks.append(item)
    return marks


def _as_range(indices: list[int]) -> Sequence[int]:
    """Consecutive indices as a range, in which each of thousands of operands is found in constant time."""
    whole = range(indices[0], indices[-1] + 1) if indices else range(0)
    return whole if list(whole) == indices else indices


def _segment_sizes(attributes: dict[str, Sequence[Item]]) -> list[int]:
    value = attributes.get("operandSegmentSizes")
    sizes = [integer([item]) for item in value[0].resolved().children if item.type == "NUMBER"] if value else []
    if value and (not sizes or any(size is None or size < 0 for size in sizes)):
        raise _NoMatchError
    return [size or 0 for size in sizes]


def _derive(type_: Type, derivation: str) -> Type:
    if derivation == "element":
        if not isinstance(type_, Shaped):
            raise _NoMatchError
        return type_.element
    if derivation == "bool":
        if type(type_) is Type:
            raise _NoMatchError
        return type_.with_scalar(BOOL)
    return {"index": INDEX, "flag": BOOL, "token": GPU_TOKEN}.get(derivation, type_)


def _keyword_attributes(flat: Sequence[Item]) -> Iterator[tuple[str, Sequence[Item]]]:
    """The names and values in `axis(0) nan_mode<IGNORE>`, whose parentheses `flatten` has opened up."""
    items = iter(flat)
    for item in items:
        if item.type == "NAMED":
            yield item.name, item.children
        else:
            bracket = next(items)
            yield item.head, bracket.children
            next(closing for closing in items if closing is bracket)


def _attributes(items: Sequence[Item]) -> dict[str, Sequence[Item]]:
    attributes: dict[str, Sequence[Item]] = {}
    for index, item in enumerate(items):
        if item.head == "=" and 0 < index < len(items) - 1 and items[index - 1].type == "WORD":
            attributes[items[index - 1].head] = items[index + 1 : index + 2]
        elif (
            item.type in MAY_BE_DICTIONARY and (dictionary := dictionary_of(item)) and VALUE_MARK not in dictionary.text
        ):
            attributes.update((entry[0].head.strip('"'), entry[2:]) for entry in dictionary.entries() if entry)
    if "operand_segment_sizes" in attributes:  # as it was spelt before LLVM 17
        attributes["operandSegmentSizes"] = attributes.pop("operand_segment_sizes")
    return attributes
