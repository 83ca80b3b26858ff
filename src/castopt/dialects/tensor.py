"""The tensor dialect."""

from castopt.dialects.legality import BUILTIN
from castopt.dialects.linalg import packing
from castopt.dialects.rows import (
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
    pure,
    rows,
    views,
)
from castopt.ir.spec import Role, Trait

TAKES = f"{BUILTIN} quantized"

_BOUNDS = "static_offsets static_sizes static_strides"

ROWS = [
    *rows("tensor: cast", Role.SHAPE_CAST, "% attrs : type(0) to type(r0)", Trait.PURE, data=FIRST),
    *rows("tensor: empty", Role.EMPTY, "( values ) attrs : type(r0)", Trait.PURE),
    *rows("tensor: dim=size", Role.QUERY, "... : type(0,r0.index)", Trait.PURE, Trait.ANY_SHAPE),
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
    *rows(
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
    *rows("tensor: yield", Role.YIELD, TERMINATOR),
]
