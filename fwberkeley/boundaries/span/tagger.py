"""Run a trained span network."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load

from fwberkeley.boundaries.protocol import TaggerOptions
from fwberkeley.boundaries.span.decoding import all_spans, best_chains
from fwberkeley.boundaries.span.encoder import Encoder
from fwberkeley.boundaries.span.network import SpanNetwork
from fwberkeley.boundaries.span.training import train_span_network
from fwberkeley.boundaries.span.vocabulary import Vocabulary
from fwberkeley.boundaries.torch_setup import repeatable
from fwberkeley.phrases.find import Phrase, outermost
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
        self._encoder = Encoder(saved["encoder"]) if saved["encoder"] else None
        with repeatable(0):
            self._network = SpanNetwork(self.vocabulary, self._encoder.size if self._encoder else 0).eval()
        self._network.load_state_dict(load((folder / "span.safetensors").read_bytes()))

    @staticmethod
    def train(
        train: Sequence[SpanTree], dev: Sequence[SpanTree], folder: Path, options: TaggerOptions, threads: int
    ) -> None:
        train_span_network(train, dev, folder, options.seed, threads, options.encoder)

    @torch.inference_mode()
    def analyse(self, words: Sequence[str], tags: Sequence[str] | None) -> Analysis:
        """Tags are predicted unless they are given."""
        torch.set_num_threads(1)  # callers work on several sentences at once instead
        encoded = self._encoder.encode([words])[0][None].float() if self._encoder else None
        inputs = self.vocabulary.word_features(words), self.vocabulary.tag_numbers(tags or [""] * len(words))
        _, tag_logits, chains = self._network(*(torch.from_numpy(each)[None] for each in inputs), encoded)
        if tags is None:
            tags = [self.vocabulary.tags[number] for number in tag_logits[0, 1:-1, 2:].argmax(-1).tolist()]
        return Analysis(tuple(tags), chains[0].softmax(-1).numpy())

    def phrases(self, words: Sequence[str], tags: Sequence[str]) -> list[Phrase]:
        probabilities = self.analyse(words, tags).chains
        chosen = best_chains(all_spans(len(words)), probabilities - probabilities[:, :1], len(words))
        return outermost(
            Phrase(start, end, kind, label)
            for start, end, chain in chosen
            for label, kind in self.vocabulary.chains[chain]
            if kind in self._kinds and end - start > 1
        )
