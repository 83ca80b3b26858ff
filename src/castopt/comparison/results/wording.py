"""How numbers, lists and lines are written in messages."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.diagnostics import Diagnostic, printable

Message = Diagnostic | str  # a piece of text ends its line


def figure(number: float) -> str:
    """`1.4e5`"""
    digits, exponent = f"{number:.1e}".split("e")
    return f"{digits}e{int(exponent)}" if number else "0"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def byte_count(count: float) -> str:
    return f"{count:,} bytes"


def listed(names: Sequence[str], most: int) -> str:
    shown = ", ".join(name or "the model's own forward" for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def lines_of(prefix: str, *texts: str) -> list[Message]:
    return [f"{printable(prefix + text)}\n" for text in texts]


def as_text(messages: Sequence[Message]) -> str:
    return "\n".join(str(message).rstrip("\n") for message in messages)


def heading(entry: str, backend: str, device: str, inputs: str) -> str:
    return f"@{entry} on {backend}{'' if device == 'cpu' else f' ({device})'}, {inputs}"
