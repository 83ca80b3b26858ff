"""What castopt knows about an op: one row of a dialect's table."""

from typing import NamedTuple

from castopt.ir.choice import Choice, auto


class Role(Choice):
    """What an op is to the rules, which never look at its name."""

    OPAQUE = auto()  # not understood
    OTHER = auto()  # understood, and of no interest to any rule
    DEFINITION = auto()  # an alias or file metadata
    CAST = auto()
    SHAPE_CAST = auto()
    UNREALIZED_CAST = auto()
    CONSTANT = auto()
    GLOBAL = auto()
    GET_GLOBAL = auto()
    EMPTY = auto()  # a tensor with no contents yet
    ALLOC = auto()
    QUERY = auto()  # needs its operand, but none of its elements
    VIEW = auto()  # moves elements and computes nothing
    MONOTONE = auto()  # commutes with rounding
    ARITHMETIC = auto()
    COMPARE = auto()
    CONTRACTION = auto()
    SUM = auto()  # adds up a tensor along some dimensions
    GENERIC = auto()
    YIELD = auto()
    FUNCTION = auto()
    RETURN = auto()


CAST_ROLES = frozenset({Role.CAST, Role.SHAPE_CAST, Role.UNREALIZED_CAST})


class Trait(Choice):
    PURE = auto()  # may be erased when unused, unless it has a buffer as its destination
    OPEN_REGIONS = auto()  # its regions see the values around it, and run while it runs
    LOOP = auto()  # always ends, so it does nothing if its body does nothing
    ASSIGNS = auto()  # binds region arguments as `%a = %b`
    DECLARES = auto()  # binds region arguments as `%a: type`
    ALIASES = auto()  # on buffers, its result is the same memory
    ACCESSES = auto()  # on buffers, it reads its data operands and writes its destination
    HEAP = auto()
    FREES = auto()
    ANY_LAYOUT = auto()  # still verifies when the layout of its buffer is spelt another way
    ANY_SHAPE = auto()  # still verifies when an operand's type becomes more static
    SLICE = auto()
    FILL = auto()
    SELECT = auto()
    MULTIPLY = auto()
    ADD = auto()
    MULTIPLY_ADD = auto()
    STRUCTURED = auto()  # has `ins` and `outs`, and ties each result to an `outs` operand
    ACCUMULATES = auto()  # adds to what its destination holds
    FUSED = auto()  # has operands, beside its destination, that it may write


class OpSpec(NamedTuple):
    name: str
    role: Role
    syntax: tuple[str, ...] = ()  # patterns of the custom form, in the notation of `syntax.patterns`
    traits: frozenset[Trait] = frozenset()
    data: slice | None = None  # the operands whose elements reach the result or destination
    destination: int | None = None
    conversion: str = ""  # of a number cast: a name in `dialects.conversions`
    subscripts: str = ""  # of a structured op, as in einsum: `*` is elementwise, `X` a window over `x` and `p`
    result_types: tuple[str, ...] = ()  # of a contraction: `narrow:wide` pairs, where not all are legal

    @property
    def dialect(self) -> str:
        return self.name.partition(".")[0]
