"""Number casts as the rules see them."""

from __future__ import annotations

from castopt.analysis.ops.destinations import carried_upstream
from castopt.dialects.casts import CastSpelling, conversion_of
from castopt.ir.core import Operation, Value, producer
from castopt.ir.spec import Role
from castopt.ir.types import Type, differ_only_in_elements
from castopt.semantics.conversion import Conversion

_HISTORY = 8  # This many earlier casts are looked at to learn what a value can hold.


class Cast:
    __slots__ = ("conversion", "op")

    def __init__(self, op: Operation, conversion: Conversion) -> None:
        self.op = op
        self.conversion = conversion

    @property
    def source(self) -> Value:
        return self.op.operands[0]

    @property
    def result(self) -> Value:
        return self.op.results[0]

    @property
    def source_type(self) -> Type:
        return self.op.operands[0].known_type

    @property
    def result_type(self) -> Type:
        return self.op.results[0].known_type

    @property
    def spelling(self) -> CastSpelling:
        return CastSpelling(self.op.form.spec, self.conversion)

    @property
    def inner(self) -> Cast | None:
        """The cast that defines the operand."""
        return as_cast(producer(self.source, self.op))

    @property
    def is_narrowing(self) -> bool:
        """Whether it rounds a float or truncates an integer."""
        conversion = self.conversion
        if conversion.is_float:
            return not conversion.is_lossless
        return conversion.is_integer and conversion.source.width > conversion.target.width > 0

    @property
    def changes_only_elements(self) -> bool:
        return differ_only_in_elements(self.source_type, self.result_type)

    def history(self) -> tuple[Conversion, ...]:
        """The conversions of the chain of casts that leads to the operand, earliest first."""
        found: list[Conversion] = []
        cast = self.inner
        while cast and not cast.op.is_protected and len(found) < _HISTORY:
            found.insert(0, cast.conversion)
            cast = cast.inner
        return tuple(found)


def as_cast(op: Operation | None) -> Cast | None:
    conversion = conversion_of(op.form) if op and op.form.role is Role.CAST else None
    return Cast(op, conversion) if op and conversion and not _writes_in_place(op) else None


def is_number_cast(op: Operation) -> bool:
    return op.form.role is Role.CAST and conversion_of(op.form) is not None and not _writes_in_place(op)


def _writes_in_place(op: Operation) -> bool:
    """Whether a converting `linalg.copy` is also what writes into the tensor that a loop carries."""
    return op.form.destination is not None and carried_upstream(op.result) is not None
