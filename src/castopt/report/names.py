"""What the user calls the place of an op: an ONNX node, a JAX name stack or a PyTorch module."""

from __future__ import annotations

from functools import cache

from castopt.analysis.cache import Analyses
from castopt.ir.core import Operation
from castopt.ir.spec import Role
from castopt.syntax.locations import module_paths, name_stack, node_name

_MOST_CALL_PATHS = 1000  # Nested calls can reach a function in exponentially many ways.


class Names:
    def __init__(self, analyses: Analyses) -> None:
        self._analyses, self._aliases = analyses, analyses.module.forms.aliases
        self._scopes_around = cache(self._scopes_of_callers)

    def of(self, op: Operation) -> tuple[str, ...]:
        """The names of an op, which are none if its location does not tell. The PyTorch model itself is `""`.

        An op has several if it was fused from several, or if its function is called from several scopes.
        """
        if node := node_name(op, self._aliases):
            return (node,)
        return module_paths(op, self._aliases) or self._name_stacks(op) or self._of_body(op)

    def layer(self, op: Operation) -> str | None:
        """The one module or scope that holds an op. That of the node `/encoder/norm/Cast` is `encoder/norm`."""
        names = module_paths(op, self._aliases) or self._name_stacks(op)
        return (names[0] if len(names) == 1 else name_stack(op, self._aliases)) or None

    def _of_body(self, op: Operation) -> tuple[str, ...]:
        """An op in the body of a generic is a part of that generic."""
        return self.of(op.parent) if op.parent and op.parent.role is Role.GENERIC else ()

    def _name_stacks(self, op: Operation) -> tuple[str, ...]:
        """JAX starts the name stack anew in each function, so those of the calls come in front."""
        own = name_stack(op, self._aliases)
        stacks = (_joined(outer, own) for outer in self._scopes_around(op.isolated_region.op))
        return tuple(dict.fromkeys(filter(None, stacks)))

    def _scopes_of_callers(self, function: Operation | None) -> list[str]:
        scopes, waiting = [], [(function, "")]
        seen = set(waiting)
        for callee, inner in waiting:  # the list grows
            symbol = self._analyses.symbols.of(callee) if callee else None
            if symbol is None or not symbol.users:
                scopes.append(inner)
                continue
            for call in symbol.users:
                if (path := (call.isolated_region.op, _joined(name_stack(call, self._aliases), inner))) not in seen:
                    seen.add(path)
                    waiting.append(path)
            if len(waiting) > _MOST_CALL_PATHS:
                return [""]
        return scopes or [""]


def _joined(outer: str, inner: str) -> str:
    return "/".join(filter(None, (outer, inner)))
