"""Links each use of a name to its value, and marks the values that have opaque uses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from castopt.diagnostics import InputError, Source
from castopt.ir.core import Block, OpaqueUse, Operation, Region, Value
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

    __slots__ = ("hidden", "number", "region")

    def __init__(self, region: Region, number: int) -> None:
        self.region = region
        self.number = number  # scopes are numbered as they open, so inner ones have higher numbers
        self.hidden: dict[str, Value | None] = {}  # what each name defined here meant before


class _ForwardUse(NamedTuple):
    """An operand whose name is not defined yet."""

    scope: int
    op: Operation
    position: int


class Resolver:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._visible: dict[str, Value] = {}
        self._scope_count = 0
        self._forward_uses: dict[str, list[_ForwardUse]] = {}
        self._used_early: dict[Value, None] = {}
        self._last_scopes: dict[str, int] = {}  # for each name, the last closed scope that defined it

    def resolve(self, body: Region) -> list[Value]:
        """Returns the values that are used above their definitions."""
        # A stack of generators, one for each open region, stands in for recursion.
        stack = [self._region(body, [])]
        while stack:
            if inner := next(stack[-1], None):
                stack.append(self._region(*inner))
            else:
                stack.pop()
        undefined = [use for uses in self._forward_uses.values() for use in uses if not use.op.form.may_bind]
        if undefined:
            _, op, position = min(undefined, key=lambda use: (use.op.start, use.position))
            name = op.operands[position].name.removesuffix("#0")
            raise self._error_at(name, op, f"use of undefined value '{name}'")
        return list(self._used_early)

    def _region(self, region: Region, bound: list[Value]) -> Iterator[tuple[Region, list[Value]]]:
        self._scope_count += 1
        scope = _Scope(region, self._scope_count)
        visible, isolated_region = self._visible, region.isolated_region
        for value in bound:
            self._define(value, region.op, scope)
        for block in region.blocks:
            if block.label:
                self._bind(block, block.label, scope)
            op = block.first
            while op:
                form, names = op.form, op.names
                operands: list[Value] = []
                op.operands = operands
                for name in [names[slot] for slot in form.operand_slots] if form.bindings else names:
                    value = visible.get(name) or self._missing(name, op, scope)
                    value.uses[op, len(operands)] = None
                    operands.append(value)
                    home = value.op.block if value.op else value.block
                    if home is not block and home is not None and home.region.isolated_region is not isolated_region:
                        _capture(isolated_region, value)
                if op.regions or form.may_bind:
                    yield from self._regions_of(op, scope)
                if op.result_text or form.result_types:
                    self._define_results(op, scope)
                else:
                    op.results = []
                op = op.next
        self._close(scope)

    def _regions_of(self, op: Operation, scope: _Scope) -> list[tuple[Region, list[Value]]]:
        """Each region, with the values that the op's own text defines for it."""
        form = op.form
        if form.may_bind and (op.regions or form.assigned):
            for value in op.operands:
                value.opaque_use = max(value.opaque_use, OpaqueUse.USES)
        for slot in () if op.regions else form.assigned:
            if op.names[slot] not in self._visible:
                self._define(_unknown(op.names[slot]), op, scope)
        regions = []
        for region in op.regions:
            region.attach(op)
            if form.bindings and (region is op.regions[0] or Trait.BINDS_EVERY_REGION in form.traits):
                bound = _add_arguments(region.blocks[0] if region.blocks else Block(region), op)
            else:
                bound = [_unknown(name) for name in dict.fromkeys(op.names)] if form.may_bind else []
            regions.append((region, bound))
        return regions

    def _bind(self, block: Block, label: Operation, scope: _Scope) -> None:
        label.operands, label.results = [], []
        if label.form.operand_slots:
            raise self._source.error(label.start, "expected the block's arguments, as in (%name: type, ...)")
        for value in _add_arguments(block, label):
            self._define(value, label, scope)

    def _define_results(self, op: Operation, scope: _Scope) -> None:
        types, name = op.form.result_types, op.result_text.removesuffix(" = ")
        # Most ops have one result with a plain name. A shortcut for them is worth having on large models.
        is_plain = name[1:].isdecimal() or name[1:].isidentifier()
        if is_plain and name not in self._visible and (types is None or len(types) == 1):
            self._visible[name] = value = Value(name, types[0] if types else None, op)
            op.results = [value]
            scope.hidden[name] = None
            return
        names, op.results = self._result_names(op), []
        if not names:
            op.form = _without_meaning(op.form)  # results may go unnamed, and then have no uses
            return
        if types is not None and len(types) != len(names):
            if Trait.FROM_FILE not in op.form.traits or op.form.is_generic:
                raise self._source.error(
                    op.start, f"'{op.name}' has {len(types)} result(s), but {len(names)} are named"
                )
            op.form, types = _without_meaning(op.form), None  # its custom form is only a guess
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
            if home.region.isolated_region is scope.region.isolated_region:
                raise self._error_at(name, op, f"redefinition of '{name}'")
            for namesake in (earlier, value):
                namesake.opaque_use = max(namesake.opaque_use, OpaqueUse.USES)
        if name not in scope.hidden:
            scope.hidden[name] = earlier
        self._visible[name] = value

    def _missing(self, name: str, op: Operation, scope: _Scope) -> Value:
        if "#" in name:
            name = re.sub(r"\s*#0*(?=\d)", "#", name)  # `%p #01` is `%p#1`
        if value := self._visible.get(name) or self._visible.get(name.removesuffix("#0")):
            return value
        if "#" in name and (group := self._visible.get(name.partition("#")[0])) and group.home is None:
            return _unknown(name)
        use = _ForwardUse(scope.number, op, len(op.operands))
        self._forward_uses.setdefault(name.removesuffix("#0"), []).append(use)
        return _unknown(name)

    def _close(self, scope: _Scope) -> None:
        if self._forward_uses:
            self._resolve_forward_uses(scope)
        if len(scope.region.blocks) > 1:
            self._mark_reused_names(scope)
        for name, earlier in scope.hidden.items():
            self._last_scopes[name] = scope.number
            if earlier is None:
                del self._visible[name]
            else:
                self._visible[name] = earlier

    def _resolve_forward_uses(self, scope: _Scope) -> None:
        region, tree = scope.region, None
        around: dict[Block, Block] = {}
        for name in scope.hidden:
            value, uses = self._visible[name], self._forward_uses.get(name, [])
            for _, op, position in _pop_uses_in(uses, scope.number):
                op.operands[position] = value
                value.uses[op, position] = self._used_early[value] = None
                tree = tree or DominatorTree(region)
                home, block = value.home, _block_around(op.block, region, around)
                is_ordinary = home is not None and home is not block and tree.dominates(home, block)
                if op.form.may_bind or op.isolated_region is not region.isolated_region or not is_ordinary:
                    # Every cycle of uses has such a value, so no walk along defining ops can loop forever.
                    value.opaque_use = OpaqueUse.MAY_DEFINE

    def _mark_reused_names(self, scope: _Scope) -> None:
        """Forbids new uses of a name that an inner region defines too, since that one could capture a forward use."""
        for name in scope.hidden:
            value = self._visible[name]
            if self._last_scopes.get(name, 0) > scope.number and value.home is not scope.region.blocks[0]:
                value.opaque_use = OpaqueUse.MAY_DEFINE

    def _error_at(self, name: str, op: Operation | None, message: str) -> InputError:
        return self._source.error(place_of(name, op, self._source) if op else 0, message)


