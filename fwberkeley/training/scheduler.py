"""Run a graph of jobs side by side, the longest first, on as many cores as the memory allows."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from fwberkeley.learning.device import free_gpu_memory
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log, progress_of_several
from fwberkeley.training.jobs import FinishedJobs, Job, clear_up, is_intact, with_needs
from fwberkeley.workers.runners import Runner, Task, ThisProcess, WorkerLost, cluster_runner, local_runner
from fwberkeley.workers.scheduling import Cost, Host, host_with_room, share_out
from fwberkeley.workers.threads import WAIT_SECONDS, CoreShare

# Each worker process loads Java, Numba or torch anew, which takes seconds.
_SECONDS_WORTH_PROCESSES = 60
_MOST_LOST_WORKERS = 3  # for one job


def run_jobs(
    targets: Iterable[Job], root: Path, cores: int, scheduler: str | None = None, *, is_experiment: bool = False
) -> FinishedJobs:
    """Run the targets and the jobs that they need, apart from those that `root` holds already.

    An experiment has too many jobs for each to show its notes. It shows their warnings, and a line as each ends.
    """
    jobs = with_needs(targets)
    place: AbstractContextManager[Runner]
    if scheduler:
        place = cluster_runner(scheduler, cores)
    elif is_experiment or sum(job.cost.seconds for job in jobs) >= _SECONDS_WORTH_PROCESSES:
        may_share_gpu = cores > 1 and sum(job.cost.gpu_memory > 0 for job in jobs) > 1
        place = local_runner(cores, free_gpu_memory if may_share_gpu else None)
    else:
        place = nullcontext(ThisProcess(cores))
    finished = FinishedJobs(root)
    with place as runner:
        _Schedule(jobs, finished, runner, is_experiment).run()
    return finished


def seconds_to_the_end(jobs: list[Job]) -> dict[Job, float]:
    """Return each job's seconds plus those of all the jobs that wait for it. `jobs` must be as from `with_needs`."""
    behind = defaultdict[Job, set[int]](set)
    for number, job in reversed(list(enumerate(jobs))):
        behind[job].add(number)
        for need in job.needs():
            behind[need] |= behind[job]
    return {job: sum(jobs[number].cost.seconds for number in behind[job]) for job in jobs}


@dataclass(eq=False)
class _Entry:
    """A job's place in the schedule. It has a `folder` and a `call` once all that it needs is finished."""

    job: Job
    weight: float
    folder: Path = Path()
    call: Callable[[CoreShare], None] | None = None
    started: float = 0


