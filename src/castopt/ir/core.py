"""Values, operations, blocks and regions."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from castopt.ir.choice import Choice
from castopt.ir.form import Form
from castopt.ir.spec import OpSpec, Role, Trait
from castopt.ir.types import Type

Use = tuple["Operation", int]
Span = tuple[int, int]


class Pin(Choice):
    """How far text that is not understood limits what may be done with a value."""

    FREE = 0
    PINNED = 1  # never replaced, erased or retyped
    FROZEN = 2  # nor given new uses, nor looked through


class Value:
    """A result of `op` or an argument of `block`. With neither, opaque text defines it."""

    __slots__ = ("block", "index", "name", "op", "pin", "type", "uses")

    def __init__(self, name: str, type_: Type | None, op: Operation | None = None, index: int = 0) -> None:
        self.name = name
        self.type = type_  # None until some op states it
        self.op = op
        self.block: Block | None = None
        self.index = index
        self.uses: dict[Use, None] = {}  # an ordered set
        self.pin = Pin.FREE

    @property
    def known_type(self) -> Type:
        """The type of a value that an understood op states."""
        assert self.type is not None
        return self.type

    @property
    def home(self) -> Block | None:
        return self.op.block if self.op else self.block

    @property
    def owner(self) -> Operation | None:
        """The op that has it as a result, or as an argument of a region."""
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
    names: list[str]  # for each value mark of the form, as spelt
    operands: list[Value]
    results: list[Value]

    def __init__(self, result_text: str, start: int) -> None:
        self.result_text = result_text  # `%a, %b:2 = `
        self.start = start  # in the source; a new op has the offset of the op that it stands for
        self.spans: Sequence[Span] = ()  # of the text around its regions; a new op has none
        self.location = ""  # ` loc(...)`
        self.regions: Sequence[Region] = ()
        self.previous: Operation | None = None
        self.next: Operation | None = None
        self.replaces = False  # a new op that stands where the op at `start` stood
        self.touched = False
        self.erased = False

    @property
    def name(self) -> str:
        """What messages call it. Its text starts with the name of its form."""
        return self.form.wrapped_name or self.form.name

    @property
    def role(self) -> Role:
        return self.form.role

    @property
    def spec(self) -> OpSpec:
        return self.form.spec

    @property
    def spelling(self) -> Hashable:
        """Equal for ops that read the same but for the names of their values."""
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
        """Whether MLIR may fail to read `%r#1` in it, as in a switch. A branch that is not understood may be one."""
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
    def fence(self) -> Region:
        return self.block.region.fence

    def has(self, trait: Trait) -> bool:
        return trait in self.form.traits

    @property
    def has_implied_body(self) -> bool:
        """Whether it is a named op of linalg in generic form. MLIR itself drops that body when it prints the op."""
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
        """Replace all operands, of an op that binds no names."""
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
    """A list of ops. Its label, if it has one, is held as an op that binds the arguments."""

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

    A fence is a region that may be isolated from above: that of a function, or of an op that is not understood.
    It records the outside values that it uses, which are the only ones that it may use.
    """

    __slots__ = ("blocks", "captured", "fence", "is_protected", "op")

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.op: Operation | None = None
        self.fence = self
        self.is_protected = False
        self.captured: set[Value] | None = None

    def attach(self, op: Operation) -> None:
        self.op = op
        self.is_protected = op.is_protected
        if op.has(Trait.OPEN_REGIONS):
            self.fence = op.fence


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
    """The op that made a value, if a rule at `user` may look through it."""
    op = value.op
    if op is None or value.pin is Pin.FROZEN or op.block.region.fence is not user.block.region.fence:
        return None
    return op


def may_use(user: Operation, value: Value) -> bool:
    """Whether a value that dominates an op can become its operand."""
    fence, home = user.fence, value.home
    if value.pin is Pin.FROZEN:
        return False
    return (home is not None and home.region.fence is fence) or value in (fence.captured or ())
