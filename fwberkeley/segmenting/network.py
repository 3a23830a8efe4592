"""The segmenter's network: residual convolutions over the vectors of units, of their pairs and of jieba's cuts.

Training calls `forward`. Cutting runs `start_probabilities` as an ONNX graph, which this module exports when it is run
as a script. A change to what that takes or computes needs a new `neural.GRAPHS`.
"""

import json
import sys
from typing import Self

import torch
from torch import Tensor, nn

from fwberkeley.learning.graphs import Shapes
from fwberkeley.learning.onnx_export import print_graphs
from fwberkeley.learning.torch_setup import dropout, uniform
from fwberkeley.segmenting.examples import PLACES
from fwberkeley.segmenting.neural import JIEBA_PLACES, PAIR_ROWS, UNKNOWN

_UNIT_SIZE, _PAIR_SIZE, _JIEBA_SIZE, _WIDTH = 48, 16, 16, 128
_DILATIONS = (1, 1, 2, 4)
# With less dropout of units and pairs, the network learns the training words by heart and ignores jieba.
_DROPOUT, _UNIT_DROPOUT, _PAIR_DROPOUT, _JIEBA_DROPOUT = 0.2, 0.1, 0.6, 0.03


class SegmenterNetwork(nn.Module):
    """Scores each of `PLACES` for each unit of a sentence."""

    def __init__(self, units: int, tags: int, encoder_size: int = 0) -> None:
        super().__init__()
        self.units, self.pairs = nn.Embedding(units, _UNIT_SIZE), nn.Embedding(PAIR_ROWS, _PAIR_SIZE)
        self.places, self.tags = nn.Embedding(JIEBA_PLACES, _JIEBA_SIZE), nn.Embedding(tags, _JIEBA_SIZE)
        for table, spread in (self.units, 0.2), (self.pairs, 0.02), (self.places, 0.3), (self.tags, 0.2):
            nn.init.normal_(table.weight, std=spread)
        self.embedded = nn.Linear(_UNIT_SIZE + _PAIR_SIZE + 2 * _JIEBA_SIZE, _WIDTH)
        self.encoded = nn.Linear(encoder_size, _WIDTH) if encoder_size else None
        self.layers = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in _DILATIONS)
        self.output = nn.Linear(_WIDTH, len(PLACES))

    @classmethod
    def of_shapes(cls, shapes: Shapes) -> Self:
        """Return a new network that stored weights of these shapes would fit."""
        _, encoder_size = shapes.get("encoded.weight", (0, 0))
        return cls(shapes["units.weight"][0], shapes["tags.weight"][0], encoder_size)

    def forward(self, features: Tensor, encoded: Tensor | None = None, is_unit: Tensor | None = None) -> Tensor:
        """Return the logits by sentence, unit and place. In a padded batch, `is_unit` is false for the padding."""
        if self.training:
            features = _with_some_forgotten(features)
        in_jieba = (self.places(features[..., 2::2]) + self.tags(features[..., 3::2])).flatten(2)
        vectors = torch.cat([self.units(features[..., 0]), self.pairs(features[..., 1]), in_jieba], -1)
        states = self.embedded(vectors)
        if self.encoded is not None and encoded is not None:
            states = states + self.encoded(dropout(encoded, _DROPOUT))
        for layer, step in zip(self.layers, _DILATIONS):
            seen = dropout(states, _DROPOUT) if is_unit is None else dropout(states, _DROPOUT) * is_unit[..., None]
            padded = nn.functional.pad(seen, (0, 0, step, step))
            # As one product of matrices, a convolution is faster on short sentences.
            states = states + layer(torch.cat([padded[:, : -2 * step], seen, padded[:, 2 * step :]], -1)).relu()
        return self.output(states)

    def start_probabilities(self, features: Tensor, encoded: Tensor | None = None) -> Tensor:
        """Return the probability that each unit starts a word."""
        return SegmenterNetwork.forward(self, features, encoded).softmax(-1)[..., :2].sum(-1)


def _with_some_forgotten(features: Tensor) -> Tensor:
    """Replace some units and pairs with `UNKNOWN`, and in some sentences all of jieba's advice, which can be wrong."""
    sentences, units, _ = features.shape
    lost_units, lost_pairs = uniform(sentences, units, 1) < _UNIT_DROPOUT, uniform(sentences, units, 1) < _PAIR_DROPOUT
    lost_advice = (uniform(sentences, 1, 1) < _JIEBA_DROPOUT).expand(-1, units, 4)
    return features.masked_fill(torch.cat([lost_units, lost_units | lost_pairs, lost_advice], -1), UNKNOWN)


def _print_graphs(shapes: Shapes) -> None:
    network = SegmenterNetwork.of_shapes(shapes)
    encoded = [torch.zeros(2, 12, network.encoded.in_features)] if network.encoded else []
    print_graphs(network.eval(), {"start_probabilities": (torch.zeros(2, 12, 6).long(), *encoded)})


if __name__ == "__main__":
    _print_graphs(json.loads(sys.argv[1]))
