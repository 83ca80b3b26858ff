"""Edits to what an op computes. Each is prepared while a rule plans, and is None if it cannot be written."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from castopt.dialects.legality import is_listed
from castopt.ir.core import Operation
from castopt.rewrite.rewriter import Prepared, Rewriter
from castopt.semantics.comparisons import Comparison
from castopt.semantics.computations import spelt_out
from castopt.semantics.formats import IntFormat
from castopt.syntax.write import computations


def computing(op: Operation, wanted: Sequence[str], number: IntFormat, rewriter: Rewriter) -> Prepared | None:
    """Make it an op of its dialect that computes one of the wanted things on this type, and promises nothing."""
    for row in rewriter.module.forms.dialects.rows_like(op.spec):
        if row.computes and spelt_out(row.computes, number.is_signed) in wanted and is_listed(number, row.takes):
            return partial(_rename, op, row.name, rewriter)
    return None


def promising_nothing(op: Operation, rewriter: Rewriter) -> Prepared:
    return partial(_rename, op, op.form.name, rewriter)


def _rename(op: Operation, name: str, rewriter: Rewriter) -> None:
    rewriter.respell(op, computations.without_promises(op.form, name))


def comparing(compare: Operation, comparison: Comparison, rewriter: Rewriter) -> Prepared | None:
    template = computations.with_comparison(compare, comparison)
    return partial(rewriter.respell, compare, template) if template else None


def answering(compare: Operation, is_true: bool, rewriter: Rewriter) -> Prepared | None:
    template = None if compare.result.pin else computations.answer(compare, is_true)
    return partial(rewriter.create_in_place_of, compare, template, []) if template else None
