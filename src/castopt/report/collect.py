"""Compares a module with its input, cast by cast."""

from __future__ import annotations

from castopt.analysis.cost import Costs
from castopt.diagnostics import Diagnostic, Source
from castopt.ir.core import Operation
from castopt.ir.spec import CAST_ROLES, Role
from castopt.pipeline import Run
from castopt.report.hints import Hints, reparsed
from castopt.report.reasons import Reasons
from castopt.report.remark import FileReport, Neighbour, Remark, Tally, UnknownOp, merge
from castopt.semantics.formats import format_of
from castopt.syntax.parser import ParsedModule

_USERS_SHOWN = 8


def collect(run: Run, explains: bool = True) -> FileReport:
    """Without `explains`, only the tallies, which need no trial runs of other passes."""
    module, source = run.module, run.module.source
    original = reparsed(module).ops()
    before, after = ([op for op in ops if op.role in CAST_ROLES] for ops in (original, module.ops()))
    costs = Costs()
    sizes = {op: _bytes(op, costs) for op in (*before, *after)}
    tallies = [
        Tally(_kind(op), before=1, bytes_before=sizes[op] or 0, uncounted_before=int(sizes[op] is None))
        for op in before
    ]
    tallies += [
        Tally(_kind(op), after=1, bytes_after=sizes[op] or 0, uncounted_after=int(sizes[op] is None)) for op in after
    ]
    unknown = [UnknownOp(op.name, 1, source.locate(op.start)) for op in original if op.role is Role.OPAQUE]
    remarks = _remarks(run, before, after) if explains else []
    return merge(source.name, [FileReport(source.name, remarks, tallies, unknown, [])])


def _remarks(run: Run, before: list[Operation], after: list[Operation]) -> list[Remark]:
    source, history = run.module.source, run.history
    removed = {op.start: rule for op, rule in history.removed.items() if op.spans}
    survivors = {op.start: op for op in after if op.spans}
    hints = Hints(run, set(survivors))
    reasons = Reasons(run, hints.kept)
    remarks = []
    for op in (*before, *(op for op in after if not op.spans)):
        remark = _described(op, source)
        survivor = survivors.get(op.start) if op.spans else op
        if survivor is None:
            rule = removed[op.start]
            remarks.append(remark._replace(outcome="removed", rule=rule.name, exact=rule.is_exact))
            continue
        if changer := history.changed.get(survivor):
            outcome = "rewritten" if op.spans else "added"
            remark = remark._replace(outcome=outcome, rule=changer.name, exact=changer.is_exact)
        code, reason, blocker = reasons.why_kept(survivor)
        blocking = _neighbour(blocker, source) if blocker and blocker.start != op.start else None
        remarks.append(
            remark._replace(
                code=code, reason=reason, blocker=blocking, hint=hints.passes.get(op.start) if op.spans else None
            )
        )
    for op, (code, reason, blocker) in history.kept.items():
        if op.role is Role.GENERIC and not op.erased:
            blocking = _neighbour(blocker, source) if blocker else None
            remarks.append(_described(op, source)._replace(code=code, reason=reason, blocker=blocking))
    return sorted(remarks, key=lambda remark: remark.location)


def _described(op: Operation, source: Source) -> Remark:
    place = source.diagnostic("remark", op.start, "")
    operands, results = op.operands[:1] if op.role is Role.CAST else op.operands, op.results
    if op.role is Role.GENERIC:
        operands, results = op.operands[: op.form.input_count], op.operands[op.form.input_count :]
    maker = operands[0].owner if operands else None
    users = [user for result in op.results for user in result.users()][:_USERS_SHOWN]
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
