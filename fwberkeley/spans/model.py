"""Load a trained span model, and run it on sentences."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load

from fwberkeley.input.sentence import Sentence
from fwberkeley.learning.device import Device
from fwberkeley.learning.encoder_pin import stored_encoder
from fwberkeley.learning.graphs import CompiledNetwork, cached_graphs, padded, shapes_of
from fwberkeley.spans.decoding import all_spans
from fwberkeley.spans.vocabulary import FIRST_NUMBER, Vocabulary
from fwberkeley.spelling.characters import has_chinese
from fwberkeley.support.stored import StoredFiles

DESCRIPTION, WEIGHTS, GRAPHS = "span.json", "span.safetensors", "span-graphs-1.zip"
NETWORK_MODULE = "fwberkeley.spans.network"
# The LSTMs take nearly twice as long for one sentence as for each of six, but padding costs as much as words do.
_BATCH_SIZE, _SHORTEST_SHARE = 6, 0.8
_SPANS_AT_ONCE = 2048  # a sentence of 300 words has 45,000, and each takes a few kilobytes while it is scored


class SpanPrediction(NamedTuple):
    """The span model's output for one sentence."""

    tags: tuple[str, ...]  # the given ones, or else the likeliest
    tag_probabilities: np.ndarray  # by word and tag
    chains: np.ndarray  # probabilities, by span and chain


class _LstmOutput(NamedTuple):
    tags: tuple[str, ...]
    tag_logits: np.ndarray
    states: np.ndarray


def stored_vocabulary(files: StoredFiles) -> Vocabulary:
    return Vocabulary.from_json(files.json(DESCRIPTION)["vocabulary"])


class SpanModel:
    """A trained span network. It is thread-safe, and a sentence's results are the same to the last bit in any batch."""

    def __init__(self, files: StoredFiles, encoder_device: Device = Device.AUTO) -> None:
        saved, weights = files.json(DESCRIPTION), load(files.read(WEIGHTS))
        self.vocabulary = Vocabulary.from_json(saved["vocabulary"])
        graphs = files.read(GRAPHS) if GRAPHS in files else cached_graphs(GRAPHS, NETWORK_MODULE, shapes_of(weights))
        self._network = CompiledNetwork(graphs, weights)
        self._encoder = stored_encoder(files, saved, encoder_device)

    def predict(self, sentences: Sequence[Sentence], tag_first: bool = False) -> Iterator[SpanPrediction]:
        """Yield the probabilities of each sentence's tags and spans.

        With `tag_first`, a sentence without tags is tagged, and then read again as if it had come with those tags.
        """
        for tags, tag_logits, states in self._read(sentences, tag_first):
            starts, ends = all_spans(len(tags)).T
            pieces = [slice(first, first + _SPANS_AT_ONCE) for first in range(0, len(starts), _SPANS_AT_ONCE)]
            chains = [self._network.run("chain_probabilities", states, starts[at], ends[at])[0] for at in pieces]
            yield SpanPrediction(tags, _softmax(tag_logits), np.concatenate(chains)[:, 0])

    def tag_sentences(self, sentences: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
        """Return the likeliest tags of each sentence's words."""
        return [each.tags for each in self._read([Sentence(tuple(words)) for words in sentences], tag_first=False)]

    def _read(self, sentences: Sequence[Sentence], tag_first: bool) -> list[_LstmOutput]:
        """Run the LSTMs over the sentences, in batches of similar length."""
        outputs: dict[int, _LstmOutput] = {}
        vectors = self._encoder.encode([sentence.words for sentence in sentences]) if self._encoder else None
        for batch in _similar_lengths([len(sentence.words) for sentence in sentences]):
            encoded = [padded([vectors[index] for index in batch]).astype(np.float32)] if vectors else []
            outputs.update(zip(batch, self._read_batch([sentences[index] for index in batch], encoded, tag_first)))
        return [outputs[index] for index in range(len(sentences))]

    def _read_batch(self, batch: list[Sentence], encoded: list[np.ndarray], tag_first: bool) -> list[_LstmOutput]:
        vocabulary, lengths = self.vocabulary, np.array([len(sentence.words) + 2 for sentence in batch])
        words = padded([vocabulary.word_features(sentence.words) for sentence in batch])
        lower = self._network.run("read_words", words, lengths, *encoded)

        def read_with(tags: Sequence[Sequence[str]]) -> list[_LstmOutput]:
            numbers = padded([vocabulary.tag_numbers(each) for each in tags])
            return list(map(self._unpadded, batch, *self._network.run("read_tags", *lower, numbers, lengths)))

        outputs = read_with([sentence.tags or [""] * len(sentence.words) for sentence in batch])
        if tag_first and not all(sentence.tags for sentence in batch):
            again = read_with([each.tags for each in outputs])
            return [first._replace(states=second.states) for first, second in zip(outputs, again)]
        return outputs

    def _unpadded(self, sentence: Sentence, states: np.ndarray, tag_logits: np.ndarray) -> _LstmOutput:
        """Strip the padding from a sentence's results, and choose its tags."""
        names, length = self.vocabulary.tags, len(sentence.words)
        tag_logits = tag_logits[1 : length + 1, FIRST_NUMBER:]
        # Nearly all training trees end in a mark, so the network expects one even where a user has typed none.
        if "PU" in names and len(names) > 1 and has_chinese(sentence.words[-1]):
            tag_logits[-1, names.index("PU")] = -np.inf
        tags = sentence.tags or tuple([names[number] for number in tag_logits.argmax(1).tolist()])
        return _LstmOutput(tags, tag_logits, states[None, : length + 2])


def _similar_lengths(lengths: list[int]) -> list[list[int]]:
    """Group the indices of sentences into batches that need little padding, each with its longest sentence first."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        if not batches or len(batches[-1]) == _BATCH_SIZE or lengths[index] < _SHORTEST_SHARE * lengths[batches[-1][0]]:
            batches.append([])
        batches[-1].append(index)
    return batches


def _softmax(logits: np.ndarray) -> np.ndarray:
    shares = np.exp(logits - logits.max(1, keepdims=True))
    return shares / shares.sum(1, keepdims=True)
