"""The flow analyses that the rules of one round share. Each is an argument for `Rewriter.analysis`."""

from __future__ import annotations

from castopt.analysis.buffers import Buffers
from castopt.analysis.flow import Flow
from castopt.analysis.symbols import Globals
from castopt.ir.spec import Role
from castopt.rewrite.rewriter import Rewriter

# What may have made a value that elements flow into; None is an argument of a generic.
MOVERS = (Role.VIEW, Role.SHAPE_CAST, Role.GENERIC, None)


def _globals(rewriter: Rewriter) -> Globals:
    return Globals(rewriter.module.ops())


def buffers(rewriter: Rewriter) -> Buffers:
    return Buffers(lambda: rewriter.analysis(_globals))


def _flow(rewriter: Rewriter, *roles: Role, through_memory: bool) -> Flow:
    return Flow(rewriter.analysis(buffers), frozenset({Role.VIEW, Role.SHAPE_CAST, *roles}), through_memory)


def through_views(rewriter: Rewriter) -> Flow:
    return _flow(rewriter, through_memory=False)


def through_memory(rewriter: Rewriter) -> Flow:
    return _flow(rewriter, through_memory=True)


def through_monotone_values(rewriter: Rewriter) -> Flow:
    return _flow(rewriter, Role.MONOTONE, through_memory=False)


def through_monotone_ops(rewriter: Rewriter) -> Flow:
    return _flow(rewriter, Role.MONOTONE, through_memory=True)


def through_arithmetic(rewriter: Rewriter) -> Flow:
    return _flow(rewriter, Role.MONOTONE, Role.ARITHMETIC, through_memory=True)
