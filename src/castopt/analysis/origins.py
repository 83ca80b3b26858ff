"""Where the elements of a value come from, through the transfers of chosen roles.

A buffer is one node, named by its root.
"""

from __future__ import annotations

from collections.abc import Sequence

from castopt.analysis.flow.solver import Solver
from castopt.analysis.flow.sums import is_contraction_multiply, is_summing_step
from castopt.analysis.flow.transfers import Transfer, Transfers, without_compare
from castopt.analysis.memory.buffers import Buffer, Buffers, element_of
from castopt.analysis.ops.casts import as_cast
from castopt.ir.core import Operation, Pin, Use, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Pointer, Type, is_buffer

# The ops that forward elements unchanged. With Role.ALLOC, local buffers do too.
MOVES = frozenset({Role.VIEW, Role.SHAPE_CAST, Role.GENERIC, Role.CONTROL, Role.BRANCH})

_PREFERRED_ORIGINS = (Role.CAST, Role.CONTRACTION, Role.ALLOC)


class Flow:
    """Follows elements through the transfers of some roles, from one number cast to the next."""

    is_of_elements = True

    def __init__(self, transfers: Transfers, buffers: Buffers, roles: frozenset[Role]) -> None:
        self.buffers = buffers
        self.roles = roles
        self.transfers = transfers
        self._origins = Solver[Value, Value | None](_Origins(self))
        self._ends = frozenset({Role.CAST, Role.CONSTANT, Role.CONTRACTION, Role.OTHER, Role.ARITHMETIC}) - roles
        if Role.SUM in roles:
            self._ends -= {Role.ARITHMETIC}

    def node(self, value: Value) -> Value:
        return self.buffers.root_of(value) if is_buffer(value.type) else value

    def type_of(self, value: Value) -> Type | None:
        """The part of a value's type that is the same all along the flow."""
        return scalar_of(self.node(value))

    def retyped(self, type_: Type, new: Type) -> Type:
        """A type with that part replaced."""
        return type_ if isinstance(type_, Pointer) else type_.with_scalar(new)

    def is_cast(self, op: Operation) -> bool:
        """Whether an op changes that part."""
        return as_cast(op) is not None

    def into(self, value: Value) -> Transfer | None:
        """The transfer that makes a value, if this flow follows it. For a buffer, see `writes`."""
        if value.op is None and Role.CALL not in self.roles and is_parameter(value):
            return None
        return self._followed(self.transfers.into(value))

    def taking(self, use: Use) -> Transfer | None:
        if Role.CALL not in self.roles and use[0].role in (Role.CALL, Role.RETURN):
            return None
        transfer = self._followed(self.transfers.taking(use))
        is_dropped = transfer is not None and use[0].role is Role.COMPARE and use not in transfer.sources
        return None if is_dropped else transfer

    def _followed(self, transfer: Transfer | None) -> Transfer | None:
        if transfer is None:
            return None
        op, role = transfer.op, transfer.role
        if role is Role.ARITHMETIC and role not in self.roles:
            return transfer if Role.SUM in self.roles and is_summing_step(op) else None
        if role is Role.COMMUTING and role not in self.roles and op.role is Role.VIEW:
            return without_compare(transfer)
        if role is Role.ARITHMETIC and is_contraction_multiply(op, self.transfers):
            return None
        return transfer if role in self.roles else None

    def writes(self, buffer: Buffer) -> list[tuple[Operation, Transfer | None]]:
        """Each op that writes a buffer, with the transfer by which it does, or None if it computes what it stores."""
        return [(op, self.taking(_stored_by(op, index))) for op, index in buffer.writes]

    def origin(self, value: Value) -> Value | None:
        """A value at which the elements start. Only a hint, as it may lag behind the latest edits.

        Of several, a narrowing is preferred, then another cast or a contraction, then anything else, then a constant.
        """
        op = value.op
        if op is not None and op.form.role in self._ends:
            return value
        if op is None and Role.CALL not in self.roles and is_parameter(value):
            return value
        if op is not None and Role.ALLOC not in self.roles and _loads_from_allocation(op):
            return op.operands[0]  # the most common load, answered without a walk
        origin = self._origins.fact(node := self.node(value))
        while origin is not None and origin is not node and origin.op is not None and origin.op.erased:
            self._origins.forget([origin, node])
            origin = self._origins.fact(node)
        return origin

    def is_constant(self, node: Value) -> bool:
        return node.op is not None and (node.op.role is Role.CONSTANT or self.buffers.constant_of(node) is not None)

    def forget(self, nodes: Sequence[Value]) -> None:
        self._origins.forget(nodes)


class _Origins:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._last: tuple[Value | None, list[Value] | None] = (None, None)

    def initial(self, node: Value) -> Value | None:
        is_empty = node.op is not None and node.op.role is Role.EMPTY
        return node if self._sources(node) is None and not is_empty else None

    def inputs(self, node: Value) -> Sequence[Value]:
        return self._sources(node) or ()

    def update(self, node: Value, fact: Value | None, inputs: Sequence[Value | None]) -> Value | None:
        if fact is None and len(inputs) == 1:
            return inputs[0]
        return max(filter(None, (fact, *inputs)), key=self._rank, default=None)

    def _sources(self, node: Value) -> list[Value] | None:
        """The nodes that the elements come from, or None if they start here."""
        if self._last[0] is not node:
            self._last = node, self._find_sources(node)
        return self._last[1]

    def _find_sources(self, node: Value) -> list[Value] | None:
        flow = self._flow
        if node.pin is Pin.FROZEN:
            return None
        if not is_buffer(node.type):
            transfers = [flow.into(node)]
        elif Role.ALLOC in flow.roles and node.op and node.op.role is Role.ALLOC:
            transfers = [transfer for _, transfer in flow.writes(flow.buffers.analyse(node))]
        else:
            return None
        if None in transfers:
            return None
        sources = [flow.node(op.operands[at]) for transfer in filter(None, transfers) for op, at in transfer.sources]
        scalar = scalar_of(node)
        return sources if all(scalar_of(source) == scalar for source in sources) else None

    def _rank(self, origin: Value) -> int:
        if self._flow.is_constant(origin):
            return 0
        if (cast := as_cast(origin.op)) and cast.is_narrowing:
            return 3
        return 2 if origin.op and origin.op.role in _PREFERRED_ORIGINS else 1


def _stored_by(writer: Operation, index: int) -> Use:
    if writer.role is Role.GENERIC and writer.regions[0].blocks and writer.body.last:
        return writer.body.last, index - writer.input_count
    return writer, index


def _loads_from_allocation(op: Operation) -> bool:
    loaded = op.operands[0].op if op.form.role is Role.VIEW and op.has(Trait.ACCESSES) else None
    return loaded is not None and loaded.form.role is Role.ALLOC and len(op.form.data) == 1


def is_parameter(value: Value) -> bool:
    owner = value.owner
    return owner is not None and owner.role is Role.FUNCTION and value.block is owner.body


def scalar_of(node: Value) -> Type | None:
    return element_of(node) if is_buffer(node.type) else node.type and node.type.scalar
