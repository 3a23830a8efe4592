"""A forked child inherits the JVM's memory but none of its threads, so any call into Java would hang there."""

import os
from collections.abc import Callable
from functools import cache

from fwberkeley.support.errors import FwberkeleyError

_is_forked_child = False


@cache
def forbid_use_after_fork(detach: Callable[[], None]) -> None:
    """Make `check_not_forked` fail in any later fork, where `detach` must undo each hook that would call Java."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=detach)
        os.register_at_fork(after_in_child=_note_fork)


def check_not_forked() -> None:
    if _is_forked_child:
        raise FwberkeleyError(
            "This process was forked after fwberkeley had started Java, which does not survive a fork. Start "
            "processes with spawn instead: multiprocessing.get_context('spawn')."
        )


def _note_fork() -> None:
    global _is_forked_child
    _is_forked_child = True
