"""The same program with its narrow floats made wide, which errors are measured against.

Every op is widened, also one that castopt does not know: an op that stayed narrow could overflow in the reference and
hide a fault. So there are no types to choose, and the solver is not needed. Only an op that reads or makes the bits
of a float keeps its types, between casts.
"""

from __future__ import annotations

from typing import NamedTuple

from castopt.analysis.ops.casts import as_cast
from castopt.analysis.ops.constants import splat_of
from castopt.comparison.program import parse_text, text_of
from castopt.dialects import Dialects, torch
from castopt.ir.core import Operation, Use, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Scalar, Type
from castopt.rewrite.casts import Caster
from castopt.rewrite.history import History
from castopt.rewrite.rewriter import Rewriter, after
from castopt.rewrite.rule import ModuleRule
from castopt.semantics.conversion import Kind
from castopt.semantics.formats import format_of
from castopt.syntax.foreign import ForeignModel
from castopt.syntax.write.float_casts import torch_dtype
from castopt.syntax.write.widening import Widener

SIXTEEN_BIT_FLOATS = ("f16", "bf16")


class Widening(NamedTuple):
    narrow: frozenset[str] = frozenset(SIXTEEN_BIT_FLOATS)
    wide: str = "f32"

    def applies_to(self, type_: Type | None) -> bool:
        number = format_of(type_)
        return number is not None and number.name in self.narrow


def widened(text: str, widening: Widening, dialects: Dialects | None = None, model: ForeignModel | None = None) -> str:
    """Constants keep their values. The text itself is returned if it has no narrow float."""
    module = parse_text(text, "<program>", dialects or Dialects(), model)
    rewriter, widener = Rewriter(module, {}, History()), Widener(module, *widening)
    rewriter.rule = ModuleRule("reference", "", lambda *_: None)
    ops = module.ops()
    on_bits = dict.fromkeys(filter(_works_on_bits, ops))
    # These edits only connect names. The types in the text of the other ops are replaced at the end.
    for op in ops:
        if _becomes_identity(op, widening, module.forms.dialects):
            _redirect(list(op.result.uses), op.operands[0])
            rewriter.erase(op)
        else:
            _widen_dtype_operand(op, widening, rewriter)
    for op in on_bits:
        _widen_results(op, widening, rewriter)
    for op in on_bits:
        _narrow_operands(op, widening, rewriter)
    labels = [block.label for op in ops for region in op.regions for block in region.blocks if block.label]
    for op in (*ops, *labels):
        if op not in on_bits and (form := widener.form(op.form)) is not op.form:
            op.form = form
            module.edit_count += 1
    module.flush_resources()
    return text_of(module) if module.edit_count else text


def _works_on_bits(op: Operation) -> bool:
    cast = as_cast(op)
    return op.has(Trait.READS_BITS) or (cast is not None and cast.conversion.kind is Kind.BITS)


def _becomes_identity(op: Operation, widening: Widening, dialects: Dialects) -> bool:
    """`arith.extf` from f32 to f32 would be invalid."""
    # A cast that is not understood, for an attribute that it has, counts too.
    definition = op.spec if op.role is Role.CAST else dialects.find(op.form.name)
    must_resize = definition is not None and definition.conversion in ("extend-float", "truncate-float")
    if not must_resize or len(op.operands) != (2 if op.has(Trait.STRUCTURED) else 1) or not op.results:
        return False
    ends = [format_of(value.type) for value in (op.operands[0], op.result)]
    return all(end and end.name in (*widening.narrow, widening.wide) for end in ends)


def _widen_results(op: Operation, widening: Widening, rewriter: Rewriter) -> None:
    for value in op.results:
        if widening.applies_to(value.type):
            uses = list(value.uses)
            _redirect(uses, Caster(op, Scalar(widening.wide), rewriter).cast(value, after(value)))


def _narrow_operands(op: Operation, widening: Widening, rewriter: Rewriter) -> None:
    for index, stated in enumerate(op.form.operand_types):
        if stated and widening.applies_to(stated):
            wide = Value(op.operands[index].name, stated.with_scalar(Scalar(widening.wide)))
            op.set_operand(index, Caster(op, stated.scalar, rewriter).cast(wide, op))


def _redirect(uses: list[Use], value: Value) -> None:
    for op, index in uses:
        op.set_operand(index, value)


def _widen_dtype_operand(op: Operation, widening: Widening, rewriter: Rewriter) -> None:
    """torch also names a type by an integer, which other ops may use as a size, so that constant cannot change."""
    place, types = op.spec.asserted_dtype, op.form.operand_types
    if place is None:
        place, types = torch.dtype_place(op.name), op.form.result_types or ()
    if place is None or not -len(op.operands) <= place < len(op.operands) or not types:
        return
    if widening.applies_to(types[0]) and splat_of(op.operands[place]) is not None:
        dtype = torch_dtype(Scalar(widening.wide), op.form.is_generic)
        op.set_operand(place % len(op.operands), rewriter.constant_for(dtype, op))
