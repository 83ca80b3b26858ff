"""Turns items into types."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache

from castopt.diagnostics import MalformedError
from castopt.ir.affine import read_affine_map
from castopt.ir.items import MAX_NESTING, Aliases, Item, integer, text_of, too_deep
from castopt.ir.types import Container, Layout, Pointer, Scalar, Shape, Shaped, Size, Type
from castopt.semantics.shapes import row_major
from castopt.syntax.phrases import parse_phrase

MIGRAPHX = "!migraphx.shaped"
_MAX_DIGITS = 19
_PLAIN_SHAPED = re.compile(r"((tensor|memref|vector)<((?:[0-9]+x|[?*]x)*))([su]?i\d+|[bt]?f\d+(?:E\d\w+)?|index|none)>")


def is_type(item: Item) -> bool:
    if item.type == "NAMED":
        return item.head[0] == "!" or item.name in ("complex", "tuple")
    return item.type in ("SCALAR", "PLAIN_SHAPED", "SHAPED", "TYPE_NAME")


class TypeReader:
    def __init__(self, shaped_types: frozenset[str]) -> None:
        self._shaped_types = shaped_types
        self._types: dict[str, Type] = {}
        self._keys: dict[Hashable, int] = {}
        self._alias_keys: dict[str, int] = {}

    def read(self, item: Item, depth: int = 0) -> Type:
        text = item.text
        if text not in self._types:
            if depth > MAX_NESTING:
                raise too_deep()
            self._types[text] = self._read(item.resolved(), MIGRAPHX + text if text[0] == "<" else text, depth + 1)
        return self._types[text]

    def read_text(self, text: str, aliases: Aliases) -> Type:
        if known := self._types.get(text):
            return known
        if not (items := parse_phrase(text, aliases)):
            raise MalformedError(f"'{text}' is not a type")
        return self.read(items[0])

    def _read(self, item: Item, text: str, depth: int) -> Type:
        if item.type == "PLAIN_SHAPED":
            if plain := _PLAIN_SHAPED.fullmatch(item.head):
                return _plain_shaped(plain, text)
            advice = "expected sizes and an element type, as in tensor<4x?xf32>"
            raise MalformedError(f"'{item.head}' is not a type: {advice}")
        if item.type == "SCALAR" and item.head != "none":
            return _scalar(item.head, text)
        if item.name == "!llvm.ptr" and all(child.type == "NUMBER" for child in item.children):
            return Pointer(text, str(integer(item.children) or ""))
        if item.type == "NAMED" and item.name in self._shaped_types and (own := self._like_tensor(item, text, depth)):
            return own
        entries = item.entries()
        if item.type == "SHAPED" and entries and len(entries[0]) == 1 and is_type(element := entries[0][0]):
            return Shaped(self._container(item, element, entries[1:], depth), self.read(element, depth), text)
        is_torch = item.name == "!torch.vtensor" and len(entries) == 2 and all(len(entry) == 1 for entry in entries)
        if is_torch and entries[1][0].type == "SCALAR":
            (sizes,), (element,) = entries
            shape = _sizes(sizes) if sizes.head == "[" else None
            return Shaped(Container(item.name, shape, *_around(item, element)), self.read(element, depth), text)
        return Type(text, (item.head.replace(" ", ""), self.key(item.children, depth) if item.children else None))

    def _like_tensor(self, item: Item, text: str, depth: int) -> Shaped | None:
        (disguised,) = parse_phrase(f"tensor {item.text[len(item.name) :]}", item.phrase.aliases) or (item,)
        tensor = self.read(disguised, depth) if disguised is not item else None
        if not isinstance(tensor, Shaped):
            return None
        opening = item.name + tensor.container.opening.removeprefix("tensor ")
        return Shaped(tensor.container._replace(kind=item.name, opening=opening), tensor.element, text)

    def _container(self, item: Item, element: Item, rest: list[list[Item]], depth: int) -> Container:
        kind = item.name or MIGRAPHX
        sizes = item.head.partition("<")[2].replace(" ", "").split("x")[:-1]
        shape = _shape(sizes)
        opening, closing = _around(item, element)
        container = Container(kind, shape, opening if item.name else MIGRAPHX + opening, closing)
        if kind == "memref":
            return self._with_layout(container, rest, depth)
        scalable = tuple(index for index, size in enumerate(sizes) if size.startswith("["))
        details = [self.key(entry, depth) for entry in rest]
        named = element.resolved().head if rest and _names_element(rest[0], element.resolved().head) else ""
        return container._replace(detail=(scalable, *details) if scalable or details else None, named_element=named)

    def _with_layout(self, container: Container, rest: list[list[Item]], depth: int) -> Container:
        shape = container.shape
        layout, detail, space = None if shape is None else row_major(shape), None, ""
        for entry in filter(None, rest):
            first = entry[0].resolved()
            affine_map = read_affine_map(first)
            if affine_map and affine_map.is_identity:
                continue
            if affine_map:
                layout, detail = affine_map.layout, _map_key(first)
            elif first.name == "strided":
                layout = _strided(first)
                detail = layout or self.key(entry, depth)
            elif (number := integer([first])) is not None:
                space = str(number or "")
            elif first.name in ("#gpu.address_space", "#amdgpu.address_space") and len(rest) == 1 + bool(detail):
                space = text_of(first.children).strip()
            else:
                # This is most likely a memory space. If it is a dialect's own layout, treating it so still keeps it.
                space = f"{space}#{self.key(entry, depth)}"
        space_text = text_of(rest[-1]) if space else ""
        if layout and len(layout.strides) != len(shape or ()):
            layout = None
        return container._replace(detail=detail, layout=layout, space=space, space_text=space_text)

    def key(self, items: Sequence[Item], depth: int = 0) -> int:
        """A number that is the same for items that read the same once aliases and white space are gone."""
        if depth > MAX_NESTING:
            raise too_deep()
        parts: list[Hashable] = []
        for item in items:
            target = item.resolved()
            if target is item:
                parts.append(self._item_key(item, depth))
            else:
                if item.head not in self._alias_keys:
                    self._alias_keys[item.head] = self._item_key(target, depth)
                parts.append(self._alias_keys[item.head])
        return self._keys.setdefault(tuple(parts), len(self._keys))

    def _item_key(self, item: Item, depth: int) -> int:
        if item.type in ("PLAIN_SHAPED", "SHAPED"):
            return self._keys.setdefault(self.read(item, depth + 1), len(self._keys))
        head = item.head.replace(" ", "") if item.children else item.head
        inside = self.key(item.children, depth + 1) if item.children else None
        return self._keys.setdefault((head, inside), len(self._keys))


@lru_cache(maxsize=256)
def _scalar(spelt: str, text: str) -> Scalar:
    """`i08` is `i8`."""
    return Scalar(re.sub(r"(?<=i)0+(?=\d)", "", spelt) if "i0" in spelt else spelt, text)


def _plain_shaped(found: re.Match[str], text: str) -> Shaped:
    opening, kind, sizes, element = found.groups()
    shape = _shape(sizes.split("x")[:-1])
    layout = row_major(shape) if kind == "memref" and shape is not None else None
    return Shaped(Container(kind, shape, opening, ">", None, layout), _scalar(element, element), text)


def _names_element(encoding: Sequence[Item], element: str) -> bool:
    """Whether an encoding names the element type. The values in a sparse one have it even if it is not written."""
    stack, seen = [item for item in encoding if item.resolved().children], set[Item]()
    while stack:
        item = stack.pop().resolved()
        if item.head in (element, "explicitVal", "implicitVal"):
            return True
        if item not in seen:
            seen.add(item)
            stack += item.children
    return False


def _shape(sizes: list[str]) -> Shape | None:
    if "*" in sizes:
        return None
    shape: list[Size] = []
    for size in sizes:
        digits = size.lstrip("[0").rstrip("]")
        if len(digits) > _MAX_DIGITS:
            raise MalformedError("a size does not fit in 64 bits")
        shape.append(None if size == "?" else int(digits or 0))
    return tuple(shape)


def _around(item: Item, element: Item) -> tuple[str, str]:
    text = item.phrase.text
    return text[item.start : element.start], text[element.end : item.end]


def _sizes(bracket: Item) -> Shape:
    return tuple(integer(entry) for entry in bracket.entries())


def _strided(item: Item) -> Layout | None:
    entries = item.entries()
    if not entries or len(entries[0]) != 1:
        return None
    offset: Size = integer(entries[1][2:]) if len(entries) > 1 else 0
    return Layout(_sizes(entries[0][0]), offset)


def _map_key(item: Item) -> Hashable:
    """A key that is equal for maps that differ only in the names of their dimensions."""
    names = [name.head for name in item.children[0].children]
    parts = item.walk()
    return tuple((names.index(part.head) if part.head in names else part.head, len(part.children)) for part in parts)
