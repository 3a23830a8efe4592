"""Run the passes over one sentence."""

import numpy as np

from fwberkeley.grammar.compiled.chart.cascade import Cascade
from fwberkeley.grammar.compiled.chart.denormals import flush_denormals, restore_denormals
from fwberkeley.grammar.compiled.chart.first_pass import likely_labels
from fwberkeley.grammar.compiled.chart.forest import EDGE, edges_of
from fwberkeley.grammar.compiled.chart.inside import inside_pass
from fwberkeley.grammar.compiled.chart.items import Chart, cell_of, first_chart, next_chart
from fwberkeley.grammar.compiled.chart.outside import outside_pass
from fwberkeley.grammar.compiled.chart.pairs import forget_cells, room_for_pairs
from fwberkeley.grammar.compiled.chart.scratch import Scratch
from fwberkeley.grammar.compiled.chart.squares import LANES
from fwberkeley.grammar.compiled.chart.unsplit import Unsplit
from fwberkeley.grammar.compiled.jit import helper, inner_loop, kernel
from fwberkeley.grammar.tables import Array

# Next to a pass's threshold, what is too little to be worth passing down.
_NEGLIGIBLE = 0.5


@kernel
def parse_forest(
    unsplit: Unsplit, grammar: Cascade, emissions: Array, allowed: Array, thresholds: Array, scratch: Scratch
) -> Array:
    """The edges, or none if there is no parse.

    `emissions` has each word's score for each substate, and `thresholds` the posterior that an item needs to survive
    each pass. If `allowed[cell, label]` has any rows, it takes the place of the first pass.
    """
    setting = flush_denormals()
    if len(allowed) == 0:
        allowed = likely_labels(unsplit, emissions, thresholds[0])
    words, edges = _scores_by_lane(grammar, emissions), np.empty(0, EDGE)
    chart = first_chart(grammar, len(emissions), allowed)
    for number, root in enumerate(grammar.root):
        threshold, pairs = thresholds[number + 1], room_for_pairs(grammar, chart)
        inside_pass(grammar, chart, words, pairs, scratch)
        if not _start_from_root(chart, root):
            break
        forget_cells(pairs)
        outside_pass(grammar, chart, threshold * _NEGLIGIBLE, pairs, scratch)
        if number + 1 < len(grammar.root):
            chart = next_chart(grammar, chart, threshold)
        else:
            edges = edges_of(grammar, chart, threshold, scratch)
    restore_denormals(setting)
    return edges


@helper
def _scores_by_lane(grammar: Cascade, emissions: Array) -> Array:
    result = np.zeros((len(emissions), len(grammar.label) * LANES), np.float32)
    for word in range(len(emissions)):
        for substate in range(emissions.shape[1]):
            if emissions[word, substate] > 0:
                for number in range(len(grammar.root)):
                    lane = grammar.lane_of[number, substate]
                    result[word, lane] += grammar.share[number, substate] * emissions[word, substate]
    return result


@inner_loop
def _start_from_root(chart: Chart, root: int) -> bool:
    cell = cell_of(0, chart.length, chart.length)
    for item in range(chart.first[cell], chart.first[cell + 1]):
        if chart.symbol[item] == root and chart.inside_top[item * LANES] > 0:
            chart.outside_top[item * LANES] = 1 / chart.inside_top[item * LANES]
            return True
    return False
