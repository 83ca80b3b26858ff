"""The user's own inputs, checked against the arguments of the entry."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from castopt.comparison.program import Array, ArrayType, Program, dtype_of, is_integer
from castopt.diagnostics import CompareError, printable

if TYPE_CHECKING:
    from castopt.comparison.facts import Input, Inputs


class _Given(NamedTuple):
    origin: str  # for messages
    array: Array
    name: str | None = None


def given_samples(program: Program, given: Inputs) -> dict[str, list[Array]]:
    """The arguments for each .npz file in a folder, by its path. What is given beside the folder is part of each."""
    items: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    folders = [at for at, item in enumerate(items) if isinstance(item, str | os.PathLike) and os.path.isdir(item)]
    if not folders:
        return {"": given_inputs(program, items)}
    if len(folders) > 1:
        raise CompareError("only one of the inputs may be a folder")
    before, folder, after = items[: folders[0]], Path(items[folders[0]]), items[folders[0] + 1 :]
    paths = [path for path in sorted(folder.glob("*.npz")) if not path.name.startswith(".")]
    if not paths:
        raise CompareError(f"there is no .npz file in {printable(str(folder))}")
    return {printable(str(path)): given_inputs(program, [*before, path, *after]) for path in paths}


def given_inputs(program: Program, given: Inputs) -> list[Array]:
    """An array stands for one argument, as does a .npy file. A .npz file or a mapping stands for several.

    They are taken in order, unless their names are those of the arguments.
    """
    items: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    arrays = [found for item in items for found in _arrays(item)]
    by_name = {found.name: found for found in arrays}
    if len(by_name) == len(arrays) and by_name.keys() == set(program.argument_names):
        arrays = [by_name[name] for name in program.argument_names]
    wanted = program.arguments
    if len(arrays) != len(wanted):
        counts = f"@{program.entry} takes {len(wanted)} argument{'' if len(wanted) == 1 else 's'}, not {len(arrays)}"
        if len(arrays) < len(wanted):
            raise CompareError(f"{counts}: nothing is given for argument {len(arrays)}, {wanted[len(arrays)].text}")
        raise CompareError(f"{counts}: there is no argument {len(wanted)} for {arrays[len(wanted)].origin}")
    inputs = []
    for index, (type_, (origin, array, _)) in enumerate(zip(wanted, arrays)):
        converted = _in_element_type(array, type_)
        if converted is None or not _has_shape(array, type_):
            found = f"{origin} holds {_name_of(array.dtype)} of shape {list(array.shape)}"
            raise CompareError(f"argument {index} of @{program.entry} is {type_.text}, but {found}")
        if not _keeps_values(array, converted):
            raise CompareError(f"argument {index} of @{program.entry} is {type_.text}, and {origin} does not fit that")
        inputs.append(converted)
    return inputs


def _arrays(item: Input) -> Iterator[_Given]:
    if isinstance(item, Mapping):
        yield from (_Given(f"'{key}'", np.asarray(value), key) for key, value in item.items())
    elif isinstance(item, str | os.PathLike):
        yield from _arrays_in_file(item)
    else:
        yield _Given("the input", np.asarray(item))


def _arrays_in_file(path: str | os.PathLike[str]) -> Iterator[_Given]:
    name = printable(os.fspath(path))
    if e5m2 := dtype_of("f8E5M2"):
        np.sctypeDict.setdefault("<f1", e5m2.type)  # NumPy saves it under this name, and does not know it again
        np.sctypeDict.setdefault("f1", e5m2.type)
    try:
        with open(path, "rb") as file:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                yield _Given(name, loaded)
            else:
                for key in loaded.files:
                    yield _Given(f"'{printable(key)}' in {name}", np.asarray(loaded[key]), key)
    except OSError as error:
        raise CompareError(f"{name}: {error.strerror or error}") from None
    except (ValueError, EOFError, BadZipFile, ZlibError):
        raise CompareError(f"{name} is not a whole .npy or .npz file of numbers") from None


def _has_shape(array: Array, type_: ArrayType) -> bool:
    if type_.shape is None:
        return True
    return array.ndim == len(type_.shape) and all(
        size in (None, found) for size, found in zip(type_.shape, array.shape)
    )


def _name_of(dtype: np.dtype[Any]) -> str:
    return f"{dtype.itemsize}-byte elements of a type that NumPy lacks" if dtype.type is np.void else dtype.name


def _in_element_type(array: Array, type_: ArrayType) -> Array | None:
    dtype, is_as_wide = type_.dtype, array.itemsize == type_.dtype.itemsize
    is_foreign = dtype.type.__module__ != "numpy"
    # NumPy saves bfloat16, and all foreign types but float8_e5m2, as plain bytes.
    if dtype.kind == "V" and is_as_wide and array.dtype.type is np.void and not array.dtype.names:
        return np.array(array, order="C").view(dtype)
    is_other_sign = type_.element.startswith("i") and dtype.kind == "i" and array.dtype.kind == "u" and is_as_wide
    stands_in = is_foreign and array.dtype.name == ("int8" if "int" in dtype.name else "float32")
    if array.dtype.name == dtype.name or is_other_sign or stands_in:
        with np.errstate(all="ignore"):
            return array.astype(dtype, order="C")
    return None


def _keeps_values(given: Array, converted: Array) -> bool:
    """A float32 that stands in for a narrow float may be rounded, but may not overflow."""
    if given.dtype.name == converted.dtype.name or converted.dtype.type.__module__ == "numpy":
        return True
    if given.dtype.type is np.void:
        # Bytes do not say their type. But one under a byte leaves its high bits unused.
        width = int(re.findall(r"\d+", converted.dtype.name)[0])
        return width >= 8 or not (converted.view(np.uint8) >> width).any()
    if is_integer(converted.dtype):
        return bool((converted.astype(given.dtype) == given).all())
    return bool((np.isfinite(converted.astype(given.dtype)) | ~np.isfinite(given)).all())
