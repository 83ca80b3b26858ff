"""The processor on which a back end runs a model."""

from __future__ import annotations

from typing import NamedTuple

from castopt.diagnostics import UsageError, printable, unknown_name

KINDS = ("cpu", "cuda", "rocm")

_MOST_DIGITS = 4


class Device(NamedTuple):
    kind: str = "cpu"
    ordinal: int = 0  # among the GPUs of that kind that the process can see

    @property
    def is_gpu(self) -> bool:
        return self.kind != "cpu"

    def __str__(self) -> str:
        return f"{self.kind}:{self.ordinal}" if self.ordinal else self.kind


def device_named(name: str) -> Device:
    """Reads `cuda` or `cuda:1`. Raises `UsageError`."""
    kind, colon, ordinal = name.partition(":")
    if kind not in KINDS:
        raise unknown_name("device", printable(name), KINDS)
    if colon and (kind == "cpu" or not ordinal.isdecimal() or len(ordinal) > _MOST_DIGITS):
        raise UsageError(f"unknown device '{printable(name)}'; a GPU may have a number, as in cuda:1")
    return Device(kind, int(ordinal or 0))
