"""Writing a file so that a failure leaves the old one whole."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

_MOST_LINKS = 40


@contextmanager
def replacing(path: str, new_mode: int = 0o666) -> Iterator[BinaryIO]:
    """A stream that replaces `path` unless the block raises. The owner, the mode and symbolic links are kept."""
    if (descriptor := _descriptor_named(path)) is not None:
        with open(descriptor, "wb", closefd=False) as stream:
            yield stream
        return
    try:
        old = os.stat(path)
    except FileNotFoundError:
        if path.endswith(os.sep):  # a folder was meant
            raise
        old = None
    if old and not stat.S_ISREG(old.st_mode):
        with open(path, "wb") as device:
            yield device
        return
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    target = os.path.realpath(path)
    scratch = os.path.join(os.path.dirname(target), f".castopt-{os.urandom(6).hex()}.tmp")
    mode = stat.S_IMODE(old.st_mode) if old else new_mode
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if old:
                _copy_owner(old, file.fileno())
        if old:
            os.chmod(scratch, mode)  # after the change of owner, which clears the set-ID bits
        os.replace(scratch, target)
    finally:
        with suppress(OSError):
            os.unlink(scratch)


def _copy_owner(old: os.stat_result, descriptor: int) -> None:
    """Give the new file the old group and owner, as far as the user may. Only root may change the owner."""
    new = os.fstat(descriptor)
    if new.st_gid != old.st_gid:
        with suppress(OSError):
            os.fchown(descriptor, -1, old.st_gid)
    if new.st_uid != old.st_uid:
        with suppress(OSError):
            os.fchown(descriptor, old.st_uid, -1)


def _descriptor_named(path: str) -> int | None:
    """The file descriptor that a path such as `/dev/stdout` names, if any.

    Such a file must not be replaced, because the process that opened it may write to it too.
    """
    descriptors = os.path.realpath("/dev/fd")
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == descriptors:
            return int(name) if os.path.lexists(path) else None
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None
