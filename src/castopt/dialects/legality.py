"""Which element types an op may be given.

An op definition lists types by name, as in `f16 i32`, or by class, as in `float`. `any` also allows types that are
not numbers, and `quantized` allows those of the quant dialect.
A contraction or a cast lists `inputs:results`, each side with commas.
"""

from collections.abc import Callable, Sequence
from functools import cache

from castopt.dialects.matrices import has_instruction
from castopt.ir.core import Operation
from castopt.ir.spec import OpSpec, Trait
from castopt.ir.types import Type, is_quantized
from castopt.semantics.formats import FloatFormat, Format, IntFormat, format_of

BUILTIN = "float signless index"  # what arith computes with


def _is_integer(number: Format) -> bool:
    return isinstance(number, IntFormat) and not number.is_index


def _is_addressable(number: Format) -> bool:
    """Whether the element has the same size in a vector, which packs elements, as in memory, which pads them."""
    is_signless = isinstance(number, FloatFormat) or number.is_signless
    return number.name == "index" or (is_signless and number.width >= 8 and number.width.bit_count() == 1)


_CLASSES: dict[str, Callable[[Format], bool]] = {
    "number": lambda _: True,
    "float": lambda number: isinstance(number, FloatFormat),
    "integer": _is_integer,
    "signless": lambda number: _is_integer(number) and number.name[0] == "i",
    "addressable": _is_addressable,
}


@cache
def is_listed(number: Format | None, listed: str) -> bool:
    if number is None:
        return False
    words = listed.replace(",", " ").split()
    return any(_CLASSES[word](number) if word in _CLASSES else word == number.name for word in words)


def takes(spec: OpSpec, type_: Type | None) -> bool:
    """Whether the op's data may have the element type of `type_`."""
    if spec.takes == "any" or is_listed(format_of(type_), spec.takes):
        return True
    return "quantized" in spec.takes and is_quantized(type_)


def has_pair(cast: OpSpec, source: Format | None, target: Format | None) -> bool:
    """Whether a cast goes between these formats. One that lists no pairs has them all."""
    pairs = [pair.split(":") for pair in cast.products.split()]
    return not pairs or any(is_listed(source, sources) and is_listed(target, targets) for sources, targets in pairs)


def factor_positions(contraction: Operation) -> list[int]:
    return [index for index in range(len(contraction.operands)) if index != contraction.destination][:2]


def factor_types(contraction: Operation) -> list[Type | None]:
    return [contraction.operands[index].type for index in factor_positions(contraction)]


def may_produce(contraction: Operation, result: Type | None, inputs: Sequence[Type | None] = ()) -> bool:
    """Whether a contraction may have this result, from these inputs or else from those that it has."""
    inputs = inputs or factor_types(contraction)
    if contraction.has(Trait.MATRIX_INSTRUCTION) and not has_instruction(contraction, result, inputs):
        return False
    pairs = [pair.split(":") for pair in contraction.spec.products.split()]
    return not pairs or any(
        is_listed(format_of(result), results) and all(is_listed(format_of(type_), factors) for type_ in inputs)
        for factors, results in pairs
    )
