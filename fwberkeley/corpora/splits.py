"""Divide a corpus into train, dev and test, at random or by the Chinese Treebank's file numbers."""

import random
import re
from collections.abc import Iterable
from pathlib import Path

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.tree import SpanTree

PARTS = ("train", "dev", "test")
SPLIT_SEED = 1
Split = dict[str, list[SpanTree]]

_CTB_5 = "dev=301-325;test=271-300;train=1-270,"
_CTB_9 = (
    "dev=41-80,1120-1129,2140-2159,2280-2294,2550-2569,2775-2799,3080-3109;"
    "test=1-40,900-931,1018,1020,1036,1044,1060,1061,1072,1118,1119,1132,1141,1142,1148,"
    "2165-2180,2295-2310,2570-2602,2800-2819,3110-3145"
)
NAMED_SPLITS = {"ctb5": f"{_CTB_5}400-1151", "ctb5-neural": f"{_CTB_5}440-1151", "ctb8": _CTB_9, "ctb9": _CTB_9}
SPLIT_CHOICES = f"{', '.join(NAMED_SPLITS)}, random, files, or ranges such as 'train=1-270;dev=301-325;test=271-300'"
# What CTB keeps beside its trees.
_OTHER_LAYERS = ("raw", "segmented", "postagged")
_CLAUSE = re.compile(r"(train|dev|test)=(\d+(?:-\d+)?(?:,\d+(?:-\d+)?)*)")


def random_split(trees: Iterable[SpanTree], seed: int) -> Split:
    """Shuffle the trees, and give a tenth to test and a twentieth to dev. A repeated sentence is kept once."""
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
    """Count the `trees` whose sentence is also in `train`."""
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
    """Return a tree's words without spaces, so that a sentence is the same however it is segmented."""
    return "".join(tree.words)


def ctb_number(path: Path) -> int | None:
    match = re.fullmatch(r"chtb_(\d+)\..+", path.name, re.IGNORECASE)
    return int(match[1]) if match else None


def other_layers(names: list[Path]) -> list[Path]:
    """Return the paths within a CTB release that hold no trees, such as its raw and segmented layers."""
    bracketed = {name for name in names if "bracketed" in name.parts and ctb_number(name) is not None}
    if bracketed:
        return [name for name in names if name not in bracketed]
    return [name for name in names if name.parent.name in _OTHER_LAYERS and ctb_number(name) is not None]


def assign_ctb_files(files: Iterable[Path], split: str) -> dict[Path, str | None]:
    """Map each CTB file, in order of number, to its part under a named split or ranges, or to None if it has none."""
    ranges = _read_ranges(split)
    by_number: dict[int, Path] = {}
    for file in files:
        number = ctb_number(file)
        if number is not None and by_number.setdefault(number, file) != file:
            raise FwberkeleyError(
                f"Both {by_number[number]} and {file} are CTB file {number}. Name one release's folder."
            )
    return {by_number[number]: _part_of(number, ranges) for number in sorted(by_number)}


def _read_ranges(split: str) -> dict[str, list[range]]:
    text = re.sub(r"\s*([=,-])\s*", r"\1", NAMED_SPLITS.get(split.lower(), split))
    ranges: dict[str, list[range]] = {}
    for clause in re.split(r"[;\s]+", text.strip("; ")):
        match = _CLAUSE.fullmatch(clause)
        found = list(map(_range, match[2].split(","))) if match else []
        if not match or not all(found):
            raise FwberkeleyError(f"Cannot read '{clause}' in --split. Give {SPLIT_CHOICES}.")
        ranges.setdefault(match[1], []).extend(found)
    return ranges


def _part_of(number: int, ranges: dict[str, list[range]]) -> str | None:
    """Return the part whose ranges hold a file's number. Without ranges of its own, train gets the rest."""
    parts = [part for part in ranges if any(number in each for each in ranges[part])]
    if len(parts) > 1:
        raise FwberkeleyError(f"--split puts file {number} in both {parts[0]} and {parts[1]}.")
    return next(iter(parts), None if "train" in ranges else "train")


def _range(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)
