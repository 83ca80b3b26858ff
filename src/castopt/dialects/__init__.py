"""The ops that castopt knows: one module for each family of dialects, and a definition for each op."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.dialects.registry import Dialects

__all__ = ["Dialects", "load_dialects"]


def load_dialects(paths: Sequence[str]) -> Dialects:
    """The built-in dialects, and those in the given dialect files."""
    if not paths:
        return Dialects()
    from castopt.dialects.from_toml import read_dialect_files

    return read_dialect_files(paths)
