"""Sum the last chart over substates into a forest, and find its best tree by max-rule decoding.

An *edge* of a forest is a rule over labels at one place, with its posterior.
"""

from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart import items
from fwberkeley.grammar.compiled.chart.grammars import NONE, Cascade
from fwberkeley.grammar.compiled.chart.inside_outside import children_at, index_parents, permits_rule, tile_times
from fwberkeley.grammar.compiled.chart.items import ABSENT, Chart, Scratch, cell_of
from fwberkeley.grammar.compiled.chart.limits import Limits, permits
from fwberkeley.grammar.compiled.chart.squares import LANES, by_column, by_row, filled, load, total
from fwberkeley.grammar.compiled.jit import helper, inner_loop, kernel, signed, unsigned
from fwberkeley.grammar.compiled.vectors import short_loop
from fwberkeley.grammar.tables import NO_LABEL, ROOT_LABEL, Array

# A unary edge has no `split` or `right`, and a tag over its word has no `left` either.
PLACE = ["start", "end", "split", "parent", "left", "right"]
EDGE = np.dtype([*((name, np.int16) for name in PLACE), ("posterior", np.float32)])
_EDGES_FOR_A_WORD = 256
_BOTTOM, _TOP = 0, 1


class _Forest(NamedTuple):
    edges: Array
    size: Array  # holds the number of edges found, which goes on rising when `edges` is full
    pending: Array  # a list of the rules that have a posterior at the place at hand
    posteriors: Array  # for each rule over labels
    threshold: float
    limits: Limits


@helper
def edges_of(grammar: Cascade, chart: Chart, threshold: float, limits: Limits, scratch: Scratch) -> Array:
    """Return the edges whose posterior is above the threshold, each after the edges that build its children."""
    chart, rules = items.survivors(grammar, chart, threshold), len(grammar.label_rules)
    room = chart.length * _EDGES_FOR_A_WORD
    while True:
        pending, posteriors = np.empty(rules, np.uint32), np.zeros(rules)
        forest = _Forest(np.empty(room, EDGE), np.zeros(1, np.int64), pending, posteriors, threshold, limits)
        _fill(grammar, chart, forest, scratch)
        if forest.size[0] <= room:
            return forest.edges[: forest.size[0]]
        room = forest.size[0]


@inner_loop
def _fill(grammar: Cascade, chart: Chart, forest: _Forest, scratch: Scratch) -> None:
    for start in range(chart.length - 1, -1, -1):
        for end in range(start + 1, chart.length + 1):
            cell = cell_of(start, end, chart.length)
            if chart.first[cell] == chart.first[cell + 1]:
                continue
            if end == start + 1:
                _add_tags(grammar, chart, start, forest)
            elif index_parents(chart, cell, forest.threshold, scratch):
                for split in range(start + 1, end):
                    _add_binary_edges(grammar, chart, start, split, end, forest, scratch)
            items.index_items(chart, cell, scratch)
            _add_unary_edges(grammar, chart, start, end, forest, scratch)
            items.unindex_items(chart, cell, scratch)


@inner_loop
def _add_tags(grammar: Cascade, chart: Chart, position: int, forest: _Forest) -> None:
    cell, pending = cell_of(position, position + 1, chart.length), 0
    for item in range(chart.first[cell], chart.first[cell + 1]):
        posterior = items.item_posterior(chart.inside_bottom, chart.outside_bottom, item)
        pending = _add_posterior(forest, pending, grammar.label[chart.symbol[item]], posterior)
    _emit(grammar, forest, pending, position, NONE, position + 1)


@inner_loop
def _add_unary_edges(grammar: Cascade, chart: Chart, start: int, end: int, forest: _Forest, scratch: Scratch) -> None:
    cell, pending = cell_of(start, end, chart.length), 0
    for child in range(chart.first[cell], chart.first[cell + 1]):
        symbol, below = chart.symbol[child], by_column(chart.inside_bottom, child)
        for rule in range(grammar.first_unary[symbol], grammar.first_unary[symbol + 1]):
            short_loop()
            parent = scratch.item_of[grammar.unary_parent[rule]]
            if parent != ABSENT and permits_rule(grammar, forest.limits, cell, rule, symbol):
                posterior = total(load(grammar.unaries, rule) * below * by_row(chart.outside_top, parent))
                pending = _add_posterior(forest, pending, grammar.unary_rule[rule], posterior)
    _emit(grammar, forest, pending, start, NONE, end)


@inner_loop
def _add_binary_edges(
    grammar: Cascade, chart: Chart, start: int, split: int, end: int, forest: _Forest, scratch: Scratch
) -> None:
    lefts, rights, scale = children_at(chart, start, split, end)
    inside, first_parent, pending = chart.inside_top, chart.first[cell_of(start, end, chart.length)], 0
    for left in lefts:
        lane = unsigned(left * LANES)
        a, b, c, d = filled(inside[lane]), filled(inside[lane + 1]), filled(inside[lane + 2]), filled(inside[lane + 3])
        for right in rights:
            pair = grammar.pair_of[unsigned(grammar.pair_row[chart.symbol[left]] + chart.symbol[right])]
            for tile in range(grammar.first_tile[pair], grammar.first_tile[pair + 1]):
                short_loop()
                parent = scratch.item_of[grammar.tile_parent[tile]]
                if parent != ABSENT:
                    above = load(scratch.by_item, signed(parent - first_parent))
                    posterior = scale * total(tile_times(grammar, tile, a, b, c, d) * by_column(inside, right) * above)
                    pending = _add_posterior(forest, pending, grammar.tile_rule[tile], posterior)
    _emit(grammar, forest, pending, start, split, end)


