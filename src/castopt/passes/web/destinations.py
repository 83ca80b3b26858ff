"""The tensors that ops write into without reading, which must have the type of the result."""

from __future__ import annotations

from castopt.analysis.structured import as_generic
from castopt.ir.core import Operation, Use, Value, producer
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, Type
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Kept, Outcome

_LONGEST_SEARCH = 16


def destination_index(result: Value) -> int | None:
    op = result.op
    if op is None:
        return None
    return op.form.input_count + result.index if as_generic(op) else op.form.destination


def overwritten(result: Value, links: list[Use]) -> int | None:
    """The operand that is tied to a result, if none of its elements reach it."""
    index = destination_index(result)
    return None if (result.op, index) in links else index


def empty_behind(result: Value) -> Operation | None:
    """The empty tensor that a chain of destinations starts from."""
    value, op = result, result.op
    for _ in range(_LONGEST_SEARCH):
        if op is None or op.role is Role.EMPTY:
            return None if op is None or op.is_protected else op
        if (index := destination_index(value)) is None:
            break
        value = op.operands[index]
        op = producer(value, op)
    return None


def why_no_destination(result: Value, links: list[Use]) -> Outcome:
    op = result.op
    if op is None or overwritten(result, links) is None or empty_behind(result):
        return None
    # A Rock kernel writes through a view of its destination, so only a plain one can be swapped.
    if op.has(Trait.STRUCTURED) and isinstance(result.type, Shaped) and result.type.is_static:
        return None
    return Kept(f"'{op.name}' writes into a tensor for which no empty one of another type can stand", op)


def new_empty(result: Value, type_: Type, rewriter: Rewriter) -> Value:
    """An empty tensor with the sizes of a result, just before its op."""
    op, model = result.op, empty_behind(result)
    assert op is not None
    if model is None:
        name = rewriter.module.fresh_name("%empty", type_.scalar.text)
        return rewriter.create(f"tensor.empty() : {type_}", [], op, op, [name]).result
    empty = rewriter.clone(model, type_.scalar.text, before=op)
    empty.result.type = type_
    rewriter.restate_types(empty)
    return empty.result
