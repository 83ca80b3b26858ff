"""How far a wider type may fill the registers of a GPU's thread. What does not fit goes to slow scratch memory."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.analysis.cost import element_count
from castopt.analysis.memory.allocations import scalars_in
from castopt.analysis.memory.buffers import Buffer
from castopt.dialects.matrices import MATRIX
from castopt.dialects.targets import GPUS
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Trait
from castopt.ir.types import Shaped, Type, kind_of
from castopt.semantics.formats import format_of

LARGEST_PRIVATE_BUFFER = 128  # LLVM keeps a buffer of up to this many bytes in an AMD GPU's registers.
MOST_CARRIED = 512  # These bytes are half of a thread's registers, and the rest of a loop needs the other half.
_THREADS_OF_A_MATRIX = 32


def why_not_grow_buffer(buffer: Buffer, old: Type, new: Type, target: str) -> Outcome:
    root = buffer.root
    is_on_stack = root.op is not None and root.op.computes == "stack"
    if _bits(new) <= _bits(old) or not (buffer.is_of_one_thread or (is_on_stack and target in GPUS)):
        return None
    count = scalars_in(root)
    if count is not None and count * _bits(new) <= 8 * LARGEST_PRIVATE_BUFFER:
        return None
    reason = f"each thread has its own buffer {root.name}, which may not grow past {LARGEST_PRIVATE_BUFFER} bytes"
    return MatchFailure("thread-memory", reason, root.owner)


def why_not_grow_loop(loop: Operation, old: Type, new: Type, target: str) -> Outcome:
    """Every value of the old type counts as grown, since the tiles of one accumulator are widened one by one."""
    is_on_gpu = loop.block.region.is_in_kernel or target in GPUS
    if not is_on_gpu or not (loop.has(Trait.LOOP) or loop.has(Trait.WHILE)) or _bits(new) <= _bits(old):
        return None
    if _bits_carried(loop.results, old, new) <= 8 * MOST_CARRIED:
        return None
    reason = f"each thread would carry more than {MOST_CARRIED} bytes through '{loop.name}', and may spill"
    return MatchFailure("thread-memory", reason, loop)


def _bits_carried(values: Sequence[Value], old: Type, new: Type) -> int:
    """Counts vectors and matrices. A tensor is not yet given to one thread, and the few scalars do not matter."""
    total = 0
    for value in values:
        if isinstance(type_ := value.type, Shaped) and type_.kind in ("vector", MATRIX):
            bits = element_count(value).number * _bits(new if type_.scalar == old else type_)
            total += bits // _THREADS_OF_A_MATRIX if kind_of(type_) == MATRIX else bits
    return total


def _bits(type_: Type) -> int:
    number = format_of(type_)
    return (number.width or 64) if number else 0
