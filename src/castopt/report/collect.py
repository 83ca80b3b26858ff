"""Compares a module with its input, cast by cast."""

from __future__ import annotations

from itertools import islice

from castopt.analysis.cost import Costs
from castopt.diagnostics import Diagnostic, Source
from castopt.ir.core import Operation
from castopt.ir.reasons import Kept
from castopt.ir.spec import CAST_ROLES, Role
from castopt.pipeline import Run
from castopt.report.hints import Hints
from castopt.report.reasons import Reasons
from castopt.report.remark import FileReport, Neighbour, Remark, Tally, UnknownOp, merge
from castopt.semantics.formats import format_of
from castopt.syntax.parser import ParsedModule

_USERS_SHOWN = 8


class Collector:
    """Looks at a module before the passes, and reports on it after them."""

    def __init__(self, module: ParsedModule, explains: bool = True) -> None:
        """Without `explains`, only the tallies, which need no trial runs of other passes."""
        source, casts = module.source, _casts(module)
        self._explains = explains
        self._described = {op: _described(op, source) for op in casts} if explains else {}
        self._tallies = [Tally(kind, 1, 0, size or 0, 0, int(size is None)) for kind, size in _measured(casts)]
        self._unknown = [
            UnknownOp(op.name, 1, source.locate(op.start)) for op in module.ops() if op.role is Role.OPAQUE
        ]

    def report(self, run: Run) -> FileReport:
        """The trial runs edit the module, so it must have been printed."""
        name, casts = run.module.source.name, _casts(run.module)
        after = [Tally(kind, 0, 1, 0, size or 0, 0, int(size is None)) for kind, size in _measured(casts)]
        remarks = self._remarks(run, casts) if self._explains else []
        return merge(name, [FileReport(name, remarks, self._tallies + after, self._unknown, [])])

    def _remarks(self, run: Run, casts: list[Operation]) -> list[Remark]:
        source, history, reasons = run.module.source, run.history, Reasons(run)
        remarks = [
            remark._replace(outcome="removed", rule=history.removed[op].name, exact=history.removed[op].is_exact)
            for op, remark in self._described.items()
            if op.erased
        ]
        for op, kept in history.kept.items():
            if op.role is Role.GENERIC and not op.erased:
                remarks.append(_with_reason(_described(op, source), kept, op, source))
        staying = [(op, self._staying(op, run), reasons.explain(op)) for op in casts]
        hints = Hints(run, (op.start for op in casts if op.spans))
        for op, remark, explanation in staying:
            hint = hints.passes.get(op.start) if op.spans else None
            remarks.append(_with_reason(remark._replace(hint=hint), explanation.best(hints.kept), op, source))
        return sorted(remarks, key=lambda remark: remark.location)

    def _staying(self, op: Operation, run: Run) -> Remark:
        remark = self._described.get(op) or _described(op, run.module.source)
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


def _measured(casts: list[Operation]) -> list[tuple[str, int | None]]:
    costs = Costs()
    return [(_kind(op), _bytes(op, costs)) for op in casts]


def _with_reason(remark: Remark, kept: Kept, op: Operation, source: Source) -> Remark:
    blocker = _neighbour(kept.blocker, source) if kept.blocker and kept.blocker.start != op.start else None
    return remark._replace(code=kept.code, reason=kept.reason, blocker=blocker)


def _described(op: Operation, source: Source) -> Remark:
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
    )


def _neighbour(op: Operation, source: Source) -> Neighbour:
    return Neighbour(op.name, source.locate(op.start))


def _kind(op: Operation) -> str:
    if op.role is not Role.CAST:
        return op.name
    return f"{op.name} {op.operands[0].known_type.scalar} to {op.result.known_type.scalar}"


def _bytes(op: Operation, costs: Costs) -> int | None:
    """What a number cast reads each time that its function runs. None if that is not static."""
    if op.role is not Role.CAST or (number := format_of(op.operands[0].type)) is None:
        return 0
    count = costs.elements(op.operands[0], op.block)
    return (count.number * (number.width or 64) + 7) // 8 if count.is_exact else None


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
