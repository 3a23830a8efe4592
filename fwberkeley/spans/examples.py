"""Training examples for the span network, and data augmentation by swapping phrases between them."""

from collections import defaultdict
from dataclasses import dataclass
from random import Random

import numpy as np

from fwberkeley.spans.vocabulary import Vocabulary, chains_of
from fwberkeley.treebank.tree import SpanTree

IGNORED = -100  # the target that torch's cross-entropy skips


@dataclass(frozen=True)
class Example:
    """A training tree in numbers. Each array has a row for each word and for each edge of the sentence."""

    words: np.ndarray
    tags: np.ndarray
    spans: list[tuple[int, int, int]]  # start, end and chain
    text: tuple[str, ...] = ()  # the words as they are spelt, for an encoder that is tuned
    encoded: np.ndarray | None = None  # a frozen encoder's vectors

    @classmethod
    def of(cls, vocabulary: Vocabulary, tree: SpanTree) -> "Example":
        spans = [(*span, vocabulary.chain_numbers.get(chain, IGNORED)) for span, chain in chains_of(tree).items()]
        return cls(vocabulary.word_features(tree.words), vocabulary.tag_numbers(tree.tags), spans, tree.words)

    def with_phrase(self, start: int, end: int, donor: "Example", first: int, last: int) -> "Example":
        """Return a copy in which the phrase from `start` to `end` is the donor's from `first` to `last`."""

        def join(own: np.ndarray, other: np.ndarray) -> np.ndarray:
            return np.concatenate([own[: start + 1], other[first + 1 : last + 1], own[end + 1 :]])

        growth, shift = (last - first) - (end - start), start - first
        spans = [
            (left + growth * (left >= end), right + growth * (right >= end), chain)
            for left, right, chain in self.spans
            if left < start or right > end
        ]
        spans += [
            (left + shift, right + shift, chain)
            for left, right, chain in donor.spans
            if first <= left and right <= last
        ]
        return Example(join(self.words, donor.words), join(self.tags, donor.tags), spans)


class Augmenter:
    """Swaps phrases for others with the same labels from other trees, which delays overfitting a small treebank."""

    def __init__(self, examples: list[Example]) -> None:
        self._examples = examples
        self._donors: dict[int, list[tuple[Example, int, int]]] = defaultdict(list)
        for example in examples:
            for start, end, chain in _inner_spans(example):
                self._donors[chain].append((example, start, end))

    def augment(self, share: float, random: Random) -> list[Example]:
        """Return all the examples, a random `share` of them with some phrases swapped."""
        return [self._swap(example, random) if random.random() < share else example for example in self._examples]

    def _swap(self, example: Example, random: Random) -> Example:
        for _ in range(1 + len(example.spans) // 6):
            if spans := _inner_spans(example):
                start, end, chain = random.choice(spans)
                if donors := self._donors[chain]:
                    example = example.with_phrase(start, end, *random.choice(donors))
        return example


def _inner_spans(example: Example) -> list[tuple[int, int, int]]:
    """Return the example's constituents, except the one over the whole sentence."""
    length = len(example.tags) - 2
    return [span for span in example.spans if span[1] - span[0] < length]
