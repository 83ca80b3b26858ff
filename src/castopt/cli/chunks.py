"""`--split-input-file`: a file as chunks between marker lines."""

from __future__ import annotations

import re

from castopt.diagnostics import Source

SPLIT_MARKER = "// -----"


def split_at(source: Source, marker: str | None) -> tuple[list[Source], list[str]]:
    """The pieces between the lines that start with the marker, and those lines."""
    if marker is None:
        return [source], []
    parts = re.split(rf"((?<![^\r\n\ufeff])[ \t]*{re.escape(marker)}[^\r\n]*(?:\r\n?|\n)?)", source.text)
    chunks, line = [], source.first_line
    for text in parts[::2]:
        chunks.append(Source(source.name, text, line))
        line += len(re.findall(r"\r\n?|\n", text)) + 1
    return chunks, parts[1::2]
