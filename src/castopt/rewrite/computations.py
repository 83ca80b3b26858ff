"""Edits to what an op computes. Each is prepared while a rule plans, and is None if it cannot be written."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from castopt.analysis.ops.computations import computation_of, identity_of
from castopt.dialects.legality import is_listed
from castopt.ir.core import Operation
from castopt.rewrite import literals
from castopt.rewrite.rewriter import Prepared, Rewriter
from castopt.semantics.comparisons import Comparison
from castopt.semantics.computations import EXTREMES, spelt_out
from castopt.semantics.formats import IntFormat
from castopt.syntax.constants import splat_text
from castopt.syntax.write import computations


def computing(op: Operation, wanted: Sequence[str], number: IntFormat, rewriter: Rewriter) -> Prepared | None:
    """Prepares to make `op` compute one of `wanted` on this type, in its own dialect and with no overflow flags."""
    if op.computes in EXTREMES:
        is_same = spelt_out(EXTREMES[op.computes], number.is_signed) in wanted
        return _with_new_identity(op, number, rewriter) if is_same and not number.is_index else None
    for spec in rewriter.module.forms.dialects.specs_like(op.spec):
        if spec.computes and spelt_out(spec.computes, number.is_signed) in wanted and is_listed(number, spec.takes):
            return partial(_rename, op, spec.name, rewriter)
    return None


def _with_new_identity(reduction: Operation, number: IntFormat, rewriter: Rewriter) -> Prepared:
    """Prepares a new initial value: a minimum that started from the largest i64 starts from the largest `number`."""
    computation = computation_of(reduction)
    assert computation is not None
    bits = identity_of(computation.name, number)
    identities = [at for at in reduction.data if at not in computation.data]

    def set_identity() -> None:
        scalar = reduction.result.known_type.scalar
        for at in identities:
            old = reduction.operands[at]
            assert old.op is not None
            constant = rewriter.clone(old.op, scalar, before=reduction)
            rewriter.set_type(constant.result, old.known_type.with_scalar(scalar))
            literals.set_held(constant, scalar, rewriter, splat_text(constant.form, bits, number))
            rewriter.set_operand(reduction, at, constant.result)
        rewriter.erase_dead()

    return set_identity


def clearing_flags(op: Operation, rewriter: Rewriter) -> Prepared:
    return partial(_rename, op, op.form.name, rewriter)


def _rename(op: Operation, name: str, rewriter: Rewriter) -> None:
    rewriter.set_text(op, computations.renamed_without_flags(op.form, name))


def comparing(compare: Operation, comparison: Comparison, rewriter: Rewriter) -> Prepared | None:
    template = computations.with_comparison(compare, comparison)
    return partial(rewriter.set_text, compare, template) if template else None


def answering(compare: Operation, is_true: bool, rewriter: Rewriter) -> Prepared | None:
    template = None if compare.result.opaque_use else computations.answer(compare, is_true)
    return partial(rewriter.create_in_place_of, compare, template, []) if template else None
