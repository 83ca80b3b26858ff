"""Reads the conversion that a cast does, and finds the casts of a dialect that do a given conversion."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from castopt.dialects import Dialects
from castopt.dialects.conversions import CONVERSIONS, FAST_MATH, Fixed, is_legal_tosa
from castopt.dialects.legality import has_pair, is_listed
from castopt.ir.form import Form
from castopt.ir.items import integer, words
from castopt.ir.spec import OpSpec, Role, Trait
from castopt.ir.types import Shaped, differ_only_in_elements, is_buffer
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FloatFormat, IntFormat, format_of
from castopt.semantics.scalars import ROUNDING_MODES

OVERFLOW = ("nsw", "nuw")
FLAG_ATTRIBUTES = ("overflowFlags", "fastmath", "fastmathFlags", "nonNeg", "roundingmode")
_KNOWN_FLAGS = {*OVERFLOW, *FAST_MATH, *ROUNDING_MODES, "nneg"}
# The rounding modes of `tt.fp_to_fp`, under arith's names. Round to nearest is the default, so it counts as none.
_TRITON_ROUNDINGS = {"rtz": "toward_zero", "0": "toward_zero", "rtne": "none", "1": "none"}


class CastSpelling(NamedTuple):
    spec: OpSpec
    conversion: Conversion

    def joins_the_types_of(self, other: "CastSpelling") -> bool:
        """Whether it is the same op between the same element types."""
        ours, theirs = self.conversion, other.conversion
        return (self.spec.name, ours.source, ours.target) == (other.spec.name, theirs.source, theirs.target)


def is_fp_to_fp(spec: OpSpec) -> bool:
    """Whether this is Triton's `tt.fp_to_fp`, which Triton uses alongside the float casts of arith."""
    return spec.conversion == "convert-triton"


def flags_of(form: Form) -> set[str] | None:
    """The flags and rounding mode of a cast, wherever they are written, or None if one is unknown."""
    if Trait.FROM_FILE in form.traits:
        return set()  # its dialect file says that its attributes do not matter
    found = set(words(form.flags))
    if any(flag.type == "NAMED" and flag.name not in ("overflow", "fastmath") for flag in form.flags):
        return None
    for key in FLAG_ATTRIBUTES:
        value = form.attributes.get(key)
        if value is None:
            continue
        number = integer(value)
        if key == "nonNeg":
            found.add("nneg")
        elif number is None:
            found.update(words(value) or ["unknown"])
        elif key == "roundingmode":
            found.add(ROUNDING_MODES[number] if 0 <= number < len(ROUNDING_MODES) else "unknown")
        else:
            found.update(flag for bit, flag in enumerate(OVERFLOW) if number >> bit & 1)
    if is_fp_to_fp(form.spec) and (rounding := form.attributes.get("rounding")):
        found.add(_TRITON_ROUNDINGS.get(rounding[0].resolved().head, "unknown"))
    if "fast" in found:
        found.update(FAST_MATH)
    found -= {"none", "fast"}
    return found if found <= _KNOWN_FLAGS else None


@lru_cache(maxsize=4096)
def conversion_of(form: Form) -> Conversion | None:
    """The conversion that an op does, or None unless it casts plain numbers element by element."""
    if form.role is not Role.CAST or not form.result_types:
        return None
    source, target = form.operand_types[0], form.result_types[0]
    formats = format_of(source), format_of(target)
    if formats[0] is None or formats[1] is None or is_buffer(source) or not has_pair(form.spec, *formats):
        return None
    conversion = CONVERSIONS[form.spec.conversion](formats[0], formats[1])
    if conversion is None or isinstance(source, Shaped) != isinstance(target, Shaped):
        return None
    if Trait.STRUCTURED in form.traits and not _is_plain_copy(form):
        return None
    flags = flags_of(form) or set()
    if is_fp_to_fp(form.spec) and conversion.target.width == 8:
        flags.add("may-saturate")  # some back ends give the largest number in place of an infinity
    rounding = next((mode for mode in ROUNDING_MODES if mode in flags), "")
    return conversion._replace(flags=frozenset(flags - {rounding}), rounding=rounding)


