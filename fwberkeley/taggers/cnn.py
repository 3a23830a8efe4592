"""The window network of §2.2.1: one for each kind, over skip-gram vectors of `word/TAG` tokens.

It scores B, I, E and O for each word, in that order. Between two words, a valid sequence of these labels is either
*outside* any phrase (after E or O) or *within* one (after B or I).
"""

import copy
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from fwberkeley.function_phrases.find import Kind, Phrase, outermost, outermost_phrases, window_size
from fwberkeley.input.lines import read_tagged_text
from fwberkeley.learning.shards import CNN_SHARD_WORDS, Shard, cnn_batch_words
from fwberkeley.learning.torch_setup import dropout, one_torch_thread, save_weights, seeded, training_on, uniform
from fwberkeley.learning.trainer import Trainer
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
_MOST_EPOCHS, _PATIENCE, _LEARNING_RATE = 40, 8, 3e-3
_WORDS_FOR_VECTORS = 5_000_000  # in all passes together, of which there are 3 to 10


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
            words = words.masked_fill(uniform(*words.shape) < 0.3, _EDGE)
        vectors = dropout(self.vectors(words) + self.vectors(tags), 0.1)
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
        with seeded(0):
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
        with training_on(options.device) as device, progress("Training the boundary CNN") as report:
            tokens, vectors = _skip_gram(train, options)
            for kind in options.kinds:
                with seeded(options.seed):
                    network = _Network(len(tokens.tokens), windows[kind])
                network.vectors.weight.data[1:] = vectors
                learner = _Learner(network.to(device), tokens, kind)
                with Trainer(learner, learner.optimiser, work / f"cnn-{kind}-checkpoint", threads) as trainer:
                    learner.fit(trainer, train, dev, options.seed, report)
                save_weights(learner.best, folder / f"cnn-{kind}.safetensors")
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
        epochs=max(3, min(10, _WORDS_FOR_VECTORS // counts.total())),
        workers=1,
        seed=options.seed,
        hashfxn=lambda token: zlib.crc32(token.encode()),
    )
    return _Tokens(model.wv.index_to_key), torch.from_numpy(model.wv.vectors)


class _Learner(nn.Module):
    """One kind's network in training, with a copy from its best epoch so far. A checkpoint holds both."""

    best_f1: Tensor
    best_epoch: Tensor
    rate: Tensor

    def __init__(self, network: _Network, tokens: _Tokens, kind: Kind) -> None:
        super().__init__()
        self.network, self.best, self._tokens, self._kind = network, copy.deepcopy(network), tokens, kind
        self.optimiser = torch.optim.Adam(network.parameters(), fused=True)
        for name, value in {"best_f1": -1, "best_epoch": 0, "rate": _LEARNING_RATE}.items():
            self.register_buffer(name, torch.tensor(value, dtype=torch.float64))

    def fit(
        self, trainer: Trainer, train: Sequence[SpanTree], dev: Sequence[SpanTree], seed: int, report: Report
    ) -> None:
        """Train until the dev F1 stops rising. Each epoch that is no better than the best lowers the learning rate."""
        kind, lengths = self._kind, list(map(len, train))
        inputs = [self._tokens.encode(tree.words, tree.tags) for tree in train]
        labels = (to_labels(outermost_phrases(tree, [kind]), len(tree)) for tree in train)
        targets = [torch.tensor([_PLACES.index(label[0]) for label in each]) for each in labels]
        held_out = [(self._tokens.encode(tree.words, tree.tags), outermost_phrases(tree, [kind])) for tree in dev]
        batch_words, device = cnn_batch_words(sum(lengths)), self.network.output.weight.device

        def loss(sentences: int, shard: Shard) -> Tensor:
            """Return -log P(gold labels | valid sequences), as a share of the mean over the batch."""
            scores = self.network(pad_sequence([inputs[each] for each in shard], True, _EDGE).to(device))
            wanted = pad_sequence([targets[each] for each in shard], True, -1).to(device)
            right = scores * (wanted[..., None] == torch.arange(len(_PLACES), device=device))
            return (log_partition(scores, wanted >= 0).sum() - right.sum()) / sentences

        for epoch, random in trainer.epochs(_MOST_EPOCHS, seed):
            if epoch - self.best_epoch > _PATIENCE:
                break
            self.network.train()
            self.optimiser.param_groups[0]["lr"] = self.rate.item()
            for batch in trainer.batches(lengths, batch_words, CNN_SHARD_WORDS, random):
                report(epoch / _MOST_EPOCHS, f"{kind}, epoch {epoch + 1}")
                trainer.step(partial(loss, sum(map(len, batch))), batch, random)
            self.network.eval()
            f1 = total(boundary_counts(gold, self.network.phrases(each.to(device), kind)) for each, gold in held_out).f1
            if f1 > self.best_f1:
                self.best.load_state_dict(self.network.state_dict())
                self.best_f1.fill_(f1)
                self.best_epoch.fill_(epoch)
            else:
                self.rate *= 0.85


def log_partition(scores: Tensor, is_word: Tensor) -> Tensor:
    """Return log Σ exp(score) over the valid label sequences of each sentence in a padded batch."""
    # steps[sentence, word, state before, state after]; padding leaves the state as it is.
    steps = torch.stack([scores[..., place] for place in (O, B, E, I)], -1).unflatten(-1, (2, 2))
    unchanged = torch.tensor([[0, _IMPOSSIBLE], [_IMPOSSIBLE, 0]], device=scores.device)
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
