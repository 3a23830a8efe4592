"""Word vectors from a pretrained encoder such as BERT, frozen or while it is tuned."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from fwberkeley.learning.device import Device
from fwberkeley.learning.encoder_pin import EncoderPin, holds_tuned_encoder, wants_bfloat16
from fwberkeley.learning.pretrained import TOKENIZER_ADVICE, Pretrained
from fwberkeley.learning.torch_setup import dropout, explaining_gpu_faults, one_torch_thread
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import Report
from fwberkeley.support.stored import StoredFiles
from fwberkeley.treebank.tree import unescape_word
from fwberkeley.workers.threads import CoreShare, map_on_threads

Words = Sequence[str]
_Window = list[tuple[int, ...]]
"""The pieces of each word in a run of words that the encoder reads at once."""

_PIECES_IN_A_WORD, _PIECES_IN_A_WINDOW, _PIECES_IN_A_BATCH = 8, 480, 1024
_SPARE_POSITIONS = 4  # for [CLS] and [SEP], and the two that RoBERTa skips
_LAYERS_AVERAGED = 4
_MOST_KEPT_PIECES = 40_000  # enough for the chunks that the threads of a parse are working on
_MOST_UNKNOWN_WORDS = 0.5


class _KeptStates:
    """The states of the latest windows that were read, by their pieces. Threads may share it."""

    def __init__(self) -> None:
        self._states: dict[tuple[int, ...], Tensor] = {}
        self._size, self._changing = 0, threading.Lock()
        self.get = self._states.get

    def add(self, pieces: tuple[int, ...], states: Tensor) -> None:
        with self._changing:
            self._size += 0 if pieces in self._states else len(pieces)
            self._states[pieces] = states
            while self._size > _MOST_KEPT_PIECES:
                oldest = next(iter(self._states))
                self._size -= len(oldest)
                del self._states[oldest]


class Encoder(nn.Module):
    """Gives each word the mean, over its pieces, of a transformer's top layers. Threads may share it."""

    def __init__(self, pretrained: Pretrained) -> None:
        super().__init__()
        self.pretrained, self.model, self._tokenizer = pretrained, pretrained.model, pretrained.tokenizer
        self.size: int = self.model.config.hidden_size
        positions = getattr(self.model.config, "max_position_embeddings", 0) or 0
        has_limit = positions > 0  # XLNet gives -1
        self._most_pieces = min(_PIECES_IN_A_WINDOW, positions - _SPARE_POSITIONS) if has_limit else _PIECES_IN_A_WINDOW
        self._tokenizing, self._pieces = threading.Lock(), lru_cache(1 << 17)(self._cut)
        self._kept = _KeptStates()
        # The model stays in evaluation mode, since its own dropout would draw on the whole process's generator.
        for module in self.model.modules():
            if isinstance(module, nn.Dropout):
                module.register_forward_hook(lambda layer, _, values: dropout(values, layer.p))

    @classmethod
    def frozen(cls, pin: EncoderPin, files: StoredFiles, device: Device) -> Self:
        """Load the tuned encoder among these files, or else the pinned one, onto the device, to read text only."""
        pretrained = Pretrained.load_tuned(pin, files) if holds_tuned_encoder(files.paths) else Pretrained.load(pin)
        with explaining_gpu_faults():
            return cls(pretrained).to(device.settled().value).for_reading()

    def for_reading(self) -> Self:
        """Put an encoder that will not be tuned into the precision that the user asks for."""
        return self.to(torch.bfloat16 if wants_bfloat16() else torch.float32)

    def check_reads(self, sentences: Iterable[Words]) -> None:
        """Refuse an encoder to which most of these words are unknown, since all sentences would look alike to it."""
        is_unknown = [self._tokenizer.unk_token_id in self._pieces(word) for word in chain(*sentences)]
        if (share := np.mean(is_unknown)) > _MOST_UNKNOWN_WORDS:
            raise FwberkeleyError(
                f"The encoder '{self.pretrained.pin.name}' cannot read {share:.0%} of the training words. Give one for "
                f"Chinese, such as google-bert/bert-base-chinese. {TOKENIZER_ADVICE}"
            )

    def forward(self, sentences: Sequence[Words]) -> Tensor:
        """Return a padded batch for training: a vector for each word, and zeros for each sentence's two edges."""
        windows = [window for words in sentences for window in self._windows(words)]
        is_quick = self.model.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        with torch.autocast(self.model.device.type, torch.bfloat16, enabled=is_quick):
            states = self._states(windows, len(windows), max(map(_length, windows)))
        vectors = _word_means(states, windows).flatten(0, 1)
        most_words = max(map(len, windows))
        rows = np.concatenate([most_words * row + np.arange(len(window)) for row, window in enumerate(windows)])
        by_sentence = torch.from_numpy(rows + 1).split(list(map(len, sentences)))
        index = nn.functional.pad(pad_sequence(list(by_sentence), batch_first=True), (1, 1))
        return nn.functional.embedding(index.to(vectors.device), nn.functional.pad(vectors, (0, 0, 1, 0)))

    def encode(
        self,
        sentences: Sequence[Words],
        threads: CoreShare | None = None,
        report: Report | None = None,
        *,
        keep: bool = False,
    ) -> list[np.ndarray]:
        """Return each sentence's vectors in half precision, between two rows of zeros for its edges.

        They do not depend on the other sentences. Without `threads`, the work is done in the caller's thread.
        With `keep`, the same text is not read again if it soon comes back cut into other words.
        """
        results = [np.zeros((len(words) + 2, self.size), np.float16) for words in sentences]
        by_width: dict[int, list[tuple[_Window, np.ndarray]]] = defaultdict(list)
        for words, result in zip(sentences, results):
            start = 1
            for window in self._windows(words):
                rows = result[start : start + len(window)]
                if (states := self._kept.get(_pieces_of(window))) is not None:
                    _write_means(states, window, rows)
                else:
                    by_width[self._width(window)].append((window, rows))
                start += len(window)
        batches = [
            group[start : start + _most_rows(width)]
            for width, group in by_width.items()
            for start in range(0, len(group), _most_rows(width))
        ]
        fill = partial(self._fill, keep=keep)
        filled = map_on_threads(fill, batches, threads) if threads else map(fill, batches)
        for number, _ in enumerate(filled, 1):
            if report:
                report(number / len(batches), "encoding")
        return results

    def _cut(self, word: str) -> tuple[int, ...]:
        """Return a word's first pieces. Any that the model has no vector for count as unknown."""
        with self._tokenizing:
            pieces = self._tokenizer(unescape_word(word), add_special_tokens=False, verbose=False)["input_ids"]
        unknown, known = self._tokenizer.unk_token_id, self.model.config.vocab_size
        kept = pieces[: min(_PIECES_IN_A_WORD, self._most_pieces)] or [unknown]
        return tuple(piece if piece < known else unknown for piece in kept)

    def _windows(self, words: Words) -> Iterator[_Window]:
        """Cut a sentence into word pieces, and halve it until each part fits the encoder."""
        window = list(map(self._pieces, words))
        if sum(map(len, window)) <= self._most_pieces:
            yield window
        else:
            yield from self._windows(words[: len(words) // 2])
            yield from self._windows(words[len(words) // 2 :])

    def _width(self, window: _Window) -> int:
        """Return the length that a window is padded to. Padding changes the last bits, so it ignores the batch."""
        step = 32 if self.model.device.type == "cuda" else 8
        return min(-(-_length(window) // step) * step, self._most_pieces + 2)

    def _fill(self, batch: list[tuple[_Window, np.ndarray]], keep: bool) -> None:
        """Encode windows of one width, and write each one's vectors into the rows that come with it."""
        windows, width = [window for window, _ in batch], self._width(batch[0][0])
        # The order of a GPU's sums depends on the size of the batch, so there it is always full.
        rows = _most_rows(width) if self.model.device.type == "cuda" else len(batch)
        with explaining_gpu_faults(), one_torch_thread(), torch.no_grad():
            states = self._states(windows, rows, width).cpu()
        for (window, result), own in zip(batch, states):
            _write_means(own, window, result)
            if keep:
                self._kept.add(_pieces_of(window), own)

    def _states(self, windows: list[_Window], rows: int, width: int) -> Tensor:
        """Return a normalised vector for each piece of each window, from a batch that is padded to this shape."""
        first, last = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id
        pieces = np.full((rows, width), -1)
        pieces[:, 0] = first
        for row, window in zip(pieces, windows):
            row[1 : _length(window)] = [*chain(*window), last]
        numbers = torch.from_numpy(pieces).to(self.model.device)
        mask = (numbers >= 0).long()  # some models do arithmetic on it
        layers = self.model(numbers.clamp(min=0), attention_mask=mask, output_hidden_states=True).hidden_states
        averaged = torch.stack([layer.float() for layer in layers[-_LAYERS_AVERAGED:]]).mean(0)
        return nn.functional.layer_norm(averaged[: len(windows)], [self.size])


def _pieces_of(window: _Window) -> tuple[int, ...]:
    return tuple(chain(*window))


def _length(window: _Window) -> int:
    return sum(map(len, window)) + 2


def _most_rows(width: int) -> int:
    return _PIECES_IN_A_BATCH // width


def _write_means(states: Tensor, window: _Window, rows: np.ndarray) -> None:
    """Write the mean of each word's pieces into its row, given the states of one window."""
    with one_torch_thread():
        rows[:] = _word_means(states[None], [window])[0].numpy()


def _word_means(states: Tensor, windows: list[_Window]) -> Tensor:
    """Return the mean of each word's pieces, by window and word, with zeros as padding."""
    sizes = np.zeros((len(windows), max(map(len, windows))), np.int64)
    for row, window in zip(sizes, windows):
        row[: len(window)] = list(map(len, window))
    starts = sizes.cumsum(1) - sizes + 1 + states.shape[1] * np.arange(len(windows))[:, None]
    counts, firsts = (torch.from_numpy(each).to(states.device) for each in (sizes, starts))
    pieces = nn.functional.pad(states.flatten(0, 1), (0, 0, 1, 0))  # row 0 stands in past a word's last piece
    total = torch.zeros(*sizes.shape, states.shape[2], device=states.device)
    for offset in range(sizes.max()):
        total = total + nn.functional.embedding((firsts + offset + 1) * (offset < counts), pieces)
    return total / counts.clamp(min=1)[..., None]
