"""The chart of one pass. An *item* is a symbol over a span."""

from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart.grammars import EITHER_SIDE, NEVER_LEFT, Cascade
from fwberkeley.grammar.compiled.chart.scaling import EMPTY
from fwberkeley.grammar.compiled.chart.squares import LANES, zero_squares
from fwberkeley.grammar.compiled.jit import helper, inner_loop, single, unsigned
from fwberkeley.grammar.tables import Array


class Chart(NamedTuple):
    """An item's *bottom* is built from a word or by a binary rule. Its *top* may also be a unary rule's parent.

    A cell's inside scores are divided by 2 to its `exponent`. Outside scores are scaled to match: inside times outside
    is a posterior.
    """

    length: int
    # For each cell
    first: Array  # item, and last their total
    first_right: Array  # the first item that can be a right child
    left_end: Array  # past the last that can be a left child
    exponent: Array
    # For each item
    symbol: Array
    # For each of its lanes
    inside_bottom: Array
    inside_top: Array
    outside_top: Array
    outside_bottom: Array


@inner_loop
def cell_of(start: int, end: int, length: int) -> int:
    """Cells come by start, and then by end."""
    return unsigned((start * (2 * length - start + 1) >> 1) + end - start - 1)


@helper
def first_chart(grammar: Cascade, length: int, allowed: Array) -> Chart:
    """With the symbol of each label for which `allowed[cell, label]`."""
    cells, labels = allowed.shape
    first, symbols = np.zeros(cells + 1, np.uint32), np.empty(allowed.sum() + 1, np.uint32)
    count = 0
    for cell in range(cells):
        for symbol in range(labels):
            symbols[count] = symbol
            count += allowed[cell, grammar.label[symbol]]
        first[cell + 1] = count
    return _chart_of(grammar, length, first, symbols[:count])


@helper
def next_chart(grammar: Cascade, chart: Chart, threshold: float) -> Chart:
    """With a symbol for each lane whose posterior is above the threshold."""
    first, symbols = np.zeros_like(chart.first), np.empty(len(chart.inside_top) + 1, np.uint32)
    count = 0
    for cell in range(len(chart.exponent)):
        for item in range(chart.first[cell], chart.first[cell + 1]):
            for lane in range(LANES):
                symbols[count] = grammar.refined[chart.symbol[item] * LANES + lane]
                count += _posterior(chart, item * LANES + lane) > threshold
        first[cell + 1] = count
    return _chart_of(grammar, chart.length, first, symbols[:count])


@helper
def survivors(grammar: Cascade, chart: Chart, threshold: float) -> Chart:
    """The items whose posterior is above the threshold, with their scores."""
    first, kept = np.zeros_like(chart.first), np.empty(len(chart.symbol) + 1, np.uint32)
    symbols, count = np.empty_like(kept), 0
    for cell in range(len(chart.exponent)):
        for item in range(chart.first[cell], chart.first[cell + 1]):
            kept[count], symbols[count] = item, chart.symbol[item]
            top = mass(chart.inside_top, chart.outside_top, item)
            count += max(top, mass(chart.inside_bottom, chart.outside_bottom, item)) > threshold
        first[cell + 1] = count
    result = _chart_of(grammar, chart.length, first, symbols[:count])
    for cell in range(len(chart.exponent)):
        result.exponent[cell] = chart.exponent[cell]
    for lane in range(count * LANES):
        old = kept[lane // LANES] * LANES + lane % LANES
        result.inside_bottom[lane], result.inside_top[lane] = chart.inside_bottom[old], chart.inside_top[old]
        result.outside_bottom[lane], result.outside_top[lane] = chart.outside_bottom[old], chart.outside_top[old]
    return result


@inner_loop
def mass(inside: Array, outside: Array, item: int) -> float:
    """The posterior of all its lanes."""
    result = single(0)
    for lane in range(item * LANES, (item + 1) * LANES):
        result += inside[lane] * outside[lane]
    return result


@inner_loop
def _posterior(chart: Chart, lane: int) -> float:
    """Of standing at the top or at the bottom, whichever is likelier."""
    return max(chart.inside_top[lane] * chart.outside_top[lane], chart.inside_bottom[lane] * chart.outside_bottom[lane])


@helper
def _chart_of(grammar: Cascade, length: int, first: Array, symbols: Array) -> Chart:
    cells = len(first) - 1
    first_right, left_end = first[:-1].copy(), first[:-1].copy()
    for cell in range(cells):
        for item in range(first[cell], first[cell + 1]):
            first_right[cell] += grammar.side[symbols[item]] < EITHER_SIDE
            left_end[cell] += grammar.side[symbols[item]] < NEVER_LEFT
    scores = np.zeros((4, len(symbols) * LANES), np.float32)
    exponent = np.full(cells, EMPTY, np.int32)
    return Chart(length, first, first_right, left_end, exponent, symbols, scores[0], scores[1], scores[2], scores[3])


ABSENT = 2**32 - 1


class Scratch(NamedTuple):
    item_of: Array  # each symbol's, or ABSENT
    by_kind: Array  # a square for each kind of pair
    by_lane: Array  # a square for each lane of the cell


def new_scratch(grammar: Cascade) -> Scratch:
    symbols = len(grammar.side)
    by_kind, by_lane = zero_squares(len(grammar.first_tile)), zero_squares(symbols * LANES)
    return Scratch(np.full(symbols, ABSENT, np.uint32), by_kind, by_lane)


@inner_loop
def note_items(chart: Chart, cell: int, scratch: Scratch) -> None:
    for item in range(chart.first[cell], chart.first[cell + 1]):
        scratch.item_of[chart.symbol[item]] = item


@inner_loop
def forget_items(chart: Chart, cell: int, scratch: Scratch) -> None:
    for item in range(chart.first[cell], chart.first[cell + 1]):
        scratch.item_of[chart.symbol[item]] = ABSENT
