"""The window network of §2.2.1: one for each kind, over skip-gram vectors of `word/TAG` tokens.

It scores B, I, E and O for each word, in that order. Between two words, a valid sequence of these labels is either
*outside* any phrase (after E or O) or *within* one (after B or I).
"""

import copy
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from fwberkeley.function_phrases.find import Kind, Phrase, outermost, outermost_phrases, window_size
from fwberkeley.input.lines import read_tagged_text
from fwberkeley.learning.torch_setup import batches_by_length, one_torch_thread, repeatable, save_weights
from fwberkeley.scoring.boundaries import boundary_counts
from fwberkeley.scoring.counts import total
from fwberkeley.support.progress import Report, progress
from fwberkeley.support.stored import StoredFiles
from fwberkeley.taggers.protocol import TaggerOptions, from_labels, to_labels
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.workers.threads import CoreShare
from fwberkeley.writing.files import write_json

_DIMENSIONS, _HIDDEN = 50, 200
_PLACES = "BIEO"
B, I, E, O = range(4)  # noqa: E741
_IMPOSSIBLE = -1e9
_EDGE = 0
_MOST_EPOCHS, _PATIENCE = 40, 8


class _Tokens:
    """The index of each `word/TAG`, and of the bare `/TAG` that every token also carries and rare words rely on."""

    def __init__(self, tokens: list[str]) -> None:
        self.tokens, self._numbers = tokens, {token: number for number, token in enumerate(tokens, 1)}

    def encode(self, words: Sequence[str], tags: Sequence[str]) -> Tensor:
        number = self._numbers.get
        return torch.tensor([(number(f"{w}/{t}", _EDGE), number(f"/{t}", _EDGE)) for w, t in zip(words, tags)])