def place_of(name: str, op: Operation, source: Source) -> int:
    """The offset of a name in an op's text."""
    for start, end in op.spans:
        if found := re.compile(re.escape(name) + r"(?![\w$.-])").search(source.text, start, end):
            return found.start()
    return op.start


def _pop_uses_in(uses: list[_ForwardUse], scope: int) -> list[_ForwardUse]:
    """Removes and returns the uses in an open scope and in the scopes inside it, which are at the end of the list."""
    taken = []
    while uses and uses[-1].scope >= scope:
        taken.append(uses.pop())
    return taken[::-1]


def _block_around(block: Block, region: Region, known: dict[Block, Block]) -> Block:
    """The block of the region that holds a block, at any depth."""
    passed = []
    while block not in known and block.region is not region and block.region.op:
        passed.append(block)
        block = block.region.op.block
    found = known.get(block, block)
    known.update(dict.fromkeys(passed, found))
    return found


def _unknown(name: str) -> Value:
    return Value(name, None)


def _capture(isolated_region: Region, value: Value) -> None:
    if isolated_region.captured is None:
        isolated_region.captured = set()
    isolated_region.captured.add(value)


def _add_arguments(block: Block, binder: Operation) -> list[Value]:
    added = []
    for slot, type_ in zip(binder.form.bindings, binder.form.argument_types):
        value = Value(binder.names[slot], type_, None, len(block.arguments))
        value.block = block
        block.arguments.append(value)
        added.append(value)
    return added


def _without_meaning(form: Form) -> Form:
    plain = Form(form.template, OpSpec(form.name, Role.OPAQUE))
    plain.operand_slots, plain.labels, plain.is_kept = form.operand_slots, form.labels, form.is_kept
    plain.wrapped_name = form.wrapped_name
    return plain
