"""onnxruntime, which takes one thread on a CPU."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import onnxruntime

from castopt.comparison.backends import Call, CallingError, NoDeviceError, Setup, gist
from castopt.comparison.device import Device
from castopt.comparison.program import Array, Program

IS_FOR_ONE_SHAPE = False

_ONLY_FATAL = 4  # errors are raised too, so the log need not have them
_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider", "rocm": "MIGraphXExecutionProvider"}
_MEMORIES = {"cpu": "cpu", "cuda": "cuda", "rocm": "gpu"}
_NO_GPU = ("CUDA failure", "HIP failure")


def compile_program(program: Program, inputs: Sequence[Array], strict: bool, setup: Setup) -> OnnxruntimeExecutable:
    for type_ in (*program.arguments, *program.results):
        if type_.element in ("i4", "ui4"):
            raise CallingError(f"it packs the elements of {type_.text}, and NumPy does not")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _ONLY_FATAL
    for flag in setup.flags:
        key, equals, value = flag.partition("=")
        if not equals:
            raise CallingError(f"it takes flags of the form KEY=VALUE, and not '{flag}'")
        options.add_session_config_entry(key, value)
    return OnnxruntimeExecutable(program, _session(program, options, strict, setup.device), setup)


def _session(program: Program, options: Any, strict: bool, device: Device) -> Any:
    """onnxruntime goes on with the CPU if it lacks a provider, if that does not load, or if that fails later."""
    provider, settings = _PROVIDERS[device.kind], {"device_id": device.ordinal} if device.is_gpu else {}
    if device.kind == "cuda":
        # This finds the CUDA libraries that pip has installed. A provider that is a plugin is listed only afterwards.
        onnxruntime.preload_dlls()
        settings |= {"use_tf32": 0} if strict else {}
    if provider not in onnxruntime.get_available_providers():
        raise NoDeviceError(f"this build has no {provider}")
    try:
        session = onnxruntime.InferenceSession(program.path, options, [(provider, settings)], enable_fallback=False)
    except Exception as error:  # it has no class of its own for this
        if any(words in str(error) for words in _NO_GPU) and "out of memory" not in str(error):
            raise NoDeviceError(gist(str(error))) from None
        raise
    if provider not in session.get_providers():
        raise NoDeviceError(f"its {provider} does not load")
    return session


class OnnxruntimeExecutable:
    def __init__(self, program: Program, session: Any, setup: Setup) -> None:
        self._program, self._session, self._setup = program, session, setup
        self._inputs = [value.name for value in session.get_inputs()]
        self._outputs = [value.name for value in session.get_outputs()]
        self.size: int | None = sum(entry.stat().st_size for entry in os.scandir(os.path.dirname(program.path)))
        self.memory: int | None = None

    def call_each(self, input_sets: Sequence[Sequence[Array]]) -> list[Call]:
        return [self._call(inputs) for inputs in input_sets]

    def _call(self, inputs: Sequence[Array]) -> Call:
        arrays = [np.asarray(array, order="C") for array in inputs]  # the values below do not own their memory
        binding, device = self._session.io_binding(), self._setup.device
        for name, array in zip(self._inputs, arrays, strict=True):
            binding.bind_ortvalue_input(name, _as_value(array))  # this copies it to the device
        distinct = dict.fromkeys(self._outputs)  # A graph may list an output twice.
        for name in distinct:
            binding.bind_output(name, _MEMORIES[device.kind], device.ordinal)
        binding.synchronize_inputs()
        started = self._setup.clock()
        self._session.run_with_iobinding(binding)
        binding.synchronize_outputs()
        seconds = self._setup.clock() - started
        results = map(dict(zip(distinct, binding.get_outputs())).get, self._outputs)
        return Call([_as_array(result, type_.dtype) for result, type_ in zip(results, self._program.results)], seconds)


def _as_value(array: Array) -> Any:
    """Goes by the bits, as onnxruntime knows none of ml_dtypes' types."""
    code = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(array, code)


def _as_array(value: Any, dtype: np.dtype[Any]) -> Array:
    """The types of ml_dtypes go by their bits. Only the latest releases can copy those from a GPU."""
    if dtype.isbuiltin == 1:
        return np.array(value.numpy())
    array = np.empty(value.shape(), dtype)
    assert array.nbytes == value.tensor_size_in_bytes()
    if array.size and value.device_name() != "cpu":
        _as_value(array).update_inplace(value)
    elif array.size:
        ctypes.memmove(array.ctypes.data, value.data_ptr(), array.nbytes)
    return array
