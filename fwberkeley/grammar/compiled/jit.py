"""Decorators that compile kernels with Numba, and keep the machine code for later runs."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import binding
from numba import config, njit
from numba.core import event
from numba.core.codegen import get_host_cpu_features

from fwberkeley.support.hashing import file_hash, fingerprint
from fwberkeley.support.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])
_INTERNAL: dict[str, Any] = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
# This goes into the names of the cache's files. Numba watches only a kernel's own source, and would miss a change in
# what it calls. It also takes no lock, so processes that compile at once may share a file only if their code is equal.
_BUILD = fingerprint(
    sorted(map(file_hash, Path(__file__).parent.rglob("*.py"))),
    [binding.get_host_cpu_name(), get_host_cpu_features()],
    [getattr(config, name) for name in ("CPU_NAME", "CPU_FEATURES", "BOUNDSCHECK")],
)

# Casts, which a type checker should take for plain numbers. An unsigned index spares the check for negative ones.
unsigned: Any = np.uint32
signed: Any = np.int64
single: Any = np.float32


def kernel(function: Function) -> Function:
    """Compile and cache a function for Python to call. It releases the GIL, so threads run kernels side by side."""
    function.__qualname__ += f"_{_BUILD}"
    try:
        return cast(Function, njit(nogil=True, error_model="numpy", cache=True)(function))
    except RuntimeError:  # Numba has no folder that it may write to, so each run compiles anew
        return cast(Function, njit(nogil=True, error_model="numpy")(function))


def helper(function: Function) -> Function:
    """Compile a function that only other compiled functions call."""
    return cast(Function, njit(**_INTERNAL)(function))


def inner_loop(function: Function) -> Function:
    """Compile a helper that makes no arrays. It is inlined, and counts no references, which threads fight over."""
    options: dict[str, Any] = {"_nrt": False, "forceinline": True, **_INTERNAL}
    return cast(Function, njit(**options)(function))


class _CompileNotice(event.Listener):
    """Tells the user, once, why the first run takes long."""

    has_spoken = False

    def on_start(self, compilation: event.Event) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""  # this also hears the user's own code
        if not self.has_spoken and module.startswith(f"{__package__}."):
            self.has_spoken = True
            log.info("Compiling the fast engine for this processor. Later runs skip this.")

    def on_end(self, compilation: event.Event) -> None:
        pass


def _skip_blas_probe() -> None:
    """Load Numba's array functions as if SciPy's BLAS were not installed, which saves a fifth of the start-up.

    They import it only to choose how a compiled `np.convolve` sums. Other threads and later imports still get SciPy.
    """
    thread = threading.get_ident()

    class _ScipyBlocker:
        def find_spec(self, name: str, path: Any, target: Any = None) -> None:
            if name == "scipy.linalg" and threading.get_ident() == thread:
                raise ImportError(name)

    sys.meta_path.insert(0, blocker := _ScipyBlocker())
    try:
        with suppress(ImportError):  # if Numba is laid out otherwise, it only starts more slowly
            import_module("numba.np.arraymath")
    finally:
        sys.meta_path.remove(blocker)


event.register("numba:compile", _CompileNotice())
_skip_blas_probe()
