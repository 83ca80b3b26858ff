"""Which StableHLO contractions keep a narrow result, because a back end fails or is much slower with a wide one.

The faults were seen with jaxlib 0.10.2 and IREE 3.14. Each rule covers more than its fault on purpose: the exact
conditions depend on a back end's own rewrites, and change between its releases.
"""

from __future__ import annotations

from collections.abc import Sequence

from castopt.analysis.cache import Analyses
from castopt.analysis.cost import element_count
from castopt.analysis.origins import MOVES
from castopt.dialects.dimensions import shape_of
from castopt.ir.attributes import integer_attribute
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Scalar, Type
from castopt.semantics.formats import format_of

LARGE_RESULT = 1 << 20  # A result with this many elements does not stay in the cache.
_SMALL_BELOW = 8  # XLA does not call its matmul library for matrices whose sizes are all below this.
_MOST_VIEWS = 4  # This many views are followed from a dot to a slice.

_BF16 = Scalar("bf16")
_ON_XLA = ("portable", "xla-cpu")
_ON_IREE = ("portable", "iree")


class Targets:
    def __init__(self, analyses: Analyses) -> None:
        self._flow = analyses.flow(MOVES | {Role.CALL, Role.COMMUTING})

    def why_not_widen(self, op: Operation, target: str) -> Outcome:
        """Why a contraction should keep its result narrow."""
        if failure := why_not_mix(op, _factor_type(op), target):
            return failure
        if target in (*_ON_XLA, *_ON_IREE) and _is_8_bit_dot(op):
            return MatchFailure("target", "an 8-bit dot may run several times slower with a wide result", op)
        if target in _ON_IREE and _is_large_dot_mostly_dropped(op):
            return MatchFailure(
                "target", "IREE would write all of this large result wide, though most of it is dropped", op
            )
        return None

    def why_keep_narrowing(self, values: Sequence[Value], target: str) -> Outcome:
        """Why the casts that narrow these values should stay where they are.

        A narrowing after a `bf16 x bf16 -> f32` dot may be all that keeps XLA from folding a transpose into the dot.
        """
        if target not in _ON_XLA:
            return None
        for value in values:
            origin = self._flow.origin(value)
            dot = origin.op if origin else None
            if dot and _is_bf16_matmul(dot, _factor_type(dot)) and dot.result.known_type.scalar != _BF16:
                return MatchFailure(
                    "target", "XLA's CPU back end may need this narrowing to run the bf16 dot before it", dot
                )
        return None


def why_not_mix(op: Operation, factor: Type | None, target: str) -> Outcome:
    """Why a back end may not run a contraction that has inputs of this element type and a wider result."""
    if target in _ON_XLA and _is_bf16_matmul(op, factor):
        return MatchFailure("target", "XLA's CPU back end may fail to run a bf16 dot with an f32 result", op)
    if target in _ON_IREE and _is_grouped_convolution(op):
        return MatchFailure("target", "IREE may fail to compile a grouped convolution with a wide result", op)
    return None


def _factor_type(op: Operation) -> Type | None:
    """The element type of an op's inputs. If one of them is bf16, that counts."""
    types = [value.type.scalar for value in op.operands if value.type]
    return _BF16 if _BF16 in types else next(iter(types), None)


def _is_bf16_matmul(op: Operation, factor: Type | None) -> bool:
    """Whether `op` is a bf16 dot that XLA may give to its matmul library.

    With an f32 result, such a dot compiles and then fails at run time if XLA folds a transpose into it. XLA finds
    transposes far from the dot, and makes its own for gathers and convolutions, so every such dot is taken to fail.
    """
    if op.computes != "dot" or factor != _BF16:
        return False
    return not _is_vector(op.result) and not all(map(_is_small_matrix, (*op.operands, op.result)))


def _is_vector(value: Value) -> bool:
    shape = shape_of(value.type)
    return shape is not None and len([size for size in shape if size != 1]) <= 1


def _is_small_matrix(value: Value) -> bool:
    shape = shape_of(value.type)
    return shape is not None and len(shape) <= 2 and all(size is not None and size < _SMALL_BELOW for size in shape)


def _is_8_bit_dot(op: Operation) -> bool:
    formats = (format_of(value.type) for value in op.operands)
    return op.computes == "dot" and any(number is not None and number.width == 8 for number in formats)


def _is_grouped_convolution(op: Operation) -> bool:
    return op.computes == "convolution" and (integer_attribute(op, "feature_group_count") or 1) > 1


def _is_large_dot_mostly_dropped(op: Operation) -> bool:
    """Whether `op` is a large dot that is used only through views which keep less than half of it."""
    if op.computes != "dot":
        return False
    part, whole = op.result, element_count(op.result)
    for _ in range(_MOST_VIEWS):
        users = part.users()
        if len(users) == 1 and users[0].role is Role.VIEW and users[0].results:
            part = users[0].result
    return whole.is_exact and whole.number >= LARGE_RESULT and 2 * element_count(part).number < whole.number
