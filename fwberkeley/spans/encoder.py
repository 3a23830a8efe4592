"""Frozen word features from a pretrained encoder."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from fwberkeley.learning.torch_setup import batches_by_length
from fwberkeley.support.errors import FwberkeleyError, require_extra
from fwberkeley.support.progress import Report
from fwberkeley.treebank.tree import unescape_word

_PIECES_IN_A_WORD, _WORDS_AT_ONCE = 8, 60  # so that a window always fits in 512 pieces
_LAYERS_AVERAGED = 4


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Encoder:
    """Syntax is clearest in the upper middle of such models, so the top quarter of the layers is never run."""

    def __init__(self, name: str) -> None:
        require_extra("encoder", "transformers")
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            config.num_hidden_layers -= config.num_hidden_layers // 4
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model = transformers.AutoModel.from_pretrained(name, config=config, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise FwberkeleyError(f"Cannot load the encoder '{name}': {str(error).splitlines()[0]}") from None
        self._model = model.to(best_device()).eval()
        self._tokenizing = threading.Lock()
        self.size: int = config.hidden_size

    @torch.no_grad()
    def encode(self, sentences: Sequence[Sequence[str]], report: Report = lambda done, status: None) -> list[Tensor]:
        """A vector for each word, between two rows of zeros for the sentence's edges."""
        results = [torch.zeros(len(words) + 2, self.size, dtype=torch.float16) for words in sentences]
        windows = []
        for result, words in zip(results, sentences):
            with self._tokenizing:
                pieces = self._tokenizer(list(map(unescape_word, words)), add_special_tokens=False)["input_ids"]
            pieces = [each[:_PIECES_IN_A_WORD] or [self._tokenizer.unk_token_id] for each in pieces]
            step = len(words) if sum(map(len, pieces)) <= _PIECES_IN_A_WORD * _WORDS_AT_ONCE else _WORDS_AT_ONCE
            windows += [(result[1 + start :], pieces[start : start + step]) for start in range(0, len(words), step)]
        batches = batches_by_length([sum(map(len, pieces)) + 2 for _, pieces in windows], 1000, shuffle=False)
        for number, batch in enumerate(batches):
            report(number / len(batches), "encoding")
            for index, states in zip(batch, self._run([windows[each][1] for each in batch])):
                target, pieces = windows[index]
                sizes = list(map(len, pieces))
                target[: len(sizes)] = torch.stack([word.mean(0) for word in states[1 : 1 + sum(sizes)].split(sizes)])
        return results

    def encode_one(self, words: Sequence[str]) -> np.ndarray:
        torch.set_num_threads(1)  # callers work on several sentences at once instead
        return self.encode([words])[0].float().numpy()

    def _run(self, windows: list[list[list[int]]]) -> Tensor:
        first, last = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id
        rows = [torch.tensor([first, *(piece for word in window for piece in word), last]) for window in windows]
        numbers = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1).to(self._model.device)
        layers = self._model(numbers.clamp(min=0), attention_mask=numbers >= 0, output_hidden_states=True).hidden_states
        return torch.nn.functional.layer_norm(torch.stack(layers[-_LAYERS_AVERAGED:]).mean(0), [self.size]).cpu()
