"""Run the coarse-to-fine passes over one sentence, from its words to a forest."""

import threading

import numpy as np

from fwberkeley.grammar.compiled.chart.first_pass import likely_labels
from fwberkeley.grammar.compiled.chart.forest import EDGE, edges_of
from fwberkeley.grammar.compiled.chart.grammars import Cascade, XBarGrammar, build_cascade, build_xbar
from fwberkeley.grammar.compiled.chart.inside_outside import inside_pass, outside_pass
from fwberkeley.grammar.compiled.chart.items import Chart, Scratch, cell_of, first_chart, new_scratch, next_chart
from fwberkeley.grammar.compiled.chart.limits import Limits, no_limits
from fwberkeley.grammar.compiled.chart.squares import LANES
from fwberkeley.grammar.compiled.jit import helper, inner_loop, kernel
from fwberkeley.grammar.compiled.vectors import flush_denormals, restore_denormals
from fwberkeley.grammar.signatures import signature
from fwberkeley.grammar.tables import Array, Tables

# The natural logarithm of the posterior that an item needs, chosen on dev data. The first are for the passes with 0, 2,
# 4 and 6 cycles, unless that pass is the last.
_THRESHOLDS, _LAST_THRESHOLD = (-9.0, -8.0, -9.0, -9.0), -7.0
# An item whose posterior is below this share of its pass's threshold passes no outside score down.
_NEGLIGIBLE = 0.5
# A tag's least score, as a share of the word's best. As in the stock parser, any tag will do if nothing else parses.
_LAST_RESORT = 1e-18


class CoarseToFine:
    """Parses sentences into forests with one grammar. It is safe to call from several threads."""

    def __init__(self, tables: Tables) -> None:
        self._xbar, self._cascade, self._scorer = build_xbar(tables), build_cascade(tables), WordScorer(tables)
        pruning = np.take(_THRESHOLDS, range(len(self._cascade.root)), mode="clip")
        self._thresholds = np.append(pruning, _LAST_THRESHOLD)
        self._local = threading.local()

    def forest(
        self,
        words: tuple[str, ...],
        tag_factors: Array | None,
        allowed: Array | None,
        leniency: float,
        limits: Limits | None = None,
    ) -> Array:
        """Return the edges of the sentence's forest, or no edges if it has no parse.

        `tag_factors[word, label]` multiplies a word's scores, and `leniency` the logarithms of the pruning thresholds.
        `allowed[cell, label]` takes the place of the first pass.
        """
        if not hasattr(self._local, "scratch"):
            self._local.scratch = new_scratch(self._cascade)
        mask = np.empty((0, 0), bool) if allowed is None else np.ascontiguousarray(allowed)
        emissions, thresholds = self._scorer.emissions(words, tag_factors), np.exp(self._thresholds * leniency)
        limits = limits or no_limits(len(words))
        return _parse_forest(self._xbar, self._cascade, emissions, mask, thresholds, limits, self._local.scratch)


@kernel
def _parse_forest(
    xbar: XBarGrammar,
    grammar: Cascade,
    emissions: Array,
    allowed: Array,
    thresholds: Array,
    limits: Limits,
    scratch: Scratch,
) -> Array:
    """Return the edges for words with these scores by substate. Each pass keeps the items above its threshold."""
    setting = flush_denormals()
    if len(allowed) == 0:
        allowed = likely_labels(xbar, emissions, thresholds[0], limits)
    words, edges = _scores_by_lane(grammar, emissions), np.empty(0, EDGE)
    chart = first_chart(grammar, len(emissions), allowed)
    for number, root in enumerate(grammar.root):
        threshold = thresholds[number + 1]
        inside_pass(grammar, chart, words, limits, scratch)
        if not _set_root_outside(chart, root):
            break
        outside_pass(grammar, chart, threshold * _NEGLIGIBLE, limits, scratch)
        if number + 1 < len(grammar.root):
            chart = next_chart(grammar, chart, threshold)
        else:
            edges = edges_of(grammar, chart, threshold, limits, scratch)
    restore_denormals(setting)
    return edges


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


@inner_loop
def _set_root_outside(chart: Chart, root: int) -> bool:
    """Set the root's outside score so that its posterior is 1, and return whether there is a parse."""
    cell = cell_of(0, chart.length, chart.length)
    for item in range(chart.first[cell], chart.first[cell + 1]):
        if chart.symbol[item] == root and chart.inside_top[item * LANES] > 0:
            chart.outside_top[item * LANES] = 1 / chart.inside_top[item * LANES]
            return True
    return False


class WordScorer:
    """Scores words with a grammar's lexicon, an unknown word by its signature."""

    def __init__(self, tables: Tables) -> None:
        self._table = table = tables.words
        self._known = {word: row for row, word in enumerate(table.known)}
        self._signatures = {name: row for row, name in enumerate(table.signatures, len(table.known))}
        self._lexicon = table.priors, table.background, table.starts, table.substates, table.weights
        self._label_of, self._floor = tables.label_of, _LAST_RESORT * tables.is_tag[tables.label_of]
        self._labels = len(tables.labels)

    def emissions(self, words: tuple[str, ...], tag_factors: Array | None = None) -> Array:
        """Return P(word | substate) times any `tag_factors[word, label]`, scaled so that each word's best is 1."""
        rows = np.array([self._row(word, position == 0) for position, word in enumerate(words)])
        factors = np.ones((len(words), self._labels)) if tag_factors is None else tag_factors
        return _emissions(self._lexicon, rows, self._floor, self._label_of, np.ascontiguousarray(factors, np.float32))

    def _row(self, word: str, is_first: bool) -> int:
        if word in self._known:
            return self._known[word]
        name = signature(self._table.signature_scheme, word, is_first, self._known)
        return self._signatures.get(name, len(self._table.priors) - 1)


@kernel
def _emissions(lexicon: tuple[Array, ...], rows: Array, floor: Array, label_of: Array, tag_factors: Array) -> Array:
    priors, background, starts, substates, weights = lexicon
    result, scores = np.empty((len(rows), len(floor)), np.float32), np.empty(len(floor))
    for word, row in enumerate(rows):
        for substate in range(len(scores)):
            scores[substate] = priors[row] * background[substate]
        for entry in range(starts[row], starts[row + 1]):
            scores[substates[entry]] += weights[entry]
        best = scores.max() or 1.0
        for substate in range(len(scores)):
            scores[substate] = max(scores[substate] / best, floor[substate]) * tag_factors[word, label_of[substate]]
        best = scores.max()
        for substate in range(len(scores)):
            result[word, substate] = scores[substate] / best
    return result
