"""StableHLO, its client dialect CHLO, its ancestor MHLO, and Shardy, which spreads tensors over devices.

`reduce_precision` and `optimization_barrier` are neither casts nor views.
"""

from castopt.dialects.definitions import (
    ALL,
    ANYTHING,
    ARROW,
    BRANCHES,
    CAST_FUNCTIONAL,
    FIRST_TWO,
    FROM_ARMS,
    FUNCTIONAL,
    SAME,
    SELECT,
    TERMINATOR,
    THROUGH_REDUCER,
    arithmetic,
    carries,
    casts,
    commuting,
    control,
    define,
    functions,
    others,
    pure,
    views,
)
from castopt.ir.spec import OpSpec, Role, Trait

_FLOATS = """
    f4E2M1FN f6E2M3FN f6E3M2FN f8E3M4 f8E4M3 f8E4M3FN f8E4M3FNUZ f8E4M3B11FNUZ f8E5M2 f8E5M2FNUZ f8E8M0FNU
    f16 bf16 f32 f64
"""
_NUMBERS = f"i2 i4 i8 i16 i32 i64 ui2 ui4 ui8 ui16 ui32 ui64 {_FLOATS}"
TAKES = {**dict.fromkeys(("stablehlo", "mhlo", "sdy"), f"i1 {_NUMBERS}"), "chlo": "f16 bf16 f32 f64"}
_WITH_CODES = f"i1 {_NUMBERS} quantized"  # for the views that stablehlo-legalize-quant-to-math lowers

_EITHER = (FUNCTIONAL, SAME)
_WHILE = "( ... ) (? : carried ?) (? attributes attrs ?) cond region do region"
_AROUND_WHILE = carries("operands yields:1 -> arguments:0 arguments:1 results")
_REDUCER = f"{FUNCTIONAL} reducer ( % : type() ... , % : type() ... ) region"
_PLACES = """
    dims dimensions permutation start_indices limit_indices strides broadcast_dimensions broadcast_sizes sizes
    slice_sizes known_expanding_dimensions known_nonexpanding_dimensions dimension_numbers indices_are_sorted
"""
_PADDING = "low high interior edge_padding_low edge_padding_high interior_padding"
# `algorithm` is not listed, because a dot that has it asks for particular roundings.
_OF_CONTRACTIONS = """
    batching_dims contracting_dims dot_dimension_numbers precision precision_config dim_numbers dimension_numbers
    window window_strides padding lhs_dilation rhs_dilation window_reversal feature_group_count batch_group_count
    stride pad lhs_dilate rhs_dilate reverse
"""
_FUNCTIONS = "square erf erfc erf_inv acos acosh asin asinh atan atanh cosh sinh tan lgamma digamma"
_BROADCASTING = "broadcast_add broadcast_subtract broadcast_multiply broadcast_divide broadcast_power"

