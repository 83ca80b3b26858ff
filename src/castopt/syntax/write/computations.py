"""Templates for an op that computes in another type, and for the constant that replaces a comparison."""

from __future__ import annotations

from castopt.dialects.predicates import INTEGER_PREDICATES, signed_predicate
from castopt.ir.core import Operation
from castopt.ir.form import Form, edited
from castopt.ir.types import Shaped
from castopt.semantics.comparisons import Comparison
from castopt.syntax.write.casts import without_flags
from castopt.syntax.write.templates import removal

_FLAG_LISTS = ("overflow", "fastmath")
_SIGNS = ("UNSIGNED", "SIGNED")
_CONSTANTS = {
    "arith": "arith.constant {value}",
    "llvm": "llvm.mlir.constant({value}) : {type}",
    "stablehlo": "stablehlo.constant {value}",
    "tosa": '"tosa.const"() <{{values = {value}}}> : () -> {type}',
}


def renamed_without_flags(form: Form, name: str) -> str:
    """The template with this op name, and without flags such as `overflow<nsw>` or `fastmath<nnan>`."""
    edits = [removal(item) for item in form.items if item.type == "NAMED" and item.name in _FLAG_LISTS]
    edits += [edit for item in form.items if (edit := without_flags(item))]
    start = int(form.is_generic)
    return edited(form.template, [(start, start + len(form.name), name), *edits])


def with_comparison(compare: Operation, comparison: Comparison) -> str | None:
    """The template with another predicate, or None if the sign that must change is written in an alias."""
    form = compare.form
    if (old := signed_predicate(compare)) is None:
        parts = (part for item in form.items for part in item.walk())
        written = [(part.resolved(), part) for part in parts]
        signs = [word for item, _ in written for word in item.walk() if word.type == "WORD" and word.head in _SIGNS]
        replaced = dict.fromkeys(signs, _SIGNS[comparison.signed])
    else:
        new = old if comparison.is_equality else f"{'s' if comparison.signed else 'u'}{comparison.relation}"
        if code := form.attributes.get("predicate"):
            replaced = {code[0].resolved(): str(INTEGER_PREDICATES.index(new))}
        else:
            replaced = {form.items[0]: form.items[0].head.replace(old, new)}
    changed = {item: text for item, text in replaced.items() if item.head != text}
    if any(not form.owns(item) or item.type.endswith("_NAME") for item in changed):
        return None
    return edited(form.template, [(item.start, item.end, text) for item, text in changed.items()])


def answer(compare: Operation, is_true: bool) -> str | None:
    """A constant to replace a comparison, or None if its shape is dynamic or its dialect has no known constant."""
    type_, value = compare.result.known_type, "true" if is_true else "false"
    if compare.spec.dialect not in _CONSTANTS or (isinstance(type_, Shaped) and not type_.is_static):
        return None
    value = f"dense<{value}> : {type_}" if isinstance(type_, Shaped) else value
    return _CONSTANTS[compare.spec.dialect].format(value=value, type=type_)
