"""Gives functions, calls, generics, loops and branches more results, so that a run can show the values inside them.

The module is only fit for printing afterwards.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from castopt.analysis.flow.symbols import Symbol
from castopt.ir.core import Block, Operation, Region, Value
from castopt.ir.spec import Role
from castopt.ir.types import Shaped, Type
from castopt.rewrite import build, generics
from castopt.rewrite.rewriter import Place, Rewriter
from castopt.syntax.symbols import symbols_in
from castopt.syntax.write import results as templates


class _Dialect(NamedTuple):
    """The ops with which the loops and branches of one dialect are extended."""

    constants: str
    terminator: str
    absolute: str
    maximum: str


_STABLEHLO = _Dialect("stablehlo", "stablehlo.return", "stablehlo.abs", "stablehlo.maximum")
_SCF = _Dialect("arith", "scf.yield", "math.absf", "arith.maximumf")
LOOPS = {"stablehlo.while": _STABLEHLO, "scf.for": _SCF, "scf.while": _SCF}
BRANCHES = {"stablehlo.if": _STABLEHLO, "stablehlo.case": _STABLEHLO, "scf.if": _SCF}
ONNX_CONTROL = ("onnx.If", "onnx.Loop", "onnx.Scan")

_MOST_STACKED = 4096  # elements of a value that is kept from every iteration


def return_also(symbol: Symbol, values: Sequence[Value], rewriter: Rewriter) -> dict[Operation, list[Value]]:
    """Make a function also return these values of its entry block. Returns the new results of each of its calls."""
    function, name = symbol.op, symbols_in(symbol.op.form)[0]
    dialect = "util" if function.spec.dialect == "util" else "func"  # an llvm.func has at most one result
    returned = list(values)
    for end in (block.terminator for block in function.regions[0].blocks if block.terminator.role is Role.RETURN):
        returned = [*end.operands, *values]
        rewriter.set_operands(end, templates.generic_form(f"{dialect}.return", returned), returned)
    rewriter.set_text(function, templates.function(function, dialect, name, symbol.is_private, returned))
    function.names, function.body.label = [value.name for value in function.body.arguments], None
    added = {call: _add_results(call, values, rewriter) for call in symbol.users}
    for call in added:
        rewriter.set_text(call, templates.call(call, dialect, name))
    return added


def yield_also(generic: Operation, element: Value, rewriter: Rewriter) -> Value | None:
    """Add a result to a parallel generic that holds a value of its body. None if no such result can be built."""
    model, scalar = generic.result, element.known_type
    type_ = model.known_type.with_scalar(scalar)
    if not generics.can_grow(generic) or not (type_ == model.type or build.can_make_empty(model)):
        return None
    empty = None if type_ == model.type else build.empty_like(model, type_, generic, generic, rewriter)
    result, end = generics.add_result(model, "recorded", rewriter), generic.body.terminator
    rewriter.set_operand(end, len(end.operands) - 1, element)
    if empty:
        rewriter.set_operand(generic, len(generic.operands) - 1, empty)
        rewriter.set_type(generic.body.arguments[-1], scalar)
        rewriter.set_type(result, type_)
        for op in filter(None, (empty.op, generic, generic.body.label, end)):
            rewriter.update_types_now(op)
    return result


def carry_largest(loop: Operation, values: Sequence[Value], rewriter: Rewriter) -> list[Value]:
    """Add results to a loop that hold, for each element of these values, the largest magnitude over all iterations."""
    dialect, (*conditions, body) = LOOPS[loop.name], (region.blocks[0] for region in loop.regions)
    end, largest = _terminator(body, loop, dialect, rewriter), []
    for value, so_far in zip(values, _add_arguments(body, values, loop, rewriter)):
        size = _elementwise(dialect.absolute, [value], end, rewriter)
        largest.append(_elementwise(dialect.maximum, [so_far, size], end, rewriter))
    _add_operands(end, largest, rewriter)
    for block in conditions:
        carried = _add_arguments(block, values, loop, rewriter)
        _add_operands(block.terminator, carried if dialect is _SCF else [], rewriter)
    results = _add_results(loop, values, rewriter)
    _add_operands(loop, [_zeros(value.known_type, loop, loop, dialect, rewriter) for value in values], rewriter)
    return results


def yield_from_arms(branch: Operation, values: Sequence[Value], rewriter: Rewriter) -> list[Value]:
    """Add results to a branch that hold these values of its arms, or zeros if another arm runs."""
    dialect = BRANCHES[branch.name]
    if dialect is _SCF and len(branch.regions) == 1:
        branch.regions = [branch.regions[0], Region()]
        branch.regions[1].attach(branch)
    for region in branch.regions:
        block = region.blocks[0] if region.blocks else Block(region)
        end = _terminator(block, branch, dialect, rewriter)
        yielded = [
            value if value.home is block else _zeros(value.known_type, end, branch, dialect, rewriter)
            for value in values
        ]
        _add_operands(end, yielded, rewriter)
    results = _add_results(branch, values, rewriter)
    _add_operands(branch, [], rewriter)
    return results


def yield_from_subgraphs(op: Operation, values: Sequence[Value], rewriter: Rewriter) -> list[Value]:
    """Add results to an ONNX If, Loop or Scan that show these values. Another branch gives a zero in their place.

    A loop stacks the values of all iterations. Of one that is large, or may change its shape, it stacks the peak.
    """
    for block in (region.blocks[0] for region in op.regions):
        end, yielded = block.terminator, []
        for value in values:
            if value.home is not block:
                yielded.append(_create(templates.onnx_zero(value.known_type.scalar), [], end, end, rewriter))
            elif len(op.regions) == 1 and not _is_small(value.known_type):
                size = _elementwise("onnx.Abs", [value], end, rewriter)
                yielded.append(_create(templates.onnx_largest(value.known_type), [size], end, end, rewriter))
            else:
                yielded.append(value)
        _add_operands(end, yielded, rewriter)
    read_type = rewriter.module.forms.read_type
    models = [Value(value.name, read_type(templates.unranked(value.known_type))) for value in values]
    added = _add_results(op, models, rewriter)
    rewriter.set_text(op, templates.with_signature(op))
    return added


def _is_small(type_: Type) -> bool:
    shape = type_.shape if isinstance(type_, Shaped) and type_.is_static else None
    return shape is not None and math.prod(size or 0 for size in shape) <= _MOST_STACKED


def as_tensor(scalar: Value, before: Operation, rewriter: Rewriter) -> Value:
    return _create(templates.tensor_of(scalar.known_type), [scalar], before, before, rewriter)


def _terminator(block: Block, owner: Operation, dialect: _Dialect, rewriter: Rewriter) -> Operation:
    """The terminator of a block. It is created if it is missing, as scf's custom forms leave out an empty yield."""
    if block.last and block.last.role is Role.YIELD:
        return block.last
    return rewriter.create(templates.generic_form(dialect.terminator, []), [], block, owner, [])