_STABLEHLO = [
    *casts("stablehlo", (CAST_FUNCTIONAL, "% attrs : type(all)"), {"convert": "convert"}, Trait.WRAPS),
    *casts("stablehlo", CAST_FUNCTIONAL, {"bitcast_convert": "same-bits"}, Trait.SOMETIMES),
    *pure("stablehlo: bitcast_convert", FUNCTIONAL, Trait.READS_BITS),  # a bitcast that splits or joins elements
    *define(
        "stablehlo: uniform_quantize=quantize uniform_dequantize=dequantize",
        Role.CAST,
        CAST_FUNCTIONAL,
        Trait.PURE,
        conversion="quantized",
    ),
    *define("stablehlo: constant", Role.CONSTANT, "attrs literal : type(r0)", Trait.PURE),
    *views(
        "stablehlo: reshape transpose=transpose slice=slice broadcast_in_dim=broadcast",
        _EITHER,
        takes=_WITH_CODES,
        attributes=_PLACES,
    ),
    *views("stablehlo: broadcast reverse", _EITHER, attributes=_PLACES),
    *views("stablehlo: dynamic_slice=slice gather=gather", FUNCTIONAL, Trait.ANY_INDEX_TYPE, attributes=_PLACES),
    *views("stablehlo: real_dynamic_slice=slice", FUNCTIONAL, attributes=_PLACES),
    *views("stablehlo: dynamic_reshape dynamic_broadcast_in_dim=broadcast", FUNCTIONAL, attributes=_PLACES),
    *views("stablehlo: concatenate", FUNCTIONAL, data=ALL, takes=_WITH_CODES, attributes="dim dimension"),
    *views("stablehlo: pad", FUNCTIONAL, data=FIRST_TWO, attributes=_PADDING),
    *views("stablehlo: dynamic_update_slice", FUNCTIONAL, Trait.ANY_INDEX_TYPE, data=FIRST_TWO),
    *views("stablehlo: dynamic_pad", FUNCTIONAL, data=FIRST_TWO),
    *views("stablehlo: select=select", (FUNCTIONAL, SELECT[1]), data=BRANCHES),
    *commuting("stablehlo: negate=negate abs=abs maximum=maximum minimum=minimum clamp=clamp", _EITHER, takes=_NUMBERS),
    *arithmetic("stablehlo: add=add subtract=subtract multiply=multiply", _EITHER, takes=_NUMBERS),
    *arithmetic("stablehlo: divide=divide remainder=remainder power", _EITHER, takes=_NUMBERS),
    *arithmetic("stablehlo: exponential log sqrt=sqrt rsqrt tanh logistic sine cosine", _EITHER, takes=_FLOATS),
    *arithmetic("stablehlo: exponential_minus_one log_plus_one cbrt tan atan2", _EITHER, takes=_FLOATS),
    *define("stablehlo: compare=compare", Role.COMPARE, FUNCTIONAL, Trait.PURE),
    *define(
        "stablehlo: dot_general=dot dot=dot convolution=convolution",
        Role.CONTRACTION,
        FUNCTIONAL,
        Trait.PURE,
        products="float:float integer:integer",
        attributes=_OF_CONTRACTIONS,
    ),
    *define("stablehlo: dot_general=dot", Role.OTHER, FUNCTIONAL, Trait.SUMS, Trait.FIXED_ROUNDING),
    *commuting("stablehlo: reduce=reduce-maximum", FUNCTIONAL, when="stablehlo.maximum", attributes="dimensions"),
    *commuting("stablehlo: reduce=reduce-minimum", FUNCTIONAL, when="stablehlo.minimum", attributes="dimensions"),
    *define(
        "stablehlo: reduce", Role.SUM, FUNCTIONAL, Trait.PURE, when="stablehlo.add", data=ALL, attributes="dimensions"
    ),
    *pure("stablehlo: reduce", FUNCTIONAL, when="applies"),
    *control("stablehlo: reduce", _REDUCER, Trait.PURE, Trait.DECLARES, Trait.REDUCES, carries=THROUGH_REDUCER),
    *control("stablehlo: reduce_window=window", (), Trait.PURE, Trait.REDUCES, carries=THROUGH_REDUCER),
    *control("stablehlo: while", _WHILE, Trait.ASSIGNS, Trait.BINDS_EVERY_REGION, Trait.WHILE, carries=_AROUND_WHILE),
    *control("stablehlo: if case", (), carries=FROM_ARMS),
    *pure("stablehlo: and=and or=or xor=xor not=not", _EITHER),
    *functions("stablehlo: floor ceil sign round_nearest_even round_nearest_afz", _EITHER),
    *functions("stablehlo: batch_norm_inference batch_norm_training", FUNCTIONAL, Trait.NORMALIZES, Trait.CATCH_ALL),
    *functions("stablehlo: scatter", (), Trait.CATCH_ALL),
    *pure("stablehlo: shift_left=shift-left shift_right_arithmetic=shift-right-signed", _EITHER, takes=_NUMBERS),
    *pure("stablehlo: shift_right_logical=shift-right-unsigned iota=iota", _EITHER, takes=_NUMBERS),
    *define("stablehlo: get_dimension_size=size", Role.QUERY, FUNCTIONAL, Trait.PURE),
    *define("stablehlo: return", Role.YIELD, TERMINATOR),
    *others("stablehlo: *", FUNCTIONAL),
]


def _in_mhlo(spec: OpSpec) -> OpSpec:
    """MHLO has the same ops and syntax. Its older versions also print `mhlo.convert(%a)`."""
    name, when = (text.replace("stablehlo.", "mhlo.") for text in (spec.name, spec.when))
    older = ("( % ) attrs : ( type(0) ) -> type(r0)",) if spec.role is Role.CAST else ()
    return spec._replace(name=name, when=when, syntax=(*spec.syntax, *older))


DEFINITIONS = [
    *_STABLEHLO,
    *map(_in_mhlo, _STABLEHLO),
    *others("mhlo: bitcast", FUNCTIONAL, Trait.READS_BITS),
    *views("mhlo: copy", _EITHER),
    *functions(f"chlo: {_FUNCTIONS}", (FUNCTIONAL, ARROW)),
    *functions(f"chlo: {_BROADCASTING}", FUNCTIONAL, Trait.CATCH_ALL),
    *others("chlo: next_after", (FUNCTIONAL, ARROW), Trait.READS_BITS),
    *others("chlo: *", (FUNCTIONAL, ARROW)),
    *views("sdy: sharding_constraint reshard", SAME, Trait.SENDS, attributes="sharding"),
    *define("sdy: mesh", Role.OTHER, ANYTHING),
]
