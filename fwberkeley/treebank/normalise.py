"""Remove what a parser is not asked to predict: function tags, indices, empty elements and X-over-X unaries."""

import re
from functools import lru_cache
from itertools import accumulate

from fwberkeley.treebank.tree import Bracket, SpanTree

EMPTY_TAG = "-NONE-"


@lru_cache(maxsize=4096)
def base_label(label: str) -> str:
    """`NP-SBJ=2` is an `NP`; `-LRB-` stays as it is."""
    return label if label[0] in "-=^" else re.split("[-=^]", label, maxsplit=1)[0]


def normalise(tree: SpanTree, *, function_labels: bool = False) -> SpanTree:
    words, tags, brackets = tree.words, tree.tags, tree.brackets
    if EMPTY_TAG in tags:
        kept = [tag != EMPTY_TAG for tag in tags]
        position = [0, *accumulate(kept)]
        words = tuple(word for word, keep in zip(words, kept) if keep)
        tags = tuple(tag for tag in tags if tag != EMPTY_TAG)
        brackets = tuple(Bracket(position[start], position[end], label) for start, end, label in brackets)
    if not function_labels:
        tags = tuple(map(base_label, tags))
    result: list[Bracket] = []
    for bracket in brackets:
        if not function_labels and (label := base_label(bracket.label)) != bracket.label:
            bracket = bracket._replace(label=label)
        if bracket.start < bracket.end and not (result and result[-1] == bracket):
            result.append(bracket)
    return SpanTree(words, tags, tuple(result))
