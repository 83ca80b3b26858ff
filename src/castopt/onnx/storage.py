"""Keeps a model's weights out of its protos while it is worked on, and puts them back as it is written."""

from __future__ import annotations

import itertools
import math
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from google.protobuf.message import DecodeError, Message
from onnx import ModelProto, TensorProto, ValueInfoProto, helper

from castopt.diagnostics import MalformedError
from castopt.files import replacing
from castopt.syntax.blobs import CHUNK, Lazy

SMALL = 1024  # bytes. Shapes are inferred from the contents of small tensors, so those stay in the protos.

_KEY = "castopt.weights"  # of the entry in a tensor's `external_data` that says which weights are its own
_LARGEST_MODEL = (1 << 31) - (1 << 20)  # protobuf's limit, less room for the lengths of its fields
_LARGEST_SETTING = 128  # bytes. onnxruntime cannot read a shape or a list of pads from external data.
_PAGE = 4096  # a runtime can map a weight into memory if it starts on a page


class _Stored(NamedTuple):
    data: Lazy
    is_external: bool


class Weights:
    def __init__(self) -> None:
        self._stored: list[_Stored] = []
        self._files: set[str] = set()  # the real paths of the input's external data

    def take_from(self, model: ModelProto, path: str | None) -> None:
        """Raises `MalformedError` if external data is missing, too short, or outside the folder of `path`."""
        for tensor in tensors_in(model):
            if tensor.data_location == TensorProto.EXTERNAL:
                self.give(tensor, self._external(tensor, path), is_external=True)
            elif len(data := tensor.raw_data) > SMALL:
                self.give(tensor, in_memory(data), is_external=False)

    def give(self, tensor: TensorProto, data: Lazy, is_external: bool) -> None:
        """Makes `data` the contents of a tensor."""
        for field in ("raw_data", "float_data", "double_data", "int32_data", "int64_data", "uint64_data"):
            tensor.ClearField(field)
        tensor.ClearField("external_data")
        if tensor.data_location == TensorProto.EXTERNAL:
            tensor.data_location = TensorProto.DEFAULT
        if data.size <= SMALL:
            tensor.raw_data = data.read(0, data.size)
        tensor.external_data.add(key=_KEY, value=str(len(self._stored)))
        self._stored.append(_Stored(data, is_external))

    def of(self, tensor: TensorProto) -> _Stored | None:
        entries = tensor.external_data
        return self._stored[int(entries[0].value)] if entries and entries[0].key == _KEY else None

    def _external(self, tensor: TensorProto, model_path: str | None) -> Lazy:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        location = entries.get("location", "")
        subject = f"the data of '{tensor.name}' is in '{location}'"
        if model_path is None:
            raise MalformedError(f"{subject}, so the model must be read from its own file")
        path = _inside_folder(location, model_path)
        if path is None:
            raise MalformedError(f"{subject}, which is outside the model's folder")
        try:
            status = os.stat(path)
        except OSError as error:
            raise MalformedError(f"{subject}: {error.strerror}") from None
        if not stat.S_ISREG(status.st_mode) or not os.access(path, os.R_OK):
            raise MalformedError(f"{subject}, which is no readable file")
        offset, length = entries.get("offset") or "0", entries.get("length")
        if not offset.isdecimal() or (length and not length.isdecimal()):
            raise MalformedError(f"{subject}, at an offset or with a length that is no number")
        size = int(length or 0) or byte_count(tensor)
        size = max(status.st_size - int(offset), 0) if size is None else size
        if int(offset) + size > status.st_size:
            raise MalformedError(f"{subject}, which has {status.st_size:,} bytes and needs {int(offset) + size:,}")
        self._files.add(path)
        return Lazy(size, partial(_read, path, int(offset)))

    def write(self, model: ModelProto, path: str) -> None:
        """Stores each tensor as the input did, unless the model would then be too large for one file."""
        tensors = self._placed(model)
        inline = sum(stored.data.size for _, stored in tensors if not stored.is_external)
        is_too_large = model.ByteSize() + inline > _LARGEST_MODEL
        outside = []
        for tensor, (data, is_external) in tensors:
            if (is_external and data.size > _LARGEST_SETTING) or (is_too_large and data.size > SMALL):
                outside.append((tensor, data))
            else:
                tensor.raw_data = data.read(0, data.size)
        with replacing(path) as file:
            if not outside:
                file.write(model.SerializeToString())
                return
            data_path = self._data_path(path)
            with replacing(data_path) as data_file:
                _write_outside(outside, data_file, os.path.basename(data_path))
                # Both files are on the disk before either takes the place of an old one.
                file.write(model.SerializeToString())
                file.flush()
                os.fsync(file.fileno())

    def write_to_run(self, model: ModelProto, path: str) -> None:
        """Stores all large tensors outside, from where a runtime maps them into memory."""
        outside = [(tensor, stored.data) for tensor, stored in self._placed(model) if stored.data.size > SMALL]
        with open(f"{path}.data", "wb") as file:
            _write_outside(outside, file, f"{os.path.basename(path)}.data")
        Path(path).write_bytes(model.SerializeToString())

    def _placed(self, model: ModelProto) -> list[tuple[TensorProto, _Stored]]:
        """The tensors whose contents are kept here. They lose the entry that says so."""
        found = [(tensor, stored) for tensor in tensors_in(model) if (stored := self.of(tensor))]
        for tensor, _ in found:
            tensor.ClearField("external_data")
        return found

    def _data_path(self, path: str) -> str:
        """A name beside `path`. It replaces only the data of an old output, and never that of the input."""
        names = itertools.chain([f"{path}.data"], (f"{path}.{number}.data" for number in itertools.count(1)))
        for name in names:
            if not os.path.lexists(name):
                return name
            is_plain = os.path.isfile(name) and not os.path.islink(name)
            if is_plain and os.path.realpath(name) not in self._files and os.path.basename(name) in _locations(path):
                return name
        raise AssertionError(path)


