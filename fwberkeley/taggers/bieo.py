"""Sums and maxima over the valid B/I/E/O sequences. Scores come in that order.

Between two words a sequence is either *outside* any phrase (after E or O) or *within* one (after B or I).
"""

from collections.abc import Sequence

import torch
from torch import Tensor

B, I, E, O = range(4)  # noqa: E741
_IMPOSSIBLE = -1e9


def log_partition(scores: Tensor, is_word: Tensor) -> Tensor:
    """For each sentence of a padded batch, the log of the summed weights of its valid sequences."""
    # steps[sentence, word, state before, state after]; padding leaves the state as it is.
    steps = scores[..., [O, B, E, I]].unflatten(-1, (2, 2))
    unchanged = torch.tensor([[0, _IMPOSSIBLE], [_IMPOSSIBLE, 0]])
    steps = torch.where(is_word[..., None, None], steps, unchanged)
    while steps.shape[1] > 1:  # joining neighbours takes a logarithmic number of tensor operations
        if steps.shape[1] % 2:
            steps = torch.cat([steps, unchanged.expand(len(steps), 1, 2, 2)], 1)
        steps = (steps[:, 0::2, :, :, None] + steps[:, 1::2, None, :, :]).logsumexp(3)
    return steps[:, 0, 0, 0]


def best_path(scores: Sequence[Sequence[float]]) -> list[int]:
    outside: tuple[float, list[int]] = 0.0, []
    within: tuple[float, list[int]] = _IMPOSSIBLE, []
    for row in scores:
        outside, within = [
            max((outside[0] + row[first], [*outside[1], first]), (within[0] + row[second], [*within[1], second]))
            for first, second in ((O, E), (B, I))
        ]
    return outside[1]
