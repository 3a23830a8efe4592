"""The places where jobs run: this process, worker processes on this machine, or those that a Dask cluster starts."""

import pickle
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Protocol

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.workers.job_process import JobProcess, Note
from fwberkeley.workers.machine import free_memory
from fwberkeley.workers.pools import cluster_client, running_workers
from fwberkeley.workers.scheduling import Host
from fwberkeley.workers.threads import WAIT_SECONDS, CoreShare

Call = Callable[[CoreShare], None]
_SHARE_OF_FREE_MEMORY = 0.85  # estimates err, and the system needs some for its files
_IDLE_SECONDS_ON_A_CLUSTER, _SECONDS_FOR_A_RESULT = 10, 10


@dataclass(eq=False)
class Task:
    """A call that has been started on the named host. Its notes are added to `notes` as they arrive."""

    host: str
    future: Any
    notes: list[Note] = field(default_factory=list)
    process: JobProcess | None = None  # on this machine
    share: CoreShare | None = None  # if it can be changed
    worker: str | None = None  # on a cluster


class WorkerLost(Exception):
    """A cluster lost the worker of a task, which may be started again."""


class Runner(Protocol):
    """A place that runs calls."""

    def hosts(self) -> list[Host]:
        """Return the machines that there are now."""

    def start(self, call: Call, host: Host, cores: int) -> Task:
        """Start a call with so many cores."""

    def finish(self, task: Task) -> bool:
        """Return whether a task has ended, and if so free its place. Raise any error that it ended with."""

    def keep_within(self, memory: int) -> None:
        """End idle processes until they hold no more than so many bytes."""


class ThisProcess:
    """Runs one call at a time in the caller's thread, with all the cores. Nothing has to be started or loaded twice."""

    def __init__(self, cores: int) -> None:
        self._cores = cores

    def hosts(self) -> list[Host]:
        return [Host("here", 1, 0)]

    def start(self, call: Call, host: Host, cores: int) -> Task:
        call(CoreShare(self._cores))
        return Task(host.name, None)

    def finish(self, task: Task) -> bool:
        return True

    def keep_within(self, memory: int) -> None:
        """Do nothing, as there are no processes."""


@contextmanager
def local_runner(cores: int, free_gpu_memory: Callable[[], int] | None = None) -> Iterator[Runner]:
    """Yield a runner whose processes are killed when the block ends. Jobs share a GPU only if it can be measured."""
    with scratch_folder() as scratch, ExitStack() as cleanup:
        yield _LocalProcesses(cores, free_gpu_memory, scratch, cleanup)


class _LocalProcesses:
    def __init__(
        self, cores: int, free_gpu_memory: Callable[[], int] | None, scratch: Path, cleanup: ExitStack
    ) -> None:
        self._scratch, self._cleanup, self._numbers = scratch, cleanup, count()
        self._idle: list[JobProcess] = []
        on_gpu = 0
        if free_gpu_memory:  # asked in another process, since asking takes some for as long as the process lives
            process = self._new_process()
            on_gpu = process.submit(pickle.dumps(free_gpu_memory), lambda note: None).result()
            process.close()
        self._host = Host("here", cores, *(round(each * _SHARE_OF_FREE_MEMORY) for each in (free_memory(), on_gpu)))

    def hosts(self) -> list[Host]:
        return [self._host]

    def start(self, call: Call, host: Host, cores: int) -> Task:
        share = CoreShare(host.cores, self._scratch / f"share-{next(self._numbers)}")
        share.grant(cores)
        process, notes = self._idle.pop() if self._idle else self._new_process(), list[Note]()
        return Task(host.name, process.submit(pickle.dumps(partial(call, share)), notes.append), notes, process, share)

    def finish(self, task: Task) -> bool:
        if not task.future.done():
            return False
        task.future.result()
        assert task.process
        if task.process.is_worth_keeping():
            self._idle.append(task.process)
        else:
            task.process.close()
        return True

    def keep_within(self, memory: int) -> None:
        while self._idle and sum(process.memory() for process in self._idle) > memory:
            self._idle.pop(0).close()

    def _new_process(self) -> JobProcess:
        process = JobProcess(self._scratch)
        self._cleanup.callback(process.close)
        return process


