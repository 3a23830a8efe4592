"""The E step of EM: inside-outside over each shard of the treebank, on several threads."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from fwberkeley.grammar.compiled.indexing import runs, starts_of
from fwberkeley.grammar.compiled.training import kernels
from fwberkeley.grammar.compiled.training.doubles import LANES
from fwberkeley.grammar.compiled.training.lexicon import Lexicon, LexiconLayout, WordClasses
from fwberkeley.grammar.compiled.training.rules import Rules
from fwberkeley.grammar.compiled.training.treebank import FlatTreebank, Shard, cut_into_shards
from fwberkeley.grammar.compiled.vectors import aligned_zeros
from fwberkeley.grammar.tables import Array
from fwberkeley.workers.threads import CoreShare, map_on_threads

Result = TypeVar("Result")


class ShardScores(NamedTuple):
    """One shard's inside and outside scores, each node's scaling factor, and each rule weight's gradient."""

    inside: Array
    outside: Array
    scales: Array
    uses: Array  # times the weights, these are the expected rule counts


class ShardChart:
    """The layout of a shard's scores under one grammar, with a place for each substate of each item."""

    def __init__(self, shard: Shard, rules: Rules, layout: LexiconLayout) -> None:
        labels = np.concatenate([layout.classes.tag[shard.leaf_class], rules.labels[shard.rule, 0]])
        sizes = rules.substates[labels]
        starts, leaves = starts_of(sizes), len(shard.leaf_class)
        self.size = int(starts[-1])
        self.buffer_size = 2 * (self.size + 2 * LANES)
        # NO_CHILD indexes the dummy right child. It is moved clear of what the kernels write past the last node.
        starts[-1] += LANES
        columns = shard.rule, starts[leaves:-1], starts[shard.left], starts[shard.right]
        self.nodes, self.batches = np.stack(columns, 1).astype(np.uint32), shard.batches
        self.cells = np.stack([starts[:-1], sizes, layout.first_substate[labels]], 1).astype(np.int32)
        self.leaf_cells = runs(layout.starts[shard.leaf_class], sizes[:leaves]).astype(np.int32)
        self.roots = starts[shard.roots]

    def score(self, rules: Rules, emissions: Array, buffer: Array) -> ShardScores:
        """Run inside-outside over the shard. The scores are written to `buffer`, which needs `buffer_size` numbers."""
        inside, outside = buffer[: self.buffer_size].reshape(2, -1)
        outside[:] = 0
        inside[: len(self.leaf_cells)], inside[-LANES] = emissions[self.leaf_cells], 1
        scales, uses = np.empty(len(self.nodes)), aligned_zeros(len(rules.weights), np.float64)
        arguments = self.nodes, self.batches, (rules.table, rules.pairs, rules.weights)
        kernels.inside_pass(*arguments, inside, scales)
        np.add.at(outside, self.roots, 1.0)
        kernels.outside_pass(*arguments, inside, scales, outside, uses)
        return ShardScores(inside[: self.size], outside[: self.size], scales, uses)


class EStep:
    """Sums expectations over a treebank's shards, always in the same order, so that threads change no result."""

    def __init__(self, treebank: FlatTreebank, classes: WordClasses, threads: CoreShare) -> None:
        self._shared = cut_into_shards(treebank, classes.of_leaf, shared=True)
        # The loss from a merge is not linear in outside scores, so it needs every node by itself.
        self._unshared = cut_into_shards(treebank, classes.of_leaf, shared=False)
        # Fresh memory would cost a page fault for every few dozen nodes, at every iteration.
        self._threads, self._idle_buffers = threads, [np.empty(0)] * threads.most
        self._charts: list[ShardChart] = []
        self._layout: LexiconLayout | None = None

    def expected_counts(self, rules: Rules, lexicon: Lexicon, emissions: Array) -> tuple[Array, Lexicon]:
        """Return the expected count of each rule weight, and a lexicon with the expected counts of words."""

        def count(chart: ShardChart, scores: ShardScores) -> tuple[Array, Array]:
            leaves = slice(len(chart.leaf_cells))
            posteriors = scores.inside[leaves] * scores.outside[leaves]
            return scores.uses, np.bincount(chart.leaf_cells, posteriors, len(emissions))

        results = self._map_scored(count, self.charts_for(rules, lexicon.layout), rules, emissions)
        uses, words = next(results)
        for more_uses, more_words in results:
            uses += more_uses
            words += more_words
        uses *= rules.weights
        return uses, Lexicon(lexicon.layout, words)

    def merge_losses(self, rules: Rules, lexicon: Lexicon, emissions: Array) -> tuple[Array, Array]:
        """Return each substate's share of its label, and the likelihood lost by merging each even one with the next."""
        substates = int(rules.substates.sum())

        def count(chart: ShardChart, scores: ShardScores) -> Array:
            cell_substates = runs(chart.cells[:, 2], chart.cells[:, 1])
            return np.bincount(cell_substates, scores.inside * scores.outside, substates)

        counts = np.sum(list(self._map_scored(count, self.charts_for(rules, lexicon.layout), rules, emissions)), 0)
        shares = counts / np.repeat(np.add.reduceat(counts, starts_of(rules.substates)[:-1]), rules.substates)

        def loss(chart: ShardChart, scores: ShardScores) -> Array:
            losses = np.zeros(substates)
            kernels.add_merge_losses(chart.cells, scores.inside, scores.outside, shares, losses)
            return losses

        charts = (ShardChart(shard, rules, lexicon.layout) for shard in self._unshared)
        return shares, np.sum(list(self._map_scored(loss, charts, rules, emissions)), 0)

    def charts_for(self, rules: Rules, layout: LexiconLayout) -> list[ShardChart]:
        """Return a chart for each shard. They are laid out anew only when the substates have changed."""
        if layout is not self._layout:
            self._charts, self._layout = [ShardChart(shard, rules, layout) for shard in self._shared], layout
        return self._charts

    def _map_scored(
        self,
        summarise: Callable[[ShardChart, ShardScores], Result],
        charts: Iterable[ShardChart],
        rules: Rules,
        emissions: Array,
    ) -> Iterator[Result]:
        """Score the charts on several threads, and yield `summarise(chart, scores)` for each in order."""

        def work(chart: ShardChart) -> Result:
            buffer = self._idle_buffers.pop()
            try:
                if len(buffer) < chart.buffer_size:
                    buffer = np.empty(chart.buffer_size)
                return summarise(chart, chart.score(rules, emissions, buffer))
            finally:
                self._idle_buffers.append(buffer)

        return map_on_threads(work, charts, self._threads)
