"""Number the words, characters, tags and span labels of a treebank."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fwberkeley.function_phrases.find import Kind, bracket_kinds
from fwberkeley.spelling.characters import fold_width
from fwberkeley.treebank.tree import SpanTree

Label = tuple[str, Kind | None]
"""A node's label, and its kind if it is a function-word phrase."""
Chain = tuple[Label, ...]
"""The nodes over one span, outermost first. It is empty if the span is no constituent."""

UNKNOWN, EDGE, FIRST_NUMBER = 0, 1, 2
LONGEST_WORD = 5
# A word's features: itself, its length, and its first, last, second and next-to-last characters.
FEATURES = 6
# A word needs two uses in the gold trees to have a vector of its own, or this many in all.
_FEWEST_WITH_SILVER = 4


def chains_of(tree: SpanTree) -> dict[tuple[int, int], Chain]:
    chains: dict[tuple[int, int], Chain] = defaultdict(tuple)
    for (start, end, label), kind in zip(tree.brackets, bracket_kinds(tree)):
        chains[start, end] += ((label, kind),)
    return chains


def _key(word: str) -> str:
    return re.sub(r"\d", "0", fold_width(word)) or word


@dataclass
class Vocabulary:
    """In `words`, `characters` and `tags`, numbers start at `FIRST_NUMBER`. Chain 0 is the empty one."""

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
        trees = [*gold, *silver]
        words = Counter(_key(word) for tree in trees for word in tree.words)
        gold_words = Counter(_key(word) for tree in gold for word in tree.words)
        characters = Counter(character for word in words.elements() for character in word)
        chains = Counter(chain for tree in trees for chain in chains_of(tree).values())
        return cls(
            [word for word, count in words.most_common() if gold_words[word] > 1 or count >= _FEWEST_WITH_SILVER],
            [character for character, count in characters.most_common() if count > 1],
            sorted({tag for tree in trees for tag in tree.tags}),
            [(), *(chain for chain, _ in chains.most_common())],
        )

    @cached_property
    def _numbers(self) -> list[dict[str, int]]:
        return [
            {item: number for number, item in enumerate(items, FIRST_NUMBER)}
            for items in (self.words, self.characters, self.tags)
        ]

    @cached_property
    def chain_numbers(self) -> dict[Chain, int]:
        return {chain: number for number, chain in enumerate(self.chains)}

    def word_features(self, words: Sequence[str]) -> np.ndarray:
        """With a row for each edge of the sentence."""
        word_numbers, character_numbers, _ = self._numbers
        rows = [[EDGE, 0, *[EDGE] * (FEATURES - 2)]]
        for word in map(_key, words):
            characters = [character_numbers.get(character, UNKNOWN) for character in word]
            inner = [characters[1], characters[-2]] if len(word) > 2 else [EDGE, EDGE]
            rows.append(
                [word_numbers.get(word, UNKNOWN), min(len(word), LONGEST_WORD), characters[0], characters[-1], *inner]
            )
        return np.array([*rows, rows[0]])

    def tag_numbers(self, tags: Sequence[str]) -> np.ndarray:
        return np.array([EDGE, *(self._numbers[2].get(tag, UNKNOWN) for tag in tags), EDGE])
