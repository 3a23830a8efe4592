"""Train the span network."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from fwberkeley.learning.encoder_pin import EncoderPin
from fwberkeley.learning.graphs import export_graphs
from fwberkeley.learning.torch_setup import batches_by_length, repeatable, save_weights
from fwberkeley.scoring.counts import Counts
from fwberkeley.spans.encoder import Encoder, best_device
from fwberkeley.spans.examples import IGNORED, Augmenter, Example
from fwberkeley.spans.model import DESCRIPTION, GRAPHS, NETWORK_MODULE, WEIGHTS
from fwberkeley.spans.network import NetworkSizes, SpanNetwork
from fwberkeley.spans.vocabulary import EDGE, FIRST_NUMBER, UNKNOWN, Vocabulary
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.limits import MAX_PARSE_WORDS
from fwberkeley.support.progress import Report, progress
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.workers.threads import CoreShare
from fwberkeley.writing.files import write_bytes, write_json

_AUGMENTED = 0.5  # the share of gold trees that have phrases swapped in each epoch
_WORDS_IN_A_DEV_BATCH = 500
# Users give gold tags, tags from some tagger, or none, so training sees all three.
_TAGS_CORRUPTED = 0.02


@dataclass(frozen=True)
class SpanSettings:
    """The settings for training, which follow from how much data there is. They were chosen on dev data."""

    epochs: int = 30
    batch_words: int = 500
    gold_repeats: int = 1  # in each epoch, which has every silver tree once
    peak_learning_rate: float = 3e-3
    dropout: float = 0.3
    tags_hidden: float = 0.35  # the share of sentences that come without their tags
    word_size: int = 96
    character_size: int = 64

    @classmethod
    def of(cls, gold_words: int, silver_words: int, *, has_encoder: bool) -> Self:
        """Return the settings for so many words of gold and silver trees."""
        words = gold_words + silver_words
        epochs = max(10, min(30, round((1.3e6 if has_encoder else 2.2e6) / words)))
        if silver_words <= gold_words:
            return cls(epochs, batch_words=min(500, words // 10))
        # So many trees need less dropout, and show each character often enough for it to have a larger vector.
        return cls(
            epochs,
            batch_words=min(800, words // 10),
            gold_repeats=2,
            peak_learning_rate=4e-3,
            dropout=0.15,
            tags_hidden=0.6,
            word_size=64,
            character_size=96,
        )

    def learning_rate(self, done: float) -> float:
        """Return the rate when this share of training is done: it rises briefly, stays level, and falls to zero."""
        return self.peak_learning_rate * min(0.1 + done * 30, 1, 1.5 * (1 - done))


class _Data(NamedTuple):
    gold: list[Example]
    dev: list[Example]
    silver: list[Example]


def train_span_model(
    train: Sequence[SpanTree],
    dev: Sequence[SpanTree],
    silver: Sequence[SpanTree],
    folder: Path,
    seed: int,
    pin: EncoderPin | None,
    threads: CoreShare,
) -> None:
    """Train a span model, and write its weights, graphs and vocabulary into `folder`.

    Only the encoder uses several `threads`. The network trains on one, so that its weights never depend on them.
    """
    with repeatable(seed), progress("Training the span model") as report:
        vocabulary = Vocabulary.of(train, silver)
        encoder = Encoder(pin) if pin else None
        parts = [[tree for tree in part if len(tree) <= MAX_PARSE_WORDS] for part in (train, dev, silver)]
        if not parts[0]:
            raise FwberkeleyError(
                f"Every training tree is past the limit of {MAX_PARSE_WORDS} words for the span model. "
                "Each tree should be one sentence."
            )
        sentences = [tree.words for part in parts for tree in part]
        encoded = iter(encoder.encode(sentences, report, threads) if encoder else [None] * len(sentences))
        data = _Data(*([Example.of(vocabulary, tree, next(encoded)) for tree in part] for part in parts))
        gold_words, _, silver_words = (sum(len(example.tags) for example in part) for part in data)
        settings = SpanSettings.of(gold_words, silver_words, has_encoder=encoder is not None)
        network = _new_network(vocabulary, settings, encoder.size if encoder else 0)
        best = _fit(network.to(best_device()) if encoder else network, data, settings, seed, report)
    # Silver trees bring several times as many words, and half precision keeps the file small.
    save_weights(best.half() if silver else best, folder / WEIGHTS)
    shapes = {name: tuple(weight.shape) for name, weight in best.state_dict().items()}
    write_bytes(folder / GRAPHS, export_graphs(NETWORK_MODULE, shapes))
    about_encoder = {"encoder": pin.name, "encoder_version": pin.version} if pin else {"encoder": None}
    write_json(folder / DESCRIPTION, {**about_encoder, "vocabulary": asdict(vocabulary)})


def _new_network(vocabulary: Vocabulary, settings: SpanSettings, encoder_size: int) -> SpanNetwork:
    rows = (len(items) + FIRST_NUMBER for items in (vocabulary.words, vocabulary.characters, vocabulary.tags))
    words, characters, tags = rows
    widths = settings.word_size, settings.character_size, encoder_size
    return SpanNetwork(NetworkSizes(words, characters, tags, len(vocabulary.chains), *widths), settings.dropout)


def _fit(network: SpanNetwork, data: _Data, settings: SpanSettings, seed: int, report: Report) -> SpanNetwork:
    """Train the network, and return the copy that is best on dev among the last fifth of the epochs."""
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    augmenter, epochs = Augmenter(data.gold, seed), settings.epochs
    best, best_score = network, -1.0
    for epoch in range(epochs):
        examples = list(data.silver)
        for _ in range(settings.gold_repeats):
            # Phrases cannot be swapped under an encoder, whose vectors depend on the whole sentence.
            examples += augmenter.augment(_AUGMENTED) if network.encoded is None else data.gold
        batches = batches_by_length([len(example.tags) for example in examples], settings.batch_words, shuffle=True)
        network.train()
        for number, batch in enumerate(batches):
            done = (epoch + number / len(batches)) / epochs
            report(done, f"epoch {epoch + 1}/{epochs}")
            optimiser.param_groups[0]["lr"] = settings.learning_rate(done)
            optimiser.zero_grad()
            _loss(network, [examples[each] for each in batch], settings.tags_hidden).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimiser.step()
        if epoch >= epochs * 0.8 and (score := _dev_score(network, data.dev)) >= best_score:
            best, best_score = copy.deepcopy(network), score
    return best


def _collate(network: SpanNetwork, examples: list[Example]) -> tuple[Tensor, Tensor, Tensor | None, Tensor]:
    """Return a padded batch: the words, the tags, any encoder's vectors, and the gold chain of each span."""
    words, tags = (pad_sequence([getattr(each, name) for each in examples], True, EDGE) for name in ("words", "tags"))
    gaps = tags.shape[1] - 1
    chains = torch.full((len(examples), gaps, gaps), IGNORED)
    for chart, example in zip(chains, examples):
        chart[:, : len(example.tags) - 1] = 0
        starts, ends, right = torch.tensor(example.spans, dtype=torch.long).reshape(-1, 3).T
        chart[starts, ends] = right
    start, end = torch.triu_indices(gaps, gaps, 1)
    device = network.chains.weight.device
    features = [each.encoded for each in examples if each.encoded is not None]
    encoded = pad_sequence(features, True).to(device, torch.float32) if features else None
    return words.to(device), tags.to(device), encoded, chains[:, start, end].to(device)


