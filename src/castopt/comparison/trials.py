"""Tries a 16-bit model with chosen ops promoted."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from castopt.analysis.ops.constants import leading_numbers, splat_of
from castopt.analysis.rounding.dependence import Node
from castopt.comparison.backends import BackendError
from castopt.comparison.baseline import Baseline, through_passes
from castopt.comparison.errors import count_broken, model_error, pieces
from castopt.comparison.program import Array, is_integer, text_of
from castopt.comparison.reference import Widening
from castopt.comparison.runner import Recorded
from castopt.comparison.search import Suspects
from castopt.comparison.sites import Sites
from castopt.comparison.symptoms import Symptoms
from castopt.comparison.versions import Versions
from castopt.ir.core import Operation
from castopt.ir.spec import Role, Trait
from castopt.passes.promotion.choice import is_narrow
from castopt.pipeline import Run, Step, parse_pipeline
from castopt.rewrite.literals import set_splat
from castopt.semantics.formats import FloatFormat, format_of
from castopt.syntax.parser import ParsedModule

_LEADING = 16  # elements of a constant, among which those of a causal mask show
_FINITE_MASK = -1e4
_BLURRED = 0.1  # an error in the differences among scores that changes more than their near ties
_HAND_ON_A_MASK = (Role.VIEW, Role.CAST, Role.GENERIC, Role.CALL)


class Trials(Versions):
    """The oracle of a search for the ops to promote."""

    def __init__(self, baseline: Baseline, sites: Sites, steps: Sequence[Step]) -> None:
        """`steps` are the passes that the model goes through before anything is promoted."""
        super().__init__(baseline, steps)
        self.sites = sites
        self._least = self._least_numbers()
        is_widened = baseline.given_reference is None and self.reference.source is not baseline.program
        if is_widened and _has_minus_infinity(self.expected) and not self._infinities_are_masks():
            # The widened model has lost the same constants, so it cannot vouch for these elements.
            self.expected = [[_without_minus_infinity(array) for array in sample] for sample in self.expected]
        self.program = baseline.program_of(self.with_wide(()).module)
        self._measure_unchanged()
        self.symptoms = Symptoms(
            sites, self.record([op for op in sites.all if op not in sites.weight_casts], None), self._least
        )
        self.overflows = self.overflows_left(())

    def _least_numbers(self) -> dict[Node, float]:
        """The number that may be a mask in each constant and argument. A finite one in an argument must repeat."""
        least: dict[Node, float] = {}
        for op in (op for op in self.sites.ops if op.results and not op.operands):
            least[op] = min(leading_numbers(op.result, self.baseline.module, _LEADING), default=0)
        for sample in self.baseline.dataset.samples:
            for argument, array in zip(self.sites.arguments, sample):
                for (piece,) in pieces(array) if array.dtype.kind != "c" else ():
                    if (number := piece.min()) == -math.inf or (piece == number).sum() > 1:
                        least[argument] = min(least.get(argument, 0), number)
        return least

    @cached_property
    def wide_values(self) -> dict[Operation, Recorded]:
        """The values of all ops in the f32 run, and not only those of the sites."""
        return self.record([op for op in self.sites.ops if op.operands], None)

    def _infinities_are_masks(self) -> bool:
        """Whether the infinities in the outputs of the f32 run were all given to the model, and no op made them."""
        results = self.sites.results
        is_given = self._is_given_infinity(results) or -math.inf in map(self._least.get, results)
        return is_given and (not self.origins_of_infinities() or self._is_finite_without_masks())

    def _is_finite_without_masks(self) -> bool:
        """Whether the masks that selects choose cover every infinity, as in `where(x > 0, log(x), -inf)`."""
        baseline, module = self.baseline, self.baseline.module.as_read()
        selects = [op for op in self.sites.ops if op.computes == "select"]
        others = [op for op in self.sites.ops if op.results and op.computes != "select" and not _holds_a_mask(op)]
        chosen = set(self.sites.walk_upstream(selects, _holds_a_mask))
        # A constant that is also the start of a maximum would hide the infinities that it meets there.
        chosen.difference_update(self.sites.walk_upstream(others, _holds_a_mask))
        constants = (node for node in chosen if isinstance(node, Operation) and not node.operands and node.results)
        masks = {op.start for op in constants if splat_of(op.result) == -math.inf}
        if not masks:
            return False
        for op in [op for op in module.ops() if op.start in masks]:
            set_splat(op, _FINITE_MASK, module)
        try:
            outputs = baseline.run(baseline.widened(text_of(module), Widening()), baseline.dataset, False).outputs
        except BackendError:
            return False
        return not _has_minus_infinity(outputs)

    def allow_near_tie(self, budget: float) -> None:
        """One index among a few may flip, if the last floats before the outputs are within the budget."""
        if not self.error_but_for_a_flip <= budget < self.error(frozenset()) or self.symptoms.may_lose_values:
            return
        sites, wide = self.sites, self.symptoms.recorded
        if any(map(_makes_an_amount, sites.walk_upstream(sites.results, lambda op: op not in wide))):
            return  # One count may stand for any number of flips.
        if self.least_error() > budget:
            return  # The floats below are compared with the widened model, so it must agree with the reference.
        last = {op for site in sites.last for op in ([site] if site in wide else sites.feeders[site])}
        narrow = self.record(last, ()) if last <= wide.keys() else {}
        if narrow and all(op in narrow and _keeps_ranking(narrow[op], wide[op], budget) for op in last):
            self.errors[frozenset()] = self.error_but_for_a_flip

    def origins_of_infinities(self) -> list[Operation]:
        """The ops that make an infinity from finite operands in the f32 run, and may pass it on to the outputs."""
        reaching = set(self.sites.walk_upstream(self.sites.results, self._may_be_infinite))
        return [op for op in self.wide_values if op in reaching and not self._is_given_infinity([op])]

    def _may_be_infinite(self, op: Operation) -> bool:
        return op not in self.wide_values or bool(self.wide_values[op].infinities)

    def _is_given_infinity(self, nodes: Sequence[Node]) -> bool:
        """Whether an infinity may reach the nodes. A constant that is no splat may hold one past its first elements."""
        return any(
            node in self.wide_values or self._least.get(node) == -math.inf or _is_dense_constant(node)
            for node in self.sites.walk_upstream(nodes, self._may_be_infinite)
        )

    def overflows_left(self, wide: Collection[Operation]) -> list[Operation]:
        """The ops whose values overflow, and which are still rounded after the passes with these ops wide."""
        if not self.symptoms.overflows:
            return []
        module, successors = self._marked(wide), dict[int, list[Operation]]()
        originals = {op.start: op for op in module.ops()}
        for op in self._through_passes(module, bool(wide)).module.ops():
            successors.setdefault(op.start, []).append(op)  # a new op has the offset of the one that it stands for
        return [
            site
            for site in self.symptoms.overflows
            if any(
                map(
                    _is_rounded,
                    successors.get(site.start, ()) if originals[site.start].erased else [originals[site.start]],
                )
            )
        ]

    def least_error(self) -> float:
        """The error with all ops in f32, which comes from what was rounded before the file was written."""
        baseline = self.baseline
        if baseline.given_reference is None:
            return math.inf if count_broken(self.expected, self.expected) else 0.0
        baseline.progress("running the model widened to f32")
        try:
            return self._error_of(baseline.widened(baseline.program.text, Widening()))
        except BackendError:
            return 0.0

    def suspects(self, wide: frozenset[Operation]) -> Suspects[Operation]:
        return self.symptoms.suspects(self.record(self.symptoms.recorded, wide), wide, self.error(wide))

    def _through_passes(self, module: ParsedModule, is_marked: bool) -> Run:
        return through_passes(module, [*self._steps, *(promotion(self.baseline) if is_marked else ())])


def _has_minus_infinity(samples: Sequence[Sequence[Array]]) -> bool:
    return any((array == -math.inf).any() for sample in samples for array in sample if not is_integer(array.dtype))


def _without_minus_infinity(array: Array) -> Array:
    return array if is_integer(array.dtype) else np.where(array == -math.inf, math.nan, array)


def _holds_a_mask(op: Operation) -> bool:
    return not op.operands or op.role in _HAND_ON_A_MASK


def _keeps_ranking(found: Recorded, right: Recorded, budget: float) -> bool:
    """An offset that all elements share makes their error look small, even if their differences are lost."""
    if found.elements.shape != right.elements.shape or model_error([[found.elements]], [[right.elements]]) > budget:
        return False
    finite = np.isfinite(right.elements)
    got, wanted = (
        part - np.median(part) if part.size else part for part in (found.elements[finite], right.elements[finite])
    )
    return model_error([[got]], [[wanted]]) <= max(budget, _BLURRED)


def _makes_an_amount(node: Node) -> bool:
    """Whether an op gives an integer that is a sum or a converted float, and so is no index or flag."""
    if not isinstance(node, Operation) or not node.results or isinstance(format_of(node.result.type), FloatFormat):
        return False
    is_converted = node.role is Role.CAST and isinstance(format_of(node.operands[0].type), FloatFormat)
    return is_converted or node.computes == "add" or node.role is Role.SUM or node.has(Trait.SUMS)


def _is_dense_constant(node: Node) -> bool:
    if not isinstance(node, Operation) or node.role not in (Role.CONSTANT, Role.GET_GLOBAL):
        return False
    return splat_of(node.result) is None


def _is_rounded(op: Operation) -> bool:
    """Whether the result of an op is narrow, or is only moved on its way to a cast that narrows it."""
    waiting = op.results[:1]
    for value in waiting:  # the list grows
        if is_narrow(value) and value.uses:
            return True
        waiting += (user.result for user in value.users() if user.results and user.role in (Role.CAST, Role.VIEW))
    return False


def promotion(baseline: Baseline) -> list[Step]:
    return parse_pipeline("promote-floats{ops=marked}", {"target": baseline.target})
