"""The notation in which an op definition gives the custom form of its op, and its matcher.

A pattern lists, with spaces between them, what follows the op's name:

    %  %dest  %data     an operand; the destination; one more operand whose elements reach the result
    values              operands, with commas between them
    operands            `(%a, %b : T, U)`
    type(0,r0,dest,1?)  a type, and whose it is: operands by position (`?` if optional), results as `r0`, or `all`
    type(0,r0.element)  the result has this type's element type; likewise .bool and .index
    type(0,r0,r1.flag)  the second result is one i1; likewise .token for that of an async GPU op
    type(0,r0.picked)   the result has one of this vector's rows for each entry of the op's list
    type(r0,operands.element)   every operand has this type's element type
    given(f32:0,1)      no text; these operands or results have a type that the op leaves out
    type(element)       the type of what a constant or a pointer holds
    types(operands)     a type for each operand; likewise types(results). type() and types() belong to no value
    types(last)         a type for each of the last operands
    results             the types after an arrow, with or without parentheses
    carried             the same, which are also those of the last operands
    literal  boolean    the value of a constant
    attrs  list  region an optional `{...}`; a `[...]`; a region
    flags               words such as `nneg` and `fastmath<fast>`
    settings            attributes and `key = value` pairs
    keywords            attributes that are written as `axis(0)` or `nan_mode<IGNORE>`
    ...                 anything but types and regions
    arms                anything but types
    any                 anything
    (? ... ?)           an optional part

Any other word or sign stands for itself.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from castopt.ir.items import VALUE_MARK, Item
from castopt.syntax.type_reader import is_type

# Items are matched as a string with one character for each.
_CODES = {"VALUE": "%", "REGION": "R", "SQUARE": "L", "ARROW": "~", "NAMED": "F", "WORD": "W"}
_KEYWORDS = "\x80-\xff"  # room for far more than the op definitions use; a wider range is slow to compile
_TYPE_LIST = "(?:T(?:,T)*)?"
_FRAGMENTS = {
    "%": "%",
    "values": "(?:%(?:,%)*)?",
    "operands": "P",
    "attrs": "D?",
    "list": "L",
    "region": "R",
    "settings": f"(?:D|[W{_KEYWORDS}]=[^%PDR](?:\\|[^%PDR])*|[W{_KEYWORDS}]=D)*",
    "...": "[^TR]*?",
    "arms": "[^T]*",
    "any": ".*?",
    "(?": "(?:",
    "?)": ")?",
    "->": "~",
}
_CAPTURES = {
    "%dest": "%",
    "%data": "%",
    "results": rf"\({_TYPE_LIST}\)|{_TYPE_LIST}",
    "carried": rf"\({_TYPE_LIST}\)|{_TYPE_LIST}",
    "literal": f"[AWF{_KEYWORDS}]",
    "boolean": f"[W{_KEYWORDS}]",
    "flags": f"[WF{_KEYWORDS}]*",
    "keywords": rf"(?:[W{_KEYWORDS}]\([^%R()]*\)|F)*",
}
MAY_BE_DICTIONARY = ("BRACE", "NAMED", "ATTRIBUTE_NAME")
_keyword_codes: dict[str, str] = {}


class Capture(NamedTuple):
    word: str  # the word of the pattern that captured the items
    items: Sequence[Item]


class Pattern(NamedTuple):
    expression: re.Pattern[str]
    captures: tuple[str, ...]
    states_results: bool


@cache
def compile_pattern(text: str) -> Pattern:
    fragments, captures = [], []
    for word in text.split():
        if word in _CAPTURES or word.startswith(("type(", "types(")):
            captures.append(word)
            fragments.append(f"({_CAPTURES.get(word) or ('T' if word.startswith('type(') else _TYPE_LIST)})")
        elif word.startswith("given("):
            captures.append(word)
            fragments.append("()")
        elif word in _FRAGMENTS:
            fragments.append(_FRAGMENTS[word])
        elif len(word) == 1 and not word.isalpha():
            fragments.append(re.escape(word))
        else:
            fragments.append(_keyword_codes.setdefault(word, chr(0x80 + len(_keyword_codes))))
    states_results = any(word == "results" or re.search(r"\br\d|\(all|\(results", word) for word in captures)
    return Pattern(re.compile("".join(fragments)), tuple(captures), states_results)


def match(pattern: Pattern, flat: list[Item], codes: str) -> list[Capture] | None:
    """What the pattern captures, if it consumes all that `flatten` gave."""
    found = pattern.expression.fullmatch(codes)
    if found is None:
        return None
    spans = map(found.span, range(1, len(pattern.captures) + 1))
    return [Capture(word, flat[a:b]) for word, (a, b) in zip(pattern.captures, spans, strict=True) if a >= 0]


def flatten(items: Sequence[Item]) -> tuple[list[Item], str]:
    """Opens up parentheses, and braces that hold values. Returns the items, and a code character for each."""
    flat: list[Item] = []
    codes: list[str] = []
    for item in items:
        if item.type == "PAREN" and typed_operands(item):
            code = "P"
        elif item.type == "PAREN" or (item.type == "BRACE" and VALUE_MARK in item.text):
            inner, inner_codes = flatten(item.children)
            flat += item, *inner
            codes += item.head, inner_codes
            code = ")" if item.type == "PAREN" else "}"
        elif item.type == "PUNCTUATION":
            code = item.head if item.head.isascii() and not item.head.isalpha() else "A"
        elif item.head in _keyword_codes:
            code = _keyword_codes[item.head]
        elif item.type in MAY_BE_DICTIONARY and dictionary_of(item):
            code = "D"
        elif is_type(item) and not (item.head == "none" and codes[-1:] == ["="]):
            code = "T"
        else:
            code = _CODES.get(item.type, "A")
        flat.append(item)
        codes.append(code)
    return flat, "".join(codes)


def dictionary_of(item: Item) -> Item | None:
    """The braces of `{...}`, of `<{...}>`, or of an alias for them."""
    if item.type == "ATTRIBUTE_NAME" and not item.phrase.aliases.text(item.head).startswith(("{", "#")):
        return None  # most aliases are affine maps, so this saves parsing them
    inner = item.children[0] if item.head == "<" and len(item.children) == 1 else item.resolved()
    return inner if inner.type == "BRACE" else None


def typed_operands(bracket: Item) -> list[tuple[Item, Item]]:
    """Pairs each value of `(%a, %b : T, U)` with its type. Any other bracket gives an empty list."""
    children = bracket.children
    middle = len(children) // 2
    if len(children) % 4 != 3 or children[middle].head != ":":
        return []
    pairs = list(zip(children[:middle:2], children[middle + 1 :: 2], strict=True))
    return pairs if all(value.type == "VALUE" and is_type(type_) for value, type_ in pairs) else []
