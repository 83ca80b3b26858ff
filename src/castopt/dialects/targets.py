"""Whether a target is known to run a cast, or an op with another element type. Every rule asks here first.

Ordinary types are known to work wherever the op definition allows them, unless the sweep saw them fail. Any other
type is known to work only where the sweep ran it. The sweep (`make targets`) runs small programs on each back end, and
`target_table` holds its results. The target `any` allows everything.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache

from castopt.dialects.legality import factor_types, may_produce, takes
from castopt.dialects.matrices import has_laid_out_factors, is_factor_matrix
from castopt.dialects.registry import BUILT_IN
from castopt.ir.core import Operation
from castopt.ir.form import Form
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import OpSpec, Role, Trait
from castopt.ir.types import Shaped, Type, is_tied_to_its_element
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FloatFormat, Format, IntFormat, format_of

ANY = "any"
GPUS = ("nvvm", "rocdl")
# A target that names none of a suite's back ends stands for them all.
_BACKENDS = {
    "portable": (),
    "xla-cpu": ("xla",),
    "iree": ("iree", "torch-to-linalg"),
    # TOSA and torch reach a GPU through the same lowerings to linalg as they reach a CPU.
    **{target: (target, "mlir", "torch-to-linalg") for target in GPUS},
}
TARGETS = (*_BACKENDS, ANY)

# A suite is the part of the table that covers a dialect. Dialects that are not listed use `upstream`.
# In a kernel, or for a GPU, `gpu` takes the place of the suites that were run on a CPU.
_SUITES = {
    **dict.fromkeys(("stablehlo", "mhlo", "chlo", "sdy"), "stablehlo"),
    **dict.fromkeys(("tosa", "migraphx"), "tosa"),  # MIGraphX is lowered to TOSA
    **dict.fromkeys(("tt", "ttg"), "triton"),
    **dict.fromkeys(("gpu", "amdgpu", "nvgpu", "nvvm", "rocdl"), "gpu"),
    **{dialect: dialect for dialect in ("torch", "onnx", "rock")},  # the last two have no back end to sweep
}
FAIL_ON_ORDINARY_TYPES = ("tosa", "torch", "triton", "gpu")  # for the others, ordinary types need no table

_COMPUTING = {
    Role.COMMUTING: "order",
    Role.COMPARE: "compare",
    Role.ARITHMETIC: "arithmetic",
    Role.SUM: "arithmetic",
    Role.OTHER: "arithmetic",
}
_WITHOUT_CODE = (Role.CONSTANT, Role.EMPTY, Role.GLOBAL, Role.QUERY)  # their users are checked instead


@cache
def is_ordinary(number: Format) -> bool:
    if isinstance(number, FloatFormat):
        return number.name in ("f16", "bf16", "f32", "f64")
    return number.is_index or number.name == "i1" or number.width in (8, 16, 32, 64)


def why_not_cast(spec: OpSpec, conversion: Conversion, place: Operation, target: str) -> Outcome:
    """Why a cast with this op definition should not be written where the op `place` is."""
    ends = conversion.source, conversion.target
    suite, are_ordinary = _suite_of(spec, place, target), all(map(is_ordinary, ends))
    if suite is None or (are_ordinary and suite not in FAIL_ON_ORDINARY_TYPES):
        return None
    source, result = (_name_in(suite, end) for end in ends)
    if conversion.kind is Kind.BITS:
        unusual = (name for name, end in zip((source, result), ends) if not is_ordinary(end))
        fault = next(filter(None, (_fault(suite, target, "bitcast", name, False) for name in unusual)), None)
    else:
        if source == result and ends[0] != ends[1]:
            result = "i64"  # one width stands for both
        row = f"{spec.name if spec.name == 'tt.fp_to_fp' else 'cast'} {source}"
        fault = _fault(suite, target, row, result, are_ordinary)
    return MatchFailure("target", f"{fault} '{spec.name}' from {ends[0].name} to {ends[1].name}") if fault else None


def why_not_give(op: Operation, scalar: Type, target: str) -> Outcome:
    """Why the data of an op should not get this element type. For a contraction, that means its inputs."""
    if not takes(op.spec, scalar) or _has_fixed_factors(op):
        return MatchFailure("type-not-taken", f"'{op.name}' may not take {scalar}", op)
    if failure := _why_any_tied(op):
        return failure
    number, suite = format_of(scalar), _suite_of(op.spec, op, target)
    if number is None or suite is None or op.role in _WITHOUT_CODE:
        return None
    if op.role is Role.CONTRACTION:
        total = (op.results or op.operands)[-1]  # On buffers, it is the last operand.
        # Back ends disagree on the sign of an i1 that is multiplied.
        return _why_not_multiply(op, number, total.type, is_ordinary(number) and number.width != 1, target)
    if is_ordinary(number):
        may_fail = suite in FAIL_ON_ORDINARY_TYPES
        fault = _fault(suite, target, op.name, _name_in(suite, number), True) if may_fail else None
    else:
        fault = _fault(suite, target, _family(op), _name_in(suite, number), False)
    if fault is None:
        return None
    reason = f"{fault} '{op.name}' on {scalar}"
    return MatchFailure("narrow-arithmetic", reason, op) if _computes(op) else MatchFailure("target", reason, op)


def _has_fixed_factors(op: Operation) -> bool:
    """Whether an op is a matrix instruction, or makes an input for one."""
    is_instruction = op.has(Trait.MATRIX_INSTRUCTION) or has_laid_out_factors(op)
    return is_instruction or any(map(is_factor_matrix, (op.form.result_types or ())[:1]))


def why_not_accumulate(
    contraction: Operation, scalar: Type, target: str, inputs: Sequence[Type | None] = ()
) -> Outcome:
    """Why a contraction should not get a result of this element type, from these inputs or else those that it has."""
    inputs = inputs or factor_types(contraction)
    if not may_produce(contraction, scalar, inputs):
        return MatchFailure(
            "accumulator-type", f"'{contraction.name}' cannot accumulate these inputs in {scalar}", contraction
        )
    result = format_of(scalar)
    is_known = result is None or is_ordinary(result)
    factors = filter(None, map(format_of, inputs))
    faults = (_why_not_multiply(contraction, factor, scalar, is_known, target) for factor in factors)
    return _why_any_tied(contraction) or next(filter(None, faults), None)


def _why_not_multiply(op: Operation, factor: Format, result: Type | None, is_known: bool, target: str) -> Outcome:
    suite, total = _suite_of(op.spec, op, target), format_of(result)
    if suite is None or total is None:
        return None
    if op.has(Trait.UNMIXED) and factor != total:
        return MatchFailure("target", f"MLIR's default lowering takes no '{op.name}' of mixed types", op)
    if is_known and is_ordinary(factor):
        return None
    fault = _fault(suite, target, f"product {_name_in(suite, factor)}", total.name, is_known)
    return MatchFailure("target", f"{fault} '{op.name}' from {factor.name} to {total.name}", op) if fault else None


def why_tied(type_: Type, op: Operation) -> Outcome:
    """Why this type, which `op` states, cannot be given another element type."""
    return (
        MatchFailure("encoding", f"the encoding of {type_} names its element type", op)
        if is_tied_to_its_element(type_)
        else None
    )


def _why_any_tied(op: Operation) -> Outcome:
    return why_tied(type_, op) if (type_ := _tied_type(op.form)) else None


@lru_cache(maxsize=4096)
def _tied_type(form: Form) -> Type | None:
    return next(filter(is_tied_to_its_element, _shaped_types(form)), None)


@lru_cache(maxsize=4096)
def _shaped_types(form: Form) -> tuple[Shaped, ...]:
    """Returns one type of each kind that the op states. It is cached because an op may have thousands of operands."""
    stated = (*form.operand_types, *form.argument_types, *(form.result_types or ()), *(form.return_types or ()))
    kinds = {(type_.kind, is_tied_to_its_element(type_)): type_ for type_ in stated if isinstance(type_, Shaped)}
    return tuple(kinds.values())


def _suite_of(spec: OpSpec, place: Operation, target: str) -> str | None:
    """Returns None if any type is allowed, as it is for the ops of a dialect file, whose back end is the user's."""
    if target == ANY or spec.dialect not in BUILT_IN or Trait.FROM_FILE in spec.traits:
        return None
    suite = _SUITES.get(spec.dialect) or ("triton" if _is_in_triton_kernel(place) else "upstream")
    is_for_gpu = target in GPUS or place.block.region.is_in_kernel
    return "gpu" if is_for_gpu and suite in ("upstream", "stablehlo") else suite


