"""Which StableHLO contractions a back end runs with a narrow result, and not with a wide one.

Observed with jaxlib 0.10.2 and IREE 3.14, on x86-64. tests/backends/test_targets.py runs each line.

XLA's CPU back end decides early whether its matmul library will take a `bf16 x bf16 -> f32` dot, and widens the inputs
of those that it will not. Later it folds neighbouring transposes into the dot. If that leaves the left operand with its
contracting dimension first, the library declines after all, and the fallback has no such kernel: the program compiles,
and fails when it runs. Both decisions read only types and shapes, so the host CPU does not move the line. Dots of f16,
i8 and 8-bit floats, and all convolutions, run.

IREE reshapes the filter of a depthwise convolution to the element type of the result, which its own verifier refuses.

Speed does depend on the CPU. Without bf16 instructions a large bf16 dot takes up to 1.4 times as long wide on IREE, and
up to twice as long on XLA. That is left to the user to measure; only slowdowns with a cause in the compiler are listed.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from castopt.ir.types import Shape

LARGE_RESULT = 1 << 20  # elements; it does not stay in the cache
_SHALLOW_BELOW = 256  # products in a sum; writing the result then takes longer than computing it
_SMALLEST_LIBRARY_SIZE = 8
# For a wide result XLA converts these inputs more slowly. Up to so many rows or columns, that outweighs the product.
_THIN_UP_TO = {"i8": 1, "f8E5M2": 8}


class Factor(NamedTuple):
    """An operand of a dot. For `stablehlo.dot`, the left one contracts its last dimension and the right its first."""

    shape: Shape
    contracting: tuple[int, ...]
    batch: tuple[int, ...] = ()

    @property
    def free(self) -> list[int]:
        return [axis for axis in range(len(self.shape)) if axis not in (*self.contracting, *self.batch)]

    def extent(self, axes: Sequence[int]) -> float:
        """The product of these sizes, where one that is not static counts as endless."""
        sizes = [self.shape[axis] for axis in axes]
        return prod(float("inf") if size is None else size for size in sizes)


class Dot(NamedTuple):
    """A dot, and whether XLA may find a transpose beside it.

    Such a transpose is one that `turns`, or an op for which XLA may write one: a broadcast that reorders dimensions, a
    gather whose innermost dimension is not its source's, a convolution, a scatter, a windowed reduction, a contraction
    that takes the result, or an op that is not understood.
    """

    element: str  # of the inputs
    left: Factor
    right: Factor
    left_is_transposed: bool  # through views, casts, elementwise ops, reductions, control flow and calls
    result_is_transposed: bool  # through views, casts, elementwise ops with a constant, control flow and calls
    result_is_cut: bool  # slices or gathers drop more than half of it


class Convolution(NamedTuple):
    feature_groups: int
    output_features: int | None


def moves_innermost(shape: Shape, permutation: Sequence[int]) -> bool:
    """Whether a transpose of this shape moves the innermost dimension, as swapping rows and columns does."""
    moved = [axis for axis in permutation if shape[axis] != 1]
    return bool(moved) and moved[-1] != max(moved)


def xla_objection(contraction: Dot | Convolution) -> str | None:
    """Why XLA's CPU back end should not be given this contraction with a wide result."""
    if isinstance(contraction, Convolution):
        return None
    if contraction.element == "bf16" and _goes_to_library(contraction) and _may_be_transposed(contraction):
        return "XLA's CPU back end cannot run a transposed bf16 dot with an f32 result"
    if min(_rows_and_columns(contraction)) <= _THIN_UP_TO.get(contraction.element, 0):
        return f"XLA's CPU back end runs a thin {contraction.element} dot several times slower with a wide result"
    return None


def iree_objection(contraction: Dot | Convolution) -> str | None:
    """Why IREE should not be given this contraction with a wide result."""
    if isinstance(contraction, Convolution) and _is_depthwise(contraction):
        return "IREE cannot compile a depthwise convolution whose result is wider than its inputs"
    if isinstance(contraction, Dot) and contraction.element == "i8":
        return "IREE runs an i8 dot two to three times slower with a wide result"
    if isinstance(contraction, Dot) and contraction.result_is_cut and _is_bound_by_memory(contraction):
        return "IREE would write all of this large result wide, though most of it is dropped"
    return None


def _is_depthwise(convolution: Convolution) -> bool:
    groups = convolution.feature_groups
    return groups > 1 and convolution.output_features in (groups, None)


def _is_bound_by_memory(dot: Dot) -> bool:
    elements = prod(_rows_and_columns(dot)) * dot.left.extent(dot.left.batch)
    return elements >= LARGE_RESULT and dot.left.extent(dot.left.contracting) < _SHALLOW_BELOW


def ranges_of_factors(left: Factor, right: Factor, kept: Sequence[range]) -> list[list[range]]:
    """The part of each operand of a dot that these ranges of its result are computed from. All sizes are static."""
    batch, rows = len(left.batch), len(left.free)
    parts = []
    for factor, free in (left, kept[batch : batch + rows]), (right, kept[batch + rows :]):
        cuts = dict(zip((*factor.batch, *factor.free), (*kept[:batch], *free), strict=True))
        parts.append([cuts.get(axis, range(size or 0)) for axis, size in enumerate(factor.shape)])
    return parts


def _rows_and_columns(dot: Dot) -> tuple[float, float]:
    return dot.left.extent(dot.left.free), dot.right.extent(dot.right.free)


def _goes_to_library(dot: Dot) -> bool:
    rows, columns = _rows_and_columns(dot)
    depth = dot.left.extent(dot.left.contracting)
    if 1 in (rows, columns) or max(rows, columns, depth) < _SMALLEST_LIBRARY_SIZE:
        return False
    # XLA leaves a product of plain matrices as it is written, so it sees a transposed left one in time.
    return not (_is_matrix(dot.left) and _is_matrix(dot.right) and not _contracts_innermost(dot.left))


def _is_matrix(factor: Factor) -> bool:
    leading = tuple(range(len(factor.shape) - 2))
    return factor.batch == leading and len(factor.contracting) == 1


def _contracts_innermost(factor: Factor) -> bool:
    return not moves_innermost(factor.shape, [*factor.batch, *factor.free, *sorted(factor.contracting)])


def _may_be_transposed(dot: Dot) -> bool:
    return dot.left_is_transposed or dot.result_is_transposed or not _contracts_innermost(dot.left)
