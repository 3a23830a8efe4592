"""The binarised training trees as flat arrays, and their cut into shards that threads can work on alone.

The cut depends on the trees alone, and shards' counts are added in order, so the grammar is the same for any number
of threads. Within a shard, equal subtrees are stored once: their inside scores are equal, and expected counts are
linear in outside scores, so those can be summed.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np

from fwberkeley.grammar.compiled.indexing import number_distinct
from fwberkeley.grammar.compiled.jit import kernel
from fwberkeley.grammar.compiled.training.doubles import LANES
from fwberkeley.grammar.tables import Array

NO_CHILD = -1
# Larger shards share more subtrees; smaller ones keep more cores busy.
_NODES_IN_A_SHARD = 100_000
# How many nodes of a rule are looked at to fill a batch, which keeps the time linear.
_LOOK_AHEAD = 200


@dataclass(frozen=True)
class FlatTreebank:
    """All trees' nodes in pre-order. Labels, rules and words are numbered by first occurrence, as the jar does."""

    labels: list[str]
    rules: Array  # rows of (parent, left, right) labels; a unary rule's right is NO_CHILD
    words: dict[str, int]  # in the order of their numbers
    roots: Array
    label: Array
    rule: Array  # NO_CHILD at a tag
    left: Array
    right: Array
    height: Array
    leaves: Array  # the tags' nodes
    leaf_word: Array
    leaf_is_first: Array  # whether the word opens its sentence


def flatten(trees: Iterable[str]) -> FlatTreebank:
    """Read trees as the jar prints them, in pieces that are either `(LABEL` or a word and the brackets it closes."""
    piece_numbers: dict[str, int] = defaultdict(count().__next__)
    numbered = array("i")
    for text in trees:
        numbered.extend(map(piece_numbers.__getitem__, text.split(" ")))
    labels: dict[str, int] = {}
    words: dict[str, int] = {}
    meanings = []
    for piece in piece_numbers:
        name = piece.strip("()")
        numbers = labels if piece.startswith("(") else words
        meanings.append((numbers.setdefault(name, len(numbers)), piece.count(")")))
    number, closed = np.array(meanings, np.int32)[numbered].T
    right, height, is_root = _link_nodes(np.ascontiguousarray(closed))
    label, roots, leaf_word = number[closed == 0], np.flatnonzero(is_root), number[closed > 0]

    inner, leaves = np.flatnonzero(height > 0), np.flatnonzero(height == 0)
    left = np.where(height > 0, np.arange(1, len(label) + 1, dtype=np.int32), NO_CHILD)
    triples = label[inner], label[inner + 1], np.where(right[inner] > 0, label[right[inner]], NO_CHILD)
    rule_numbers, first = number_distinct(*triples)
    rule = np.full(len(label), NO_CHILD, np.int32)
    rule[inner] = rule_numbers
    is_first = np.zeros(len(leaves), bool)
    is_first[np.searchsorted(leaves, roots)] = True
    rules = np.stack([column[first] for column in triples], 1)
    return FlatTreebank([*labels], rules, words, roots, label, rule, left, right, height, leaves, leaf_word, is_first)


@kernel
def _link_nodes(closed: Array) -> tuple[Array, Array, Array]:
    """Return each node's right child, its height, and whether it is a root.

    `closed` counts the brackets that each piece of the text closes. A piece that closes none opens a node.
    """
    nodes = (closed == 0).sum()
    right, height, is_root = np.full(nodes, NO_CHILD, np.int32), np.zeros(nodes, np.int32), np.zeros(nodes, np.bool_)
    path, depth, node = np.empty(nodes, np.int32), 0, 0
    for closing in closed:
        if closing == 0:
            is_root[node] = depth == 0
            if depth > 0 and path[depth - 1] != node - 1:
                right[path[depth - 1]] = node
            path[depth] = node
            depth, node = depth + 1, node + 1
        for _ in range(closing):
            depth -= 1
            if depth > 0:
                height[path[depth - 1]] = max(height[path[depth - 1]], height[path[depth]] + 1)
    return right, height, is_root


