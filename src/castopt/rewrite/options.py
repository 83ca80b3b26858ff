"""The options that rules read. A pass lists those that it accepts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Generic, TypeVar

from castopt.dialects.targets import TARGETS

Setting = TypeVar("Setting")


class Option(Generic[Setting]):
    def __init__(self, name: str, values: Mapping[str, Setting], summary: str) -> None:
        self.name = name
        self.values = values  # by how they are written, the default first
        self.summary = summary
        self.default = next(iter(values.values()))


def switch(name: str, summary: str) -> Option[bool]:
    return Option(name, {"false": False, "true": True, "0": False, "1": True}, summary)


INDEX_WIDTHS = Option[tuple[int, ...]](
    "index-bitwidth", {"0": (32, 64), "32": (32,), "64": (64,)}, "the width of index; 0 is either"
)
TARGET = Option("target", {name: name for name in TARGETS}, "what must still run it")
NARROW_OPS = switch("narrow-ops", "do one float op between a widening and the narrowing back in the narrow type")
CALLS = switch("calls", "also change the signatures of private functions")
ARGUMENTS = switch("arguments", "give an argument of a public function the type that it is only ever cast to")
MIN_BITS = Option("min-bits", {"16": 16, "8": 8, "6": 6, "4": 4, "32": 32}, "the narrowest float to drop")
INTEGERS = switch("integers", "also drop integer round trips, assuming that the values fit")
WIDEN_OPS = switch("widen-ops", "do narrow arithmetic in the wide type where that removes casts")
SUMS = switch("sums", "add up in the wide type where a sum is widened")
PROMOTED_OPS = Option("ops", {name: name for name in ("sums", "marked", "all")}, "the ops to do in f32")
DEMOTED_TO = Option("to", {name: name for name in ("f16", "bf16", "f32")}, "the type that wider floats get")
DEMOTED_OPS = Option("ops", {name: name for name in ("contractions", "weights", "all")}, "what becomes narrow")
SIGNATURES = switch("signatures", "also narrow the arguments and results of public functions")
ASSUME_FIT = switch("assume-fit", "take every 64-bit integer to fit in 32 bits")
