"""Decorators that compile kernels with Numba, and keep the machine code for later runs."""

import io
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import binding
from numba import config, njit
from numba.core import event
from numba.core.caching import IndexDataCacheFile
from numba.core.codegen import get_host_cpu_features

from fwberkeley.support.hashing import file_hash, fingerprint, sealed, unsealed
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


class _SealedCacheFile(IndexDataCacheFile):
    """Numba's cache of one kernel, in which a damaged file counts as missing. Numba itself would run or unpickle it."""

    @contextmanager
    def _open_for_write(self, filepath: str) -> Iterator[io.BytesIO]:
        yield (buffer := io.BytesIO())
        with super()._open_for_write(filepath) as file:
            file.write(sealed(buffer.getvalue()))  # unpickling ignores what follows the pickle

    def _load_index(self) -> Any:
        return super()._load_index() if _is_whole(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_whole(self._data_path(name)) else None


def _is_whole(path: str) -> bool:
    try:
        return unsealed(Path(path).read_bytes()) is not None
    except FileNotFoundError:
        return False


def kernel(function: Function) -> Function:
    """Compile and cache a function for Python to call. It releases the GIL, so threads run kernels side by side."""
    function.__qualname__ += f"_{_BUILD}"
    try:
        compiled: Any = njit(nogil=True, error_model="numpy", cache=True)(function)
    except RuntimeError:  # Numba has no folder that it may write to, so each run compiles anew
        return cast(Function, njit(nogil=True, error_model="numpy")(function))
    with suppress(AttributeError):  # if Numba is laid out otherwise, its cache only goes unchecked
        compiled._cache._cache_file.__class__ = _SealedCacheFile
    return cast(Function, compiled)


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
