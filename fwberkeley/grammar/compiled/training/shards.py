"""Cut the treebank into shards that threads can work on alone.

The cut depends on the trees alone, and shards' counts are added in order, so the grammar is the same for any number
of threads. Within a shard, equal subtrees are stored once: their inside scores are equal, and expected counts are
linear in outside scores, so those can be summed.
"""

import threading
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fwberkeley.grammar.compiled.indexing import number_distinct, runs, starts_of
from fwberkeley.grammar.compiled.training import kernels
from fwberkeley.grammar.compiled.training.batches import schedule
from fwberkeley.grammar.compiled.training.doubles import LANES
from fwberkeley.grammar.compiled.training.lexicon import LexiconLayout, WordClasses
from fwberkeley.grammar.compiled.training.rules import Rules
from fwberkeley.grammar.compiled.training.treebank import NO_CHILD, FlatTreebank
from fwberkeley.grammar.compiled.vectors import aligned_zeros
from fwberkeley.grammar.tables import Array

# Larger shards share more subtrees; smaller ones keep more cores busy.
_NODES_IN_A_SHARD = 100_000
_of_this_thread = threading.local()


@dataclass(frozen=True)
class Shard:
    """Items are numbered leaves first, then inner nodes batch by batch, then the dummy right child."""

    leaf_class: Array
    rule: Array
    left: Array
    right: Array
    roots: Array
    batches: Array  # the first inner node of each, and last their total


def cut(treebank: FlatTreebank, classes: WordClasses, *, shared: bool) -> list[Shard]:
    nodes = len(treebank.label)
    count = 2 * -(-nodes // (2 * _NODES_IN_A_SHARD))
    first_trees = np.unique(np.searchsorted(treebank.roots, np.arange(count) * nodes / count, "right") - 1)
    bounds = [*treebank.roots[first_trees], nodes]
    return [_shard(treebank, classes, first, last, shared) for first, last in pairwise(bounds)]


def _shard(treebank: FlatTreebank, classes: WordClasses, first: int, last: int, shared: bool) -> Shard:
    def distinct(*columns: Array) -> tuple[Array, Array]:
        return number_distinct(*columns) if shared else (np.arange(len(columns[0])),) * 2

    height, rule = treebank.height[first:last], treebank.rule[first:last]
    item = np.full(last - first + 1, NO_CHILD)  # the extra place is where NO_CHILD points
    left, right = (np.maximum(side[first:last] - first, NO_CHILD) for side in (treebank.left, treebank.right))
    leaf_class = classes.of_leaf[slice(*np.searchsorted(treebank.leaves, [first, last]))]
    item[np.flatnonzero(height == 0)], kept = distinct(leaf_class)
    leaf_class, items, levels = leaf_class[kept], len(kept), []
    order = np.lexsort([rule, height])
    for level in np.split(order, np.flatnonzero(np.diff(height[order])) + 1)[1:]:
        numbers, kept = distinct(rule[level], item[left[level]], item[right[level]])
        item[level] = items + numbers
        items += len(kept)
        levels.append(level[kept])
    inner = np.concatenate(levels)
    roots = treebank.roots[slice(*np.searchsorted(treebank.roots, [first, last]))] - first
    leaves = len(leaf_class)
    order, batches = schedule(rule[inner], np.stack([item[left[inner]], item[right[inner]]], 1) - leaves)
    inner, item = inner[order], np.concatenate([np.arange(leaves), leaves + np.argsort(order), [NO_CHILD]])[item]
    return Shard(leaf_class, rule[inner], item[left[inner]], item[right[inner]], item[roots], batches)


@dataclass(frozen=True)
class Scores:
    """One shard's inside and outside scores, and how much each rule weight was used."""

    inside: Array
    outside: Array
    scales: Array
    uses: Array


class Chart:
    """A shard with a place for each substate of each item."""

    def __init__(self, shard: Shard, rules: Rules, layout: LexiconLayout) -> None:
        labels = np.concatenate([layout.classes.tag[shard.leaf_class], rules.labels[shard.rule, 0]])
        sizes = rules.substates[labels]
        starts, leaves = starts_of(sizes), len(shard.leaf_class)
        # The dummy is what NO_CHILD indexes. It stands clear of the kernels' spill past the last node.
        self.size = int(starts[-1])
        starts[-1] += LANES
        columns = shard.rule, starts[leaves:-1], starts[shard.left], starts[shard.right]
        self.nodes, self.batches = np.stack(columns, 1).astype(np.uint32), shard.batches
        self.cells = np.stack([starts[:-1], sizes, layout.first_substate[labels]], 1).astype(np.int32)
        self.leaf_cells = runs(layout.starts[shard.leaf_class], sizes[:leaves]).astype(np.int32)
        self.roots = starts[shard.roots]

    def score(self, rules: Rules, emissions: Array) -> Scores:
        """The inside and outside scores last until this thread's next call."""
        inside, outside = _room(2 * (self.size + 2 * LANES)).reshape(2, -1)
        outside[:] = 0
        inside[: len(self.leaf_cells)], inside[-LANES] = emissions[self.leaf_cells], 1
        scales, uses = np.empty(len(self.nodes)), aligned_zeros(len(rules.weights), np.float64)
        grammar = self.nodes, self.batches, rules.table, rules.pairs, rules.weights
        kernels.inside_pass(*grammar, inside, scales)
        np.add.at(outside, self.roots, 1.0)
        kernels.outside_pass(*grammar, inside, scales, outside, uses)
        return Scores(inside[: self.size], outside[: self.size], scales, uses)

    def word_counts(self, scores: Scores, cells: int) -> Array:
        leaves = slice(len(self.leaf_cells))
        return np.bincount(self.leaf_cells, scores.inside[leaves] * scores.outside[leaves], cells)


def _room(size: int) -> Array:
    """Fresh memory would cost a page fault for every few dozen nodes, at every step."""
    if len(getattr(_of_this_thread, "room", ())) < size:
        _of_this_thread.room = np.empty(size)
    return _of_this_thread.room[:size]
