"""The facts that every kind of report is made from."""

from typing import NamedTuple

from castopt.diagnostics import Diagnostic, Location


def from_origin(origin: Location | str | None, layer: str | None = None) -> str:
    """The end of a message about an op that has a `loc(...)`. An origin that is a name holds the layer already."""
    if layer and isinstance(origin, Location):
        return f" [in {layer}, from {origin}]"
    return f" [from {origin}]" if origin else ""


class Neighbour(NamedTuple):
    op: str
    location: Location


class Remark(NamedTuple):
    """What happened to one cast and why, or why a generic did not become a matmul, or why an op was not demoted."""

    location: Location
    op: str
    source_type: str
    result_type: str
    outcome: str  # removed, rewritten, kept or added
    rule: str | None = None  # the rule that removed, rewrote or added it
    exact: bool | None = None  # whether that rule keeps every bit of every result
    reason: str | None = None  # why it is still there
    blocker: Neighbour | None = None  # the op that the reason is about
    hint: str | None = None  # a value for --pass that removes it
    producer: Neighbour | None = None  # the defining op of its operand, in the input
    users: tuple[Neighbour, ...] = ()
    source_line: str = ""
    code: str | None = None  # the reason code
    note: str | None = None  # what else someone should know, such as that a constant becomes zero
    bytes: int = 0  # what a cast that stays reads in one call, with a guess for each dynamic size
    layer: str | None = None  # This and the next two come from its location.
    python_line: str | None = None
    origin: Location | str | None = None  # the place that its `loc(...)` gives, or else the name
    effect: str = ""  # of the rule on the results, in words

    @property
    def message(self) -> str:
        parts = [f"{self.outcome} {self.op} {self.source_type} to {self.result_type}"]
        if self.rule:
            parts.append(f" by {self.rule} ({self.effect})")
        if self.reason:
            parts.append(f"{'; it stays' if self.rule else ''}: {self.reason}")
        if self.blocker:
            parts.append(f" ({self.blocker.op} at {self.blocker.location})")
        if self.hint:
            parts.append(f"; --pass='{self.hint}' removes it")
        if self.note:
            parts.append(f"; {self.note}")
        return "".join(parts) + from_origin(self.origin, self.layer)

    def diagnostic(self) -> Diagnostic:
        return Diagnostic("remark", self.message, self.location, self.source_line)


class Tally(NamedTuple):
    """The casts of one kind. Bytes are those read by the casts whose number of elements is static."""

    kind: str
    before: int = 0
    after: int = 0
    bytes_before: int = 0
    bytes_after: int = 0
    uncounted_before: int = 0  # casts whose bytes are left out
    uncounted_after: int = 0
    estimated_before: int = 0  # the bytes of those casts, with a guess for each dynamic size and trip count
    estimated_after: int = 0


class UnknownOp(NamedTuple):
    op: str
    occurrences: int
    first: Location
    reason: str  # why the first is not understood
    possible_casts: int  # how many of them may be casts, which no tally counts


class ArgumentChange(NamedTuple):
    """An argument of a public function that has another type now."""

    function: str
    position: int
    name: str
    before: str
    after: str

    @property
    def message(self) -> str:
        return f"argument {self.position} of @{self.function}, {self.name}, is now {self.after}"


class Survivor(NamedTuple):
    """A cast that stays."""

    kind: str
    remark: Remark


class FileReport(NamedTuple):
    path: str
    remarks: list[Remark]
    tallies: list[Tally]
    unknown_ops: list[UnknownOp]
    errors: list[Diagnostic]
    harm: tuple[Diagnostic, ...] = ()  # what --compare found
    findings: tuple[Diagnostic, ...] = ()  # what --diagnose or --repair found
    arguments: tuple[ArgumentChange, ...] = ()
    survivors: tuple[Survivor, ...] = ()


def total(kind: str, tallies: list[Tally]) -> Tally:
    return Tally(kind, *(sum(column) for column in zip(*(tally[1:] for tally in tallies), strict=True)))


def merge(path: str, reports: list[FileReport]) -> FileReport:
    kinds: dict[str, list[Tally]] = {}
    unknown: dict[str, UnknownOp] = {}
    for report in reports:
        for tally in report.tallies:
            kinds.setdefault(tally.kind, []).append(tally)
        for entry in report.unknown_ops:
            seen = unknown.get(entry.op, entry._replace(occurrences=0, possible_casts=0))
            unknown[entry.op] = seen._replace(
                occurrences=seen.occurrences + entry.occurrences,
                possible_casts=seen.possible_casts + entry.possible_casts,
            )
    return FileReport(
        path,
        [remark for report in reports for remark in report.remarks],
        [total(kind, tallies) for kind, tallies in sorted(kinds.items())],
        sorted(unknown.values()),
        [error for report in reports for error in report.errors],
        arguments=tuple(change for report in reports for change in report.arguments),
        survivors=tuple(survivor for report in reports for survivor in report.survivors),
    )
