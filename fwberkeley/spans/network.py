"""The span network. A lower BiLSTM reads the words alone; two more above it also read the given tags, if any.

This is the network's only definition. Training calls `forward`. Parsing runs three of its methods as ONNX graphs, which
this module exports when it is run as a script. A change to what they take or compute needs a new `model.GRAPHS`.

Every sentence has an extra position at each edge, and spans are in the order of `triu_indices`.
"""

import json
import sys
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from fwberkeley.learning.graphs import Shapes
from fwberkeley.learning.onnx_export import print_graphs
from fwberkeley.learning.torch_setup import uniform
from fwberkeley.spans.vocabulary import EDGE_FEATURES, LONGEST_WORD, UNKNOWN

_WIDEST = 40  # wider spans share one vector
_WORD_DROPOUT, _CHARACTER_DROPOUT = 0.2, 0.05


class NetworkSizes(NamedTuple):
    """The number of rows in each of the network's tables, and then the width of each of its layers."""

    words: int
    characters: int
    tags: int
    chains: int
    word_size: int
    character_size: int
    encoder_size: int = 0
    tag_size: int = 64
    state_size: int = 128
    span_size: int = 128

    @classmethod
    def of_weights(cls, shapes: Shapes) -> Self:
        """Read the sizes off the shapes of a stored network's weights."""
        words, word_size = shapes["words.weight"]
        characters, character_size = shapes["characters.weight"]
        tags, tag_size = shapes["tags.weight"]
        chains, span_size = shapes["chains.weight"]
        _, state_size = shapes["lower.weight_hh_l0"]
        _, encoder_size = shapes.get("encoded.weight", (0, 0))
        return cls(
            words, characters, tags, chains, word_size, character_size, encoder_size, tag_size, state_size, span_size
        )


