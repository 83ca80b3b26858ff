"""Makes every edit, so that use lists, the worklist and the ledger stay true."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from castopt.analysis.effects import is_removable
from castopt.diagnostics import InputError
from castopt.ir.core import Block, Operation, Region, Value, may_use, walk
from castopt.ir.form import Edit, edited
from castopt.ir.spec import Role
from castopt.ir.types import Shaped, Type
from castopt.rewrite.ledger import Ledger
from castopt.rewrite.rule import Kept, Options, Rule, Sweep, isolated
from castopt.syntax.parser import ParsedModule
from castopt.syntax.verifier import verify

Analysis = TypeVar("Analysis")


class Rewriter:
    rule: Rule | Sweep  # the one that is running

    def __init__(self, module: ParsedModule, options: Options, ledger: Ledger) -> None:
        self.module = module
        self.options = options
        self.ledger = ledger
        self.worklist: list[Operation] = []
        self._analyses: dict[object, Any] = {}
        self._edited: dict[Operation, None] = {}
        self._maybe_dead: list[Operation] = []

    def analysis(self, compute: Callable[[Rewriter], Analysis]) -> Analysis:
        """The result of `compute`, kept until the end of the round."""
        if compute not in self._analyses:
            self._analyses[compute] = compute(self)
        result: Analysis = self._analyses[compute]
        return result

    def begin_round(self) -> None:
        self._analyses.clear()

    def finish_rule(self) -> None:
        """Erase what the last rule left dead, verify what it edited, and queue what may now fold."""
        self.erase_dead()
        alive = [op for op in self._edited if not op.erased]
        self._edited.clear()
        try:
            verify(alive, self.module.source)
        except InputError as error:
            fault = f"internal error: the rule {self.rule.name} made invalid IR: {error.diagnostic.message}"
            raise InputError(error.diagnostic._replace(message=fault)) from None
        self.worklist += alive

    def erase_dead(self) -> None:
        while self._maybe_dead:
            op = self._maybe_dead.pop()
            if not op.erased and not any(result.uses for result in op.results) and is_removable(op):
                self.erase(op)

    def create(
        self, template: str, operands: Sequence[Value], before: Operation | Block, like: Operation, names: Sequence[str]
    ) -> Operation:
        """A new op before another or at the end of a block, with the location of `like`."""
        op = Operation(f"{', '.join(names)} = " if names else "", like.start)
        op.form, op.location, op.operands = self.module.forms.form(template), like.location, []
        op.set_operands(operands)
        types = op.form.result_types or [None] * len(names)
        op.results = [
            Value(name, type_, op, index) for index, (name, type_) in enumerate(zip(names, types, strict=True))
        ]
        if isinstance(before, Block):
            before.insert(op)
        else:
            before.block.insert(op, before)
        self._note(op)
        self.ledger.changed[op] = self.rule
        return op

    def create_in_place_of(self, old: Operation, template: str, operands: Sequence[Value]) -> Operation:
        """A new op that takes over the names, types and uses of an old one."""
        op = self.create(template, operands, old, old, [result.name for result in old.results])
        op.result_text, op.replaces = old.result_text, bool(old.spans) or old.replaces
        for new, result in zip(op.results, old.results, strict=True):
            new.type = result.type
        self.replace(old, op.results)
        return op

    def clone(self, op: Operation, suffix: str, before: Operation | None = None) -> Operation:
        """A copy of an op with one result and no regions."""
        name = self.module.fresh_name(op.result.name, suffix)
        return self.create(op.form.template, op.operands, before or op, op, [name])

    def add_body(self, op: Operation, label: str, names: Sequence[str]) -> Block:
        """Give a new op a region with one block."""
        op.regions = [Region()]
        op.regions[0].attach(op)
        block = Block(op.regions[0])
        self._add_label(block, label, names, op.start)
        return block

    def _add_label(self, block: Block, label: str, names: Sequence[str], start: int) -> None:
        block.label = header = Operation("", start)
        header.form, header.names, header.operands, header.results = self.module.forms.form(label), list(names), [], []
        header.block, header.replaces = block, True
        for name, type_ in zip(names, header.form.argument_types, strict=True):
            block.add_argument(Value(name, type_))

    def set_operand(self, op: Operation, index: int, value: Value) -> None:
        old = op.operands[index]
        if old is not value:
            op.set_operand(index, value)
            self._released(old)
            self._note(op)

    def set_operands(self, op: Operation, operands: Sequence[Value]) -> None:
        old = op.operands
        op.set_operands(operands)
        for value in old:
            self._released(value)
        self._note(op)

    def respell(self, op: Operation, template: str) -> None:
        if template != op.form.template:
            op.form, op.touched = self.module.forms.form(template), True
            self._note(op)
            self.ledger.changed[op] = self.rule

    def restate_types(self, op: Operation, scalar: Type | None = None, edits: Sequence[Edit] = ()) -> None:
        """Make an op's text state the types that its values now have, and `scalar` as what it holds."""
        form, all_edits = op.form, list[Edit]()
        for slot in form.type_slots:
            owners = [
                *(op.operands[index] for index in slot.operands),
                *(op.results[index] for index in slot.results),
                *(op.block.arguments[index] for index in slot.arguments),
            ]
            new = next((value.type for value in owners if value.type and value.type != slot.type), None)
            if new is not None:
                is_bare = slot.item.head[0] == "<"
                all_edits.append((slot.item.start, slot.item.end, _bare(new) if is_bare else new.text))
        for slot in form.element_slots if scalar else ():
            all_edits.append((slot.item.start, slot.item.end, slot.type.with_scalar(scalar or slot.type).text))
        uncovered = [edit for edit in all_edits if not any(start <= edit[0] < end for start, end, _ in edits)]
        self.respell(op, edited(form.template, [*edits, *uncovered]))
        if op.role is Role.CAST:
            self.worklist += op.result.users()

    def why_not_replace(self, old: Value, new: Value | None = None) -> Kept | None:
        """What stops `new`, or a value not yet made, from standing in for `old`."""
        for user, _ in old.uses:
            if old.pin and user.form.may_bind:
                return Kept(f"'{user.name}' is not understood, and may give {old.name} a meaning of its own", user)
            if not (may_use(user, new) if new else old.home is not None and user.fence is old.home.region.fence):
                return isolated(user)
        if old.pin:
            return Kept(f"{old.name} is used before it is defined, or is redefined by text that is not understood")
        return None

    def replace(self, op: Operation, values: Sequence[Value]) -> None:
        for old, new in zip(op.results, values, strict=True):
            for user, index in list(old.uses):
                self.set_operand(user, index, new)
        self.erase(op)

    def erase(self, op: Operation) -> None:
        op.block.remove(op)
        self.module.edit_count += 1
        if not (op.block.first or op.block.label) and op.parent and op.parent.form.is_generic:
            self._add_label(op.block, "^bb0:", [], op.start)  # or the region would read as having no block
        if op.spans:
            self.module.erased_spans.append((op.spans[0][0], op.spans[-1][1]))
        for part in (op, *walk(op.regions)) if op.regions else (op,):
            operands = part.operands
            part.drop_operands()
            part.erased = True
            self.ledger.removed[part] = self.rule
            for value in operands:
                self._released(value)

    def _released(self, value: Value) -> None:
        if not value.uses and value.op:
            self._maybe_dead.append(value.op)

    def _note(self, op: Operation) -> None:
        self.module.edit_count += 1
        self._edited[op] = None


def _bare(type_: Type) -> str:
    """A dialect's type without its name, as the dialect's own ops write it."""
    text = Shaped(type_.container, type_.element).text if isinstance(type_, Shaped) else type_.text
    return text[text.index("<") :]
