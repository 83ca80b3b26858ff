"""What a comparison cannot show of a program, whatever its outputs are."""

from __future__ import annotations

import re

from castopt.comparison.measures import FEWEST_SAMPLES, has_integer_inputs
from castopt.comparison.program import Program
from castopt.comparison.reach import changed_but_not_run
from castopt.comparison.samples import Sample
from castopt.diagnostics import printable
from castopt.pipeline import Run

_SHARDED = re.compile(r'mhlo\.num_(?:partitions|replicas) = (?!1\b)|sdy\.mesh\b|mhlo\.sharding = "\{devices')
_QUANTISED = re.compile(r"quant\.qcast\b")


def blind_spots(program: Program, sample: Sample, run: Run, compares_bits: bool) -> list[str]:
    """Warnings. `program` is as it was before `run`."""
    warnings = []
    is_given = sample.recipe is None and not sample.is_extreme
    if is_given and len(sample.draws) < FEWEST_SAMPLES and has_integer_inputs(program) and not compares_bits:
        count = "one sample of integers settles" if len(sample.draws) == 1 else "so few samples of integers settle"
        warnings.append(f"{count} little; give --input a folder of {FEWEST_SAMPLES} or more")
    if _SHARDED.search(program.text):
        warnings.append("the program is sharded, and was run on one device; what passes between devices does not show")
    if _QUANTISED.search(program.text):
        warnings.append("MLIR's lowering drops a quant.qcast with its quant.dcast, so that quantisation does not show")
    if unseen := changed_but_not_run(run, program.entry):
        warnings.append(printable(f"changed, but not run by @{program.entry}: @{', @'.join(unseen)}; see --entry"))
    return warnings
