"""One grammar, ready to give forests."""

import threading

import numpy as np

from fwberkeley.grammar.compiled.chart.cascade import build_cascade
from fwberkeley.grammar.compiled.chart.forest import NONE, PLACE
from fwberkeley.grammar.compiled.chart.passes import parse_forest
from fwberkeley.grammar.compiled.chart.scratch import new_scratch
from fwberkeley.grammar.compiled.chart.unsplit import build_unsplit
from fwberkeley.grammar.compiled.chart.words import WordScorer
from fwberkeley.grammar.tables import Array, Tables

# The natural logarithm of the posterior that an item needs, chosen on dev data. The first are for the passes with 0, 2,
# 4 and 6 cycles, unless that pass is the last.
_THRESHOLDS, _LAST_THRESHOLD = (-9.0, -8.0, -9.0, -9.0), -7.0


class Search:
    """Safe to call from several threads."""

    def __init__(self, tables: Tables) -> None:
        self._unsplit, self._cascade = build_unsplit(tables), build_cascade(tables)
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
        grammars = self._unsplit, self._cascade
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
