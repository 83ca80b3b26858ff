"""What a rule asks of the solver. The examples are of a policy whose old type is f32 and whose new type is f16."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable
from typing import NamedTuple

from castopt.analysis.flow.edges import Edge
from castopt.analysis.ops.casts import Cast, is_number_cast
from castopt.analysis.origins import Flow
from castopt.dialects.casts import CastSpelling
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Type
from castopt.retype.cost import FEWER_CASTS, Objective
from castopt.rewrite.casts import Caster
from castopt.rewrite.rewriter import Prepared
from castopt.semantics.conversion import Conversion


class Fold(NamedTuple):
    """What a cast folds to: one cast with this spelling, or no cast if that is None."""

    spelling: CastSpelling | None


GONE = Fold(None)


class Constants(NamedTuple):
    """How constants get the new type. A splat may always be converted."""

    conversion: Conversion
    back: Conversion | None = None  # if given, a constant converts only if this restores its value
    short_lists: bool = False  # whether short lists convert too; they are cloned where the old type is needed
    weights: bool = False  # whether all other constants convert too, in place
    copies: bool = False  # whether a resource that several ops name gets a copy, until none of them needs it
    constraint: Callable[[Operation], Outcome] | None = None  # why a constant or a global must keep its type


class Policy(NamedTuple):
    """By default no number cast folds, no cast is added, and no constant converts. No field edits the IR."""

    old: Type
    new: Type
    # The edges along which the new type may spread.
    flow: Flow
    # What the solver minimises, and which solutions are worth applying.
    objective: Objective = FEWER_CASTS
    # For `%b = arith.extf %a : f16 to f32` upstream: the cast that makes the f16 form of `%b` from `%a`.
    source: Callable[[Cast], Fold | MatchFailure | None] | None = None
    # For `arith.truncf %y : f32 to f16` downstream: the cast that is left once `%y` is f16.
    sink: Callable[[Cast], Fold | MatchFailure | None] | None = None
    # For `%y = arith.negf %b : f32`: why it must stay f32, or an edit that it needs beside its new type.
    constraint: Callable[[Edge], Prepared | MatchFailure | None] | None = None
    constants: Constants | None = None
    # The cast that may be added to give an op an f16 operand from a value that stays f32.
    to_new: Callable[[Use, Edge], Caster | None] | None = None
    # The cast that may be added after a value that becomes f16, for the users that stay f32.
    to_old: Callable[[Value], Caster | None] | None = None
    # The roles of the ops that may be cloned, if their result is needed in both types.
    clones: Collection[Role] = (Role.VIEW, Role.SHAPE_CAST, Role.COMMUTING, Role.ARITHMETIC, Role.GENERIC)
    # The ops at which the type changes.
    is_cast: Callable[[Operation], bool] = is_number_cast
    # Failures are cached per rule, types, flow and key. So the key must hold whatever else a rule's policies differ in.
    key: Hashable = None


def needed_by(op: Operation, old: Type) -> MatchFailure:
    return MatchFailure("used", f"'{op.name}' uses the elements as {old}", op)