def _is_in_triton_kernel(op: Operation) -> bool:
    outer = op.isolated_region.op
    while outer is not None and outer.role is not Role.FUNCTION:
        outer = outer.isolated_region.op
    return outer is not None and outer.spec.dialect == "tt"


def _computes(op: Operation) -> bool:
    return op.role in _COMPUTING and not (op.has(Trait.INSERTS) or op.has(Trait.LISTS))


def _family(op: Operation) -> str:
    """Returns the row of the table that holds the results for ops like this one."""
    kinds = {type_.kind for type_ in _shaped_types(op.form)} - {"vector"}
    if _computes(op):
        family = "iota" if op.computes == "iota" else _COMPUTING[op.role]
        return family if kinds else f"scalar {family}"
    if not kinds or "memref" in kinds:
        return "buffer move" if kinds else "scalar move"
    return "generic" if op.role is Role.GENERIC else "view" if op.role in (Role.VIEW, Role.OTHER) else "carry"


def _name_in(suite: str, number: Format) -> str:
    """The swept type that stands for a format. LLVM treats all odd widths between two usual ones alike."""
    if not isinstance(number, IntFormat) or suite not in ("upstream", "tosa", "gpu"):
        return number.name
    if is_ordinary(number):
        return f"i{number.width or 64}"
    return "i4" if number.width in (2, 4) else "i3" if number.width < 8 else "i24" if number.width < 64 else "i128"


@cache
def _fault(suite: str, target: str, row: str, type_: str, is_known: bool) -> str | None:
    """Returns the start of a sentence that says why the table rules out this cell, or None if it does not.

    A cell that no back end ran is ruled out too, unless `is_known` says that it is taken to work.
    """
    from castopt.dialects import target_table

    marks = target_table.marks(suite, row, type_)
    marks = {backend: marks[backend] for backend in _BACKENDS[target] if backend in marks} or marks
    for backend, mark in marks.items():
        if mark in (target_table.FAILS, target_table.WRONG):
            verb = "does not run" if mark == target_table.FAILS else "gives other values for"
            return f"the back end {backend} {verb}"
    return None if is_known or marks else "no back end is known to run"
