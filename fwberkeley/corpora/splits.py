"""Divide a corpus into train, dev and test, so that no sentence is in two."""

import random
from collections.abc import Iterable

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.tree import SpanTree

PARTS = ("train", "dev", "test")
Split = dict[str, list[SpanTree]]


def random_split(trees: Iterable[SpanTree], seed: int) -> Split:
    """A tenth for test and a twentieth for dev. Of sentences that occur more than once, the first is kept."""
    unique: dict[str, SpanTree] = {}
    for tree in trees:
        unique.setdefault(_text(tree), tree)
    shuffled = list(unique.values())
    if len(shuffled) < len(PARTS):
        raise FwberkeleyError(f"Cannot split {len(shuffled)} different sentences into train, dev and test.")
    random.Random(seed).shuffle(shuffled)
    test, dev = max(1, round(len(shuffled) / 10)), max(1, round(len(shuffled) / 20))
    return {"train": shuffled[test + dev :], "dev": shuffled[test : test + dev], "test": shuffled[:test]}


def without_overlap(parts: Split) -> Split:
    """Keep test whole, and drop its sentences from dev, and the sentences of both from train."""
    held_out: set[str] = set()
    result = {}
    for part in reversed(PARTS):
        result[part] = [tree for tree in parts[part] if _text(tree) not in held_out]
        held_out.update(map(_text, parts[part]))
    return {part: result[part] for part in PARTS}


def seen_in_training(trees: Iterable[SpanTree], train: Iterable[SpanTree]) -> int:
    """How many of `trees` are sentences of `train`."""
    trained_on = set(map(_text, train))
    return sum(_text(tree) in trained_on for tree in trees)


def hold_out(trees: list[SpanTree], seed: int) -> tuple[list[SpanTree], list[SpanTree]]:
    """Set a tenth of the sentences, up to 1,000, aside as dev data. The rest keep their order."""
    sentences = list(dict.fromkeys(map(_text, trees)))
    if len(sentences) < 2:
        raise FwberkeleyError("Training needs at least two different sentences, or dev trees given with --dev.")
    dev = set(random.Random(seed).sample(sentences, min(1000, max(1, len(sentences) // 10))))
    return [tree for tree in trees if _text(tree) not in dev], [tree for tree in trees if _text(tree) in dev]


def _text(tree: SpanTree) -> str:
    """A sentence is the same however it is segmented."""
    return "".join(tree.words)
