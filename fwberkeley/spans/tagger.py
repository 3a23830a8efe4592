"""Read boundaries off the span model, so that it can stand in for one of the paper's taggers."""

from collections.abc import Sequence
from pathlib import Path

from fwberkeley.function_phrases.find import Kind, Phrase, outermost
from fwberkeley.spans.decoding import all_spans, best_chains
from fwberkeley.spans.model import SpanModel
from fwberkeley.support.stored import StoredFiles
from fwberkeley.taggers.protocol import TaggerOptions
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree


class SpanTagger:
    def __init__(self, files: StoredFiles, kinds: tuple[Kind, ...]) -> None:
        self._model, self._kinds = files.once(SpanModel), kinds

    @staticmethod
    def train(
        train: Sequence[SpanTree], dev: Sequence[SpanTree], folder: Path, options: TaggerOptions, threads: int
    ) -> None:
        from fwberkeley.spans.training import train_span_model  # only this needs torch

        silver = load_trees(options.silver) if options.silver else []
        train_span_model(train, dev, silver, folder, options.seed, options.encoder, threads)

    def phrases(self, words: Sequence[str], tags: Sequence[str]) -> list[Phrase]:
        probabilities = self._model.analyse(words, tags).chains
        gains = probabilities - probabilities[:, :1]
        return outermost(
            Phrase(start, end, kind, label)
            for start, end, chain in best_chains(all_spans(len(words)), gains, len(words))
            for label, kind in self._model.vocabulary.chains[chain]
            if kind and kind in self._kinds and end - start > 1
        )
