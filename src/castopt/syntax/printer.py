"""Prints a module: for FileCheck, with one op a line and no comments, or in the layout of its source."""

from __future__ import annotations

from castopt.ir.core import Operation
from castopt.ir.form import edited
from castopt.syntax.inlining import AliasInliner
from castopt.syntax.layout import layout_edits
from castopt.syntax.op_printer import lines_of
from castopt.syntax.parser import ParsedModule


def print_module(module: ParsedModule, keep_layout: bool = False, local_scope: bool = False) -> str:
    """The text of a module, with its blobs still to be put back. `local_scope` writes aliases out at their uses."""
    ops = [op for block in module.body.blocks for op in block]
    inlined = [op for op in ops if _is_alias(op)] if local_scope else []
    if keep_layout:
        text = edited(module.source.text, layout_edits(module, without=inlined))
    else:
        text = "\n".join([*lines_of([op for op in ops if not (inlined and _is_alias(op))]), ""])
    return AliasInliner(inlined, module.source).inlined(text) if inlined else text


def _is_alias(op: Operation) -> bool:
    return op.name[0] in "#!"
