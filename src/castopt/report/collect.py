"""Compares a module with its input, cast by cast."""

from __future__ import annotations

from itertools import islice

from castopt.analysis.cache import Analyses
from castopt.analysis.cost import Costs, Count
from castopt.diagnostics import Diagnostic, Source
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import Kept
from castopt.ir.spec import CAST_ROLES, Role
from castopt.pipeline import Run
from castopt.report.arguments import PublicArguments
from castopt.report.extremes import lost_numbers
from castopt.report.hints import BY_CALLER, PROMOTION, Hints
from castopt.report.origins import layer, python_line
from castopt.report.ranking import remedy_for
from castopt.report.reasons import Reasons
from castopt.report.remark import ArgumentChange, FileReport, Neighbour, Remark, Survivor, Tally, UnknownOp, merge
from castopt.semantics.formats import format_of
from castopt.syntax.parser import ParsedModule

_USERS_SHOWN = 8
_CALLER_COULD_CAST = Kept("caller-could-cast", "the argument is only ever cast, so the caller could do that once")


class Collector:
    """Looks at a module before the passes, and reports on it after them."""

    def __init__(self, module: ParsedModule, ranks: bool = False) -> None:
        """With `ranks`, it also finds what would remove each cast that stays, which takes one more trial run."""
        source, casts, analyses = module.source, _casts(module), Analyses(module.ops)
        self._ranks = ranks
        self._described = {op: _described(op, module)._replace(note=lost_numbers(op, analyses, module)) for op in casts}
        self._tallies = [_tally(op, analyses.costs, is_before=True) for op in casts]
        self._unknown = [
            UnknownOp(op.name, 1, source.locate(op.start)) for op in module.ops() if op.role is Role.OPAQUE
        ]
        self._arguments = PublicArguments(analyses)

    def report(self, run: Run) -> FileReport:
        """The trial runs edit the module, so it must have been printed."""
        name, casts, costs = run.module.source.name, _casts(run.module), Costs()
        after = [_tally(op, costs, is_before=False) for op in casts]
        changes = self._arguments.changes()
        remarks = self._of_erased_casts(run, changes) + _of_generics(run)
        reasons = Reasons(run)
        staying = [(op, self._staying(op, run), reasons.explain(op)) for op in casts]
        hints = Hints(run, (op.start for op in casts if op.spans))
        promoted = hints.removed_by(PROMOTION) if self._ranks else set()
        survivors = []
        for (op, remark, explanation), tally in zip(staying, after, strict=True):
            hint = hints.passes.get(op.start) if op.spans else None
            kept = explanation.best(hints.kept)
            kept = _CALLER_COULD_CAST if hint == BY_CALLER and kept.code == "needed" else kept
            measured = remark._replace(hint=hint, bytes=tally.bytes_after + tally.estimated_after)
            remarks.append(_with_reason(measured, kept, op, run.module.source))
            remedy = remedy_for(remarks[-1], bool(op.spans) and op.start in promoted)
            survivors.append(Survivor(tally.kind, remarks[-1], remedy))
        remarks.sort(key=lambda remark: remark.location)
        found = FileReport(name, remarks, self._tallies + after, self._unknown, [])
        return merge(name, [found._replace(arguments=tuple(changes.values()), survivors=tuple(survivors))])

    def _of_erased_casts(self, run: Run, changes: dict[Value, ArgumentChange]) -> list[Remark]:
        remarks = []
        for op, remark in self._described.items():
            if op.erased:
                rule, argument = run.history.removed[op], self._arguments.cast_by(op)
                note = changes[argument].message if argument and argument in changes else remark.note
                remarks.append(remark._replace(outcome="removed", rule=rule.name, exact=rule.is_exact, note=note))
        return remarks

    def _staying(self, op: Operation, run: Run) -> Remark:
        remark = self._described.get(op) or _described(op, run.module)
        if (changer := run.history.changed.get(op)) is None:
            return remark
        return remark._replace(outcome="rewritten" if op.spans else "added", rule=changer.name, exact=changer.is_exact)


