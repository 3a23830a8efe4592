"""Train with torch repeatably, and save weights without pickle."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors.torch import save

from fwberkeley.writing.files import write_bytes

# Torch's random state belongs to the process, and a cluster worker may run several jobs in one.
_one_at_a_time = threading.RLock()
_counting = threading.Lock()
_limited_threads: set[int] = set()
_users_count = 1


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


@contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """Seed torch and limit it to one thread within the block, then restore the caller's random state and threads."""
    with _one_at_a_time, torch.random.fork_rng(devices=[]), one_torch_thread():
        torch.manual_seed(seed)
        yield


def save_weights(network: torch.nn.Module, path: Path) -> None:
    write_bytes(path, save({name: value.cpu().contiguous() for name, value in network.state_dict().items()}))


def batches_by_length(lengths: list[int], words: int, *, shuffle: bool) -> list[list[int]]:
    """Group the indices of sentences of similar length into batches of about `words` words."""
    noise = torch.rand(len(lengths)).tolist() if shuffle else [0.0] * len(lengths)
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lambda each: lengths[each] + 2 * noise[each]):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > words:
            batches.append([])
        batches[-1].append(index)
    return [batches[each] for each in torch.randperm(len(batches)).tolist()] if shuffle else batches
