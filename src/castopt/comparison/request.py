"""What a comparison, a diagnosis or a repair is asked to do."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from castopt.comparison.device import device_named
from castopt.diagnostics import UsageError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    Input = ArrayLike | Mapping[str, ArrayLike] | str | os.PathLike[str]  # arrays, or a file of them
    Inputs = Input | Sequence[Input]

TOLERANCE = 0.1
TIME_LIMIT = 600.0

_LONGEST_TIME_LIMIT = 7 * 24 * 3600


class Request(NamedTuple):
    backend: str | None = None  # None picks one
    entry: str | None = None
    inputs: Inputs | None = None  # None for seeded ones
    seed: int = 0
    tolerance: float = TOLERANCE
    time_limit: float = TIME_LIMIT
    task: str = "compare"  # or diagnose, repair, or mark: a repair that only writes its marks
    max_error: float | None = None  # None for the default of the model's narrow type
    parameters: Sequence[str] = ()  # each is SCOPE=FILE or FILE
    compile_flags: Sequence[str] = ()
    reference: Inputs | bytes | None = None  # the original of the model, or its outputs
    device: str = "cpu"

    def check(self) -> None:
        """Raises `UsageError`, also for a back end that is not installed."""
        from castopt.comparison.backends.choice import backend_named

        device = device_named(self.device)
        if self.backend is not None:
            backend_named(self.backend, device)
        if self.parameters and self.backend not in (None, "iree"):
            raise UsageError(f"only iree takes files of weights, and {self.backend} does not")
        if self.seed < 0:
            raise UsageError(f"the seed must not be negative, and is {self.seed}")
        if not 0 <= self.tolerance < math.inf:
            raise UsageError(f"the tolerance must be a finite number from 0 up, and is {self.tolerance}")
        if self.max_error is not None and not 0 < self.max_error < math.inf:
            raise UsageError(f"the largest error must be a finite number over 0, and is {self.max_error}")
        if not 0 < self.time_limit <= _LONGEST_TIME_LIMIT:
            raise UsageError(f"the time limit must be over 0 and at most {_LONGEST_TIME_LIMIT} seconds")
