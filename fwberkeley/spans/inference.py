"""`SpanNetwork.forward` for one sentence, in NumPy.

Importing torch takes as long as parsing hundreds of short sentences, and its overhead on one sentence is larger than
the arithmetic. A test holds the two implementations equal.
"""

import numpy as np

from fwberkeley.spans.decoding import all_spans

Array = np.ndarray


class FrozenNetwork:
    def __init__(self, weights: dict[str, Array]) -> None:
        self._weights = weights
        self._lower, self._middle, self._upper = (_Lstm(weights, name) for name in ("lower", "middle", "upper"))

    def __call__(self, words: Array, tags: Array, encoded: Array | None) -> tuple[Array, Array]:
        """Logits of each word's tag, and of each span's chain."""
        characters = self._embed("characters", words[:, 2:])
        whole = self._embed("words", words[:, 0]) + self._embed("lengths", words[:, 1])
        read = np.concatenate([whole, characters[:, 0], characters[:, 1], characters[:, 2:].mean(1)], 1)
        if encoded is not None:
            read += self._linear("encoded", encoded)
        lower = self._lower(read)
        middle = self._middle(np.concatenate([lower, self._embed("tags", tags)], 1))
        upper = middle + self._upper(middle)
        lower_tags = self._linear("lower_tagger", np.concatenate([lower, read], 1))
        tag_logits = lower_tags + self._linear("upper_tagger", upper)

        gaps = self._linear("ends", np.concatenate([upper[:-1], upper[1:]], 1)).reshape(len(upper) - 1, 4, -1)
        start, end = all_spans(len(gaps) - 1).T
        widths = self._weights["widths.weight"].take(end - start, 0, mode="clip")
        spans = gaps[start, 0] + gaps[end, 1] + widths + gaps[start, 2] * gaps[end, 3]
        return tag_logits, self._linear("chains", np.maximum(spans, 0))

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

        self._input, self._recurrent = both("weight_ih"), both("weight_hh")
        self._bias = both("bias_ih") + both("bias_hh")

    def __call__(self, inputs: Array) -> Array:
        driven = np.stack([inputs, inputs[::-1]]) @ self._input + self._bias
        size = self._recurrent.shape[1]
        states, cell = np.empty((2, len(inputs), size), np.float32), np.zeros((2, 1, size), np.float32)
        state = cell
        for step in range(len(inputs)):
            gates = np.tanh(driven[:, step : step + 1] + state @ self._recurrent)
            opened = 0.5 + 0.5 * gates
            cell = opened[..., size : 2 * size] * cell + opened[..., :size] * gates[..., 2 * size : 3 * size]
            states[:, step : step + 1] = state = opened[..., 3 * size :] * np.tanh(cell)
        return np.concatenate([states[0], states[1, ::-1]], 1)
