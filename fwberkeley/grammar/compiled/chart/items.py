"""The pruned chart of one pass. A *cell* holds one span, and an *item* is a symbol over a span."""

import math
from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart.grammars import EITHER_SIDE, NEVER_LEFT, NONE, Cascade
from fwberkeley.grammar.compiled.chart.squares import LANES, zero_squares
from fwberkeley.grammar.compiled.jit import helper, inner_loop, signed, single, unsigned
from fwberkeley.grammar.compiled.vectors import short_loop
from fwberkeley.grammar.tables import Array

ABSENT = 2**32 - 1
# The exponent of a cell in which nothing can be built.
EMPTY = -(2**28)
# Outside scores are capped at this. Infinity times the zero of an impossible child would poison its neighbours' sums.
LARGEST_OUTSIDE = 1e32
_WIDEST_EXPONENT = 126
_POWERS = np.append(0, 2.0 ** np.arange(-_WIDEST_EXPONENT, _WIDEST_EXPONENT + 1)).astype(np.float32)


class Chart(NamedTuple):
    """The items that earlier passes left, with their inside and outside scores.

    An item's *bottom* is built from a word or by a binary rule. Its *top* may also be a unary rule's parent. A cell's
    inside scores are divided by `2 ** exponent`, and its outside scores scaled so that inside * outside = posterior.
    That keeps float32 from underflowing in a sentence of any length.
    """

    length: int
    # For each cell
    first: Array  # its first item. One more entry has the number of items
    first_right: Array  # the first item that can be a right child
    left_end: Array  # past the last that can be a left child
    exponent: Array
    child_exponent: Array  # of the products of its children, before the cell is rescaled
    # For each item
    symbol: Array
    # For each of its lanes
    inside_bottom: Array
    inside_top: Array
    outside_top: Array
    outside_bottom: Array


@inner_loop
def cell_of(start: int, end: int, length: int) -> int:
    """Return the number of a span's cell. Cells are sorted by start, and then by end."""
    return unsigned((start * (2 * length - start + 1) >> 1) + end - start - 1)


@inner_loop
def power_of_two(exponent: int) -> float:
    """Return `2 ** exponent`, or zero if that is too small for float32."""
    return _POWERS[unsigned(min(max(exponent + _WIDEST_EXPONENT + 1, 0), len(_POWERS) - 1))]


@helper
def first_chart(grammar: Cascade, length: int, allowed: Array) -> Chart:
    """Return a chart without scores that has an item wherever `allowed[cell, label]`."""
    cells, labels = allowed.shape
    first, symbols = np.zeros(cells + 1, np.uint32), np.empty(allowed.size + 1, np.uint32)
    count = 0
    for cell in range(cells):
        for symbol in range(labels):
            symbols[unsigned(count)] = symbol
            count += allowed[cell, grammar.label[symbol]]
        first[cell + 1] = count
    return _chart_of(grammar, length, first, symbols[:count])


@helper
def next_chart(grammar: Cascade, chart: Chart, threshold: float) -> Chart:
    """Return the next pass's chart, with an item for each lane whose posterior is above the threshold."""
    first, symbols = np.zeros_like(chart.first), np.empty(len(chart.inside_top) + 1, np.uint32)
    count = 0
    for cell in range(len(chart.exponent)):
        for item in range(chart.first[cell], chart.first[cell + 1]):
            for lane in range(LANES):
                symbols[count] = grammar.refined[chart.symbol[item] * LANES + lane]
                count += _lane_posterior(chart, item * LANES + lane) > threshold
        first[cell + 1] = count
    return _chart_of(grammar, chart.length, first, symbols[:count])


