"""Run a graph of jobs, keeping each result under a hash of all that went into it.

The hash covers the code, the libraries and the *contents* of the input files, so a change redoes exactly the jobs that
depend on it.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future
from dataclasses import dataclass, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

from fwberkeley.support.hashing import code_hash, content_hash, fingerprint
from fwberkeley.support.locks import locked
from fwberkeley.support.progress import log, progress, silence_worker
from fwberkeley.training.provenance import versions
from fwberkeley.workers.pools import check_code
from fwberkeley.workers.threads import CoreShare, first_finished, one_blas_thread
from fwberkeley.writing.drafts import discard_workspace, drafting


@dataclass(frozen=True)
class JobContext:
    """Where a step works. It writes into `folder`, and may keep checkpoints in `work`."""

    folder: Path
    work: Path
    threads: CoreShare


@dataclass(frozen=True)
class Job:
    """A named call of `step(context, **arguments)`.

    An argument may be another job, which becomes the path of its folder, or `job / name`, which becomes the path of a
    file in it. Equal jobs run once. Slow ones are started first.
    """

    name: str
    step: Callable[..., None]
    arguments: Mapping[str, Any]
    slow: bool = False

    def __hash__(self) -> int:
        return hash(self.name)

    def __truediv__(self, file: str) -> "JobFile":
        return JobFile(self, file)

    def needs(self) -> Iterator["Job"]:
        """Yield the jobs whose results are among this job's arguments."""
        for argument in self.arguments.values():
            for value in argument if isinstance(argument, list) else [argument]:
                if isinstance(value, Job):
                    yield value
                elif isinstance(value, JobFile):
                    yield value.job


@dataclass(frozen=True)
class JobFile:
    """A file that a job will write."""

    job: Job
    file: str


class FinishedJobs:
    """The folders, under `root`, of the jobs that are finished."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._versions = versions()
        self.folders: dict[Job, Path] = {}

    def resolve(self, value: Any) -> Any:
        """Return `value` with each job, and each job's file, replaced by its path."""
        if isinstance(value, list):
            return list(map(self.resolve, value))
        if isinstance(value, JobFile):
            return self.folders[value.job] / value.file
        return self.folders[value] if isinstance(value, Job) else value

    def call_for(self, job: Job) -> tuple[Path, Callable[..., None]]:
        """Return the job's folder, which is named by the hash of its arguments, and its step with those filled in."""
        arguments = {name: self.resolve(value) for name, value in job.arguments.items()}
        key = fingerprint(self._versions, job.step.__name__, _contents(arguments))
        return self._root / job.name / key, partial(job.step, **arguments)


def run_here(targets: Iterable[Job], root: Path, threads: int) -> FinishedJobs:
    """Run the targets and the jobs that they need in this process, one after another, each with all threads."""
    finished = FinishedJobs(root)
    for job in _with_needs(targets):
        folder, step = finished.call_for(job)
        if folder.exists():
            log.info("Keeping %s from an earlier run.", job.name)
        _run(step, folder, threads)
        finished.folders[job] = folder
    return finished


def run_side_by_side(targets: Iterable[Job], root: Path, executor: Executor, at_once: int) -> FinishedJobs:
    """Run the targets and the jobs that they need on an executor, `at_once` at a time, each on one thread."""
    finished = FinishedJobs(root)
    waiting = sorted(_with_needs(targets), key=lambda job: not job.slow)
    running: dict[Future[float], tuple[Job, Path]] = {}
    total, kept = len(waiting), 0
    with progress("Experiment") as report:
        while waiting or running:
            job = next((job for job in waiting if all(need in finished.folders for need in job.needs())), None)
            if job and len(running) < at_once:
                waiting.remove(job)
                folder, step = finished.call_for(job)
                if folder.exists():
                    _run(step, folder, 1)  # only clears up
                    finished.folders[job] = folder
                    kept += 1
                else:
                    running[executor.submit(_run_in_worker, step, folder, code_hash())] = job, folder
                continue
            names = ", ".join(job.name for job, _ in running.values())
            report(0, f"{len(finished.folders)}/{total} jobs done; running {names}")
            for future in first_finished(running.keys()):
                job, folder = running.pop(future)
                finished.folders[job] = folder
                log.info("[%d/%d] %s took %.0f s.", len(finished.folders), total, job.name, future.result())
    log.info("Ran %d jobs, and kept %d from earlier runs.", total - kept, kept)
    return finished


def _run(step: Callable[..., None], folder: Path, threads: int) -> None:
    """Run the step unless its folder exists. The lock is for a cluster, which may run a job twice at once."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with locked(folder.with_name(f".{folder.name}.lock")):
        if folder.exists():
            discard_workspace(folder)
        else:
            with drafting(folder, folder=True) as draft, one_blas_thread():
                step(JobContext(draft.path, draft.work, CoreShare(threads)))


def _run_in_worker(step: Callable[..., None], folder: Path, expected_code: str) -> float:
    """Run the step on one thread, and return the seconds that it took."""
    check_code(expected_code)
    silence_worker()
    started = time.monotonic()
    _run(step, folder, 1)
    return time.monotonic() - started


def _with_needs(targets: Iterable[Job]) -> list[Job]:
    """List the targets and all the jobs that they depend on, each after those that it needs."""
    ordered: list[Job] = []
    for job in targets:
        ordered += [*_with_needs(job.needs()), job]
    return list(dict.fromkeys(ordered))


def _contents(value: Any) -> Any:
    """Return `value` as plain data, with each path replaced by the hash of its contents."""
    if isinstance(value, Path):
        return content_hash(value)
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {name: _contents(each) for name, each in value.items()}
    return list(map(_contents, value)) if isinstance(value, list | tuple) else value
