"""Repeatable training, and weights on disk without pickle."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors.torch import save

from fwberkeley.support.writing import replacing

# Torch's random state and thread count belong to the process, and a cluster worker may run several jobs in one.
_one_at_a_time = threading.RLock()


@contextmanager
def repeatable(seed: int, threads: int = 1) -> Iterator[None]:
    """Leaves the caller's own random state and thread count as they were."""
    with _one_at_a_time, torch.random.fork_rng(devices=[]):
        threads_before = torch.get_num_threads()
        torch.manual_seed(seed)
        torch.set_num_threads(threads)
        try:
            yield
        finally:
            torch.set_num_threads(threads_before)


def save_weights(network: torch.nn.Module, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(save({name: value.cpu().contiguous() for name, value in network.state_dict().items()}))


def batches_by_length(lengths: list[int], words: int, *, shuffle: bool) -> list[list[int]]:
    """Sentences of like length go together, about `words` words at a time."""
    noise = torch.rand(len(lengths)).tolist() if shuffle else [0.0] * len(lengths)
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lambda each: lengths[each] + 2 * noise[each]):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > words:
            batches.append([])
        batches[-1].append(index)
    return [batches[each] for each in torch.randperm(len(batches)).tolist()] if shuffle else batches
