"""`SpanNetwork.forward` in NumPy, since importing torch takes as long as parsing hundreds of sentences.

Sentences take the LSTMs' steps together, but share no matrix product. So a sentence's scores are the same to the last
bit in any batch, and a pipe gives the trees that a file does. A test holds this equal to torch's version.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fwberkeley.spans.decoding import all_spans

Array = np.ndarray


class Input(NamedTuple):
    """Each has a row for each word and each edge of a sentence."""

    words: Array
    tags: Array
    encoded: Array | None


class FrozenNetwork:
    def __init__(self, weights: dict[str, Array]) -> None:
        self._weights = weights
        self._lower, self._middle, self._upper = (_Lstm(weights, name) for name in ("lower", "middle", "upper"))

    def __call__(self, batch: Sequence[Input]) -> Iterator[tuple[Array, Array]]:
        """For each sentence, the logits of each word's tag, and of each span's chain."""
        reads = list(map(self._read, batch))
        lowers = self._lower(reads)
        middles = self._middle(
            [np.hstack([lower, self._embed("tags", each.tags)]) for lower, each in zip(lowers, batch)]
        )
        uppers = map(np.add, middles, self._upper(middles))
        for read, lower, upper in zip(reads, lowers, uppers):
            tag_logits = self._linear("lower_tagger", np.hstack([lower, read])) + self._linear("upper_tagger", upper)
            yield tag_logits, self._chain_logits(upper)

    def _read(self, sentence: Input) -> Array:
        words = sentence.words
        characters = self._embed("characters", words[:, 2:])
        whole = self._embed("words", words[:, 0]) + self._embed("lengths", words[:, 1])
        read = np.hstack([whole, characters[:, 0], characters[:, 1], characters[:, 2:].mean(1)])
        if sentence.encoded is not None:
            read += self._linear("encoded", sentence.encoded)
        return read

    def _chain_logits(self, states: Array) -> Array:
        gaps = self._linear("ends", np.hstack([states[:-1], states[1:]]))
        opening, closing, first, second = np.split(gaps, 4, 1)
        start, end = all_spans(len(gaps) - 1).T
        spans = first[start] * second[end]
        spans += opening[start]
        spans += closing[end]
        spans += self._weights["widths.weight"].take(end - start, 0, mode="clip")
        return self._linear("chains", np.maximum(spans, 0, out=spans))

    def _embed(self, name: str, numbers: Array) -> Array:
        return self._weights[f"{name}.weight"][numbers]

    def _linear(self, name: str, inputs: Array) -> Array:
        return inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]


class _Lstm:
    """Both directions take each step together."""

    def __init__(self, weights: dict[str, Array], name: str) -> None:
        def both(part: str) -> Array:
            # sigmoid(x) = (1 + tanh(x / 2)) / 2, so with three gates halved one tanh serves all four.
            stacked = np.stack([weights[f"{name}.{part}_l0{direction}"] for direction in ("", "_reverse")])
            gates = (
                stacked.reshape(2, 4, stacked.shape[1] // 4, -1)
                * np.array([0.5, 0.5, 1, 0.5], np.float32)[:, None, None]
            )
            return np.ascontiguousarray(gates.reshape(2, stacked.shape[1], -1).transpose(0, 2, 1))

        self._input, self._recurrent = both("weight_ih"), both("weight_hh")[:, None]
        self._bias = both("bias_ih") + both("bias_hh")

    def __call__(self, batch: list[Array]) -> list[Array]:
        # With the longest first, the sentences that are still going at any step are the first few.
        lengths = np.array([len(each) for each in batch])
        ranks = np.argsort(np.argsort(-lengths))
        going = (lengths > np.arange(lengths.max())[:, None]).sum(1)
        first_rows = np.cumsum(going) - going
        rows = [first_rows[:length] + rank for length, rank in zip(lengths, ranks)]

        driven = np.empty((2, lengths.sum(), self._input.shape[2]), np.float32)
        for inputs, own in zip(batch, rows):
            driven[:, own] = np.stack([inputs, inputs[::-1]]) @ self._input + self._bias
        states = self._steps(driven, first_rows, going)
        return [np.hstack([states[0, own], states[1, own[::-1]]]) for own in rows]

    def _steps(self, driven: Array, first_rows: Array, going: Array) -> Array:
        size = self._recurrent.shape[2]
        states = np.empty((2, driven.shape[1], size), np.float32)
        state = cell = np.zeros((2, going[0], size), np.float32)
        for first, count in zip(first_rows.tolist(), going.tolist()):
            now = slice(first, first + count)
            gates = np.tanh(driven[:, now] + (state[:, :count, None] @ self._recurrent)[:, :, 0])
            opened = 0.5 + 0.5 * gates
            cell = opened[..., size : 2 * size] * cell[:, :count] + opened[..., :size] * gates[..., 2 * size : 3 * size]
            states[:, now] = state = opened[..., 3 * size :] * np.tanh(cell)
        return states
