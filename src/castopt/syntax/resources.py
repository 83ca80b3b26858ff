"""The blobs that `dense_resource<name>` refers to, in the metadata at the end of a file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from castopt.ir.core import Operation
from castopt.ir.form import Edit, edited
from castopt.syntax.blobs import Blobs
from castopt.syntax.forms import METADATA, definition

ALIGNMENT_BYTES = 4  # a blob starts with its alignment

_ENTRY = r'//[^\r\n]*|(?P<key>[\w$.-]++|"[^"\r\n]*+")\s*:\s*(?:"0x(?P<digits>[^"]*+)"|(?P<section>\{))|"[^"\r\n]*+"'


class Resources:
    def __init__(self, ops: Sequence[Operation], blobs: Blobs) -> None:
        self._blobs = blobs
        self._mentions: Counter[str] = Counter()
        self._entries: dict[str, tuple[Operation, re.Match[str]]] = {}
        self._stored: dict[str, str] = {}
        self._removed: set[str] = set()
        for op in ops:
            if op.name == METADATA:
                self._read_entries(op)
            elif "dense_resource" in op.form.template:
                names = re.findall(r"dense_resource\s*<\s*([^>]*?)\s*>", op.form.template)
                self._mentions.update(name.strip('"') for name in names)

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

    def store(self, name: str, data: bytearray, element_size: int) -> None:
        """Replace a blob. The metadata shows it after `flush`."""
        alignment = max(int.from_bytes(data[:ALIGNMENT_BYTES], "little"), 1 << (element_size - 1).bit_length())
        data[:ALIGNMENT_BYTES] = alignment.to_bytes(ALIGNMENT_BYTES, "little")
        self._stored[name.strip('"')] = self._blobs.add(data)

    def remove(self, name: str) -> None:
        self._removed.add(name.strip('"'))

    def flush(self) -> None:
        for metadata in {self._entries[name][0] for name in (*self._stored, *self._removed)}:
            entries = {name: entry for name, (op, entry) in self._entries.items() if op is metadata}
            kept = {name: entry for name, entry in entries.items() if name not in self._removed}
            edits = [
                (*entry.span("digits"), self._stored[name]) for name, entry in kept.items() if name in self._stored
            ]
            edits += _removals(list(entries.values()), set(kept.values()))
            metadata.form = definition(METADATA, edited(metadata.form.template, edits))
            metadata.touched = True


def _removals(entries: list[re.Match[str]], kept: set[re.Match[str]]) -> list[Edit]:
    """An entry goes with the comma after it, and those at the end with the comma before them."""
    count = max((index + 1 for index, entry in enumerate(entries) if entry in kept), default=0)
    edits = [
        (entry.start(), following.start(), "") for entry, following in pairwise(entries[:count]) if entry not in kept
    ]
    if count < len(entries):
        edits.append((entries[count - 1].end() if count else entries[0].start(), entries[-1].end(), ""))
    return edits
