"""Compares a module with its input, cast by cast."""

from __future__ import annotations

import math

from castopt.analysis.structured import as_generic
from castopt.diagnostics import Diagnostic, Source
from castopt.ir.core import Operation, Value
from castopt.ir.spec import CAST_ROLES, Role, Trait
from castopt.ir.types import Shaped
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
    tallies = [Tally(_kind(op), before=1, bytes_before=_bytes(op)) for op in before]
    tallies += [Tally(_kind(op), after=1, bytes_after=_bytes(op)) for op in after]
    unknown = [UnknownOp(op.name, 1, source.locate(op.start)) for op in original if op.role is Role.OPAQUE]
    remarks = _remarks(run, before, after) if explains else []
    return merge(source.name, [FileReport(source.name, remarks, tallies, unknown, [])])


def _remarks(run: Run, before: list[Operation], after: list[Operation]) -> list[Remark]:
    source, ledger = run.module.source, run.ledger
    removed = {op.start: rule for op, rule in ledger.removed.items() if op.spans}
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
        if changer := ledger.changed.get(survivor):
            outcome = "rewritten" if op.spans else "added"
            remark = remark._replace(outcome=outcome, rule=changer.name, exact=changer.is_exact)
        reason, blocker = reasons.why_kept(survivor)
        blocking = _neighbour(blocker, source) if blocker and blocker.start != op.start else None
        remarks.append(
            remark._replace(reason=reason, blocker=blocking, hint=hints.passes.get(op.start) if op.spans else None)
        )
    for op, (reason, blocker) in ledger.kept.items():
        if op.role is Role.GENERIC and not op.erased:
            blocking = _neighbour(blocker, source) if blocker else None
            remarks.append(_described(op, source)._replace(reason=reason, blocker=blocking))
    return sorted(remarks, key=lambda remark: remark.location)


def _described(op: Operation, source: Source) -> Remark:
    place = source.diagnostic("remark", op.start, "")
    operands, results = op.operands[:1] if op.role is Role.CAST else op.operands, op.results
    if op.role is Role.GENERIC:
        operands, results = op.operands[: op.form.input_count], op.operands[op.form.input_count :]
    maker = _definer(operands[0]) if operands else None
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


def _definer(value: Value) -> Operation | None:
    return value.op or (value.block.region.op if value.block else None)


def _neighbour(op: Operation, source: Source) -> Neighbour:
    return Neighbour(op.name, source.locate(op.start))


def _kind(op: Operation) -> str:
    if op.role is not Role.CAST:
        return op.name
    return f"{op.name} {op.operands[0].known_type.scalar} to {op.result.known_type.scalar}"


def _bytes(op: Operation) -> int:
    """What a number cast reads each time that its function runs, or 0 if that is not static."""
    type_ = op.operands[0].type if op.role is Role.CAST else None
    if (number := format_of(type_)) is None:
        return 0
    count = _product(type_.shape) if isinstance(type_, Shaped) else 1
    parent = op.parent
    while parent and parent.has(Trait.OPEN_REGIONS):
        count, parent = count * _iterations(parent), parent.parent
    return (count * (number.width or 64) + 7) // 8


def _iterations(op: Operation) -> int:
    generic, loops = as_generic(op), dict[int | None, int]()
    if generic is None:
        return 0
    for indexing, value in zip(generic.maps, op.operands, strict=True):
        shape = (value.type.shape or ()) if isinstance(value.type, Shaped) else ()
        loops.update((loop, size) for loop, size in zip(indexing.dimensions, shape, strict=False) if size)
    return _product(tuple(loops.get(loop) for loop in range(len(generic.iterators))))


def _product(sizes: tuple[int | None, ...] | None) -> int:
    return 0 if sizes is None else math.prod(size or 0 for size in sizes)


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