def _loss(network: SpanNetwork, examples: list[Example], tags_hidden: float) -> Tensor:
    """Return the cross-entropy of chains and tags for each word, with some input tags hidden or corrupted."""
    words, tags, encoded, chains = _collate(network, examples)
    is_word = tags != EDGE
    is_hidden = torch.rand(len(tags), 1, device=tags.device) < tags_hidden
    pool = tags[is_word]
    others = pool[torch.randint_like(tags, len(pool))]
    given = torch.where(is_word & (torch.rand(tags.shape, device=tags.device) < _TAGS_CORRUPTED), others, tags)
    lower_tags, both_tags, spans = network(words, given.masked_fill(is_hidden & is_word, UNKNOWN), encoded)
    loss = (
        cross_entropy(spans.transpose(0, 1).flatten(0, 1), chains.T.flatten(), reduction="sum")
        + cross_entropy(lower_tags[is_word], pool, reduction="sum")
        + cross_entropy(both_tags[is_word & is_hidden], tags[is_word & is_hidden], reduction="sum")
    )
    return loss / len(pool)


@torch.no_grad()
def _dev_score(network: SpanNetwork, examples: list[Example]) -> float:
    """Return the F1 of each span's likeliest chain with gold tags, plus the same F1 without tags."""
    network.eval()
    with_tags = without_tags = Counts()
    for batch in batches_by_length([len(each.tags) for each in examples], _WORDS_IN_A_DEV_BATCH, shuffle=False):
        words, tags, encoded, chains = _collate(network, [examples[each] for each in batch])
        hidden = tags.masked_fill(tags != EDGE, UNKNOWN)
        with_tags += _chain_counts(network(words, tags, encoded)[2], chains)
        without_tags += _chain_counts(network(words, hidden, encoded)[2], chains)
    return with_tags.f1 + without_tags.f1


def _chain_counts(logits: Tensor, chains: Tensor) -> Counts:
    found = logits.argmax(-1).masked_fill(chains == IGNORED, 0)
    return Counts(int(((found == chains) & (chains > 0)).sum()), int((chains > 0).sum()), int((found > 0).sum()))
