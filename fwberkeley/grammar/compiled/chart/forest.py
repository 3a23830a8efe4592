"""Sum the last chart over substates into a forest.

An *edge* of a forest is a rule over labels at one place, with its posterior.
"""

from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart import items
from fwberkeley.grammar.compiled.chart.grammars import NONE, Cascade
from fwberkeley.grammar.compiled.chart.inside_outside import children_at, index_parents, permits_rule, tile_times
from fwberkeley.grammar.compiled.chart.items import ABSENT, Chart, Scratch, cell_of
from fwberkeley.grammar.compiled.chart.limits import Limits
from fwberkeley.grammar.compiled.chart.squares import LANES, by_column, by_row, filled, load, total
from fwberkeley.grammar.compiled.jit import inner_loop, kernel, signed, unsigned
from fwberkeley.grammar.compiled.vectors import flush_denormals, restore_denormals, short_loop
from fwberkeley.grammar.tables import Array

# A unary edge has no `split` or `right`, and a tag over its word has no `left` either.
PLACE = ["start", "end", "split", "parent", "left", "right"]
EDGE = np.dtype([*((name, np.int16) for name in PLACE), ("posterior", np.float32)])
_EDGES_FOR_A_WORD = 256


class _Forest(NamedTuple):
    edges: Array
    size: Array  # holds the number of edges found, which goes on rising when `edges` is full
    pending: Array  # a list of the rules that have a posterior at the place at hand
    posteriors: Array  # for each rule over labels
    threshold: float
    limits: Limits


@kernel
def edges_of(grammar: Cascade, chart: Chart, threshold: float, limits: Limits, scratch: Scratch) -> Array:
    """Return the edges whose posterior is above the threshold, each after the edges that build its children."""
    setting = flush_denormals()
    chart, rules = items.survivors(grammar, chart, threshold), len(grammar.label_rules)
    room = chart.length * _EDGES_FOR_A_WORD
    while True:
        pending, posteriors = np.empty(rules, np.uint32), np.zeros(rules)
        forest = _Forest(np.empty(room, EDGE), np.zeros(1, np.int64), pending, posteriors, threshold, limits)
        _fill(grammar, chart, forest, scratch)
        if forest.size[0] <= room:
            restore_denormals(setting)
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
