"""Cut the treebank into shards that threads can work on alone.

The cut depends on the trees alone, and shards' counts are added in order, so the grammar is the same for any number
of threads. Within a shard, equal subtrees are stored once: their inside scores are equal, and expected counts are
linear in outside scores, so those can be summed.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fwberkeley.grammar.compiled import kernels
from fwberkeley.grammar.compiled.lexicon import LexiconLayout, WordClasses
from fwberkeley.grammar.compiled.rules import Rules
from fwberkeley.grammar.compiled.simd import LANES
from fwberkeley.grammar.compiled.treebank import NO_CHILD, Array, FlatTreebank, number_distinct, runs, starts_of

# Larger shards share more subtrees; smaller ones keep more cores busy.
_NODES_IN_A_SHARD = 100_000


@dataclass(frozen=True)
class Shard:
    """Items are numbered leaves first, then inner nodes by height and rule, then the dummy right child."""

    leaf_class: Array
    rule: Array
    left: Array
    right: Array
    roots: Array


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
    return Shard(leaf_class, rule[inner], item[left[inner]], item[right[inner]], item[roots])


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
        # `starts` ends with the first free cell, which becomes the dummy's and is what NO_CHILD indexes.
        columns = shard.rule, starts[leaves:-1], starts[shard.left], starts[shard.right]
        self.nodes = np.stack(columns, 1).astype(np.int32)
        self.cells = np.stack([starts[:-1], sizes, layout.first_substate[labels]], 1).astype(np.int32)
        self.leaf_cells = runs(layout.starts[shard.leaf_class], sizes[:leaves]).astype(np.int32)
        self.roots, self.size = starts[shard.roots], int(starts[-1]) + 1

    def score(self, rules: Rules, emissions: Array) -> Scores:
        inside, outside = np.empty(self.size), np.zeros(self.size)
        inside[: len(self.leaf_cells)], inside[-1] = emissions[self.leaf_cells], 1
        scales, uses = np.empty(len(self.nodes)), np.zeros_like(rules.weights)
        grammar = self.nodes, rules.table, rules.pairs, rules.weights
        kernels.inside_pass(*grammar, inside, scales, np.empty(rules.table[:, 1].max() * LANES))
        np.add.at(outside, self.roots, 1.0)
        kernels.outside_pass(*grammar, inside, scales, outside, uses)
        return Scores(inside, outside, scales, uses)

    def word_counts(self, scores: Scores, cells: int) -> Array:
        leaves = slice(len(self.leaf_cells))
        return np.bincount(self.leaf_cells, scores.inside[leaves] * scores.outside[leaves], cells)
