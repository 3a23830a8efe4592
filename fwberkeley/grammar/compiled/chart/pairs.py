"""List the pairs of items from which a cell can be built."""

from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart.cascade import NO_PAIR, Cascade
from fwberkeley.grammar.compiled.chart.items import Chart, cell_of
from fwberkeley.grammar.compiled.chart.scaling import EMPTY, power_of_two
from fwberkeley.grammar.compiled.jit import helper, inner_loop, signed, unsigned
from fwberkeley.grammar.tables import Array


class Pairs(NamedTuple):
    """Room for one cell's list at a time."""

    left: Array  # item
    right: Array
    kind: Array  # the number of the pair of their symbols
    scale: Array  # brings their product to the cell's common exponent
    kinds: Array  # each once
    seen_in: Array  # for each kind, the last cell that had it


@helper
def room_for_pairs(grammar: Cascade, chart: Chart) -> Pairs:
    most_lefts = most_rights = 0
    for start in range(chart.length):
        lefts = 0
        for cell in range(cell_of(start, start + 1, chart.length), cell_of(start, chart.length, chart.length) + 1):
            lefts += signed(chart.left_end[cell] - chart.first[cell])
            most_rights = max(most_rights, signed(chart.first[cell + 1] - chart.first_right[cell]))
        most_lefts = max(most_lefts, lefts)
    size, kinds = most_lefts * most_rights + 1, len(grammar.first_tile)
    left, right, kind = np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size, np.uint32)
    return Pairs(
        left, right, kind, np.empty(size, np.float32), np.empty(kinds, np.uint32), np.full(kinds, -1, np.int32)
    )


@inner_loop
def forget_cells(pairs: Pairs) -> None:
    """Before the same cells are listed again."""
    pairs.seen_in[:] = -1


@inner_loop
def common_exponent(chart: Chart, start: int, end: int) -> int:
    """That of the largest product of two cells that make up this span."""
    largest = EMPTY
    for split in range(start + 1, end):
        left, right = cell_of(start, split, chart.length), cell_of(split, end, chart.length)
        largest = max(largest, chart.exponent[left] + chart.exponent[right])
    return largest


@inner_loop
def list_pairs(grammar: Cascade, chart: Chart, start: int, end: int, exponent: int, pairs: Pairs) -> tuple[int, int]:
    """Returns how many pairs there are, and how many kinds.

    Each entry is written first and kept by counting it, since a branch here would be mispredicted half of the time.
    """
    count = unsigned(0)
    for split in range(start + 1, end):
        left_cell, right_cell = cell_of(start, split, chart.length), cell_of(split, end, chart.length)
        scale = power_of_two(chart.exponent[left_cell] + chart.exponent[right_cell] - exponent)
        if scale == 0:
            continue
        for left in range(chart.first[left_cell], chart.left_end[left_cell]):
            row = grammar.pair_row[chart.symbol[left]]
            for right in range(chart.first_right[right_cell], chart.first[right_cell + 1]):
                kind = grammar.pair_of[unsigned(row + chart.symbol[right])]
                pairs.left[count], pairs.right[count], pairs.kind[count], pairs.scale[count] = left, right, kind, scale
                count += unsigned(kind != NO_PAIR)

    cell, kinds = cell_of(start, end, chart.length), unsigned(0)
    for entry in range(count):
        kind = pairs.kind[entry]
        pairs.kinds[kinds] = kind
        kinds += unsigned(pairs.seen_in[kind] != cell)
        pairs.seen_in[kind] = cell
    return count, kinds
