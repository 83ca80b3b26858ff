"""Casts to and from quantized types."""

from __future__ import annotations

from castopt.analysis.flow.edges import Edge
from castopt.analysis.ops.constants import is_none
from castopt.analysis.origins import MOVES
from castopt.dialects.quant import channels_stated_by, is_of_quant_dialect, quantization_in
from castopt.dialects.targets import ANY
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import MatchFailure, Outcome, protected
from castopt.ir.spec import Role
from castopt.ir.types import differ_only_in_elements
from castopt.retype import retype
from castopt.retype.policy import Policy
from castopt.rewrite import literals
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule
from castopt.semantics.formats import FloatFormat, IntFormat, format_of
from castopt.semantics.quantization import Quantization, tells_codes_apart
from castopt.semantics.ranges import limits
from castopt.semantics.scalars import as_float, to_integer

_UNDOES = {"quantize": "dequantize", "dequantize": "quantize", "relabel": "relabel"}
_VIEWS = frozenset({Role.VIEW, Role.SHAPE_CAST})
_MOST_CHANNELS = 1 << 16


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
        return MatchFailure("quantisation", "passing through a quantized type is quantisation", inner)
    return _keep_codes(inner, op, rewriter)


def _keep_codes(inner: Operation, outer: Operation, rewriter: Rewriter) -> Outcome:
    """Cancels the casts where `outer` would only give back the integer codes that `inner` was given."""
    codes, old = inner.operands[0].known_type, outer.operands[0].known_type.scalar
    if codes.scalar != outer.result.known_type.scalar:
        return MatchFailure("other-quantization", f"the codes start as {codes}, and end as another type", inner)
    quantization = _quantization_of(inner, rewriter)
    if outer.computes == "quantize":
        if quantization is None:
            return MatchFailure("unknown-cast", "the parameters of the quantisation are not understood", inner)
        if quantization != _quantization_of(outer, rewriter):
            return MatchFailure("other-quantization", "the codes end with another scale or zero point", inner)
        if not tells_codes_apart(quantization):
            return MatchFailure("inexact", f"{quantization.expressed.name} may not tell all the codes apart", inner)
    is_per_tensor = quantization is not None and quantization.channels is None
    if not is_per_tensor and outer.operands[0] is not inner.result:
        reason = "a view may move an element to a channel with another scale"
        return MatchFailure("other-quantization", reason, inner) if quantization else None
    origin = rewriter.analyses.flow(MOVES).origin(inner.operands[0])
    is_made_here = bool(origin and origin.op and is_of_quant_dialect(origin.op))

    def is_cast(op: Operation) -> bool:
        kinds = ("quantize", "dequantize") if quantization else ("relabel",)
        if op.computes not in kinds or not differ_only_in_elements(op.operands[0].known_type, op.result.known_type):
            return False
        return _quantization_of(op, rewriter) == quantization

    def constraint(view: Edge) -> Outcome:
        """Codes that arrive in a quantized type may pass a view, as their back end must know such types."""
        op = view.op
        if rewriter.option(TARGET) == ANY:
            return None
        if is_made_here:
            return MatchFailure("target", f"lower-quant-ops does not lower '{op.name}' on {codes.scalar}", op)
        if quantization and quantization.width % 8:
            return MatchFailure("target", f"no back end is known to run '{op.name}' on packed codes", op)
        return None

    flow = rewriter.analyses.flow(_VIEWS if is_per_tensor else frozenset())
    policy = Policy(old, codes.scalar, flow, constraint=constraint, is_cast=is_cast, key=(quantization, is_made_here))
    return retype(outer, policy, rewriter)


def _quantization_of(cast: Operation, rewriter: Rewriter) -> Quantization | None:
    if cast.computes == "relabel":
        return None
    return quantization_in(cast) if len(cast.operands) == 1 else _from_operands(cast, rewriter)


def _from_operands(cast: Operation, rewriter: Rewriter) -> Quantization | None:
    """Reads the scale and the optional zero point from the operands, as ONNX gives them."""
    data, scale, *zero_point = (value for value in cast.operands if not is_none(value))
    ends = (data, cast.result) if cast.computes == "dequantize" else (cast.result, data)
    code, expressed = (format_of(value.type) for value in ends)
    if not isinstance(code, IntFormat) or not isinstance(expressed, FloatFormat) or expressed.width > 64:
        return None
    if format_of(scale.type) != expressed or any(format_of(value.type) != code for value in zero_point):
        return None
    scales, zeros = _elements(scale, rewriter), _elements(zero_point[0], rewriter) if zero_point else [0]
    if not scales or not zeros:
        return None
    # The elements of a splat are read as one.
    count = max(len(scales), len(zeros))
    pairs = zip(scales * (count // len(scales)), zeros * (count // len(zeros)))
    parameters = tuple((as_float(bits, expressed), to_integer(zero, code, code.is_signed)) for bits, zero in pairs)
    channels = scale.type, channels_stated_by(cast)
    codes = limits(code.width, code.is_signed)
    return Quantization(code.width, codes, expressed, parameters, channels if count > 1 else None)


def _elements(value: Value, rewriter: Rewriter) -> list[int] | None:
    data = literals.data_of(value.op, rewriter) if value.op and value.op.role is Role.CONSTANT else None
    return data.elements(_MOST_CHANNELS) if isinstance(data, literals.ConstantData) else None
