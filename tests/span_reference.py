"""Run a stored span model in torch, as training does, for the ONNX graphs to be checked against."""

import json
from functools import cache

import torch
from safetensors.torch import load_file

from fwberkeley.spans.model import DESCRIPTION, WEIGHTS
from fwberkeley.spans.network import NetworkSizes, SpanNetwork
from fwberkeley.spans.vocabulary import FIRST_NUMBER, Vocabulary


@cache
def _load(folder):
    weights = load_file(folder / WEIGHTS)
    network = SpanNetwork(NetworkSizes.of_weights({name: each.shape for name, each in weights.items()}))
    network.load_state_dict(weights)
    return network.eval(), Vocabulary.from_json(json.loads((folder / DESCRIPTION).read_bytes())["vocabulary"])


@torch.no_grad()
def torch_probabilities(folder, sentence, encoded=None):
    """Return the probabilities of each word's tags and of each span's chains."""
    network, vocabulary = _load(folder)
    words = torch.from_numpy(vocabulary.word_features(sentence.words))
    tags = torch.from_numpy(vocabulary.tag_numbers(sentence.tags or [""] * len(sentence.words)))
    _, tag_logits, chain_logits = network(words[None], tags[None], encoded)
    return tag_logits[0, 1:-1, FIRST_NUMBER:].softmax(-1).numpy(), chain_logits[0].softmax(-1).numpy()