def in_memory(data: bytes) -> Lazy:
    return Lazy(len(data), lambda start, count: data[start : start + count])


def byte_count(tensor: TensorProto) -> int | None:
    """How many bytes the elements of a tensor fill. None for strings, and for types that are packed or unknown."""
    try:
        dtype = helper.tensor_dtype_to_np_dtype(tensor.data_type)
    except KeyError:
        return None
    is_whole = dtype.kind in "biufc" or dtype.name.startswith(("bfloat16", "float8"))
    return math.prod(tensor.dims) * dtype.itemsize if is_whole else None


def tensors_in(message: Message) -> Iterator[TensorProto]:
    """Those of initializers, attributes, subgraphs, functions and all else that may hold one."""
    if isinstance(message, TensorProto):
        yield message
    elif not isinstance(message, ValueInfoProto):
        for field, value in message.ListFields():
            for part in () if field.message_type is None else [value] if isinstance(value, Message) else value:
                yield from tensors_in(part)


def _inside_folder(location: str, model_path: str) -> str | None:
    """The real path of a file of data. Links count as inside if they stay beside the model, or beside its target."""
    if "\0" in location or os.path.isabs(location) or os.pardir in Path(os.path.normpath(location)).parts:
        return None
    folder = os.path.dirname(model_path)
    path = Path(os.path.realpath(os.path.join(folder, location)))
    folders = os.path.realpath(folder), os.path.dirname(os.path.realpath(model_path))
    return str(path) if any(map(path.is_relative_to, folders)) else None


def _read(path: str, offset: int, start: int, count: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(offset + start)
        if len(data := file.read(count)) < count:
            raise OSError(f"{path} became shorter while it was read")
    return data


def _locations(path: str) -> set[str]:
    """The files of data that the model at `path` names, if there is one."""
    with suppress(OSError, DecodeError):
        if os.path.isfile(path):
            tensors = tensors_in(ModelProto.FromString(Path(path).read_bytes()))
            return {entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "location"}
    return set()


def _write_outside(tensors: list[tuple[TensorProto, Lazy]], file: BinaryIO, location: str) -> None:
    for tensor, data in tensors:
        file.write(bytes(-file.tell() % _PAGE if data.size > _PAGE else -file.tell() % 16))
        tensor.ClearField("raw_data")
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in (("location", location), ("offset", file.tell()), ("length", data.size)):
            tensor.external_data.add(key=key, value=str(value))
        for start in range(0, data.size, CHUNK):
            file.write(data.read(start, min(CHUNK, data.size - start)))
