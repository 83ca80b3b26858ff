"""Makes every edit, so that use lists, the text of ops, the worklist and the history stay consistent.

Rules change values, operands and ops. The types in an op's text are updated at the end of the iteration, so an op with
thousands of operands is reprinted only once.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar

from castopt.analysis.cache import Analyses
from castopt.analysis.ops.affine import is_surely_no_symbol
from castopt.analysis.ops.constants import is_none
from castopt.analysis.ops.effects import is_removable
from castopt.dialects.index_width import stated_index_width
from castopt.ir.core import Block, Operation, Region, Use, Value, may_use, walk
from castopt.ir.form import KEEP, Edit
from castopt.ir.reasons import MatchFailure, Outcome, isolated
from castopt.ir.types import Type, is_buffer
from castopt.rewrite.check import Touched, check
from castopt.rewrite.history import History, NamedRule
from castopt.rewrite.options import INDEX_WIDTHS, TARGET, Option
from castopt.syntax.parser import ParsedModule
from castopt.syntax.write import structured, templates
from castopt.syntax.write.float_casts import Setting, torch_dtype
from castopt.syntax.write.updates import with_current_types

Memo = TypeVar("Memo")
Chosen = TypeVar("Chosen")
Place = Operation | Block  # before an op, or at the end of a block
Prepared = Callable[[], object]  # an edit that a rule has planned, and not yet made


class Rewriter:
    rule: NamedRule  # the rule that is running

    def __init__(self, module: ParsedModule, options: Mapping[str, Any], history: History) -> None:
        self.module = module
        self.history = history
        self.analyses = Analyses(module)
        self.worklist: list[Operation] = []
        self._options = options
        self._memos: dict[object, Any] = {}
        self._touched = Touched()
        self._has_protected_ops = KEEP in module.source.text
        self._stale: dict[Operation, NamedRule] = {}
        self._maybe_dead: list[Operation] = []
        self._settings: dict[tuple[Region, Setting], Operation] = {}
        self._shared_constants: set[Operation] = set()

    def option(self, option: Option[Chosen]) -> Chosen:
        setting: Chosen = self._options.get(option.name, option.default)
        return setting

    def index_widths(self, op: Operation) -> tuple[int, ...]:
        """The widths that `index` may have at an op. The module's data layout wins over the option."""
        stated = stated_index_width(op)
        return (stated,) if stated else self.option(INDEX_WIDTHS)

    def memo(self, compute: Callable[[Analyses], Memo]) -> Memo:
        """The result of `compute`, cached until the end of the iteration."""
        if compute not in self._memos:
            self._memos[compute] = compute(self.analyses)
        result: Memo = self._memos[compute]
        return result

    def finish_iteration(self) -> None:
        for op, rule in list(self._stale.items()):
            if not op.erased:
                self.rule = rule
                self._update_asserted_dtype(op)
        stale, self._stale = self._stale, {}
        for op, rule in stale.items():
            self.rule = rule
            if not op.erased and _has_stale_body(op):
                self.create_in_place_of(op, structured.named(op), op.operands)
            elif not op.erased:
                self.set_text(op, with_current_types(op))
        self.worklist.clear()
        self.analyses = Analyses(self.module)
        self._memos.clear()

    def finish_pass(self) -> None:
        """Raises `InputError` if the rules have left anything invalid."""
        self.module.flush_resources()
        check(self._touched, self.analyses, self.module, self.option(TARGET))

    def why_not_replace(self, old: Value, new: Value | None = None) -> Outcome:
        """Why `new` cannot replace `old`. Without `new`, the question is about a value that is yet to be created."""
        for user, _ in old.uses:
            if old.opaque_use and user.form.may_bind:
                return MatchFailure(
                    "pinned", f"'{user.name}' is not understood, and may give {old.name} a meaning of its own", user
                )
            if not (
                may_use(user, new)
                if new
                else old.home is not None and user.isolated_region is old.home.region.isolated_region
            ):
                return isolated(user)
        if old.opaque_use:
            return MatchFailure(
                "pinned", f"{old.name} is used before it is defined, or its name is also defined elsewhere"
            )
        return None

    def announce(self, removed: Collection[Operation], changed: Collection[Operation] = ()) -> None:
        """Say which casts the edits that follow will remove or change. Only a dry run listens, and it stops here."""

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
                self.update_types(op)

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
                self.update_types(op)

    def set_type_and_cast_back(
        self, value: Value, type_: Type, uses: Sequence[Use], restore: Callable[[], Value]
    ) -> None:
        """Retype `value`. Its `uses` that need the old type get the cast that `restore` creates instead."""
        stand_in = Value(value.name, value.type)
        for use in uses:
            self.set_operand(*use, stand_in)
        self.set_type(value, type_)
        if uses:
            restored = restore()
            for use in uses:
                self.set_operand(*use, restored)

    def update_types(self, op: Operation) -> None:
        """Schedule the types in an op's text to be updated at the end of the iteration."""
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
        self.update_types(copy)
        return copy

    def erase(self, op: Operation) -> None:
        op.block.remove(op)
        self.module.edit_count += 1
        if not (op.block.first or op.block.label) and op.parent and op.parent.form.is_generic:
            self.add_arguments(op.block, [], op.start)  # Without a label, the region would parse as empty.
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

    # The methods below take the text of ops, and are only for the builders in this package.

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

    def constant_for(self, setting: Setting, user: Operation) -> Value:
        """The constant for `setting`. It is created once, at the top of the function, and shared by its users."""
        constant, entry = self._settings.get((user.isolated_region, setting)), user.isolated_region.blocks[0]
        if constant is None or constant.erased:
            name = self.fresh_name(setting.name, "cast")
            constant = self.create(setting.template, [], entry.first or entry, user, [name])
            constant.result.type = self.module.forms.read_type(setting.type)
            self._settings[user.isolated_region, setting] = constant
            self._shared_constants.add(constant)
        return constant.result

    def after_shared_constants(self, place: Place) -> Place:
        """`place`, moved past any constants that `constant_for` has put at the top of the function."""
        while isinstance(place, Operation) and place in self._shared_constants:
            place = place.next or place.block
        return place

    def create_in_place_of(self, old: Operation, template: str, operands: Sequence[Value]) -> Operation:
        """A new op that takes over the names, types and uses of an old one."""
        op = self.create(template, operands, old, old, [result.name for result in old.results])
        op.result_text, op.replaces = old.result_text, bool(old.spans) or old.replaces
        for new, result in zip(op.results, old.results, strict=True):
            new.type = result.type
        self.update_types(op)
        self.replace(old, op.results)
        return op

    def add_body(self, op: Operation, names: Sequence[str], types: Sequence[Type]) -> Block:
        """Give a new op a region with one block."""
        op.regions = [Region()]
        op.regions[0].attach(op)
        block = Block(op.regions[0])
        self.add_arguments(block, [Value(*pair) for pair in zip(names, types, strict=True)], op.start)
        return block

    def set_operands(self, op: Operation, template: str, operands: Sequence[Value]) -> None:
        """Replace all of an op's operands, and its text, since their number may change."""
        old = op.operands
        self.set_text(op, template)
        op.set_operands(operands)
        for value in old:
            self._released(value)
        self._note_buffers(op, operands)
        self.update_types(op)

    def set_text(self, op: Operation, template: str) -> None:
        if template != op.form.template:
            self._touched.forms.setdefault(op, op.form)
            op.form, op.touched = self.module.forms.form(template), True
            self._touch(op)
            self.history.changed[op] = self.rule

    def update_types_now(self, op: Operation, held: Type | None = None, edits: Sequence[Edit] = ()) -> None:
        """Update the types at once, for an op whose meaning is read from its text, such as a cast or a constant."""
        self.set_text(op, with_current_types(op, held, edits))
        if op.has_implied_body:
            self.update_types(op)  # Its body is updated at the end of the iteration.
        else:
            self._stale.pop(op, None)

    def _update_asserted_dtype(self, op: Operation) -> None:
        """An assertion that a value is f16 must say f32 once the value is."""
        at = op.spec.asserted_dtype
        if at is None or at >= len(op.operands) or is_none(op.operands[at]):
            return
        old, new = op.form.operand_types[0], op.operands[0].known_type
        if old and old.scalar != new.scalar:
            self.set_operand(op, at, self.constant_for(torch_dtype(new.scalar, op.form.is_generic), op))
            self.erase_dead()

    def add_arguments(self, block: Block, arguments: Sequence[Value], start: int) -> None:
        """Adds arguments to a block, and gives it a label that lists all that it then has."""
        for value in arguments:
            block.add_argument(value)
        block.label = label = Operation("", start)
        label.form = self.module.forms.form(templates.label([value.known_type for value in block.arguments]))
        label.names, label.operands, label.results = [value.name for value in block.arguments], [], []
        label.block, label.replaces = block, True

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
    """The first insertion point at which `value` is available."""
    home = value.home
    assert home is not None
    return (value.op.next if value.op else home.first) or home
