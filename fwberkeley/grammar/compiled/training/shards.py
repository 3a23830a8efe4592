"""Cut the treebank into shards that threads can work on alone, and order each shard's nodes in batches.

The cut depends on the trees alone, and shards' counts are added in order, so the grammar is the same for any number
of threads. Within a shard, equal subtrees can be stored once: their inside scores are equal, and expected counts are
linear in outside scores, so those can be summed.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fwberkeley.grammar.compiled.indexing import empty_hash_table, first_with_key
from fwberkeley.grammar.compiled.jit import kernel
from fwberkeley.grammar.compiled.training.floats import LANES
from fwberkeley.grammar.compiled.training.treebank import NO_CHILD, FlatTreebank
from fwberkeley.grammar.tables import Array

# Few shards share more subtrees and fill their batches better. Many keep more cores busy, but each has its counts.
_SHARD_COUNTS = 1, 2, 4, 8, 16, 32
_FEWEST_NODES_IN_A_SHARD = 25_000
# How many nodes of a rule are looked at to fill a batch, which keeps the time linear.
_LOOK_AHEAD = 200


@dataclass(frozen=True)
class Shard:
    """Some trees of the treebank. Its *items* are its leaves, and then each lane of each batch.

    A *batch* is up to eight nodes with the same rule, whose children are in earlier batches. A spare lane has the
    children of the first lane, and no parent.
    """

    leaf_class: Array
    rule: Array  # of each batch
    children: Array  # items, by batch, side and lane
    roots: Array  # items


def shard_bounds(treebank: FlatTreebank) -> list[tuple[int, int]]:
    """Return the first node of each shard, and that of the next. The shards are of about one size."""
    nodes = len(treebank.label)
    count = max(each for each in _SHARD_COUNTS if each == 1 or each * _FEWEST_NODES_IN_A_SHARD <= nodes)
    first_trees = np.unique(np.searchsorted(treebank.roots, np.arange(count) * nodes / count, "right") - 1)
    return list(pairwise([*treebank.roots[first_trees].tolist(), nodes]))


def cut_shard(treebank: FlatTreebank, leaf_class: Array, bounds: tuple[int, int], *, shared: bool) -> Shard:
    """Return the shard between these bounds. With `shared`, equal subtrees are one item."""
    first, last = bounds
    leaf_class = leaf_class[slice(*np.searchsorted(treebank.leaves, bounds))]
    roots = treebank.roots[slice(*np.searchsorted(treebank.roots, bounds))] - first
    rule, right = treebank.rule[first:last], np.maximum(treebank.right[first:last] - first, NO_CHILD)
    nodes = np.arange(len(rule))
    same = _equal_subtrees(rule, right, leaf_class, empty_hash_table(len(rule))) if shared else nodes
    is_kept, is_leaf = same == nodes, rule == NO_CHILD
    same = np.append(same, NO_CHILD)  # where NO_CHILD points
    leaves, inner = np.flatnonzero(is_kept & is_leaf), np.flatnonzero(is_kept & ~is_leaf)

    number = np.full(len(same), NO_CHILD)
    number[inner] = np.arange(len(inner))
    children = np.stack([same[inner + 1], same[right[inner]]], 1)
    batches = _batches(rule[inner], number[children])
    is_filled = batches >= 0
    number[leaves], number[inner[batches[is_filled]]] = np.arange(len(leaves)), len(leaves) + np.flatnonzero(is_filled)
    children = number[children][np.where(is_filled, batches, batches[:, :1])].transpose(0, 2, 1)
    return Shard(
        leaf_class[is_kept[is_leaf]], rule[inner[batches[:, 0]]], children.astype(np.int32), number[same[roots]]
    )


@kernel
def _equal_subtrees(rule: Array, right: Array, leaf_class: Array, table: Array) -> Array:
    """Return for each node the last one that tops an equal subtree."""
    same, keys, leaf = np.empty(len(rule), np.int64), np.empty(len(rule), np.int64), len(leaf_class)
    for node in range(len(rule) - 1, -1, -1):
        if rule[node] == NO_CHILD:
            leaf -= 1
            keys[node] = -1 - leaf_class[leaf]
        else:
            right_subtree = 0 if right[node] == NO_CHILD else same[right[node]]
            keys[node] = (rule[node] * len(rule) + same[node + 1]) * len(rule) + right_subtree
        same[node] = first_with_key(table, keys, node)
    return same


def _batches(rule: Array, children: Array) -> Array:
    """Return a row of nodes for each batch, with -1 in spare lanes.

    Parents must come before their children in the input. A negative child is not a node.
    """
    deepest_first = np.argsort(-_depths(children), kind="stable")
    small_rule = rule.astype(np.min_scalar_type(rule.max()))  # NumPy sorts 16-bit numbers in linear time
    by_rule = deepest_first[np.argsort(small_rule[deepest_first], kind="stable")]
    return _fill_batches(rule, children, deepest_first, by_rule)


@kernel
def _depths(children: Array) -> Array:
    depths = np.zeros(len(children), np.int16)
    for node in range(len(children)):
        for child in (children[node, 0], children[node, 1]):
            if child >= 0:
                depths[child] = max(depths[child], depths[node] + 1)
    return depths


@kernel
def _fill_batches(rule: Array, children: Array, deepest_first: Array, by_rule: Array) -> Array:
    """Form batches greedily: the deepest node left opens one, and takes nodes of its rule whose children are done.

    Any more of them that fill whole batches follow at once, while the rule's weights are in the cache.
    """
    place, is_done = np.empty(len(rule), np.int64), np.zeros(len(rule), np.bool_)
    for index, node in enumerate(by_rule):
        place[node] = index
    lanes, count = np.empty(len(rule) * LANES + _LOOK_AHEAD, np.int32), 0
    for first in deepest_first:
        if is_done[first]:
            continue
        ready = 0
        for node in by_rule[place[first] : place[first] + _LOOK_AHEAD]:
            if rule[node] != rule[first]:
                break
            is_ready = not is_done[node]
            for child in (children[node, 0], children[node, 1]):
                is_ready &= child < 0 or is_done[child]
            lanes[count + ready] = node
            ready += is_ready
        size = max(ready // LANES, 1) * LANES
        for lane in range(size):
            if lane < ready:
                is_done[lanes[count + lane]] = True
            else:
                lanes[count + lane] = -1
        count += size
    return lanes[:count].reshape(-1, LANES)
