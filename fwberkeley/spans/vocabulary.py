"""Number the words, characters, tags and span labels of a treebank."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np

from fwberkeley.function_phrases.find import Kind, bracket_kinds
from fwberkeley.spelling.characters import fold_width
from fwberkeley.treebank.tree import SpanTree

Chain = tuple[tuple[str, Kind | None], ...]
"""The label and function-word kind of each node over one span, outermost first. A non-constituent has none."""

UNKNOWN, EDGE, FIRST_NUMBER = 0, 1, 2
LONGEST_WORD = 5
# A word's features: itself, its length, and its first, last, second and next-to-last characters.
EDGE_FEATURES = (EDGE, 0, EDGE, EDGE, EDGE, EDGE)
# A word needs two uses in the gold trees to have a vector of its own, or this many in all.
_FEWEST_WITH_SILVER = 4
_DIGIT = re.compile(r"\d")


def chains_of(tree: SpanTree) -> dict[tuple[int, int], Chain]:
    """Map the start and end of each of the tree's constituents to its chain."""
    chains: dict[tuple[int, int], Chain] = defaultdict(tuple)
    for (start, end, label), kind in zip(tree.brackets, bracket_kinds(tree)):
        chains[start, end] += ((label, kind),)
    return chains


def _folded(word: str) -> str:
    return _DIGIT.sub("0", fold_width(word)) or word


@dataclass
class Vocabulary:
    """What a span model knows. Words, characters and tags count from `FIRST_NUMBER`, and chain 0 is the empty one."""

    words: list[str]
    characters: list[str]
    tags: list[str]
    chains: list[Chain]

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Vocabulary":
        chains = [tuple((label, Kind(kind) if kind else None) for label, kind in chain) for chain in saved["chains"]]
        return cls(saved["words"], saved["characters"], saved["tags"], chains)

    @classmethod
    def of(cls, gold: Sequence[SpanTree], silver: Sequence[SpanTree] = ()) -> "Vocabulary":
        """Collect the vocabulary of the training trees, leaving out rare words and characters."""
        trees = [*gold, *silver]
        words = Counter(_folded(word) for tree in trees for word in tree.words)
        gold_words = Counter(_folded(word) for tree in gold for word in tree.words)
        characters = Counter(character for word in words.elements() for character in word)
        chains = Counter(chain for tree in trees for chain in chains_of(tree).values())
        return cls(
            [word for word, uses in words.most_common() if gold_words[word] > 1 or uses >= _FEWEST_WITH_SILVER],
            [character for character, uses in characters.most_common() if uses > 1],
            sorted({tag for tree in trees for tag in tree.tags}),
            [(), *(chain for chain, _ in chains.most_common())],
        )

    def extended(self, trees: Sequence[SpanTree]) -> "Vocabulary":
        """Return this vocabulary with all that these trees add to it. Old entries keep their numbers."""
        words = [_folded(word) for tree in trees for word in tree.words]
        tags = (tag for tree in trees for tag in tree.tags)
        chains = (chain for tree in trees for chain in chains_of(tree).values())
        return Vocabulary(
            list(dict.fromkeys([*self.words, *words])),
            list(dict.fromkeys([*self.characters, *"".join(words)])),
            list(dict.fromkeys([*self.tags, *tags])),
            list(dict.fromkeys([*self.chains, *chains])),
        )

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(label for chain in self.chains for label, _ in chain))

    def __post_init__(self) -> None:
        tables = (dict(zip(items, count(FIRST_NUMBER))) for items in (self.words, self.characters, self.tags))
        self._word_numbers, self._character_numbers, self._tag_numbers = tables
        self.chain_numbers = dict(zip(self.chains, count()))
        self._cached_features = lru_cache(1 << 14)(self._features)

    def word_features(self, words: Sequence[str]) -> np.ndarray:
        """Return a row of features for each word, and one for each edge of the sentence."""
        return np.array([EDGE_FEATURES, *map(self._cached_features, words), EDGE_FEATURES], np.int64)

    def tag_numbers(self, tags: Sequence[str]) -> np.ndarray:
        """Return the number of each tag, or `UNKNOWN`, between those of the sentence's edges."""
        return np.array([EDGE, *[self._tag_numbers.get(tag, UNKNOWN) for tag in tags], EDGE])

    def _features(self, word: str) -> tuple[int, ...]:
        word = _folded(word)
        characters = [self._character_numbers.get(character, UNKNOWN) for character in word]
        inner = (characters[1], characters[-2]) if len(word) > 2 else (EDGE, EDGE)
        return (
            self._word_numbers.get(word, UNKNOWN),
            min(len(word), LONGEST_WORD),
            characters[0],
            characters[-1],
            *inner,
        )
