"""Reads the conversion that a cast's form spells, and spells a conversion in a cast's form."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from castopt.dialects import Dialects, triton_casts
from castopt.dialects.conversions import CONVERSIONS, FAST_MATH, Fixed, is_legal_tosa
from castopt.dialects.legality import is_listed
from castopt.ir.form import Edit, Form, edited
from castopt.ir.items import Item, integer, text_of, words
from castopt.ir.spec import OpSpec, Role, Trait
from castopt.ir.types import Shaped, is_buffer
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FloatFormat, IntFormat, format_of
from castopt.semantics.scalars import ROUNDING_MODES

_OVERFLOW = ("nsw", "nuw")
_FLAG_ATTRIBUTES = ("overflowFlags", "fastmath", "fastmathFlags", "nonNeg", "roundingmode")
_KNOWN_FLAGS = {*_OVERFLOW, *FAST_MATH, *ROUNDING_MODES, "nneg"}


class CastSpelling(NamedTuple):
    spec: OpSpec
    conversion: Conversion

    def joins_the_types_of(self, other: "CastSpelling") -> bool:
        """Whether it is the same op between the same element types."""
        ours, theirs = self.conversion, other.conversion
        return (self.spec.name, ours.source, ours.target) == (other.spec.name, theirs.source, theirs.target)


def flags_of(form: Form) -> set[str] | None:
    """The flags and rounding mode of a cast, wherever they are written. None if one is unknown."""
    found = set(words(form.flags))
    if any(flag.type == "NAMED" and flag.name not in ("overflow", "fastmath") for flag in form.flags):
        return None
    for key in _FLAG_ATTRIBUTES:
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
            found.update(flag for bit, flag in enumerate(_OVERFLOW) if number >> bit & 1)
    if triton_casts.is_fp_to_fp(form.spec):
        found.update(triton_casts.rounding_of(form))
    if "fast" in found:
        found.update(FAST_MATH)
    found -= {"none", "fast"}
    return found if found <= _KNOWN_FLAGS else None


@lru_cache(maxsize=4096)
def conversion_of(form: Form) -> Conversion | None:
    """None for anything but a cast of plain numbers, element by element."""
    if form.role is not Role.CAST or not form.result_types:
        return None
    source, target = form.operand_types[0], form.result_types[0]
    formats = format_of(source), format_of(target)
    if formats[0] is None or formats[1] is None or is_buffer(source):
        return None
    conversion = CONVERSIONS[form.spec.conversion](formats[0], formats[1])
    if conversion is None or isinstance(source, Shaped) != isinstance(target, Shaped):
        return None
    flags = flags_of(form) or set()
    if triton_casts.may_saturate(form.spec, conversion):
        flags.add("may-saturate")
    rounding = next((mode for mode in ROUNDING_MODES if mode in flags), "")
    return conversion._replace(flags=frozenset(flags - {rounding}), rounding=rounding)


def fits_row(cast: Form) -> bool:
    """False if the op does more, or other things, than its row's conversion."""
    if Trait.SOMETIMES in cast.traits and conversion_of(cast) is None:
        return False
    return flags_of(cast) is not None


def model_for_pair(first: CastSpelling, second: OpSpec) -> OpSpec:
    """The cast in whose dialect two casts are written as one."""
    return first.spec if triton_casts.reads_small_float(first.spec, first.conversion) else second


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
                allowed = meaning.flags if isinstance(meaning, Fixed) else ()
                flags = conversion.flags.intersection(allowed)
                yield CastSpelling(spec, offered._replace(flags=flags, rounding=conversion.rounding))


def _candidates(like: OpSpec, dialects: Dialects) -> list[OpSpec]:
    if triton_casts.is_fp_to_fp(like):
        return [like, *dialects.rows_of("arith.extf")]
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
    if rounding and spec.conversion not in ("truncate-float", "same-width-float"):
        return False
    if spec.conversion in ("same-width-float", "convert-triton") and source == target:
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


def respelt(form: Form, spelling: CastSpelling) -> str:
    """The form's template with the name and flags of another cast. Its types are not changed."""
    old, new = conversion_of(form), spelling.conversion
    if triton_casts.is_fp_to_fp(form.spec) or triton_casts.is_fp_to_fp(spelling.spec):
        return triton_casts.respelt(form, spelling.spec, new)
    edits: list[Edit] = []
    if spelling.spec.name != form.name:
        start = int(form.is_generic)
        edits.append((start, start + len(form.name), spelling.spec.name))
    if old is None or edits or (old.flags, old.rounding) != (new.flags, new.rounding):
        edits += [(flag.start - (form.template[flag.start - 1] == " "), flag.end, "") for flag in form.flags]
        edits += [edit for item in form.items if (edit := without_flags(item))]
        edits += _generic_flags(form, spelling) if form.is_generic else _custom_flags(form, new)
    return edited(form.template, edits)


def without_flags(item: Item) -> Edit | None:
    dictionary = item.children[0] if item.head == "<" and item.children else item
    if dictionary.head != "{":
        return None
    entries = [entry for entry in dictionary.entries() if entry]
    others = [text_of(entry) for entry in entries if entry[0].head.strip('"') not in _FLAG_ATTRIBUTES]
    if len(others) == len(entries):
        return None
    if others:
        return dictionary.start, dictionary.end, f"{{{', '.join(others)}}}"
    return item.start - (item.phrase.text[item.start - 1] == " "), item.end, ""


def _flag_lists(conversion: Conversion) -> tuple[str, str]:
    overflow = ", ".join(flag for flag in _OVERFLOW if flag in conversion.flags)
    fast_math = [flag for flag in FAST_MATH if flag in conversion.flags]
    return overflow, "fast" if len(fast_math) == len(FAST_MATH) else ",".join(fast_math)


def _custom_flags(form: Form, conversion: Conversion) -> list[Edit]:
    operand = next(item for item in form.items if item.type == "VALUE")
    overflow, fast_math = _flag_lists(conversion)
    after = [conversion.rounding, overflow and f"overflow<{overflow}>"]
    if form.spec.dialect != "llvm":
        after.append(fast_math and f"fastmath<{fast_math}>")
    before = "nneg " if "nneg" in conversion.flags else ""
    suffix = "".join(f" {flag}" for flag in after if flag)
    return [(operand.start, operand.start, before), (operand.end, operand.end, suffix)]


def _generic_flags(form: Form, spelling: CastSpelling) -> list[Edit]:
    conversion, dialect = spelling.conversion, spelling.spec.dialect
    overflow, fast_math = _flag_lists(conversion)
    properties = ["nonNeg"] if "nneg" in conversion.flags else []
    if fast_math and dialect == "arith":
        properties.append(f"fastmath = #arith.fastmath<{fast_math}>")
    if overflow and dialect == "arith":
        properties.append(f"overflowFlags = #arith.overflow<{overflow}>")
    elif overflow and dialect == "llvm":
        bits = sum(1 << bit for bit, flag in enumerate(_OVERFLOW) if flag in conversion.flags)
        properties.append(f"overflowFlags = {bits} : i32")
    if conversion.rounding:
        properties.append(f"roundingmode = {ROUNDING_MODES.index(conversion.rounding)} : i32")
    after_operands = form.items[0].end
    return [(after_operands, after_operands, f" <{{{', '.join(properties)}}}>")] if properties else []
