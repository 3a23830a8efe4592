"""Train the span network, and with it a pretrained encoder if that is to be tuned."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from fwberkeley.learning.encoder import Encoder
from fwberkeley.learning.graphs import export_graphs, padded, shapes_of
from fwberkeley.learning.pretrained import Pretrained
from fwberkeley.learning.shards import SPAN_SHARD_WORDS, Shard
from fwberkeley.learning.torch_setup import save_weights, seeded, training_on, uniform
from fwberkeley.learning.trainer import Trainer
from fwberkeley.spans.decoding import span_index
from fwberkeley.spans.examples import IGNORED, Augmenter, Example
from fwberkeley.spans.model import DESCRIPTION, GRAPHS, NETWORK_MODULE, WEIGHTS
from fwberkeley.spans.network import NetworkSizes, SpanNetwork
from fwberkeley.spans.settings import SpanSettings
from fwberkeley.spans.vocabulary import EDGE, FIRST_NUMBER, UNKNOWN, Vocabulary
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.limits import MAX_PARSE_WORDS
from fwberkeley.support.progress import Report, progress
from fwberkeley.taggers.protocol import TaggerOptions
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.workers.threads import CoreShare
from fwberkeley.writing.files import write_bytes, write_json

# Users give gold tags, tags from some tagger, or none, so training sees all three.
_TAGS_CORRUPTED = 0.02
_ENCODERS_SHARE_OF_THE_RATE = 1 / 50
_CHECKPOINT = "span-checkpoint"


def train_span_model(
    gold: Sequence[SpanTree],
    silver: Sequence[SpanTree],
    folder: Path,
    options: TaggerOptions,
    threads: CoreShare,
    work: Path,
) -> None:
    """Train a span model, and write its weights, graphs and vocabulary into `folder`. Checkpoints go into `work`."""
    pin, parts = options.encoder, [within_limit(gold), [tree for tree in silver if len(tree) <= MAX_PARSE_WORDS]]
    with training_on(options.device) as device, progress("Training the span model") as report:
        encoder = Encoder(Pretrained.load(pin)).to(device) if pin else None
        frozen, tuned = (encoder.for_reading(), None) if encoder and not options.fine_tune else (None, encoder)
        if encoder:
            encoder.check_reads(tree.words for tree in parts[0])
        vocabulary = Vocabulary.of(gold, silver)
        gold_examples, silver_examples = (examples_of(part, vocabulary, frozen, threads, report) for part in parts)
        gold_words, silver_words = (sum(len(tree) + 2 for tree in part) for part in parts)
        settings = SpanSettings.of(gold_words, silver_words, has_encoder=encoder is not None)
        with seeded(options.seed):
            network = _new_network(vocabulary, settings, encoder.size if encoder else 0)
        learner = Learner(network.to(device), tuned, settings)
        learner.fit(gold_examples, silver_examples, options.seed, threads, work, report)
        if tuned:
            tuned.pretrained.save_tuned(folder)
        # Silver trees bring several times as many words, and half precision keeps the file small.
        about_encoder = pin.description() if pin else {"encoder": None}
        write_span_model(network.half() if silver else network, vocabulary, about_encoder, folder)


def within_limit(trees: Sequence[SpanTree]) -> list[SpanTree]:
    """Return the trees that are short enough for the span model. There must be one."""
    if short := [tree for tree in trees if len(tree) <= MAX_PARSE_WORDS]:
        return short
    raise FwberkeleyError(
        f"Every training tree is past the limit of {MAX_PARSE_WORDS} words for the span model. "
        "Each tree should be one sentence."
    )


def write_span_model(network: SpanNetwork, vocabulary: Vocabulary, about_encoder: dict[str, Any], folder: Path) -> None:
    save_weights(network, folder / WEIGHTS)
    write_bytes(folder / GRAPHS, export_graphs(NETWORK_MODULE, shapes_of(network.state_dict())))
    write_json(folder / DESCRIPTION, {**about_encoder, "vocabulary": asdict(vocabulary)})


def examples_of(
    trees: Sequence[SpanTree], vocabulary: Vocabulary, frozen: Encoder | None, threads: CoreShare, report: Report
) -> list[Example]:
    examples = [Example.of(vocabulary, tree) for tree in trees]
    if frozen is None:
        return examples
    vectors = frozen.encode([tree.words for tree in trees], threads, report)
    return [replace(example, encoded=own) for example, own in zip(examples, vectors)]


def _new_network(vocabulary: Vocabulary, settings: SpanSettings, encoder_size: int) -> SpanNetwork:
    rows = (len(items) + FIRST_NUMBER for items in (vocabulary.words, vocabulary.characters, vocabulary.tags))
    words, characters, tags = rows
    widths = settings.word_size, settings.character_size, encoder_size
    sizes = NetworkSizes(words, characters, tags, len(vocabulary.chains), *widths, state_size=settings.state_size)
    return SpanNetwork(sizes, settings.dropout)


class Learner(nn.Module):
    """The weights that are trained, which are the network's and any tuned encoder's, with their loss and optimiser."""

    def __init__(self, network: SpanNetwork, tuned: Encoder | None, settings: SpanSettings) -> None:
        super().__init__()
        self.network, self.tuned, self._settings = network, tuned, settings
        outputs = [*network.chains.parameters(), *network.lower_tagger.parameters(), *network.upper_tagger.parameters()]
        others = [each for each in network.parameters() if not any(each is output for output in outputs)]
        groups = [{"params": others, "share": 1.0}, {"params": outputs, "share": settings.outputs_share}]
        if tuned:
            groups.append({"params": tuned.parameters(), "share": _ENCODERS_SHARE_OF_THE_RATE})
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=settings.weight_decay, fused=True)

    def fit(
        self, gold: list[Example], silver: list[Example], seed: int, threads: CoreShare, work: Path, report: Report
    ) -> None:
        """Run the epochs that are left. The rate falls to zero, so the last is kept and no dev data is needed."""
        with Trainer(self, self.optimiser, work / _CHECKPOINT, threads, most_norm=1.0) as trainer:
            self._run_epochs(trainer, gold, silver, seed, report)

    def _run_epochs(
        self, trainer: Trainer, gold: list[Example], silver: list[Example], seed: int, report: Report
    ) -> None:
        settings, first = self._settings, None
        augmenter = Augmenter(gold) if settings.augmented else None
        for epoch, random in trainer.epochs(settings.epochs, seed):
            first = epoch if first is None else first
            examples = list(silver)
            for _ in range(settings.gold_repeats):
                examples += augmenter.augment(settings.augmented, random) if augmenter else gold
            lengths = [len(example.tags) for example in examples]
            batches = trainer.batches(lengths, settings.batch_words, SPAN_SHARD_WORDS, random)
            for number, batch in enumerate(batches):
                epochs_done = epoch + number / len(batches)
                report((epochs_done - first) / (settings.epochs - first), f"epoch {epoch + 1}/{settings.epochs}")
                for group in self.optimiser.param_groups:
                    group["lr"] = group["share"] * settings.learning_rate(epochs_done / settings.epochs)
                words = sum(lengths[index] - 2 for shard in batch for index in shard)
                trainer.step(partial(self._loss, examples, words), batch, random)

    def _loss(self, examples: list[Example], batch_words: int, shard: Shard) -> Tensor:
        """Return a shard's cross-entropy of chains and tags, with some input tags hidden or corrupted."""
        chosen, device = [examples[index] for index in shard], self.network.chains.weight.device
        tag_rows = padded([each.tags for each in chosen], EDGE)
        arrays = (
            padded([each.words for each in chosen], EDGE),
            tag_rows,
            tag_rows[tag_rows != EDGE],
            gold_chains(chosen),
        )
        words, tags, pool, chains = (torch.from_numpy(array).to(device) for array in arrays)
        is_word = tags != EDGE
        is_hidden = is_word & (uniform(len(tags), 1) < self._settings.tags_hidden)
        others = pool[(uniform(*tags.shape) * len(pool)).long().clamp(max=len(pool) - 1)]
        given = torch.where(is_word & (uniform(*tags.shape) < _TAGS_CORRUPTED), others, tags)
        lower, both, spans = self.network(words, given.masked_fill(is_hidden, UNKNOWN), self._encoded(chosen, device))
        tasks = (
            (spans.transpose(0, 1), chains),
            (lower, tags.masked_fill(~is_word, IGNORED)),
            (both, tags.masked_fill(~is_hidden, IGNORED)),
        )
        losses = [cross_entropy(logits.flatten(0, 1), right.flatten(), reduction="sum") for logits, right in tasks]
        return torch.stack(losses).sum() / batch_words

    def _encoded(self, examples: list[Example], device: torch.device) -> Tensor | None:
        if self.tuned:
            return self.tuned([each.text for each in examples])
        vectors = [each.encoded for each in examples if each.encoded is not None]
        return torch.from_numpy(padded(vectors)).to(device).float() if vectors else None


def gold_chains(examples: list[Example]) -> np.ndarray:
    """Return the right chain by span and sentence, for a padded batch. A span that reaches padding is `IGNORED`."""
    lengths = np.array([len(example.tags) - 2 for example in examples])
    longest = int(lengths.max())
    _, ends = np.triu_indices(longest + 1, 1)
    chains = np.where(ends[:, None] <= lengths, 0, IGNORED)
    for column, example in zip(chains.T, examples):
        for start, end, right in example.spans:
            column[span_index(start, end, longest)] = right
    return chains
