"""Read boundaries off the span model, so that it can stand in for one of the paper's taggers."""

from collections.abc import Sequence
from pathlib import Path

from fwberkeley.function_phrases.find import Kind, Phrase, outermost
from fwberkeley.input.sentence import Sentence
from fwberkeley.learning.device import Device
from fwberkeley.spans.decoding import all_spans, best_chains, span_index
from fwberkeley.spans.model import SpanModel, SpanPrediction
from fwberkeley.support.stored import StoredFiles
from fwberkeley.taggers.protocol import TaggerOptions
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.workers.threads import CoreShare


class SpanTagger:
    """A `BoundaryTagger` that takes its phrases from the span model's best tree."""

    def __init__(self, files: StoredFiles, kinds: tuple[Kind, ...]) -> None:
        self._model, self._kinds = files.once(SpanModel, Device.AUTO), kinds

    @staticmethod
    def train(
        train: Sequence[SpanTree],
        dev: Sequence[SpanTree],
        folder: Path,
        options: TaggerOptions,
        threads: CoreShare,
        work: Path,
    ) -> None:
        from fwberkeley.spans.training import train_span_model  # only this needs torch

        silver = load_trees(options.silver) if options.silver else []
        train_span_model(train, silver, folder, options, threads, work)

    def phrases(self, words: Sequence[str], tags: Sequence[str]) -> list[Phrase]:
        return self._phrases(next(self._model.predict([Sentence(tuple(words), tuple(tags))])))

    def tags_and_phrases(self, sentences: Sequence[Sentence]) -> list[tuple[tuple[str, ...], list[Phrase]]]:
        """Return each sentence's tags, predicted if it has none, and its outermost phrases given those tags.

        This is faster than tagging and then finding phrases, since the lower LSTM runs only once.
        """
        return [(each.tags, self._phrases(each)) for each in self._model.predict(sentences, tag_first=True)]

    def _phrases(self, prediction: SpanPrediction) -> list[Phrase]:
        length, chains = len(prediction.tags), prediction.chains
        is_candidate = chains[:, 0] < 0.5  # or else no chain can be likelier than none
        is_candidate[span_index(0, length, length)] = True
        spans, chains = all_spans(length)[is_candidate], chains[is_candidate]
        return outermost(
            Phrase(start, end, kind, label)
            for start, end, chain in best_chains(spans, chains - chains[:, :1], length)
            for label, kind in self._model.vocabulary.chains[chain]
            if kind and kind in self._kinds and end - start > 1
        )
