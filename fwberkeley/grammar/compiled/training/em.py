"""The E step of EM: inside-outside over each shard of the treebank, on several threads."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fwberkeley.grammar.compiled.indexing import starts_of
from fwberkeley.grammar.compiled.training import kernels
from fwberkeley.grammar.compiled.training.floats import LANES
from fwberkeley.grammar.compiled.training.lexicon import Lexicon, LexiconLayout, WordClasses
from fwberkeley.grammar.compiled.training.rules import Rules
from fwberkeley.grammar.compiled.training.shards import Shard, cut_shard, shard_bounds
from fwberkeley.grammar.compiled.training.treebank import FlatTreebank
from fwberkeley.grammar.tables import Array
from fwberkeley.workers.threads import CoreShare

# The shards' counts are added up in pieces of this many weights, which stay in a core's cache meanwhile.
_WEIGHTS_IN_A_PIECE = 1 << 15


class ShardChart:
    """The layout of a shard's scores under one grammar, with a place for each slot of each item."""

    def __init__(self, shard: Shard, rule_labels: Array, layout: LexiconLayout) -> None:
        leaves, self._substates = len(shard.leaf_class), layout.substates
        parents = np.repeat(rule_labels[shard.rule, 0].astype(np.int32), LANES)
        self._labels = np.concatenate([layout.classes.tag[shard.leaf_class], parents])
        strides = self._substates.strides[self._labels]
        self._starts = starts = starts_of(strides).astype(np.uint32)
        self.size, self._roots = int(starts[-1]), starts[shard.roots]
        self._leaves = np.stack([starts[:leaves], layout.starts[shard.leaf_class], strides[:leaves]], 1)
        children = starts[shard.children.reshape(-1, 2 * LANES)]
        self._batches = np.column_stack([shard.rule.astype(np.uint32), starts[leaves:-1:LANES], children])

    def score(self, weights: kernels.Weights, chart: Array, uses: Array) -> None:
        """Run `inside_outside` over the shard. `chart` has two rows of `size` numbers."""
        kernels.inside_outside(self._leaves, self._batches, self._roots, weights, chart, uses)

    def items(self) -> Array:
        """Return a row for each item: where its scores begin, its number of substates, and its first slot."""
        substates = self._substates
        return np.stack([self._starts[:-1], substates.sizes[self._labels], substates.first_slots[self._labels]], 1)


def _weights(rules: Rules, emissions: Array) -> kernels.Weights:
    live = kernels.find_live_rows(rules.table, rules.weights, rules.substates.strides.max())
    return kernels.Weights(rules.table, rules.pairs, np.concatenate([rules.weights, emissions]), *live)


class _Buffer:
    """Memory that is used again. Fresh memory would cost a page fault for every few dozen nodes, at every iteration."""

    def __init__(self) -> None:
        self._numbers = np.empty(0, np.float32)

    def shaped(self, rows: int, columns: int) -> Array:
        if len(self._numbers) < rows * columns:
            self._numbers = np.empty(rows * columns * 9 // 8, np.float32)
        return self._numbers[: rows * columns].reshape(rows, columns)


class EStep:
    """Sums expectations over a treebank's shards, always in the same order, so that threads change no result."""

    def __init__(self, treebank: FlatTreebank, classes: WordClasses, threads: CoreShare) -> None:
        self._threads, self._helpers = threads, ThreadPoolExecutor(threads.most)
        self._chart_buffers, self._uses = [_Buffer() for _ in range(threads.most)], _Buffer()
        bounds, cut = shard_bounds(treebank), partial(cut_shard, treebank, classes.of_leaf)
        self._shared = self._map(lambda number, _: cut(bounds[number], shared=True), len(bounds))
        # The loss from a merge is not linear in outside scores, so it needs every node by itself.
        self._unshared = self._map(lambda number, _: cut(bounds[number], shared=False), len(bounds))
        self._charts: list[ShardChart] = []
        self._layout: LexiconLayout | None = None

    def expected_counts(self, rules: Rules, lexicon: Lexicon, emissions: Array) -> tuple[Rules, Lexicon]:
        """Return the rules and the lexicon with expected counts in place of their weights."""
        layout, shards = lexicon.layout, len(self._shared)
        if layout is not self._layout:  # the substates have changed
            self._charts = self._map(lambda number, _: ShardChart(self._shared[number], rules.labels, layout), shards)
            self._layout = layout
        weights = _weights(rules, emissions)
        counts, uses = weights.values, self._uses.shaped(shards, len(weights.values))

        def count(number: int, buffer: _Buffer) -> None:
            chart = self._charts[number]
            chart.score(weights, buffer.shaped(2, chart.size), uses[number])

        def add_up(number: int, _: _Buffer) -> None:
            piece = slice(number * _WEIGHTS_IN_A_PIECE, (number + 1) * _WEIGHTS_IN_A_PIECE)
            counts[piece] *= uses[:, piece].sum(0)

        self._map(count, shards)
        self._map(add_up, -(-len(counts) // _WEIGHTS_IN_A_PIECE))
        return replace(rules, weights=counts[: len(rules.weights)]), Lexicon(layout, counts[len(rules.weights) :])

    def merge_losses(self, rules: Rules, lexicon: Lexicon, emissions: Array) -> tuple[Array, Array]:
        """Return each slot's share of its pair, and at each pair's first slot the likelihood that merging it loses."""
        counts = sum(each.by_slot().astype(float) for each in self.expected_counts(rules, lexicon, emissions))
        pair_counts = np.repeat(np.reshape(counts, (-1, 2)).sum(1), 2)
        shares = np.divide(counts, pair_counts, out=np.full(len(pair_counts), 0.5), where=pair_counts > 0)
        weights = _weights(rules, emissions)
        uses = self._uses.shaped(len(self._unshared), len(weights.values))

        def loss(number: int, buffer: _Buffer) -> Array:
            chart, losses = ShardChart(self._unshared[number], rules.labels, lexicon.layout), np.zeros(len(shares))
            scores = buffer.shaped(2, chart.size)
            chart.score(weights, scores, uses[number])
            kernels.add_merge_losses(chart.items(), scores, shares, losses)
            return losses

        return shares, np.sum(self._map(loss, len(self._unshared)), 0)

    def _map(self, function: Callable[[int, _Buffer], Any], count: int) -> list[Any]:
        """Return `function(number, buffer)` for each number below `count`. Each thread has a buffer of its own.

        A task can take less than a millisecond. So the threads stay, and this one works too.
        """
        results, numbers = [None] * count, iter(range(count))

        def work(buffer: _Buffer) -> None:
            for number in numbers:
                results[number] = function(number, buffer)

        own, *others = self._chart_buffers[: min(self._threads.now(), count)]
        helping = [self._helpers.submit(work, buffer) for buffer in others]
        try:
            work(own)
        finally:
            deque(numbers, 0)  # after an error or Ctrl-C, the helpers start nothing more
        for helper in helping:
            helper.result()
        return results
