"""Find the best set of spans that do not cross."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

Chosen = list[tuple[int, int, int]]


class _Subtree(NamedTuple):
    start: int
    gain: float
    chosen: Chosen


def span_index(start: int, end: int, length: int) -> int:
    """The place of a span in the order of `triu_indices`."""
    return start * (2 * length - start + 1) // 2 + end - start - 1


@lru_cache(maxsize=128)
def all_spans(length: int) -> np.ndarray:
    return np.stack(np.triu_indices(length + 1, 1), 1)


def best_chains(spans: np.ndarray, gains: np.ndarray, length: int) -> Chosen:
    """(start, end, chain) for the spans with the highest total gain, outer ones first.

    `gains` has a row for each of `spans` and a column for each chain. Chain 0, which is no constituent, gains nothing.
    The whole sentence must be among the spans, and always gets a chain.
    """
    if gains.shape[1] == 1:
        return []
    chains = gains[:, 1:].argmax(1) + 1
    own = gains[:, 1:].max(1)
    widths = spans[:, 1] - spans[:, 0]
    order = np.argsort(widths, kind="stable")
    order = order[(own[order] > 0) | (widths[order] == length)]

    # Few spans gain anything, so each, from the shortest up, just picks the best row of earlier spans inside it.
    ending_at: list[list[_Subtree]] = [[] for _ in range(length + 1)]
    for (start, end), gain, chain in zip(spans[order].tolist(), own[order].tolist(), chains[order].tolist()):
        bare = _Subtree(start, gain, [(start, end, chain)])
        ending_at[end].append(_with_best_children(bare, end, ending_at))
    return ending_at[length][-1].chosen


def _with_best_children(bare: _Subtree, end: int, ending_at: list[list[_Subtree]]) -> _Subtree:
    start = bare.start
    best_up_to = {start: bare}
    for position in range(start + 1, end + 1):
        best = best_up_to[position - 1]
        for child in ending_at[position]:
            before = best_up_to.get(child.start)
            if before and before.gain + child.gain > best.gain:
                best = _Subtree(start, before.gain + child.gain, before.chosen + child.chosen)
        best_up_to[position] = best
    return best_up_to[end]
