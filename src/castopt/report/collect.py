"""Compares a module with its input, cast by cast."""

from __future__ import annotations

from itertools import islice

from castopt.analysis.cache import Analyses
from castopt.analysis.cost import Costs, Count
from castopt.analysis.origins import MOVES, is_parameter
from castopt.diagnostics import Source
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import MatchFailure
from castopt.ir.spec import CAST_ROLES, Role, Trait
from castopt.pipeline import Run
from castopt.report.extremes import lost_numbers
from castopt.report.hints import Hints
from castopt.report.names import Names
from castopt.report.reasons import Reasons
from castopt.report.remark import ArgumentChange, FileReport, Neighbour, Remark, Survivor, Tally, UnknownOp, merge
from castopt.report.unknown import is_understood, may_be_cast, why_not_understood
from castopt.rewrite.history import NamedRule
from castopt.rewrite.rule import effect_of
from castopt.semantics.formats import format_of
from castopt.syntax.locations import origin, python_line
from castopt.syntax.parser import ParsedModule
from castopt.syntax.symbols import symbols_in

_USERS_SHOWN = 8
_Argument = tuple[int, int]  # the offset of its function, and its position


class Collector:
    """Looks at a module as it was read, and reports on it after the passes.

    An op is known by its offset in the source, so the passes may run on another copy of the module.
    """

    def __init__(self, module: ParsedModule) -> None:
        source, casts, analyses = module.source, _casts(module), Analyses(module)
        names = Names(analyses)
        self._described = {
            op.start: _described(op, module, names)._replace(note=lost_numbers(op, analyses, module)) for op in casts
        }
        self._tallies = [_tally(op, analyses.costs, is_before=True) for op in casts]
        unknown = {op: why_not_understood(op, module) for op in module.ops() if not is_understood(op)}
        self._unknown = [
            UnknownOp(op.name, 1, source.locate(op.start), why, int(may_be_cast(op))) for op, why in unknown.items()
        ]
        self._uncounted = {
            op.start: _of_unknown_cast(op, why, module, names) for op, why in unknown.items() if may_be_cast(op)
        }
        self._arguments = _public_arguments(analyses)
        origins = {op.start: analyses.flow(MOVES).origin(op.operands[0]) for op in casts if op.role is Role.CAST}
        self._cast_arguments = {start: _key(value) for start, value in origins.items() if value and is_parameter(value)}

    def report(self, run: Run) -> FileReport:
        source, casts, analyses = run.module.source, _casts(run.module), Analyses(run.module)
        after = [_tally(op, analyses.costs, is_before=False) for op in casts]
        changes = {
            key: self._arguments[key]._replace(after=argument.before)
            for key, argument in _public_arguments(analyses).items()
            if argument.before != self._arguments[key].before
        }
        names = Names(analyses)
        remarks = self._of_the_input(run, changes) + _of_generics(run, names) + kept_wide(run, names)
        hints = Hints(run, casts, analyses)
        reasons, survivors = Reasons(run, hints, analyses), []
        for op, tally in zip(casts, after, strict=True):
            size = tally.bytes_after + tally.estimated_after
            remark = self._staying(op, run, names)._replace(hint=hints.passes.get(op) if op.spans else None, bytes=size)
            survivors.append(Survivor(tally.kind, _with_reason(remark, reasons.explain(op), op, source)))
        remarks += [survivor.remark for survivor in survivors]
        remarks.sort(key=lambda remark: remark.location)
        found = FileReport(source.name, remarks, self._tallies + after, self._unknown, [])
        return merge(source.name, [found._replace(arguments=tuple(changes.values()), survivors=tuple(survivors))])

    def _of_the_input(self, run: Run, changes: dict[_Argument, ArgumentChange]) -> list[Remark]:
        """The remarks on the casts that were erased, and on the possible casts that were not."""
        erased = {op.start: rule for op, rule in run.history.removed.items() if op.spans}
        remarks = [remark for start, remark in self._uncounted.items() if start not in erased]
        for start, remark in self._described.items():
            if rule := erased.get(start):
                argument = self._cast_arguments.get(start)
                note = changes[argument].message if argument in changes else remark.note
                remarks.append(_by(rule, remark)._replace(outcome="removed", note=note))
        return remarks

    def _staying(self, op: Operation, run: Run, names: Names) -> Remark:
        remark = (self._described.get(op.start) if op.spans else None) or _described(op, run.module, names)
        if (changer := run.history.changed.get(op)) is None:
            return remark
        return _by(changer, remark)._replace(outcome="rewritten" if op.spans else "added")


