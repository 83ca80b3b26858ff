"""Finds the form of an op's text. Each distinct text is understood once."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence

from castopt.diagnostics import MalformedError, Source
from castopt.dialects import Dialects
from castopt.dialects.accumulators import accumulator_attribute, accumulator_format
from castopt.dialects.casts import fits_definition
from castopt.ir.form import KEEP, Form
from castopt.ir.items import REGION_MARK, VALUE_MARK, VERBATIM_MARK, Item, integer, words
from castopt.ir.spec import CAST_ROLES, OpSpec, Role, Trait
from castopt.ir.types import Type, is_buffer, is_none_type
from castopt.syntax.declared import why_unaccounted
from castopt.syntax.meaning import understand
from castopt.syntax.phrases import AliasTable, parse_phrase
from castopt.syntax.type_reader import TypeReader
from castopt.syntax.variants import Variants

METADATA = "{-#"

# This matches strings and comments, in which nothing is a value, a label or a bracket.
INERT = rf'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*"|{VERBATIM_MARK}[^\n]*'
# These suggest that an unknown op defines values of its own: `%a as`, `(%a) =`, a label, or an empty body.
_BINDERS = rf"{VALUE_MARK} as |\) ?=|\^|\{{ ?\}}"
# torch-mlir wraps each op that it imports from ONNX in a `torch.operator`.
_WRAPPED_NAME = r'(?:^\S+|\bname ?=) ?"([\w.]+)"'
_SPLIT_OP_NAME = re.compile(r'("[^"]*"|\^?[\w$.-]+)').split
# An op with one of these roles is understood only if its definition lists all its inherent attributes.
_WITH_LISTED_ATTRIBUTES = (Role.CAST, Role.SHAPE_CAST, Role.VIEW, Role.COMMUTING, Role.CONTRACTION, Role.SUM)
_ALIAS_OR_METADATA = OpSpec("", Role.DEFINITION)
_LABEL = OpSpec("^", Role.OTHER, ("any",), frozenset({Trait.DECLARES}))


class FormReader:
    """The forms, types and aliases of one module."""

    def __init__(self, source: Source, dialects: Dialects, value_pattern: str) -> None:
        self.source = source
        self.dialects = dialects
        self.aliases = AliasTable()
        self.types = TypeReader(dialects.shaped_types)
        self.has_misread_casts = False
        self._value_pattern = value_pattern
        self._split_values = re.compile(f"({value_pattern})").split
        self._by_fragments: dict[tuple[str, ...], Form] = {}
        self._by_template: dict[str, Form] = {}
        self._variants = Variants(self.read_type, self._new_form)

    def knows(self, name: str) -> bool:
        """Whether an op name is known by itself. `torch.operator` is not, as it needs a name such as "onnx.Cast"."""
        return (spec := self.dialects.find(name)) is not None and not spec.when

    def read(self, name: str, text: str) -> tuple[Form, list[str], str]:
        """The form of a statement, its value names, and its location."""
        if name[0] in "#!{":
            return self._definition(name, text), [], ""
        location = ""
        if text[-1] == ")" and "loc" in text:
            text, location = _split_location(text)
        parts = self._split_values(text)
        fragments = tuple(parts[::2])
        if form := self._by_fragments.get(fragments):
            return form, parts[1::2], location
        names = parts[1::2]
        if '"' in text or VERBATIM_MARK in text:
            values = [found for found in re.finditer(f"{INERT}|{self._value_pattern}", text) if found[0][0] == "%"]
            if len(values) != len(names):
                starts, ends = [value.start() for value in values], [value.end() for value in values]
                template = VALUE_MARK.join(text[a:b] for a, b in zip([0, *ends], [*starts, len(text)], strict=True))
                return self.form(_tidy(template)), [value[0] for value in values], location
        form = self._by_fragments[fragments] = self.form(_tidy(VALUE_MARK.join(fragments)))
        return form, names, location

    def form(self, template: str) -> Form:
        if (form := self._by_template.get(template)) is None:
            form = self._by_template[template] = self._variants.form(template)
            if KEEP in template or "^" in template:
                _read_marks(form)
            if form.name == "torch.operator" and (wrapped := re.search(_WRAPPED_NAME, template)):
                form.wrapped_name = wrapped[1]
        return form

    def why_misread(self, form: Form) -> str:
        """Why an op that has a definition is not understood in this form."""
        spec = self.dialects.find(form.name)
        if spec is None or Trait.FROM_FILE not in spec.traits:
            return "this spelling of it is not known"
        if form.region_count:
            return "it has a region"
        # Allowing any number of results, and memrefs, lets the text be read far enough to say what is wrong.
        trial = Form(form.template, spec._replace(results=sys.maxsize, traits=spec.traits | {Trait.ALIASES}))
        trial.is_generic = form.template[0] == '"'
        items = parse_phrase(form.template, self.aliases, len(_SPLIT_OP_NAME(form.template, 1)[1]))
        if items is None or not understand(trial, items, self.types):
            return "it is not written in a 'syntax' that the dialect file declares for it"
        trial.spec = spec
        if any(map(is_buffer, trial.operand_types)) and Trait.ALIASES not in spec.traits:
            return "it works on memrefs"
        return why_unaccounted(trial) or "it does not have one name and one type for each result"

    def read_type(self, text: str) -> Type:
        return self.types.read_text(text, self.aliases)

    def _definition(self, name: str, text: str) -> Form:
        if name != METADATA:
            text = _tidy(text)
            if not (value := text.partition("=")[2].strip()):
                raise MalformedError(f"the alias '{name}' has no value")
            if not self.aliases.define(name, value):
                raise MalformedError(f"the alias '{name}' is defined twice")
        return definition(name, text)

    def _new_form(self, template: str) -> Form:
        written = _SPLIT_OP_NAME(template, 1)[1]
        name, is_generic = written.strip('"'), written[0] == '"'
        specs = [_LABEL] if written[0] == "^" else self.dialects.specs_of(name)
        candidates = [spec for spec in specs if _may_apply(spec, template, is_generic)]
        if is_generic:
            candidates.append(OpSpec(name, Role.OPAQUE))  # its types can be read all the same
        items = parse_phrase(template, self.aliases, len(written)) if candidates else None
        form = self._understood(template, candidates, items, is_generic) or _opaque(template, name)
        if written[0] == "^":
            form.name = name
        if specs and form.role is Role.OPAQUE and not specs[-1].when:
            form.misread = specs[0].role
            self.has_misread_casts |= form.misread in CAST_ROLES
        return form

    def _understood(
        self, template: str, candidates: list[OpSpec], items: list[Item] | None, is_generic: bool
    ) -> Form | None:
        said = _words_and_scalars(items or ()) if any(spec.when for spec in candidates) else set()
        for spec in candidates if items is not None else ():
            if spec.when and said.isdisjoint(spec.when.split()):
                continue
            form = Form(template, spec)
            form.is_generic = is_generic
            if understand(form, items or (), self.types) and _fits_its_definition(form):
                return form
        return None


def definition(name: str, text: str) -> Form:
    """The form of an alias or of the metadata."""
    form = Form(text, _ALIAS_OR_METADATA)
    form.name = name
    form.role = Role.DEFINITION
    return form


def _read_marks(form: Form) -> None:
    """Find `castopt.keep` and the labels, which count even in an op that is not understood."""
    after_name = _SPLIT_OP_NAME(form.template, 1)[2]
    bare = re.sub(INERT, lambda inert: KEEP if inert[0] == f'"{KEEP}"' else "", after_name)
    form.is_kept = re.search(rf"[{{,]\s*{re.escape(KEEP)}\s*(?:[,}}]|=)", bare) is not None
    form.labels = re.findall(r"\^[\w$.-]+", bare)


def _may_apply(spec: OpSpec, template: str, is_generic: bool) -> bool:
    """Whether a definition can apply to this text. The generic form may hide the operand order or add a body."""
    if not is_generic:
        return True
    if Trait.FUSED in spec.traits or (any("%dest" in pattern for pattern in spec.syntax) and spec.destination is None):
        return False
    if Trait.STRUCTURED in spec.traits and not spec.when:
        return True  # its body follows from its name: see `Operation.has_implied_body`
    if Trait.CONVERGENT in spec.traits and spec.when:
        return True  # A reduction over threads that names its operation has an empty region.
    has_implied_body = bool(spec.when) or spec.role not in (Role.FUNCTION, Role.OTHER)
    return Trait.OPEN_REGIONS in spec.traits or not has_implied_body or REGION_MARK not in template


def _words_and_scalars(items: Sequence[Item]) -> set[str]:
    parts = (part for item in items for part in item.resolved().walk())
    return {*words(items), *(part.head for part in parts if part.type == "SCALAR")}


def _fits_its_definition(form: Form) -> bool:
    if Trait.FROM_FILE in form.traits:
        return why_unaccounted(form) is None
    if form.role in _WITH_LISTED_ATTRIBUTES and form.spec.attributes != "*":
        listed = (*form.spec.attributes.split(), "operandSegmentSizes")
        keys = (key.removeprefix("torch.onnx.") for key in form.attributes)  # these were inherent before the import
        if any("." not in key and key not in listed for key in keys):
            return False
    if not all(map(is_none_type, (form.operand_types[at] for at in form.spec.absent if at < len(form.operand_types)))):
        return False
    if any(at >= len(form.operand_types) or is_none_type(form.operand_types[at]) for at in form.spec.present):
        return False
    if Trait.UNIFORM in form.traits and _mixes_types(form):
        return False
    if accumulator_attribute(form) and accumulator_format(form) is None:
        return False
    if form.role is Role.CAST:
        return fits_definition(form)
    is_ordered = bool(integer(form.attributes.get("ordering", ())))
    return not (Trait.ACCESSES in form.traits and is_ordered)


def _mixes_types(form: Form) -> bool:
    data = [form.operand_types[at] for at in form.data] or form.operand_types[:1]
    return len({type_.scalar for type_ in (*data, *(form.result_types or ())[:1]) if type_}) > 1


def _opaque(template: str, name: str) -> Form:
    form = Form(template, OpSpec(name, Role.OPAQUE))
    bare = re.sub(INERT, "", template) if '"' in template or VERBATIM_MARK in template else template
    _check_brackets(bare)
    assigned: list[int] = []
    for slot, following in reversed(list(enumerate(bare.split(VALUE_MARK)[1:]))):
        after = following.lstrip(": 0123456789")
        if (after[:1] == "=" and after[:2] != "==") or (after.strip() == "," and assigned[-1:] == [slot + 1]):
            assigned.append(slot)
    form.assigned = assigned
    form.may_bind = bool(form.region_count or assigned or re.search(_BINDERS, bare)) or _has_signature(bare)
    return form


def _has_signature(text: str) -> bool:
    """Whether `(... %a: T` follows a symbol or angle brackets, as in `@f<N: i32>(in %a: i1)`."""
    start = re.search(r"@|> ?\(", text)
    arguments = text[start.start() :].partition("(")[2] if start else ""
    return re.search(f"{VALUE_MARK} *:", arguments) is not None


def _check_brackets(text: str) -> None:
    """Checks that brackets pair up, since the scanner does not tell their kinds apart within one line."""
    opened: list[str] = []
    for bracket in re.findall(r"[()[\]{}]", text):
        if bracket in "([{":
            opened.append(bracket)
        elif opened and (opener := opened.pop()) + bracket not in ("()", "[]", "{}"):
            raise MalformedError(f"a '{opener}' in this op is closed by '{bracket}'")


def _tidy(text: str) -> str:
    """Replaces each run of white space outside strings by one space. A line break, which ends a `//`, is kept."""
    return re.sub(rf"({INERT})|\s*(\n)\s*|\s\s+|[^\S ]", lambda found: found[1] or found[2] or " ", text)


def _split_location(text: str) -> tuple[str, str]:
    """The text before a final `loc(...)`, and the location."""
    depth, start = 0, -1
    for found in re.finditer(rf"{INERT}|(?<![\w$.%@#])loc ?\(|[()]", text):
        if found[0].endswith("(") and found[0][0] != VERBATIM_MARK:
            if depth == 0:
                start = found.start() if found[0] != "(" else -1
            depth += 1
        depth -= found[0] == ")"
    if start <= 0 or "//" in re.sub(INERT, lambda inert: "" if inert[0][0] == '"' else "//", text[start:]):
        return text, ""
    before = text[:start]
    return before.rstrip(" "), " " + _tidy(text[start:])
