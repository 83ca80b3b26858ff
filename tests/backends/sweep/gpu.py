"""The probes of GPU kernels: arith on one element in each thread, and the ops that move a value between threads."""

import numpy as np

from castopt.dialects.targets import is_ordinary
from castopt.semantics.formats import format_named
from tests.backends.sweep import values
from tests.backends.sweep.probes import FLOATS, INTEGERS, Operand, Probe
from tests.backends.sweep.upstream import Upstream

_BETWEEN_THREADS = {
    "gpu.shuffle": "%r, %valid = gpu.shuffle xor %x, %lane, %lane : $T",
    "gpu.subgroup_reduce": "%r = gpu.subgroup_reduce KIND %x : ($T) -> $T",
    "gpu.all_reduce": "%r = gpu.all_reduce KIND %x uniform {} : ($T) -> $T",
}
_MOVES = {
    "scalar move": "%is_first = arith.trunci %lane : i32 to i1\n%r = arith.select %is_first, %x, %y : $T",
    "buffer move": """%at = arith.index_cast %lane : i32 to index
      %own = memref.alloca() : memref<4x$T, #gpu.address_space<private>>
      memref.store %x, %own[%at] : memref<4x$T, #gpu.address_space<private>>
      %r = memref.load %own[%at] : memref<4x$T, #gpu.address_space<private>>""",
}
_COMPUTING = ("scalar order", "scalar arithmetic", "scalar compare")


class Gpu(Upstream):
    backends = ("nvvm", "rocdl")

    def rows(self, backend):
        unusual = [name for name in self.types if not is_ordinary(format_named(name))]
        families = dict.fromkeys((*_MOVES, *_COMPUTING), unusual)
        return {**self.cast_rows(), **families, **dict.fromkeys(_BETWEEN_THREADS, (*INTEGERS, *FLOATS))}

    def probes(self, row, column):
        if (body := _MOVES.get(row) or _BETWEEN_THREADS.get(row)) is None:
            return super().probes(row, column)
        operand = Operand(np.zeros(1), column)
        kinds = ("add", "maximumf" if values.is_float(column) else "maxsi") if "KIND" in body else ("",)
        return [Probe(body.replace("KIND", kind), [operand, operand], operand) for kind in kinds]


def kernels(probes):
    """A module with a kernel for each probe, which reads its inputs from memory and writes its result there."""
    lines = ["gpu.module @probes {"]
    for index, probe in enumerate(probes):
        source, target = (f"memref<{side.element}>" for side in (probe.inputs[0], probe.result))
        lines += [
            f"gpu.func @probe{index}(%xs: {source}, %ys: {source}, %out: {target}, %lane: i32) kernel {{",
            f"%x = memref.load %xs[] : {source}\n%y = memref.load %ys[] : {source}",
            probe.text(lambda operand: operand.element),
            f"memref.store %r, %out[] : {target}\ngpu.return\n}}",
        ]
    return "\n".join([*lines, "}"])
