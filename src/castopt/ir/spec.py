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
    EMPTY = auto()  # a value with no contents: an empty tensor, or poison
    ALLOC = auto()
    QUERY = auto()  # needs its operand, but none of its elements
    VIEW = auto()  # moves elements and computes nothing
    COMMUTING = auto()  # commutes with rounding, as negate, abs and maximum do
    ARITHMETIC = auto()
    COMPARE = auto()
    CONTRACTION = auto()
    SUM = auto()  # adds up a tensor along some dimensions
    GENERIC = auto()
    CONTROL = auto()  # forwards values into and out of its regions
    BRANCH = auto()  # forwards its last operands to the blocks that it names, in order
    CALL = auto()
    YIELD = auto()
    FUNCTION = auto()
    RETURN = auto()


CAST_ROLES = frozenset({Role.CAST, Role.SHAPE_CAST, Role.UNREALIZED_CAST})


class Trait(Choice):
    PURE = auto()  # may be erased when unused, unless it has a buffer as its destination
    OPEN_REGIONS = auto()  # its regions see the values around it, and run while it runs
    LOOP = auto()  # always ends, so it does nothing if its body does nothing
    WHILE = auto()  # goes on while its first region yields true first
    REDUCES = auto()  # its body combines the elements of its inputs
    THREADS = auto()  # its body runs on many threads at once
    SYMBOL_TABLE = auto()
    ASSIGNS = auto()  # binds region arguments as `%a = %b`
    DECLARES = auto()  # binds region arguments as `%a: type`
    BINDS_EVERY_REGION = auto()  # and not only the first
    ALIASES = auto()  # on buffers, its result is the same memory
    REINTERPRETS = auto()  # and may reach memory outside its operand
    ACCESSES = auto()  # on buffers, it reads its data operands and writes its destination
    PADS = auto()  # an access that may mask, pad and permute
    INSERTS = auto()  # has no result, and writes a part of a result of the loop around it
    FREES = auto()
    ANY_LAYOUT = auto()  # still verifies when the layout of its buffer is spelt another way
    ANY_SHAPE = auto()  # still verifies when an operand's type becomes more static
    SLICE = auto()  # has offsets, sizes and strides
    FILL = auto()
    STRUCTURED = auto()  # has `ins` and `outs`, and ties each result to an `outs` operand
    ACCUMULATES = auto()  # adds to what its destination holds
    FUSED = auto()  # has operands, beside its destination, that it may write
    SUMS = auto()  # its result is a sum over its operands, though no rule changes it
    CATCH_ALL = auto()  # only its types are known, and not what it computes
    ANY_CONTAINER = auto()  # a cast that takes scalars, vectors and tensors
    PLAIN_NAMES = auto()  # MLIR 22 cannot read `%r#1` among some of its operands
    LISTS = auto()  # makes a list of its operands
    LISTED = auto()  # takes its data in a list
    UNMIXED = auto()  # a contraction that MLIR lowers only if its inputs have the type of its result
    SOMETIMES = auto()  # a cast only between the types that its conversion covers; for others the next row is tried
    WRAPS = auto()  # a cast that keeps the low bits of an integer on every back end, though its dialect leaves it open
    NEVER_WRAPS = auto()  # an integer result out of range is an error, or is clipped
    WIDENS_INPUTS = auto()  # a contraction that converts its inputs to the type of its result
    FLOAT_MATH = auto()  # computes the same thing in any float type that its float operands and results share
    NORMALIZES = auto()  # takes a sum on the way, as a norm or a softmax does
    FIXED_ROUNDING = auto()  # a sum that says how it rounds, so that it is never promoted
    READS_BITS = auto()  # its result depends on the bits of a float, and not only on its size
    CLASSIFIES = auto()  # tests for infinity or NaN, though it gives no truth value
    SENDS = auto()  # may send its operand to other devices
    LOADS_GLOBAL = auto()  # gives the value that a global holds, where `Role.GET_GLOBAL` gives its address
    LOOSE = auto()  # a cast whose verifier checks little


class Carry(NamedTuple):
    """Which operands become which values, in the notation of `dialects.rows.carries`."""

    sources: tuple[str, ...]
    targets: tuple[str, ...]


class OpSpec(NamedTuple):
    name: str
    role: Role
    syntax: tuple[str, ...] = ()  # patterns of the custom form, in the notation of `syntax.patterns`
    traits: frozenset[Trait] = frozenset()
    when: str = ""  # words, of which the op's text must have one; otherwise the next row of this name is tried
    data: slice | None = None  # the operands whose elements reach the result or destination
    destination: int | None = None
    segments: str = ""  # each group of operandSegmentSizes: data, dest, none (it must be empty) or _
    carries: tuple[Carry, ...] = ()
    conversion: str = ""  # of a number cast: a name in `dialects.conversions`
    computes: str = ""  # such as add or shift-left
    sizes: str = ""  # how its result follows from a more static operand: same, collapse, expand, pad or concatenate
    subscripts: str = ""  # of a structured op, as in einsum: `*` is elementwise, `X` a window over `x` and `p`
    takes: str = ""  # the element types of its data, in the notation of `dialects.legality`
    products: str = ""  # of a contraction: the legal `inputs:results`, in the same notation
    attributes: str = ""  # the inherent ones that do not change what its role says; `*` is any
    absent: tuple[int, ...] = ()  # operands that must be left out, as `none`; otherwise the next row is tried
    bounds: tuple[int | str, ...] = ()  # operands and attributes that hold a number to clamp to

    @property
    def dialect(self) -> str:
        return self.name.partition(".")[0]
