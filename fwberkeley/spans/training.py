"""Train the span network."""

import copy
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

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
from fwberkeley.spans.settings import SpanSettings
from fwberkeley.spans.vocabulary import EDGE, FIRST_NUMBER, UNKNOWN, Vocabulary
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.limits import MAX_PARSE_WORDS
from fwberkeley.support.progress import Report, progress
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.writing.files import write_bytes, write_json

_GRAFTED = 0.5
_WORDS_IN_A_DEV_BATCH = 500
# Users give gold tags, tags from some tagger, or none, so training sees all three.
_TAGS_CORRUPTED = 0.02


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
    threads: int,
) -> None:
    """Only the encoder uses several `threads`. The network trains on one, so that its weights never depend on them."""
    with repeatable(seed), progress("Training the span model") as report:
        vocabulary = Vocabulary.of(train, silver)
        encoder = Encoder(pin) if pin else None
        parts = list(map(_short_enough, (train, dev, silver)))
        if not parts[0]:
            raise FwberkeleyError(
                f"Every training tree is past the limit of {MAX_PARSE_WORDS} words for the span model. "
                "Each tree should be one sentence."
            )
        sentences = [tree.words for part in parts for tree in part]
        encoded = iter(encoder.encode(sentences, report, threads) if encoder else [None] * len(sentences))
        data = _Data(*([Example.of(vocabulary, tree, next(encoded)) for tree in part] for part in parts))
        settings = SpanSettings.of(_words(data.gold), _words(data.silver), has_encoder=encoder is not None)
        network = new_network(vocabulary, settings, encoder.size if encoder else 0)
        best = _fit(network.to(best_device()) if encoder else network, data, settings, seed, report)
    # Silver trees bring several times as many words, and half precision keeps the file small.
    save_weights(best.half() if silver else best, folder / WEIGHTS)
    shapes = {name: tuple(weight.shape) for name, weight in best.state_dict().items()}
    write_bytes(folder / GRAPHS, export_graphs(NETWORK_MODULE, shapes))
    about_encoder = {"encoder": pin.name, "encoder_version": pin.version} if pin else {"encoder": None}
    write_json(folder / DESCRIPTION, {**about_encoder, "vocabulary": asdict(vocabulary)})


def new_network(vocabulary: Vocabulary, settings: SpanSettings, encoder_size: int) -> SpanNetwork:
    rows = (len(items) + FIRST_NUMBER for items in (vocabulary.words, vocabulary.characters, vocabulary.tags))
    words, characters, tags = rows
    widths = settings.word_size, settings.character_size, encoder_size
    return SpanNetwork(NetworkSizes(words, characters, tags, len(vocabulary.chains), *widths), settings.dropout)


def _short_enough(trees: Sequence[SpanTree]) -> list[SpanTree]:
    return [tree for tree in trees if len(tree) <= MAX_PARSE_WORDS]


def _words(examples: list[Example]) -> int:
    return sum(len(example.tags) for example in examples)


def _fit(network: SpanNetwork, data: _Data, settings: SpanSettings, seed: int, report: Report) -> SpanNetwork:
    """The best on dev of the networks from the last fifth of the epochs."""
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    grafter, epochs = Augmenter(data.gold, seed), settings.epochs
    best, best_score = network, -1.0
    for epoch in range(epochs):
        examples = list(data.silver)
        for _ in range(settings.gold_repeats):
            # An encoder's features belong to their sentence.
            examples += grafter.vary(_GRAFTED) if network.encoded is None else data.gold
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
    """Words, tags, encoder features, and the right chain for each span."""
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
    """F1 of the likeliest chain of each span, summed over reading with tags and without."""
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
