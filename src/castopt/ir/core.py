"""Values, operations, blocks and regions."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from enum import IntEnum

from castopt.ir.form import Form
from castopt.ir.spec import OpSpec, Role, Trait
from castopt.ir.types import Type

Use = tuple["Operation", int]
Span = tuple[int, int]


class OpaqueUse(IntEnum):
    """How much a value is restricted because text that castopt does not understand refers to it."""

    NONE = 0
    USES = 1  # the value is never replaced, erased or retyped
    MAY_DEFINE = 2  # it also gets no new uses, and no rule looks through it to its defining op


class Value:
    """A result of `op` or an argument of `block`. If it has neither, text that is not understood defines it."""

    __slots__ = ("block", "index", "name", "op", "opaque_use", "type", "uses")

    def __init__(self, name: str, type_: Type | None, op: Operation | None = None, index: int = 0) -> None:
        self.name = name
        self.type = type_  # None until some op states it
        self.op = op
        self.block: Block | None = None
        self.index = index
        self.uses: dict[Use, None] = {}  # an ordered set
        self.opaque_use = OpaqueUse.NONE

    @property
    def known_type(self) -> Type:
        """The type, for a value whose type some understood op states."""
        assert self.type is not None
        return self.type

    @property
    def home(self) -> Block | None:
        return self.op.block if self.op else self.block

    @property
    def owner(self) -> Operation | None:
        """The op that defines this value, either as a result or as an argument of one of its regions."""
        return self.op or (self.block.region.op if self.block else None)

    def users(self) -> list[Operation]:
        return list(dict.fromkeys(op for op, _ in self.uses))

    def __repr__(self) -> str:
        return self.name


class Operation:
    __slots__ = (
        "block",
        "erased",
        "form",
        "location",
        "names",
        "next",
        "operands",
        "previous",
        "regions",
        "replaces",
        "result_text",
        "results",
        "spans",
        "start",
        "touched",
    )

    block: Block
    form: Form
    names: list[str]  # the name written at each value mark of the form
    operands: list[Value]
    results: list[Value]

    def __init__(self, result_text: str, start: int) -> None:
        self.result_text = result_text  # `%a, %b:2 = `
        self.start = start  # an offset in the source; a new op has that of the op it is derived from
        self.spans: Sequence[Span] = ()  # the source text around its regions; a new op has none
        self.location = ""  # ` loc(...)`
        self.regions: Sequence[Region] = ()
        self.previous: Operation | None = None
        self.next: Operation | None = None
        self.replaces = False  # whether this is a new op that is printed in place of the op at `start`
        self.touched = False
        self.erased = False

    @property
    def name(self) -> str:
        """The name that messages use, such as `onnx.Cast` for `torch.operator "onnx.Cast"`."""
        return self.form.wrapped_name or self.form.name

    @property
    def role(self) -> Role:
        return self.form.role

    @property
    def spec(self) -> OpSpec:
        return self.form.spec

    @property
    def spelling(self) -> Hashable:
        """A key that is equal for ops whose text differs only in value names and location."""
        return self.form

    @property
    def computes(self) -> str:
        return self.form.spec.computes

    @property
    def data(self) -> Sequence[int]:
        """The operands whose elements reach the result or the destination."""
        return self.form.data

    @property
    def destination(self) -> int | None:
        return self.form.destination

    @property
    def input_count(self) -> int:
        return self.form.input_count

    @property
    def has_successors(self) -> bool:
        return bool(self.form.labels)

    @property
    def needs_plain_names(self) -> bool:
        """Whether MLIR may fail to parse `%r#1` as its operand, as in a switch. An unknown branch may be one."""
        form = self.form
        return Trait.PLAIN_NAMES in form.traits or (
            form.role is Role.OPAQUE and bool(form.labels) and not form.is_generic
        )

    @property
    def result(self) -> Value:
        return self.results[0]

    @property
    def parent(self) -> Operation | None:
        return self.block.region.op

    @property
    def body(self) -> Block:
        return self.regions[0].blocks[0]

    @property
    def is_protected(self) -> bool:
        """Whether `castopt.keep` is on this op or on one around it."""
        return self.form.is_kept or self.block.region.is_protected

    @property
    def isolated_region(self) -> Region:
        return self.block.region.isolated_region

    def has(self, trait: Trait) -> bool:
        return trait in self.form.traits

    @property
    def has_implied_body(self) -> bool:
        """Whether this is a named linalg op in generic form. Its body follows from its name, so it can be dropped."""
        return bool(self.regions) and self.has(Trait.STRUCTURED) and not self.has(Trait.OPEN_REGIONS)

    def states_type_of(self, index: int) -> bool:
        """Whether the op's text has the type of an operand in a known place, so that it can change."""
        types = self.form.operand_types
        return index < len(types) and types[index] is not None

    def states_type_of_result(self, index: int) -> bool:
        types = self.form.result_types or ()
        return index < len(types) and types[index] is not None

    def set_operand(self, index: int, value: Value) -> None:
        use = (self, index)
        del self.operands[index].uses[use]
        value.uses[use] = None
        self.operands[index] = value
        self.names[self.form.operand_slots[index]] = value.name
        self.touched = True

    def set_operands(self, operands: Sequence[Value]) -> None:
        """Replaces all operands. The op's own text must define no block arguments."""
        self.drop_operands()
        self.operands = list(operands)
        self.names = [value.name for value in operands]
        for index, value in enumerate(operands):
            value.uses[self, index] = None
        self.touched = True

    def drop_operands(self) -> None:
        for index, value in enumerate(self.operands):
            del value.uses[self, index]
        self.operands = []

    def __repr__(self) -> str:
        return f"<{self.result_text}{self.name}>"


