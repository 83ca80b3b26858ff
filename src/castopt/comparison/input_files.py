"""The user's own inputs and reference, checked against the signature of the entry."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from castopt.artifact import read_input
from castopt.comparison.program import (
    Array,
    ArrayType,
    Program,
    dtype_of,
    encoded,
    is_integer,
    read_program,
    reordered,
    text_with,
)
from castopt.comparison.results.wording import counted
from castopt.diagnostics import CompareError, InputError, printable
from castopt.dialects import Dialects
from castopt.syntax.foreign import ForeignModel

if TYPE_CHECKING:
    from castopt.comparison.request import Input, Inputs

_MOST_PAIRS_SHOWN = 8

_Names = Sequence[Sequence[str]]  # all the names of each argument or output


class Samples(list[Any]):
    """Several sets of inputs, as a folder has them."""


class _Given(NamedTuple):
    origin: str  # for messages
    array: Array
    name: str | None = None
    stem: str | None = None  # of a .npy file, which may be meant as a name


def given_samples(
    program: Program, given: Inputs, keeps_f32: bool = False, warnings: list[str] | None = None
) -> dict[str, list[Array]]:
    """The arguments for each .npz file in a folder, by its path. What is given beside the folder is part of each."""
    return {name: given_inputs(program, items, keeps_f32, warnings) for name, items in _by_sample(given).items()}


def _by_sample(given: Inputs) -> dict[str, list[Any]]:
    if isinstance(given, Samples):
        return {f"sample {number}": items for number, items in enumerate(given)}
    items: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    folders = [at for at, item in enumerate(items) if isinstance(item, str | os.PathLike) and os.path.isdir(item)]
    if not folders:
        return {"": items}
    if len(folders) > 1:
        raise CompareError("only one of the inputs may be a folder")
    before, folder, after = items[: folders[0]], Path(items[folders[0]]), items[folders[0] + 1 :]
    paths = [path for path in sorted(folder.glob("*.npz")) if not path.name.startswith(".")]
    if not paths:
        raise CompareError(f"there is no .npz file in {printable(str(folder))}")
    return {printable(str(path)): [*before, path, *after] for path in paths}


def given_inputs(
    program: Program, given: Inputs, keeps_f32: bool = False, warnings: list[str] | None = None
) -> list[Array]:
    """An array stands for one argument, as does a .npy file. A .npz file or a mapping stands for several.

    With `keeps_f32`, float32 arrays are taken for f16 too, and are not yet rounded.
    """
    items: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    arrays, wanted = [found for item in items for found in _arrays(item)], program.arguments
    placed = _placed(arrays, program.argument_names, "argument", warnings)
    if len(arrays) != len(wanted):
        counts = f"@{program.entry} takes {counted(len(wanted), 'argument')}, not {len(arrays)}"
        if len(arrays) < len(wanted):
            missing = next(index for index in range(len(wanted)) if index not in placed)
            raise CompareError(f"{counts}: nothing is given for argument {missing}, {wanted[missing].text}")
        extra = next(found for found in arrays if not _is_among(found, placed))
        raise CompareError(f"{counts}: there is no argument {len(wanted)} for {extra.origin}")
    return [_checked(program, index, found, keeps_f32) for index, found in sorted(placed.items())]


def _placed(arrays: Sequence[_Given], names: _Names, noun: str, warnings: list[str] | None) -> dict[int, _Given]:
    """The array for each argument or output. Those that have none of the `names` fill the other places in order."""
    # The names of files are trusted only if they all fit, since `arg1.npy` and `arg2.npy` may count from 1.
    with_stems = [found._replace(name=found.name or found.stem) for found in arrays]
    by_stem, named = _by_name(names, with_stems), _by_name(names, arrays)
    if len(by_stem) == len(arrays):
        return by_stem
    free = (index for index in range(len(names)) if index not in named)
    in_order = dict(zip(free, (found for found in arrays if not _is_among(found, named))))
    if warnings is not None:
        is_misplaced = any(found.stem and found.stem != in_order.get(at, found).stem for at, found in by_stem.items())
        warnings += _may_be_swapped(in_order, names, noun, is_misplaced)
    return named | in_order


def _is_among(found: _Given, placed: Mapping[int, _Given]) -> bool:
    return any(found is taken for taken in placed.values())


def _by_name(all_names: _Names, arrays: Sequence[_Given]) -> dict[int, _Given]:
    """The arrays that have the name of one place. `dense/kernel` also names `params['dense']['kernel']`."""
    whole: dict[tuple[str, ...], set[int]] = {}
    endings: dict[tuple[str, ...], set[int]] = {}
    for index, names in enumerate(all_names):
        for words in map(_words, names):
            whole.setdefault(words, set()).add(index)
            for start in range(1, len(words)):
                if not words[start].isdigit():  # an array called `0` is the first, and is not `layers[0]`
                    endings.setdefault(words[start:], set()).add(index)
    named: dict[int, _Given] = {}
    for table in (whole, endings):
        for found in arrays:
            indices = table.get(_words(found.name or ""), set())
            if len(indices) == 1 and not _is_among(found, named):
                named.setdefault(min(indices), found)
    return named


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", name)) or (name,)


def _may_be_swapped(in_order: Mapping[int, _Given], names: _Names, noun: str, with_files: bool) -> list[str]:
    """Says where named arrays went, if others would have fitted there as well."""
    labels = {index: found.name or (found.stem if with_files else None) for index, found in in_order.items()}
    kinds = {index: (found.array.dtype, found.array.shape) for index, found in in_order.items() if labels[index]}
    counts = Counter(kinds.values())
    pairs = []
    for index in (index for index, kind in kinds.items() if counts[kind] > 1):
        name = "".join(f" ({name})" for name in names[index][-1:] if name != f"arg{index}")
        pairs.append(f"'{labels[index]}' is {noun} {index}{name}")
    shown = pairs if len(pairs) <= _MOST_PAIRS_SHOWN else [*pairs[:_MOST_PAIRS_SHOWN], "and so on"]
    return [printable(f"arrays of one type are taken in order, not by name: {', '.join(shown)}")] if pairs else []


def _checked(program: Program, index: int, given: _Given, keeps_f32: bool) -> Array:
    type_, origin, array = program.arguments[index], given.origin, given.array
    is_original = keeps_f32 and array.dtype == np.float32 and type_.element in ("f16", "bf16")
    converted = _in_element_type(array, type_, is_original)
    subject = f"argument {index} of @{program.entry} is {type_.text}"
    if converted is None or not _has_shape(array, type_):
        raise CompareError(f"{subject}, but {origin} holds {_name_of(array.dtype)} of shape {list(array.shape)}")
    if not _keeps_values(array, converted):
        raise CompareError(f"{subject}, and {origin} does not fit that")
    return np.asarray(array, order="C") if is_original else converted


def given_reference(
    program: Program, given: Inputs | bytes, files: Sequence[str] | None, dialects: Dialects, warnings: list[str]
) -> tuple[str, Program | list[list[Array]]]:
    """What to call the reference; and its program, or its outputs for each sample.

    `files` has the names of the samples in a folder. It is None if the inputs are seeded.
    """
    is_path = isinstance(given, os.PathLike) or (isinstance(given, str) and ("{" not in given or os.path.exists(given)))
    name = printable(str(given)) if is_path else "that was given"
    if isinstance(given, bytes | str) and not is_path:
        data = given if isinstance(given, bytes) else encoded(given)
    elif is_path and not os.path.isdir(str(given)) and Path(str(given)).suffix not in (".npy", ".npz"):
        try:
            data = Path(str(given)).read_bytes()
        except OSError as error:
            raise CompareError(f"{name}: {error.strerror or error}") from None
    else:
        assert not isinstance(given, bytes)
        words = f"the outputs {f'in {name}' if is_path else 'that were given'}"
        return words, _saved_outputs(program, given, files, warnings)
    try:
        source, blobs = read_input(BytesIO(data), name, str(given) if is_path else None)
        model = blobs if isinstance(blobs, ForeignModel) else None
        return f"the reference {name}", _original(program, text_with(blobs, source.text), dialects, model)
    except InputError as error:
        place = error.diagnostic.location
        raise CompareError(f"the reference {name}, line {place.line}: {error.diagnostic.message}") from None
    except CompareError as error:
        raise CompareError(f"the reference {name} cannot be used: {error}") from None


def _original(program: Program, text: str, dialects: Dialects, model: ForeignModel | None) -> Program:
    """Its entry may have another name, its floats other types, and its named arguments another order."""
    try:
        original = read_program(text, program.entry, dialects, model)
    except CompareError:
        original = read_program(text, None, dialects, model)
    original = original._replace(
        argument_order=_order(program.argument_names, original.argument_names),
        output_order=_order(original.stated_output_names, program.stated_output_names),
    )
    for noun, ours, theirs in (
        ("argument", reordered(program.arguments, original.argument_order), original.arguments),
        ("output", program.outputs, reordered(original.outputs, original.output_order)),
    ):
        if len(ours) != len(theirs):
            raise CompareError(f"it has {counted(len(theirs), noun)}, and the model has {len(ours)}")
        for index, (one, other) in enumerate(zip(ours, theirs)):
            if one.shape != other.shape or is_integer(one.dtype) != is_integer(other.dtype):
                raise CompareError(f"its {noun} {index} is {other.text}, and the model's is {one.text}")
    return original


def _order(names: _Names, wanted: _Names) -> list[int]:
    """The index in `names` of each of the `wanted`. It is empty unless both have the same distinct names."""
    ours, theirs = ([all_names[-1] if all_names else "" for all_names in side] for side in (names, wanted))
    places = {name: index for index, name in enumerate(ours)}
    return [places[name] for name in theirs] if sorted(places) == sorted(ours) == sorted(theirs) else []


def _saved_outputs(
    program: Program, given: Inputs, files: Sequence[str] | None, warnings: list[str]
) -> list[list[Array]]:
    if files is None:
        raise CompareError("the reference holds outputs, so give the inputs that they are for with --input")
    samples = _by_sample(given)
    names, wanted = ([os.path.basename(path) for path in paths if path] for paths in (samples, files))
    if names != wanted and max(len(names), len(wanted)) > 1:
        raise CompareError("the reference must have one .npz file for each sample, under the same name, in a folder")
    outputs = [[found for item in items for found in _arrays(item)] for items in samples.values()]
    for arrays in outputs:
        if len(arrays) != len(program.outputs):
            counts = (
                f"{counted(len(arrays), 'array')}, and @{program.entry} has {counted(len(program.outputs), 'output')}"
            )
            raise CompareError(f"the reference holds {counts}")
    placed = (_placed(arrays, program.stated_output_names, "output", warnings) for arrays in outputs)
    return [[_saved_output(found[index], type_) for index, type_ in enumerate(program.outputs)] for found in placed]


def _saved_output(given: _Given, type_: ArrayType) -> Array:
    is_number = given.array.dtype.type is not np.void and given.array.dtype.kind in "biufcV"
    array = given.array if is_number else _in_element_type(given.array, type_)
    if array is None:
        raise CompareError(f"{given.origin} holds {_name_of(given.array.dtype)}; save the reference as float32")
    return array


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
                yield _Given(name, loaded, stem=Path(path).stem)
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


def _in_element_type(array: Array, type_: ArrayType, may_round: bool = False) -> Array | None:
    dtype, is_as_wide = type_.dtype, array.itemsize == type_.dtype.itemsize
    is_foreign = dtype.type.__module__ != "numpy"
    # NumPy saves bfloat16, and all foreign types but float8_e5m2, as plain bytes.
    if dtype.kind == "V" and is_as_wide and array.dtype.type is np.void and not array.dtype.names:
        return np.array(array, order="C").view(dtype)
    is_other_sign = type_.element.startswith("i") and dtype.kind == "i" and array.dtype.kind == "u" and is_as_wide
    stands_in = is_foreign and array.dtype.name == ("int8" if "int" in dtype.name else "float32")
    if array.dtype.name == dtype.name or is_other_sign or stands_in or may_round:
        with np.errstate(all="ignore"):
            return array.astype(dtype, order="C")
    return None


def _keeps_values(given: Array, converted: Array) -> bool:
    """A float32 that stands in for a narrow float may be rounded, but may not overflow."""
    if given.dtype.name == converted.dtype.name or converted.dtype.kind in "iu":
        return True
    if given.dtype.type is np.void:
        # Bytes do not say their type. But one under a byte leaves its high bits unused.
        width = int(re.findall(r"\d+", converted.dtype.name)[0])
        return width >= 8 or not (converted.view(np.uint8) >> width).any()
    if is_integer(converted.dtype):
        return bool((converted.astype(given.dtype) == given).all())
    return bool((np.isfinite(converted.astype(given.dtype)) | ~np.isfinite(given)).all())
