"""Describe a graph of jobs, and keep each result under a hash of all that went into it.

The hash covers the code, the libraries and the *contents* of the input files, so a change redoes exactly the jobs that
depend on it.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, is_dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from fwberkeley.learning.encoder_pin import wants_bfloat16
from fwberkeley.support.hashing import code_hash, content_hash, file_hash, fingerprint
from fwberkeley.support.locks import locked
from fwberkeley.training.provenance import versions
from fwberkeley.workers.machine import processes_that_fit
from fwberkeley.workers.pools import check_code
from fwberkeley.workers.scheduling import Cost
from fwberkeley.workers.threads import CoreShare, one_blas_thread
from fwberkeley.writing.drafts import discard_workspace, drafting

_SEAL = "notes/hash.txt"
_BYTES_FOR_A_PARSER = 1 << 30


@dataclass(frozen=True)
class JobContext:
    """Where a step works. It writes into `folder`, and may keep checkpoints in `work`."""

    folder: Path
    work: Path
    threads: CoreShare

    def parsers(self) -> int:
        """Return how many sentences to parse at once. Unlike a thread that trains, each parser needs its own memory."""
        return min(self.threads.now(), processes_that_fit(None, _BYTES_FOR_A_PARSER))


@dataclass(frozen=True)
class Job:
    """A named call of `step(context, **arguments)`.

    An argument may be another job, which becomes the path of its folder, or `job / name`, which becomes the path of a
    file in it. Equal jobs run once. One that `may_refuse` a file or a name that the user gave starts before all others.
    """

    name: str
    step: Callable[..., None]
    arguments: Mapping[str, Any]
    cost: Cost = field(default=Cost(), compare=False)
    may_refuse: bool = field(default=False, compare=False)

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


def with_needs(targets: Iterable[Job]) -> list[Job]:
    """List the targets and all the jobs that they depend on, each once and after those that it needs."""
    ordered: dict[Job, None] = {}

    def add(job: Job) -> None:
        if job not in ordered:
            for need in job.needs():
                add(need)
            ordered[job] = None

    for job in targets:
        add(job)
    return list(ordered)


class FinishedJobs:
    """The folders, under `root`, of the jobs that are finished."""

    def __init__(self, root: Path) -> None:
        self._root, self._versions = root, versions() | {"bfloat16": str(wants_bfloat16())}
        self._content_hash = cache(content_hash)  # most jobs read the same treebank
        self.folders: dict[Job, Path] = {}

    def resolve(self, value: Any) -> Any:
        """Return `value` with each job, and each job's file, replaced by its path."""
        if isinstance(value, list):
            return list(map(self.resolve, value))
        if isinstance(value, JobFile):
            return self.folders[value.job] / value.file
        return self.folders[value] if isinstance(value, Job) else value

    def files_of(self, job: Job) -> list[Path]:
        """Return the files that a job wrote, without its notes."""
        return list(filter(Path.is_file, self.folders[job].iterdir()))

    def call_for(self, job: Job) -> tuple[Path, Callable[[CoreShare], None]]:
        """Return the job's folder, which is named by the hash of its arguments, and the call that fills it."""
        arguments = {name: self.resolve(value) for name, value in job.arguments.items()}
        folder = self._root / job.name / fingerprint(self._versions, job.step.__name__, self._contents(arguments))
        return folder, partial(_run, partial(job.step, **arguments), folder, code_hash())

    def _contents(self, value: Any) -> Any:
        """Return `value` as plain data, with each path replaced by the hash of its contents."""
        if isinstance(value, Path):
            return self._content_hash(value)
        if is_dataclass(value):
            value = vars(value)
        if isinstance(value, dict):
            return {name: self._contents(each) for name, each in value.items()}
        return list(map(self._contents, value)) if isinstance(value, list | tuple) else value


def is_intact(folder: Path) -> bool:
    """Return whether a job's folder exists, and holds just what the job wrote."""
    return (folder / _SEAL).is_file() and (folder / _SEAL).read_bytes() == _seal_of(folder)


def clear_up(folder: Path) -> None:
    """Delete the checkpoints that a kill has left beside a finished job's folder."""
    with _locked(folder):
        discard_workspace(folder)


def _locked(folder: Path) -> AbstractContextManager[object]:
    """Lock a job's folder against a worker of an earlier run that has yet to stop."""
    return locked(folder.with_name(f".{folder.name}.lock"))


def _seal_of(folder: Path) -> bytes:
    files = [file for file in folder.rglob("[!.]*") if file.is_file() and file != folder / _SEAL]
    return fingerprint({file.relative_to(folder).as_posix(): file_hash(file) for file in files}).encode()


def _run(step: Callable[..., None], folder: Path, expected_code: str, threads: CoreShare) -> None:
    """Run the step, unless a worker of an earlier run has just finished it."""
    check_code(expected_code)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _locked(folder):
        if is_intact(folder):
            discard_workspace(folder)
            return
        if folder.exists():
            shutil.rmtree(folder)
        with drafting(folder, folder=True) as draft, one_blas_thread():
            step(JobContext(draft.path, draft.work, threads))
            (draft.path / _SEAL).parent.mkdir(exist_ok=True)
            (draft.path / _SEAL).write_bytes(_seal_of(draft.path))