def _add_operands(op: Operation, values: Sequence[Value], rewriter: Rewriter) -> None:
    operands = [*op.operands, *values]
    rewriter.set_operands(op, templates.generic_form(op.name, operands, op.results, len(op.regions)), operands)


def _add_results(op: Operation, models: Sequence[Value], rewriter: Rewriter) -> list[Value]:
    added = [
        Value(rewriter.fresh_name(model, "recorded"), model.type, op, index)
        for index, model in enumerate(models, len(op.results))
    ]
    names = [op.result_text.rstrip("= "), *(value.name for value in added)]
    op.results, op.result_text = [*op.results, *added], f"{', '.join(filter(None, names))} = "
    return added


def _add_arguments(block: Block, models: Sequence[Value], owner: Operation, rewriter: Rewriter) -> list[Value]:
    """Add arguments to a block. It also gets a label, as its owner is about to be written in generic form."""
    added = [Value(rewriter.fresh_name(model, "largest"), model.type) for model in models]
    rewriter.add_arguments(block, added, owner.start)
    return added


def _zeros(type_: Type, place: Place, like: Operation, dialect: _Dialect, rewriter: Rewriter) -> Value:
    return _create(templates.zeros(dialect.constants, type_), [], place, like, rewriter)


def _elementwise(name: str, operands: Sequence[Value], before: Operation, rewriter: Rewriter) -> Value:
    return _create(templates.generic_form(name, operands, operands[:1]), operands, before, before, rewriter)


def _create(template: str, operands: Sequence[Value], place: Place, like: Operation, rewriter: Rewriter) -> Value:
    return rewriter.create(template, operands, place, like, [rewriter.fresh_name("%value", "recorded")]).result