def _by(rule: NamedRule, remark: Remark) -> Remark:
    return remark._replace(rule=rule.name, exact=rule.is_exact, effect=effect_of(rule))


def _public_arguments(analyses: Analyses) -> dict[_Argument, ArgumentChange]:
    """Each argument of a public function, with its present type as both the old and the new one."""
    arguments = {}
    for op in analyses.ops():
        is_defined = op.role is Role.FUNCTION and op.regions and op.regions[0].blocks
        if is_defined and (symbol := analyses.symbols.of(op)) and not symbol.is_private:
            name = symbols_in(op.form)[0].decode(errors="replace")
            for value in filter(is_parameter, op.body.arguments):
                arguments[_key(value)] = ArgumentChange(name, value.index, value.name, str(value.type), str(value.type))
    return arguments


def _key(argument: Value) -> _Argument:
    assert argument.owner is not None
    return argument.owner.start, argument.index


def _casts(module: ParsedModule) -> list[Operation]:
    """The body that a converting `linalg.copy` has in generic form is part of that cast."""
    return [op for op in module.ops() if op.role in CAST_ROLES and not (op.parent and op.parent.role is Role.CAST)]


def _of_unknown_cast(op: Operation, why: str, module: ParsedModule, names: Names) -> Remark:
    return _described(op, module, names)._replace(code="unknown-cast", reason=f"it is not understood, as {why}")


def _of_generics(run: Run, names: Names) -> list[Remark]:
    """The remarks on the generics that did not become a matmul."""
    generics = (
        (op, failure) for op, failure in run.history.failures.items() if op.role is Role.GENERIC and not op.erased
    )
    return [_with_reason(_described(op, run.module, names), failure, op, run.module.source) for op, failure in generics]


def kept_wide(run: Run, names: Names) -> list[Remark]:
    """The remarks on the ops and weights that demotion left as they were."""
    kept = ((op, failure) for op, failure in run.history.kept_wide.items() if not op.erased)
    return [_with_reason(_described(op, run.module, names), failure, op, run.module.source) for op, failure in kept]


def _with_reason(remark: Remark, failure: MatchFailure, op: Operation, source: Source) -> Remark:
    blocker = _neighbour(failure.blocker, source) if failure.blocker and failure.blocker.start != op.start else None
    return remark._replace(code=failure.code, reason=failure.reason, blocker=blocker)


def _described(op: Operation, module: ParsedModule, names: Names) -> Remark:
    source, aliases = module.source, module.forms.aliases
    place = source.diagnostic("remark", op.start, "")
    operands, results = op.operands if op.role is Role.UNREALIZED_CAST else op.operands[:1], op.results
    if op.has(Trait.STRUCTURED):
        operands, results = op.operands[: op.form.input_count], op.operands[op.form.input_count :]
    defining_op = operands[0].owner if operands else None
    users = dict.fromkeys(user for result in op.results for user, _ in islice(result.uses, _USERS_SHOWN))
    return Remark(
        place.location,
        op.name,
        ", ".join(str(value.type or "?") for value in operands) or "()",
        ", ".join(str(value.type or "?") for value in results) or "()",
        "kept",
        producer=_neighbour(defining_op, source) if defining_op else None,
        users=tuple(_neighbour(user, source) for user in users),
        source_line=place.source_line,
        layer=names.layer(op),
        python_line=python_line(op, aliases),
        origin=origin(op, aliases),
    )


def _neighbour(op: Operation, source: Source) -> Neighbour:
    return Neighbour(op.name, source.locate(op.start))


def _kind(op: Operation) -> str:
    if op.role is not Role.CAST:
        return op.name
    source = op.operands[0].type  # Some of ROCDL's conversions do not state it.
    return f"{op.name} {source.scalar if source else '?'} to {op.result.known_type.scalar}"


def _tally(op: Operation, costs: Costs, is_before: bool) -> Tally:
    """The tally of one cast, with the bytes that a number cast reads each time that its function runs."""
    number = format_of(op.operands[0].type) if op.role is Role.CAST else None
    count = costs.elements(op.operands[0], op.block) if number else Count(0)
    size = (count.number * ((number and number.width) or 64) + 7) // 8
    static, uncounted, estimated = (size, 0, 0) if count.is_exact else (0, 1, size)
    if is_before:
        return Tally(_kind(op), before=1, bytes_before=static, uncounted_before=uncounted, estimated_before=estimated)
    return Tally(_kind(op), after=1, bytes_after=static, uncounted_after=uncounted, estimated_after=estimated)
