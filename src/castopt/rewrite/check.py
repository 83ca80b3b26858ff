"""The last line of defence: after a pass, all that it touched must be valid, or nothing is written."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.visibility import Visibility
from castopt.diagnostics import InputError, Source
from castopt.dialects.legality import may_produce, takes
from castopt.ir.core import Operation, Pin, Use, Value
from castopt.ir.spec import Role
from castopt.ir.types import Pointer, Type, surely_differ
from castopt.rewrite.history import NamedRule
from castopt.semantics.formats import format_of
from castopt.syntax.parser import ParsedModule
from castopt.syntax.verifier import verify

Fault = tuple[Operation, NamedRule, str]


class Touched:
    """What a pass has edited, each with the last rule that did."""

    def __init__(self) -> None:
        self.ops: dict[Operation, NamedRule] = {}
        self.erased: dict[Operation, NamedRule] = {}
        self.values: dict[Value, NamedRule] = {}  # that are new, or have a new type
        self.uses: dict[Use, Type | None] = {}  # whose type has changed, each with the one that it had


def check(touched: Touched, analyses: Analyses, module: ParsedModule) -> None:
    try:
        _check_edits(touched, analyses, module.source)
    except InputError:
        _check_input(module.as_read())
        raise


def _check_input(module: ParsedModule) -> None:
    """Reading leaves dominance unchecked, to be quick. A rule is not to blame for what follows from that."""
    for op, value in _unreachable_uses(module.ops()):
        raise module.source.error(op.start, f"the definition of {value.name} does not dominate this use") from None


def _check_edits(touched: Touched, analyses: Analyses, source: Source) -> None:
    alive = {op: rule for op, rule in touched.ops.items() if not op.erased}
    for faults in (_dangling(touched), _unreachable(alive), _mistyped(alive, touched), _illegal(touched, analyses)):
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
            # A pinned value is used in a way of its own already, and gets no new use that is any worse.
            if value.pin is not Pin.FROZEN and not visibility.is_visible(value, op):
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
    seen: set[Value | Use] = set()  # the ends of the transfers so far

    def disagreements(transfer: Transfer | None) -> Iterator[str]:
        if transfer:
            seen.update(transfer.targets, transfer.sources)
            yield from _disagreements(transfer)

    for value, rule in touched.values.items():
        op = value.owner
        if op is None or op.erased:
            continue
        if value.op and (fault := _outside_row(op, value)):
            yield op, rule, fault
        if value not in seen:
            yield from ((op, rule, fault) for fault in disagreements(analyses.transfers.into(value)))
    for op, index in touched.uses:
        if not op.erased and index < len(op.operands) and (op, index) not in seen:
            yield from ((op, touched.ops[op], fault) for fault in disagreements(analyses.transfers.taking((op, index))))


_WITH_LISTED_TYPES = (Role.CAST, Role.CONSTANT, Role.VIEW, Role.COMMUTING, Role.ARITHMETIC, Role.SUM, Role.CONTRACTION)


def _outside_row(op: Operation, value: Value) -> str | None:
    if op.role is Role.OPAQUE:
        # A named op in place of a generic takes over its attributes, whichever they are.
        return None if op.replaces and op.form.misread is Role.CONTRACTION else f"'{op.name}' is no longer understood"
    if op.role is Role.CONTRACTION:
        is_legal = may_produce(op, value.type)
    else:
        is_legal = op.role not in _WITH_LISTED_TYPES or format_of(value.type) is None or takes(op.spec, value.type)
    return None if is_legal else f"'{op.name}' does not take {value.known_type.scalar}"


def _disagreements(transfer: Transfer) -> Iterator[str]:
    values = [*transfer.targets, *(op.operands[index] for op, index in (*transfer.sources, *transfer.blanks))]
    types = [value.type for value in values if value.type and not isinstance(value.type, Pointer)]
    for type_ in types[1:]:
        if surely_differ(type_.scalar, types[0].scalar):
            yield f"'{transfer.op.name}' hands {type_} on as {types[0]}"
