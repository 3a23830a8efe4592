"""Find the most probable derivation over substates in the last chart, whose lanes are single substates."""

import math
from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart import items
from fwberkeley.grammar.compiled.chart.forest import EDGE
from fwberkeley.grammar.compiled.chart.grammars import NONE, Cascade
from fwberkeley.grammar.compiled.chart.inside_outside import children_at
from fwberkeley.grammar.compiled.chart.items import ABSENT, Chart, Scratch, cell_of
from fwberkeley.grammar.compiled.chart.squares import CELLS, LANES
from fwberkeley.grammar.compiled.jit import helper, inner_loop, kernel, signed
from fwberkeley.grammar.tables import Array


class _Best(NamedTuple):
    """For each lane of the chart, its best scores on the scale of its cell's inside scores, and how they came about."""

    bottom: Array
    top: Array
    split: Array
    left: Array  # the lanes of the bottom's children
    right: Array
    below: Array  # the lane whose bottom the top stands on, which is its own if there is no unary rule


@kernel
def best_derivation(grammar: Cascade, chart: Chart, threshold: float, scratch: Scratch) -> tuple[Array, float]:
    """Return the edges and the log probability of the best derivation among the items above the threshold."""
    chart = items.survivors(grammar, chart, threshold)
    lanes, length = len(chart.inside_top), chart.length
    scores, pointers = np.zeros((2, lanes)), np.full((4, lanes), NONE)
    best = _Best(scores[0], scores[1], pointers[0], pointers[1], pointers[2], pointers[3])
    for start in range(length - 1, -1, -1):
        for end in range(start + 1, length + 1):
            cell = cell_of(start, end, length)
            if chart.first[cell] == chart.first[cell + 1]:
                continue
            items.index_items(chart, cell, scratch)
            for split in range(start + 1, end):
                _try_binary_rules(grammar, chart, start, split, end, best, scratch)
            rescaling = math.ldexp(1.0, chart.child_exponent[cell] - chart.exponent[cell])
            for lane in range(chart.first[cell] * LANES, chart.first[cell + 1] * LANES):
                score = chart.inside_bottom[lane] if end == start + 1 else best.bottom[lane] * rescaling
                best.bottom[lane], best.top[lane], best.below[lane] = score, score, lane
            _try_unary_rules(grammar, chart, cell, best, scratch)
            items.unindex_items(chart, cell, scratch)

    root = items.root_lane(chart, grammar.root[-1])
    if root == NONE or best.top[root] == 0:
        return np.empty(0, EDGE), -np.inf
    return _edges_below(grammar, chart, best, root), items.unscaled_log(chart, best.top[root])


@inner_loop
def _try_binary_rules(
    grammar: Cascade, chart: Chart, start: int, split: int, end: int, best: _Best, scratch: Scratch
) -> None:
    lefts, rights, scale = children_at(chart, start, split, end)
    for left in lefts:
        for right in rights:
            pair = grammar.pair_of[grammar.pair_row[chart.symbol[left]] + chart.symbol[right]]
            for tile in range(grammar.first_tile[pair], grammar.first_tile[pair + 1]):
                parent = scratch.item_of[grammar.tile_parent[tile]]
                for place in range(0 if parent == ABSENT else LANES * CELLS):
                    left_lane, right_lane = left * LANES + place // CELLS, right * LANES + place % LANES
                    lane = parent * LANES + place // LANES % LANES
                    weight = grammar.tiles[tile * LANES * CELLS + place]
                    score = best.top[left_lane] * best.top[right_lane] * weight * scale
                    if score > best.bottom[lane]:
                        best.bottom[lane], best.split[lane] = score, split
                        best.left[lane], best.right[lane] = left_lane, right_lane


@inner_loop
def _try_unary_rules(grammar: Cascade, chart: Chart, cell: int, best: _Best, scratch: Scratch) -> None:
    for child in range(chart.first[cell], chart.first[cell + 1]):
        for rule in range(grammar.first_unary[chart.symbol[child]], grammar.first_unary[chart.symbol[child] + 1]):
            parent = scratch.item_of[grammar.unary_parent[rule]]
            for place in range(0 if parent == ABSENT else CELLS):
                lane, child_lane = parent * LANES + place // LANES, child * LANES + place % LANES
                score = best.bottom[child_lane] * grammar.unaries[rule * CELLS + place]
                if score > best.top[lane]:
                    best.top[lane], best.below[lane] = score, child_lane


@helper
def _edges_below(grammar: Cascade, chart: Chart, best: _Best, root: int) -> Array:
    """Return the edges of the root's best derivation, each after those that build its children."""
    edges = np.empty(4 * chart.length, EDGE)
    free, pending = len(edges), [(0, chart.length, signed(root))]

    def label_of(lane: int) -> int:
        return NONE if lane == NONE else signed(grammar.label[chart.symbol[lane // LANES]])

    while pending:
        start, end, top = pending.pop()
        bottom = best.below[top]
        split, left, right = best.split[bottom], best.left[bottom], best.right[bottom]
        for at, parent, first, second in ((signed(NONE), top, bottom, signed(NONE)), (split, bottom, left, right)):
            if parent != first:
                free -= 1
                edge = edges[free]
                edge.start, edge.end, edge.split, edge.posterior = start, end, at, 1
                edge.parent, edge.left, edge.right = label_of(parent), label_of(first), label_of(second)
        if split != NONE:
            pending.append((start, split, left))
            pending.append((split, end, right))
    return edges[free:]
