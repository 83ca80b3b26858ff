"""The functions that an entry runs, and those that the passes changed though it does not."""

from __future__ import annotations

from collections.abc import Mapping

from castopt.comparison.program import functions_of
from castopt.ir.core import Operation, walk
from castopt.pipeline import Run
from castopt.syntax.symbols import symbols_in


def changed_but_not_run(run: Run, entry: str) -> list[str]:
    functions = functions_of(run.module)
    reached = reached_from(entry, functions)
    return [name for name, op in functions.items() if op not in reached and _is_rewritten(op, run)]


def reached_from(entry: str, functions: Mapping[str, Operation]) -> set[Operation]:
    by_symbol = {symbol: op for op in functions.values() for symbol in symbols_in(op.form)[:1]}
    reached, waiting = {functions[entry]}, [functions[entry]]
    while waiting:
        forms = {op.form for op in walk(waiting.pop().regions)}
        named = {by_symbol[symbol] for form in forms for symbol in symbols_in(form) if symbol in by_symbol}
        waiting += named - reached
        reached |= named
    return reached


def _is_rewritten(function: Operation, run: Run) -> bool:
    start, end = function.spans[0][0], function.spans[-1][1]
    return any(start <= rewrite.start < end for rewrite in run.history.rewrites)
