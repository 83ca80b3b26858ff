"""Verifies what a pass has touched. If any of it is invalid, that is an internal error and nothing is written."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.edges import Edge
from castopt.analysis.ops.affine import affine_user, is_surely_no_symbol
from castopt.diagnostics import InputError, Source
from castopt.dialects import targets
from castopt.dialects.casts import conversion_of
from castopt.dialects.legality import may_produce, takes
from castopt.ir.core import OpaqueUse, Operation, Use, Value
from castopt.ir.dominance import Visibility
from castopt.ir.form import Form
from castopt.ir.reasons import Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Pointer, Shaped, Type, has_symbols, surely_differ
from castopt.rewrite.history import NamedRule
from castopt.semantics.formats import format_of
from castopt.syntax.parser import ParsedModule
from castopt.syntax.verifier import verify

Fault = tuple[Operation, NamedRule, str]

_LONGEST_BYPASS = 16


class Touched:
    """What a pass has edited, each with the last rule that did."""

    def __init__(self) -> None:
        self.ops: dict[Operation, NamedRule] = {}
        self.erased: dict[Operation, NamedRule] = {}
        self.values: dict[Value, NamedRule] = {}  # values that are new, or have a new type
        self.uses: dict[Use, Type | None] = {}  # operands whose type has changed, each with its old type
        self.forms: dict[Operation, Form | None] = {}  # the old form of each op with a new text; None for a new op
        self.had_no_symbol: set[Use] = set()  # operands that were no affine symbol before, and so need not be one
        self.bypassed: dict[Operation, NamedRule] = {}  # protected ops that a use no longer goes through

    def note_new_operand(self, old: Value, new: Value, rule: NamedRule) -> None:
        """Records a protected op that lies between `new` and `old`. By the end of the pass, that path may be gone."""
        guard = None
        for _ in range(_LONGEST_BYPASS):
            op = old.op
            if op is None or not op.operands or len(op.data) > 1:
                return
            guard = op if op.is_protected else guard
            old = op.operands[op.data[0] if op.data else 0]
            if old is new and guard:
                self.bypassed[guard] = rule


def check(touched: Touched, analyses: Analyses, module: ParsedModule, target: str) -> None:
    try:
        _check_edits(touched, analyses, module.source, target)
    except InputError:
        _check_input(module.as_read())
        raise


def _check_input(module: ParsedModule) -> None:
    """Reports a dominance error in the input, which the parser checks only in part, so that no rule is blamed."""
    for op, value in _unreachable_uses(module.ops()):
        raise module.source.error(op.start, f"the definition of {value.name} does not dominate this use") from None


def _check_edits(touched: Touched, analyses: Analyses, source: Source, target: str) -> None:
    alive = {op: rule for op, rule in touched.ops.items() if not op.erased}
    for faults in (
        _dangling(touched),
        _unreachable(alive),
        _mistyped(alive, touched),
        _illegal(touched, analyses),
        _unprotected(touched),
        _unreadable(alive, source),
        _not_affine(alive, touched),
        _not_run(touched, analyses, target),
    ):
        for op, rule, fault in faults:
            raise source.error(op.start, _message(rule, fault))
    for op, rule in alive.items():
        try:
            verify([op], source)
        except InputError as error:
            raise InputError(error.diagnostic._replace(message=_message(rule, error.diagnostic.message))) from None


def _message(rule: NamedRule, fault: str) -> str:
    return f"internal error: the rule {rule.name} made invalid IR: {fault}; --disable-rule={rule.name} avoids it"


def _dangling(touched: Touched) -> Iterator[Fault]:
    for op, rule in touched.erased.items():
        arguments = [value for region in op.regions for block in region.blocks for value in block.arguments]
        for value in (*op.results, *arguments):
            for user, _ in value.uses:
                yield user, rule, f"'{user.name}' uses {value.name}, which is erased"


def _unreachable(alive: dict[Operation, NamedRule]) -> Iterator[Fault]:
    for op, value in _unreachable_uses(alive):
        yield op, alive[op], f"'{op.name}' uses {value.name} where that name does not stand for it"


def _unreachable_uses(ops: Iterable[Operation]) -> Iterator[tuple[Operation, Value]]:
    visibility = Visibility()
    for op in ops:
        for value in op.operands:
            # A value that unknown text may define cannot be checked, and rules give it no use that is any worse.
            if value.opaque_use is not OpaqueUse.MAY_DEFINE and not visibility.is_visible(value, op):
                yield op, value


def _mistyped(alive: dict[Operation, NamedRule], touched: Touched) -> Iterator[Fault]:
    for op, rule in alive.items():
        form = op.form
        for index, value in enumerate(op.operands):
            if touched.uses.get((op, index), value.type) != value.type and not op.states_type_of(index):
                yield op, rule, f"'{op.name}' does not state the new type of {value.name}"
        arguments = (
            op.block.arguments if op.block.label is op else op.body.arguments if form.bindings and op.regions else []
        )
        for value, stated in (*zip(op.results, form.result_types or ()), *zip(arguments, form.argument_types)):
            if stated and value.type and surely_differ(stated, value.type):
                yield op, rule, f"'{op.name}' states {stated} for {value.name}, whose type is {value.type}"


def _illegal(touched: Touched, analyses: Analyses) -> Iterator[Fault]:
    seen: set[Value | Use] = set()  # the sources and targets of the edges checked so far

    def disagreements(edge: Edge | None) -> Iterator[str]:
        if edge:
            seen.update(edge.targets, edge.sources)
            yield from _disagreements(edge)

    for value, rule in touched.values.items():
        op = value.owner
        if op is None or op.erased:
            continue
        if value.op and (fault := _outside_definition(op, value)):
            yield op, rule, fault
        if fault := _outside_type(op, value.type):
            yield op, rule, fault
        if value not in seen:
            yield from ((op, rule, fault) for fault in disagreements(analyses.edges.into(value)))
    for op, index in touched.uses:
        if not op.erased and index < len(op.operands) and (op, index) not in seen:
            yield from ((op, touched.ops[op], fault) for fault in disagreements(analyses.edges.taking((op, index))))


_WITH_LISTED_TYPES = (Role.CAST, Role.CONSTANT, Role.VIEW, Role.COMMUTING, Role.ARITHMETIC, Role.SUM, Role.CONTRACTION)


def _outside_definition(op: Operation, value: Value) -> str | None:
    if op.role is Role.OPAQUE:
        # A named op that replaces a generic takes over its attributes, even unknown ones.
        return None if op.replaces and op.form.misread is Role.CONTRACTION else f"'{op.name}' is no longer understood"
    if op.role is Role.CONTRACTION:
        is_legal = may_produce(op, value.type)
    else:
        is_legal = op.role not in _WITH_LISTED_TYPES or format_of(value.type) is None or takes(op.spec, value.type)
    return None if is_legal else f"'{op.name}' does not take {value.known_type.scalar}"


def _disagreements(edge: Edge) -> Iterator[str]:
    values = [*edge.targets, *(op.operands[index] for op, index in (*edge.sources, *edge.unread_inits))]
    types = [value.type for value in values if value.type and not isinstance(value.type, Pointer)]
    for type_ in types[1:]:
        if surely_differ(type_.scalar, types[0].scalar):
            yield f"'{edge.op.name}' forwards {type_} as {types[0]}"


def _outside_type(op: Operation, type_: Type | None) -> str | None:
    """Finds an encoding or a layout that no longer fits its type or its op."""
    if not isinstance(type_, Shaped):
        return None
    named, number = type_.container.named_element, format_of(type_)
    if named and number and named != number.name:
        return f"the encoding of {type_} is one for {named}"
    if op.role is Role.ALLOC and has_symbols(type_) and not op.operands:
        return f"'{op.name}' has no operands for the symbols of {type_}"
    return None


def _unprotected(touched: Touched) -> Iterator[Fault]:
    """Finds protected ops that were changed, erased or bypassed. Only their operands may be replaced."""
    for op, rule in touched.bypassed.items():
        yield op, rule, f"a use skips '{op.name}', which castopt.keep protects"
    for op in (*touched.erased, *touched.forms):
        before = touched.forms.get(op)
        if op.is_protected or (before and before.is_kept):
            rule = touched.erased.get(op) or touched.ops[op]
            yield op, rule, f"'{op.name}' is {'erased' if op.erased else 'changed'}, though castopt.keep protects it"


def _unreadable(alive: dict[Operation, NamedRule], source: Source) -> Iterator[Fault]:
    for op, rule in alive.items():
        for name in op.names if op.needs_plain_names else ():
            if "#" in name and not any(name in source.text[start:end] for start, end in op.spans):
                yield op, rule, f"MLIR cannot read {name} in '{op.name}'"


def _not_affine(alive: dict[Operation, NamedRule], touched: Touched) -> Iterator[Fault]:
    for op, rule in alive.items():
        for index, value in enumerate(op.operands):
            is_new_fault = is_surely_no_symbol(value) and (op, index) not in touched.had_no_symbol
            if is_new_fault and (user := affine_user([(op, index)])):
                yield user, rule, f"'{user.name}' depends on {value.name}, which is no affine symbol or dimension"


def _not_run(touched: Touched, analyses: Analyses, target: str) -> Iterator[Fault]:
    """Finds new ops that the target is not known to run, unless the input had that op on the same element types."""
    earlier: set[Hashable] | None = None
    for op, before in touched.forms.items():
        if op.erased or (failure := _why_not_run(op, before, target)) is None:
            continue
        if earlier is None:
            forms = {touched.forms.get(other, other.form) for other in (*analyses.ops(), *touched.erased)}
            earlier = {_elements_of(form) for form in forms if form}
        if _elements_of(op.form) not in earlier:
            yield op, touched.ops[op], failure.reason


def _why_not_run(op: Operation, before: Form | None, target: str) -> Outcome:
    if conversion := conversion_of(op.form):
        return targets.why_not_cast(op.spec, conversion, op, target)
    if op.role is Role.CAST or op.role not in (*_WITH_LISTED_TYPES, Role.COMPARE):
        return None
    if op.role is not Role.CONTRACTION:
        type_ = op.operands[op.data[0] if op.data else 0].type if op.operands else None
        return targets.why_not_give(op, type_.scalar, target) if type_ and format_of(type_) else None
    if before is None or not op.results or op.result.type is None:
        return None  # A named op that replaces a generic computes in the types that the generic did.
    pairs = zip(before.operand_types[:2], op.form.operand_types)
    inputs = (
        targets.why_not_give(op, new.scalar, target) for old, new in pairs if old and new and old.scalar != new.scalar
    )
    return next(filter(None, inputs), None) or targets.why_not_accumulate(op, op.result.type.scalar, target)


def _elements_of(form: Form) -> Hashable:
    stated = (*form.operand_types, *(form.result_types or ()))
    return form.name, tuple(type_.scalar for type_ in stated if type_)
