"""Sums and contractions that are written out, in a generic, a loop or the body of a reduction."""

from __future__ import annotations

from castopt.analysis.flow.transfers import Transfer, Transfers
from castopt.analysis.ops.casts import Cast
from castopt.analysis.ops.structured import as_generic
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped

_ENDS = (Role.YIELD, Role.BRANCH)
_LONGEST_WAY_BACK = 8  # casts and terminators between a sum and the total that it becomes


def why_contraction_needs(widening: Cast, transfers: Transfers) -> Outcome:
    for op, index in widening.result.uses:
        if index < 2 and is_contraction_multiply(op, transfers):
            narrow = widening.conversion.source.name
            return Kept("contraction-input", f"this is how a contraction of {narrow} values is written", op)
    return None


def is_contraction_multiply(op: Operation, transfers: Transfers) -> bool:
    """Whether an op multiplies two different values, and the product joins a running sum."""
    computes = op.form.spec.computes
    if computes not in ("multiply", "multiply-add") or op.operands[0] is op.operands[1] or not _is_on_registers(op):
        return False
    if computes == "multiply-add":
        return op.has(Trait.SUMS) or _writer_of_total(op.operands[-1], op, transfers) is not None
    adds = (add for value in _with_casts(op.result) for add in value.users() if add.computes == "add")
    return any(_writer_of_total(term, add, transfers) for add in adds for term in add.operands)


def is_sum(op: Operation) -> bool:
    """Whether an op adds up a tensor, by its name or by its body."""
    end = op.body.last if op.has(Trait.REDUCES) and op.regions and op.regions[0].blocks else None
    steps = [value.op for value in end.operands] if end else [None]
    return op.role is Role.SUM or all(step and is_summing_step(step) for step in steps)


def is_summing_step(op: Operation) -> bool:
    """Whether an op is the addition in the body of a reduction."""
    parent = op.parent
    return (
        op.computes == "add" and parent is not None and parent.has(Trait.REDUCES) and op.block.last in op.result.users()
    )


def is_summed(op: Operation, index: int, transfers: Transfers) -> bool:
    """Whether an operand is one of many terms that an op adds to a running total, which nothing else reads."""
    if op.computes not in ("add", "multiply-add") or not _is_on_registers(op) or len(op.result.uses) > 1:
        return False
    total = op.operands[2 if op.computes == "multiply-add" else 1 - min(index, 1)]
    return total is not op.operands[index] and _is_repeated_write(_writer_of_total(total, op, transfers))


def is_running_total(op: Operation, transfers: Transfers) -> bool:
    """Whether an op adds to what it gave the last time, if on whole tensors or in a function that a loop calls."""
    terms = op.operands if op.computes in ("add", "subtract", "multiply-add") else ()
    writers = (_writer_of_total(term, op, transfers, (*_ENDS, Role.RETURN, Role.CALL)) for term in terms)
    return any(map(_is_repeated_write, writers))


def _is_repeated_write(writer: Operation | None) -> bool:
    return writer is not None and (not writer.has(Trait.ACCESSES) or _revisits_address(writer))


def _is_on_registers(op: Operation) -> bool:
    """A loop that adds whole tensors is a layer or a step in time, and no sum."""
    type_ = op.results[0].type if op.results else None
    return bool(op.results) and not (isinstance(type_, Shaped) and type_.kind != "vector")


def _with_casts(value: Value) -> list[Value]:
    """A value, and what up to two casts make of it."""
    once = [op.result for op in value.users() if op.role is Role.CAST]
    return [value, *once, *(op.result for cast in once for op in cast.users() if op.role is Role.CAST)]


def _writer_of_total(
    term: Value, add: Operation, transfers: Transfers, ends: tuple[Role, ...] = _ENDS
) -> Operation | None:
    """The terminator or the store by which a sum goes back to where this term came from."""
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
            elif op.role in ends and (transfer := transfers.taking((op, index))):
                if term in transfer.targets or _reads_output(term, transfer):
                    return op if _repeats(transfer.op) else None
                sums += transfer.targets
            elif index == 0 and term.op and _same_address(term.op, op):
                return op
    return None


def _reads_output(argument: Value, written: Transfer) -> bool:
    """Whether it is the argument by which a generic reads the buffer that it writes."""
    op = written.op
    is_own = op.role is Role.GENERIC and argument.block is op.body and argument.index >= op.input_count
    return is_own and op.operands[argument.index] in written.targets


def _same_address(load: Operation, store: Operation) -> bool:
    return store.has(Trait.ACCESSES) and _address(load.operands) == _address(store.operands[1:])


def _revisits_address(store: Operation) -> bool:
    """Whether a loop around a store has a counter that is not among its indices, which are all plain."""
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
    """Equal for accesses that plainly name the same place."""
    pointer = operands[0].op if len(operands) == 1 else None
    return pointer.operands[0] if pointer and pointer.has(Trait.ALIASES) else operands
