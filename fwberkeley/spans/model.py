"""A trained span model, as it is stored and run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from safetensors.numpy import load

from fwberkeley.learning.encoder_pin import EncoderPin
from fwberkeley.spans.inference import FrozenNetwork
from fwberkeley.spans.vocabulary import FIRST_NUMBER, Vocabulary
from fwberkeley.support.stored import StoredFiles

DESCRIPTION, WEIGHTS = "span.json", "span.safetensors"


@dataclass(frozen=True)
class Analysis:
    """`chains` has the probability of each chain for each span, with spans in the order of `triu_indices`."""

    tags: tuple[str, ...]
    chains: np.ndarray


class SpanModel:
    """Safe to call from several threads."""

    def __init__(self, files: StoredFiles) -> None:
        saved = files.json(DESCRIPTION)
        self.vocabulary = Vocabulary.from_json(saved["vocabulary"])
        self._network = FrozenNetwork(load(files.read(WEIGHTS)))
        self._encoder = None
        if saved["encoder"]:
            from fwberkeley.spans.encoder import Encoder  # only this needs torch

            self._encoder = Encoder(EncoderPin(saved["encoder"], saved.get("encoder_version")))

    def analyse(self, words: Sequence[str], tags: Sequence[str] | None) -> Analysis:
        """Tags are predicted unless they are given."""
        encoded = self._encoder.encode_one(words) if self._encoder else None
        word_features = self.vocabulary.word_features(words)
        tag_numbers = self.vocabulary.tag_numbers(tags or [""] * len(words))
        tag_logits, chain_logits = self._network(word_features, tag_numbers, encoded)
        if tags is None:
            tags = [self.vocabulary.tags[number] for number in tag_logits[1:-1, FIRST_NUMBER:].argmax(1)]
        chains = np.exp(chain_logits - chain_logits.max(1, keepdims=True))
        return Analysis(tuple(tags), chains / chains.sum(1, keepdims=True))

    def tag_words(self, words: Sequence[str]) -> tuple[str, ...]:
        return self.analyse(words, None).tags
