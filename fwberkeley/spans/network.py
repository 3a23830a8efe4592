"""The network. A lower BiLSTM reads words alone and tags them; an upper one also reads the given tags, if any."""

import torch
from torch import Tensor, nn

from fwberkeley.spans.settings import SpanSettings
from fwberkeley.spans.vocabulary import FIRST_NUMBER, LONGEST_WORD, UNKNOWN, Vocabulary

_TAG, _STATE, _SPAN = 64, 128, 128
_WIDEST = 40
_WORD_DROPOUT, _CHARACTER_DROPOUT = 0.2, 0.05


class SpanNetwork(nn.Module):
    def __init__(self, vocabulary: Vocabulary, settings: SpanSettings, encoder_size: int = 0) -> None:
        super().__init__()
        self._dropout, word, character = settings.dropout, settings.word_size, settings.character_size
        tags, read = len(vocabulary.tags) + FIRST_NUMBER, word + 3 * character
        self.words = nn.Embedding(len(vocabulary.words) + FIRST_NUMBER, word)
        self.lengths = nn.Embedding(LONGEST_WORD + 1, word)
        self.characters = nn.Embedding(len(vocabulary.characters) + FIRST_NUMBER, character)
        self.tags = nn.Embedding(tags, _TAG)
        self.widths = nn.Embedding(_WIDEST + 1, _SPAN)
        for table in (self.words, self.lengths, self.characters, self.widths):
            nn.init.normal_(table.weight, std=0.1)
        self.encoded = nn.Linear(encoder_size, read) if encoder_size else None
        self.lower = nn.LSTM(read, _STATE, batch_first=True, bidirectional=True)
        self.middle = nn.LSTM(2 * _STATE + _TAG, _STATE, batch_first=True, bidirectional=True)
        self.upper = nn.LSTM(2 * _STATE, _STATE, batch_first=True, bidirectional=True)
        self.lower_tagger, self.upper_tagger = nn.Linear(2 * _STATE + read, tags), nn.Linear(2 * _STATE, tags)
        self.ends = nn.Linear(4 * _STATE, 4 * _SPAN)
        self.chains = nn.Linear(_SPAN, len(vocabulary.chains))
        with torch.no_grad():
            self.chains.bias[0] = 6.0  # nearly every span is no constituent

    def forward(self, words: Tensor, tags: Tensor, encoded: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        """Logits of each word's tag, from the lower layer and from both, and of each span's chain.

        Inputs have a row for each edge of the sentence. Spans come in the order of `triu_indices`.
        """
        characters = self.characters(self._forget(words[..., 2:], _CHARACTER_DROPOUT))
        whole = self.words(self._forget(words[..., 0], _WORD_DROPOUT)) + self.lengths(words[..., 1])
        read = torch.cat([whole, characters[:, :, 0], characters[:, :, 1], characters[:, :, 2:].mean(2)], -1)
        if self.encoded is not None and encoded is not None:
            read = read + self.encoded(self._drop(encoded))
        read = self._drop(read)
        lower = self._drop(self.lower(read)[0])
        middle = self.middle(torch.cat([lower, self.tags(tags)], -1))[0]
        upper = self._drop(middle + self.upper(self._drop(middle))[0])
        lower_tags = self.lower_tagger(torch.cat([lower, read], -1))

        # A gap between words sees both neighbours. A span adds, and multiplies, what its two gaps see.
        gaps = self.ends(torch.cat([upper[:, :-1], upper[:, 1:]], -1)).transpose(0, 1)
        start, end = torch.triu_indices(len(gaps), len(gaps), 1, device=gaps.device)
        opening, closing, first, second = (
            part.contiguous().index_select(0, side) for part, side in zip(gaps.chunk(4, -1), (start, end, start, end))
        )
        widths = self.widths((end - start).clamp(max=_WIDEST))[:, None]
        spans = torch.relu(torch.addcmul(opening + closing + widths, first, second))
        return lower_tags, lower_tags + self.upper_tagger(upper), self.chains(spans).transpose(0, 1)

    def _drop(self, states: Tensor) -> Tensor:
        """The same units all along a sentence."""
        if not self.training:
            return states
        kept = torch.rand(len(states), 1, states.shape[2], device=states.device) > self._dropout
        return states * (kept / (1 - self._dropout))

    def _forget(self, numbers: Tensor, rate: float) -> Tensor:
        if not self.training:
            return numbers
        return numbers.masked_fill(torch.rand(numbers.shape, device=numbers.device) < rate, UNKNOWN)
