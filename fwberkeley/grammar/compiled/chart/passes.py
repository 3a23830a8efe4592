"""Run the coarse-to-fine passes over one sentence, from its words to a forest."""

import threading
from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart import items
from fwberkeley.grammar.compiled.chart.first_pass import likely_labels
from fwberkeley.grammar.compiled.chart.forest import EDGE, edges_of
from fwberkeley.grammar.compiled.chart.grammars import NONE, Cascade, XBarGrammar, build_cascade, build_xbar
from fwberkeley.grammar.compiled.chart.inside_outside import inside_pass, outside_pass
from fwberkeley.grammar.compiled.chart.items import Chart, Scratch
from fwberkeley.grammar.compiled.chart.lexicon import Emissions
from fwberkeley.grammar.compiled.chart.limits import Limits, no_limits
from fwberkeley.grammar.compiled.chart.squares import LANES
from fwberkeley.grammar.compiled.chart.viterbi import best_derivation
from fwberkeley.grammar.compiled.jit import helper, kernel
from fwberkeley.grammar.compiled.vectors import flush_denormals, restore_denormals
from fwberkeley.grammar.tables import Array, Tables

# The natural logarithm of the posterior that an item needs, chosen on dev data. The first are for the passes with 0, 2,
# 4 and 6 cycles, unless that pass is the last.
_THRESHOLDS, _LAST_THRESHOLD = (-9.0, -8.0, -9.0, -9.0), -7.0
# An item whose posterior is below this share of its pass's threshold passes no outside score down.
_NEGLIGIBLE = 0.5


class Forest(NamedTuple):
    """A sentence's edges, of which it has none if it has no parse, and the log probability of all their trees."""

    edges: Array
    log_likelihood: float


class CoarseToFine:
    """Parses sentences into forests with one grammar. It is safe to call from several threads.

    With `viterbi`, a forest holds only the best derivation.
    """

    def __init__(self, tables: Tables, *, viterbi: bool = False) -> None:
        self._xbar, self._cascade, self._viterbi = build_xbar(tables), build_cascade(tables), viterbi
        pruning = np.take(_THRESHOLDS, range(len(self._cascade.root)), mode="clip")
        self._thresholds = np.append(pruning, _LAST_THRESHOLD)
        self._local = threading.local()

    def forest(
        self, emissions: Emissions, allowed: Array | None, leniency: float, limits: Limits | None = None
    ) -> Forest:
        """Return the forest of the words that have these scores.

        `allowed[cell, label]` takes the place of the first pass. `leniency` multiplies the thresholds' logarithms.
        """
        if not hasattr(self._local, "scratch"):
            self._local.scratch = items.new_scratch(self._cascade)
        grammar, scratch, thresholds = self._cascade, self._local.scratch, np.exp(self._thresholds * leniency)
        mask = np.empty((0, 0), bool) if allowed is None else np.ascontiguousarray(allowed)
        limits = limits or no_limits(len(emissions.scores))
        chart, log_inside = _last_chart(self._xbar, grammar, emissions.scores, mask, thresholds, limits, scratch)
        if log_inside == -np.inf:
            edges = np.empty(0, EDGE)
        elif self._viterbi:
            edges, log_inside = best_derivation(grammar, chart, thresholds[-1], scratch)
        else:
            edges = edges_of(grammar, chart, thresholds[-1], limits, scratch)
        return Forest(edges, log_inside + emissions.log_scale)


@kernel
def _last_chart(
    xbar: XBarGrammar,
    grammar: Cascade,
    emissions: Array,
    allowed: Array,
    thresholds: Array,
    limits: Limits,
    scratch: Scratch,
) -> tuple[Chart, float]:
    """Return the last pass's chart, and the log of its root's score. Each pass keeps the items above its threshold."""
    setting = flush_denormals()
    if len(allowed) == 0:
        allowed = likely_labels(xbar, emissions, thresholds[0], limits)
    words, log_inside = _scores_by_lane(grammar, emissions), -np.inf
    chart = items.first_chart(grammar, len(emissions), allowed)
    for number, root in enumerate(grammar.root):
        threshold = thresholds[number + 1]
        inside_pass(grammar, chart, words, limits, scratch)
        lane = items.root_lane(chart, root)
        if lane == NONE:
            break
        chart.outside_top[lane] = 1 / chart.inside_top[lane]  # so that its posterior is 1
        outside_pass(grammar, chart, threshold * _NEGLIGIBLE, limits, scratch)
        if number + 1 < len(grammar.root):
            chart = items.next_chart(grammar, chart, threshold)
        else:
            log_inside = items.unscaled_log(chart, np.float64(chart.inside_top[lane]))
    restore_denormals(setting)
    return chart, log_inside


@helper
def _scores_by_lane(grammar: Cascade, emissions: Array) -> Array:
    """Project each word's scores from substates onto the lanes of all passes."""
    result = np.zeros((len(emissions), len(grammar.label) * LANES), np.float32)
    for word in range(len(emissions)):
        for substate in range(emissions.shape[1]):
            if emissions[word, substate] > 0:
                for number in range(len(grammar.root)):
                    lane = grammar.lane_of[number, substate]
                    result[word, lane] += grammar.share[number, substate] * emissions[word, substate]
    return result
