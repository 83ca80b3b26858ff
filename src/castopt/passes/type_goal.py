"""The goal of a web of whole values behind shape casts or unrealized casts: to carry their operands' type."""

from __future__ import annotations

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.transfers import TIED, Transfer
from castopt.analysis.origins import Flow
from castopt.analysis.whole_values import WholeFlow
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, Type, is_memref
from castopt.passes.shapes.consumers import new_result_types, why_not_agree
from castopt.retype import retype_web
from castopt.retype.goal import Goal
from castopt.retype.plan import NewCast, Plan
from castopt.retype.price import Price
from castopt.rewrite import build
from castopt.rewrite.options import CALLS
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.shapes import have_comparable_layouts, only_forgets


def carry_source_type(cast: Operation, rewriter: Rewriter) -> Outcome:
    old, new = cast.result.known_type, cast.operands[0].known_type
    if old == new or (cast.role is Role.SHAPE_CAST and not _only_forgets(new, old)):
        return None
    flows = rewriter.memo(_flows)
    key = cast.role, rewriter.option(CALLS)
    if key not in flows:
        flows[key] = WholeFlow(rewriter.analyses, *key)
    if not any(flows[key].taking(use) for use in cast.result.uses):
        return None
    return retype_web(cast, _TypeGoal(flows[key], cast, rewriter), rewriter, [cast.result])


def _flows(_: Analyses) -> dict[object, Flow]:
    return {}


def _only_forgets(source: Type, target: Type) -> bool:
    if not (isinstance(source, Shaped) and isinstance(target, Shaped) and only_forgets(source, target)):
        return False
    if is_memref(source):
        return have_comparable_layouts(source, target)
    return source.container.detail == target.container.detail


class _TypeGoal(Goal):
    def __init__(self, flow: Flow, cast: Operation, rewriter: Rewriter) -> None:
        super().__init__(flow, cast.result.known_type, cast.operands[0].known_type, rewriter)
        self._model = cast

    def carry(self, transfer: Transfer) -> Outcome:
        for op, index in transfer.sources:
            # The `shared_outs` of a parallel loop must stay tensors.
            if (op.spec.takes != "any" or op.has(Trait.THREADS)) and not self._is_same_container():
                return Kept("type-not-taken", f"'{op.name}' may not take {self.new}", op)
            is_consumer = transfer.role is TIED or op.has(Trait.INSERTS)
            if is_consumer and isinstance(retyped := self._consumed((op, index)), Kept):
                return retyped
            if op.has(Trait.STRUCTURED) and isinstance(self.new, Shaped):
                # Its other outputs may be in the web too, and the sizes that they all get must agree.
                outputs = [at for at in range(op.input_count, len(op.operands)) if op.operands[at].type == self.old]
                if kept := why_not_agree(op, outputs, self.new):
                    return kept
        return None

    def _is_same_container(self) -> bool:
        """For an unrealized cast the rank counts too: an LLVM op takes `vector<8xf32>`, but no `vector<2x4xf32>`."""
        is_ranked_alike = self._model.role is Role.SHAPE_CAST or _rank(self.old) == _rank(self.new)
        return _kind(self.old) == _kind(self.new) and is_ranked_alike

    def takes_either_type(self, use: Use) -> bool:
        """A structured op is left to `fold-cast-into-consumers`, which checks one operand at a time."""
        is_plain = not use[0].has(Trait.STRUCTURED) and not use[0].has(Trait.INSERTS) and self.flow.taking(use) is None
        return is_plain and len(use[0].results) <= 1 and self._consumed(use) == {} and _has_one_shaped_operand(use[0])

    def _consumed(self, use: Use) -> dict[int, Type] | Kept:
        if self._model.role is not Role.SHAPE_CAST or not isinstance(self.new, Shaped):
            return Kept("used", f"'{use[0].name}' needs {self.old}", use[0])
        return new_result_types(*use, self.new, self.rewriter)

    def cast_back(self, value: Value, transfer: Transfer) -> NewCast:
        return NewCast(lambda place: build.plain_cast(value, self.old, self._model, place, self.rewriter))

    def why_not_worthwhile(self, plan: Plan, price: Price) -> Outcome:
        """These casts convert no elements."""
        return None if price.casts < 0 else price.too_many_casts()


def _kind(type_: Type) -> str:
    return type_.kind if isinstance(type_, Shaped) else ""


def _rank(type_: Type) -> int | None:
    return len(type_.shape) if isinstance(type_, Shaped) and type_.shape is not None else None


def _has_one_shaped_operand(op: Operation) -> bool:
    return sum(_kind(value.type) in ("tensor", "memref") for value in op.operands if value.type) == 1
