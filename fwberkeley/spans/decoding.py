"""Number the spans of a sentence, and find the best set of them that do not cross."""

from functools import lru_cache
from typing import TypeVar

import numpy as np

LabelledSpan = tuple[int, int, int]  # start, end and chain
Places = TypeVar("Places", int, np.ndarray)


def span_index(start: Places, end: Places, length: int) -> Places:
    """Return a span's row in `all_spans(length)`, or those of an array of spans."""
    return start * (2 * length - start + 1) // 2 + end - start - 1


@lru_cache(maxsize=128)
def all_spans(length: int) -> np.ndarray:
    """Return a row with the start and end of each span of a sentence, sorted by start and then by end."""
    return np.stack(np.triu_indices(length + 1, 1), 1)


def best_chains(spans: np.ndarray, gains: np.ndarray, length: int) -> list[LabelledSpan]:
    """Return the non-crossing spans, each with a chain, that have the highest total gain. Outer ones come first.

    `gains` has a row for each of `spans` and a column for each chain. Chain 0, which is no constituent, gains nothing.
    The whole sentence must be among the spans, and always gets a chain.
    """
    if gains.shape[1] == 1:
        return []
    chains = gains[:, 1:].argmax(1) + 1
    own, widths = gains[np.arange(len(gains)), chains], spans[:, 1] - spans[:, 0]
    useful = np.flatnonzero((own > 0) | (widths == length))
    useful = useful[widths[useful].argsort(kind="stable")]

    # Few spans gain anything, so each, from the shortest up, just picks the best row of earlier subtrees inside it.
    ending_at: list[list[tuple[int, float, list[LabelledSpan]]]] = [[] for _ in range(length + 1)]
    for (start, end), gain, chain in zip(spans[useful].tolist(), own[useful].tolist(), chains[useful].tolist()):
        chosen = [(start, end, chain)]
        best_up_to = {start: (gain, chosen)}
        for position in range(start + 1, end + 1):
            for child_start, child_gain, child in ending_at[position]:
                if child_start >= start:
                    gain_before, before = best_up_to[child_start]
                    if gain_before + child_gain > gain:
                        gain, chosen = gain_before + child_gain, before + child
            best_up_to[position] = gain, chosen
        ending_at[end].append((start, gain, chosen))
    return chosen
