"""Gives ops the attribute `castopt.wide`."""

from __future__ import annotations

from collections.abc import Collection

from castopt.ir.attributes import MARK, has_attribute
from castopt.ir.core import Operation, Value
from castopt.rewrite.rewriter import Rewriter
from castopt.syntax.parser import ParsedModule
from castopt.syntax.write.marks import with_attribute


def mark(module: ParsedModule, starts: Collection[int]) -> None:
    """Mark the ops at these offsets of the source. No rule does this, so it is not in the history."""
    for op in module.ops():
        if op.start in starts and not has_attribute(op, MARK):
            op.form, op.touched = module.forms.form(with_attribute(op, MARK)), True
            module.edit_count += 1


def copy_mark(old: Operation, new: Value, rewriter: Rewriter) -> None:
    """If an op is marked, mark the op that defines its replacement."""
    if has_attribute(old, MARK) and new.op and not has_attribute(new.op, MARK):
        rewriter.set_text(new.op, with_attribute(new.op, MARK))
