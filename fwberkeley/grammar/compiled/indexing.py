"""Index arithmetic for ragged data that is stored in flat arrays."""

import numpy as np

from fwberkeley.grammar.tables import Array


def number_distinct(*columns: Array) -> tuple[Array, Array]:
    """Number the distinct rows in order of first occurrence. Return each row's number, and each number's first row."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        keys = keys * (int(column.max()) + 2) + column + 1
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return np.argsort(order)[inverse], first[order]


def starts_of(sizes: Array) -> Array:
    """Return where each of a series of runs with these sizes begins, followed by the total size."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def runs(starts: Array, sizes: Array) -> Array:
    """Return the concatenation of `range(start, start + size)` for each start and size."""
    offsets = starts_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])
