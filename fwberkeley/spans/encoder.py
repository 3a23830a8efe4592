"""Word vectors from a frozen pretrained encoder, such as BERT."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fwberkeley.learning.encoder_pin import EncoderPin
from fwberkeley.learning.torch_setup import batches_by_length, one_torch_thread
from fwberkeley.support.errors import require_extra
from fwberkeley.support.progress import Report
from fwberkeley.treebank.tree import unescape_word
from fwberkeley.workers.threads import CoreShare, map_on_threads

_PIECES_IN_A_WORD, _WORDS_AT_ONCE = 8, 60  # so that a window always fits in 512 pieces
_PIECES_IN_A_BATCH = 1000
_LAYERS_AVERAGED = 4


class _Window(NamedTuple):
    """A run of words that the encoder reads at once: their word pieces, and the rows that their vectors go into."""

    pieces: list[list[int]]
    rows: Tensor


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Encoder:
    """A pretrained transformer without the top quarter of its layers, since syntax is clearest just below that."""

    def __init__(self, pin: EncoderPin, *, bfloat16: bool = False) -> None:
        require_extra("encoder", "transformers")
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        revision = pin.revision()
        try:
            config = transformers.AutoConfig.from_pretrained(pin.name, revision=revision, trust_remote_code=False)
            config.num_hidden_layers -= config.num_hidden_layers // 4
            tokenizer = transformers.AutoTokenizer.from_pretrained(pin.name, revision=revision, trust_remote_code=False)
            model = transformers.AutoModel.from_pretrained(
                pin.name, config=config, revision=revision, trust_remote_code=False
            )
        except (OSError, ValueError) as error:
            raise pin.load_error(error) from None
        self._model = model.to(best_device(), torch.bfloat16 if bfloat16 else None).eval()
        self._tokenizer, self._tokenizing = tokenizer, threading.Lock()
        self.size: int = config.hidden_size

    def encode(self, sentences: Sequence[Sequence[str]], report: Report, threads: CoreShare) -> list[Tensor]:
        """Return, for each sentence, a vector for each word, between two rows of zeros for its edges."""
        results, batches = self._prepare(sentences)
        for number, _ in enumerate(map_on_threads(self._fill, batches, threads), 1):
            report(number / len(batches), "encoding")
        return results

    def encode_one(self, words: Sequence[str]) -> np.ndarray:
        """Return one sentence's vectors, computed in the caller's thread and with no other sentence."""
        with one_torch_thread():
            (result,), batches = self._prepare([words])
            for batch in batches:
                self._fill(batch)
            return result.float().numpy()

    def _prepare(self, sentences: Sequence[Sequence[str]]) -> tuple[list[Tensor], list[list[_Window]]]:
        """Return zeros for each sentence's vectors, and the batches of windows that will fill them."""
        results = [torch.zeros(len(words) + 2, self.size, dtype=torch.float16) for words in sentences]
        windows = [window for words, result in zip(sentences, results) for window in self._windows(words, result)]
        lengths = [sum(map(len, window.pieces)) + 2 for window in windows]
        batches = batches_by_length(lengths, _PIECES_IN_A_BATCH, shuffle=False)
        return results, [[windows[index] for index in batch] for batch in batches]

    def _windows(self, words: Sequence[str], result: Tensor) -> list[_Window]:
        """Cut a sentence into word pieces, and into several windows if it is too long for the encoder."""
        with self._tokenizing:
            pieces = self._tokenizer(list(map(unescape_word, words)), add_special_tokens=False)["input_ids"]
        pieces = [each[:_PIECES_IN_A_WORD] or [self._tokenizer.unk_token_id] for each in pieces]
        fits_whole = sum(map(len, pieces)) <= _PIECES_IN_A_WORD * _WORDS_AT_ONCE
        step, rows = len(words) if fits_whole else _WORDS_AT_ONCE, result[1:-1]
        return [_Window(pieces[at : at + step], rows[at : at + step]) for at in range(0, len(words), step)]

    def _fill(self, batch: list[_Window]) -> None:
        """Encode the windows, and write the mean of each word's pieces into its row."""
        with one_torch_thread(), torch.no_grad():
            for window, states in zip(batch, self._run(batch)):
                sizes = list(map(len, window.pieces))
                by_word = states[1 : 1 + sum(sizes)].split(sizes)
                window.rows[:] = torch.stack([word.mean(0) for word in by_word])

    def _run(self, batch: list[_Window]) -> Tensor:
        first, last = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id
        rows = [torch.tensor([first, *(piece for word in window.pieces for piece in word), last]) for window in batch]
        numbers = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1).to(self._model.device)
        layers = self._model(numbers.clamp(min=0), attention_mask=numbers >= 0, output_hidden_states=True).hidden_states
        averaged = torch.stack(layers[-_LAYERS_AVERAGED:]).float().mean(0)
        return torch.nn.functional.layer_norm(averaged, [self.size]).cpu()
