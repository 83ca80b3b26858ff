"""python -m tests.backends.sweep [--again] [SUITE[:BACKEND]]...

Brings the table up to date, and saves it after every row. It keeps the rows that the installed versions made, so it
goes on where it was stopped, unless it is told to sweep them `--again`.
"""

import argparse
import time
from contextlib import ExitStack

from castopt.comparison.runner import Runner
from castopt.dialects import target_table
from castopt.dialects.target_table import Section
from tests.backends.sweep.backends import open_backends
from tests.backends.sweep.cells import SUITES, sweep_rows

_HEADER = f"""\
# What each back end did with each cast and element type. `make targets` writes this file; docs/targets.md explains it.
# A row has one mark for each of its section's types:
#   {target_table.RIGHT}  ran, and gave the right values
#   {target_table.MISREADS_NAN}  likewise, but for a NaN that no cast from that type gets right
#   {target_table.COMPILES}  compiled, and was not run
#   {target_table.WRONG}  ran, and gave other values
#   {target_table.FAILS}  did not compile, or did not run
#   {target_table.UNTRIED}  was not tried
"""


def save(table):
    lines = [_HEADER]
    for suite_name, suite in SUITES.items():
        for name in suite.backends:
            if section := table.get(suite_name, {}).get(name):
                lines += [f"[{suite_name} {name}] {section.version}", " ".join(section.types)]
                lines += [f"{section.rows[row]} {row}" for row in suite.rows(name) if row in section.rows]
                lines.append("")
    target_table.PATH.write_text("\n".join(lines))


def sweep(table, suite_name, name, backend, again):
    suite, sections = SUITES[suite_name], table.setdefault(suite_name, {})
    fresh = Section(backend.version(), suite.types, {})
    if again or name not in sections or sections[name]._replace(rows={}) != fresh:
        sections[name] = fresh
    started = time.monotonic()
    for row, marks in sweep_rows(sections[name], suite, backend, name):
        sections[name].rows[row] = marks
        save(table)
        print(f"{suite_name}:{name} {time.monotonic() - started:4.0f} s  {marks} {row}", flush=True)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--again", action="store_true")
    parser.add_argument("only", nargs="*")
    arguments = parser.parse_args()
    table = target_table.read()
    with ExitStack() as stack:
        backends = open_backends({name: stack.enter_context(Runner(name)) for name in ("xla", "iree", "mlir-runner")})
        for suite_name, suite in SUITES.items():
            for name in suite.backends:
                if not arguments.only or {suite_name, f"{suite_name}:{name}"} & set(arguments.only):
                    sweep(table, suite_name, name, backends[name], arguments.again)


if __name__ == "__main__":
    main()
