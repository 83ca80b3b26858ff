"""Writes `castopt.wide` into the text of ops."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from castopt.ir.attributes import has_attribute
from castopt.ir.core import Operation
from castopt.ir.form import Edit, edited
from castopt.ir.items import Item
from castopt.ir.spec import Trait
from castopt.passes.promotion.choice import MARK
from castopt.syntax.parser import ParsedModule

# In custom form, most ops have their attribute dictionary before the colon. These have it before another item.
_BEFORE = {"linalg.softmax": "dimension", "vector.multi_reduction": "[", "linalg.reduce": None, "linalg.map": None}


def mark(module: ParsedModule, starts: Collection[int]) -> None:
    """Mark the ops at these offsets of the source."""
    for op in module.ops():
        if op.start in starts and not has_attribute(op, MARK):
            op.form, op.touched = module.forms.form(edited(op.form.template, [_insertion(op)])), True
            module.edit_count += 1


def _insertion(op: Operation) -> Edit:
    before = op.form.items[: _place(op)]
    if _ends_in_dictionary(before):
        inside = before[-1].start + 1
        return inside, inside, f"{MARK}, " if before[-1].children else MARK
    end = before[-1].end if before else len(op.form.name)
    return end, end, f" {{{MARK}}}"


def _place(op: Operation) -> int:
    """The index of the item that follows the attribute dictionary."""
    heads = [item.head for item in op.form.items]
    following = ":" if op.form.is_generic else _BEFORE.get(op.name, "ins" if op.has(Trait.STRUCTURED) else ":")
    if following in heads:
        return heads.index(following)
    # `linalg.reduce ins(%a) outs(%b) dimensions = [0] {attributes} (%in: f16, %init: f16) {body}`
    return len(heads) - (2 if op.regions else 0)


def _ends_in_dictionary(items: Sequence[Item]) -> bool:
    """The braces of `window = {stride = [2, 2]}` are none."""
    return bool(items) and items[-1].type == "BRACE" and [item.head for item in items[-2:-1]] != ["="]
