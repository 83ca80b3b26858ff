"""The bufferization dialect. Ops that turn a buffer into a tensor are left unknown, so the buffer escapes."""

from castopt.dialects.legality import BUILTIN
from castopt.dialects.rows import rows
from castopt.ir.spec import Role, Trait

TAKES = BUILTIN

ROWS = [
    *rows("bufferization: alloc_tensor", Role.EMPTY, "( values ) attrs : type(r0)", Trait.PURE, segments="_ none none"),
]
