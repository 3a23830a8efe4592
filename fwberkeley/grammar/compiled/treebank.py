"""The binarised training trees as flat arrays."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fwberkeley.treebank.printed import NODE

Array = np.ndarray
NO_CHILD = -1


@dataclass(frozen=True)
class FlatTreebank:
    """Nodes are in pre-order. Labels, rules and words are numbered as they first occur, as the jar numbers them."""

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
    label_numbers: dict[str, int] = {}
    word_numbers: dict[str, int] = {}
    label, right, height, roots, leaf_word = (array("i") for _ in range(5))
    for text in trees:
        roots.append(len(label))
        path: list[int] = []
        for name, word in NODE.findall(text):
            if name:
                node = len(label)
                if path and path[-1] != node - 1:
                    right[path[-1]] = node
                label.append(label_numbers.setdefault(name, len(label_numbers)))
                right.append(NO_CHILD)
                height.append(0)
                if word:
                    leaf_word.append(word_numbers.setdefault(word, len(word_numbers)))
                else:
                    path.append(node)
            else:
                node = path.pop()
                second = right[node]
                height[node] = 1 + max(height[node + 1], height[second] if second > 0 else 0)
    return _with_rules(list(label_numbers), word_numbers, *map(np.array, (label, right, height, roots, leaf_word)))


def _with_rules(
    labels: list[str], words: dict[str, int], label: Array, right: Array, height: Array, roots: Array, leaf_word: Array
) -> FlatTreebank:
    inner, leaves = np.flatnonzero(height > 0), np.flatnonzero(height == 0)
    left = np.where(height > 0, np.arange(1, len(label) + 1, dtype=np.int32), NO_CHILD)
    triples = label[inner], label[inner + 1], np.where(right[inner] > 0, label[right[inner]], NO_CHILD)
    numbers, first = number_distinct(*triples)
    rule = np.full(len(label), NO_CHILD, np.int32)
    rule[inner] = numbers
    is_first = np.zeros(len(leaves), bool)
    is_first[np.searchsorted(leaves, roots)] = True
    rules = np.stack([column[first] for column in triples], 1)
    return FlatTreebank(labels, rules, words, roots, label, rule, left, right, height, leaves, leaf_word, is_first)


def number_distinct(*columns: Array) -> tuple[Array, Array]:
    """Number the distinct rows in order of first occurrence. Returns each row's number and each number's first row."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        keys = keys * (int(column.max()) + 2) + column + 1
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return np.argsort(order)[inverse], first[order]


def starts_of(sizes: Array) -> Array:
    """Where each of these consecutive runs begins, and last their total."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def runs(starts: Array, sizes: Array) -> Array:
    """All the positions in these runs, one run after the other."""
    offsets = starts_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])
