"""The binarised training trees as flat arrays."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from fwberkeley.grammar.compiled.indexing import number_distinct
from fwberkeley.grammar.compiled.jit import kernel
from fwberkeley.grammar.tables import Array

NO_CHILD = -1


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
