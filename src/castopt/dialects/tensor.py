"""The tensor and bufferization dialects."""

from castopt.dialects.definitions import (
    ALL,
    ANYTHING,
    CAST_TO,
    FIRST,
    FIRST_TWO,
    FROM_ELEMENTS,
    FUNCTIONAL,
    INTO,
    RESULT_ONLY,
    TERMINATOR,
    TO,
    carries,
    casts,
    control,
    define,
    pure,
    views,
)
from castopt.dialects.legality import BUILTIN
from castopt.dialects.linalg import packing
from castopt.ir.spec import Role, Trait

_BOUNDS = "static_offsets static_sizes static_strides"

TAKES = {"tensor": f"{BUILTIN} quantized", "bufferization": BUILTIN}

DEFINITIONS = [
    *define("tensor: cast", Role.SHAPE_CAST, "% attrs : type(0) to type(r0)", Trait.PURE, data=FIRST),
    *define("tensor: empty", Role.EMPTY, "( values ) attrs : type(r0)", Trait.PURE),
    *define("tensor: dim=size", Role.QUERY, "... : type(0,r0.index)", Trait.PURE, Trait.ANY_SHAPE),
    *views("tensor: expand_shape", INTO, sizes="expand", attributes="reassociation static_output_shape"),
    *views("tensor: collapse_shape", INTO, sizes="collapse", attributes="reassociation"),
    *views("tensor: reshape", FUNCTIONAL),
    *views("tensor: concat", FUNCTIONAL, data=ALL, sizes="concatenate", attributes="dim"),
    *views("tensor: extract", "... : type(0,r0.element)", Trait.ANY_SHAPE),
    *views("tensor: insert", "... : type(1,r0,0.element)", Trait.ANY_SHAPE, data=FIRST_TWO, destination=1),
    *views("tensor: extract_slice=slice", TO, Trait.SLICE, attributes=_BOUNDS),
    *views(
        "tensor: insert_slice",
        "... : type(0) into type(1,r0)",
        Trait.SLICE,
        data=FIRST_TWO,
        destination=1,
        attributes=_BOUNDS,
    ),
    *define(
        "tensor: parallel_insert_slice",
        Role.OTHER,
        "... : type(0) into type(1)",
        Trait.INSERTS,
        Trait.SLICE,
        destination=1,
    ),
    *views("tensor: splat", "... : type(r0,0.element)"),
    *views(
        "tensor: pad",
        "... region attrs : type(0) to type(r0)",
        Trait.OPEN_REGIONS,
        carries=carries("yields -> results"),
        sizes="pad",
        attributes="nofold static_low static_high",
    ),
    *casts("tensor", CAST_TO, {"bitcast": "same-bits"}, takes="float integer"),
    *packing("tensor"),
    *views("tensor: from_elements", FROM_ELEMENTS, data=ALL),
    *pure("tensor: from_elements", RESULT_ONLY),
    *control("tensor: generate", ANYTHING),
    *define("tensor: yield", Role.YIELD, TERMINATOR),
    # The ops that turn a buffer into a tensor are left unknown, so that the buffer escapes.
    *define(
        "bufferization: alloc_tensor", Role.EMPTY, "( values ) attrs : type(r0)", Trait.PURE, segments="_ none none"
    ),
]
