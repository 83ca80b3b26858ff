"""Chains and cycles of `builtin.unrealized_conversion_cast`."""

from __future__ import annotations

from castopt.ir.core import OpaqueUse, Operation, producer
from castopt.ir.reasons import MatchFailure, Outcome, protected
from castopt.ir.spec import Role
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule

LONGEST_CHAIN = 256


@rule(Role.UNREALIZED_CAST)
def cancel_unrealized_casts(op: Operation, rewriter: Rewriter) -> Outcome:
    """A chain of unrealized casts that ends in the types it started from is replaced by its inputs."""
    wanted, link = [result.type for result in op.results], op
    for _ in range(LONGEST_CHAIN):
        sources = link.operands
        if sources and [value.type for value in sources] == wanted:
            if failure := next(filter(None, map(rewriter.why_not_replace, op.results, sources)), None):
                return failure
            rewriter.replace(op, sources)
            return None
        earlier = producer(sources[0], link) if sources else None
        if earlier is None or earlier.role is not Role.UNREALIZED_CAST:
            break
        if earlier.results != sources:
            return MatchFailure(
                "partial-results", "it does not take all the results of the cast before it, in order", earlier
            )
        if earlier.is_protected:
            return protected(earlier)
        link = earlier
    return MatchFailure(
        "no-cycle", "no cast before it starts from the types that it ends in", None if link is op else link
    )


@rule(Role.UNREALIZED_CAST)
def erase_unused_unrealized_casts(op: Operation, rewriter: Rewriter) -> Outcome:
    """Unrealized casts that nothing else uses are erased, even if they use each other in a cycle."""
    opaque_uses = [result.opaque_use for result in op.results]
    if OpaqueUse.MAY_DEFINE not in opaque_uses and (any(opaque_uses) or any(result.uses for result in op.results)):
        return None
    cycle = {op: None}
    pending = [op]
    while pending:
        for user in (user for result in pending.pop().results for user in result.users() if user not in cycle):
            if user.role is not Role.UNREALIZED_CAST or user.is_protected or len(cycle) == LONGEST_CHAIN:
                return None
            cycle[user] = None
            pending.append(user)
    for member in cycle:
        rewriter.erase(member)
    return None
