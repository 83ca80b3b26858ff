"""Turns a `linalg.generic` into a named matmul, with the cast that its body does."""

from typing import NamedTuple

from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.ops.structured import Generic, as_generic
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import MatchFailure, Outcome, protected
from castopt.ir.spec import Role
from castopt.ir.types import BOOL, INDEX, Shaped, is_tensor
from castopt.rewrite import build
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule
from castopt.semantics.algebra import compose
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FloatFormat, IntFormat


class _Factor(NamedTuple):
    """One input, as the multiply gets it."""

    operand: int
    bitcast: Cast | None
    signs: set[bool]  # True if `cast_signed` converts it as the body does, and False if `cast_unsigned` does


@rule(Role.GENERIC)
def specialize_matmul(op: Operation, rewriter: Rewriter) -> Outcome:
    """A generic that is a matmul or a batch matmul becomes that op, signed or unsigned as its body is."""
    generic = as_generic(op)
    if generic is None or generic.input_count != 2 or len(op.operands) != 3 or generic.is_parallel:
        return None
    factors = _read_body(generic, rewriter)
    if isinstance(factors, MatchFailure):
        return factors
    if not (signs := factors[0].signs & factors[1].signs):
        return MatchFailure("matmul-casts", "one input is extended as signed and the other as unsigned")
    if any(factor.bitcast and not is_tensor(op.operands[factor.operand].type) for factor in factors):
        return MatchFailure("matmul-casts", "an input is bitcast, which cannot be done to a buffer that a matmul reads")
    if any(value.type and value.type.scalar == INDEX for value in op.operands):
        return MatchFailure("type-not-taken", "a named matmul does not take index")
    if any(result.opaque_use for result in op.results):
        return rewriter.why_not_replace(op.result)
    for ordered in (factors, factors[::-1]):
        if (maps := _named_maps(generic, [factor.operand for factor in ordered])) is not None:
            inputs = [_input(op, factor, rewriter) for factor in ordered]
            build.replace_by_matmul(op, inputs, maps, True in signs, rewriter)
            return None
    return MatchFailure("matmul-maps", "its loops and indexing maps are not those of a matmul or a batch matmul")


def _read_body(generic: Generic, rewriter: Rewriter) -> list[_Factor] | MatchFailure:
    body, accumulator = generic.op.body, generic.arguments[2]
    if guarded := next((op for op in body if op.is_protected), None):
        return protected(guarded)
    add = generic.terminator.operands[0].op
    is_boolean = accumulator.type == BOOL
    if add is None or add.block is not body or accumulator not in add.operands or not _does(add, "add", is_boolean):
        return MatchFailure("matmul-body", "its body does not end by adding to the accumulator as a matmul does", add)
    multiply = add.operands[1 if add.operands[0] is accumulator else 0].op
    if multiply is None or multiply.block is not body or not _does(multiply, "multiply", is_boolean):
        return MatchFailure("matmul-body", "what it adds is not a product in the accumulator's type", multiply or add)
    used, factors = {add, multiply, generic.terminator}, []
    for value in multiply.operands:
        casts: list[Cast] = []
        while (cast := as_cast(value.op)) and cast.op.block is body and not value.opaque_use:
            casts.insert(0, cast)
            value = cast.source
        if value.block is not body or value.index > 1:
            return MatchFailure("matmul-body", "a factor is not an input, or a cast of one", value.op or multiply)
        used.update(cast.op for cast in casts)
        bitcast = casts.pop(0) if casts and casts[0].conversion.kind is Kind.BITS else None
        signs = _signs(casts, rewriter)
        if isinstance(signs, MatchFailure):
            return signs
        factors.append(_Factor(value.index, bitcast, signs))
    if extra := next((op for op in body if op not in used), None):
        return MatchFailure("matmul-body", f"its body also has '{extra.name}'", extra)
    if factors[0].operand == factors[1].operand:
        return MatchFailure("matmul-body", "it multiplies one input by itself", multiply)
    return sorted(factors, key=lambda factor: factor.operand)


def _does(op: Operation, step: str, is_boolean: bool) -> bool:
    """Whether `op` does this step of a matmul. On i1, a matmul multiplies with `and` and adds with `or`."""
    if len(op.operands) != 2:
        return False
    if is_boolean:
        return op.computes == ("or" if step == "add" else "and")
    # A named matmul multiplies single numbers, real or complex.
    return op.computes == step and not isinstance(op.result.type, Shaped)


def _signs(casts: list[Cast], rewriter: Rewriter) -> set[bool] | MatchFailure:
    if not casts:
        return {True, False}
    options = [casts[0].conversion]
    for cast in casts[1:]:
        composition = compose(options[0], cast.conversion, index_widths=rewriter.index_widths(cast.op))
        if not composition:
            return MatchFailure("matmul-casts", "the casts of an input are not one cast", cast.op)
        if composition.is_identity and cast is casts[-1]:
            return {True, False}
        options = list(composition.conversions)
    if any(conversion.rounding for conversion in options):
        return MatchFailure(
            "rounding-mode", "an input is narrowed with a rounding mode, which a matmul does not have", casts[-1].op
        )
    signs = {signed for signed in (True, False) for conversion in options if _is_named_cast(conversion, signed)}
    return signs or MatchFailure(
        "matmul-casts", "an input is converted in a way that a matmul does not convert", casts[-1].op
    )


def _is_named_cast(conversion: Conversion, signed: bool) -> bool:
    source, target = conversion.source, conversion.target
    has_index = any(isinstance(number, IntFormat) and number.is_index for number in (source, target))
    if has_index or conversion.kind not in (Kind.WRAP, Kind.ROUND, Kind.TRUNCATE):
        return False
    if isinstance(source, FloatFormat):
        return source.width != target.width if isinstance(target, FloatFormat) else conversion.signed_target == signed
    return conversion.signed_source == signed or (isinstance(target, IntFormat) and target.width < source.width)


def _named_maps(generic: Generic, inputs: list[int]) -> list[tuple[int, ...]] | None:
    """The maps with the loops renamed to the order of the named op: (batch,) row, column, sum."""
    left, right, out = (generic.maps[index].dimensions for index in (*inputs, 2))
    rank = len(generic.iterators)
    summed = [loop for loop, iterator in enumerate(generic.iterators) if iterator == "reduction"]
    order = [*out, *summed]
    if rank not in (3, 4) or len(summed) != 1 or len(order) != rank or set(order) != set(range(rank)):
        return None
    if None in (*left, *right) or any(not isinstance(value.type, Shaped) for value in generic.op.operands):
        return None
    maps = [tuple(order.index(loop) for loop in dimensions) for dimensions in (left, right, out)]
    *batch, row, column, depth = range(rank)
    fits = all(
        indexing in ((*batch, free, depth), (*batch, depth, free))
        for indexing, free in zip(maps, (row, column), strict=False)
    )
    return maps if fits else None


def _input(op: Operation, factor: _Factor, rewriter: Rewriter) -> Value:
    value = op.operands[factor.operand]
    if factor.bitcast is None:
        return value
    return build.bitcast(value, factor.bitcast.result_type, op, factor.bitcast.op, rewriter)
