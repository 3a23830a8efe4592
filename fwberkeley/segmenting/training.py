"""Train the segmenter's network."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.torch import load
from torch import Tensor
from torch.nn.functional import cross_entropy

from fwberkeley.learning.device import Device
from fwberkeley.learning.encoder import Encoder
from fwberkeley.learning.encoder_pin import stored_encoder
from fwberkeley.learning.graphs import export_graphs, padded, shapes_of
from fwberkeley.learning.least_change import least_change
from fwberkeley.learning.shards import Shard
from fwberkeley.learning.torch_setup import save_weights, seeded, training_on
from fwberkeley.learning.trainer import Trainer
from fwberkeley.segmenting.examples import PLACES, Example, Sentences
from fwberkeley.segmenting.network import SegmenterNetwork
from fwberkeley.segmenting.neural import GRAPHS, NETWORK_WEIGHTS, UnitVocabulary
from fwberkeley.segmenting.segmenter import SEGMENTER_DESCRIPTION
from fwberkeley.segmenting.settings import SHARD_UNITS, NetworkOptions, Schedule
from fwberkeley.support.progress import Report, progress
from fwberkeley.support.stored import StoredFiles
from fwberkeley.workers.threads import CoreShare
from fwberkeley.writing.files import write_bytes

_MOST_ENCODED_UNITS = 600_000  # each keeps a vector of 1.5 KB, and an encoder learns no more from further text
_LEARNT = 0.8
_PADDING = -100  # the target that torch's cross-entropy skips


class _Item(NamedTuple):
    features: np.ndarray
    places: np.ndarray
    encoded: np.ndarray | None


def train_network(
    gold: Sentences, silver: Sentences, folder: Path, options: NetworkOptions, threads: CoreShare, work: Path
) -> dict[str, Any]:
    """Learn from the words of these sentences, write the network into `folder`, and return what describes it."""
    parts = [[each for each in map(Example.of, part) if each.units] for part in (gold, silver)]
    with training_on(options.device) as device, progress("Training the segmenter") as report:
        encoder = options.load_encoder()
        if encoder:
            parts = _within_limit(parts, Random(options.seed))
        vocabulary = UnitVocabulary.of([example.units for part in parts for example in part])
        gold_items, silver_items = (_items(part, vocabulary, encoder, threads, report) for part in parts)
        gold_units, silver_units = (sum(len(example.units) for example in part) for part in parts)
        schedule = Schedule.of(gold_units, silver_units, has_encoder=encoder is not None)
        with seeded(options.seed):
            sizes = len(vocabulary.units) + 1, len(vocabulary.tags) + 1, encoder.size if encoder else 0
            network = SegmenterNetwork(*sizes).to(device)
        _fit(network, gold_items * schedule.gold_repeats + silver_items, schedule, options.seed, threads, work, report)
        save_weights(network.half(), folder / NETWORK_WEIGHTS)
    write_bytes(folder / GRAPHS, export_graphs(SegmenterNetwork.__module__, shapes_of(network.state_dict())))
    return {"vocabulary": asdict(vocabulary), **(options.encoder.description() if options.encoder else {})}


def adapt_network(
    files: StoredFiles, sentences: Sentences, folder: Path, seed: int, device: Device, threads: CoreShare, work: Path
) -> None:
    """Go on from the network among `files` with the words of these sentences, and write its weights into `folder`."""
    saved, examples = files.json(SEGMENTER_DESCRIPTION), [each for each in map(Example.of, sentences) if each.units]
    with training_on(device) as torch_device, progress("Training the segmenter") as report:
        weights = load(files.read(NETWORK_WEIGHTS))
        with seeded(seed):
            network = SegmenterNetwork.of_shapes(shapes_of(weights))
        network.load_state_dict(weights)
        vocabulary, encoder = UnitVocabulary(**saved["vocabulary"]), stored_encoder(files, saved, device)
        if encoder:
            (examples,) = _within_limit([examples], Random(seed))
        items = _items(examples, vocabulary, encoder, threads, report)
        schedule = Schedule.for_adapting(sum(len(example.units) for example in examples))
        with least_change(network.to(torch_device), partial(_learnt, network, items)):
            _fit(network, items, schedule, seed, threads, work, report)
        save_weights(network.half(), folder / NETWORK_WEIGHTS)


def _learnt(network: SegmenterNetwork, items: list[_Item]) -> Tensor:
    """Tell for each unit whether the network is right, and sure enough, that a word starts there or that none does."""
    device, answers = network.output.weight.device, []
    for features, places, vectors in items:
        encoded = None if vectors is None else torch.from_numpy(vectors).to(device).float()[None]
        starts = network.start_probabilities(torch.from_numpy(features).to(device).long()[None], encoded)[0]
        answers.append(torch.where(torch.from_numpy(places < PLACES.index("M")).to(device), starts, 1 - starts))
    return torch.cat(answers) > _LEARNT


def _fit(
    network: SegmenterNetwork,
    items: list[_Item],
    schedule: Schedule,
    seed: int,
    threads: CoreShare,
    work: Path,
    report: Report,
) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    lengths = [len(item.places) for item in items]
    with Trainer(network, optimiser, work / "segmenter-checkpoint", threads, most_norm=1.0) as trainer:
        for epoch, random in trainer.epochs(schedule.epochs, seed):
            batches = trainer.batches(lengths, schedule.batch_units, SHARD_UNITS, random)
            for number, batch in enumerate(batches):
                done = (epoch + number / len(batches)) / schedule.epochs
                report(done, f"epoch {epoch + 1}/{schedule.epochs}")
                optimiser.param_groups[0]["lr"] = schedule.learning_rate(done)
                units = sum(lengths[index] for shard in batch for index in shard)
                trainer.step(partial(_loss, network, items, units), batch, random)


def _within_limit(parts: list[list[Example]], random: Random) -> list[list[Example]]:
    """Return a random sample of each part, the earlier ones first, with no more units than an encoder may read."""
    samples: list[list[Example]] = []
    room = _MOST_ENCODED_UNITS
    for part in parts:
        samples.append([])
        for example in random.sample(part, len(part)):
            if len(example.units) <= room:
                samples[-1].append(example)
                room -= len(example.units)
    return samples


def _items(
    examples: list[Example], vocabulary: UnitVocabulary, encoder: Encoder | None, threads: CoreShare, report: Report
) -> list[_Item]:
    sentences = [example.units for example in examples]
    encoded = [each[1:-1] for each in encoder.encode(sentences, threads, report)] if encoder else [None] * len(examples)
    return [
        _Item(vocabulary.features(units).astype(np.int32), np.array(list(map(PLACES.index, places)), np.int8), vectors)
        for (units, places), vectors in zip(examples, encoded)
    ]


def _loss(network: SegmenterNetwork, items: list[_Item], batch_units: int, shard: Shard) -> Tensor:
    """Return a shard's cross-entropy of the units' places, as its share of the batch's mean."""
    chosen, device = [items[index] for index in shard], network.output.weight.device
    features = torch.from_numpy(padded([item.features for item in chosen])).to(device).long()
    places = torch.from_numpy(padded([item.places for item in chosen], _PADDING)).to(device).long()
    vectors = [item.encoded for item in chosen if item.encoded is not None]
    encoded = torch.from_numpy(padded(vectors)).to(device).float() if vectors else None
    logits = network(features, encoded, places != _PADDING)
    return cross_entropy(logits.flatten(0, 1), places.flatten(), reduction="sum") / batch_units
