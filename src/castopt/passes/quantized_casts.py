"""Casts to and from quantized types."""

from __future__ import annotations

from castopt.ir.core import Operation, producer
from castopt.ir.reasons import Kept, Outcome, protected
from castopt.ir.spec import Role
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule

_UNDOES = {"quantize": "dequantize", "dequantize": "quantize", "relabel": "relabel"}


@rule(Role.CAST, after=[Role.CAST])
def cancel_quantized_casts(op: Operation, rewriter: Rewriter) -> Outcome:
    """A storage cast and its inverse cancel, and so do a dequantisation and the quantisation back."""
    inner = producer(op.operands[0], op) if op.computes in _UNDOES else None
    if inner is None or inner.computes != _UNDOES[op.computes]:
        return None
    if inner.is_protected:
        return protected(inner)
    if op.computes == "dequantize":
        return Kept("quantisation", "passing through a quantized type is quantisation", inner)
    source = inner.operands[0]
    if source.type != op.result.type:
        return Kept("other-quantization", f"the codes start as {source.type}, and end as another type", inner)
    lossy = _why_codes_merge(inner) if op.computes == "quantize" else None
    if kept := lossy or rewriter.why_not_replace(op.result, source):
        return kept
    rewriter.replace(op, [source])
    return None


def _why_codes_merge(dequantize: Operation) -> Outcome:
    from castopt.dialects.quant import quantization_read_by
    from castopt.semantics.quantization import tells_codes_apart

    quantization = quantization_read_by(dequantize)
    if quantization is None:
        return Kept("unknown-cast", "the parameters of the quantized type are not understood", dequantize)
    if tells_codes_apart(*quantization):
        return None
    return Kept("inexact", f"{quantization.expressed.name} may not tell all the codes apart", dequantize)
