"""Index arithmetic for ragged data that is stored in flat arrays."""

import math

import numpy as np

from fwberkeley.grammar.compiled.jit import inner_loop, kernel
from fwberkeley.grammar.tables import Array

_SCRAMBLER = -0x61C8864680B583EB  # 2**64 over the golden ratio, for Fibonacci hashing


def number_distinct(*columns: Array) -> tuple[Array, Array]:
    """Number the distinct rows in order of first occurrence. Return each row's number, and each number's first row.

    No value may be below -1.
    """
    keys, ranges = columns[0].astype(np.int64), [int(column.max(initial=0)) + 2 for column in columns]
    for column, size in zip(columns[1:], ranges[1:]):
        keys *= size
        keys += column
    return _number_keys(keys, empty_hash_table(min(len(keys), math.prod(ranges))))


@kernel
def _number_keys(keys: Array, table: Array) -> tuple[Array, Array]:
    numbers, firsts, count = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64), 0
    for row in range(len(keys)):
        first = first_with_key(table, keys, row)
        if first == row:
            numbers[row], firsts[count] = count, row
            count += 1
        else:
            numbers[row] = numbers[first]
    return numbers, firsts[:count]


def empty_hash_table(keys: int) -> Array:
    """Return a table for `first_with_key`, with room for this many distinct keys."""
    return np.zeros(2 << keys.bit_length(), np.int32)


@inner_loop
def first_with_key(table: Array, keys: Array, row: int) -> int:
    """Return the first row that was looked up with the same key as this one, and note this one if there is none."""
    place = (keys[row] * _SCRAMBLER >> 32) & (len(table) - 1)
    while table[place] and keys[table[place] - 1] != keys[row]:
        place = (place + 1) & (len(table) - 1)
    if not table[place]:
        table[place] = row + 1
    return table[place] - 1


def starts_of(sizes: Array) -> Array:
    """Return where each of a series of runs with these sizes begins, followed by the total size."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def runs(starts: Array, sizes: Array) -> Array:
    """Return the concatenation of `range(start, start + size)` for each start and size."""
    offsets = starts_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])