class _Network(nn.Module):
    def __init__(self, tokens: int, window: int) -> None:
        super().__init__()
        self.window = window
        self.vectors = nn.Embedding(tokens + 1, _DIMENSIONS, padding_idx=_EDGE)
        self.hidden, self.output = nn.Linear(window * _DIMENSIONS, _HIDDEN), nn.Linear(_HIDDEN, len(_PLACES))

    def forward(self, tokens: Tensor) -> Tensor:
        words, tags = tokens.unbind(-1)
        if self.training:
            words = words.masked_fill(torch.rand(words.shape) < 0.3, _EDGE)
        vectors = nn.functional.dropout(self.vectors(words) + self.vectors(tags), 0.1, self.training)
        padded = nn.functional.pad(vectors, (0, 0, (self.window - 1) // 2, self.window // 2))
        return self.output(torch.tanh(self.hidden(padded.unfold(1, self.window, 1).flatten(2))))

    @torch.inference_mode()
    def phrases(self, tokens: Tensor, kind: Kind) -> list[Phrase]:
        path = best_path(self(tokens[None])[0].tolist())
        return from_labels([f"{_PLACES[place]}-{kind}:" for place in path])


class CnnTagger:
    """The paper's neural boundary tagger, with a network for each kind of phrase."""

    def __init__(self, files: StoredFiles, kinds: tuple[Kind, ...]) -> None:
        saved = files.json("cnn.json")
        self._tokens = _Tokens(saved["tokens"])
        with repeatable(0):
            self._networks = {kind: _Network(len(saved["tokens"]), saved["windows"][kind]).eval() for kind in kinds}
        for kind, network in self._networks.items():
            network.load_state_dict(load(files.read(f"cnn-{kind}.safetensors")))

    @staticmethod
    def train(
        train: Sequence[SpanTree],
        dev: Sequence[SpanTree],
        folder: Path,
        options: TaggerOptions,
        threads: CoreShare,
        work: Path,
    ) -> None:
        windows = {kind: window_size(train, kind) for kind in options.kinds}
        with repeatable(options.seed), progress("Training the boundary CNN") as report:
            tokens, vectors = _skip_gram(train, options)
            for kind in options.kinds:
                network = _Network(len(tokens.tokens), windows[kind])
                network.vectors.weight.data[1:] = vectors
                save_weights(_fit(network, tokens, train, dev, kind, report), folder / f"cnn-{kind}.safetensors")
        write_json(folder / "cnn.json", {"windows": windows, "tokens": tokens.tokens})

    def phrases(self, words: Sequence[str], tags: Sequence[str]) -> list[Phrase]:
        tokens = self._tokens.encode(words, tags)
        with one_torch_thread():
            found = [phrase for kind, network in self._networks.items() for phrase in network.phrases(tokens, kind)]
        return outermost(found)


def _skip_gram(train: Sequence[SpanTree], options: TaggerOptions) -> tuple[_Tokens, Tensor]:
    """Train skip-gram vectors on the tagged training words and any extra text. Return the tokens and the vectors."""
    from gensim.models import Word2Vec

    tagged = [list(zip(tree.words, tree.tags)) for tree in train]
    if options.extra_text:
        extra = read_tagged_text(options.extra_text)
        tagged += [list(zip(each.words, each.tags or ())) for each in extra]
    counts = Counter(pair for sentence in tagged for pair in sentence)
    text = [[f"{word if counts[word, tag] > 2 else ''}/{tag}" for word, tag in sentence] for sentence in tagged]
    text.append(sorted({f"/{tag}" for _, tag in counts}))
    # One worker and a fixed hash make the vectors depend on the seed alone.
    model = Word2Vec(
        text,
        vector_size=_DIMENSIONS,
        sg=1,
        window=2,
        min_count=1,
        epochs=10,
        workers=1,
        seed=options.seed,
        hashfxn=lambda token: zlib.crc32(token.encode()),
    )
    return _Tokens(model.wv.index_to_key), torch.from_numpy(model.wv.vectors)


def _fit(
    network: _Network, tokens: _Tokens, train: Sequence[SpanTree], dev: Sequence[SpanTree], kind: Kind, report: Report
) -> _Network:
    """Train the network and return it at its best dev epoch. The loss is -log P(gold labels | valid sequences)."""
    inputs = [tokens.encode(tree.words, tree.tags) for tree in train]
    labels = (to_labels(outermost_phrases(tree, [kind]), len(tree)) for tree in train)
    targets = [torch.tensor([_PLACES.index(label[0]) for label in each]) for each in labels]
    held_out = [(tokens.encode(tree.words, tree.tags), outermost_phrases(tree, [kind])) for tree in dev]
    optimiser = torch.optim.Adam(network.parameters(), 3e-3, fused=True)
    lengths = list(map(len, train))
    best, best_f1, best_epoch = network, -1.0, 0
    for epoch in range(_MOST_EPOCHS):
        network.train()
        for batch in batches_by_length(lengths, min(400, sum(lengths) // 20), shuffle=True):
            report(epoch / _MOST_EPOCHS, f"{kind}, epoch {epoch + 1}")
            scores = network(pad_sequence([inputs[each] for each in batch], True, _EDGE))
            wanted = pad_sequence([targets[each] for each in batch], True, -1)
            is_word = wanted >= 0
            right = scores.gather(2, wanted.clamp(min=0)[..., None])[is_word].sum()
            optimiser.zero_grad()
            ((log_partition(scores, is_word).sum() - right) / len(batch)).backward()
            optimiser.step()
        network.eval()
        f1 = total(boundary_counts(gold, network.phrases(encoded, kind)) for encoded, gold in held_out).f1
        if f1 > best_f1:
            best, best_f1, best_epoch = copy.deepcopy(network), f1, epoch
        elif epoch - best_epoch >= _PATIENCE:
            break
        else:
            optimiser.param_groups[0]["lr"] *= 0.85
    return best


def log_partition(scores: Tensor, is_word: Tensor) -> Tensor:
    """Return log Σ exp(score) over the valid label sequences of each sentence in a padded batch."""
    # steps[sentence, word, state before, state after]; padding leaves the state as it is.
    steps = scores[..., [O, B, E, I]].unflatten(-1, (2, 2))
    unchanged = torch.tensor([[0, _IMPOSSIBLE], [_IMPOSSIBLE, 0]])
    steps = torch.where(is_word[..., None, None], steps, unchanged)
    while steps.shape[1] > 1:  # joining neighbours takes a logarithmic number of tensor operations
        if steps.shape[1] % 2:
            steps = torch.cat([steps, unchanged.expand(len(steps), 1, 2, 2)], 1)
        steps = (steps[:, 0::2, :, :, None] + steps[:, 1::2, None, :, :]).logsumexp(3)
    return steps[:, 0, 0, 0]


def best_path(scores: Sequence[Sequence[float]]) -> list[int]:
    """Return the labels of the valid B/I/E/O sequence that has the highest total score."""
    outside: tuple[float, list[int]] = 0.0, []
    within: tuple[float, list[int]] = _IMPOSSIBLE, []
    for row in scores:
        outside, within = [
            max((outside[0] + row[first], [*outside[1], first]), (within[0] + row[second], [*within[1], second]))
            for first, second in ((O, E), (B, I))
        ]
    return outside[1]
