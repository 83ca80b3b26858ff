"""Triton's `tt.fp_to_fp`, which shares its work with arith's casts and states a rounding on every narrowing."""

from __future__ import annotations

from castopt.ir.form import Form
from castopt.ir.items import VALUE_MARK, text_of
from castopt.ir.spec import OpSpec
from castopt.semantics.conversion import Conversion

_ROUNDINGS = {"rtz": ["toward_zero"], "0": ["toward_zero"], "rtne": [], "1": []}


def is_fp_to_fp(spec: OpSpec) -> bool:
    return spec.conversion == "convert-triton"


def rounding_of(form: Form) -> list[str]:
    """The mode that is asked for, by arith's name. To nearest is the default, and no request."""
    value = form.attributes.get("rounding")
    return _ROUNDINGS.get(value[0].resolved().head, ["unknown"]) if value else []


def reads_small_float(spec: OpSpec, conversion: Conversion) -> bool:
    """Triton's back ends lower no cast of arith on such a float."""
    return is_fp_to_fp(spec) and conversion.source.width == 8


def may_saturate(spec: OpSpec, conversion: Conversion) -> bool:
    """Whether some back ends give the largest number in place of an infinity."""
    return is_fp_to_fp(spec) and conversion.target.width == 8


def respelt(form: Form, spec: OpSpec, conversion: Conversion) -> str:
    """The template of a `tt.fp_to_fp` or an `arith.extf`, with the types and discardable attributes of a form."""
    source, target = (slot.item.text for slot in form.type_slots)
    entries = (entry for item in form.items if item.type == "BRACE" for entry in item.entries())
    kept = [text_of(entry) for entry in entries if entry and "." in entry[0].head]
    attributes = f" {{{', '.join(kept)}}}" if kept else ""
    narrows = conversion.target.width < conversion.source.width
    if form.is_generic:
        rounding = " <{rounding = 1 : i32}>" if narrows else ""
        return f'"{spec.name}"({VALUE_MARK}){rounding}{attributes} : ({source}) -> {target}'
    rounding = ", rounding = rtne" if narrows else ""
    return f"{spec.name} {VALUE_MARK}{attributes}{rounding} : {source} {'->' if is_fp_to_fp(spec) else 'to'} {target}"
