"""Chooses the ops that demotion must leave wide: first by the values that they have in f32, and then by the error."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cache

from castopt.analysis.cache import Analyses
from castopt.analysis.cost import element_count
from castopt.analysis.flow.sums import is_contraction_multiply
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.origins import Flow
from castopt.comparison.baseline import Baseline
from castopt.comparison.growth import Growth
from castopt.comparison.program import dtype_of, is_integer, limits_of
from castopt.comparison.results.wording import figure
from castopt.comparison.runner import Recorded, joined, summary
from castopt.comparison.search import Suspects
from castopt.comparison.sites import Sites
from castopt.comparison.symptoms import Symptom, rounds_whole_numbers
from castopt.comparison.versions import Versions
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer
from castopt.passes.demotion.edges import multiplies
from castopt.passes.demotion.floats import demote_float_ops
from castopt.passes.demotion.magnitudes import holder_of, inputs_of, moves_flow
from castopt.pipeline import Step
from castopt.rewrite.options import DEMOTED_TO
from castopt.semantics.formats import format_of

_HEADROOM = 4  # Other inputs may give values that are this much larger or smaller.
_COMPUTING = (Role.COMMUTING, Role.ARITHMETIC, Role.COMPARE, Role.SUM, Role.CONTRACTION)

_OPERANDS, _RESULT, _WEIGHTS = "operands", "result", "weights"  # what demotion may round of an op
Rounded = dict[Operation, set[str]]


def demoted_type(steps: Sequence[Step]) -> str | None:
    """The type that the passes give to wider floats, if they demote any."""
    names = [
        step.options.get(DEMOTED_TO.name, DEMOTED_TO.default) for step in steps if DEMOTED_TO in step.pass_.options
    ]
    return names[-1] if names else None


def weight_bytes(analyses: Analyses) -> int:
    """The size of the constants and globals that the code reads, but for splats."""
    flow, sizes = moves_flow(analyses), dict[Operation, int]()
    for value in (op.result for op in analyses.ops() if op.results and not op.operands):
        if (holder := holder_of(value, flow)) and (number := format_of(value.type)) and splat_of(value) is None:
            sizes[holder] = element_count(value).number * number.width // 8
    return sum(sizes.values())


class Demotions(Versions):
    """The oracle of a search. Its sites are the ops of the input that demotion rounds, unless they are marked."""

    def __init__(self, baseline: Baseline, steps: Sequence[Step], narrow: str) -> None:
        super().__init__(baseline, steps)
        self._narrow, self._limits = narrow, limits_of(dtype_of(narrow))
        self._originals = {op.start: op for op in baseline.module.ops()}
        self.rounded, self._unchanged = cache(self._rounded), set[frozenset[Operation]]()
        # A mark moves the casts, and may so make another op narrow.
        found: frozenset[Operation] = frozenset()
        while more := self.rounded(found).keys() - found:
            found |= more
        self.sites = Sites(baseline.module, baseline.program.entry, found.__contains__)
        self._moves = moves_flow(self.sites.analyses)
        self._values: dict[Operation, Recorded] = {}
        self._arguments: dict[Value, Recorded] = {}
        self.symptoms: dict[Operation, Symptom] = {}  # of the ops that the recorded values keep wide

    def measure(self) -> None:
        """Runs the plain demotion, and records the values of the model as it was given."""
        self.program = self.baseline.program_of(self.with_wide(()).module)
        self.set_strict(self.baseline.hides_roundings)
        sources = (value.op for op in self.sites.all for value in self._sources(op) if value.op)
        self._values = self.record({*self.sites.all, *sources}, None)
        self._arguments = {
            argument: joined([summary(sample[argument.index]) for sample in self.baseline.dataset.samples])
            for argument, type_ in zip(self.sites.arguments, self.baseline.program.arguments)
            if not is_integer(type_.dtype) and type_.dtype.kind != "c"
        }

    def needed(self) -> frozenset[Operation]:
        """The ops whose values would not fit, with headroom."""
        while more := {
            op: symptom
            for op, parts in self.rounded(frozenset(self.symptoms)).items()
            if op not in self.symptoms and (symptom := self._symptom(op, parts))
        }:
            self.symptoms |= more
        return frozenset(self.symptoms)

    def has_demoted(self, wide: frozenset[Operation]) -> bool:
        return bool(self.rounded(wide)) or wide not in self._unchanged

    def unchecked(self, wide: frozenset[Operation]) -> list[Operation]:
        """The narrow ops whose values could not be recorded."""
        narrow = (op for op in self.sites.all if self.rounded(wide).get(op, set()) - {_WEIGHTS})
        return [op for op in narrow if any(self._seen(value) is None for value in self._sources(op))]

    def suspects(self, wide: frozenset[Operation]) -> Suspects[Operation]:
        right = {op: self._values[op] for op in self.sites.all if op in self._values}
        growth = Growth(self.sites, right, self.record(right, wide), wide, lambda _: float(self._limits.eps) / 2)
        ops = [op for op in self.sites.all if op not in wide]
        edges = self.sites.analyses.edges
        expensive = {op for op in ops if multiplies(op) or is_contraction_multiply(op, edges)}
        expensive.update(op for op, parts in self.rounded(wide).items() if _WEIGHTS in parts)
        return growth.suspects(ops, expensive, self.error(wide))

    def _rounded(self, wide: frozenset[Operation]) -> Rounded:
        """What is rounded of each op of the input, if these are marked. That takes no compilation."""
        run = self.with_wide(wide)
        if all(rewrite.rule != demote_float_ops.name for rewrite in run.history.rewrites):
            self._unchanged.add(wide)
        flow, found = moves_flow(Analyses(run.module)), Rounded()
        for op in run.module.ops():
            original = self._originals.get(op.start) if op.spans or op.replaces else None
            if original and _can_be_marked(original) and (parts := set(_rounded_parts(op, original, flow))):
                found[original] = parts
        return found

    def _sources(self, op: Operation) -> list[Value]:
        """The values that an op computes with, from before they were moved. Constants need no recording."""
        waiting, found = inputs_of(op), []
        seen = set(waiting)
        for value in waiting:  # the list grows
            if is_buffer(value.type) or holder_of(value, self._moves) or (value.op and value.op.role is Role.EMPTY):
                continue
            edge = self._moves.into(value)
            sources = [user.operands[index] for user, index in edge.sources] if edge else []
            found += [] if edge else [value]
            waiting += [source for source in sources if source not in seen]
            seen.update(sources)
        return found

    def _seen(self, value: Value) -> Recorded | None:
        if value.op is None:
            return self._arguments.get(value)
        return self._values.get(value.op) if value.index == 0 else None

    def _symptom(self, op: Operation, parts: Collection[str]) -> Symptom | None:
        checked = [("its input", value) for value in self._sources(op)] if _OPERANDS in parts else []
        checked += [("its result", op.result)] if _RESULT in parts else []
        for subject, seen in ((subject, self._seen(value)) for subject, value in checked):
            if seen and (symptom := self._misfit(seen)):
                return symptom._replace(text=f"{subject} {symptom.text}")
        return None

    def _misfit(self, seen: Recorded) -> Symptom | None:
        name, largest, least = self._narrow, float(self._limits.max), float(self._limits.tiny)
        if seen.peak > largest:
            return Symptom("overflow", f"would overflow {name}: it reaches {figure(seen.peak)}")
        if seen.peak > largest / _HEADROOM:
            return Symptom("headroom", f"may overflow {name} on other inputs: it reaches {figure(seen.peak)}")
        if 0 < seen.peak < least * _HEADROOM:
            return Symptom("underflow", f"would underflow {name}: it reaches only {figure(seen.peak)}")
        if rounds_whole_numbers(seen, name):
            return Symptom("whole-numbers", f"has whole numbers up to {seen.peak:,.0f}, which {name} would round")
        return None


def _can_be_marked(op: Operation) -> bool:
    computes = op.role in _COMPUTING or op.has(Trait.FLOAT_MATH) or op.has(Trait.SUMS)
    return computes and not (op.is_protected or (op.parent and op.parent.has_implied_body))


def _rounded_parts(op: Operation, original: Operation, flow: Flow) -> Iterator[str]:
    if any(_is_narrower(new, old) for new, old in zip(op.results, original.results)):
        yield _RESULT
    for new, old in zip(inputs_of(op), inputs_of(original)):
        origin = flow.origin(new) or new
        is_widened = origin.op is not None and origin.op.role is Role.CAST and not origin.op.spans
        if _is_narrower(new, old):
            yield _OPERANDS
        elif origin.op and is_widened:
            # If an op computed the narrow value, that op is the one to mark.
            source = flow.origin(origin.op.operands[0]) or origin
            if holder_of(source, flow):
                yield _WEIGHTS
            elif source.op is None or source.op.role is Role.CAST or is_contraction_multiply(op, flow.edges):
                yield _OPERANDS


def _is_narrower(new: Value, old: Value) -> bool:
    after, before = format_of(new.type), format_of(old.type)
    return after is not None and before is not None and after.width < before.width
