"""A trained span model, as it is stored and run."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from safetensors.numpy import load

from fwberkeley.input.sentence import Sentence
from fwberkeley.learning.encoder_pin import EncoderPin
from fwberkeley.spans.inference import FrozenNetwork, Input
from fwberkeley.spans.vocabulary import FIRST_NUMBER, Vocabulary
from fwberkeley.spelling.characters import has_chinese
from fwberkeley.support.stored import StoredFiles

DESCRIPTION, WEIGHTS = "span.json", "span.safetensors"
_PUNCTUATION = "PU"


def wants_bfloat16() -> bool:
    return os.environ.get("FWBERKELEY_BFLOAT16") == "1"


@dataclass(frozen=True)
class SpanPrediction:
    """`chains` has the probability of each chain for each span, with spans in the order of `triu_indices`.

    `tags` are the given ones, or else the likeliest.
    """

    tags: tuple[str, ...]
    tag_probabilities: np.ndarray
    chains: np.ndarray


class SpanModel:
    """Safe to call from several threads."""

    def __init__(self, files: StoredFiles) -> None:
        saved = files.json(DESCRIPTION)
        self.vocabulary = Vocabulary.from_json(saved["vocabulary"])
        weights = load(files.read(WEIGHTS))
        self._network = FrozenNetwork({name: array.astype(np.float32, copy=False) for name, array in weights.items()})
        self._encoder = None
        if saved["encoder"]:
            from fwberkeley.spans.encoder import Encoder  # only this needs torch

            pin = EncoderPin(saved["encoder"], saved.get("encoder_version"))
            self._encoder = Encoder(pin, bfloat16=wants_bfloat16())

    def analyse_batch(self, sentences: Sequence[Sentence]) -> Iterator[SpanPrediction]:
        for sentence, (tag_logits, chain_logits) in zip(sentences, self._network(list(map(self._input, sentences)))):
            of_tags = self._tag_probabilities(sentence.words, tag_logits[1:-1, FIRST_NUMBER:])
            tags = sentence.tags or tuple(self.vocabulary.tags[number] for number in of_tags.argmax(1))
            yield SpanPrediction(tags, of_tags, _softmax(chain_logits))

    def analyse(self, words: Sequence[str], tags: Sequence[str] | None) -> SpanPrediction:
        return next(self.analyse_batch([Sentence(tuple(words), tuple(tags) if tags else None)]))

    def tag_sentences(self, sentences: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
        return list(map(self.tag_words, sentences))

    def tag_words(self, words: Sequence[str]) -> tuple[str, ...]:
        return self.analyse(words, None).tags

    def _tag_probabilities(self, words: Sequence[str], logits: np.ndarray) -> np.ndarray:
        """Nearly all training trees end in a mark, so the network expects one even where a user has typed none."""
        tags = self.vocabulary.tags
        if _PUNCTUATION in tags and len(tags) > 1 and has_chinese(words[-1]):
            logits[-1, tags.index(_PUNCTUATION)] = -np.inf
        return _softmax(logits)

    def _input(self, sentence: Sentence) -> Input:
        words = sentence.words
        tag_numbers = self.vocabulary.tag_numbers(sentence.tags or [""] * len(words))
        encoded = self._encoder.encode_one(words) if self._encoder else None
        return Input(self.vocabulary.word_features(words), tag_numbers, encoded)


def _softmax(logits: np.ndarray) -> np.ndarray:
    shares = np.exp(logits - logits.max(1, keepdims=True))
    return shares / shares.sum(1, keepdims=True)
