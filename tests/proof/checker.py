"""Looks for an input on which a fold is wrong: among all values of a narrow source, or else with z3."""

from tests.proof import exhaustive, symbolic
from tests.proof.chains import width

TF32_BITS = 19  # the widest source that is tried on every value


def counterexample(chain, folded, within=None):
    """`within` limits an integer source to the low bits of the numbers between two ends."""
    # A first step that stayed need not be modelled, if the rest is right for any input.
    if folded and chain[0] == folded[0] and (chain == folded or counterexample(chain[1:], folded[1:]) is None):
        return None
    checker = exhaustive if width(chain[0].source) <= TF32_BITS else symbolic
    has_index = any("index" in (step.source, step.target) for step in chain)
    found = (checker.counterexample(chain, folded, bits, within) for bits in ((32, 64) if has_index else (64,)))
    return next((example for example in found if example is not None), None)
