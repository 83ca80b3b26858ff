"""The blobs that `dense_resource<name>` refers to, in the metadata at the end of a file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from castopt.ir.core import Operation
from castopt.ir.form import edited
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

    def flush(self) -> None:
        changed = [(*self._entries[name], digits) for name, digits in self._stored.items()]
        for metadata in {op for op, _, _ in changed}:
            edits = [(*entry.span("digits"), digits) for op, entry, digits in changed if op is metadata]
            metadata.form = definition(METADATA, edited(metadata.form.template, edits))
            metadata.touched = True
