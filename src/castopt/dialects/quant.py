"""The quant dialect, and what its uniform type says."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from castopt.dialects.definitions import CAST_TO, define
from castopt.ir.attributes import integer_attribute
from castopt.ir.core import Operation
from castopt.ir.items import Item
from castopt.ir.spec import Role, Trait
from castopt.semantics.formats import FLOATS, IntFormat, format_named
from castopt.semantics.quantization import Quantization
from castopt.semantics.ranges import Bounds, limits

TAKES = {"quant": "float integer"}  # at the end that is not quantized

DEFINITIONS = [
    *define(
        "quant: qcast=quantize dcast=dequantize scast=relabel", Role.CAST, CAST_TO, Trait.PURE, conversion="quantized"
    ),
]


def is_of_quant_dialect(op: Operation) -> bool:
    return op.spec.dialect == "quant"


def channels_stated_by(cast: Operation) -> tuple[int | None, ...]:
    """The axis and block size of an ONNX cast, which say what elements each of its scales applies to."""
    names = ("axis", "block_size", "torch.onnx.axis", "torch.onnx.block_size")
    return tuple(integer_attribute(cast, name) for name in names)


def quantization_in(cast: Operation) -> Quantization | None:
    """The parameters of a cast's quantized type, or None unless that type is uniform and stored as integers."""
    written = cast.form.type_slots[0 if cast.computes == "dequantize" else -1].item.resolved()
    element = written.children[0].resolved() if written.type == "SHAPED" and written.children else written
    try:
        return _uniform(element) if element.name == "!quant.uniform" else None
    except (ValueError, KeyError):
        return None


def _uniform(type_: Item) -> Quantization:
    """Reads `!quant.uniform<i8<-127:127>:f32:1, {0.5:3, 0.25}>`. Raises an error for any other spelling."""
    (storage, *described), parameters = type_.entries()
    # In `i8 <-127:127>`, the space makes the limits a separate item.
    limited = described.pop(0) if described and described[0].head == "<" else storage
    _, expressed, *channels = described
    code = format_named(storage.name if "i" in storage.name else storage.name.replace("u", "ui"))  # `u8` is `ui8`
    if not isinstance(code, IntFormat) or not 0 < code.width <= 64:
        raise ValueError(storage.name)
    low, high = [int(end.head) for end in limited.children[::2]] or limits(code.width, code.name[0] != "u")
    axes = tuple(part.head for item in channels for part in item.walk()) or None
    return Quantization(code.width, Bounds(low, high), FLOATS[expressed.head], tuple(_parameters(parameters)), axes)


def _parameters(items: Sequence[Item]) -> Iterator[tuple[float, int]]:
    """Each scale with its zero point, from lists that may be nested."""
    first, *zero_point = items
    if first.type == "BRACE":
        yield from (pair for entry in first.entries() for pair in _parameters(entry))
    else:
        yield float(first.head), int("".join(item.head for item in zero_point[1:]) or 0)
