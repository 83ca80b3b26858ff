"""Refuses IR that is surely wrong. It never refuses what mlir-opt accepts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from castopt.diagnostics import Source
from castopt.dialects.conversions import CONVERSIONS, Fixed
from castopt.ir.core import Operation, Region
from castopt.ir.form import Form
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Scalar, Shaped, Type, is_memref, surely_differ
from castopt.semantics.formats import format_of
from castopt.semantics.shapes import compatible, have_comparable_layouts, join
from castopt.syntax.resolver import place_of


def verify(ops: Sequence[Operation], source: Source) -> None:
    """Also gives a type to each value whose definition states none, from the first use that does."""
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
        # Opaque text may have swallowed a region, with its labels.
        for name in op.form.labels if op.role is not Role.OPAQUE or "{" not in op.form.template else ():
            if name not in defined:
                raise source.error(place_of(name, op, source), f"use of undefined block '{name}'")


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
