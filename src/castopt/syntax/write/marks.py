"""Writes a unit attribute, such as `castopt.wide`, into the text of ops."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.ir.core import Operation
from castopt.ir.form import Edit, edited
from castopt.ir.items import Item
from castopt.ir.spec import Trait

# In custom form, most ops have their attribute dictionary before the colon. These have it before another item.
_BEFORE = {"linalg.softmax": "dimension", "vector.multi_reduction": "[", "linalg.reduce": None, "linalg.map": None}


def with_attribute(op: Operation, name: str) -> str:
    return edited(op.form.template, [_insertion(op, name)])


def _insertion(op: Operation, name: str) -> Edit:
    before = op.form.items[: _place(op)]
    if _ends_in_dictionary(before):
        inside = before[-1].start + 1
        return inside, inside, f"{name}, " if before[-1].children else name
    end = before[-1].end if before else len(op.form.name)
    return end, end, f" {{{name}}}"


def _place(op: Operation) -> int:
    """The index of the item that follows the attribute dictionary."""
    heads = [item.head for item in op.form.items]
    following = ":" if op.form.is_generic else _BEFORE.get(op.name, "ins" if op.has(Trait.STRUCTURED) else ":")
    if following in heads:
        return heads.index(following)
    # `linalg.reduce ins(%a) outs(%b) dimensions = [0] {attributes} (%in: f16, %init: f16) {body}`
    return len(heads) - (2 if op.regions else 0)


def _ends_in_dictionary(items: Sequence[Item]) -> bool:
    """Whether the last item is an attribute dictionary. The braces of `window = {stride = [2, 2]}` are not one."""
    return bool(items) and items[-1].type == "BRACE" and [item.head for item in items[-2:-1]] != ["="]
