"""Run the passes over one sentence."""

import threading

import numpy as np

from fwberkeley.grammar.compiled.chart.first_pass import likely_labels
from fwberkeley.grammar.compiled.chart.forest import EDGE, NONE, PLACE, edges_of
from fwberkeley.grammar.compiled.chart.grammars import Cascade, XBarGrammar, build_cascade, build_xbar
from fwberkeley.grammar.compiled.chart.inside import forget_cells, inside_pass, room_for_pairs
from fwberkeley.grammar.compiled.chart.items import Chart, Scratch, cell_of, first_chart, new_scratch, next_chart
from fwberkeley.grammar.compiled.chart.outside import outside_pass
from fwberkeley.grammar.compiled.chart.scaling import flush_denormals, restore_denormals
from fwberkeley.grammar.compiled.chart.squares import LANES
from fwberkeley.grammar.compiled.chart.words import WordScorer
from fwberkeley.grammar.compiled.jit import helper, inner_loop, kernel
from fwberkeley.grammar.tables import Array, Tables

# Next to a pass's threshold, what is too little to be worth passing down.
_NEGLIGIBLE = 0.5


@kernel
def parse_forest(
    xbar: XBarGrammar, grammar: Cascade, emissions: Array, allowed: Array, thresholds: Array, scratch: Scratch
) -> Array:
    """The edges, or none if there is no parse.

    `emissions` has each word's score for each substate, and `thresholds` the posterior that an item needs to survive
    each pass. If `allowed[cell, label]` has any rows, it takes the place of the first pass.
    """
    setting = flush_denormals()
    if len(allowed) == 0:
        allowed = likely_labels(xbar, emissions, thresholds[0])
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


# The natural logarithm of the posterior that an item needs, chosen on dev data. The first are for the passes with 0, 2,
# 4 and 6 cycles, unless that pass is the last.
_THRESHOLDS, _LAST_THRESHOLD = (-9.0, -8.0, -9.0, -9.0), -7.0


class CoarseToFine:
    """Safe to call from several threads."""

    def __init__(self, tables: Tables) -> None:
        self._xbar, self._cascade = build_xbar(tables), build_cascade(tables)
        self._label_of, self._scorer = tables.label_of, WordScorer(tables)
        pruning = np.take(_THRESHOLDS, range(len(self._cascade.root)), mode="clip")
        self._thresholds = np.append(pruning, _LAST_THRESHOLD)
        self._local = threading.local()

    def forest(
        self, words: tuple[str, ...], tag_factors: Array | None, allowed: Array | None, leniency: float
    ) -> Array:
        """The edges. `tag_factors[word, label]` multiplies a word's scores, and `leniency` the thresholds' logarithms.

        `allowed[cell, label]` takes the place of the first pass.
        """
        emissions = self._scorer.emissions(words)
        if tag_factors is not None:
            emissions *= tag_factors[:, self._label_of]
            emissions /= emissions.max(1, keepdims=True)
        if allowed is None:
            allowed = np.empty((0, 0), bool)
        if not hasattr(self._local, "scratch"):
            self._local.scratch = new_scratch(self._cascade)
        thresholds = np.exp(self._thresholds * leniency)
        grammars = self._xbar, self._cascade
        return parse_forest(*grammars, emissions.astype(np.float32), allowed, thresholds, self._local.scratch)


def product_of(forests: list[Array]) -> Array:
    """The edges that all have, with the geometric mean of their posteriors (Petrov 2010)."""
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
