"""rocMLIR's Rock dialect."""

from castopt.dialects.rows import ANYTHING, FIRST_ONLY, RESULT_ONLY, TERMINATOR, TO, control, rows, views
from castopt.ir.spec import Role, Trait

_RESULTS = ("float:float", "i8:i32")
_GEMM = (
    "(? tr ?) %dest = ... : type(dest) = any -> type(r0)",
    "(? tr ?) %dest = ... : type(dest) = any type()",
    "... : any -> type(r0)",
)
_CONV = "... : types(operands) (? -> type(r0) ?)"
_FUSED = (
    "{ any %dest = ... : type() -> type(dest) } attrs (? -> type(r0) ?) (? , type(r1) ?)",
    "{ any } attrs -> type(r0) (? , type(r1) ?)",
)
_READ_INTO = "attrs list ( % ) (? list ?) -> %dest ... : type(0) -> type(dest) (? , types() ?)"
_WRITE_ALL = "settings % -> list ( %dest ) (? list ?) by set : type(0) -> type(dest)"

ROWS = [
    *views("rock: transform", TO, Trait.ALIASES),
    *rows("rock: alloc", Role.ALLOC, RESULT_ONLY),
    *rows("rock: dealloc", Role.QUERY, FIRST_ONLY, Trait.FREES),
    *rows("rock: gemm", Role.CONTRACTION, _GEMM, Trait.PURE, destination=2, result_types=_RESULTS),
    *rows("rock: conv conv2d", Role.CONTRACTION, _CONV, Trait.PURE, destination=2, result_types=_RESULTS),
    *rows("rock: attention gemm_elementwise_gemm", Role.CONTRACTION, _FUSED, Trait.FUSED, result_types=_RESULTS),
    *views("rock: in_bounds_load", "... : type(0) , types() -> type(r0)", Trait.ACCESSES),
    *views("rock: in_bounds_store", "... : type(0) -> type(1) , types()", Trait.ACCESSES, destination=1),
    *views("rock: threadwise_read_into", _READ_INTO, Trait.ACCESSES),
    *views("rock: threadwise_write_all", _WRITE_ALL, Trait.ACCESSES),
    *views("rock: fill", "( % , % ) attrs : type(0) , type(1)", Trait.ACCESSES, data=slice(1, 2), destination=0),
    *control("rock: transforming_for", Trait.ASSIGNS, Trait.LOOP),
    *rows("rock: yield", Role.YIELD, TERMINATOR),
    *rows("rock: workgroup_id workitem_id lds_barrier workgroup_barrier", Role.OTHER, ANYTHING),
]