def load_numba() -> None:
    """Call a kernel on no data, so that the half second of a process's first call can overlap with other work."""
    _link_nodes(np.empty(0, np.int32))


@dataclass(frozen=True)
class Shard:
    """Some trees of the treebank. Items are numbered leaves first, then inner nodes by batch, then a dummy child."""

    leaf_class: Array
    rule: Array
    left: Array
    right: Array
    roots: Array
    batches: Array  # each batch's first inner node, and then the number of inner nodes


def cut_into_shards(treebank: FlatTreebank, leaf_class: Array, *, shared: bool) -> list[Shard]:
    """Cut the treebank into an even number of shards of about one size. With `shared`, equal subtrees are one item."""
    nodes = len(treebank.label)
    count = 2 * -(-nodes // (2 * _NODES_IN_A_SHARD))
    first_trees = np.unique(np.searchsorted(treebank.roots, np.arange(count) * nodes / count, "right") - 1)
    bounds = [*treebank.roots[first_trees], nodes]
    return [_shard(treebank, leaf_class, first, last, shared) for first, last in pairwise(bounds)]


def _shard(treebank: FlatTreebank, leaf_class: Array, first: int, last: int, shared: bool) -> Shard:
    def distinct(*columns: Array) -> tuple[Array, Array]:
        return number_distinct(*columns) if shared else (np.arange(len(columns[0])),) * 2

    height, rule = treebank.height[first:last], treebank.rule[first:last]
    item = np.full(last - first + 1, NO_CHILD)  # the extra place is where NO_CHILD points
    left, right = (np.maximum(side[first:last] - first, NO_CHILD) for side in (treebank.left, treebank.right))
    leaf_class = leaf_class[slice(*np.searchsorted(treebank.leaves, [first, last]))]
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
    order, batches = _order_in_batches(rule[inner], np.stack([item[left[inner]], item[right[inner]]], 1) - leaves)
    inner, item = inner[order], np.concatenate([np.arange(leaves), leaves + np.argsort(order), [NO_CHILD]])[item]
    return Shard(leaf_class, rule[inner], item[left[inner]], item[right[inner]], item[roots], batches)


def _order_in_batches(rule: Array, children: Array) -> tuple[Array, Array]:
    """Order the nodes so that children come first, and nodes with the same rule fill the lanes of a batch.

    Return the nodes in that order, and where each batch begins, followed by the number of nodes. Children must already
    come first in the input. A negative child is not a node.
    """
    deepest_first = np.argsort(-_depths(children), kind="stable")
    by_rule = deepest_first[np.argsort(rule[deepest_first], kind="stable")]
    return _fill_batches(rule, children, deepest_first, by_rule, np.argsort(by_rule))


@kernel
def _depths(children: Array) -> Array:
    depths = np.zeros(len(children), np.int64)
    for node in range(len(children) - 1, -1, -1):
        for child in children[node]:
            if child >= 0:
                depths[child] = max(depths[child], depths[node] + 1)
    return depths


@kernel
def _fill_batches(
    rule: Array, children: Array, deepest_first: Array, by_rule: Array, place: Array
) -> tuple[Array, Array]:
    """Form batches greedily: the deepest node left opens one, and takes nodes of its rule whose children are done."""
    order, starts = np.empty(len(rule), np.int64), np.zeros(len(rule) + 1, np.int64)
    batch_of, batches, placed = np.full(len(rule), len(rule)), 0, 0
    for first in deepest_first:
        if batch_of[first] < batches:
            continue
        for node in by_rule[place[first] : place[first] + _LOOK_AHEAD]:
            if rule[node] != rule[first] or placed - starts[batches] == LANES:
                break
            is_ready = batch_of[node] > batches
            for child in children[node]:
                is_ready &= child < 0 or batch_of[child] < batches
            if is_ready:
                order[placed], batch_of[node] = node, batches
                placed += 1
        batches += 1
        starts[batches] = placed
    return order, starts[: batches + 1]
