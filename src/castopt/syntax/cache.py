"""Bytes kept in the user's cache folder. A cache that is missing, damaged or unwritable only costs time."""

from __future__ import annotations

import os
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress

from castopt.files import replacing


def cached(name: str, key: bytes, build: Callable[[], bytes]) -> bytes:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    path = os.path.join(home, "castopt", f"{name}-{sys.implementation.cache_tag}-{_checksum(key).hex()}")
    with suppress(OSError), open(path, "rb") as file:
        checksum, content = file.read(4), file.read()
        is_trusted = _is_private(os.fstat(file.fileno())) and _is_private(os.stat(os.path.dirname(path)))
        if is_trusted and checksum == _checksum(content) and content.startswith(key):
            return content[len(key) :]
    built = build()
    with suppress(OSError):
        _write(path, key + built)
    return built


def _is_private(status: os.stat_result) -> bool:
    """Loading a pickle can run code, so the cache is used only if nobody else can have written it."""
    return sys.platform == "win32" or (status.st_uid == os.getuid() and not status.st_mode & 0o022)


def _write(path: str, content: bytes) -> None:
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    if _is_private(os.stat(os.path.dirname(path))):
        with suppress(FileNotFoundError):
            os.unlink(path)  # `replacing` would keep the old file's owner and mode, and follow a symbolic link
        with replacing(path, new_mode=0o600) as file:
            file.write(_checksum(content) + content)


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4, "little")
