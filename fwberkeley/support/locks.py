"""Keep processes out of each other's way with a lock file, also on a file system that has no locks."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from fwberkeley.support.progress import log

_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP)


class LockHeld(Exception):
    """Another process, or another thread, has the lock."""


@contextmanager
def locked(path: Path, *, wait: bool = True, reentrant: bool = False) -> Iterator[None]:
    """Hold the lock at `path`, or raise `LockHeld` if it is taken and `wait` is false.

    Without the system's locks, as on some network drives, holding it means having created `claim_file(path)`.
    """
    from filelock import FileLock, SoftFileLock, Timeout  # slow to import, and many commands write no file

    with ExitStack() as stack:
        try:
            try:
                stack.enter_context(FileLock(path, is_singleton=reentrant).acquire(None if wait else 0))
            except OSError as error:
                if error.errno not in _NO_LOCKS:
                    raise
                claim = SoftFileLock(claim_file(path), is_singleton=reentrant)
                if wait and claim_file(path).exists() and not claim.is_locked:
                    log.info("Waiting for another command. If there is none, delete %s.", claim_file(path))
                stack.enter_context(claim.acquire(None if wait else 0))
        except Timeout:
            raise LockHeld from None
        yield


def claim_file(lock: Path) -> Path:
    """Return the file that stands in for a lock. One that a killed process left is broken only from its own machine."""
    return lock.with_name(f"{lock.name}-claim")
