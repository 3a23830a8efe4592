"""Train a span model further on a few trees, which may have words, tags and labels that it lacks."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load
from torch import Tensor

from fwberkeley.input.sentence import Sentence
from fwberkeley.learning.device import Device
from fwberkeley.learning.encoder_pin import stored_encoder
from fwberkeley.learning.graphs import shapes_of
from fwberkeley.learning.least_change import least_change
from fwberkeley.learning.torch_setup import seeded, training_on
from fwberkeley.spans.decoding import span_index
from fwberkeley.spans.examples import Example
from fwberkeley.spans.model import DESCRIPTION, WEIGHTS, SpanModel
from fwberkeley.spans.network import NetworkSizes, SpanNetwork
from fwberkeley.spans.settings import SpanSettings
from fwberkeley.spans.training import Learner, examples_of, gold_chains, within_limit, write_span_model
from fwberkeley.spans.vocabulary import EDGE, FIRST_NUMBER, UNKNOWN, Vocabulary, chains_of
from fwberkeley.support.progress import log, progress
from fwberkeley.support.stored import StoredFiles
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.workers.threads import CoreShare

_LEARNT_TAG, _LEARNT_CHAIN = 0.98, 0.8  # the grammar may choose any tag that has over 0.02
_HEAD_START_OF_THE_OLD = 2.0  # a new tag or chain starts with a logit this much below that of the ones it is like


def adapt_span_model(
    files: StoredFiles,
    trees: Sequence[SpanTree],
    folder: Path,
    seed: int,
    device: Device,
    threads: CoreShare,
    work: Path,
) -> None:
    """Go on from the span model among `files`, and write the result into `folder`. Any encoder stays frozen."""
    saved, trees, old = files.json(DESCRIPTION), within_limit(trees), files.once(SpanModel, device)
    vocabulary = old.vocabulary.extended(trees)
    if new := sorted({*vocabulary.tags, *vocabulary.labels} - {*old.vocabulary.tags, *old.vocabulary.labels}):
        log.info("Learning labels that the model lacks: %s.", " ".join(new))
    with training_on(device) as torch_device, progress("Training the span model") as report:
        stored = load(files.read(WEIGHTS))
        weights = _widened({name: weight.float() for name, weight in stored.items()}, old, vocabulary, trees)
        encoder = stored_encoder(files, saved, device)
        settings = SpanSettings.for_adapting(sum(len(tree) + 2 for tree in trees))
        with seeded(seed):
            sizes = NetworkSizes.of_weights(shapes_of(weights))
            network = SpanNetwork(sizes, settings.dropout)
        network.load_state_dict(weights)
        examples = examples_of(trees, vocabulary, encoder, threads, report)
        with least_change(network.to(torch_device), partial(_learnt, network, examples)):
            Learner(network, None, settings).fit(examples, [], seed, threads, work, report)
        write_span_model(network.to(stored["chains.weight"].dtype), vocabulary, saved, folder)


def _learnt(network: SpanNetwork, examples: Sequence[Example]) -> Tensor:
    """Tell for each word's tag, and each span's chain, whether the network is sure enough of it from words alone."""
    device, answers = network.chains.weight.device, []
    for example in examples:
        words, tags, chains = (
            torch.from_numpy(each).to(device) for each in (example.words, example.tags, gold_chains([example]))
        )
        encoded = None if example.encoded is None else torch.from_numpy(example.encoded).to(device).float()[None]
        _, tag_logits, chain_logits = network(words[None], tags.masked_fill(tags != EDGE, UNKNOWN)[None], encoded)
        answers.append(tag_logits[0].softmax(-1).gather(1, tags[:, None])[1:-1] > _LEARNT_TAG)
        answers.append(chain_logits[0].softmax(-1).gather(1, chains) > _LEARNT_CHAIN)
    return torch.cat(answers)


def _widened(
    weights: dict[str, Tensor], old: SpanModel, vocabulary: Vocabulary, trees: Sequence[SpanTree]
) -> dict[str, Tensor]:
    """Return the weights with rows for all that is new in the vocabulary, such that the results hardly change.

    A new word starts as the unknown one. A new tag or chain starts as a mix of those that the model takes it for.
    """
    for name, items in ("words.weight", vocabulary.words), ("characters.weight", vocabulary.characters):
        added = len(items) + FIRST_NUMBER - len(weights[name])
        weights[name] = torch.cat([weights[name], weights[name][UNKNOWN].expand(added, -1)])
    tag_mixes, chain_mixes = _mistaken_for(old, vocabulary, trees)
    weights["tags.weight"] = torch.cat([weights["tags.weight"], tag_mixes @ weights["tags.weight"]])
    for layer, mixes in ("lower_tagger", tag_mixes), ("upper_tagger", tag_mixes), ("chains", chain_mixes):
        weight, bias = weights[f"{layer}.weight"], weights[f"{layer}.bias"]
        weights[f"{layer}.weight"] = torch.cat([weight, mixes @ weight])
        weights[f"{layer}.bias"] = torch.cat([bias, mixes @ bias - _HEAD_START_OF_THE_OLD])
    return weights


def _mistaken_for(old: SpanModel, vocabulary: Vocabulary, trees: Sequence[SpanTree]) -> tuple[Tensor, Tensor]:
    """Return a row for each new tag, and each new chain, with the old model's mean probabilities where it stands."""
    known = old.vocabulary
    new_tags, new_chains = vocabulary.tags[len(known.tags) :], vocabulary.chains[len(known.chains) :]
    seen: dict[object, list[np.ndarray]] = defaultdict(list)
    telling = [tree for tree in trees if {*tree.tags, *chains_of(tree).values()} & {*new_tags, *new_chains}]
    for tree, (_, tags, chains) in zip(telling, old.predict([Sentence(tree.words) for tree in telling])):
        for tag, probabilities in zip(tree.tags, tags):
            if tag in new_tags:
                seen[tag].append(np.pad(probabilities, (FIRST_NUMBER, 0)))
        for span, chain in chains_of(tree).items():
            if chain in new_chains:
                # Starting from "no constituent", it would be a close second on every span.
                as_phrase = np.append(0, chains[span_index(*span, len(tree)), 1:])
                seen[chain].append(as_phrase / as_phrase.sum())

    def rows(items: Sequence[object], width: int) -> Tensor:
        return torch.from_numpy(np.array([np.mean(seen[each], 0) for each in items], np.float32).reshape(-1, width))

    return rows(new_tags, len(known.tags) + FIRST_NUMBER), rows(new_chains, len(known.chains))
