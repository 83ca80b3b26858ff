"""The user's own inputs, checked against the arguments of the entry."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from numpy.typing import ArrayLike

from castopt.comparison.program import Array, ArrayType, Program
from castopt.diagnostics import CompareError, printable


def given_inputs(program: Program, given: Sequence[ArrayLike | os.PathLike[str]]) -> list[Array]:
    """An array stands for one argument, as does a .npy file. A .npz file stands for several, in its own order."""
    arrays = [named for item in given for named in _arrays(item)]
    wanted = program.arguments
    if len(arrays) != len(wanted):
        counts = f"@{program.entry} takes {len(wanted)} argument{'' if len(wanted) == 1 else 's'}, not {len(arrays)}"
        if len(arrays) < len(wanted):
            raise CompareError(f"{counts}: nothing is given for argument {len(arrays)}, {wanted[len(arrays)].text}")
        raise CompareError(f"{counts}: there is no argument {len(wanted)} for {arrays[len(wanted)][0]}")
    inputs = []
    for index, (type_, (origin, array)) in enumerate(zip(wanted, arrays)):
        converted = _in_element_type(array, type_)
        if converted is None or not _has_shape(array, type_):
            found = f"{origin} holds {array.dtype.name} of shape {list(array.shape)}"
            raise CompareError(f"argument {index} of @{program.entry} is {type_.text}, but {found}")
        inputs.append(converted)
    return inputs


def _arrays(item: ArrayLike | os.PathLike[str]) -> Iterator[tuple[str, Array]]:
    """Each array, and where it came from."""
    if not isinstance(item, str | os.PathLike):
        yield "the input", np.asarray(item)
        return
    name = printable(os.fspath(item))
    try:
        with open(item, "rb") as file:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                yield name, loaded
            else:
                yield from ((f"'{printable(key)}' in {name}", np.asarray(loaded[key])) for key in loaded.files)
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
