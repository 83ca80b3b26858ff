"""Runs the jobs of one command, and shows their messages."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import partial

import click

from castopt import __version__
from castopt.cli.job import Job
from castopt.cli.pool import in_processes
from castopt.cli.settings import Settings
from castopt.cli.streams import CLEAR_LINE, show, write_out
from castopt.diagnostics import printable
from castopt.files import replacing
from castopt.report import documents, text
from castopt.report.remark import merge

BAD_INPUT = 1
WORK_FOUND = 3
HARM_FOUND = 4


def run_files(paths: Sequence[str], settings: Settings, processes: int | None) -> int:
    """Returns the exit status. Raises `OSError` if the standard output cannot be written."""
    jobs: list[Job] = []
    files = _files_in(paths)
    with closing(_run_jobs(files, settings, processes)) as finished:
        for job in _with_progress(files, finished):
            jobs.append(job)
            write_out([job.diff])
            changes = [f"castopt: would change {printable(job.name)}\n"] if settings.check and job.changed else []
            show([*job.messages, *changes])
            job.diff = b""
            job.messages.clear()
    if _summarize(jobs, settings) or any(job.failed for job in jobs):
        return BAD_INPUT
    if any(job.is_harmed for job in jobs):
        return HARM_FOUND
    return WORK_FOUND if settings.check and any(job.changed for job in jobs) else 0


def _files_in(paths: Sequence[str]) -> list[str]:
    """The files that the paths name, without duplicates. A folder stands for the `.mlir` files below it."""
    files: dict[str, str] = {}
    for path in paths:
        found = _files_below(path) if os.path.isdir(path) else [path]
        if not found:
            show([f"castopt: warning: {printable(path)} has no .mlir files\n"])
        for file in found:
            files.setdefault(os.path.realpath(file), file)
    return list(files.values())


def _files_below(top: str) -> list[str]:
    found: list[str] = []
    refusals: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=refusals.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (os.path.join(folder, name) for name in sorted(names) if name.endswith(".mlir"))
        found += [path for path in paths if not _is_special(path)]
    # A folder that cannot be listed is returned too, so that opening it reports the error.
    return found + [refusal.filename for refusal in refusals]


def _is_special(path: str) -> bool:
    """Whether the path is a FIFO or a device, whose reading might never end."""
    return os.path.exists(path) and not os.path.isfile(path)


def _run_jobs(files: list[str], settings: Settings, processes: int | None) -> Generator[Job, None, None]:
    processes = min(processes or os.cpu_count() or 1, len(files))
    if len(files) == 1:
        yield Job(files[0], settings, is_alone=True).run(write_out)
    elif processes <= 1:
        yield from (_run_one_of_many(settings, path) for path in files)
    else:
        yield from in_processes(partial(_run_one_of_many, settings), files, processes)


def _run_one_of_many(settings: Settings, path: str) -> Job:
    job = Job(path, settings).run()
    gc.collect(0)  # automatic collection is off, so this file's garbage is all in the youngest generation
    return job


def _with_progress(files: list[str], jobs: Iterator[Job]) -> Iterator[Job]:
    if len(files) < 2 or not sys.stderr.isatty():
        yield from jobs
        return
    with click.progressbar(jobs, length=len(files), file=sys.stderr, show_pos=True) as bar:
        for job in bar:
            if job.messages or job.changed:
                click.echo(CLEAR_LINE, nl=False, err=True)
            yield job


def _summarize(jobs: list[Job], settings: Settings) -> int:
    """Print the summary and write the reports. Returns an exit status, which is 0 if all were written."""
    if not settings.summary and not settings.reports:
        return 0
    reports, status = [job.report for job in jobs], 0
    if settings.summary:
        merged = merge(jobs[0].name if len(jobs) == 1 else f"{len(jobs)} files", reports)
        show([text.summary(merged, is_complete=all(job.is_counted for job in jobs))])
    measured = {job.name: job.measured.as_json() for job in jobs if job.measured}
    for path in settings.reports:
        suffix = path[path.rindex(".") :].lower()
        try:
            with replacing(path) as file:
                file.write(documents.render(suffix, reports, settings.passes, __version__, measured).encode())
        except OSError as error:
            status = complain(path, error)
    return status


def complain(place: str, error: OSError) -> int:
    show([f"castopt: error: {place}: {error.strerror}\n"])
    return BAD_INPUT
