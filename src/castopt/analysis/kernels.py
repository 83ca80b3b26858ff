"""What the threads of a GPU kernel have to share: how many they are, and which buffers each one holds."""

from __future__ import annotations

import math
from functools import cached_property

from castopt.analysis.cache import Analyses
from castopt.analysis.memory.allocations import is_allocated
from castopt.analysis.ops.constants import splat_of
from castopt.dialects.loops import loop_bounds
from castopt.ir.attributes import has_attribute, integers_in
from castopt.ir.core import Block, Operation, Region, Value, walk
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer

_KERNEL_MARKS = ("gpu.kernel", "nvvm.kernel", "rocdl.kernel")
_BLOCK_SIZES = ("known_block_size", "gpu.known_block_size", "nvvm.maxntid", "nvvm.reqntid")
_NVIDIA = ("nvgpu", "nvvm")


class Kernel:
    """The body of a function or of a `gpu.launch`, which may turn out to be code for a CPU."""

    def __init__(self, body: Region, analyses: Analyses) -> None:
        self._body, self._analyses = body, analyses

    @cached_property
    def _ops(self) -> list[Operation]:
        """Leaves out the kernels that a host function launches."""
        return [op for op in walk([self._body]) if op.block.region.is_in_kernel == self._body.is_in_kernel]

    @cached_property
    def is_on_gpu(self) -> bool:
        """Compilers also keep kernels in plain functions, which then have a mark, or an op that only a GPU has."""
        owner = self._body.op
        if self._body.is_in_kernel or (owner and any(has_attribute(owner, mark) for mark in _KERNEL_MARKS)):
            return True
        return any(op.has(Trait.CONVERGENT) or op.computes == "id" for op in self._ops)

    @cached_property
    def is_for_nvidia(self) -> bool:
        return any(op.spec.dialect in _NVIDIA for op in self._ops)

    @cached_property
    def buffers(self) -> list[Value]:
        arguments = (value for block in self._body.blocks for value in block.arguments)
        values = (*arguments, *(op.result for op in self._ops if op.role is Role.ALLOC and op.results))
        roots = (value for value in values if is_buffer(value.type) and is_allocated(value))
        return [root for root in roots if not self._analyses.buffers.analyse(root).is_shared]

    @cached_property
    def threads(self) -> int:
        """The threads of one workgroup, or 1 if the kernel does not say."""
        if (owner := self._body.op) is None:
            return 1
        if owner.computes == "launch":
            return _threads_of_launch(owner)
        stated = (item for name in _BLOCK_SIZES for item in owner.form.attributes.get(name, ()))
        return max([1, *(math.prod(integers_in(item)) for item in stated)])


def _threads_of_launch(launch: Operation) -> int:
    """Three sizes of the grid precede those of a block. The custom form puts those of a cluster before both."""
    sizes = [value for value in launch.operands if str(value.type) == "index"]
    block = sizes[3:6] if launch.form.is_generic else sizes[-3:]
    return max(math.prod(int(splat_of(size) or 1) for size in block), 1)


class Kernels:
    def __init__(self, analyses: Analyses) -> None:
        self._analyses = analyses
        self._kernels: dict[Region, Kernel] = {}

    def around(self, block: Block) -> Kernel:
        region = block.region
        while (op := region.op) and op.role is not Role.FUNCTION and not op.has(Trait.KERNEL):
            region = op.block.region
        return self._kernels.setdefault(region, Kernel(region, self._analyses))


def is_constant_when_unrolled(index: Value) -> bool:
    """Whether an index is computed only from constants and the counters of loops with constant bounds."""
    pending, seen = [index], {index}
    for value in pending:  # grows as operands are found
        op = value.owner
        if op is None or op.has(Trait.THREADS):
            return False
        if value.op is None:
            bounds = loop_bounds(op) or []
            if value.index >= len(bounds) or None in bounds[value.index]:
                return False
            inputs = [bound for bound in bounds[value.index] if isinstance(bound, Value)]
        elif op.role is Role.CONSTANT or (op.has(Trait.PURE) and op.operands and not op.regions):
            inputs = op.operands
        else:
            return False
        pending += (operand for operand in inputs if operand not in seen)
        seen.update(inputs)
    return True
