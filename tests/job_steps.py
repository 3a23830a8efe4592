"""Steps for the tests of the scheduler, in a module that worker processes import quickly."""

import os
import time
from pathlib import Path

import psutil

from fwberkeley.support.errors import InputError
from fwberkeley.support.progress import log


def _wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def sign(context, board, name, awaited=(), after=None):
    """Add `name` to the file `board`, and go on once the `awaited` names are there too."""
    with Path(board).open("a") as file:
        print(name, file=file)

    _wait_until(lambda: set(awaited) <= set(Path(board).read_text().split()))
    (context.folder / "pid").write_text(str(os.getpid()))


def grow(context, board, cores):
    (context.folder / "first").write_text(str(context.threads.now()))
    sign(context, board, "grow")
    _wait_until(lambda: context.threads.now() == cores)


def hoard(context, megabytes):
    held = bytearray(b"x") * (megabytes << 20)
    time.sleep(0.5)  # long enough for Dask to look
    (context.folder / "size").write_text(str(len(held) >> 20))


def endless(context, board):
    sign(context, board, os.getpid(), ["nobody"])


def kill_dask_worker(context):
    psutil.Process().parent().kill()
    time.sleep(60)


def list_environment(context):
    (context.folder / "names").write_text(" ".join(os.environ))


def talk(context):
    print("stray output")
    log.info("A note.")
    log.warning("A warning.")


def fail(context, board, how):
    _wait_until(lambda: Path(board).exists() and Path(board).read_text())
    if how == "input":
        raise InputError("rules.txt", 3, "no such rule")
    if how == "bug":
        raise ZeroDivisionError
    os._exit(9)
