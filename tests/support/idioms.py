"""Programs that rely on a rounding, on square matrices.

Each is written once, against the methods that `InNumpy`, `InStablehlo` and `InLinalg` share. The last two lead values
through random detours, which change no element.
"""

import random

import ml_dtypes
import numpy as np

from tests.support.matrices import SIZE, InLinalg, InNumpy, InStablehlo, Matrix


def softmax(ops, x, y, weights):
    """Scores this large are far from their roundings, so the exponential of the difference overflows."""
    scores = ops.narrow(ops.apply("multiply", x, ops.constant(8192.0)))
    powers = ops.apply("exponential", ops.apply("subtract", ops.widen(scores), ops.widen(ops.row_maximum(scores))))
    return ops.apply("multiply", powers, y)


def router(ops, x, y, weights):
    logits = ops.narrow(x)
    gates = ops.at_least(ops.widen(logits), ops.widen(ops.row_maximum(logits)), ops.constant(1.0), ops.constant(0.0))
    return ops.apply("divide", gates, ops.row_sum(gates))


def top_k(ops, x, y, weights):
    logits = ops.narrow(x)
    return ops.at_least(ops.widen(logits), ops.widen(ops.row_second_largest(logits)), y, ops.constant(0.0))


def split_matmul(ops, x, y, weights):
    high = ops.narrow(x)
    low = ops.narrow(ops.apply("subtract", x, ops.widen(high)))
    return ops.apply("add", ops.matmul(high, weights), ops.matmul(low, weights))


def two_sum(ops, x, y, weights):
    total = ops.narrow(ops.apply("add", x, y))
    lost = ops.apply("add", ops.apply("add", x, ops.apply("negate", ops.widen(total))), y)
    return ops.apply("add", ops.matmul(total, weights), ops.matmul(ops.narrow(lost), weights))


def kahan_sum(ops, x, y, weights):
    def iteration(total, lost):
        exact = ops.apply("add", ops.widen(total), ops.apply("add", x, lost))
        total = ops.narrow(exact)
        return total, ops.apply("subtract", exact, ops.widen(total))

    total, lost = ops.loop(7, iteration, weights, y)
    return ops.apply("add", ops.matmul(total, weights), ops.matmul(ops.narrow(lost), weights))


def scaling_by_the_maximum(ops, x, y, weights):
    values = ops.narrow(x)
    scaled = ops.apply("divide", ops.widen(values), ops.widen(ops.row_maximum(ops.apply("abs", values))))
    return ops.apply("sqrt", ops.apply("subtract", ops.constant(1.0), ops.apply("abs", scaled)))


def residual(ops, x, y, weights):
    """The matmul keeps the rounded value, and the addition joins it to the widened one."""
    stream = ops.narrow(x)
    return ops.apply("add", ops.apply("multiply", ops.widen(stream), y), ops.matmul(stream, weights))


def decaying_state(ops, x, y, weights):
    """Nothing relies on this rounding."""

    def iteration(state):
        return [ops.narrow(ops.apply("add", ops.apply("multiply", ops.widen(state), ops.constant(0.875)), x))]

    return ops.widen(ops.loop(9, iteration, weights)[0])


def squared_distances(ops, x, y, weights):
    """The norms and the dot cancel only if they see the same numbers."""
    points = ops.narrow(x)
    wide, dots = ops.widen(points), ops.matmul(points, points)
    norms = ops.row_sum(ops.apply("multiply", wide, wide))
    return ops.apply("subtract", ops.apply("add", norms, ops.transposed(norms)), ops.apply("add", dots, dots))


def covariance(ops, x, y, weights):
    samples, count = ops.narrow(x), ops.constant(float(SIZE))
    means = ops.apply("divide", ops.row_sum(ops.widen(samples)), count)
    moments = ops.apply("divide", ops.matmul(samples, samples), count)
    return ops.apply("subtract", moments, ops.apply("multiply", means, ops.transposed(means)))


def overflow_guard(ops, x, y, weights):
    """Large values overflow f16 here. Only their infinities reach the limit."""
    values = ops.narrow(ops.apply("multiply", x, ops.constant(16.0)))
    sizes, limit = ops.apply("abs", ops.widen(values)), ops.constant(1e15)
    return ops.matmul(ops.at_least(sizes, limit, weights, values), weights)


def bit_packing(ops, x, y, weights):
    return ops.through_low_bits(ops.widen(ops.narrow(x)), y)


def product(ops, x, y, weights):
    """Nothing relies on this rounding."""
    return ops.apply("multiply", ops.widen(ops.narrow(x)), y)


IDIOMS = (
    softmax,
    router,
    top_k,
    split_matmul,
    two_sum,
    kahan_sum,
    scaling_by_the_maximum,
    residual,
    decaying_state,
    product,
)
ON_ANY_VALUES = (squared_distances, covariance, overflow_guard, bit_packing, product)
DIALECTS = {"stablehlo": InStablehlo, "linalg": InLinalg}
NARROW_TYPES = {"bf16": ml_dtypes.bfloat16, "f16": np.float16}
VALUES = {"standard": (0, 1), "large": (0, 3000), "off-centre": (100, 1)}  # the mean and the deviation of an x


class IdiomProgram:
    """A @main with one result for each idiom on each kind of values, its inputs, and its results in f32 throughout."""

    def __init__(self, dialect, seed, narrow, idioms=IDIOMS, values=("standard",)):
        self._cases = [(idiom, kind) for idiom in idioms for kind in values]
        self.names = [f"{idiom.__name__} on {kind} values" for idiom, kind in self._cases]
        # Each case has an x of its own, or the rounding that one needs would be kept for all.
        *own, y, weights = np.random.default_rng(seed).standard_normal((len(self._cases) + 2, SIZE, SIZE), np.float32)
        spreads = (VALUES[kind] for _, kind in self._cases)
        wide = [*(mean + deviation * x for x, (mean, deviation) in zip(own, spreads, strict=True)), y]
        self.inputs = [*wide, weights.astype(NARROW_TYPES[narrow])]
        self.reference = list(self._results(InNumpy(), [array.astype(np.float32) for array in self.inputs]))

        writer = DIALECTS[dialect](random.Random(seed), narrow)
        arguments = [Matrix(writer.fresh(), element) for element in [*["f32"] * len(wide), narrow]]
        with writer.function("@main", arguments, "public") as results:
            results += self._results(writer, arguments)
        self.text = writer.text()

    def _results(self, ops, arguments):
        *own, y, weights = arguments
        for (idiom, _), x in zip(self._cases, own, strict=True):
            ops.vary()
            yield idiom(ops, x, y, weights)
