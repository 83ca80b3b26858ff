"""Globals and functions, and the ops that name them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from castopt.ir.attributes import has_attribute, keywords, words_attribute
from castopt.ir.core import Operation
from castopt.ir.spec import Role, Trait
from castopt.syntax.symbols import symbols_in

# Maps the role of a symbol's definition to the role of the ops whose use of it is understood.
_USER_ROLES = {Role.GLOBAL: Role.GET_GLOBAL, Role.FUNCTION: Role.CALL}


class Symbol:
    def __init__(self, op: Operation) -> None:
        self.op = op
        self.users: list[Operation] = []  # the reads of a global, or the direct calls of a function
        self.other_mentions: Sequence[Operation] = ()  # ops that may do anything with it

    @cached_property
    def is_constant(self) -> bool:
        return "constant" in keywords(self.op) or has_attribute(self.op, "constant")

    @property
    def other_mention(self) -> Operation | None:
        return next(iter(self.other_mentions), None)

    @property
    def has_c_interface(self) -> bool:
        return has_attribute(self.op, "llvm.emit_c_interface")

    @cached_property
    def is_private(self) -> bool:
        op = self.op
        said = (*keywords(op), *words_attribute(op, "sym_visibility"), *words_attribute(op, "linkage"))
        return "private" in said or "internal" in said


class Symbols:
    def __init__(self, ops: Sequence[Operation]) -> None:
        self._tables: dict[tuple[Operation | None, bytes], Symbol] = {}
        self._symbols: dict[Operation, Symbol] = {}  # keyed by the defining op and by each user
        self._may_run: dict[Operation, list[Operation]] = {}
        other_mentions_of: dict[bytes, list[Operation]] = {}
        named = {form: symbols_in(form) for form in {op.form for op in ops} if form.has_symbols}
        mentions = [(op, named[op.form]) for op in ops if op.form in named]
        for op, names in mentions:
            if op.role in _USER_ROLES and names:
                self._symbols[op] = Symbol(op)
                if self._tables.setdefault((op.parent, names[0]), self._symbols[op]).op is not op:
                    other_mentions_of.setdefault(names[0], []).append(op)
        for op, names in mentions:
            is_followed = op in self._symbols or (len(names) == 1 and self._add_user(op, names[0]))
            # Any other mention may refer to any symbol table, as `@module::@name` does.
            for name in dict.fromkeys(names[1:] if is_followed else names):
                other_mentions_of.setdefault(name, []).append(op)
        self._may_store_for: dict[Operation, list[Operation]] = {}
        for naming in other_mentions_of.values():
            stores = [op for op in naming if not op.results]
            for op in stores:
                later = [stores[0]] if op is not stores[0] else [load for load in naming if load.results]
                self._may_store_for.setdefault(op, []).extend(later)
        for (_, name), symbol in self._tables.items():
            symbol.other_mentions = other_mentions_of.get(name, ())
            for op in symbol.other_mentions if symbol.op.role is Role.FUNCTION else ():
                self._may_run.setdefault(op, []).append(symbol.op)

    def of(self, op: Operation) -> Symbol | None:
        """The symbol that an op defines, reads or calls."""
        return self._symbols.get(op)

    def may_run(self, op: Operation) -> Sequence[Operation]:
        """The functions that an op names other than by calling them."""
        return self._may_run.get(op, ())

    def may_store_for(self, op: Operation) -> Sequence[Operation]:
        """The loads that may see an unknown store to a symbol. To stay linear, later stores only name the first."""
        return self._may_store_for.get(op, ())

    def loaded_by(self, op: Operation) -> Symbol | None:
        """The global whose value an op gives. Such a load is among the global's `other_mentions`."""
        names = symbols_in(op.form) if op.has(Trait.LOADS_GLOBAL) and len(op.results) == 1 else []
        symbol = self._named(op, names[0]) if len(names) == 1 else None
        return symbol if symbol and symbol.op.role is Role.GLOBAL else None

    def other_than_load(self, symbol: Symbol) -> Operation | None:
        """An op that names a global, and may do more than read its value."""
        return next((op for op in symbol.other_mentions if self.loaded_by(op) is None), None)

    def _named(self, op: Operation, name: bytes) -> Symbol | None:
        table = op.isolated_region.op
        while table and (table, name) not in self._tables and not table.has(Trait.SYMBOL_TABLE):
            table = table.isolated_region.op
        return self._tables.get((table, name))

    def _add_user(self, op: Operation, name: bytes) -> bool:
        symbol = self._named(op, name)
        if symbol is None or op.role is not _USER_ROLES[symbol.op.role]:
            return False
        symbol.users.append(op)
        self._symbols[op] = symbol
        return True
