"""Converts constants, and the bounds of a clamp, to the new type."""

from __future__ import annotations

import struct

from castopt.analysis.ops.constants import is_none, splat_of
from castopt.ir.attributes import has_attribute
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Type
from castopt.retype.policy import Policy
from castopt.rewrite import literals
from castopt.rewrite.literals import Converted
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics import scalars
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FLOATS, Format, IntFormat, format_of


def may_clone(op: Operation, policy: Policy, rewriter: Rewriter) -> bool:
    """Whether a constant is small enough to be stored in both types."""
    data = literals.data_of(op, rewriter)
    if isinstance(data, MatchFailure):
        return False
    return data.splat is not None or (
        policy.constants is not None and policy.constants.short_lists and data.is_short_list
    )


def why_not_convert(op: Operation, policy: Policy, rewriter: Rewriter) -> Outcome:
    """Why a constant cannot be converted, as far as that shows without reading more than one element."""
    data, constants = literals.data_of(op, rewriter), policy.constants
    if isinstance(data, MatchFailure):
        return data
    if constants and constants.constraint and (failure := constants.constraint(op)):
        return failure
    if constants is not None and data.splat is None and may_clone(op, policy, rewriter):
        return None
    if constants is None or (data.splat is None and not constants.weights):
        return MatchFailure(
            "weights", f"some of the elements are {policy.old} weights, which are stored as they are", op
        )
    if data.splat is None:
        return data.why_not_store(constants.conversion, constants.copies)
    if _convert_bits(data.splat, constants.conversion, constants.back) is not None:
        return None
    if constants.back is None:
        return MatchFailure("constant-undefined", f"a constant has no defined value in {policy.new}", op)
    return not_held(policy.new, op)


def convert(op: Operation, policy: Policy, rewriter: Rewriter) -> Converted | MatchFailure | None:
    """The numbers that are written in an op, in the new type. None if it has none."""
    if op.spec.bounds:
        return _convert_bounds(op, policy)
    return _convert_constant(op, policy, rewriter) if op.role in (Role.CONSTANT, Role.GLOBAL) else None


def _convert_constant(op: Operation, policy: Policy, rewriter: Rewriter) -> Converted | MatchFailure:
    data, constants = literals.data_of(op, rewriter), policy.constants
    assert constants is not None
    return data if isinstance(data, MatchFailure) else data.converted(constants.conversion, rewriter.index_widths(op))


def _convert_bounds(op: Operation, policy: Policy) -> Converted | MatchFailure:
    constants, numbers = policy.constants, dict[str, int]()
    unheld = MatchFailure(
        "bound", f"a bound of '{op.name}' is not a constant that both {policy.old} and {policy.new} hold", op
    )
    if constants is None:
        return unheld
    for bound in op.spec.bounds:
        if isinstance(bound, int) and not all(_is_held(value, policy) for value in op.operands[bound : bound + 1]):
            return unheld
        if isinstance(bound, str) and has_attribute(op, bound):
            bits = literals.number_attribute(op, bound, constants.conversion.source)
            if bits is None or (converted := _convert_bits(bits, constants.conversion, constants.back)) is None:
                return unheld
            numbers[bound] = converted
    return literals.with_numbers(op, numbers, constants.conversion.target)


def _is_held(bound: Value, policy: Policy) -> bool:
    """Whether both types hold a bound such as `torch.constant.float 6.0`, which has no format. `none` is held."""
    if (number := splat_of(bound)) is None:
        return is_none(bound)
    (bits,) = struct.unpack("<Q", struct.pack("<d", number))
    steps = [
        Conversion(Kind.ROUND, FLOATS["f64"], end) for end in filter(None, map(format_of, (policy.old, policy.new)))
    ]
    return all(
        _convert_bits(bits, step, step._replace(source=step.target, target=step.source)) is not None for step in steps
    )


def _convert_bits(bits: int, forth: Conversion, back: Conversion | None) -> int | None:
    if _is_index(forth.source) or _is_index(forth.target):
        return bits if back is None else _convert_index_bits(bits, forth, back)
    converted = scalars.convert(bits, forth)
    return converted if converted is None or back is None or scalars.convert(converted, back) == bits else None


def _convert_index_bits(bits: int, forth: Conversion, back: Conversion) -> int | None:
    """Converts an index constant only if it is below 2**31 and not negative, and so the same at each index width."""
    if bits >> 31 or not (forth.is_integer and back.is_integer):
        return None
    return _convert_bits(
        bits, *(step._replace(source=_as_i32(step.source), target=_as_i32(step.target)) for step in (forth, back))
    )


def _as_i32(number: Format) -> Format:
    return IntFormat("i32", 32) if _is_index(number) else number


def _is_index(number: Format) -> bool:
    return isinstance(number, IntFormat) and number.is_index


def not_held(scalar: Type, op: Operation) -> MatchFailure:
    return MatchFailure("constant-inexact", f"{scalar} may not hold a constant exactly", op)
