"""Finds the constants that a cast turns into zero or infinity. Folding is exact, but erases the only sign of that."""

from __future__ import annotations

import math

from castopt.analysis.cache import Analyses
from castopt.analysis.cost import element_count
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.origins import MOVES
from castopt.ir.core import Operation
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped
from castopt.semantics import scalars
from castopt.semantics.conversion import Conversion
from castopt.semantics.formats import FloatFormat, IntFormat, storage_bytes
from castopt.syntax.constants import LONGEST_LIST, ConstantData, constant_data
from castopt.syntax.parser import ParsedModule

_LONGEST_CHAIN = 8
_WIDEST = 64  # Python's float holds no more bits.


def lost_numbers(op: Operation, analyses: Analyses, module: ParsedModule) -> str | None:
    """A note such as `the constant 1e-10 underflows to zero in f16`. Of weights, only the largest is checked."""
    cast = as_cast(op)
    if cast is None or cast.conversion.is_lossless or not isinstance(target := cast.conversion.target, FloatFormat):
        return None
    constant, earlier = _constant_upstream(cast, analyses, module)
    if constant is None or max(constant.format.width, cast.conversion.source.width, target.width) > _WIDEST:
        return None
    elements, found = constant.elements(LONGEST_LIST), dict[str, float]()
    for stored in _largest(constant) if elements is None else dict.fromkeys(elements):
        bits: int | None = stored
        for step in earlier:
            bits = None if bits is None else scalars.convert(bits, step)
        if bits is None or (result := scalars.convert(bits, cast.conversion)) is None:
            continue
        old, new = _operand(bits, cast.conversion), scalars.as_float(result, target)
        if math.isinf(new) and math.isfinite(old):
            found.setdefault("overflows to infinity", old)
        elif new == 0 and old != 0:
            found.setdefault("underflows to zero", old)
    return ", and ".join(f"the constant {old:.3g} {fate} in {target.name}" for fate, old in found.items()) or None


def _constant_upstream(
    cast: Cast, analyses: Analyses, module: ParsedModule
) -> tuple[ConstantData | None, list[Conversion]]:
    """The constant that a cast's elements come from, and the conversions between the two."""
    earlier: list[Conversion] = []
    flow = analyses.flow(MOVES)
    origin = flow.origin(cast.source)
    while origin and (inner := as_cast(origin.op)) and len(earlier) < _LONGEST_CHAIN:
        earlier.insert(0, inner.conversion)
        origin = flow.origin(inner.source)
    op = origin and origin.op
    if origin and op and (symbol := flow.buffers.constant_of(origin) or analyses.symbols.loaded_by(op)):
        is_stored_to = op.has(Trait.LOADS_GLOBAL) and analyses.symbols.other_than_load(symbol)
        op = None if is_stored_to else symbol.op
    data = constant_data(op, module) if op and op.role in (Role.CONSTANT, Role.GLOBAL) else None
    steps = (*earlier, cast.conversion)
    if any("index" in (step.source.name, step.target.name) for step in steps):
        return None, []
    if origin is None or not isinstance(data, ConstantData) or data.format != steps[0].source:
        return None, []
    # In a generic or a loop, a scalar stands for every element in turn.
    is_cut = isinstance(cast.source_type, Shaped) and element_count(cast.source).number < element_count(origin).number
    return (None, []) if is_cut and data.splat is None else (data, earlier)


def _operand(bits: int, conversion: Conversion) -> float:
    source = conversion.source
    if isinstance(source, IntFormat):
        return scalars.to_integer(bits, source, signed=conversion.signed_source)
    return scalars.as_float(bits, source)


def _largest(constant: ConstantData) -> list[int]:
    """The bits of the finite element of the largest magnitude, as a list. Empty for an unusual format."""
    number = constant.format
    if number.name not in ("f16", "bf16", "f32", "f64") or not isinstance(number, FloatFormat):
        return []
    import numpy as np

    magnitude = (1 << (number.width - 1)) - 1
    infinity = magnitude >> (number.precision - 1) << (number.precision - 1)
    largest = 0
    for chunk in constant.chunks():
        patterns = np.frombuffer(chunk, f"<u{storage_bytes(number)}")
        finite = patterns[patterns & magnitude < infinity]
        if finite.size:
            largest = max(largest, int(finite[(finite & magnitude).argmax()]), key=lambda bits: bits & magnitude)
    return [largest]
