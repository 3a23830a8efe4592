"""Divide a corpus into train, dev and test: by CTB file number, or at random."""

import random
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.tree import SpanTree

PARTS = ("train", "dev", "test")
Split = dict[str, list[SpanTree]]

_CTB_5 = "dev=301-325;test=271-300;train=1-270,"
_CTB_9 = (
    "dev=41-80,1120-1129,2140-2159,2280-2294,2550-2569,2775-2799,3080-3109;"
    "test=1-40,900-931,1018,1020,1036,1044,1060,1061,1072,1118,1119,1132,1141,1142,1148,"
    "2165-2180,2295-2310,2570-2602,2800-2819,3110-3145"
)
NAMED_SPLITS = {"ctb5": f"{_CTB_5}400-1151", "ctb5-neural": f"{_CTB_5}440-1151", "ctb8": _CTB_9, "ctb9": _CTB_9}


@dataclass(frozen=True)
class FileSplit:
    """Ranges of CTB file numbers. Without ranges for `train`, it gets the rest."""

    ranges: dict[str, list[range]]

    @classmethod
    def parse(cls, split: str) -> "FileSplit":
        text = re.sub(r"\s*([=,-])\s*", r"\1", NAMED_SPLITS.get(split.lower(), split))
        ranges: dict[str, list[range]] = {}
        for clause in re.split(r"[;\s]+", text.strip("; ")):
            match = re.fullmatch(r"(train|dev|test)=(\d+(?:-\d+)?(?:,\d+(?:-\d+)?)*)", clause)
            if match:
                ends = [item.split("-") for item in match[2].split(",")]
                ranges.setdefault(match[1], []).extend(range(int(each[0]), int(each[-1]) + 1) for each in ends)
            if not match or not all(ranges[match[1]]):
                raise FwberkeleyError(
                    f"Cannot read '{clause}' in --split. Give one of {', '.join(NAMED_SPLITS)} or random, "
                    "or ranges such as 'train=1-270,400-1151;dev=301-325;test=271-300'."
                )
        return cls(ranges)

    def part_of(self, number: int) -> str | None:
        parts = [part for part, ranges in self.ranges.items() if any(number in each for each in ranges)]
        if len(parts) > 1:
            raise FwberkeleyError(f"--split puts file {number} in both {parts[0]} and {parts[1]}.")
        return parts[0] if parts else None if "train" in self.ranges else "train"


def ctb_number(path: Path) -> int | None:
    match = re.fullmatch(r"chtb_(\d+)\..+", path.name, re.IGNORECASE)
    return int(match[1]) if match else None


def random_split(trees: Iterable[SpanTree], seed: int) -> Split:
    """A tenth for test and a twentieth for dev. Of sentences that occur more than once, the first is kept."""
    unique: dict[str, SpanTree] = {}
    for tree in trees:
        unique.setdefault("".join(tree.words), tree)
    shuffled = list(unique.values())
    if len(shuffled) < len(PARTS):
        raise FwberkeleyError(f"Cannot split {len(shuffled)} different sentences into train, dev and test.")
    random.Random(seed).shuffle(shuffled)
    test, dev = max(1, round(len(shuffled) / 10)), max(1, round(len(shuffled) / 20))
    return {"train": shuffled[test + dev :], "dev": shuffled[test : test + dev], "test": shuffled[:test]}


def without_overlap(parts: Split) -> Split:
    """Keep test whole, and drop its sentences from dev, and the sentences of both from train."""
    held_out: set[tuple[str, ...]] = set()
    result = {}
    for part in reversed(PARTS):
        result[part] = [tree for tree in parts[part] if tree.words not in held_out]
        held_out.update(tree.words for tree in parts[part])
    return {part: result[part] for part in PARTS}


def hold_out(trees: list[SpanTree], seed: int) -> tuple[list[SpanTree], list[SpanTree]]:
    """Set a tenth of the sentences, up to 1,000, aside as dev data. The rest keep their order."""
    sentences = list(dict.fromkeys(tree.words for tree in trees))
    if len(sentences) < 2:
        raise FwberkeleyError("Training needs at least two different sentences, or dev trees given with --dev.")
    dev = set(random.Random(seed).sample(sentences, min(1000, max(1, len(sentences) // 10))))
    return [tree for tree in trees if tree.words not in dev], [tree for tree in trees if tree.words in dev]
