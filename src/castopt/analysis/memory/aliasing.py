"""Groups the buffers that may be the same memory."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from castopt.analysis.flow.edges import Edges
from castopt.analysis.memory.buffers import Buffer, Buffers
from castopt.analysis.ops.effects import is_stored_whole
from castopt.ir.core import OpaqueUse, Operation, Use, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Pointer, Shaped, is_buffer
from castopt.semantics.formats import format_of

_FOLLOWED = (Role.QUERY, Role.CONTRACTION, Role.ALLOC, Role.GET_GLOBAL)


class Aliasing:
    """Two arguments of a function are assumed not to alias, unless a call in the file gives them the same buffer."""

    def __init__(self, ops: Sequence[Operation], buffers: Buffers, edges: Edges) -> None:
        self._ops, self._buffers, self._edges = ops, buffers, edges
        self._analysed: dict[Value, Buffer] = {}
        self._groups: dict[Value, list[Value]] | None = None
        self._first_addresses: dict[Hashable, Value] = {}
        self._unknown = Value("memory", None)  # stands for every buffer that is held inside another value

    def buffer(self, alias: Value) -> Buffer:
        root = self._buffers.root_of(alias)
        if root not in self._analysed:
            self._analysed[root] = self._buffers.analyse(root)
        return self._analysed[root]

    def roots(self, alias: Value) -> list[Value]:
        """The buffers that may be the same memory as this one."""
        buffer = self.buffer(alias)
        return [buffer.root] if buffer.is_private else self._all_groups().get(buffer.root, [buffer.root])

    @staticmethod
    def accesses(roots: list[Value]) -> Iterator[Use]:
        """The uses of these buffers and their views that may touch an element."""
        aliases = roots.copy()
        for op, index in (use for alias in aliases for use in alias.uses):  # the list grows as views are found
            if not op.has(Trait.ALIASES) and op.role is not Role.QUERY:
                yield op, index
            elif index == 0 and op.has(Trait.ALIASES) and op.result.opaque_use is not OpaqueUse.MAY_DEFINE:
                aliases.append(op.result)

    def _all_groups(self) -> dict[Value, list[Value]]:
        if self._groups is None:
            self._groups = {}
            for op in filter(_has_buffers, self._ops):
                for together in self._joined_by(op):
                    self._join(self._groups, together)
        return self._groups

    def _joined_by(self, op: Operation) -> Iterator[list[Value]]:
        root_of, edges = self._buffers.root_of, self._edges
        if op.role is Role.GET_GLOBAL:
            yield [root_of(op.result), op.result]
        if op.has(Trait.PURE) and not op.operands and op.results and is_buffer(op.result.type):
            # Equal ops with no operands give the same address, such as that of a global.
            yield [self._first_addresses.setdefault(op.spelling, op.result), op.result]
        if op.role in _FOLLOWED or op.has(Trait.ALIASES) or op.has(Trait.STRUCTURED):
            return
        if op.has(Trait.ONLY_ON_BUFFERS) and not any(map(_is_buffer_of_addresses, op.operands)):
            return
        mixed = []
        for index, value in enumerate(op.operands):
            if not is_buffer(value.type) or (op.has(Trait.ACCESSES) and not _moves_buffers(op)):
                continue
            if op.role is not Role.VIEW and (edge := edges.taking((op, index))):
                yield [root_of(value), edge.targets[0]]
                yield list(edge.targets) if (op, index) == edge.sources[0] else []
            elif op.role is not Role.RETURN:
                mixed.append(root_of(value))
        made = [value for value in op.results if is_buffer(value.type) and not edges.into(value)]
        made += [value for value in op.results if is_buffer(value.type) and op.role is Role.VIEW]
        if mixed or made:
            is_hidden = any(map(_may_hold_buffers, (*op.operands, *op.results))) or _moves_buffers(op)
            yield [*mixed, *made, *([self._unknown] if is_hidden else [])]

    @staticmethod
    def _join(groups: dict[Value, list[Value]], roots: list[Value]) -> None:
        for root in roots[1:]:
            larger, smaller = groups.setdefault(roots[0], roots[:1]), groups.setdefault(root, [root])
            if len(larger) < len(smaller):
                larger, smaller = smaller, larger
            if larger is not smaller:
                larger += smaller
                groups.update(dict.fromkeys(smaller, larger))


def _has_buffers(op: Operation) -> bool:
    return any(is_buffer(value.type) for value in op.operands + op.results)


def _moves_buffers(access: Operation) -> bool:
    """Whether it loads or stores a buffer as an element."""
    if not access.has(Trait.ACCESSES):
        return False
    moved = (access.results or access.operands)[0].type
    return isinstance(moved, Pointer) or (is_buffer(moved) and (bool(access.results) or is_stored_whole(access, 0)))


def _is_buffer_of_addresses(value: Value) -> bool:
    """Whether a buffer may hold other buffers or pointers."""
    element = value.type.element if isinstance(value.type, Shaped) else None
    return is_buffer(value.type) and (is_buffer(element) or format_of(element) is None)


def _may_hold_buffers(value: Value) -> bool:
    return not is_buffer(value.type) and format_of(value.type) is None
