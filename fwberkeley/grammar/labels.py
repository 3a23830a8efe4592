"""A grammar's labels, and what they are called in a tree."""

import re
from collections.abc import Sequence

import numpy as np

from fwberkeley.grammar.options import ParserModes
from fwberkeley.grammar.tables import Array, Tables
from fwberkeley.treebank.tree import Bracket, SpanTree

Node = tuple[int, int, int, float]
"""Its start, end, label and posterior."""


class Labels:
    def __init__(self, tables: Tables, modes: ParserModes) -> None:
        self.count, self._is_tag = len(tables.labels), tables.is_tag.tolist()
        self._shown = [_as_shown(label, is_tag, modes) for label, is_tag in zip(tables.labels, self._is_tag)]
        self.tag_numbers = {label: number for number, label in enumerate(tables.labels) if self._is_tag[number]}
        self.parts = _parts(tables)

    def tree(self, words: tuple[str, ...], nodes: Sequence[Node]) -> tuple[SpanTree, tuple[float, ...]]:
        """With the posterior of each bracket. The first node is the root."""
        tags, brackets, posteriors = [], [], []
        for start, end, label, posterior in nodes[1:]:
            shown = self._shown[label]
            if self._is_tag[label]:
                tags.append(shown)
            elif shown:
                brackets.append(Bracket(start, end, shown))
                posteriors.append(posterior)
        return SpanTree(words, tuple(tags), tuple(brackets)), tuple(posteriors)

    def places_among(self, names: Sequence[str], *, of_tags: bool) -> tuple[Array, Array]:
        """The tags, or the phrases, that go by any of these names; and for each, its name's place."""
        labels = [
            label for label in range(1, self.count) if self._is_tag[label] == of_tags and self._shown[label] in names
        ]
        return np.array(labels, int), np.array([names.index(self._shown[label]) for label in labels], int)


def _as_shown(label: str, is_tag: bool, modes: ParserModes) -> str:
    """Empty for a node that is left out."""
    label = label.removesuffix("^g")  # which sets a phrase apart from a tag of the same name
    if modes.binarize:
        return label
    if label.startswith("@") and not is_tag:
        return ""
    if modes.function_labels:
        return label
    annotation = "[=^]" if label.startswith("-") else "[-=^]"
    return label[0] + re.split(annotation, label[1:])[0]


def _parts(tables: Tables) -> Array:
    """As `complete_allowed` takes them."""
    is_left, is_right = tables.can_be_child()
    rows = [
        (part, tables.labels.index(label[1:]), is_left[part], is_right[part])
        for part, label in enumerate(tables.labels)
        if label.startswith("@") and label[1:] in tables.labels and not tables.is_tag[part]
    ]
    return np.array(rows, np.int64).reshape(-1, 4)
