"""Finds where the elements of a value come from, along the dataflow edges of ops with chosen roles.

A buffer and all its views are one node, which is the buffer's root.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from castopt.analysis.flow.edges import Edge, Edges, of_whole_values, without_compare
from castopt.analysis.flow.solver import Solver
from castopt.analysis.flow.sums import is_contraction_multiply, is_summing_step
from castopt.analysis.memory.allocations import attribution_of, is_allocated
from castopt.analysis.memory.buffers import Buffer, Buffers, element_of
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.ir.core import OpaqueUse, Operation, Use, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Pointer, Type, is_buffer

# The ops that forward elements unchanged. With Role.ALLOC, local buffers do too.
MOVES = frozenset({Role.VIEW, Role.SHAPE_CAST, Role.GENERIC, Role.CONTROL, Role.BRANCH})

_PREFERRED_ORIGINS = (Role.CAST, Role.CONTRACTION, Role.ALLOC)


# Gives an edge that only some policies follow: the one that defines a value, or the one that takes an operand.
ExtraEdges = Callable[[Value | Use], Edge | None]


class Flow:
    """The edges of ops with some roles, and any extra ones.

    With `is_of_elements`, it runs between number casts, and its values share an element type. Otherwise it runs between
    shape casts or unrealized casts: its values share the whole type, and a buffer is a value like any other.
    """

    def __init__(
        self,
        edges: Edges,
        buffers: Buffers,
        roles: frozenset[Role],
        extra: ExtraEdges | None = None,
        is_of_elements: bool = True,
    ) -> None:
        self.edges, self.buffers, self.roles = edges, buffers, roles
        self.is_of_elements, self._extra = is_of_elements, extra
        self._origins = Solver[Value, Value | None](_Origins(self))
        self._ends = frozenset({Role.CAST, Role.CONSTANT, Role.CONTRACTION}) - roles
        if extra is None:
            self._ends |= {Role.OTHER} if {Role.SUM, Role.ARITHMETIC} & roles else {Role.OTHER, Role.ARITHMETIC}

    def node(self, value: Value) -> Value:
        return self.buffers.root_of(value) if is_buffer(value.type) and self.is_of_elements else value

    def type_of(self, value: Value) -> Type | None:
        """The part of a value's type that is the same all along the flow."""
        return scalar_of(self.node(value)) if self.is_of_elements else value.type

    def retyped(self, type_: Type, new: Type) -> Type:
        """`type_` with the part that `type_of` gives replaced by `new`."""
        if not self.is_of_elements:
            return new
        return type_ if isinstance(type_, Pointer) else type_.with_scalar(new)

    def into(self, value: Value) -> Edge | None:
        """The edge that defines a value, if this flow follows it. For a buffer, see `writes`."""
        if self._extra and (extra := self._extra(value)):
            return extra
        if value.op is None and Role.CALL not in self.roles and is_parameter(value):
            return None
        return self._followed(self.edges.into(value))

    def taking(self, use: Use) -> Edge | None:
        if self._extra and (extra := self._extra(use)):
            return extra
        if Role.CALL not in self.roles and use[0].role in (Role.CALL, Role.RETURN):
            return None
        edge = self._followed(self.edges.taking(use))
        # The comparison of a maximum, or an inserted part, may have been left out of the edge.
        may_be_left_out = use[0].role is Role.COMPARE or not self.is_of_elements
        return None if edge and may_be_left_out and use not in edge.sources else edge

    def _followed(self, edge: Edge | None) -> Edge | None:
        if edge is None:
            return None
        op, role = edge.op, edge.role
        if not self.is_of_elements:
            return of_whole_values(edge) if role in self.roles else None
        if role is Role.ARITHMETIC and role not in self.roles:
            return edge if Role.SUM in self.roles and is_summing_step(op) else None
        if role is Role.COMMUTING and role not in self.roles and op.role is Role.VIEW:
            return without_compare(edge)
        if role is Role.ARITHMETIC and is_contraction_multiply(op, self.edges):
            return None
        return edge if role in self.roles else None

    def writes(self, buffer: Buffer) -> list[tuple[Operation, Edge | None]]:
        """Each op that writes a buffer, with the edge of the stored value, or None if the op computes that value."""
        return [(op, self.taking(_stored_by(op, index))) for op, index in buffer.writes]

    def origin(self, value: Value) -> Value | None:
        """A value at which the elements start. It is only a hint, as it may not reflect the latest edits.

        Among several, a narrowing is preferred, then another cast, a contraction or an allocation. A constant is last.
        """
        op = value.op
        if op is not None and op.form.role in self._ends:
            return value
        if op is None and Role.CALL not in self.roles and is_parameter(value):
            return value
        if op is not None and Role.ALLOC not in self.roles and _loads_from_allocation(op):
            return op.operands[0]  # This is the most common load, and needs no walk.
        origin = self._origins.fact(node := self.node(value))
        while origin is not None and origin is not node and origin.op is not None and origin.op.erased:
            self._origins.forget([origin, node])
            origin = self._origins.fact(node)
        return origin

    def cast_upstream(self, cast: Cast) -> Cast | None:
        """The cast from which the elements of `cast`'s operand come, if there is one."""
        origin = self.origin(cast.source)
        inner = as_cast(origin.op if origin else None)
        return inner if inner and inner.conversion.target == cast.conversion.source else None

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
        if node.opaque_use is OpaqueUse.MAY_DEFINE:
            return None
        if not is_buffer(node.type):
            edges = [flow.into(node)]
        elif Role.ALLOC in flow.roles and is_allocated(node):
            edges = [edge for _, edge in flow.writes(flow.buffers.analyse(node))]
        else:
            return None
        if None in edges:
            return None
        sources = [flow.node(op.operands[at]) for edge in filter(None, edges) for op, at in edge.sources]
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
    is_argument = owner is not None and owner.role is Role.FUNCTION and value.block is owner.body
    return is_argument and not attribution_of(value)


def scalar_of(node: Value) -> Type | None:
    return element_of(node) if is_buffer(node.type) else node.type and node.type.scalar
