"""onnxruntime's CPU provider, on one thread."""

from __future__ import annotations

import ctypes
import os
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import onnxruntime

from castopt.comparison.backends import Call, CallingError, Setup
from castopt.comparison.program import Array, Program

IS_FOR_ONE_SHAPE = False

_ONLY_FATAL = 4  # errors are raised too, so the log need not have them


def compile_program(program: Program, inputs: Sequence[Array], strict: bool, setup: Setup) -> OnnxruntimeExecutable:
    for type_ in (*program.arguments, *program.results):
        if type_.element in ("i4", "ui4"):
            raise CallingError(f"it packs the elements of {type_.text}, and NumPy does not")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _ONLY_FATAL
    for flag in setup.flags:
        key, _, value = flag.partition("=")
        options.add_session_config_entry(key, value)
    onnxruntime.set_seed(0)  # each version of a model that draws random numbers then draws the same ones
    session = onnxruntime.InferenceSession(program.path, options, providers=["CPUExecutionProvider"])
    return OnnxruntimeExecutable(program, session)


class OnnxruntimeExecutable:
    def __init__(self, program: Program, session: Any) -> None:
        self._program, self._session = program, session
        self._inputs = [value.name for value in session.get_inputs()]
        self.size: int | None = sum(entry.stat().st_size for entry in os.scandir(os.path.dirname(program.path)))
        self.memory: int | None = None

    def call_each(self, input_sets: Sequence[Sequence[Array]]) -> list[Call]:
        return [self._call(inputs) for inputs in input_sets]

    def _call(self, inputs: Sequence[Array]) -> Call:
        arrays = [np.asarray(array, order="C") for array in inputs]  # the values below do not own their memory
        feed = dict(zip(self._inputs, map(_as_value, arrays), strict=True))
        started = time.process_time()
        results = self._session.run_with_ort_values(None, feed)
        seconds = time.process_time() - started
        return Call([_as_array(result, type_.dtype) for result, type_ in zip(results, self._program.results)], seconds)


def _as_value(array: Array) -> Any:
    """Goes by the bits, as onnxruntime knows none of ml_dtypes' types."""
    code = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(array, code)


def _as_array(value: Any, dtype: np.dtype[Any]) -> Array:
    array = np.empty(value.shape(), dtype)
    assert array.nbytes == value.tensor_size_in_bytes()
    if array.size:
        ctypes.memmove(array.ctypes.data, value.data_ptr(), array.nbytes)
    return array
