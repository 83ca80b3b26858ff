"""The quant dialect, and what its uniform type says."""

from __future__ import annotations

import re

from castopt.dialects.rows import CAST_TO, rows
from castopt.ir.attributes import integer_attribute
from castopt.ir.core import Operation
from castopt.ir.spec import Role, Trait
from castopt.semantics.formats import FLOATS
from castopt.semantics.quantization import Quantization
from castopt.semantics.ranges import Bounds

TAKES = "float integer"  # at the end that is not quantized

ROWS = [
    *rows(
        "quant: qcast=quantize dcast=dequantize scast=relabel", Role.CAST, CAST_TO, Trait.PURE, conversion="quantized"
    ),
]

_INTEGER = r"-?\d{1,19}"
_PARAMETERS = re.compile(rf"(\d+\.\d*(?:[eE][-+]?\d+)?)(?::({_INTEGER}))?")
_UNIFORM = re.compile(
    rf"!quant\.uniform<(?P<sign>i|si|u|ui)(?P<width>[1-9]\d?)(?:<(?P<low>{_INTEGER}):(?P<high>{_INTEGER})>)?"
    r":(?P<expressed>\w+)(?P<channels>:\d+|:\{[\d:,]*\})?,(?P<parameters>.*)>"
)


def is_of_quant_dialect(op: Operation) -> bool:
    return op.spec.dialect == "quant"


def channels_stated_by(cast: Operation) -> tuple[int | None, ...]:
    """Which elements each of the scales of an ONNX cast is for."""
    names = ("axis", "block_size", "torch.onnx.axis", "torch.onnx.block_size")
    return tuple(integer_attribute(cast, name) for name in names)


def quantization_in(cast: Operation) -> Quantization | None:
    """That of its quantized end. None unless the elements there are uniform, and stored as integers."""
    written = cast.form.type_slots[0 if cast.computes == "dequantize" else -1].item.resolved()
    element = written.children[0].resolved() if written.type == "SHAPED" and written.children else written
    found = _UNIFORM.fullmatch(element.text.replace(" ", ""))
    if found is None or found["expressed"] not in FLOATS:
        return None
    listed = [_PARAMETERS.fullmatch(entry.strip("{}")) for entry in found["parameters"].split(",")]
    if not all(listed):
        return None
    count = 1 << int(found["width"])
    low = 0 if found["sign"][0] == "u" else -count // 2
    codes = Bounds(int(found["low"]), int(found["high"])) if found["low"] else Bounds(low, low + count - 1)
    parameters = tuple((float(entry[1]), int(entry[2] or 0)) for entry in listed if entry)
    return Quantization(int(found["width"]), codes, FLOATS[found["expressed"]], parameters, found["channels"])
