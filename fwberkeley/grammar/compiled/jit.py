"""How kernels are compiled, and kept for later runs."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core import event

from fwberkeley.support.hashing import file_hash, fingerprint
from fwberkeley.support.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])
_INTERNAL: dict[str, Any] = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

# Casts, which a type checker should take for plain numbers. An unsigned index spares the check for negative ones.
unsigned: Any = np.uint32
signed: Any = np.int64
single: Any = np.float32


def kernel(function: Function) -> Function:
    """For Python to call. It releases the GIL, so plain threads run kernels side by side."""
    # Numba's cache watches only the kernel's own file, and would miss a change in what it calls.
    function.__qualname__ += f"_{sources_hash()}"
    try:
        return cast(Function, njit(nogil=True, error_model="numpy", cache=True)(function))
    except RuntimeError:  # Numba has no folder that it may write to, so each run compiles anew
        return cast(Function, njit(nogil=True, error_model="numpy")(function))


def helper(function: Function) -> Function:
    """For kernels to call."""
    return cast(Function, njit(**_INTERNAL)(function))


def inner_loop(function: Function) -> Function:
    """A helper that makes no arrays. So it need not count references to them, which threads would fight over."""
    options: dict[str, Any] = {"_nrt": False, "forceinline": True, **_INTERNAL}
    return cast(Function, njit(**options)(function))


@cache
def sources_hash() -> str:
    return fingerprint(sorted(map(file_hash, Path(__file__).parent.rglob("*.py"))))


class _Announcer(event.Listener):
    """Explains the wait, once."""

    has_spoken = False

    def on_start(self, compilation: event.Event) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""  # this also hears the user's own code
        if not self.has_spoken and module.startswith(f"{__package__}."):
            self.has_spoken = True
            log.info("Compiling the fast engine for this processor. Later runs skip this.")

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
