"""The blobs that `dense_resource<name>` refers to, in the metadata at the end of a file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from castopt.ir.core import Operation
from castopt.ir.form import Edit, edited
from castopt.syntax.blobs import Blobs, Lazy
from castopt.syntax.forms import METADATA, definition

ALIGNMENT_BYTES = 4  # a blob starts with its alignment

_MENTION = re.compile(r"dense_resource\s*<\s*([^>]*?)\s*>")
_ENTRY = r'//[^\r\n]*|(?P<key>[\w$.-]++|"[^"\r\n]*+")\s*:\s*(?:"0x(?P<digits>[^"]*+)"|(?P<section>\{))|"[^"\r\n]*+"'


class Resources:
    def __init__(self, ops: Sequence[Operation], blobs: Blobs) -> None:
        self._blobs = blobs
        self._mentions = _mentions_in(ops)
        self._entries: dict[str, tuple[Operation, re.Match[str]]] = {}
        self._stored: dict[str, str] = {}
        self._released: set[str] = set()
        self._originals: dict[str, str] = {}  # of each converted copy
        for op in ops:
            if op.name == METADATA:
                self._read_entries(op)

    def _read_entries(self, metadata: Operation) -> None:
        section = ""
        for entry in re.finditer(_ENTRY, metadata.form.template):
            if entry["section"]:
                section = entry["key"]
            elif entry["key"] and section == "builtin":
                self._entries[entry["key"].strip('"')] = metadata, entry

    def mentions(self, name: str) -> int:
        return self._mentions[name.strip('"')]

    def digits(self, name: str) -> str | None:
        name = name.strip('"')
        return self._stored.get(name) or (self._entries[name][1]["digits"] if name in self._entries else None)

    def name_for_copy(self, name: str, element: str) -> str:
        """The name of a blob's copy with another element type, for the time in which other ops still use the blob."""
        name = name.strip('"')
        copy = re.sub(r"[^\w$.]", "_", f"{name}_{element}", flags=re.ASCII)
        copy = copy if copy[0].isalpha() else f"_{copy}"
        while copy in self._entries or self._mentions[copy] or self._originals.setdefault(copy, name) != name:
            copy += "_"
        return copy

    def store(self, name: str, data: bytearray | Lazy, element_size: int) -> None:
        """Replace a blob, or add a copy. The metadata shows it after `flush`."""
        digits = self.digits(self._originals.get(name, name))
        stated = int.from_bytes(self._blobs.read(digits or "", 0, ALIGNMENT_BYTES), "little")
        alignment = max(stated, 1 << (element_size - 1).bit_length()).to_bytes(ALIGNMENT_BYTES, "little")
        self._stored[name.strip('"')] = self._blobs.add(_with_prefix(alignment, data))

    def release(self, name: str) -> None:
        """Notes that an op has stopped using a blob. `flush` removes it if no other op uses it."""
        self._released.add(name.strip('"'))

    def flush(self, ops: Callable[[], Sequence[Operation]]) -> None:
        removed = self._released and self._released - _mentions_in(ops()).keys()
        copies = [(name, copy) for copy, name in self._originals.items() if copy in self._stored]
        for metadata in {self._entries[name][0] for name in (*self._stored, *self._released) if name in self._entries}:
            entries = {name: entry for name, (op, entry) in self._entries.items() if op is metadata}
            texts = {name: [] if name in removed else [self._current(name, entry)] for name, entry in entries.items()}
            for name, copy in copies:
                texts.get(name, []).append(f'{copy}: "0x{self._stored[copy]}"')
            kept = {name: entry for name, entry in entries.items() if texts[name]}
            edits = [(*entry.span(), ", ".join(texts[name])) for name, entry in kept.items()]
            edits += _removals(list(entries.values()), set(kept.values()))
            metadata.form = definition(METADATA, edited(metadata.form.template, edits))
            metadata.touched = True

    def _current(self, name: str, entry: re.Match[str]) -> str:
        if name not in self._stored:
            return entry[0]
        start, end = (place - entry.start() for place in entry.span("digits"))
        return entry[0][:start] + self._stored[name] + entry[0][end:]


def _with_prefix(prefix: bytes, data: bytearray | Lazy) -> bytes | Lazy:
    if not isinstance(data, Lazy):
        return prefix + data

    def read(start: int, count: int) -> bytes:
        head = prefix[start : start + count]
        return head + data.read(max(start - len(prefix), 0), count - len(head)) if count > len(head) else head

    return Lazy(len(prefix) + data.size, read)


def _mentions_in(ops: Sequence[Operation]) -> Counter[str]:
    templates = (op.form.template for op in ops if "dense_resource" in op.form.template)
    return Counter(name.strip('"') for template in templates for name in _MENTION.findall(template))


def _removals(entries: list[re.Match[str]], kept: set[re.Match[str]]) -> list[Edit]:
    """Deletes each entry with the comma after it, or with the comma before it at the end of the list."""
    count = max((index + 1 for index, entry in enumerate(entries) if entry in kept), default=0)
    edits = [
        (entry.start(), following.start(), "") for entry, following in pairwise(entries[:count]) if entry not in kept
    ]
    if count < len(entries):
        edits.append((entries[count - 1].end() if count else entries[0].start(), entries[-1].end(), ""))
    return edits
