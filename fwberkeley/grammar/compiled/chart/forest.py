"""Sum the last chart over substates, to the posterior of each rule at each place. Those are the *edges* of a forest."""

from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart.grammars import Cascade
from fwberkeley.grammar.compiled.chart.inside import common_exponent
from fwberkeley.grammar.compiled.chart.items import (
    ABSENT,
    Chart,
    Scratch,
    cell_of,
    forget_items,
    mass,
    note_items,
    survivors,
)
from fwberkeley.grammar.compiled.chart.outside import find_parents, seen_from_children, spread_outside_scores
from fwberkeley.grammar.compiled.chart.scaling import power_of_two
from fwberkeley.grammar.compiled.chart.squares import by_column, by_row, load, total
from fwberkeley.grammar.compiled.jit import helper, inner_loop, signed, unsigned
from fwberkeley.grammar.tables import Array

NONE = -1
# A unary edge has no `split` or `right`, and a tag over its word has no `left` either.
PLACE = ["start", "end", "split", "parent", "left", "right"]
EDGE = np.dtype([*((name, np.int16) for name in PLACE), ("posterior", np.float32)])
_EDGES_FOR_A_WORD = 256


class _Forest(NamedTuple):
    edges: Array
    size: Array  # one number, which goes on rising when `edges` is full
    by_parent: Array  # for each label, its posterior over the children at hand
    threshold: float


@helper
def edges_of(grammar: Cascade, chart: Chart, threshold: float, scratch: Scratch) -> Array:
    """Those above the threshold. Each comes after the edges that build its children."""
    chart, by_parent = survivors(grammar, chart, threshold), np.zeros(grammar.label.max() + 1)
    room = chart.length * _EDGES_FOR_A_WORD
    while True:
        forest = _Forest(np.empty(room, EDGE), np.zeros(1, np.int64), by_parent, threshold)
        _fill(grammar, chart, forest, scratch)
        if forest.size[0] <= room:
            return forest.edges[: forest.size[0]]
        room = forest.size[0]


@inner_loop
def _fill(grammar: Cascade, chart: Chart, forest: _Forest, scratch: Scratch) -> None:
    for start in range(chart.length - 1, -1, -1):
        for end in range(start + 1, chart.length + 1):
            cell = cell_of(start, end, chart.length)
            if end == start + 1:
                _add_tags(grammar, chart, start, forest)
            elif find_parents(chart, cell, forest.threshold, scratch):
                _add_binary_edges(grammar, chart, start, end, forest, scratch)
            note_items(chart, cell, scratch)
            _add_unary_edges(grammar, chart, start, end, forest, scratch)
            forget_items(chart, cell, scratch)


@inner_loop
def _add_tags(grammar: Cascade, chart: Chart, position: int, forest: _Forest) -> None:
    cell = cell_of(position, position + 1, chart.length)
    for item in range(chart.first[cell], chart.first[cell + 1]):
        forest.by_parent[_label(grammar, chart, item)] += mass(chart.inside_bottom, chart.outside_bottom, item)
    _emit(grammar, chart, forest, position, position + 1, NONE, NONE, NONE)


@inner_loop
def _add_unary_edges(grammar: Cascade, chart: Chart, start: int, end: int, forest: _Forest, scratch: Scratch) -> None:
    cell = cell_of(start, end, chart.length)
    children = _same_label(grammar, chart, chart.first[cell], chart.first[cell + 1])
    while len(children):
        for child in children:
            symbol, below = chart.symbol[child], by_column(chart.inside_bottom, child)
            for rule in range(grammar.first_unary[symbol], grammar.first_unary[symbol + 1]):
                parent = scratch.item_of[grammar.unary_parent[rule]]
                if parent != ABSENT:
                    posteriors = load(grammar.unaries, rule) * below * by_row(chart.outside_top, parent)
                    forest.by_parent[_label(grammar, chart, parent)] += total(posteriors)
        _emit(grammar, chart, forest, start, end, NONE, _label(grammar, chart, children.start), NONE)
        children = _same_label(grammar, chart, children.stop, chart.first[cell + 1])


@inner_loop
def _add_binary_edges(grammar: Cascade, chart: Chart, start: int, end: int, forest: _Forest, scratch: Scratch) -> None:
    cell, exponent = cell_of(start, end, chart.length), common_exponent(chart, start, end)
    spread_outside_scores(chart, cell, exponent, scratch)
    for split in range(start + 1, end):
        left, right = cell_of(start, split, chart.length), cell_of(split, end, chart.length)
        if chart.first_right[right] == chart.first[right + 1]:
            continue
        scale = power_of_two(chart.exponent[left] + chart.exponent[right] - exponent)
        lefts = _same_label(grammar, chart, chart.first[left], chart.left_end[left])
        while len(lefts):
            rights = _same_label(grammar, chart, chart.first_right[right], chart.first[right + 1])
            while len(rights):
                _sum_by_parent(grammar, chart, cell, lefts, rights, scale, forest, scratch)
                left_label, right_label = _label(grammar, chart, lefts.start), _label(grammar, chart, rights.start)
                _emit(grammar, chart, forest, start, end, split, left_label, right_label)
                rights = _same_label(grammar, chart, rights.stop, chart.first[right + 1])
            lefts = _same_label(grammar, chart, lefts.stop, chart.left_end[left])


@inner_loop
def _sum_by_parent(
    grammar: Cascade,
    chart: Chart,
    cell: int,
    lefts: range,
    rights: range,
    scale: float,
    forest: _Forest,
    scratch: Scratch,
) -> None:
    for left in lefts:
        for right in rights:
            kind = grammar.pair_of[unsigned(grammar.pair_row[chart.symbol[left]] + chart.symbol[right])]
            children = by_row(chart.inside_top, left) * by_column(chart.inside_top, right)
            for tile in range(grammar.first_tile[kind], grammar.first_tile[kind + 1]):
                parent = scratch.item_of[grammar.tile_parent[tile]]
                if parent != ABSENT:
                    above = seen_from_children(grammar, tile, parent - chart.first[cell], scratch)
                    forest.by_parent[_label(grammar, chart, parent)] += scale * total(above * children)


@inner_loop
def _emit(
    grammar: Cascade, chart: Chart, forest: _Forest, start: int, end: int, split: int, left: int, right: int
) -> None:
    """Turn `by_parent` into edges, and clear it."""
    cell = cell_of(start, end, chart.length)
    for item in range(chart.first[cell], chart.first[cell + 1]):
        parent = _label(grammar, chart, item)
        if forest.by_parent[parent] > forest.threshold:
            edge = forest.edges[min(forest.size[0], len(forest.edges) - 1)]
            edge.start, edge.end, edge.split = start, end, split
            edge.parent, edge.left, edge.right = parent, left, right
            edge.posterior = forest.by_parent[parent]
            forest.size[0] += 1
        forest.by_parent[parent] = 0


@inner_loop
def _label(grammar: Cascade, chart: Chart, item: int) -> int:
    return grammar.label[chart.symbol[item]]


@inner_loop
def _same_label(grammar: Cascade, chart: Chart, first: int, limit: int) -> range:
    """The items from `first` on that have its label."""
    stop = signed(first)
    while stop < limit and _label(grammar, chart, stop) == _label(grammar, chart, first):
        stop += 1
    return range(signed(first), stop)
