"""The vector dialect."""

from castopt.dialects.definitions import (
    ALL,
    CAST_TO,
    FIRST_TWO,
    FROM_ELEMENTS,
    SAME,
    TO,
    arithmetic,
    casts,
    commuting,
    define,
    pure,
    views,
)
from castopt.dialects.legality import BUILTIN
from castopt.ir.spec import Role, Trait

TAKES = {"vector": BUILTIN}

_PLACES = "permutation offsets sizes strides static_position"
_EXTREMES = "maximumf minimumf maxnumf minnumf"
_REDUCTION = "... : type(0) into type(r0,1?)"
_MULTI_REDUCTION = "... : type(0) to type(r0,1)"
_CONTRACT = "... : type(0) , type(1) into type(2,r0)"
_INTEGER_EXTREMES = {
    **{"maxsi": "maximum-signed", "maxui": "maximum-unsigned"},
    **{"minsi": "minimum-signed", "minui": "minimum-unsigned"},
}
_KINDS = "kind fastmath reduction_dims"
_HINTS = "nontemporal alignment in_bounds permutation_map"
_TRANSFER = (Trait.ACCESSES, Trait.PADS)

DEFINITIONS = [
    *casts("vector", CAST_TO, {"bitcast": "same-bits"}, Trait.SOMETIMES),
    *pure("vector: bitcast", TO, Trait.READS_BITS),  # a bitcast that splits or joins elements
    *views("vector: from_elements", FROM_ELEMENTS, data=ALL),
    *views("vector: shuffle", "% , % list attrs : type(0,r0.picked) , type(1)", data=FIRST_TWO, attributes="mask"),
    *views("vector: interleave", "% , % attrs : type(0,1) -> type(r0)", data=FIRST_TWO),
    *views("vector: shape_cast broadcast transpose extract_strided_slice", TO, attributes=_PLACES),
    *views("vector: extract", "... : type(r0) from type(0)", attributes=_PLACES),
    *views("vector: insert insert_strided_slice", "... : type(0) into type(1,r0)", data=FIRST_TWO, attributes=_PLACES),
    *views("vector: splat", "... : type(r0,0.element)"),
    *views("vector: load", "... : type(0) , type(r0)", Trait.ACCESSES, takes="addressable", attributes=_HINTS),
    *views(
        "vector: store",
        "... : type(1) , type(0)",
        Trait.ACCESSES,
        destination=1,
        takes="addressable",
        attributes=_HINTS,
    ),
    *views(
        "vector: transfer_read",
        "% list , %data ... : type(0,data.element) , type(r0)",
        *_TRANSFER,
        segments="data _ data _",
        sizes="same",
        takes="addressable",
        attributes=_HINTS,
    ),
    *views(
        "vector: transfer_write",
        "... : type(0) , type(1)",
        *_TRANSFER,
        data=FIRST_TWO,
        destination=1,
        sizes="same",
        takes="addressable",
        attributes=_HINTS,
    ),
    *commuting("vector: reduction", _REDUCTION, when=_EXTREMES, takes="float", attributes=_KINDS),
    *commuting("vector: multi_reduction", _MULTI_REDUCTION, when=_EXTREMES, takes="float", attributes=_KINDS),
    *(
        spec
        for op, syntax in (("reduction", _REDUCTION), ("multi_reduction", _MULTI_REDUCTION))
        for kind, computes in _INTEGER_EXTREMES.items()
        for spec in commuting(f"vector: {op}=reduce-{computes}", syntax, when=kind, takes="signless", attributes=_KINDS)
    ),
    *pure("vector: reduction", _REDUCTION, Trait.SUMS, when="add"),
    *pure("vector: multi_reduction", _MULTI_REDUCTION, Trait.SUMS, when="add"),
    *pure("vector: reduction", _REDUCTION),
    *pure("vector: multi_reduction", _MULTI_REDUCTION),
    *arithmetic("vector: fma=multiply-add", SAME, takes="float"),
    *define(
        "vector: contract=multiply-add",
        Role.CONTRACTION,
        _CONTRACT,
        *(Trait.PURE, Trait.ACCUMULATES, Trait.SUMS, Trait.UNMIXED, Trait.WIDENS_INPUTS),
        destination=2,
        products="float:float signless:signless",
        attributes="indexing_maps iterator_types kind fastmath",
    ),
    *pure("vector: contract=multiply-add", _CONTRACT, Trait.SUMS),
    *pure("vector: outerproduct=multiply-add", "... : type(0) , type(1)", Trait.SUMS),
]