@inner_loop
def _add_posterior(forest: _Forest, pending: int, rule: int, posterior: float) -> int:
    """Add to a rule's posterior, list the rule if it had none, and return the new length of `forest.pending`."""
    if forest.posteriors[rule] == 0 and posterior > 0:
        forest.pending[pending] = rule
        pending += 1
    forest.posteriors[rule] += posterior
    return pending


@inner_loop
def _emit(grammar: Cascade, forest: _Forest, pending: int, start: int, split: int, end: int) -> None:
    """Add an edge for each pending rule whose posterior is above the threshold, and reset the posteriors to zero."""
    for rule in forest.pending[:pending]:
        if forest.posteriors[rule] > forest.threshold:
            edge, labels = forest.edges[min(forest.size[0], len(forest.edges) - 1)], grammar.label_rules[rule]
            edge.start, edge.end, edge.split, edge.posterior = start, end, split, forest.posteriors[rule]
            edge.parent, edge.left, edge.right = labels[0], labels[1], labels[2]
            forest.size[0] += 1
        forest.posteriors[rule] = 0


def product_of(forests: list[Array]) -> Array:
    """Return the edges that all the forests have, each with the geometric mean of its posteriors (Petrov 2010)."""
    first, *others = forests
    if not others:
        return first
    edges = np.concatenate(forests)
    columns = [edges[name] - NONE for name in PLACE]  # so that none is negative
    _, place = np.unique(
        np.ravel_multi_index(columns, [each.max(initial=0) + 1 for each in columns]), return_inverse=True
    )
    logarithms = np.bincount(place, np.log(edges["posterior"]))
    own = place[: len(first)]
    result = first.copy()
    result["posterior"] = np.exp(logarithms[own] / len(forests))
    return result[np.bincount(place)[own] == len(forests)]


@kernel
def best_tree(
    edges: Array, length: int, between: Array, bonuses: Array, limits: Limits
) -> list[tuple[int, int, int, float]]:
    """Return the start, end, label and posterior of each node of the best tree in pre-order, or [] if there is none.

    A tree's score is the sum of log(posterior) over its edges, plus `bonuses[cell, label]` for each node.
    `between[parent, child]` is the label that a unary edge shows in the middle.
    """
    # Few cells have edges, and only those get rows in the tables. Row 0 stays empty.
    row_of, rows = np.zeros((length + 1, length + 1), np.int32), 1
    for edge in edges:
        if row_of[edge.start, edge.end] == 0:
            row_of[edge.start, edge.end] = rows
            rows += 1
    best = np.full((rows, len(between), 2), -np.inf)
    chosen, posteriors = np.full((rows, len(between), 2), NONE, np.int32), np.zeros((rows, len(between)))

    for number, edge in enumerate(edges):
        start, end, split, parent, left = edge.start, edge.end, edge.split, edge.parent, edge.left
        row, cell = row_of[start, end], cell_of(start, end, length)
        score = np.log(edge.posterior) + bonuses[cell, parent]
        posteriors[row, parent] += edge.posterior
        lowest_layer, highest_layer = _BOTTOM, _TOP if permits(limits, cell, parent, parent) else _BOTTOM
        if split != NONE:
            score += best[row_of[start, split], left, _TOP] + best[row_of[split, end], edge.right, _TOP]
        elif left != NONE:
            lowest_layer = highest_layer = _TOP
            score += best[row, left, _BOTTOM]
            middle = between[parent, left]
            if middle != NO_LABEL:
                score += bonuses[cell, middle]
                posteriors[row, middle] += edge.posterior
        for layer in range(lowest_layer, highest_layer + 1):
            if score > best[row, parent, layer]:
                best[row, parent, layer], chosen[row, parent, layer] = score, number

    nodes, pending = [], [chosen[row_of[0, length], ROOT_LABEL, _TOP]]
    while pending and pending[-1] != NONE:
        edge = edges[pending.pop()]
        start, end, row = edge.start, edge.end, row_of[edge.start, edge.end]
        nodes.append((start, end, signed(edge.parent), min(1.0, posteriors[row, edge.parent])))
        if edge.split != NONE:
            pending.append(chosen[row_of[edge.split, end], edge.right, _TOP])
            pending.append(chosen[row_of[start, edge.split], edge.left, _TOP])
        elif edge.left != NONE:
            middle = between[edge.parent, edge.left]
            if middle != NO_LABEL:
                nodes.append((start, end, signed(middle), min(1.0, posteriors[row, middle])))
            pending.append(chosen[row, edge.left, _BOTTOM])
    return nodes
