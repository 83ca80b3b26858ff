"""The buffers that start in the code itself: allocations, and the attributions of a GPU kernel."""

from __future__ import annotations

import math
from functools import lru_cache
from itertools import pairwise

from castopt.analysis.ops.constants import splat_of
from castopt.ir.attributes import has_attribute, integer_attribute
from castopt.ir.core import Operation, Value
from castopt.ir.form import Form
from castopt.ir.items import words
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Pointer, Shaped, is_buffer


def is_allocated(buffer: Value) -> bool:
    """Whether a buffer is new where it is defined: an allocation, or an attribution of a kernel."""
    if buffer.op is not None:
        return buffer.op.form.role is Role.ALLOC
    owner, kind = buffer.owner, attribution_of(buffer)
    return kind == "workgroup" or (kind == "private" and owner is not None and not _states_alignments(owner.form))


@lru_cache(maxsize=256)
def _states_alignments(kernel: Form) -> bool:
    """Whether a private attribution has an alignment, which may be too small for another type."""
    own = [listed for word, listed in pairwise(kernel.items) if word.head == "private"]
    return "llvm.align" in words([*own, *kernel.attributes.get("private_attrib_attrs", ())])


def scalars_in(root: Value) -> int | None:
    """The number of scalars in an allocated buffer, or None if it is not static."""
    type_, count = root.type, 1.0
    if isinstance(type_, Pointer) and root.op and root.op.operands and root.op.form.element_slots:
        type_, count = root.op.form.element_slots[0].type, splat_of(root.op.operands[0]) or 0
    while isinstance(type_, Shaped):
        if not type_.is_static:
            return None
        count *= math.prod(size or 0 for size in type_.shape or ())
        type_ = type_.element
    return int(count) or None


def attribution_of(value: Value) -> str:
    """Returns `workgroup` or `private` for a buffer that a kernel declares after that word, or else nothing."""
    owner = value.owner
    if value.op or owner is None or not owner.has(Trait.KERNEL) or value.block is not owner.body:
        return ""
    workgroup, private = _generic_counts(owner) if owner.form.is_generic else _custom_counts(owner.form)
    from_end = len(owner.body.arguments) - value.index
    return "private" if from_end <= private else "workgroup" if from_end <= private + workgroup else ""


@lru_cache(maxsize=256)
def _custom_counts(form: Form) -> tuple[int, int]:
    lists = {word.head: len(listed.entries()) for word, listed in pairwise(form.items) if listed.type == "PAREN"}
    return lists.get("workgroup", 0), lists.get("private", 0)


def _generic_counts(kernel: Operation) -> tuple[int, int]:
    """The attributions follow the arguments of a function, or the ids of a launch. Those of the workgroup are first."""
    arguments, signature = kernel.body.arguments, kernel.form.attributes.get("function_type", ())
    if kernel.role is not Role.FUNCTION:
        count = len([value for value in arguments if is_buffer(value.type)])
    else:
        count = len(arguments) - len(signature[0].entries()) if signature and signature[0].type == "PAREN" else 0
    is_stated = has_attribute(kernel, "workgroup_attributions")
    workgroup = integer_attribute(kernel, "workgroup_attributions") if is_stated else 0
    return (count, 0) if workgroup is None else (workgroup, count - workgroup)
