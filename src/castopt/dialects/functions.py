"""The mathematical functions that ops compute: where each is defined, and what it can give.

Dialects differ only in case and underscores, so `math.log`, `onnx.Log` and `torch.aten.log` share one entry.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

from castopt.ir.core import Operation
from castopt.semantics.intervals import ANY_NUMBER, NOT_NEGATIVE, UNIT, ZERO_TO_ONE, Interval

_NO_INTERVAL = Interval(math.inf, -math.inf)


class Function(NamedTuple):
    domain: Interval = ANY_NUMBER  # an operand outside it gives NaN
    image: Interval = ANY_NUMBER  # the first result lies in it
    argument: int = 0  # the operand that must be in the domain
    is_power: bool = False  # a whole number as the exponent makes every base valid
    is_sum: bool = False


_FUNCTIONS = {
    "log log2 log10 lg2 digamma reducelogsum": Function(NOT_NEGATIVE),
    "xlogy": Function(NOT_NEGATIVE, argument=1),
    "log1p logplusone": Function(Interval(-1.0, math.inf)),
    "sqrt precisesqrt rsqrt inversesqrt": Function(NOT_NEGATIVE, NOT_NEGATIVE),
    "pow powf power broadcastpower floatpower": Function(NOT_NEGATIVE, is_power=True),
    "fpowi powi": Function(is_power=True),
    "asin atanh erfinv": Function(UNIT),
    "acos": Function(UNIT, NOT_NEGATIVE),
    "acosh": Function(Interval(1.0, math.inf), NOT_NEGATIVE),
    "logit binarycrossentropy": Function(ZERO_TO_ONE),
    # The matrix must be positive definite, which no interval of its elements shows.
    "cholesky linalgcholesky linalgcholeskyex logdet spotrf dpotrf potrf": Function(_NO_INTERVAL),
    "exp exp2 exponential square relu relu6 softplus cosh erfc": Function(image=NOT_NEGATIVE),
    "var std varmean linalgvectornorm reducel1 reducel2 reducesumsquare mseloss l1loss": Function(image=NOT_NEGATIVE),
    "sigmoid logistic softmax": Function(image=ZERO_TO_ONE),
    "tanh sin cos sine cosine erf sign": Function(image=UNIT),
    "expm1 exponentialminusone": Function(image=Interval(-1.0, math.inf)),
    "isfinite isinf isposinf isneginf isnan isnormal": Function(),
    "sum mean cumsum reducesum reducemean reduce reduction multireduction": Function(is_sum=True),
}
_BY_NAME = {name: function for names, function in _FUNCTIONS.items() for name in names.split()}


def function_of(op: Operation) -> Function | None:
    """The function that an op is named after, whether or not castopt knows its dialect."""
    return _named(op.name)


def is_named(op: Operation, names: frozenset[str]) -> bool:
    """Whether an op is named after one of these functions, which are spelt as in the table above."""
    return not names.isdisjoint(_words(op.name))


@lru_cache(maxsize=4096)
def _named(op_name: str) -> Function | None:
    return _first(_words(op_name))


@lru_cache(maxsize=4096)
def _words(op_name: str) -> list[str]:
    # The function may come before an overload, as in `torch.aten.pow.Tensor_Scalar`, or after a group, as in
    # `llvm.intr.log`. The dialect itself does not count.
    words = [word.replace("_", "").lower() for word in op_name.split(".")[1:]]
    return [*words, *(word.rpartition("v")[0] for word in words if word[-1:].isdigit())]  # `ReduceMeanV13`


def library_function(symbol: bytes) -> Function | None:
    """The function that a library symbol such as `logf`, `__nv_acosf` or `lapack_spotrf_ffi` computes."""
    words = symbol.decode(errors="replace").split("_")
    return _first([*words, *(word.removesuffix("f") for word in words)])


def _first(words: list[str]) -> Function | None:
    return next((_BY_NAME[word] for word in words if word in _BY_NAME), None)
