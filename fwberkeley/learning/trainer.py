"""Train a network on a GPU or on any number of cores, with a checkpoint after each epoch.

On a CPU, a batch is made of *shards*: small batches, each of sentences of one length. A shard's gradient is computed on
one thread, with random numbers of its own, and the gradients are added in a fixed order. So the weights do not depend
on the number of threads, which may change at any step. On a GPU, a batch is one shard.

An epoch's random numbers follow from the seed and the epoch's number, so a checkpoint needs no generator's state.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, Self

import torch
from safetensors.torch import load
from torch import Tensor, nn

from fwberkeley.learning.shards import Shard, shard_count, shards_by_length
from fwberkeley.learning.torch_setup import own_generator, serialised, set_up_training_thread
from fwberkeley.support.hashing import sealed, unsealed
from fwberkeley.support.progress import log
from fwberkeley.workers.threads import CoreShare, Result, first_finished
from fwberkeley.writing.files import write_bytes

_Gradients = Sequence[Tensor | None]
_SECONDS_BETWEEN_CHECKPOINTS = 2  # a tiny treebank's epoch takes less time than writing one
_ROWS_OF_A_LARGE_TABLE = 1000


class Trainer:
    """Runs the epochs and the steps of one network's training. Use it in a `with` block, within `training_on`.

    Args:
        state: What a checkpoint holds besides the optimiser: the network, and all else that one epoch leaves the next.
        most_norm: A longer gradient is scaled down to this length.
    """

    def __init__(
        self,
        state: nn.Module,
        optimiser: torch.optim.Optimizer,
        checkpoint: Path,
        threads: CoreShare,
        most_norm: float | None = None,
    ) -> None:
        self._state, self._optimiser, self._checkpoint = state, optimiser, checkpoint
        self._threads, self._most_norm = threads, most_norm
        self._parameters = [weight for group in optimiser.param_groups for weight in group["params"]]
        self._device = self._parameters[0].device
        self._on_cpu = self._device.type == "cpu"
        self._pool = ThreadPoolExecutor(threads.most, initializer=set_up_training_thread)
        for module in state.modules():
            if isinstance(module, nn.Embedding):  # a shard uses few of a large table's rows
                module.sparse = self._on_cpu and module.num_embeddings >= _ROWS_OF_A_LARGE_TABLE

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._pool.shutdown(cancel_futures=True)

    def epochs(self, count: int, seed: int) -> Iterator[tuple[int, Random]]:
        """Restore the checkpoint, if any. Then yield the number and the random numbers of each epoch that is left."""
        first, saved_at = self._restore(), time.monotonic()
        for epoch in range(first, count):
            yield epoch, Random(f"{seed} {epoch}")
            if time.monotonic() - saved_at >= _SECONDS_BETWEEN_CHECKPOINTS:
                self._save(epoch + 1)
                saved_at = time.monotonic()

    def batches(self, lengths: Sequence[int], words: int, shard_words: int, random: Random) -> list[list[Shard]]:
        """Group sentences of these lengths into batches of about `words` words, for one epoch."""
        count = shard_count(words, shard_words) if self._on_cpu else 1
        shards = shards_by_length(lengths, words // count, random)
        batches = (shards[start : start + count] for start in range(0, len(shards), count))
        return [sorted(batch, key=lambda shard: -lengths[shard[-1]]) for batch in batches]  # the slowest start first

    def step(self, loss: Callable[[Shard], Tensor], batch: list[Shard], random: Random) -> None:
        """Take one optimiser step on the sum of the shards' losses. `loss` is called on several threads at once."""
        seeds = [random.getrandbits(63) for _ in batch]
        shards = self._run([partial(self._gradients, loss, shard, seed) for shard, seed in zip(batch, seeds)])
        self._run([partial(self._update, shards)])

    def _run(self, tasks: Sequence[Callable[[], Result]]) -> list[Result]:
        """Return the result of each task. On a CPU, as many run at once as the share of the cores now allows."""
        if not self._on_cpu:
            return [task() for task in tasks]
        futures: list[Future[Result]] = []
        for task in tasks:
            while len(running := [each for each in futures if not each.done()]) >= self._threads.now():
                first_finished(running)
            futures.append(self._pool.submit(task))
        return [future.result() for future in futures]

    def _gradients(self, loss: Callable[[Shard], Tensor], shard: Shard, seed: int) -> _Gradients:
        with own_generator(seed, self._device):
            return torch.autograd.grad(loss(shard), self._parameters, allow_unused=True)

    def _update(self, shards: list[_Gradients]) -> None:
        """Give each weight the sum of the shards' gradients, clip the whole, and take the optimiser's step."""
        for parameter, gradients in zip(self._parameters, zip(*shards)):
            parameter.grad = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad.zero_()
            for gradient in gradients:
                if gradient is not None:
                    parameter.grad += gradient
        if self._most_norm:
            nn.utils.clip_grad_norm_(self._parameters, self._most_norm, foreach=True)
        self._optimiser.step()

    def _save(self, epochs: int) -> None:
        tensors = {f"state/{name}": value for name, value in self._state.state_dict().items()}
        for index, averages in self._optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in averages.items()}
        write_bytes(self._checkpoint, sealed(serialised({"epochs": torch.tensor(epochs), **tensors})))

    def _restore(self) -> int:
        """Load the checkpoint, and return how many epochs it has finished. A damaged one counts as none."""
        content = unsealed(self._checkpoint.read_bytes()) if self._checkpoint.exists() else None
        if content is None:
            return 0
        tensors = load(content)
        epochs = int(tensors.pop("epochs"))
        by_owner: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, value in tensors.items():
            owner, name = key.split("/", 1)
            by_owner[owner][name] = value.clone()
        self._state.load_state_dict(by_owner.pop("state"))
        averages = {int(index): values for index, values in by_owner.items()}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": averages})
        log.info("Going on from the end of epoch %d.", epochs)
        return epochs
