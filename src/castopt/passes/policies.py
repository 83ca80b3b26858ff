"""The two exact policies that most rules start from, and the flow that the options of a pass allow."""

from __future__ import annotations

from collections.abc import Callable

from castopt.analysis.ops.casts import Cast
from castopt.analysis.origins import MOVES, Flow
from castopt.ir.reasons import MatchFailure
from castopt.ir.spec import Role
from castopt.ir.types import Type
from castopt.passes.folds import exact_fold, with_known_flags
from castopt.retype.policy import GONE, Constants, Fold, Policy
from castopt.rewrite.casts import caster_like
from castopt.rewrite.options import CALLS
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FloatFormat, IntFormat

# The roles of the ops that may forward elements to their results. None stands for a block argument.
MOVERS = (Role.VIEW, Role.SHAPE_CAST, Role.GENERIC, Role.CONTROL, Role.CALL, None)
_WITH_CALLS = MOVES | {Role.CALL}

# Composes two casts, for an operand of the given type. See `exact_fold`.
Folder = Callable[[Cast, Cast, Type, Rewriter], Fold | MatchFailure]


def allowed_flow(rewriter: Rewriter, *roles: Role) -> Flow:
    """The flow through views, generics, control flow and ops of these roles. Role.ALLOC stands for local buffers."""
    moves = _WITH_CALLS if rewriter.option(CALLS) else MOVES
    return rewriter.analyses.flow(moves.union(roles) if roles else moves)


def hoisting(cast: Cast, flow: Flow) -> Policy:
    """Moves a cast upstream: the values before it get its result type, and every cast like it goes.

    On its own it has nowhere to put the cast. A rule adds the places that absorb it, such as a constant.
    """
    conversion = _without_contract(cast.conversion)

    def sink(other: Cast) -> Fold | None:
        return GONE if _without_contract(other.conversion) == conversion else None

    return Policy(cast.source_type.scalar, cast.result_type.scalar, flow, sink=sink, key=conversion)


def sinking(cast: Cast, flow: Flow, rewriter: Rewriter, folder: Folder = exact_fold) -> Policy:
    """Moves a cast downstream: the values after it keep the type of its operand, until it folds into other casts."""
    old, new, conversion = cast.result_type.scalar, cast.source_type.scalar, cast.conversion

    def source(other: Cast) -> Fold | None:
        # A cast with more flags is poison in more cases, so it may be taken for one with fewer.
        if not conversion.flags <= other.conversion.flags:
            other = with_known_flags(other, rewriter)
        is_alike = other.conversion._replace(flags=other.conversion.flags & conversion.flags) == conversion
        return GONE if is_alike else None

    caster = caster_like(cast, [conversion], old, rewriter) if folder is exact_fold else None
    return Policy(
        old,
        new,
        flow,
        source=source,
        sink=lambda other: folder(cast, other, other.source_type.with_scalar(new), rewriter),
        # Only constants that the cast could have produced convert.
        constants=Constants(_undoing(conversion), back=conversion),
        to_old=lambda _: caster,
        key=conversion,
    )


def _without_contract(conversion: Conversion) -> Conversion:
    return conversion._replace(flags=conversion.flags - {"contract"})


def _undoing(first: Conversion) -> Conversion:
    if first.kind is Kind.BITS:
        kind = Kind.BITS
    elif isinstance(first.source, FloatFormat):
        kind = Kind.ROUND
    else:
        kind = Kind.WRAP if isinstance(first.target, IntFormat) else Kind.TRUNCATE
    return Conversion(kind, first.target, first.source, first.signed_target, first.signed_source)
