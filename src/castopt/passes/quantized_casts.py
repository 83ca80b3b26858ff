"""Casts to and from quantized types."""

from __future__ import annotations

from castopt.analysis.origins import MOVES
from castopt.ir.core import Operation
from castopt.ir.reasons import Kept, Outcome, protected
from castopt.ir.spec import Role
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule

_UNDOES = {"quantize": "dequantize", "dequantize": "quantize", "relabel": "relabel"}


@rule(Role.CAST, after=[Role.CAST, Role.VIEW, Role.SHAPE_CAST])
def cancel_quantized_casts(op: Operation, rewriter: Rewriter) -> Outcome:
    """A storage cast and its inverse cancel, and so do a dequantisation and the quantisation back, through views."""
    origin = rewriter.analyses.flow(MOVES).origin(op.operands[0]) if op.computes in _UNDOES else None
    inner = origin.op if origin else None
    if inner is None or inner.computes != _UNDOES[op.computes]:
        return None
    if inner.is_protected:
        return protected(inner)
    if op.computes == "dequantize":
        return Kept("quantisation", "passing through a quantized type is quantisation", inner)
    from castopt.passes.quantized_codes import keep_codes

    return keep_codes(inner, op, rewriter)
