"""Keep only as much of a network's further training as its new examples need, so that it forgets little."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

_SHARES = (0.2, 0.3, 0.45, 0.65)


@contextmanager
def least_change(network: nn.Module, learnt: Callable[[], Tensor]) -> Iterator[None]:
    """After the training within the block, move the weights back toward the old ones as far as no answer is lost.

    `learnt` tells for each answer in the new examples whether the network now gives it firmly enough.
    """
    old = {name: weight.clone() for name, weight in network.state_dict().items()}
    yield
    new = {name: weight.clone() for name, weight in network.eval().state_dict().items()}

    def learnt_with(share: float) -> Tensor:
        network.load_state_dict({name: torch.lerp(old[name], new[name], share) for name in new})
        with torch.no_grad():
            return learnt()

    at_most = learnt_with(1)
    if not any(learnt_with(share)[at_most].all() for share in _SHARES):
        network.load_state_dict(new)