class _Schedule:
    """The jobs that wait for others, those that are ready, and those that run."""

    def __init__(self, jobs: list[Job], finished: FinishedJobs, runner: Runner, is_experiment: bool) -> None:
        self._finished, self._runner, self._is_experiment = finished, runner, is_experiment
        self._waiting = [_Entry(job, seconds) for job, seconds in seconds_to_the_end(jobs).items()]
        self._ready: list[_Entry] = []
        self._running: dict[_Entry, Task] = {}
        self._total, self._kept = len(jobs), 0
        self._losses = Counter[_Entry]()
        self._shown: set[str] = set()

    def run(self) -> None:
        self._find_ready()
        if isinstance(self._runner, ThisProcess):  # each job draws its own bar
            while self._ready:
                self._start_one(self._runner.hosts())
                self._collect()
            return
        with progress_of_several() as show:
            while self._ready or self._running:
                hosts = self._runner.hosts()
                while self._start_one(hosts):
                    pass
                for host in hosts:
                    self._share_cores(host)
                    self._runner.keep_within(host.memory - sum(cost.memory for cost in self._costs_on(host)))
                show(f"{len(self._finished.folders)}/{self._total} jobs done", self._progress())
                self._wait()
                self._collect()
        if self._is_experiment:
            log.info("Ran %d jobs, and kept %d from earlier runs.", self._total - self._kept, self._kept)

    def _find_ready(self) -> None:
        """Mark each job whose inputs are finished as ready, or as finished if an earlier run did it."""
        for entry in list(self._waiting):  # each comes after those that it needs, so one pass is enough
            if not all(need in self._finished.folders for need in entry.job.needs()):
                continue
            self._waiting.remove(entry)
            entry.folder, entry.call = self._finished.call_for(entry.job)
            if is_intact(entry.folder):
                clear_up(entry.folder)
                self._finished.folders[entry.job] = entry.folder
                self._kept += 1
                if not self._is_experiment:
                    log.info("Keeping %s from an earlier run.", entry.job.name)
                continue
            if entry.folder.exists():
                log.warning("The files of %s have changed since an earlier run, so it is done again.", entry.job.name)
            self._ready.append(entry)
        if not isinstance(self._runner, ThisProcess):  # jobs that run one by one keep the plan's order
            self._ready.sort(key=lambda entry: (not entry.job.may_refuse, -entry.weight))

    def _start_one(self, hosts: list[Host]) -> bool:
        """Start the first of the ready jobs that there is room for, and return whether there was one."""
        costs = {host: self._costs_on(host) for host in hosts} if self._ready else {}
        for entry in self._ready:
            if host := host_with_room(entry.job.cost, costs):
                assert entry.call
                self._ready.remove(entry)
                entry.started = time.monotonic()
                # The ready jobs count too, since a job that parses asks for its share only as it starts.
                rivals = [entry, *self._on(host), *self._ready][: host.cores]
                self._running[entry] = self._runner.start(entry.call, host, _shares(host, rivals)[entry])
                return True
        return False

    def _on(self, host: Host) -> list[_Entry]:
        return [entry for entry, task in self._running.items() if task.host == host.name]

    def _costs_on(self, host: Host) -> list[Cost]:
        """Return the costs of a host's jobs. One that has outgrown its estimate counts with what it holds now."""
        pairs = [(entry.job.cost, self._running[entry].process) for entry in self._on(host)]
        return [replace(cost, memory=max(cost.memory, process.memory() if process else 0)) for cost, process in pairs]

    def _share_cores(self, host: Host) -> None:
        for entry, cores in _shares(host, self._on(host)).items():
            if (share := self._running[entry].share) and share.now() != cores:
                share.grant(cores)

    def _progress(self) -> dict[str, tuple[float, str]]:
        """Return each running job's progress, under its name. Jobs of several seeds have one name, and get a number."""
        rows, seen = {}, Counter[str]()
        for entry, task in self._running.items():
            name = entry.job.name
            seen[name] += 1
            title = name if seen[name] == 1 else f"{name} ({seen[name]})"
            rows[title] = task.process.progress if task.process else (0, f"on {task.host}")
        return rows

    def _wait(self) -> None:
        """Wait a moment, or until a job on this machine ends."""
        if futures := [task.future for task in self._running.values() if isinstance(task.future, Future)]:
            wait(futures, 2 * WAIT_SECONDS, FIRST_COMPLETED)
        else:
            time.sleep(WAIT_SECONDS / 4)

    def _collect(self) -> None:
        """Show the running jobs' notes, and record the jobs that have ended."""
        for entry, task in list(self._running.items()):
            try:
                if not self._runner.finish(task):
                    continue
            except WorkerLost:
                self._try_again(entry)
            else:
                self._finished.folders[entry.job] = entry.folder
                if self._is_experiment:
                    done, seconds = len(self._finished.folders), time.monotonic() - entry.started
                    log.info("[%d/%d] %s took %.0f s.", done, self._total, entry.job.name, seconds)
            finally:
                self._show_notes(task)
            del self._running[entry]
            self._find_ready()

    def _try_again(self, entry: _Entry) -> None:
        self._losses[entry] += 1
        if self._losses[entry] == _MOST_LOST_WORKERS:
            raise FwberkeleyError(
                f"The cluster lost {_MOST_LOST_WORKERS} workers while they ran {entry.job.name}, which needs about "
                f"{entry.job.cost.memory / 2**30:.1f} GB. See their logs, and run again: finished jobs are kept."
            )
        log.warning("The worker that ran %s was lost, so it moves to another.", entry.job.name)
        self._ready.append(entry)

    def _show_notes(self, task: Task) -> None:
        """Log a task's new notes, apart from those that another job has had too."""
        while task.notes:
            level, message = task.notes.pop(0)
            if message not in self._shown and (level >= logging.WARNING or not self._is_experiment):
                self._shown.add(message)
                log.log(level, "%s", message)


def _shares(host: Host, entries: list[_Entry]) -> dict[_Entry, int]:
    return share_out(host.cores, {entry: (entry.job.cost, entry.weight) for entry in entries})
