"""The ops that are not understood, and what is said about them."""

from __future__ import annotations

from castopt.diagnostics import Diagnostic
from castopt.dialects.casts import conversion_of
from castopt.ir.core import Operation
from castopt.ir.form import Form
from castopt.ir.spec import CAST_ROLES, Role, Trait
from castopt.ir.types import BOOL, Shaped, Type, is_buffer, is_quantized
from castopt.report.remark import from_origin
from castopt.semantics.formats import format_of
from castopt.syntax.locations import origin
from castopt.syntax.parser import ParsedModule

# A catch-all definition with one of these says more about its op than the types.
_PARTLY_KNOWN = (Trait.FLOAT_MATH, Trait.LOADS_GLOBAL)


def is_understood(op: Operation) -> bool:
    """Whether more than an op's types is known."""
    if _converts_a_buffer(op):
        return False
    if op.role is not Role.CAST and (op.has(Trait.CATCH_ALL) or op.has(Trait.READS_BITS)):
        return any(map(op.has, _PARTLY_KNOWN))
    return op.role is not Role.OPAQUE


def _converts_a_buffer(op: Operation) -> bool:
    """Whether a `linalg.copy`, or a `linalg.map` of one op, converts one buffer into another with no cast in a body."""
    is_copy = op.has(Trait.STRUCTURED) and op.role is Role.VIEW and op.spec.subscripts == "*"
    if op.results or op.regions or len(op.operands) != 2 or not (is_copy or op.name == "linalg.map"):
        return False
    source, target = (value.type for value in op.operands)
    return bool(source and target and is_buffer(source) and source.scalar != target.scalar)


def _is_catch_all(op: Operation) -> bool:
    return op.role is not Role.OPAQUE and not is_understood(op)


def why_not_understood(op: Operation, module: ParsedModule) -> str:
    if _converts_a_buffer(op):
        return "it converts one buffer into another"
    if op.role is not Role.OPAQUE:
        return "only its types are known"
    return module.forms.why_misread(op.form) if module.forms.knows(op.name) else "no definition fits it"


def may_be_cast(op: Operation) -> bool:
    """Whether an op that is not understood has the name of a cast, or gives its first operand another number type."""
    if op.form.misread in CAST_ROLES or _converts_a_buffer(op):
        return True
    if not op.operands or len(op.results) != 1 or op.regions or op.form.misread:
        return False
    source, target = op.operands[0].type, op.result.type
    if source is None or target is None or not (_holds_numbers(source) and _holds_numbers(target)):
        return False
    if target.scalar in (source.scalar, BOOL):  # an op that gives booleans is far more likely to be a test
        return False
    return _shape(source) == _shape(target) or op.has(Trait.READS_BITS)  # a bitcast may split or join elements


def _holds_numbers(type_: Type) -> bool:
    return format_of(type_) is not None or is_quantized(type_)


def _shape(type_: Type) -> object:
    return type_.shape if isinstance(type_, Shaped) else ()


def misread_diagnostics(module: ParsedModule) -> list[Diagnostic]:
    """A remark for each built-in cast that is not read, and a warning for each way in which a declared op is not."""
    declared = {spec.name for spec in module.forms.dialects.own_specs}
    remarks: list[Diagnostic] = []
    reasons: dict[Form, str | None] = {}
    groups: dict[tuple[str, str], list[Operation]] = {}
    for op in module.ops() if declared or module.forms.has_misread_casts else ():
        if op.name in declared:
            if op.form not in reasons:
                reasons[op.form] = _why_not_as_declared(op, module)
            if why := reasons[op.form]:
                groups.setdefault((op.name, why), []).append(op)
        elif op.form.misread in CAST_ROLES:
            remarks.append(_left_alone("remark", [op], why_not_understood(op, module), module))
    return remarks + [_left_alone("warning", ops, why, module) for (_, why), ops in groups.items()]


def _why_not_as_declared(op: Operation, module: ParsedModule) -> str | None:
    if op.role is Role.OPAQUE:
        return module.forms.why_misread(op.form)
    if op.role is Role.CAST and conversion_of(op.form) is None:
        source, target = op.operands[0].known_type, op.result.known_type
        return f"the dialect file does not declare it from {source.scalar} to {target.scalar}"
    return None


def _left_alone(severity: str, ops: list[Operation], why: str, module: ParsedModule) -> Diagnostic:
    more = f" (and {len(ops) - 1} more like it)" if len(ops) > 1 else ""
    return _diagnostic(severity, ops[0], f"is left alone: {why}{more}", module)


def _diagnostic(severity: str, op: Operation, predicate: str, module: ParsedModule) -> Diagnostic:
    place = from_origin(origin(op, module.forms.aliases))
    return module.source.diagnostic(severity, op.start, f"'{op.name}' {predicate}{place}")


def unknown_neighbours(module: ParsedModule) -> list[Diagnostic]:
    """An error for each misread cast, each catch-all op that may be a cast, and each opaque op next to a cast.

    Other catch-all ops pass, as ordinary models are full of them.
    """
    found: dict[Operation, str] = {}
    for op in module.ops():
        if op.form.misread in CAST_ROLES or (_is_catch_all(op) and may_be_cast(op)):
            found.setdefault(op, "is a cast" if op.form.misread else "may be a cast")
        elif op.role in CAST_ROLES:
            near = [*(value.op for value in op.operands[:1]), *(user for value in op.results for user in value.users())]
            place = module.source.locate(op.start)
            for other in near:
                if other and other.role is Role.OPAQUE and other.form.misread not in CAST_ROLES:
                    found.setdefault(other, f"is next to the cast at line {place.line}")
    return [
        _diagnostic("error", op, f"is not understood, and {relation} (--strict)", module)
        for op, relation in sorted(found.items(), key=lambda entry: entry[0].start)
    ]
