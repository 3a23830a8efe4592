"""The M step's arithmetic, which rules and words share.

Both keep their weights in one flat array of *blocks*: a rule's or a tag's rows, each with a weight for each slot of
one label. A table has a line for each block, and its first columns are the fields of `Block`.
"""

from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.jit import inner_loop, kernel, single, unsigned
from fwberkeley.grammar.compiled.training.floats import HALF, load_half, low_half, splat, splat_from, store_half
from fwberkeley.grammar.tables import Array

# A substate whose expected count is below this is dead. Dividing by less could overflow.
_SMALLEST_TOTAL = 1e-15


class Block(NamedTuple):
    """Where a block's weights begin, its number of rows, their length, and the first slot of its label."""

    first_weight: int
    rows: int
    stride: int
    first_slot: int


@inner_loop
def block_at(table: Array, number: int) -> Block:
    line = table[number]
    return Block(line[0], line[1], line[2], line[3])


@inner_loop
def row_starts(block: Block) -> range:
    return range(block.first_weight, block.first_weight + block.rows * block.stride, block.stride)


@kernel
def totals_by_slot(table: Array, weights: Array, slots: int) -> Array:
    """Return the sum of each slot's weights."""
    totals = np.zeros(slots, np.float32)
    for number in range(len(table)):
        block = block_at(table, number)
        for column in range(0, block.stride, HALF):
            total = low_half(splat(single(0)))
            for row in row_starts(block):
                total += load_half(weights, row + column)
            store_half(totals, block.first_slot + column, load_half(totals, block.first_slot + column) + total)
    return totals


@kernel
def divide_by_slot(table: Array, weights: Array, totals: Array) -> None:
    """Divide each weight by its slot's total."""
    factors = np.zeros_like(totals)
    for slot, total in enumerate(totals):
        factors[slot] = 1 / total if total > _SMALLEST_TOTAL else 0
    for number in range(len(table)):
        block = block_at(table, number)
        for column in range(0, block.stride, HALF):
            factor = load_half(factors, block.first_slot + column)
            for row in row_starts(block):
                store_half(weights, row + column, load_half(weights, row + column) * factor)


@kernel
def smoothed(table: Array, weights: Array, smoothing: Array) -> Array:
    """Return the weights with each row mixed by `Substates.smoothing`."""
    result = np.empty_like(weights)
    for number in range(len(table)):
        block = block_at(table, number)
        for row in row_starts(block):
            for column in range(0, block.stride, HALF):
                mixed = low_half(splat(single(0)))
                for other in range(block.stride):
                    shares = smoothing[unsigned(block.first_slot + other)]
                    mixed += low_half(splat_from(weights, row + other)) * load_half(shares, column)
                store_half(result, row + column, mixed)
    return result
