"""Find where words start with a trained network, which may also read a pretrained encoder's vectors."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count, starmap
from typing import Any, Self

import numpy as np
from safetensors.numpy import load

from fwberkeley.learning.device import Device
from fwberkeley.learning.encoder_pin import stored_encoder
from fwberkeley.learning.graphs import CompiledNetwork
from fwberkeley.segmenting.dictionary import jieba, jiebas_view
from fwberkeley.segmenting.examples import key_of
from fwberkeley.spelling.characters import has_chinese
from fwberkeley.support.stored import StoredFiles

NETWORK_WEIGHTS, GRAPHS = "segmenter.safetensors", "segmenter-graphs-1.zip"
UNKNOWN = 0
PAIR_ROWS = 1 << 15  # pairs of units share rows by their hash
_HASH_FACTOR = 40_503
_FARTHEST = 4  # units at this distance or more from an end of jieba's word look alike
JIEBA_PLACES = _FARTHEST**2 + 1


@dataclass
class UnitVocabulary:
    """The units and jieba's tags that a network has vectors for. Both are numbered from 1."""

    units: list[str]
    tags: list[str]

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> Self:
        views = [jiebas_view(units, list(map(key_of, units))) for units in sentences]
        units = Counter(_shape(key) for _, keys in views for key in keys)
        tags = {tag for text, _ in views for _, tag in jieba().tag(text, hmm=True)}
        return cls([unit for unit, uses in units.most_common() if uses > 1], sorted(tags))

    def __post_init__(self) -> None:
        units, self._tag_numbers = dict(zip(self.units, count(1))), dict(zip(self.tags, count(1)))
        self._unit_number = lru_cache(1 << 13)(lambda key: units.get(_shape(key), UNKNOWN))
        self._rows_of_word = lru_cache(1 << 10)(self._places_and_tags)

    def features(self, units: Sequence[str]) -> np.ndarray:
        """Return a row for each unit: itself, its pair with the next, and its place and tag in each of jieba's cuts.

        The first cut has only the dictionary's words, and the second also those that jieba guesses.
        """
        text, keys = jiebas_view(units, list(map(key_of, units)))
        rows = np.empty((len(units), 6), np.int64)
        rows[:, 0] = list(map(self._unit_number, keys))
        rows[:, 1] = rows[:, 0] * _HASH_FACTOR
        rows[:-1, 1] += rows[1:, 0]
        rows[:, 1] = rows[:, 1] % (PAIR_ROWS - 1) + 1
        for column, guesses in (2, False), (4, True):
            rows[:, column : column + 2] = self._in_words(jieba().tag(text, hmm=guesses))
        return rows

    def _in_words(self, tagged: Iterable[tuple[str, str]]) -> np.ndarray:
        numbers = chain.from_iterable(starmap(self._rows_of_word, [(len(word), tag) for word, tag in tagged]))
        return np.fromiter(numbers, np.int64).reshape(-1, 2)

    def _places_and_tags(self, length: int, tag: str) -> tuple[int, ...]:
        last, number = _FARTHEST - 1, self._tag_numbers.get(tag, UNKNOWN)
        places = (1 + _FARTHEST * min(offset, last) + min(length - offset - 1, last) for offset in range(length))
        return tuple(each for place in places for each in (place, number))


def _shape(key: str) -> str:
    """Return a Chinese character, a mark or a number as it is, and any other word as its first letter's category."""
    return key if len(key) == 1 and (has_chinese(key) or not key.isalpha()) else unicodedata.category(key[0])


class NeuralCutter:
    """A trained network. It reads each sentence by itself, so that no result depends on the batch."""

    def __init__(self, files: StoredFiles, saved: dict[str, Any], encoder_device: Device) -> None:
        self._vocabulary = UnitVocabulary(**saved["vocabulary"])
        self._network = CompiledNetwork(files.read(GRAPHS), load(files.read(NETWORK_WEIGHTS)))
        self._encoder = stored_encoder(files, saved, encoder_device)

    def chances(self, sentences: Sequence[Sequence[str]]) -> list[list[float]]:
        """Return for each unit of each sentence the probability that it starts a word."""
        inputs = [[self._vocabulary.features(units)[None]] for units in sentences]
        if self._encoder:
            for own, vectors in zip(inputs, self._encoder.encode(sentences, keep=True)):
                own.append(vectors[None, 1:-1].astype(np.float32))
        return [self._network.run("start_probabilities", *own)[0][0].tolist() for own in inputs]
