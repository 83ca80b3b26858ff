"""Constant globals and the ops that name them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from castopt.ir.core import Operation
from castopt.ir.items import words
from castopt.ir.spec import Role

_Key = tuple[Operation | None, str]  # a symbol table and a name in it


class Global(NamedTuple):
    op: Operation
    mentions: list[Operation]  # every other op that names it

    def _says(self, word: str) -> bool:
        form = self.op.form
        return word in form.attributes or word in words([*form.items[:3], *form.attributes.get("sym_visibility", ())])

    @property
    def is_constant(self) -> bool:
        return self._says("constant")

    @property
    def is_private(self) -> bool:
        return self._says("private")


class Globals:
    def __init__(self, ops: Sequence[Operation]) -> None:
        self._definitions: dict[_Key, list[Operation]] = {}
        self._mentions: dict[_Key, list[Operation]] = {}
        for op in ops:
            if op.form.role is Role.GLOBAL:
                for name in words(op.form.attributes.get("sym_name", ())) or _symbols(op)[:1]:
                    self._definitions.setdefault((_table(op), name), []).append(op)
            elif "@" in op.form.template:
                for name in _symbols(op):
                    self._mentions.setdefault((_table(op), name), []).append(op)

    def named_by(self, reader: Operation) -> Global | None:
        key = _table(reader), next(iter(_symbols(reader)), "")
        definitions = self._definitions.get(key, [])
        if len(definitions) != 1:
            return None
        return Global(definitions[0], [op for op in self._mentions.get(key, []) if not op.erased])


def _symbols(op: Operation) -> list[str]:
    return [name.strip('"') for name in re.findall(r'@([\w$.-]+|"[^"]*")', op.form.template)]


def _table(op: Operation) -> Operation | None:
    parent = op.parent
    while parent and not parent.name.endswith("module"):
        parent = parent.parent
    return parent
