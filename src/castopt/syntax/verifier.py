"""Rejects IR that is certainly invalid. It never rejects what mlir-opt accepts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from castopt.diagnostics import Source
from castopt.dialects.conversions import CONVERSIONS, Fixed
from castopt.ir.core import Operation, Region, Value
from castopt.ir.dominance import Visibility
from castopt.ir.form import Form
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Scalar, Shaped, Type, is_memref, surely_differ
from castopt.semantics.formats import format_of
from castopt.semantics.shapes import compatible, have_comparable_layouts, join
from castopt.syntax.resolver import place_of
from castopt.syntax.symbols import symbols_in


def verify(ops: Sequence[Operation], source: Source) -> None:
    """Checks types, casts and labels. A value whose definition states no type gets it from the first use that does."""
    for op in ops:
        form = op.form
        for value, stated in zip(op.operands, form.operand_types):
            if value.type is stated or stated is None:
                continue
            if value.type is None or (type(value.type) is Type and type(stated) is not Type):
                value.type = stated  # the plainer of two spellings, such as `!llvm.ptr` for `!llvm<ptr>`
            elif surely_differ(value.type, stated):
                message = f"'{value.name}' is used as {stated} here, but its type is {value.type}"
                raise source.error(place_of(value.name, op, source), message)
        if form.role in _CHECKED and (fault := _return_fault(op) if form.role is Role.RETURN else _cast_fault(form)):
            raise source.error(op.start, f"'{op.name}' {fault}")
        for region in op.regions:
            if len(region.blocks) > 1:
                _verify_labels(region, source)
        if form.labels and form.role is not Role.OPAQUE and len(op.block.region.blocks) == 1:
            _verify_labels(op.block.region, source, [op])


_CHECKED = (Role.CAST, Role.SHAPE_CAST, Role.RETURN)


def _verify_labels(region: Region, source: Source, ops: Sequence[Operation] = ()) -> None:
    defined: set[str] = set()
    for label in (block.label for block in region.blocks if block.label):
        if label.name in defined:
            raise source.error(label.start, f"redefinition of the block '{label.name}'")
        defined.add(label.name)
    for op in ops or (op for block in region.blocks for op in block):
        for name in () if _may_hide_labels(op) else op.form.labels:
            if name not in defined:
                raise source.error(place_of(name, op, source), f"use of undefined block '{name}'")


def _may_hide_labels(op: Operation) -> bool:
    """Whether the text of an unknown op may hold a region that was not recognised, and so define labels."""
    return bool(op.form.labels) and op.role is Role.OPAQUE and "{" in op.form.template


def verify_functions(ops: Sequence[Operation], used_early: list[Value], source: Source) -> None:
    """Checks terminators, dominance and callees. `used_early` has the values that are used above their definitions."""
    functions = (op for op in ops if op.form.role is Role.FUNCTION)
    for block in (block for op in functions for region in op.regions for block in region.blocks):
        if block.last and block.last.has(Trait.PURE) and not block.last.has(Trait.FROM_FILE):
            raise source.error(block.last.start, f"'{block.last.name}' ends a block, but is no terminator")
    # Checking the uses below a definition too would add 3 percent to a run on a function of many blocks.
    uses = ((value, user) for value in used_early for user, _ in value.uses)
    visibility = Visibility()
    faults = (use for use in uses if not visibility.is_visible(*use) and _needs_dominance(*use, visibility))
    if (fault := next(faults, None)) and not any(map(_may_hide_labels, ops)):
        value, user = fault
        message = f"the definition of '{value.name}' does not dominate this use"
        raise source.error(place_of(value.name, user, source), message)
    _verify_callees(ops, source)


def _is_ssa_region(region: Region) -> bool:
    """Whether this is certainly not a graph region, where a use may come before its definition."""
    op, function = region.op, region.isolated_region.op
    return bool(op and function and function.role is Role.FUNCTION and op.name != "scf.forall.in_parallel")


def _needs_dominance(value: Value, user: Operation, visibility: Visibility) -> bool:
    """MLIR allows any use in a block that never runs, and xDSL prints functions with cycles through its own ops."""
    block, home = user.block, value.home
    if home is None or not _is_ssa_region(home.region) or user.isolated_region is not home.region.isolated_region:
        return False
    while visibility.is_reachable(block) and block.region is not user.isolated_region and block.region.op:
        block = block.region.op.block
    return visibility.is_reachable(block) and Role.OPAQUE not in (user.role, (value.op or user).role)


def _verify_callees(ops: Sequence[Operation], source: Source) -> None:
    """An op that is not understood may define any symbol that it mentions."""
    calls = [
        op
        for op in ops
        if op.form.role is Role.CALL and op.isolated_region.op and op.isolated_region.op.role is Role.FUNCTION
    ]
    forms = {op.form for op in ops} if calls else ()
    mentioned = {name for form in forms if form.role is not Role.CALL for name in symbols_in(form)}
    for op in calls:
        callee = (op.form.attributes.get("callee") or op.form.items)[:1]
        if callee and callee[0].type == "SYMBOL" and mentioned.isdisjoint(symbols_in(op.form)):
            raise source.error(place_of(callee[0].head, op, source), f"call of undefined function '{callee[0].head}'")


def _return_fault(op: Operation) -> str | None:
    function = op.parent
    if function is None or function.form.return_types is None or function.form.spec.dialect != op.form.spec.dialect:
        return None
    expected = function.form.return_types
    if len(expected) != len(op.operands):
        return f"has {len(op.operands)} operand(s), but its function returns {len(expected)}"
    for value, type_ in zip(op.operands, expected, strict=True):
        if value.type and type_ and surely_differ(value.type, type_):
            return f"gives {value.type}, but its function returns {type_}"
    return None


@lru_cache(maxsize=4096)
def _cast_fault(form: Form) -> str | None:
    source, target = form.operand_types[0], (form.result_types or [None])[0]
    if source is None or target is None or form.role not in (Role.CAST, Role.SHAPE_CAST):
        return None
    if form.role is Role.SHAPE_CAST:
        return _shape_cast_fault(form.spec.dialect, source, target)
    meaning, formats = CONVERSIONS[form.spec.conversion], (format_of(source), format_of(target))
    if Trait.LOOSE in form.traits or formats[0] is None or formats[1] is None:
        return None
    if not _same_shape(source, target):
        return f"cannot change the shape: {source} to {target}"
    return meaning.fault(formats[0], formats[1]) if isinstance(meaning, Fixed) else None


def _same_shape(source: Type, target: Type) -> bool:
    if not isinstance(source, Shaped) or not isinstance(target, Shaped):
        return isinstance(source, Scalar) == isinstance(target, Scalar)
    if source.shape is None or target.shape is None:
        return True
    return source.kind == target.kind and compatible(source.shape, target.shape)


def _shape_cast_fault(kind: str, source: Type, target: Type) -> str | None:
    if not isinstance(source, Shaped) or not isinstance(target, Shaped):
        return f"needs a {kind} at each end" if Scalar in (type(source), type(target)) else None
    if source.kind != kind or target.kind != kind:
        return f"needs a {kind} at each end"
    if surely_differ(source.element, target.element):
        return f"cannot change the element type: {source} to {target}"
    if is_memref(source) and source.shape is None and target.shape is None:
        return "cannot go from one unranked memref to another"
    comparable = not is_memref(source) or have_comparable_layouts(source, target)
    if not _same_shape(source, target) or (comparable and join(source, target) is None):
        return f"joins types that contradict each other: {source} and {target}"
    return None
