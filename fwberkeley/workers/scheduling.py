"""Decide which machine has room for a job, and how the running jobs share its cores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

Key = TypeVar("Key")


@dataclass(frozen=True)
class Cost:
    """An estimate of what a job takes: `seconds` on one core, and bytes at its peak. It can keep `cores` busy."""

    seconds: float = 1
    memory: int = 500 << 20
    gpu_memory: int = 0
    cores: int = 1


@dataclass(frozen=True)
class Host:
    """A machine, with the cores and the bytes that our jobs may use together."""

    name: str
    cores: int
    memory: int
    gpu_memory: int = 0


def host_with_room(cost: Cost, running: Mapping[Host, Sequence[Cost]]) -> Host | None:
    """Return the host that has the most memory free among those with room for the job, or None if it must wait.

    A job that is too large for every host gets the largest to itself. Likewise, an idle GPU takes any job.
    """

    def free_memory(host: Host) -> int:
        return host.memory - sum(each.memory for each in running[host])

    def has_room(host: Host) -> bool:
        on_gpu = sum(each.gpu_memory for each in running[host])
        fits_gpu = not cost.gpu_memory or not on_gpu or on_gpu + cost.gpu_memory <= host.gpu_memory
        is_alone_on_largest = not running[host] and host.memory == max(each.memory for each in running)
        fits_memory = cost.memory <= free_memory(host) or is_alone_on_largest
        return len(running[host]) < host.cores and fits_memory and fits_gpu

    return max(filter(has_room, running), key=free_memory, default=None)


def share_out(cores: int, jobs: Mapping[Key, tuple[Cost, float]]) -> dict[Key, int]:
    """Give each job one core, and share the rest by weight. Jobs that can still use another core come first."""
    shares = dict.fromkeys(jobs, 1)

    def claim(job: Key) -> tuple[bool, float]:
        cost, weight = jobs[job]
        return shares[job] < cost.cores, weight / shares[job]

    parallel = [job for job, (cost, _) in jobs.items() if cost.cores > 1]
    for _ in range(cores - len(jobs) if parallel else 0):
        shares[max(parallel, key=claim)] += 1
    return shares