@helper
def survivors(grammar: Cascade, chart: Chart, threshold: float) -> Chart:
    """Return a copy of the chart, scores included, with only the items whose posterior is above the threshold."""
    first, kept = np.zeros_like(chart.first), np.empty(len(chart.symbol) + 1, np.uint32)
    symbols, count = np.empty_like(kept), 0
    for cell in range(len(chart.exponent)):
        for item in range(chart.first[cell], chart.first[cell + 1]):
            kept[count], symbols[count] = item, chart.symbol[item]
            top = item_posterior(chart.inside_top, chart.outside_top, item)
            count += max(top, item_posterior(chart.inside_bottom, chart.outside_bottom, item)) > threshold
        first[cell + 1] = count
    result = _chart_of(grammar, chart.length, first, symbols[:count])
    for cell in range(len(chart.exponent)):
        result.exponent[cell], result.child_exponent[cell] = chart.exponent[cell], chart.child_exponent[cell]
    for lane in range(count * LANES):
        old = kept[lane // LANES] * LANES + lane % LANES
        result.inside_bottom[lane], result.inside_top[lane] = chart.inside_bottom[old], chart.inside_top[old]
        result.outside_bottom[lane], result.outside_top[lane] = chart.outside_bottom[old], chart.outside_top[old]
    return result


@inner_loop
def root_lane(chart: Chart, root: int) -> int:
    """Return the lane of the root's symbol over the whole sentence, or `NONE` if it has no inside score there."""
    cell = cell_of(0, chart.length, chart.length)
    for item in range(chart.first[cell], chart.first[cell + 1]):
        if chart.symbol[item] == root and chart.inside_top[item * LANES] > 0:
            return signed(item * LANES)
    return NONE


@inner_loop
def unscaled_log(chart: Chart, score: float) -> float:
    """Return the true logarithm of a score that is on the scale of the whole sentence's cell."""
    return math.log(score) + math.log(2) * chart.exponent[cell_of(0, chart.length, chart.length)]


@inner_loop
def item_posterior(inside: Array, outside: Array, item: int) -> float:
    """Return an item's posterior: inside times outside, summed over its lanes."""
    result = single(0)
    for lane in range(item * LANES, (item + 1) * LANES):
        result += inside[lane] * outside[lane]
    return result


@inner_loop
def _lane_posterior(chart: Chart, lane: int) -> float:
    """Return the posterior of a lane's top or of its bottom, whichever is larger."""
    return max(chart.inside_top[lane] * chart.outside_top[lane], chart.inside_bottom[lane] * chart.outside_bottom[lane])


@helper
def _chart_of(grammar: Cascade, length: int, first: Array, symbols: Array) -> Chart:
    cells = len(first) - 1
    first_right, left_end = first[:-1].copy(), first[:-1].copy()
    for cell in range(cells):
        for item in range(first[cell], first[cell + 1]):
            short_loop()
            first_right[cell] += grammar.side[symbols[item]] < EITHER_SIDE
            left_end[cell] += grammar.side[symbols[item]] < NEVER_LEFT
    scores = np.zeros((4, len(symbols) * LANES), np.float32)
    exponents = np.full(cells, EMPTY, np.int32), np.zeros(cells, np.int32)
    return Chart(length, first, first_right, left_end, *exponents, symbols, scores[0], scores[1], scores[2], scores[3])


class Scratch(NamedTuple):
    """Working memory for the cell at hand. A thread keeps it from one sentence to the next."""

    item_of: Array  # each symbol's item in the cell, or ABSENT
    by_item: Array  # a square for each item of the cell
    pairs: Array  # a list of the pairs of children that the cell has
    # For each pair
    last_cell: Array  # the latest that had it
    pair_inside: Array  # a square with a row for each left lane. It is zero between cells
    pair_outside: Array


def new_scratch(grammar: Cascade) -> Scratch:
    symbols, pairs = len(grammar.side), len(grammar.first_tile)
    lists = np.empty(pairs, np.uint32), np.empty(pairs, np.int32)
    item_of = np.full(symbols, ABSENT, np.uint32)
    return Scratch(item_of, zero_squares(symbols), *lists, zero_squares(pairs), zero_squares(pairs))


@inner_loop
def index_items(chart: Chart, cell: int, scratch: Scratch) -> None:
    """Enter the cell's items in `scratch.item_of`, so that a rule can find its parent by symbol."""
    for item in range(chart.first[cell], chart.first[cell + 1]):
        short_loop()
        scratch.item_of[chart.symbol[item]] = item


@inner_loop
def unindex_items(chart: Chart, cell: int, scratch: Scratch) -> None:
    for item in range(chart.first[cell], chart.first[cell + 1]):
        short_loop()
        scratch.item_of[chart.symbol[item]] = ABSENT
