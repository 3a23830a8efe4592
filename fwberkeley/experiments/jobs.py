"""Run a graph of jobs, keeping each result under a key made of all that went into it.

A job's key covers the *contents* of its input files, so a change redoes exactly the jobs that it reaches.
"""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from fwberkeley import __version__
from fwberkeley.support.progress import hide_bars, log, progress
from fwberkeley.support.writing import file_hash, fingerprint, write_lines

_DONE = ".done"


@dataclass(frozen=True)
class Output:
    """A file that a job writes; without a name, the job's whole folder."""

    job: str
    file: str = ""


@dataclass(frozen=True)
class Job:
    """Calls `function(folder, **arguments)`, with a path in place of each `Output`. Slow jobs are started first."""

    name: str
    function: Callable[..., None]
    arguments: dict[str, Any] = field(default_factory=dict)
    slow: bool = False

    def __truediv__(self, file: str) -> Output:
        return Output(self.name, file)

    def needs(self) -> set[str]:
        return {value.job for value in _flattened(self.arguments) if isinstance(value, Output)}


def _flattened(arguments: dict[str, Any]) -> Iterator[Any]:
    for value in arguments.values():
        yield from value if isinstance(value, list) else [value]


def run_jobs(jobs: Sequence[Job], root: Path, executor: Executor, at_once: int) -> dict[str, Path]:
    """Each job's folder, by name."""
    waiting, finished = sorted(jobs, key=lambda job: not job.slow), dict[str, Path]()
    running: dict[Future[float], tuple[str, Path]] = {}
    kept = 0

    def resolve(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(resolve, value))
        return finished[value.job] / value.file if isinstance(value, Output) else value

    with progress("Experiment") as report:
        while waiting or running:
            job = next((job for job in waiting if job.needs() <= finished.keys()), None)
            if job and len(running) < at_once:
                waiting.remove(job)
                arguments = {name: resolve(value) for name, value in job.arguments.items()}
                folder = root / job.name / fingerprint(__version__, job.function.__name__, _contents(arguments))
                if (folder / _DONE).exists():
                    finished[job.name], kept = folder, kept + 1
                else:
                    running[executor.submit(_run, job.function, folder, arguments)] = job.name, folder
                continue
            report(
                0, f"{len(finished)}/{len(jobs)} jobs done; running {', '.join(name for name, _ in running.values())}"
            )
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                name, folder = running.pop(future)
                log.info("[%d/%d] %s took %.0f s.", len(finished) + 1, len(jobs), name, future.result())
                finished[name] = folder
    log.info("Ran %d jobs, and kept %d from earlier runs.", len(jobs) - kept, kept)
    return finished


def _contents(value: Any) -> Any:
    if isinstance(value, Path):
        return file_hash(value) if value.is_file() else {each.name: _contents(each) for each in value.glob("[!.]*")}
    if is_dataclass(value):
        return {each.name: _contents(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, dict):
        return {name: _contents(each) for name, each in value.items()}
    return list(map(_contents, value)) if isinstance(value, list) else value


def _run(function: Callable[..., None], folder: Path, arguments: dict[str, Any]) -> float:
    """Runs in a worker. The lock keeps out a second copy of the job, which a cluster may start after a fault."""
    hide_bars()
    log.setLevel(logging.WARNING)
    started = time.monotonic()
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        if not (folder / _DONE).exists():
            function(folder, **arguments)
            write_lines(folder / _DONE, [])
    return time.monotonic() - started
