"""Use torch repeatably, leave its global state as the caller had it, and save weights without pickle."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path

import torch
from safetensors.torch import save
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from fwberkeley.learning.device import Device
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.writing.files import write_bytes

# Torch's random state and its flags belong to the process, and a cluster worker may run several jobs in one.
_seeding, _on_the_gpu = threading.RLock(), threading.RLock()
_counting = threading.Lock()
_limited_threads: set[int] = set()
_users_count = 1
_generator: ContextVar[torch.Generator | None] = ContextVar("generator", default=None)
_CUBLAS_SETTING = "CUBLAS_WORKSPACE_CONFIG"


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Limit torch to one thread within the block, so that its sums do not depend on the number of cores."""
    global _users_count
    thread = threading.get_ident()
    if thread in _limited_threads:
        yield
        return
    with _counting:
        # Each thread has its own count, but a new thread starts from the last that any thread set.
        count = torch.get_num_threads()
        if not _limited_threads:
            _users_count = count
        _limited_threads.add(thread)
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _counting:
            _limited_threads.remove(thread)
            torch.set_num_threads(_users_count)


def set_up_training_thread() -> None:
    """Limit torch to one core for the life of this new thread, which must be started within `one_torch_thread`."""
    with _counting:
        torch.get_num_threads()  # or torch's first operation in this thread would reset the count
        torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Adam's averages for rare words decay into these, which some processors crawl on


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the generator that initialises new networks, and restore the caller's afterwards. CUDA's is not touched."""
    with _seeding, torch.random.fork_rng(devices=[]), one_torch_thread():
        torch.default_generator.manual_seed(seed)
        yield


@contextmanager
def own_generator(seed: int, device: torch.device) -> Iterator[None]:
    """Give this thread's calls of `uniform` and `dropout` a generator of their own within the block."""
    token = _generator.set(torch.Generator(device).manual_seed(seed))
    try:
        yield
    finally:
        _generator.reset(token)


def uniform(*shape: int) -> Tensor:
    """Return random numbers from 0 to 1. It must be called within `own_generator`."""
    generator = _generator.get()
    assert generator is not None
    return torch.rand(shape, generator=generator, device=generator.device)


def dropout(values: Tensor, rate: float) -> Tensor:
    """Apply dropout within `own_generator`, and return the values as they are outside it."""
    if _generator.get() is None or not rate:
        return values
    return values * (uniform(*values.shape) > rate) / (1 - rate)


@contextmanager
def training_on(device: Device) -> Iterator[torch.device]:
    """Yield the torch device, with torch set up within the block so that each of its sums has a fixed order."""
    with ExitStack() as stack:
        stack.enter_context(one_torch_thread())
        stack.enter_context(explaining_gpu_faults())
        if device.settled() == Device.CUDA:  # a cluster's worker may lack the GPU that the command saw
            stack.enter_context(_deterministic_gpu())
        yield torch.device(device.value)


@contextmanager
def explaining_gpu_faults() -> Iterator[None]:
    """Turn an error of CUDA or cuDNN within the block, as from a full or busy GPU, into one that says what to do."""
    try:
        yield
    except RuntimeError as error:
        reason = str(error).partition("\n")[0].partition(". ")[0]
        if not reason.startswith(("CUDA ", "cuDNN ")):  # few of them have a class of their own
            raise
        raise FwberkeleyError(
            f"The GPU failed ({reason}). Stop what else runs on it and give the same command. To use the CPU, "
            "train with --device cpu, or parse with CUDA_VISIBLE_DEVICES=-1 in the environment."
        ) from None


@contextmanager
def _deterministic_gpu() -> Iterator[None]:
    with _on_the_gpu, ExitStack() as stack:
        if _CUBLAS_SETTING not in os.environ:
            os.environ[_CUBLAS_SETTING] = ":4096:8"
            stack.callback(os.environ.pop, _CUBLAS_SETTING)
        was_on = torch.are_deterministic_algorithms_enabled()
        only_warned = torch.is_deterministic_algorithms_warn_only_enabled()
        stack.callback(torch.use_deterministic_algorithms, was_on, warn_only=only_warned)
        # If some version of torch has no such kernel for an operation, that should not stop the training.
        torch.use_deterministic_algorithms(True, warn_only=True)
        # With `warn_only`, the fused kernels of attention would add their gradients in any order, and warn.
        stack.enter_context(sdpa_kernel(SDPBackend.MATH))
        yield


def serialised(tensors: Mapping[str, Tensor]) -> bytes:
    """Return the tensors in the safetensors format, whatever device they are on and whatever memory they share."""
    return save({name: value.detach().to("cpu", copy=True).contiguous() for name, value in tensors.items()})


def save_weights(network: torch.nn.Module, path: Path) -> None:
    write_bytes(path, serialised(network.state_dict()))
