"""How far a wider type may fill the registers of a GPU's thread. What does not fit goes to slow scratch memory.

Tiles are widened one by one, so every tile of the old type counts as grown.
"""

from __future__ import annotations

from castopt.analysis.cost import element_count
from castopt.analysis.flow.edges import Edge
from castopt.analysis.kernels import Kernel, Kernels, is_constant_when_unrolled
from castopt.analysis.memory.allocations import scalars_in
from castopt.analysis.memory.buffers import Buffer, element_of
from castopt.dialects.matrices import MATRIX
from castopt.dialects.targets import GPUS
from castopt.ir.core import Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, Type, is_buffer, kind_of
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.formats import format_of

_LARGEST_BUFFER = 128  # LLVM keeps a buffer of up to this many bytes in an AMD GPU's registers.
# These are the bytes in half of the registers. The rest of a kernel needs the other half.
_OF_A_THREAD, _OF_A_WORKGROUP = 512, 128 * 1024
_THREADS_OF_A_MATRIX = 32


def why_not_grow_buffer(buffer: Buffer, old: Type, new: Type, rewriter: Rewriter) -> Outcome:
    root, target = buffer.root, rewriter.option(TARGET)
    if _bits(new) <= _bits(old) or root.home is None:
        return None
    kernel = rewriter.memo(Kernels).around(root.home)
    is_on_stack = root.op is not None and root.op.computes == "stack"
    if not (buffer.is_of_one_thread or (is_on_stack and (target in GPUS or kernel.is_on_gpu))):
        return None
    others = (_bytes_if_small(other, new) for other in kernel.buffers if element_of(other) == old)
    if not _bytes_if_small(root, new):
        reason = f"each thread has its own buffer {root.name}, which may not grow past {_LARGEST_BUFFER} bytes"
    elif sum(others) > _budget(kernel):
        reason = f"the buffers of each thread would hold more than {_budget(kernel)} bytes together, and may spill"
    elif (target == "nvvm" or kernel.is_for_nvidia) and not all(map(is_constant_when_unrolled, _indices(buffer))):
        reason = f"NVIDIA keeps the buffer {root.name} in scratch memory, as an index is known only at run time"
    else:
        return None
    return MatchFailure("thread-memory", reason, root.owner)


def _bytes_if_small(buffer: Value, scalar: Type) -> int:
    """The size of a buffer with these elements, or 0 unless it is small enough for registers."""
    size = ((scalars_in(buffer) or 0) * _bits(scalar) + 7) // 8
    return size if size <= _LARGEST_BUFFER else 0


def _indices(buffer: Buffer) -> list[Value]:
    views = (alias.op for alias in buffer.aliases if alias.op)
    return [
        value
        for op in (*views, *(op for op, _ in (*buffer.reads, *buffer.writes)))
        for at, value in enumerate(op.operands)
        if at not in op.data and not is_buffer(value.type) and not isinstance(value.type, Shaped)
    ]


def why_not_grow_loop(edge: Edge, old: Type, new: Type, rewriter: Rewriter) -> Outcome:
    """The edge is that of a structured loop, or of the arguments of a block, which may head a loop of branches."""
    op = edge.op
    is_loop = edge.role is Role.CONTROL and (op.has(Trait.LOOP) or op.has(Trait.WHILE))
    carried = op.results if is_loop else op.block.arguments if edge.role is Role.BRANCH else ()
    bits = sum(_bits_in_registers(value, old, new) for value in carried)
    if not bits or _bits(new) <= _bits(old):
        return None
    kernel = rewriter.memo(Kernels).around(op.block)
    if bits <= 8 * _budget(kernel) or not (rewriter.option(TARGET) in GPUS or kernel.is_on_gpu):
        return None
    reason = f"each thread would carry more than {_budget(kernel)} bytes through '{op.name}', and may spill"
    return MatchFailure("thread-memory", reason, op)


def _bits_in_registers(value: Value, old: Type, new: Type) -> int:
    """Counts vectors and matrices. A tensor is not yet given to one thread, and the few scalars do not matter."""
    type_ = value.type
    if not isinstance(type_, Shaped) or type_.kind not in ("vector", MATRIX):
        return 0
    bits = element_count(value).number * _bits(new if type_.scalar == old else type_)
    return bits // _THREADS_OF_A_MATRIX if kind_of(type_) == MATRIX else bits


def _budget(kernel: Kernel) -> int:
    return min(_OF_A_THREAD, _OF_A_WORKGROUP // kernel.threads)


def _bits(type_: Type) -> int:
    number = format_of(type_)
    return (number.width or 64) if number else 0
