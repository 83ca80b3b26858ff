"""What each `conversion` of an op definition does for a pair of formats."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FloatFormat, Format, IntFormat

FAST_MATH = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")


class Fixed(NamedTuple):
    """A cast whose op name fixes the conversion, as in arith."""

    kind: Kind
    source: str  # int, float, or any (either of them)
    target: str
    width: str = ""  # wider, narrower, equal, other, or index at one end
    signed: bool = True
    flags: tuple[str, ...] = ()

    def fault(self, source: Format, target: Format) -> str | None:
        """Why this cast cannot go from `source` to `target`."""
        if self.width == "index":
            ends = sorted(map(_class_of, (source, target)))
            return None if ends == ["index", "int"] else "needs index at one end and a signless integer at the other"
        for end, wanted, found in (("operand", self.source, source), ("result", self.target, target)):
            if _class_of(found) not in (("int", "float") if wanted == "any" else (wanted,)):
                return f"needs {_CLASS_NAMES[wanted]} as its {end}, not {found.name}"
        relation = "wider" if target.width > source.width else "narrower" if target.width < source.width else "equal"
        if self.width == "other":
            return "needs a result of another width than its operand" if relation == "equal" else None
        if self.width and relation != self.width:
            wanted = "as wide as" if self.width == "equal" else f"{self.width} than"
            return f"needs a result {wanted} its operand, but goes from {source.name} to {target.name}"
        return None

    def __call__(self, source: Format, target: Format) -> Conversion | None:
        if self.fault(source, target):
            return None
        return Conversion(self.kind, source, target, self.signed, self.signed)


_CLASS_NAMES = {"int": "a signless integer", "float": "a float", "any": "a signless integer or a float"}


def _class_of(number: Format) -> str:
    if isinstance(number, FloatFormat):
        return "float"
    return "index" if number.is_index else "int" if number.is_signless else "typed"


def _by_types(source: Format, target: Format, to_integer: Kind, between_integers: Kind) -> Conversion | None:
    """The conversion of a cast that goes by its types: i1 is a boolean, `ui` is unsigned, and other integers signed."""
    if "index" in (source.name, target.name):
        return None
    if isinstance(target, FloatFormat):
        kind = Kind.ROUND
    elif target.name == "i1":
        kind = Kind.NONZERO
    else:
        kind = between_integers if isinstance(source, IntFormat) else to_integer
    signed_source, signed_target = (end.name != "i1" and end.name[0] != "u" for end in (source, target))
    return Conversion(kind, source, target, signed_source, signed_target)


def _convert(source: Format, target: Format) -> Conversion | None:
    return _by_types(source, target, Kind.OPEN, Kind.OPEN)


def _convert_onnx(source: Format, target: Format) -> Conversion | None:
    # Into a float under 16 bits, `saturate` turns infinity into a number. Into an integer under a byte, floats round.
    narrowest = 16 if isinstance(target, FloatFormat) else 8
    return None if 1 < target.width < narrowest else _by_types(source, target, Kind.OPEN, Kind.WRAP)


def _convert_tosa(source: Format, target: Format) -> Conversion | None:
    # MLIR's folder and its lowering disagree on integers that carry a sign.
    if "typed" in (_class_of(source), _class_of(target)):
        return None
    return _by_types(source, target, Kind.SATURATE, Kind.WRAP)


def _between_floats(source: Format, target: Format) -> Conversion | None:
    are_floats = isinstance(source, FloatFormat) and isinstance(target, FloatFormat)
    return Conversion(Kind.ROUND, source, target) if are_floats else None


def _same_bits(source: Format, target: Format) -> Conversion | None:
    """A bitcast that also takes integers with a sign. Between two widths it splits or joins elements."""
    is_elementwise = source.width == target.width and "index" not in (source.name, target.name)
    return Conversion(Kind.BITS, source, target) if is_elementwise else None


def _copy(is_signed: bool, source: Format, target: Format) -> Conversion | None:
    """The conversion of `linalg.copy`, which uses the cast of arith that goes between its two types."""
    ends = _class_of(source), _class_of(target)
    if not set(ends) <= {"int", "float"} or (ends[0] == ends[1] and source.width == target.width):
        return None
    kind = Kind.ROUND if ends[1] == "float" else Kind.WRAP if ends[0] == "int" else Kind.TRUNCATE
    is_signed = is_signed or "int" not in ends
    return Conversion(kind, source, target, is_signed, is_signed)


Meaning = Fixed | Callable[[Format, Format], Conversion | None]

# These are the conversions that a dialect file may name.
DECLARABLE: dict[str, Meaning] = {
    "sign-extend": Fixed(Kind.WRAP, "int", "int", "wider"),
    "zero-extend": Fixed(Kind.WRAP, "int", "int", "wider", signed=False, flags=("nneg",)),
    "truncate": Fixed(Kind.WRAP, "int", "int", "narrower", flags=("nsw", "nuw")),
    "extend-float": Fixed(Kind.ROUND, "float", "float", "wider", flags=FAST_MATH),
    "truncate-float": Fixed(Kind.ROUND, "float", "float", "narrower", flags=FAST_MATH),
    "signed-to-float": Fixed(Kind.ROUND, "int", "float"),
    "unsigned-to-float": Fixed(Kind.ROUND, "int", "float", signed=False, flags=("nneg",)),
    "float-to-signed": Fixed(Kind.TRUNCATE, "float", "int"),
    "float-to-unsigned": Fixed(Kind.TRUNCATE, "float", "int", signed=False),
    "index-signed": Fixed(Kind.WRAP, "int", "int", "index"),
    "index-unsigned": Fixed(Kind.WRAP, "int", "int", "index", signed=False),
    "bitcast": Fixed(Kind.BITS, "any", "any", "equal"),
    "convert": _convert,
    "convert-onnx": _convert_onnx,
    "convert-tosa": _convert_tosa,
}
CONVERSIONS: dict[str, Meaning] = {
    **DECLARABLE,
    "same-width-float": Fixed(Kind.ROUND, "float", "float", "equal", flags=FAST_MATH),
    "resize-float": Fixed(Kind.ROUND, "float", "float", "other"),
    "resize-signed": Fixed(Kind.WRAP, "int", "int", "other"),
    "resize-unsigned": Fixed(Kind.WRAP, "int", "int", "other", signed=False),
    "same-bits": _same_bits,
    "copy-signed": partial(_copy, True),
    "copy-unsigned": partial(_copy, False),
    "packed": lambda source, target: None,
    "convert-triton": _between_floats,
    "quantized": lambda source, target: None,  # a quantized type is no number format: see `dialects.quant`
}

_TOSA_GROUPS = (
    ("i1", "i8 i16 i32"),
    ("i8 i16 i32 f16 f32", "i8 i16 i32 f16 f32"),
    ("bf16", "i8 i16 i32 f32"),
    ("f8E4M3FN f8E5M2", "f16 bf16 f32"),
)


def is_legal_tosa(conversion: Conversion) -> bool:
    """Whether TOSA 1.0 has this cast."""
    ends = conversion.source.name, conversion.target.name
    return any(
        first in left.split() and second in right.split()
        for left, right in _TOSA_GROUPS
        for first, second in (ends, ends[::-1])
    )
