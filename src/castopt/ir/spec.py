"""Op definitions: what castopt knows about an op."""

from enum import IntEnum, auto
from typing import NamedTuple


class Role(IntEnum):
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
    EMPTY = auto()  # gives a value with no contents: an empty tensor, or poison
    ALLOC = auto()
    QUERY = auto()  # uses its operand but reads none of its elements, as `tensor.dim` does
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


class Trait(IntEnum):
    PURE = auto()  # may be erased when unused, unless it has a buffer as its destination
    OPEN_REGIONS = auto()  # its regions see the values around it, and run while it runs
    LOOP = auto()  # a loop that always ends, so it has no effect if its body has none
    WHILE = auto()  # loops while the first value that its first region yields is true
    REDUCES = auto()  # its body combines the elements of its inputs
    THREADS = auto()  # its body runs on many threads at once
    KERNEL = auto()  # its regions hold code that runs on a GPU
    CONVERGENT = auto()  # several threads run it together and exchange values, so it is never cloned or erased
    MATRIX_INSTRUCTION = auto()  # a contraction whose shape goes with its types: see `dialects.matrices`
    FLAGGED = auto()  # has one more result, which says whether the first is valid
    SYMBOL_TABLE = auto()
    ASSIGNS = auto()  # binds region arguments as `%a = %b`
    DECLARES = auto()  # binds region arguments as `%a: type`
    BINDS_EVERY_REGION = auto()  # binds those arguments in every region, and not only in the first
    ALIASES = auto()  # on buffers, its result is the same memory as its operand
    REINTERPRETS = auto()  # its result aliases its operand, and may reach memory outside it
    ACCESSES = auto()  # on buffers, it reads its data operands and writes its destination
    PADS = auto()  # an access that may mask, pad and permute
    INSERTS = auto()  # has no result, and writes a part of a result of the loop around it
    FREES = auto()
    ONLY_ON_BUFFERS = auto()  # may read and write its buffers, but makes no alias, and no result has elements
    ANY_LAYOUT = auto()  # still verifies when the layout of its buffer is spelt another way
    ANY_SHAPE = auto()  # still verifies when an operand's type becomes more static
    SLICE = auto()  # has offsets, sizes and strides
    FILL = auto()
    STRUCTURED = auto()  # has `ins` and `outs`, and ties each result to an `outs` operand
    ACCUMULATES = auto()  # adds to what its destination holds
    FUSED = auto()  # may write other operands besides its destination
    SUMS = auto()  # its result is a sum over the elements of its operands, though its role is not `Role.SUM`
    MULTIPLIES = auto()  # a matmul, a convolution or an attention, though its role is not `Role.CONTRACTION`
    ANY_INDEX_TYPE = auto()  # its operands besides the data are indices, which may all be i32 or all be i64
    CATCH_ALL = auto()  # only its types are known, and not what it computes
    SAME_SHAPES = auto()  # may not verify once one of its operands has another shape
    PACKED = auto()  # a cast that packs, unpacks or scales its elements, and so has no plain conversion
    ANY_CONTAINER = auto()  # a cast that takes scalars, vectors and tensors
    PLAIN_NAMES = auto()  # MLIR 22 cannot read `%r#1` among some of its operands
    LISTS = auto()  # makes a list of its operands, as `torch.prim.ListConstruct` does
    LISTED = auto()  # takes its data as such a list
    UNMIXED = auto()  # a contraction that MLIR lowers only if its inputs have the type of its result
    SOMETIMES = auto()  # is a cast only for the types that its conversion covers; else the next definition is tried
    WRAPS = auto()  # a cast that wraps an integer on every back end, though its dialect does not say so
    NEVER_EMPTY = auto()  # a reduction that must have at least one element to reduce
    NEVER_WRAPS = auto()  # an integer result out of range is an error, or is clipped
    WIDENS_INPUTS = auto()  # a contraction that converts its inputs to the type of its result
    FLOAT_MATH = auto()  # computes the same thing in any float type that its float operands and results share
    NORMALIZES = auto()  # computes a sum internally, as a norm or a softmax does
    FIXED_ROUNDING = auto()  # a sum that says how it rounds, so that it is never promoted
    READS_BITS = auto()  # its result depends on the bits of a float, and not only on its value
    CLASSIFIES = auto()  # tests for infinity or NaN without returning a boolean, as `nan_to_num` does
    SENDS = auto()  # may send its operand to other devices
    LOADS_GLOBAL = auto()  # gives the value that a global holds, where `Role.GET_GLOBAL` gives its address
    UNIFORM = auto()  # applies only if data and result have one element type; else the next definition is tried
    FROM_FILE = auto()  # is declared in a dialect file, which must account for all its attributes and operands
    LOOSE = auto()  # a cast whose verifier checks little


class Carry(NamedTuple):
    """Says which operands flow into which values, in the notation of `dialects.definitions.carries`."""

    sources: tuple[str, ...]
    targets: tuple[str, ...]


class OpSpec(NamedTuple):
    """An op definition. An op may have several, which are tried in order until one applies."""

    name: str
    role: Role
    syntax: tuple[str, ...] = ()  # patterns of the custom form, in the notation of `syntax.patterns`
    traits: frozenset[Trait] = frozenset()
    when: str = ""  # the definition applies only if the op's text has one of these words
    data: slice | None = None  # the operands whose elements reach the result or destination
    destination: int | None = None
    results: int = 1  # how many results a view or a commuting op may have, all of which hold the elements
    other_operands: int = 0  # how many further operands an op from a dialect file may have
    segments: str = ""  # each group of operandSegmentSizes: data, dest, none (it must be empty) or _
    carries: tuple[Carry, ...] = ()
    conversion: str = ""  # of a number cast: a name in `dialects.conversions`
    computes: str = ""  # such as add or shift-left
    sizes: str = ""  # how its result follows from a more static operand: same, collapse, expand, pad or concatenate
    subscripts: str = ""  # of a structured op, as in einsum: `*` is elementwise, `X` a window over `x` and `p`
    takes: str = ""  # the element types of its data, in the notation of `dialects.legality`
    products: str = ""  # of a contraction or a cast: the legal `inputs:results`, in the same notation
    attributes: str = ""  # the inherent attributes that it may have and still be understood; `*` allows any
    absent: tuple[int, ...] = ()  # the definition applies only if these operands are left out or are `none`
    present: tuple[int, ...] = ()  # it applies only if these are given, since their default depends on the type
    accumulator: str = ""  # the attribute that names its accumulator type, which is never narrower than a result
    asserted_dtype: int | None = None  # the operand that names the element type which its first operand must have
    bounds: tuple[int | str, ...] = ()  # operands and attributes that hold a number to clamp to

    @property
    def dialect(self) -> str:
        return self.name.partition(".")[0]
