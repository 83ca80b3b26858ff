"""Makes every edit, so that use lists, texts, the worklist and the history stay true.

Rules change values, operands and ops. The text that states a changed type is brought up to date at the end of
the round, so an op with thousands of operands is written again once.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from castopt.analysis.cache import Analyses
from castopt.analysis.ops.affine import is_surely_no_symbol
from castopt.analysis.ops.effects import is_removable
from castopt.dialects.index_width import stated_index_width
from castopt.ir.core import Block, Operation, Region, Use, Value, may_use, walk
from castopt.ir.form import KEEP, Edit
from castopt.ir.reasons import Kept, Outcome, isolated
from castopt.ir.types import Type, is_buffer
from castopt.rewrite.check import Touched, check
from castopt.rewrite.history import History, NamedRule
from castopt.rewrite.options import INDEX_WIDTHS, TARGET, Option, Setting
from castopt.syntax.parser import ParsedModule
from castopt.syntax.write import structured, templates
from castopt.syntax.write.restate import restated

Memo = TypeVar("Memo")
Place = Operation | Block  # before an op, or at the end of a block
Prepared = Callable[[], object]  # an edit that a rule has planned, and not yet made


class Rewriter:
    rule: NamedRule  # the one that is running

    def __init__(self, module: ParsedModule, options: Mapping[str, Any], history: History) -> None:
        self.module = module
        self.history = history
        self.analyses = Analyses(module.ops)
        self.worklist: list[Operation] = []
        self._options = options
        self._memos: dict[object, Any] = {}
        self._touched = Touched()
        self._has_protected_ops = KEEP in module.source.text
        self._stale: dict[Operation, NamedRule] = {}
        self._maybe_dead: list[Operation] = []

    def option(self, option: Option[Setting]) -> Setting:
        setting: Setting = self._options.get(option.name, option.default)
        return setting

    def index_widths(self, op: Operation) -> tuple[int, ...]:
        """The widths that `index` may have at an op. The module's data layout wins over the option."""
        stated = stated_index_width(op)
        return (stated,) if stated else self.option(INDEX_WIDTHS)

    def memo(self, compute: Callable[[Analyses], Memo]) -> Memo:
        """The result of `compute`, kept until the end of the round."""
        if compute not in self._memos:
            self._memos[compute] = compute(self.analyses)
        result: Memo = self._memos[compute]
        return result

    def finish_round(self) -> None:
        stale, self._stale = self._stale, {}
        for op, self.rule in stale.items():
            if not op.erased and _has_stale_body(op):
                self.create_in_place_of(op, structured.named(op), op.operands)
            elif not op.erased:
                self.respell(op, restated(op))
        self.worklist.clear()
        self.analyses = Analyses(self.module.ops)
        self._memos.clear()

    def finish_pass(self) -> None:
        """Raises `InputError` if the rules have left anything invalid."""
        self.module.flush_resources()
        check(self._touched, self.analyses, self.module, self.option(TARGET))

    def why_not_replace(self, old: Value, new: Value | None = None) -> Outcome:
        """What stops `new`, or a value not yet made, from standing in for `old`."""
        for user, _ in old.uses:
            if old.pin and user.form.may_bind:
                return Kept(
                    "pinned", f"'{user.name}' is not understood, and may give {old.name} a meaning of its own", user
                )
            if not (may_use(user, new) if new else old.home is not None and user.fence is old.home.region.fence):
                return isolated(user)
        if old.pin:
            return Kept("pinned", f"{old.name} is used before it is defined, or its name is also defined elsewhere")
        return None

    def set_operand(self, op: Operation, index: int, value: Value) -> None:
        old = op.operands[index]
        if old is not value:
            if "#" in value.name and value.op and op.needs_plain_names:
                self._name_results_apart(value.op)
            if is_surely_no_symbol(old):
                self._touched.had_no_symbol.add((op, index))
            if self._has_protected_ops:
                self._touched.note_new_operand(old, value, self.rule)
            op.set_operand(index, value)
            self._released(old)
            self._touch(op)
            self._note_buffers(op, [value])
            if old.type != value.type:
                self._touched.uses.setdefault((op, index), old.type)
                self.restate(op)

    def set_type(self, value: Value, type_: Type) -> None:
        for use in value.uses:
            self._touched.uses.setdefault(use, value.type)
        value.type = type_
        for forget in self.analyses.on_retype:
            forget(value)
        self._touched.values[value] = self.rule
        label = value.block.label if value.block else None
        is_bound_by_owner = value.block is None or value.block is value.block.region.blocks[0]
        for op in (label, value.owner if is_bound_by_owner else None, *value.users()):
            if op:
                self.restate(op)

    def set_type_behind(self, value: Value, type_: Type, uses: Sequence[Use], restore: Callable[[], Value]) -> None:
        """Set a type, and give the uses that need the old one what `restore` then makes of the value."""
        stand_in = Value(value.name, value.type)
        for use in uses:
            self.set_operand(*use, stand_in)
        self.set_type(value, type_)
        if uses:
            restored = restore()
            for use in uses:
                self.set_operand(*use, restored)

    def restate(self, op: Operation) -> None:
        """Have the types in an op's text brought up to date at the end of the round."""
        self._stale[op] = self.rule
        self._touch(op)

    def replace(self, op: Operation, values: Sequence[Value]) -> None:
        for old, new in zip(op.results, values, strict=True):
            for user, index in list(old.uses):
                self.set_operand(user, index, new)
        self.erase(op)

    def clone(self, op: Operation, suffix: object, before: Operation | None = None) -> Operation:
        """A copy of an op with one result, and no regions but an implied body."""
        template = structured.named(op) if op.has_implied_body else op.form.template
        copy = self.create(template, op.operands, before or op, op, [self.fresh_name(op.result, suffix)])
        copy.result.type = op.result.type
        self.restate(copy)
        return copy

    def erase(self, op: Operation) -> None:
        op.block.remove(op)
        self.module.edit_count += 1
        if not (op.block.first or op.block.label) and op.parent and op.parent.form.is_generic:
            self._add_label(op.block, [], [], op.start)  # or the region would read as having no block
        if op.spans:
            self.module.erased_spans.append((op.spans[0][0], op.spans[-1][1]))
        for part in (op, *walk(op.regions)) if op.regions else (op,):
            operands = part.operands
            part.drop_operands()
            part.erased = True
            self.history.removed[part] = self._touched.erased[part] = self.rule
            for value in operands:
                self._released(value)

    def erase_dead(self) -> None:
        """Erase the ops that the edits so far have left unused."""
        while self._maybe_dead:
            op = self._maybe_dead.pop()
            if not op.erased and not any(result.uses for result in op.results) and is_removable(op):
                self.erase(op)

    def fresh_name(self, model: Value | str, suffix: object) -> str:
        return self.module.fresh_name(model if isinstance(model, str) else model.name, str(suffix))

    # The rest takes text, and is for the builders in this package.

    def create(
        self, template: str, operands: Sequence[Value], place: Place, like: Operation, names: Sequence[str]
    ) -> Operation:
        """A new op with the location of `like`."""
        op = Operation(f"{', '.join(names)} = " if names else "", like.start)
        op.form, op.location, op.operands = self.module.forms.form(template), like.location, []
        op.set_operands(operands)
        types = op.form.result_types or [None] * len(names)
        op.results = [Value(name, type_, op, at) for at, (name, type_) in enumerate(zip(names, types, strict=True))]
        if isinstance(place, Block):
            place.insert(op)
        else:
            place.block.insert(op, place)
        self._touch(op)
        self._note_buffers(op, operands)
        self._touched.forms[op] = None
        self._touched.values.update(dict.fromkeys(op.results, self.rule))
        self.history.changed[op] = self.rule
        return op

    def create_in_place_of(self, old: Operation, template: str, operands: Sequence[Value]) -> Operation:
        """A new op that takes over the names, types and uses of an old one."""
        op = self.create(template, operands, old, old, [result.name for result in old.results])
        op.result_text, op.replaces = old.result_text, bool(old.spans) or old.replaces
        for new, result in zip(op.results, old.results, strict=True):
            new.type = result.type
        self.restate(op)
        self.replace(old, op.results)
        return op

    def add_body(self, op: Operation, names: Sequence[str], types: Sequence[Type]) -> Block:
        """Give a new op a region with one block."""
        op.regions = [Region()]
        op.regions[0].attach(op)
        block = Block(op.regions[0])
        self._add_label(block, names, types, op.start)
        return block

    def set_operands(self, op: Operation, template: str, operands: Sequence[Value]) -> None:
        """Give an op another number of operands."""
        old = op.operands
        self.respell(op, template)
        op.set_operands(operands)
        for value in old:
            self._released(value)
        self._note_buffers(op, operands)
        self.restate(op)

    def respell(self, op: Operation, template: str) -> None:
        if template != op.form.template:
            self._touched.forms.setdefault(op, op.form)
            op.form, op.touched = self.module.forms.form(template), True
            self._touch(op)
            self.history.changed[op] = self.rule

    def restate_now(self, op: Operation, held: Type | None = None, edits: Sequence[Edit] = ()) -> None:
        """`restate` at once, for an op whose meaning is read from its text, such as a cast or a constant."""
        self.respell(op, restated(op, held, edits))
        if op.has_implied_body:
            self.restate(op)  # its body follows at the end of the round
        else:
            self._stale.pop(op, None)

    def _add_label(self, block: Block, names: Sequence[str], types: Sequence[Type], start: int) -> None:
        block.label = label = Operation("", start)
        label.form = self.module.forms.form(templates.label(types))
        label.names, label.operands, label.results = list(names), [], []
        label.block, label.replaces = block, True
        for name, type_ in zip(names, types, strict=True):
            block.add_argument(Value(name, type_))

    def _name_results_apart(self, op: Operation) -> None:
        for result in op.results:
            result.name = self.fresh_name(result, "result")
            for user, index in list(result.uses):
                user.set_operand(index, result)
        op.result_text, op.touched = f"{', '.join(result.name for result in op.results)} = ", True

    def _note_buffers(self, op: Operation, operands: Sequence[Value]) -> None:
        self.analyses.new_buffer_uses += [(op, value) for value in operands if is_buffer(value.type)]

    def _released(self, value: Value) -> None:
        if not value.uses and value.op:
            self._maybe_dead.append(value.op)

    def _touch(self, op: Operation) -> None:
        self.module.edit_count += 1
        self._touched.ops[op] = self.rule
        self.worklist.append(op)


def _has_stale_body(op: Operation) -> bool:
    """Whether a `"linalg.matmul"` in generic form has a body of the old types. Custom form needs no body."""
    arguments = op.body.arguments if op.has_implied_body and op.regions[0].blocks else ()
    return any(value.type and value.type.scalar != argument.type for value, argument in zip(op.operands, arguments))


def after(value: Value) -> Place:
    """The first place at which a value is defined."""
    home = value.home
    assert home is not None
    return (value.op.next if value.op else home.first) or home
