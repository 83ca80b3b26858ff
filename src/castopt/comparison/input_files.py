"""The user's own inputs, checked against the arguments of the entry."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from castopt.comparison.program import Array, ArrayType, Program
from castopt.diagnostics import CompareError, printable

if TYPE_CHECKING:
    from castopt.comparison.facts import Input, Inputs


class _Given(NamedTuple):
    origin: str  # for messages
    array: Array
    name: str | None = None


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
            found = f"{origin} holds {array.dtype.name} of shape {list(array.shape)}"
            raise CompareError(f"argument {index} of @{program.entry} is {type_.text}, but {found}")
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


def _in_element_type(array: Array, type_: ArrayType) -> Array | None:
    dtype, is_as_wide = type_.dtype, array.itemsize == type_.dtype.itemsize
    is_foreign = dtype.type.__module__ != "numpy"  # such as bfloat16, which NumPy saves as plain bytes
    if is_foreign and is_as_wide and array.dtype.type is np.void and not array.dtype.names:
        return np.array(array, order="C").view(dtype)
    is_other_sign = type_.element.startswith("i") and dtype.kind == "i" and array.dtype.kind == "u" and is_as_wide
    stands_in = is_foreign and array.dtype.name == ("int8" if "int" in dtype.name else "float32")
    if array.dtype.name == dtype.name or is_other_sign or stands_in:
        return array.astype(dtype, order="C")
    return None
