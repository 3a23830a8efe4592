"""Run a trained span network."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load

from fwberkeley.phrases.find import Phrase, outermost
from fwberkeley.spans.decoding import all_spans, best_chains
from fwberkeley.spans.inference import FrozenNetwork
from fwberkeley.spans.vocabulary import FIRST_NUMBER, Vocabulary
from fwberkeley.taggers.protocol import TaggerOptions
from fwberkeley.treebank.tree import SpanTree


@dataclass(frozen=True)
class Analysis:
    """`chains` has the probability of each chain for each span, with spans in the order of `triu_indices`."""

    tags: tuple[str, ...]
    chains: np.ndarray


class SpanTagger:
    def __init__(self, folder: Path, kinds: tuple[str, ...]) -> None:
        saved = json.loads((folder / "span.json").read_text(encoding="utf-8"))
        self.vocabulary, self._kinds = Vocabulary(**saved["vocabulary"]), kinds
        self._network = FrozenNetwork(load((folder / "span.safetensors").read_bytes()))
        self._encoder = None
        if saved["encoder"]:
            from fwberkeley.spans.encoder import Encoder

            self._encoder = Encoder(saved["encoder"])

    @staticmethod
    def train(
        train: Sequence[SpanTree], dev: Sequence[SpanTree], folder: Path, options: TaggerOptions, threads: int
    ) -> None:
        from fwberkeley.spans.training import train_span_network

        train_span_network(train, dev, folder, options.seed, threads, options.encoder)

    def analyse(self, words: Sequence[str], tags: Sequence[str] | None) -> Analysis:
        """Tags are predicted unless they are given."""
        encoded = self._encoder.encode_one(words) if self._encoder else None
        inputs = self.vocabulary.word_features(words), self.vocabulary.tag_numbers(tags or [""] * len(words))
        tag_logits, chain_logits = self._network(*inputs, encoded)
        if tags is None:
            tags = [self.vocabulary.tags[number] for number in tag_logits[1:-1, FIRST_NUMBER:].argmax(1)]
        chains = np.exp(chain_logits - chain_logits.max(1, keepdims=True))
        return Analysis(tuple(tags), chains / chains.sum(1, keepdims=True))

    def phrases(self, words: Sequence[str], tags: Sequence[str]) -> list[Phrase]:
        probabilities = self.analyse(words, tags).chains
        chosen = best_chains(all_spans(len(words)), probabilities - probabilities[:, :1], len(words))
        return outermost(
            Phrase(start, end, kind, label)
            for start, end, chain in chosen
            for label, kind in self.vocabulary.chains[chain]
            if kind in self._kinds and end - start > 1
        )
