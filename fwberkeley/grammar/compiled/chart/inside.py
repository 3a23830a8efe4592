"""The inside pass. Each kind of pair is summed over all splits first, so that a cell applies each rule only once."""

import math
from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart.grammars import NO_PAIR, Cascade
from fwberkeley.grammar.compiled.chart.items import ABSENT, Chart, Scratch, cell_of, forget_items, note_items
from fwberkeley.grammar.compiled.chart.scaling import EMPTY, power_of_two
from fwberkeley.grammar.compiled.chart.squares import (
    LANES,
    add_row_totals,
    by_column,
    by_row,
    filled,
    load,
    store,
    total,
)
from fwberkeley.grammar.compiled.jit import helper, inner_loop, signed, single, unsigned
from fwberkeley.grammar.tables import Array

# Next to the best of its cell. The outside score of anything smaller could overflow.
_SMALLEST_SCORE = 1e-24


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


@inner_loop
def inside_pass(grammar: Cascade, chart: Chart, words: Array, pairs: Pairs, scratch: Scratch) -> None:
    """`words` has a row for each word, with its score in each lane."""
    for start in range(chart.length - 1, -1, -1):
        for end in range(start + 1, chart.length + 1):
            cell = cell_of(start, end, chart.length)
            if chart.first[cell] == chart.first[cell + 1]:
                continue
            note_items(chart, cell, scratch)
            if end == start + 1:
                exponent = 0
                _take_word(chart, cell, words, start)
            else:
                exponent = common_exponent(chart, start, end)
                if exponent > EMPTY // 2:
                    _apply_binary_rules(grammar, chart, start, end, exponent, pairs, scratch)
            _apply_unary_rules(grammar, chart, cell, scratch)
            _rescale(chart, cell, exponent)
            forget_items(chart, cell, scratch)


@inner_loop
def _take_word(chart: Chart, cell: int, words: Array, position: int) -> None:
    for item in range(chart.first[cell], chart.first[cell + 1]):
        for lane in range(LANES):
            chart.inside_bottom[item * LANES + lane] = words[position, chart.symbol[item] * LANES + lane]


@inner_loop
def _apply_binary_rules(
    grammar: Cascade, chart: Chart, start: int, end: int, exponent: int, pairs: Pairs, scratch: Scratch
) -> None:
    count, kinds = list_pairs(grammar, chart, start, end, exponent, pairs)
    by_kind, by_lane = scratch.by_kind, scratch.by_lane
    for index in range(kinds):
        store(by_kind, pairs.kinds[index], filled(0))
    for entry in range(count):
        product = by_row(chart.inside_top, pairs.left[entry]) * by_column(chart.inside_top, pairs.right[entry])
        store(by_kind, pairs.kind[entry], load(by_kind, pairs.kind[entry]) + product * filled(pairs.scale[entry]))

    cell = cell_of(start, end, chart.length)
    lanes = range(chart.first[cell] * LANES, chart.first[cell + 1] * LANES)
    for lane in lanes:
        store(by_lane, lane - lanes.start, filled(0))
    for index in range(kinds):
        kind = pairs.kinds[index]
        children = load(by_kind, kind)
        for tile in range(grammar.first_tile[kind], grammar.first_tile[kind + 1]):
            parent = scratch.item_of[grammar.tile_parent[tile]]
            if parent != ABSENT:
                for lane in range(LANES):
                    place = parent * LANES + lane - lanes.start
                    store(by_lane, place, load(by_lane, place) + load(grammar.tiles, tile * LANES + lane) * children)
    for lane in lanes:
        chart.inside_bottom[lane] = total(load(by_lane, lane - lanes.start))


@inner_loop
def _apply_unary_rules(grammar: Cascade, chart: Chart, cell: int, scratch: Scratch) -> None:
    for lane in range(chart.first[cell] * LANES, chart.first[cell + 1] * LANES):
        chart.inside_top[lane] = chart.inside_bottom[lane]
    for child in range(chart.first[cell], chart.first[cell + 1]):
        symbol, below = chart.symbol[child], by_column(chart.inside_bottom, child)
        for rule in range(grammar.first_unary[symbol], grammar.first_unary[symbol + 1]):
            parent = scratch.item_of[grammar.unary_parent[rule]]
            if parent != ABSENT:
                add_row_totals(chart.inside_top, parent, load(grammar.unaries, rule) * below)


@inner_loop
def _rescale(chart: Chart, cell: int, exponent: int) -> None:
    lanes = range(chart.first[cell] * LANES, chart.first[cell + 1] * LANES)
    largest = single(0)
    for lane in lanes:
        largest = max(largest, chart.inside_top[lane])
    if largest > 0:
        own_exponent = math.frexp(largest)[1]
        chart.exponent[cell] = exponent + own_exponent
        factor = power_of_two(-own_exponent)
        for lane in lanes:
            bottom, top = chart.inside_bottom[lane] * factor, chart.inside_top[lane] * factor
            chart.inside_bottom[lane] = bottom if bottom > _SMALLEST_SCORE else 0
            chart.inside_top[lane] = top if top > _SMALLEST_SCORE else 0