@contextmanager
def cluster_runner(address: str, most_cores: int) -> Iterator[Runner]:
    """Yield a runner on a Dask cluster. Each call is granted one core, and sizes its pools for `most_cores`."""
    with cluster_client(address) as client:
        yield _Cluster(client, most_cores)


class _Cluster:
    """Runs each call in a process that a Dask worker starts, and holds each machine to the sum of its workers' limits.

    By default a worker may have one core's part of the memory, which is too little for one large job. Within the
    worker's own process, such a job would get it paused for ever, or killed.
    """

    def __init__(self, client: Any, most_cores: int) -> None:
        self._client, self._most_cores = client, most_cores
        self._workers: dict[str, dict[str, Any]] = {}
        self._tasks: list[Task] = []
        self._free_memory: dict[str, int] = {}  # by host, when it was first seen
        self._last_look = -1.0

    def hosts(self) -> list[Host]:
        if time.monotonic() - self._last_look > 1:
            self._workers, self._last_look = running_workers(self._client), time.monotonic()
        by_host = defaultdict[str, list[str]](list)
        for address, worker in self._workers.items():
            by_host[worker["host"]].append(address)
        return [self._host(name, addresses) for name, addresses in by_host.items()]

    def _host(self, name: str, addresses: list[str]) -> Host:
        if not self._free_memory.get(name):
            answers = self._client.run(free_memory, workers=addresses, on_error="ignore")
            self._free_memory[name] = round(max(answers.values(), default=0) * _SHARE_OF_FREE_MEMORY)
        workers, free = [self._workers[address] for address in addresses], self._free_memory[name]
        limit = sum(worker["memory_limit"] or free for worker in workers)
        return Host(name, sum(worker["nthreads"] for worker in workers), min(limit, free))

    def start(self, call: Call, host: Host, cores: int) -> Task:
        def idle_threads(address: str) -> int:
            return self._workers[address]["nthreads"] - sum(task.worker == address for task in self._tasks)

        worker = max((each for each in self._workers if self._workers[each]["host"] == host.name), key=idle_threads)
        # As bytes, so that the worker itself imports none of our large libraries.
        pickled = pickle.dumps(partial(_on_one_core, call, self._most_cores))
        future = self._client.submit(_run_on_worker, pickled, workers=[worker], pure=False)
        self._tasks.append(Task(host.name, future, worker=worker))
        return self._tasks[-1]

    def finish(self, task: Task) -> bool:
        from distributed import KilledWorker

        if not task.future.done() and task.worker in self._workers:
            return False
        self._tasks.remove(task)
        if task.future.done():
            with suppress(KilledWorker, TimeoutError):  # its worker may die before the result is fetched
                task.notes += task.future.result(_SECONDS_FOR_A_RESULT)
                return True
        task.future.cancel()
        raise WorkerLost

    def keep_within(self, memory: int) -> None:
        """Do nothing, as the workers end their idle processes themselves."""


def _on_one_core(call: Call, most_cores: int) -> None:
    with scratch_folder() as scratch:
        share = CoreShare(most_cores, scratch / "share")
        share.grant(1)
        call(share)


_idle_on_worker: list[JobProcess] = []


def _run_on_worker(pickled_call: bytes) -> list[Note]:
    """Run a call in a process of this Dask worker's, and return its notes. It is killed if the client goes away."""
    from distributed import get_worker

    worker, notes = get_worker(), list[Note]()
    state = worker.state.tasks[worker.get_current_task()]
    try:
        process = _idle_on_worker.pop()
    except IndexError:
        process = JobProcess()
    result = process.submit(pickled_call, notes.append)
    while not result.done():
        if state.state == "cancelled":
            process.close()
            raise FwberkeleyError("The job was cancelled.")
        with suppress(TimeoutError):
            result.exception(WAIT_SECONDS)
    if result.exception() or not process.is_worth_keeping():
        process.close()
    else:
        _idle_on_worker.append(process)
        timer = threading.Timer(_IDLE_SECONDS_ON_A_CLUSTER, _close_if_idle, [process])
        timer.daemon = True
        timer.start()
    result.result()
    return notes


def _close_if_idle(process: JobProcess) -> None:
    with suppress(ValueError):
        _idle_on_worker.remove(process)
        process.close()
