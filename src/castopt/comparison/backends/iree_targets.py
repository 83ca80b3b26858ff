"""The flags that make IREE's compiler build for the device at hand. The compiler never looks at a GPU itself."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence
from functools import cache

from iree._runtime import libs
from iree.compiler import tools

from castopt.comparison.backends import CallingError
from castopt.comparison.device import Device

DRIVERS = {"cpu": "local-sync", "cuda": "cuda", "rocm": "hip"}

# IREE knows only some compute capabilities, and not 9.0. NVIDIA's driver also runs the PTX of an older one.
_OLDER_CAPABILITIES = (120, 89, 86, 80, 75, 70, 60)
_PROBE = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = arith.addf %x, %x : tensor<4xf32>
  return %y : tensor<4xf32>
}"""


def target_flags(device: Device, given: Sequence[str]) -> list[str]:
    """`given` has the user's flags, which may name the processor."""
    names = {flag.lstrip("-").partition("=")[0] for flag in given}
    if not device.is_gpu:
        # IREE refuses a list of features beside the CPU `host`, which implies its own.
        cpu = "generic" if "iree-llvmcpu-target-cpu-features" in names else "host"
        local = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
        return [*local, f"--iree-llvmcpu-target-cpu={cpu}"]
    option = f"iree-{device.kind}-target"
    chip = [] if option in names else [f"--{option}={_chip(device)}"]
    return [f"--iree-hal-target-device={DRIVERS[device.kind]}", *chip]


@cache
def _chip(device: Device) -> str:
    if device.kind == "rocm":
        return _property(device, "gpu-arch-name").partition(":")[0]  # as in gfx942:sramecc+:xnack-
    own = int(_property(device, "gpu-compute-capability").replace(".", ""))
    chips = (f"sm_{capability}" for capability in (own, *_OLDER_CAPABILITIES) if capability <= own)
    return next(filter(_is_known, chips), f"sm_{own}")


def _is_known(chip: str) -> bool:
    try:
        tools.compile_str(_PROBE, extra_args=["--iree-hal-target-device=cuda", f"--iree-cuda-target={chip}"])
    except tools.CompilerToolError:
        return False
    return True


def _property(device: Device, name: str) -> str:
    """IREE's Python package does not describe a GPU, but the tool that comes with it does."""
    command = [os.path.join(libs.library_path, "iree-run-module"), f"--dump_devices={DRIVERS[device.kind]}"]
    lines = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout.splitlines()
    values = [line.partition(": ")[2].strip() for line in lines if line.startswith(f"- {name}: ")]
    if device.ordinal >= len(values):
        raise CallingError(f"IREE does not tell what GPU it has; give --compile-flag=--iree-{device.kind}-target=CHIP")
    return values[device.ordinal]
