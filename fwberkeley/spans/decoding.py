"""Find the best set of spans that do not cross."""

from functools import lru_cache

import numpy as np

Chosen = list[tuple[int, int, int]]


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
    chains, own, widths = gains[:, 1:].argmax(1) + 1, gains[:, 1:].max(1), spans[:, 1] - spans[:, 0]
    order = np.argsort(widths, kind="stable")
    order = order[(own[order] > 0) | (widths[order] == length)]

    # Few spans gain anything, so each, from the shortest up, just picks the best row of earlier spans inside it.
    ending_at: list[list[tuple[int, float, Chosen]]] = [[] for _ in range(length + 1)]
    for (start, end), gain, chain in zip(spans[order].tolist(), own[order].tolist(), chains[order].tolist()):
        best: list[tuple[float, Chosen]] = [(gain, [(start, end, chain)])]
        for position in range(start + 1, end + 1):
            total, chosen = best[-1]
            for inner_start, inner_total, inner in ending_at[position]:
                if inner_start >= start and (before := best[inner_start - start])[0] + inner_total > total:
                    total, chosen = before[0] + inner_total, before[1] + inner
            best.append((total, chosen))
        ending_at[end].append((start, *best[-1]))
    return ending_at[length][-1][2]
