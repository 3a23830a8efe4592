"""Expectation over all shards, on a pool of threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from fwberkeley.grammar.compiled.indexing import runs, starts_of
from fwberkeley.grammar.compiled.training import kernels
from fwberkeley.grammar.compiled.training.lexicon import Lexicon, LexiconLayout, WordClasses
from fwberkeley.grammar.compiled.training.rules import Rules
from fwberkeley.grammar.compiled.training.shards import Chart, cut
from fwberkeley.grammar.compiled.training.treebank import FlatTreebank
from fwberkeley.grammar.tables import Array

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Expectation:
    rule_counts: Array
    lexicon: Lexicon


class Estimator:
    def __init__(self, treebank: FlatTreebank, classes: WordClasses, threads: int) -> None:
        self._shared = cut(treebank, classes, shared=True)
        # The loss from a merge is not linear in outside scores, so it needs every node by itself.
        self._unshared = cut(treebank, classes, shared=False)
        self._pool, self._threads = ThreadPoolExecutor(threads), threads
        self._charts: list[Chart] = []
        self._layout: LexiconLayout | None = None

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def expect(self, rules: Rules, lexicon: Lexicon, emissions: Array) -> Expectation:
        def count(chart: Chart) -> tuple[Array, Array]:
            scores = chart.score(rules, emissions)
            return scores.uses, chart.word_counts(scores, len(emissions))

        results = self._in_order(count, self.charts_for(rules, lexicon.layout))
        uses, words = next(results)
        for more_uses, more_words in results:
            uses += more_uses
            words += more_words
        uses *= rules.weights
        return Expectation(uses, Lexicon(lexicon.layout, words))

    def merge_evidence(self, rules: Rules, lexicon: Lexicon, emissions: Array) -> tuple[Array, Array]:
        """Each substate's share of its label, and the loss from merging each even substate with the next."""
        substates = int(rules.substates.sum())

        def count(chart: Chart) -> Array:
            scores = chart.score(rules, emissions)
            cell_substates = runs(chart.cells[:, 2], chart.cells[:, 1])
            return np.bincount(cell_substates, scores.inside * scores.outside, substates)

        counts = np.sum(list(self._in_order(count, self.charts_for(rules, lexicon.layout))), 0)
        shares = counts / np.repeat(np.add.reduceat(counts, starts_of(rules.substates)[:-1]), rules.substates)

        def lose(chart: Chart) -> Array:
            scores, losses = chart.score(rules, emissions), np.zeros(substates)
            kernels.add_merge_losses(chart.cells, scores.inside, scores.outside, shares, losses)
            return losses

        charts = (Chart(shard, rules, lexicon.layout) for shard in self._unshared)
        return shares, np.sum(list(self._in_order(lose, charts)), 0)

    def charts_for(self, rules: Rules, layout: LexiconLayout) -> list[Chart]:
        if layout is not self._layout:
            self._charts, self._layout = [Chart(shard, rules, layout) for shard in self._shared], layout
        return self._charts

    def _in_order(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Like `map`, but only a few results, each the size of the grammar, exist at a time."""
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(self._pool.submit(function, item))
            if len(pending) > self._threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
