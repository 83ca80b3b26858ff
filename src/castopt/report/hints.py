"""Finds the pass or option that would remove a cast, by trying them on a second copy of the module."""

from __future__ import annotations

from castopt.ir.reasons import Kept
from castopt.ir.spec import CAST_ROLES
from castopt.pipeline import Run, parse_pipeline
from castopt.syntax.parser import ParsedModule, parse_module

_HEADLINE = "remove-redundant-casts"
_OPTIONS = ("min-bits=8", "min-bits=4", "integers=true", "widen-ops=true")


def reparsed(module: ParsedModule) -> ParsedModule:
    return parse_module(module.source, module.blobs, module.forms.dialects)


class Hints:
    """Casts are named by their offset in the source, which is the same in each copy."""

    def __init__(self, run: Run, survivors: set[int]) -> None:
        self.passes: dict[int, str] = {}
        self.kept: dict[int, Kept] = {}  # why even the headline pass leaves a cast
        self._run, self._left = run, set(survivors)
        if not survivors:
            return
        trial = self._replay()
        for passes in ("canonicalize", "canonicalize{index-bitwidth=64}", "fold-casted-alloc", _HEADLINE):
            trial = self._try(trial, passes, keeps=passes in ("canonicalize", _HEADLINE))
        self.kept = {op.start: kept for op, kept in trial.history.kept.items() if op.spans and not op.erased}
        for option in _OPTIONS:
            trial = self._try(trial, f"{_HEADLINE}{{{option}}}", keeps=False, is_last=option == _OPTIONS[-1])

    def _replay(self, steps: Run | None = None) -> Run:
        trial = Run(reparsed(self._run.module))
        for step in (steps or self._run).steps:
            trial.apply(step)
        return trial

    def _try(self, trial: Run, passes: str, keeps: bool, is_last: bool = False) -> Run:
        """Note what more passes remove. Unless their work is kept, the next trial starts from before them."""
        (step,) = parse_pipeline(passes)
        if not self._left or not trial.apply(step).changed:
            return trial
        left = {op.start for op in trial.module.ops() if op.role in CAST_ROLES and op.spans}
        self.passes.update(dict.fromkeys(self._left - left, passes))
        self._left &= left
        if keeps or is_last:
            return trial
        trial.steps.pop()
        return self._replay(trial)