def _is_plain_copy(form: Form) -> bool:
    """Whether a linalg op does nothing but the conversion of its definition, between two tensors of one shape."""
    source, target = form.operand_types[0], form.operand_types[-1]
    if len(form.operand_types) != 2 or not (source and target and differ_only_in_elements(source, target)):
        return False
    is_unsigned = "cast_unsigned" in words(form.attributes.get("cast", ()))
    return is_unsigned == (form.spec.conversion == "copy-unsigned")


def fits_definition(cast: Form) -> bool:
    """Whether a cast does just the conversion that its op definition names, with no unknown flags."""
    if Trait.SOMETIMES in cast.traits and conversion_of(cast) is None:
        return False
    return flags_of(cast) is not None


def model_for_pair(first: CastSpelling, second: OpSpec) -> OpSpec:
    """Picks the cast whose dialect a merged pair is written in. Triton lowers no arith cast from an 8-bit float."""
    return first.spec if is_fp_to_fp(first.spec) and first.conversion.source.width == 8 else second


def spellings(wanted: Sequence[Conversion], like: OpSpec, dialects: Dialects) -> Iterator[CastSpelling]:
    """The casts of the same dialect that do one of the wanted conversions, whether or not a back end runs them."""
    for conversion in wanted:
        for spec in _candidates(like, dialects):
            meaning = CONVERSIONS[spec.conversion]
            offered = meaning(conversion.source, conversion.target)
            if offered is None or not (
                is_listed(conversion.source, spec.takes) and is_listed(conversion.target, spec.takes)
            ):
                continue
            if _does(offered, conversion) and _is_defined(offered, spec, conversion.rounding):
                allowed = meaning.flags if isinstance(meaning, Fixed) and _takes_flags(spec) else ()
                flags = conversion.flags.intersection(allowed)
                yield CastSpelling(spec, offered._replace(flags=flags, rounding=conversion.rounding))


def _takes_flags(cast: OpSpec) -> bool:
    return Trait.FROM_FILE not in cast.traits and cast.dialect not in ("linalg", "spirv")


def _candidates(like: OpSpec, dialects: Dialects) -> list[OpSpec]:
    if Trait.STRUCTURED in like.traits:
        return [like]  # Its conversion is not in its name, which is all that a rewrite changes.
    if is_fp_to_fp(like):
        return [like, *dialects.specs_of("arith.extf")]
    # MLIR 22 has no cast between floats of one width, so none is written where there was none.
    return [spec for spec in dialects.casts_like(like) if spec is like or spec.conversion != "same-width-float"]


def _does(offered: Conversion, wanted: Conversion) -> bool:
    if offered.kind is not wanted.kind:
        return False
    if isinstance(wanted.source, IntFormat):
        return wanted.kind is Kind.BITS or offered.signed_source == wanted.signed_source
    return isinstance(wanted.target, FloatFormat) or offered.signed_target == wanted.signed_target


def _is_defined(offered: Conversion, spec: OpSpec, rounding: str) -> bool:
    source, target = offered.source, offered.target
    if not has_pair(spec, source, target) or (rounding and not _takes_flags(spec)):
        return False
    if rounding and spec.conversion not in ("truncate-float", "same-width-float"):
        return False
    if (spec.conversion in ("same-width-float", "convert-triton") or spec.dialect == "spirv") and source == target:
        return False
    if offered.kind is Kind.ROUND and isinstance(target, FloatFormat) and target.is_scale:
        return False
    if spec.conversion == "convert-tosa" and offered.is_float and source != target and source.width == target.width:
        return False  # TOSA has no such cast
    return spec.conversion != "extend-float" or offered.is_lossless


def breaks_tosa(spelling: CastSpelling, steps: Sequence[CastSpelling]) -> bool:
    """Whether a new `tosa.cast` would be outside TOSA 1.0, where the casts that it replaces were not."""
    direct = spelling.conversion
    if spelling.spec.conversion != "convert-tosa" or direct.source == direct.target or is_legal_tosa(direct):
        return False
    return all(is_legal_tosa(step.conversion) for step in steps if step.spec.conversion == "convert-tosa")
