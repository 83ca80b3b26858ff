"""Leaves the codes of a quantised tensor as they are, where two casts would only give them back."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.constants import is_none
from castopt.analysis.origins import MOVES, Flow
from castopt.dialects.quant import channels_stated_by, is_of_quant_dialect, quantization_in
from castopt.dialects.targets import ANY
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Type, differ_only_in_elements
from castopt.retype import retype_web
from castopt.retype.goal import Goal
from castopt.rewrite import literals
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.formats import FloatFormat, IntFormat, format_of
from castopt.semantics.quantization import Quantization, tells_codes_apart
from castopt.semantics.ranges import limits
from castopt.semantics.scalars import as_float, to_integer

_VIEWS = frozenset({Role.VIEW, Role.SHAPE_CAST})
_MOST_CHANNELS = 1 << 16


def keep_codes(inner: Operation, outer: Operation, rewriter: Rewriter) -> Outcome:
    """`outer` undoes `inner`, from which some of its elements come."""
    codes, old = inner.operands[0].known_type, outer.operands[0].known_type.scalar
    if codes.scalar != outer.result.known_type.scalar:
        return Kept("other-quantization", f"the codes start as {codes}, and end as another type", inner)
    quantization = _quantization_of(inner, rewriter)
    if outer.computes == "quantize":
        if quantization is None:
            return Kept("unknown-cast", "the parameters of the quantisation are not understood", inner)
        if quantization != _quantization_of(outer, rewriter):
            return Kept("other-quantization", "the codes end with another scale or zero point", inner)
        if not tells_codes_apart(quantization):
            return Kept("inexact", f"{quantization.expressed.name} may not tell all the codes apart", inner)
    flow = rewriter.memo(_flows)(quantization, rewriter)
    if not flow.roles and outer.operands[0] is not inner.result:
        reason = "a view may move an element to a channel with another scale"
        return Kept("other-quantization", reason, inner) if quantization else None
    return retype_web(outer, _CodesGoal(flow, inner, old, rewriter), rewriter)


class _CodesGoal(Goal):
    def __init__(self, flow: _CodesFlow, inner: Operation, old: Type, rewriter: Rewriter) -> None:
        self._is_packed = flow.quantization is not None and flow.quantization.width % 8 != 0
        codes = inner.operands[0]
        maker = rewriter.analyses.flow(MOVES).origin(codes)
        self._is_made_here = bool(maker and maker.op and is_of_quant_dialect(maker.op))
        super().__init__(flow, old, codes.known_type.scalar, rewriter, self._is_made_here)

    def carry(self, transfer: Transfer) -> Outcome:
        """Codes that arrive in a quantized type are for a back end that knows such types."""
        op = transfer.op
        if self.rewriter.option(TARGET) == ANY:
            return None
        if self._is_made_here:
            return Kept("target", f"lower-quant-ops does not lower '{op.name}' on {self.new}", op)
        if self._is_packed:
            return Kept("target", f"no back end is known to run '{op.name}' on packed codes", op)
        return None


class _CodesFlow(Flow):
    """Between the casts of one quantisation. With None, between storage casts, which have no parameters."""

    def __init__(self, analyses: Analyses, quantization: Quantization | None, rewriter: Rewriter) -> None:
        is_per_tensor = quantization is not None and quantization.channels is None
        super().__init__(analyses.transfers, analyses.buffers, _VIEWS if is_per_tensor else frozenset())
        self.quantization, self._rewriter = quantization, rewriter

    def is_cast(self, op: Operation) -> bool:
        kinds = ("quantize", "dequantize") if self.quantization else ("relabel",)
        if op.computes not in kinds or not differ_only_in_elements(op.operands[0].known_type, op.result.known_type):
            return False
        return _quantization_of(op, self._rewriter) == self.quantization


def _flows(analyses: Analyses) -> Callable[[Quantization | None, Rewriter], _CodesFlow]:
    return cache(partial(_CodesFlow, analyses))


def _quantization_of(cast: Operation, rewriter: Rewriter) -> Quantization | None:
    if cast.computes == "relabel":
        return None
    return quantization_in(cast) if len(cast.operands) == 1 else _from_operands(cast, rewriter)


def _from_operands(cast: Operation, rewriter: Rewriter) -> Quantization | None:
    """ONNX has plain integers for codes, and gives the scale and perhaps the zero point as operands."""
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
