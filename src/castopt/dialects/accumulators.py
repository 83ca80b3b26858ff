"""The attributes that name an op's accumulator type: TOSA's `acc_type` and ONNX's `stash_type`."""

from collections.abc import Sequence

from castopt.dialects import onnx
from castopt.ir.core import Operation
from castopt.ir.form import Form
from castopt.ir.items import Item, integer
from castopt.ir.types import Scalar
from castopt.semantics.formats import Format, format_of


def accumulator_attribute(form: Form) -> Sequence[Item]:
    """Returns no items if the op has no such attribute."""
    name = form.spec.accumulator
    return (form.attributes.get(name) or form.attributes.get(f"torch.onnx.{name}", ())) if name else ()


def accumulator_format(form: Form) -> Format | None:
    """Returns None if the attribute is missing, or is in an aliased dictionary, which no rewrite can change."""
    value = accumulator_attribute(form)
    if not value or not form.owns(value[0]):
        return None
    names = (name for name, code in onnx.DTYPES.items() if code == integer(value))
    return format_of(Scalar(next(names, value[0].resolved().head)))


def adds_up_in(op: Operation, number: Format) -> bool:
    return accumulator_format(op.form) == number
