"""Connects the operands of a `gpu.launch_func` with the arguments of its kernel."""

from __future__ import annotations

from functools import cache

from castopt.analysis.cache import Analyses
from castopt.analysis.origins import is_parameter
from castopt.ir.core import Operation, Use, Value
from castopt.ir.spec import Role, Trait


class Launches:
    def __init__(self, analyses: Analyses) -> None:
        self._analyses = analyses
        self._arguments = cache(self._match)
        self.of_buffer = cache(self._find_for_buffer)

    def arguments(self, op: Operation) -> dict[int, Value]:
        """The kernel's argument for each of the last operands. Empty if the op is no launch, or they do not match."""
        return self._arguments(op) if op.computes == "launch-kernel" else {}

    def _match(self, launch: Operation) -> dict[int, Value]:
        kernels = self._analyses.symbols.may_run(launch)
        if len(kernels) != 1 or not (kernels[0].regions and kernels[0].regions[0].blocks):
            return {}
        arguments = list(filter(is_parameter, kernels[0].body.arguments))
        first = len(launch.operands) - len(arguments)
        are_alike = first >= 0 and [value.type for value in launch.operands[first:]] == [own.type for own in arguments]
        return dict(enumerate(arguments, first)) if are_alike else {}

    def operands_for(self, argument: Value) -> list[Use]:
        """The operands of launches that become this argument."""
        launches = self._naming(argument.owner) if argument.op is None else []
        return [(op, index) for op in launches for index, own in self.arguments(op).items() if own is argument]

    def unmatched(self, function: Operation | None) -> list[Operation]:
        """The other unknown ops that name a function, and so may run it on any of their operands."""
        return [op for op in self._naming(function) if not self.arguments(op)]

    def _find_for_buffer(self, buffer: Value) -> tuple[list[Use], list[Operation]]:
        """Both of these, for the arguments that may be the same memory as a buffer."""
        arguments = list(filter(is_parameter, self._analyses.memory.members(buffer)))
        functions = dict.fromkeys(argument.owner for argument in arguments)
        operands = [use for argument in arguments for use in self.operands_for(argument)]
        return operands, [op for function in functions for op in self.unmatched(function)]

    def _naming(self, function: Operation | None) -> list[Operation]:
        symbol = self._analyses.symbols.of(function) if function and function.role is Role.FUNCTION else None
        mentions = symbol.other_mentions if symbol else ()
        return [op for op in mentions if op.role is Role.OPAQUE or op.has(Trait.CATCH_ALL)]