class SpanNetwork(nn.Module):
    """Scores each tag for each word, and each chain of labels for each span."""

    def __init__(self, sizes: NetworkSizes, dropout: float = 0.0) -> None:
        super().__init__()
        self._dropout, state, span = dropout, sizes.state_size, sizes.span_size
        embedded = sizes.word_size + 3 * sizes.character_size
        self.words = nn.Embedding(sizes.words, sizes.word_size)
        self.lengths = nn.Embedding(LONGEST_WORD + 1, sizes.word_size)
        self.characters = nn.Embedding(sizes.characters, sizes.character_size)
        self.tags = nn.Embedding(sizes.tags, sizes.tag_size)
        self.widths = nn.Embedding(_WIDEST + 1, span)
        for table in (self.words, self.lengths, self.characters, self.widths):
            nn.init.normal_(table.weight, std=0.1)
        self.encoded = nn.Linear(sizes.encoder_size, embedded) if sizes.encoder_size else None
        self.lower = nn.LSTM(embedded, state, batch_first=True, bidirectional=True)
        self.middle = nn.LSTM(2 * state + sizes.tag_size, state, batch_first=True, bidirectional=True)
        self.upper = nn.LSTM(2 * state, state, batch_first=True, bidirectional=True)
        self.lower_tagger = nn.Linear(2 * state + embedded, sizes.tags)
        self.upper_tagger = nn.Linear(2 * state, sizes.tags)
        self.ends = nn.Linear(4 * state, 4 * span)
        self.chains = nn.Linear(span, sizes.chains)
        with torch.no_grad():
            self.chains.bias[0] = 6.0  # nearly every span is no constituent

    def forward(self, words: Tensor, tags: Tensor, encoded: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        """Return the tags' logits from the lower layer alone, those from all layers, and the chains' logits."""
        lower, lower_logits = self.read_words(words, None, encoded)
        upper = self._upper_states(lower, tags, None)
        starts, ends = torch.triu_indices(tags.shape[1] - 1, tags.shape[1] - 1, 1, device=tags.device)
        chain_logits = self._score_spans(upper, starts, ends).transpose(0, 1)
        return lower_logits, lower_logits + self.upper_tagger(upper), chain_logits

    def read_words(self, words: Tensor, lengths: Tensor | None, encoded: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return the lower layer's states and its logits for each word's tag."""
        characters = self.characters(self._forget(words[..., 2:], _CHARACTER_DROPOUT))
        whole = self.words(self._forget(words[..., 0], _WORD_DROPOUT)) + self.lengths(words[..., 1])
        embedded = torch.cat([whole, characters[:, :, 0], characters[:, :, 1], characters[:, :, 2:].mean(2)], -1)
        if self.encoded is not None and encoded is not None:
            embedded = embedded + self.encoded(self._drop(encoded))
        embedded = self._drop(embedded)
        lower = self._drop(_run_lstm(self.lower, embedded, lengths))
        return lower, self.lower_tagger(torch.cat([lower, embedded], -1))

    def read_tags(
        self, lower: Tensor, lower_logits: Tensor, tags: Tensor, lengths: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Return the top layer's states and the final logits for each word's tag. Any of `tags` may be `UNKNOWN`."""
        upper = self._upper_states(lower, tags, lengths)
        return upper, lower_logits + self.upper_tagger(upper)

    def chain_probabilities(self, upper: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        """Return the probability of each chain over the given spans, indexed by span, sentence and chain."""
        return self._score_spans(upper, starts, ends).softmax(-1)

    def _upper_states(self, lower: Tensor, tags: Tensor, lengths: Tensor | None) -> Tensor:
        middle = _run_lstm(self.middle, torch.cat([lower, self.tags(tags)], -1), lengths)
        return self._drop(middle + _run_lstm(self.upper, self._drop(middle), lengths))

    def _score_spans(self, upper: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        # A gap between words sees both neighbours. A span adds, and multiplies, what its two gaps see.
        gaps = self.ends(torch.cat([upper[:, :-1], upper[:, 1:]], -1)).transpose(0, 1)
        parts = gaps.split([self.widths.embedding_dim] * 4, -1)
        opening, closing, first, second = (
            part.contiguous().index_select(0, side) for part, side in zip(parts, (starts, ends, starts, ends))
        )
        widths = self.widths((ends - starts).clamp(max=_WIDEST))[:, None]
        # In place, since these are by far the largest tensors.
        return self.chains(opening.add_(closing).add_(widths).addcmul_(first, second).relu_())

    def _drop(self, states: Tensor) -> Tensor:
        """Apply dropout in training, to the same units all along a sentence."""
        if not self.training:
            return states
        kept = uniform(len(states), 1, states.shape[2]) > self._dropout
        return states * (kept / (1 - self._dropout))

    def _forget(self, numbers: Tensor, rate: float) -> Tensor:
        """Replace a share of the words or characters with `UNKNOWN` in training."""
        if not self.training:
            return numbers
        return numbers.masked_fill(uniform(*numbers.shape) < rate, UNKNOWN)


def _run_lstm(lstm: nn.LSTM, inputs: Tensor, lengths: Tensor | None) -> Tensor:
    """Return the LSTM's states. Given `lengths`, longest first, it skips the padding; training is faster without."""
    if lengths is None:
        return lstm(inputs)[0]
    return pad_packed_sequence(lstm(pack_padded_sequence(inputs, lengths, batch_first=True))[0], batch_first=True)[0]


def _print_graphs(sizes: NetworkSizes) -> None:
    batch, lengths = (2, 5), torch.tensor([5, 4])
    words, tags = torch.zeros(*batch, len(EDGE_FEATURES)).long(), torch.zeros(batch).long()
    encoded = [torch.zeros(*batch, sizes.encoder_size)] if sizes.encoder_size else []
    states, logits = torch.zeros(*batch, 2 * sizes.state_size), torch.zeros(*batch, sizes.tags)
    examples = {
        "read_words": (words, lengths, *encoded),
        "read_tags": (states, logits, tags, lengths),
        "chain_probabilities": (states, *torch.triu_indices(4, 4, 1)),
    }
    print_graphs(SpanNetwork(sizes), examples)


if __name__ == "__main__":
    _print_graphs(NetworkSizes.of_weights(json.loads(sys.argv[1])))
