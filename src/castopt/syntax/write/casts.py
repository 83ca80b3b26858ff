"""Turns the text of one cast into that of another."""

from castopt.dialects.casts import FLAG_ATTRIBUTES, OVERFLOW, CastSpelling, conversion_of, is_fp_to_fp
from castopt.dialects.conversions import FAST_MATH
from castopt.ir.form import Edit, Form, edited
from castopt.ir.items import VALUE_MARK, Item, text_of
from castopt.ir.spec import OpSpec
from castopt.semantics.conversion import Conversion
from castopt.semantics.scalars import ROUNDING_MODES
from castopt.syntax.write.templates import removal


def cast_text(form: Form, spelling: CastSpelling) -> str:
    """The form's template with the name and flags of another cast. Its types are not changed."""
    old, new = conversion_of(form), spelling.conversion
    if is_fp_to_fp(form.spec) or is_fp_to_fp(spelling.spec):
        return _triton_cast_text(form, spelling.spec, new)
    edits: list[Edit] = []
    if spelling.spec.name != form.name:
        start = int(form.is_generic)
        edits.append((start, start + len(form.name), spelling.spec.name))
    if old is None or edits or (old.flags, old.rounding) != (new.flags, new.rounding):
        edits += map(removal, form.flags)
        edits += [edit for item in form.items if (edit := without_flags(item))]
        edits += _generic_flags(form, spelling) if form.is_generic else _custom_flags(form, new)
    return edited(form.template, edits)


def without_flags(item: Item) -> Edit | None:
    dictionary = item.children[0] if item.head == "<" and item.children else item
    if dictionary.head != "{":
        return None
    entries = [entry for entry in dictionary.entries() if entry]
    others = [text_of(entry) for entry in entries if entry[0].head.strip('"') not in FLAG_ATTRIBUTES]
    if len(others) == len(entries):
        return None
    if others:
        return dictionary.start, dictionary.end, f"{{{', '.join(others)}}}"
    return removal(item)


def _flag_lists(conversion: Conversion) -> tuple[str, str]:
    overflow = ", ".join(flag for flag in OVERFLOW if flag in conversion.flags)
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
        bits = sum(1 << bit for bit, flag in enumerate(OVERFLOW) if flag in conversion.flags)
        properties.append(f"overflowFlags = {bits} : i32")
    if conversion.rounding:
        properties.append(f"roundingmode = {ROUNDING_MODES.index(conversion.rounding)} : i32")
    after_operands = form.items[0].end
    return [(after_operands, after_operands, f" <{{{', '.join(properties)}}}>")] if properties else []


def _triton_cast_text(form: Form, spec: OpSpec, conversion: Conversion) -> str:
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
