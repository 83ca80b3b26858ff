"""The graph of a web, and the plan that is chosen for it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.memory.buffers import Buffer
from castopt.dialects.casts import CastSpelling
from castopt.ir.choice import Choice, auto
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.rewrite.rewriter import Place, Prepared
from castopt.semantics.conversion import Conversion


class Fold(NamedTuple):
    """The one cast that is left, or None if none is."""

    spelling: CastSpelling | None


GONE = Fold(None)


class Entry(Choice):
    """Whether a source gets a new cast to the new type."""

    NEVER = 0
    IF_NEEDED = 1  # at the use, if the source cannot be had in the new type
    AT_USE = 2
    AT_SOURCE = 3  # where one cast serves all its uses


class NewCast(NamedTuple):
    """A cast that a goal offers to add, if the plan needs it."""

    build: Callable[[Place], Value]
    entry: Entry = Entry.IF_NEEDED  # of a cast into the web
    bypasses_cast: bool = False  # for `%b = extsi %a : i8 to i32` it is `extsi %a : i8 to i16`, so `%b` may go


class Constants(NamedTuple):
    """How a constant in a web gets the new type. Splats always may."""

    conversion: Conversion
    back: Conversion | None = None  # if given, it must give the old value back
    short_lists: bool = False  # whether those are converted too, and cloned where the old type is needed
    weights: bool = False  # whether all others are converted too, in place


class Node:
    """Values that get the new type together: the targets of one transfer, a buffer, a constant, or a cast's result."""

    __slots__ = (
        "buffer",
        "can_clone",
        "cast",
        "inputs",
        "is_apart",
        "obstacle",
        "readers",
        "sinks",
        "transfer",
        "values",
    )

    def __init__(self, values: list[Value], transfer: Transfer | None) -> None:
        self.values = values
        self.transfer = transfer
        self.buffer: Buffer | None = None
        self.cast: Operation | None = None
        self.obstacle: Outcome = None  # why it cannot have the new type, whatever the others do
        self.can_clone = False
        self.is_apart = False  # it has users that the graph leaves out, so it is cloned
        self.inputs: list[Input] = []
        self.readers: list[Reader] = []
        self.sinks: list[Sink] = []

    @property
    def end(self) -> Operation | None:
        """The op, if it reads the elements and forwards none, as a comparison does."""
        return self.transfer.op if self.transfer and self.transfer.is_end else None


class Input(NamedTuple):
    use: Use
    node: Node | None  # None if it always gets a new cast
    entry: Entry


class Reader(NamedTuple):
    value: Value
    use: Use
    node: Node | Kept  # that it forwards the elements to, or why it needs the old type


class Sink(NamedTuple):
    """A cast at the end of a web."""

    value: Value
    cast: Operation
    fold: Fold


class Graph(NamedTuple):
    nodes: list[Node]
    start: Node | None  # of a web that starts at an op's result: it is rewritten even if it leads to no sink
    refused: dict[Operation, Kept]
    casts_in: dict[Value, NewCast]  # what `Goal.cast_in` answered
    edits: dict[Operation, Prepared]  # what `Goal.carry` answered


class Action(Choice):
    RETYPE = auto()  # in place; for a cast, its operand stands for it and it goes
    CLONE = auto()  # a clone gets the new type, as some users need the old one
    RESTORE = auto()  # in place, with a cast back for the users that need the old type


class Plan(NamedTuple):
    actions: dict[Node, Action]
    sinks: list[Sink]
    entries: list[Input]  # that get a cast to the new type
    exits: list[Value]  # that get a cast back
    needs_old_type: dict[Node, Kept]
    refused: dict[Operation, Kept]
    casts: dict[Operation, None]  # that share the verdict on this plan, so that the web is planned once
