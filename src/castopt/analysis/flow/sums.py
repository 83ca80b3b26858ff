"""Sums and contractions that are written out, in a generic, a loop or the body of a reduction."""

from __future__ import annotations

from castopt.analysis.flow.edges import Edge, Edges
from castopt.analysis.ops.casts import Cast
from castopt.analysis.ops.structured import as_generic
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped

_ENDS = (Role.YIELD, Role.BRANCH)
_LONGEST_WAY_BACK = 8  # At most this many casts and terminators lie between a sum and its running total.


def why_contraction_needs(widening: Cast, edges: Edges) -> Outcome:
    for op, index in widening.result.uses:
        if index < 2 and is_contraction_multiply(op, edges):
            narrow = widening.conversion.source.name
            return MatchFailure("contraction-input", f"this is how a contraction of {narrow} values is written", op)
    return None


def is_contraction_multiply(op: Operation, edges: Edges) -> bool:
    """Whether an op multiplies two different values, and the product joins a running sum."""
    computes = op.form.spec.computes
    if computes not in ("multiply", "multiply-add") or op.operands[0] is op.operands[1] or not _is_on_registers(op):
        return False
    if computes == "multiply-add":
        return op.has(Trait.SUMS) or _writer_of_total(op.operands[-1], op, edges) is not None
    adds = (add for value in _with_casts(op.result) for add in value.users() if add.computes == "add")
    return any(_writer_of_total(term, add, edges) for add in adds for term in add.operands)


def is_sum(op: Operation) -> bool:
    """Whether an op sums a tensor, as its definition or its body says."""
    end = op.body.last if op.has(Trait.REDUCES) and op.regions and op.regions[0].blocks else None
    steps = [value.op for value in end.operands] if end else [None]
    return op.role is Role.SUM or all(step and is_summing_step(step) for step in steps)


def is_summing_step(op: Operation) -> bool:
    """Whether an op is the addition in the body of a reduction."""
    parent = op.parent
    return (
        op.computes == "add" and parent is not None and parent.has(Trait.REDUCES) and op.block.last in op.result.users()
    )


def is_summed(op: Operation, index: int, edges: Edges) -> bool:
    """Whether an operand is one of many terms that an op adds to a running total, which nothing else reads."""
    if op.computes not in ("add", "multiply-add") or not _is_on_registers(op) or len(op.result.uses) > 1:
        return False
    total = op.operands[2] if op.computes == "multiply-add" else op.operands[1 if index == 0 else 0]
    return total is not op.operands[index] and _is_repeated_write(_writer_of_total(total, op, edges))


def is_running_total(op: Operation, edges: Edges) -> bool:
    """Whether an op adds to its own earlier result. It may work on tensors, or be in a function that a loop calls."""
    terms = op.operands if op.computes in ("add", "subtract", "multiply-add") else ()
    writers = (_writer_of_total(term, op, edges, (*_ENDS, Role.RETURN, Role.CALL)) for term in terms)
    return any(map(_is_repeated_write, writers))


def _is_repeated_write(writer: Operation | None) -> bool:
    return writer is not None and (not writer.has(Trait.ACCESSES) or _revisits_address(writer))


def _is_on_registers(op: Operation) -> bool:
    """Whether an op gives a scalar or a vector. A loop that adds tensors is a layer or a time step, and no sum."""
    type_ = op.results[0].type if op.results else None
    return bool(op.results) and not (isinstance(type_, Shaped) and type_.kind != "vector")


def _with_casts(value: Value) -> list[Value]:
    """A value, and the results of up to two casts of it."""
    once = [op.result for op in value.users() if op.role is Role.CAST]
    return [value, *once, *(op.result for cast in once for op in cast.users() if op.role is Role.CAST)]


def _writer_of_total(term: Value, add: Operation, edges: Edges, ends: tuple[Role, ...] = _ENDS) -> Operation | None:
    """The terminator or store that carries the result of `add` back to `term` for the next iteration."""
    if term.op and term.op.role is Role.CAST:
        term = term.op.operands[0]
    if term.op and not term.op.has(Trait.ACCESSES):
        return None
    sums = [add.result]
    for _ in range(_LONGEST_WAY_BACK):
        uses, sums = [use for value in dict.fromkeys(sums) for use in value.uses], []
        for op, index in uses:
            if op.role is Role.CAST:
                sums.append(op.result)
            elif op.role in ends and (edge := edges.taking((op, index))):
                if term in edge.targets or _reads_output(term, edge):
                    return op if _repeats(edge.op) else None
                sums += edge.targets
            elif index == 0 and term.op and _same_address(term.op, op):
                return op
    return None


def _reads_output(argument: Value, written: Edge) -> bool:
    """Whether `argument` is the block argument by which a generic reads the buffer that it writes."""
    op = written.op
    is_own = op.role is Role.GENERIC and argument.block is op.body and argument.index >= op.input_count
    return is_own and op.operands[argument.index] in written.targets


def _same_address(load: Operation, store: Operation) -> bool:
    return store.has(Trait.ACCESSES) and _address(load.operands) == _address(store.operands[1:])


def _revisits_address(store: Operation) -> bool:
    """Whether a store hits the same address again: a loop around it has a counter that is not among its indices."""
    indices, loop = store.operands[2:], store.parent
    if any(index.op and index.op.role is not Role.CONSTANT for index in indices):
        return False
    while loop and loop.has(Trait.LOOP):
        if loop.regions[0].blocks and all(counter not in indices for counter in loop.body.arguments):
            return True
        loop = loop.parent
    return False


def _repeats(op: Operation) -> bool:
    generic = as_generic(op)
    return generic is None or not generic.is_parallel


def _address(operands: list[Value]) -> object:
    """A key that is equal for accesses that plainly have the same address."""
    pointer = operands[0].op if len(operands) == 1 else None
    return pointer.operands[0] if pointer and pointer.has(Trait.ALIASES) else operands
