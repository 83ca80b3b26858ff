"""IREE's compiler and its runtime, which takes one thread on a CPU. It uses no TF32 on a GPU."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from iree import runtime
from iree.compiler import tools
from iree.runtime._binding import create_hal_driver

from castopt.comparison.backends import BackendError, Call, CallingError, NoDeviceError, Setup, with_defaults
from castopt.comparison.backends.iree_targets import DRIVERS, target_flags
from castopt.comparison.device import Device
from castopt.comparison.program import Array, ArrayType, Program, dtype_of, encoded, is_integer
from castopt.diagnostics import printable
from castopt.semantics.formats import format_named

IS_FOR_ONE_SHAPE = False

_ELEMENT_TYPES = {
    "bool": "BOOL_8",
    "bfloat16": "BFLOAT_16",
    "float8_e4m3fn": "FLOAT_8_E4M3_FN",
    "float8_e4m3fnuz": "FLOAT_8_E4M3_FNUZ",
    "float8_e5m2": "FLOAT_8_E5M2",
    "float8_e5m2fnuz": "FLOAT_8_E5M2_FNUZ",
    "float8_e8m0fnu": "FLOAT_8_E8M0_FNU",
    **{f"{kind}{bits}": f"INT_{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"FLOAT_{bits}" for bits in (16, 32, 64)},
    **{f"complex{bits}": f"COMPLEX_{bits}" for bits in (64, 128)},
}


def compile_program(program: Program, inputs: Sequence[Array], strict: bool, setup: Setup) -> IreeExecutable:
    for type_ in (*program.arguments, *program.results):
        if type_.dtype.name not in _ELEMENT_TYPES:
            raise CallingError(f"IREE's runtime cannot be given, or give back, {type_.text}")
    device = _open(setup.device)
    defaults = [*target_flags(setup.device, setup.flags), "--iree-input-demote-f64-to-f32=false"]
    try:
        binary = tools.compile_str(encoded(program.text), extra_args=with_defaults(setup.flags, defaults))
    except tools.CompilerToolError as error:
        said = str(error).partition("Diagnostics:")[2].partition("Invoked with:")[0].strip()
        raise BackendError(said or str(error)) from None
    return IreeExecutable(program, binary, device, setup)


def _open(device: Device) -> Any:
    """The devices of one driver share an allocator and its peak, so each program gets a driver of its own."""
    try:
        driver = create_hal_driver(DRIVERS[device.kind])
        found = driver.query_available_devices()
        if device.ordinal >= len(found):
            raise NoDeviceError(f"its driver lists {len(found)}")
        return driver.create_device(found[device.ordinal])
    except (RuntimeError, ValueError) as error:
        raise NoDeviceError(str(error).partition("\n")[0].split("; ", 1)[-1].rstrip(": ")) from None


class IreeExecutable:
    def __init__(self, program: Program, binary: bytes, device: Any, setup: Setup) -> None:
        self._program, self._device, self._clock = program, device, setup.clock
        self.size: int | None = len(binary)
        self.memory: int | None = None
        instance = self._instance = runtime.VmInstance()
        self._modules = (
            *([_parameters_module(instance, program, setup)] if setup.parameter_files else []),
            runtime.create_hal_module(instance, self._device),
            runtime.VmModule.copy_buffer(instance, binary),
        )
        self._function = self._modules[-1].lookup_function(program.entry)
        if self._function is None:
            raise CallingError(f"IREE runs only public functions, and @{program.entry} is not one")

    def call_each(self, input_sets: Sequence[Sequence[Array]]) -> list[Call]:
        context = runtime.VmContext(self._instance, list(self._modules))
        return [self._call(context, inputs) for inputs in input_sets]

    def _call(self, context: Any, inputs: Sequence[Array]) -> Call:
        arguments, results = runtime.VmVariantList(len(inputs)), runtime.VmVariantList(len(self._program.results))
        for type_, array in zip(self._program.arguments, inputs):
            self._push(arguments, type_, array)
        started = self._clock()
        context.invoke(self._function, arguments, results)  # it returns when the device is done
        seconds = self._clock() - started
        self.memory = self.memory or self._device.allocator.statistics.get("device_bytes_peak")
        return Call([self._read(results, index, type_) for index, type_ in enumerate(self._program.results)], seconds)

    def _push(self, arguments: Any, type_: ArrayType, array: Array) -> None:
        if type_.kind != "scalar":
            element = getattr(runtime.HalElementType, _ELEMENT_TYPES[array.dtype.name])
            # Python's buffer protocol knows none of ml_dtypes' types.
            bits = np.array(array, order="C").view(f"u{array.itemsize}") if array.dtype.kind == "V" else array
            memory, usage = runtime.MemoryType.DEVICE_LOCAL, runtime.BufferUsage.DEFAULT
            arguments.push_ref(self._device.allocator.allocate_buffer_copy(memory, usage, self._device, bits, element))
        elif is_integer(type_.dtype):
            arguments.push_int(int(array))
        else:
            arguments.push_float(float(array))

    def _read(self, results: Any, index: int, type_: ArrayType) -> Array:
        if type_.kind == "scalar":
            return np.array(results.get_variant(index)).astype(type_.dtype)
        view = results.get_as_object(index, runtime.HalBufferView)
        if 0 in view.shape:
            return np.zeros(view.shape, type_.dtype)
        buffer = view.get_buffer()  # A GPU's buffer cannot be mapped, and is copied whole.
        as_bytes = runtime.HalBufferView(buffer, [buffer.byte_length()], runtime.HalElementType.UINT_8)
        on_device = runtime.DeviceArray(self._device, as_bytes)
        return np.array(on_device.to_host()[: view.byte_length]).view(type_.dtype).reshape(view.shape)


def _parameters_module(instance: Any, program: Program, setup: Setup) -> Any:
    """The weights that a program names. One that the files hold in a narrower type is converted."""
    entries: dict[tuple[str, str], Any] = {}
    for scope, path in setup.parameter_files:
        index = runtime.ParameterIndex()
        try:
            index.load(path)
        except (RuntimeError, ValueError) as error:
            reason = str(error).partition("\n")[0].rpartition("; ")[2]
            raise CallingError(printable(f"IREE cannot read the weights in {path}: {reason}")) from None
        for name, entry in index.items():
            entries.setdefault((scope, name), entry)  # as in IREE's own tools, the first file with a weight wins
    given = {scope: runtime.ParameterIndex() for scope, _ in setup.parameter_files}
    for (scope, name), wanted in program.parameters.items():
        stored, entry = setup.parameters.get((scope, name), wanted), entries.get((scope, name))
        if entry is None:
            raise CallingError(printable(f"no file of --parameters has the weight '{name}'"))
        number = format_named(stored.element)
        if number and number.width % 8 == 0 and entry.length != stored.elements * number.width // 8:
            sizes = f"{entry.length:,} bytes, and not {stored.elements:,} elements of {stored.element}"
            raise CallingError(printable(f"the weight '{name}' has {sizes}"))
        data = entry.splat_pattern * (entry.length // len(entry.splat_pattern)) if entry.is_splat else entry.file_view
        if wanted != stored:
            data = np.frombuffer(data, dtype_of(stored.element)).astype(dtype_of(wanted.element))
        given[scope].add_buffer(name, data)
    providers = (index.create_provider(scope=scope) for scope, index in given.items())
    return runtime.create_io_parameters_module(instance, *providers)
