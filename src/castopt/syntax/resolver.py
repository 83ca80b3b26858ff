"""Links each use of a name to its value, and pins the values that unknown ops may see in ways of their own."""

from __future__ import annotations

import re
from collections.abc import Iterator

from castopt.diagnostics import InputError, Source
from castopt.ir.core import Block, Operation, Pin, Region, Value
from castopt.ir.dominance import DominatorTree
from castopt.ir.form import Form
from castopt.ir.spec import OpSpec, Role, Trait

MAX_RESULTS = 100_000

_RESULT_GROUP = (
    r"(?P<name>%(?:\d+|[A-Za-z_$.-][\w$.-]*))"
    r"(?::(?:0*(?P<decimal>[1-9][0-9]{0,17})|0x0*(?P<hex>[1-9A-Fa-f][0-9A-Fa-f]{0,14})))?"
)


class _Scope:
    """A region whose names are visible."""

    __slots__ = ("hidden", "pending", "region", "retired_before")

    def __init__(self, region: Region, retired_before: int) -> None:
        self.region = region
        self.hidden: dict[str, Value | None] = {}  # what each name defined here meant before
        self.pending: list[tuple[Operation, int]] = []  # operands whose names are not defined yet
        self.retired_before = retired_before


class Resolver:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._visible: dict[str, Value] = {}
        self._scopes: list[_Scope] = []
        self._retired: list[dict[str, Value | None]] = []  # the names of the regions that have closed

    def resolve(self, body: Region) -> None:
        # A stack of generators, one for each open region, stands in for recursion.
        stack = [self._region(body, [])]
        while stack:
            if inner := next(stack[-1], None):
                stack.append(self._region(*inner))
            else:
                stack.pop()

    def _region(self, region: Region, bound: list[Value]) -> Iterator[tuple[Region, list[Value]]]:
        scope = _Scope(region, len(self._retired))
        self._scopes.append(scope)
        visible, fence = self._visible, region.fence
        for value in bound:
            self._define(value, region.op, scope)
        for block in region.blocks:
            if block.label:
                self._bind(block, block.label, scope)
            op = block.first
            while op:
                form, names = op.form, op.names
                op.operands = operands = []
                for index, name in enumerate([names[slot] for slot in form.operand_slots] if form.bindings else names):
                    value = visible.get(name) or self._missing(name, op, index, scope)
                    operands.append(value)
                    value.uses[op, index] = None
                    home = value.op.block if value.op else value.block
                    if home is not block and home is not None and home.region.fence is not fence:
                        _capture(fence, value)
                op.results = []
                if form.may_bind or op.regions:
                    yield from self._regions_of(op, scope)
                if op.result_text or form.result_types:
                    self._define_results(op, scope)
                op = op.next
        self._close(scope)

    def _regions_of(self, op: Operation, scope: _Scope) -> Iterator[tuple[Region, list[Value]]]:
        form = op.form
        if form.may_bind and (op.regions or form.assigned):
            for value in op.operands:
                value.pin = max(value.pin, Pin.PINNED)
        for slot in () if op.regions else form.assigned:
            if op.names[slot] not in self._visible:
                self._define(_unknown(op.names[slot]), op, scope)
        for region in op.regions:
            region.attach(op)
            if form.bindings and (region is op.regions[0] or Trait.BINDS_EVERY_REGION in form.traits):
                entry = region.blocks[0] if region.blocks else Block(region)
                _add_arguments(entry, op)
                yield region, list(entry.arguments)
            else:
                yield region, [_unknown(name) for name in dict.fromkeys(op.names)] if form.may_bind else []

    def _bind(self, block: Block, label: Operation, scope: _Scope) -> None:
        label.operands, label.results = [], []
        if label.form.operand_slots:
            raise self._source.error(label.start, "expected the block's arguments, as in (%name: type, ...)")
        first = len(block.arguments)
        _add_arguments(block, label)
        for value in block.arguments[first:]:
            self._define(value, label, scope)

    def _define_results(self, op: Operation, scope: _Scope) -> None:
        types, name = op.form.result_types, op.result_text.removesuffix(" = ")
        is_plain = name[1:].isidentifier() or name[1:].isdecimal()
        if is_plain and name not in self._visible and (types is None or len(types) == 1):
            op.results.append(value := Value(name, types[0] if types else None, op))
            self._visible[name] = value
            scope.hidden[name] = None
            return
        names = self._result_names(op)
        if not names:
            op.form = _without_meaning(op.form)  # results may go unnamed, and then have no uses
            return
        if types is not None and len(types) != len(names):
            raise self._source.error(op.start, f"'{op.name}' has {len(types)} result(s), but {len(names)} are named")
        for index, name in enumerate(names):
            value = Value(name, types[index] if types else None, op, index)
            op.results.append(value)
            self._define(value, op, scope)
            if name.endswith("#0"):
                self._define(value, op, scope, name[:-2])

    def _result_names(self, op: Operation) -> list[str]:
        text = re.sub(r"//[^\r\n]*|\s+", "", op.result_text)[:-1]
        names: list[str] = []
        for group in text.split(",") if text else ():
            found = re.fullmatch(_RESULT_GROUP, group)
            if found is None:
                raise self._source.error(op.start, "expected result names, as in '%a, %b:2 ='")
            count = int(found["hex"], 16) if found["hex"] else int(found["decimal"] or 0)
            if len(names) + (count or 1) > MAX_RESULTS:
                raise self._source.error(op.start, f"an op has at most {MAX_RESULTS} results")
            names += [f"{found['name']}#{index}" for index in range(count)] or [found["name"]]
        op.result_text = text and text.replace(",", ", ") + " = "
        return names

    def _define(self, value: Value, op: Operation | None, scope: _Scope, name: str | None = None) -> None:
        name = name or value.name
        earlier = self._visible.get(name)
        if earlier is not None and (home := earlier.home) is not None and value.home is not None:
            if home.region.fence is scope.region.fence:
                raise self._error_at(name, op, f"redefinition of '{name}'")
            earlier.pin, value.pin = max(earlier.pin, Pin.PINNED), max(value.pin, Pin.PINNED)
        if name not in scope.hidden:
            scope.hidden[name] = earlier
        self._visible[name] = value

    def _missing(self, name: str, op: Operation, index: int, scope: _Scope) -> Value:
        if "#" in name:
            name = re.sub(r"\s*#0*(?=\d)", "#", name)  # `%p #01` is `%p#1`
        if value := self._visible.get(name) or self._visible.get(name.removesuffix("#0")):
            return value
        if "#" in name and (group := self._visible.get(name.partition("#")[0])) and group.home is None:
            return _unknown(name)
        scope.pending.append((op, index))
        return _unknown(name)

    def _close(self, scope: _Scope) -> None:
        self._scopes.pop()
        if scope.pending:
            self._resolve_forward_uses(scope)
        if len(scope.region.blocks) > 1:
            self._freeze_reused_names(scope)
        for name, earlier in scope.hidden.items():
            if earlier is None:
                del self._visible[name]
            else:
                self._visible[name] = earlier
        if scope.hidden:
            self._retired.append(scope.hidden)

    def _resolve_forward_uses(self, scope: _Scope) -> None:
        region, tree = scope.region, None
        for op, index in scope.pending:
            name = op.operands[index].name
            name = name.removesuffix("#0") if name not in scope.hidden else name
            if name not in scope.hidden:
                if self._scopes:
                    self._scopes[-1].pending.append((op, index))
                elif not op.form.may_bind:
                    raise self._error_at(name, op, f"use of undefined value '{name}'")
                continue
            value, user = self._visible[name], op
            op.operands[index] = value
            value.uses[op, index] = None
            while user.block.region is not region and user.parent:
                user = user.parent
            tree = tree or DominatorTree(region)
            home = value.home
            is_ordinary = home is not None and home is not user.block and tree.dominates(home, user.block)
            if op.form.may_bind or op.fence is not region.fence or not is_ordinary:
                value.pin = Pin.FROZEN  # every cycle of uses has such a value, so no walk goes round one

    def _freeze_reused_names(self, scope: _Scope) -> None:
        """A new forward use of a name could be caught by an inner region that defines the same name."""
        for names in self._retired[scope.retired_before :]:
            for name in names.keys() & scope.hidden.keys():
                value = self._visible[name]
                if value.home is not scope.region.blocks[0]:
                    value.pin = Pin.FROZEN

    def _error_at(self, name: str, op: Operation | None, message: str) -> InputError:
        return self._source.error(place_of(name, op, self._source) if op else 0, message)


def place_of(name: str, op: Operation, source: Source) -> int:
    """The offset of a name in an op's text."""
    for start, end in op.spans:
        if found := re.compile(re.escape(name) + r"(?![\w$.-])").search(source.text, start, end):
            return found.start()
    return op.start


def _unknown(name: str) -> Value:
    return Value(name, None)


def _capture(fence: Region, value: Value) -> None:
    if fence.captured is None:
        fence.captured = set()
    fence.captured.add(value)


def _add_arguments(block: Block, binder: Operation) -> None:
    for slot, type_ in zip(binder.form.bindings, binder.form.argument_types):
        block.add_argument(Value(binder.names[slot], type_))


def _without_meaning(form: Form) -> Form:
    plain = Form(form.template, OpSpec(form.name, Role.OPAQUE))
    plain.operand_slots, plain.labels, plain.is_kept = form.operand_slots, form.labels, form.is_kept
    return plain
