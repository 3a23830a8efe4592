"""How many workers this machine, or the container that we run in, has room for."""

from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path

from fwberkeley.support.errors import FwberkeleyError

_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


@dataclass(frozen=True)
class Machines:
    """Where to work: on `jobs` cores of this machine, by default all, or on the Dask cluster at `scheduler`."""

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and not (isinstance(self.jobs, Integral) and self.jobs >= 1):
            raise FwberkeleyError(f"--jobs must be a whole number of at least 1, not {self.jobs!r}.")


def cores(jobs: int | None = None) -> int:
    """Return `jobs` if it is given, or else the number of cores that our affinity and CPU quota allow."""
    Machines(jobs)  # which checks it
    if jobs:
        return int(jobs)
    from loky import cpu_count

    return cpu_count()


def processes_that_fit(jobs: int | None, bytes_each: int) -> int:
    """Return `jobs` if it is given, or else as many processes of this size as the cores and the memory allow."""
    return cores(jobs) if jobs else max(1, min(cores(), free_memory() // bytes_each))


def free_memory() -> int:
    """Return the bytes that this process and those that it starts may still take."""
    import psutil

    own = psutil.Process().memory_info().rss
    return min([psutil.virtual_memory().available, *(limit - own for limit in _memory_limits())])


def _memory_limits() -> list[int]:
    """Return the limits, in bytes, of the control groups that hold this process, as Docker and Slurm set them."""
    limits = []
    for line in _OWN_CGROUPS.read_bytes().decode().splitlines() if _OWN_CGROUPS.exists() else []:
        _, controller, path = line.split(":", 2)
        group, name = Path(path.lstrip("/")), "memory.limit_in_bytes" if controller else "memory.max"
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # no such file, or "max"
                limits.append(int((_CGROUPS / controller / folder / name).read_bytes()))
    return limits