def remarks_on(run: Run) -> list[Remark]:
    """Leaves the module as it is, by doing all again on a copy."""
    copy = Run(run.module.as_read(), run.history.limit)
    collector = Collector(copy.module)
    for step in run.steps:
        copy.apply(step)
    return collector.report(copy).remarks


def _casts(module: ParsedModule) -> list[Operation]:
    return [op for op in module.ops() if op.role in CAST_ROLES]


def _of_generics(run: Run) -> list[Remark]:
    """Those that did not become a matmul."""
    generics = ((op, kept) for op, kept in run.history.kept.items() if op.role is Role.GENERIC and not op.erased)
    return [_with_reason(_described(op, run.module), kept, op, run.module.source) for op, kept in generics]


def _with_reason(remark: Remark, kept: Kept, op: Operation, source: Source) -> Remark:
    blocker = _neighbour(kept.blocker, source) if kept.blocker and kept.blocker.start != op.start else None
    return remark._replace(code=kept.code, reason=kept.reason, blocker=blocker)


def _described(op: Operation, module: ParsedModule) -> Remark:
    source, aliases = module.source, module.forms.aliases
    place = source.diagnostic("remark", op.start, "")
    operands, results = op.operands[:1] if op.role is Role.CAST else op.operands, op.results
    if op.role is Role.GENERIC:
        operands, results = op.operands[: op.form.input_count], op.operands[op.form.input_count :]
    maker = operands[0].owner if operands else None
    users = dict.fromkeys(user for result in op.results for user, _ in islice(result.uses, _USERS_SHOWN))
    return Remark(
        place.location,
        op.name,
        ", ".join(str(value.type) for value in operands) or "()",
        ", ".join(str(value.type) for value in results) or "()",
        "kept",
        producer=_neighbour(maker, source) if maker else None,
        users=tuple(_neighbour(user, source) for user in users),
        source_line=place.source_line,
        layer=layer(op, aliases),
        python_line=python_line(op, aliases),
    )


def _neighbour(op: Operation, source: Source) -> Neighbour:
    return Neighbour(op.name, source.locate(op.start))


def _kind(op: Operation) -> str:
    if op.role is not Role.CAST:
        return op.name
    return f"{op.name} {op.operands[0].known_type.scalar} to {op.result.known_type.scalar}"


def _tally(op: Operation, costs: Costs, is_before: bool) -> Tally:
    """With the bytes that a number cast reads each time that its function runs."""
    number = format_of(op.operands[0].type) if op.role is Role.CAST else None
    count = costs.elements(op.operands[0], op.block) if number else Count(0)
    size = (count.number * ((number and number.width) or 64) + 7) // 8
    static, uncounted, estimated = (size, 0, 0) if count.is_exact else (0, 1, size)
    if is_before:
        return Tally(_kind(op), before=1, bytes_before=static, uncounted_before=uncounted, estimated_before=estimated)
    return Tally(_kind(op), after=1, bytes_after=static, uncounted_after=uncounted, estimated_after=estimated)


def unknown_neighbours(module: ParsedModule) -> list[Diagnostic]:
    """An error for each op that is not understood and is a cast, makes a cast's operand or uses its result."""
    found: dict[Operation, str] = {}
    for op in module.ops():
        if op.form.misread in CAST_ROLES:
            found[op] = "is a cast"
        elif op.role in CAST_ROLES:
            near = [*(value.op for value in op.operands[:1]), *(user for value in op.results for user in value.users())]
            place = module.source.locate(op.start)
            for other in near:
                if other and other.role is Role.OPAQUE:
                    found.setdefault(other, f"is next to the cast at line {place.line}")
    return [
        module.source.diagnostic("error", op.start, f"'{op.name}' is not understood, and {relation} (--strict)")
        for op, relation in sorted(found.items(), key=lambda entry: entry[0].start)
    ]
