"""Who reads and writes a buffer, through which aliases, and whether it escapes.

A buffer is the memory of an allocation, a global, or a value of unknown origin such as an argument.
Only an allocation and a constant global can be followed in full; the others may alias each other.
"""

from __future__ import annotations

from collections.abc import Callable

from castopt.analysis.flow.symbols import Symbol, Symbols
from castopt.analysis.memory.allocations import attribution_of, is_allocated
from castopt.analysis.ops.effects import may_write
from castopt.analysis.ops.structured import as_generic
from castopt.ir.attributes import has_attribute, words_attribute
from castopt.ir.core import OpaqueUse, Operation, Use, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Pointer, Shaped, Type, is_buffer

SHARED_SPACES = ("workgroup", "3", "7")  # NVIDIA's clusters share space 7.
PRIVATE_SPACES = ("private", "5")


class Buffer:
    def __init__(self, root: Value, global_: Symbol | None) -> None:
        self.root = root
        self.constant = global_ if global_ and global_.is_constant else None
        self.reads: list[Use] = []
        self.writes: list[Use] = []
        self.queries: list[Operation] = []  # such as dim and dealloc, which touch no element
        self.escape = global_.other_mention if global_ else None  # an op that may do anything with the memory
        self.aliases = roots_of(root, global_)  # the roots, to which every view of them is added
        for alias in self.aliases:  # grows as views are found
            for use in alias.uses:
                self._classify(alias, use)

    @property
    def is_local(self) -> bool:
        return is_allocated(self.root)

    @property
    def is_private(self) -> bool:
        """Whether `reads` and `writes` hold every access to the buffer."""
        return self.is_local and self.escape is None

    @property
    def is_shared(self) -> bool:
        """Whether it is in the memory that a GPU's threads share."""
        # A space that castopt does not know may be shared too.
        return self._space in SHARED_SPACES or "#" in self._space or attribution_of(self.root) == "workgroup"

    @property
    def is_of_one_thread(self) -> bool:
        """Whether this local buffer is in the registers or the scratch memory of a GPU's thread."""
        home = self.root.home
        return self._space in PRIVATE_SPACES or (home is not None and home.region.is_in_kernel)

    @property
    def _space(self) -> str:
        type_ = self.root.type
        return type_.container.space if isinstance(type_, Shaped) else type_.space if isinstance(type_, Pointer) else ""

    def _classify(self, alias: Value, use: Use) -> None:
        op, index = use
        form = op.form
        if alias.opaque_use is OpaqueUse.MAY_DEFINE:
            self.escape = op
        elif op.has(Trait.ALIASES) and index == 0:
            self.aliases.append(op.result)
        elif form.role is Role.QUERY:
            self.queries.append(op)
        elif _is_output(op, index):
            self.writes.append(use)
            if _may_read_output(op):
                self.reads.append(use)
        elif _only_reads(op, index, alias):
            self.reads.append(use)
        else:
            self.escape = op


def writes(use: Use) -> bool:
    """Whether an op may write a buffer that it is given."""
    op, index = use
    is_known = op.has(Trait.STRUCTURED) or op.has(Trait.ACCESSES)
    return _is_output(op, index) or (not is_known and op.operands[index] in may_write(op))


def reads(use: Use) -> bool:
    """Whether an op may depend on the elements of a buffer that it is given."""
    op, index = use
    if not _is_output(op, index):
        return True
    generic = as_generic(op)
    return bool(generic.arguments[index].uses) if generic else _may_read_output(op)


def _is_output(op: Operation, index: int) -> bool:
    return index == op.destination or (op.has(Trait.STRUCTURED) and index >= op.input_count)


def _may_read_output(op: Operation) -> bool:
    return not op.data and (op.has(Trait.STRUCTURED) or not sets_its_destination(op))


def is_global_memory(type_: Shaped) -> bool:
    return type_.container.space in ("", "1", "global")


def _only_reads(op: Operation, index: int, alias: Value) -> bool:
    """Whether an op takes elements from a buffer, and not the buffer itself."""
    if op.role is Role.CONTRACTION:
        return not op.has(Trait.FUSED)
    if op.has(Trait.STRUCTURED):
        return op.role is not Role.GENERIC or as_generic(op) is not None
    if not op.has(Trait.ACCESSES) or index not in op.form.data:
        return False
    if op.form.destination is None:
        return True
    target = op.operands[op.form.destination].type
    return isinstance(alias.type, Shaped) and isinstance(target, Shaped) and not is_buffer(target.element)


def sets_its_destination(op: Operation) -> bool:
    """Whether an op overwrites its destination. A Rock kernel may instead combine its result with what is there."""
    return words_attribute(op, "storeMethod")[-1:] == ["set"] or not has_attribute(op, "storeMethod")


def element_of(alias: Value) -> Type | None:
    """The scalar type in which an alias counts its elements."""
    if isinstance(alias.type, Pointer):
        slots = alias.op.form.element_slots if alias.op else ()
        return slots[0].type.scalar if slots else None
    return alias.type.scalar if alias.type else None


class Buffers:
    """Finds the buffer that an alias refers to."""

    def __init__(self, symbols: Callable[[], Symbols]) -> None:
        self._symbols = symbols
        self._roots: dict[Value, Value] = {}

    def root_of(self, alias: Value) -> Value:
        if alias.op and alias.op.form.role is Role.ALLOC:
            return alias
        path = []
        while (
            alias not in self._roots
            and alias.op
            and alias.op.has(Trait.ALIASES)
            and alias.opaque_use is not OpaqueUse.MAY_DEFINE
        ):
            path.append(alias)
            alias = alias.op.operands[0]
        root = self._roots.get(alias)
        if root is None or (root.op and root.op.erased):
            # The last read of a global is the root of all. Rules run from the top down, so it is erased last.
            roots = roots_of(alias, self.global_of(alias))
            root = roots[-1]
            path += roots
        self._roots.update(dict.fromkeys(path, root))
        return root

    def global_of(self, root: Value) -> Symbol | None:
        return self._symbols().of(root.op) if root.op and root.op.role is Role.GET_GLOBAL else None

    def constant_of(self, root: Value) -> Symbol | None:
        found = self.global_of(root)
        return found if found and found.is_constant else None

    def analyse(self, alias: Value) -> Buffer:
        root = self.root_of(alias)
        return Buffer(root, self.global_of(root))


def roots_of(root: Value, global_: Symbol | None) -> list[Value]:
    return [op.result for op in (global_.users if global_ else ()) if not op.erased] or [root]