class Block:
    """A list of ops. A label such as `^bb1(%a: f32):` is held as an op that defines the arguments."""

    __slots__ = ("arguments", "first", "label", "last", "region")

    def __init__(self, region: Region, label: Operation | None = None) -> None:
        self.region = region
        self.label = label
        self.arguments: list[Value] = []
        self.first: Operation | None = None
        self.last: Operation | None = None
        region.blocks.append(self)

    @property
    def terminator(self) -> Operation:
        assert self.last is not None
        return self.last

    def values(self) -> list[Value]:
        """Its arguments, and the results of its ops."""
        return self.arguments + [result for op in self for result in op.results]

    def add_argument(self, value: Value, index: int | None = None) -> None:
        value.block = self
        start = len(self.arguments) if index is None else index
        self.arguments.insert(start, value)
        for position in range(start, len(self.arguments)):
            self.arguments[position].index = position

    def insert(self, op: Operation, before: Operation | None = None) -> None:
        """Put the op before another, or at the end."""
        op.block, op.next = self, before
        op.previous = before.previous if before else self.last
        if op.previous:
            op.previous.next = op
        else:
            self.first = op
        if before:
            before.previous = op
        else:
            self.last = op

    def remove(self, op: Operation) -> None:
        if op.previous:
            op.previous.next = op.next
        else:
            self.first = op.next
        if op.next:
            op.next.previous = op.previous
        else:
            self.last = op.previous

    def __iter__(self) -> Iterator[Operation]:
        op = self.first
        while op:
            yield op
            op = op.next


class Region:
    """A list of blocks.

    The region of a function, or of an op that is not understood, may be isolated from above. `isolated_region` is the
    nearest such region. Its `captured` holds the outside values that it already uses, and it may use no others.
    """

    __slots__ = ("blocks", "captured", "is_in_kernel", "is_protected", "isolated_region", "op")

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.op: Operation | None = None
        self.isolated_region = self
        self.is_protected = self.is_in_kernel = False
        self.captured: set[Value] | None = None

    def attach(self, op: Operation) -> None:
        self.op = op
        self.is_protected = op.is_protected
        self.is_in_kernel = op.has(Trait.KERNEL) or op.block.region.is_in_kernel
        if op.has(Trait.OPEN_REGIONS):
            self.isolated_region = op.isolated_region


def walk(regions: Sequence[Region]) -> list[Operation]:
    """Every op in the regions, at any depth, in the order of the text."""
    found: list[Operation] = []
    stack = [block.first for region in reversed(regions) for block in reversed(region.blocks)]
    while stack:
        op = stack.pop()
        while op:
            found.append(op)
            if op.regions:
                stack.append(op.next)
                for region in op.regions[::-1]:
                    for block in region.blocks[::-1]:
                        stack.append(block.first)
                break
            op = op.next
    return found


def producer(value: Value, user: Operation) -> Operation | None:
    """The defining op of a value, or None if a rule at `user` must not look through the value."""
    op = value.op
    if (
        op is None
        or value.opaque_use is OpaqueUse.MAY_DEFINE
        or op.block.region.isolated_region is not user.block.region.isolated_region
    ):
        return None
    return op


def may_use(user: Operation, value: Value) -> bool:
    """Whether a value that dominates an op can become its operand."""
    isolated, home = user.isolated_region, value.home
    if value.opaque_use is OpaqueUse.MAY_DEFINE:
        return False
    return (home is not None and home.region.isolated_region is isolated) or value in (isolated.captured or ())
