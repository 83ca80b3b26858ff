"""Attributes and the other parts of an op's text, as trees of items."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from castopt.diagnostics import MalformedError

# Lone surrogates cannot come out of decoding a file, so these marks and `BLOB_MARK` never collide with a user's text.
VALUE_MARK = "\ud801"
REGION_MARK = "\ud802"
VERBATIM_MARK = "\ud803"  # the rest of the line may be a comment

MAX_NESTING = 100


class Phrase:
    """A text that items point into, and the aliases that it may name."""

    __slots__ = ("aliases", "text")

    def __init__(self, text: str, aliases: Aliases) -> None:
        self.text = text
        self.aliases = aliases


class Item:
    """A token of `phrase.lark`, or a bracket with the items inside it."""

    __slots__ = ("children", "end", "head", "phrase", "start", "type")

    def __init__(self, terminal: str, head: str, start: int, end: int, phrase: Phrase) -> None:
        self.type = terminal  # Lark reads the terminal's name from this attribute
        self.head = head  # the token, or what opens the bracket
        self.start = start
        self.end = end
        self.phrase = phrase
        self.children: Sequence[Item] = ()

    @property
    def text(self) -> str:
        return self.phrase.text[self.start : self.end]

    @property
    def name(self) -> str:
        """The name before the angle bracket, such as `strided` in `strided<[1]>`."""
        return self.head.partition("<")[0].rstrip()

    def resolved(self) -> Item:
        """The definition of this item if it is an alias, and otherwise the item itself."""
        item = self
        for _ in range(MAX_NESTING):
            if item.type not in ("TYPE_NAME", "ATTRIBUTE_NAME"):
                return item
            definition = self.phrase.aliases.definition(item.head)
            if definition is None or len(definition) != 1:
                return item
            item = definition[0]
        raise too_deep()

    def entries(self) -> list[list[Item]]:
        """The comma-separated parts of a bracket."""
        return split(self.children)

    def walk(self) -> Iterator[Item]:
        """This item and all inside it, in the order of the text."""
        stack = [self]
        while stack:
            item = stack.pop()
            yield item
            stack.extend(reversed(item.children))


class Aliases(Protocol):
    """The `#name` and `!name` definitions of one module, and its resources."""

    resource: Callable[[str], str | None]  # the hex digits of `dense_resource<name>`, if the file holds them

    def definition(self, name: str) -> Sequence[Item] | None: ...

    def text(self, name: str) -> str: ...


def too_deep() -> MalformedError:
    return MalformedError(f"types and attributes are nested more than {MAX_NESTING} deep")


def split(items: Sequence[Item]) -> list[list[Item]]:
    parts: list[list[Item]] = [[]] if items else []
    for item in items:
        if item.head == ",":
            parts.append([])
        else:
            parts[-1].append(item)
    return parts


def text_of(items: Sequence[Item]) -> str:
    return items[0].phrase.text[items[0].start : items[-1].end] if items else ""


def integer(items: Sequence[Item]) -> int | None:
    """The value of `4`, `- 4` or `4 : i64`."""
    sign, items = ("-", items[1:]) if items and items[0].head == "-" else ("", items)
    if not items or (len(items) > 1 and items[1].head != ":"):
        return None
    text = sign + items[0].head
    try:
        return int(text, 16 if "0x" in text else 10)
    except ValueError:
        return None


def words(items: Sequence[Item]) -> list[str]:
    """The bare words and strings in `#arith.fastmath<nnan,ninf>` or `["parallel"]`."""
    inside = (part for item in items for part in item.resolved().walk())
    return [part.head.strip('"') for part in inside if part.type in ("WORD", "STRING") or part.head == "none"]
