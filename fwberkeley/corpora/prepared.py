"""A prepared corpus: a file for each part, and a record of where they came from."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from fwberkeley.corpora.splits import PARTS, Split
from fwberkeley.function_phrases.find import KINDS, all_phrases
from fwberkeley.support.hashing import file_hash
from fwberkeley.treebank.normalise import normalise
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.writing.files import write_json, write_lines

CORPUS_FILE = "corpus.json"
PartCounts = dict[str, dict[str, int]]


def part_files(folder: Path) -> dict[str, Path]:
    return {part: folder / f"{part}.mrg" for part in PARTS}


def read_description(folder: Path) -> dict[str, Any]:
    """Return what `prepare` recorded in a folder, or only the source and the brackets' origin if it was edited."""
    about = _recorded(folder)
    if not about or is_as_prepared(folder):
        return about
    return {"source": f"{about['source']}, edited", "brackets": about["brackets"]}


def is_as_prepared(folder: Path) -> bool:
    """Return whether every part that a folder holds is just as `prepare` wrote it."""
    hashes = _recorded(folder).get("sha256", {})
    return all(file_hash(file) == hashes.get(part) for part, file in part_files(folder).items() if file.exists())


def recorded_origin(file: Path, trees: list[SpanTree]) -> str | None:
    """Return the recorded origin of a file's brackets, if it is a prepared part or a subset that lies beside one."""
    about, parts = _recorded(file.parent), part_files(file.parent).values()
    if about and file not in parts:
        lines = {line for part in parts if part.exists() for line in part.read_bytes().splitlines()}
        if not lines.issuperset(str(tree).encode() for tree in trees):
            return None
    return about.get("brackets")


def _recorded(folder: Path) -> dict[str, Any]:
    try:
        about = json.loads((folder / CORPUS_FILE).read_bytes())
    except (OSError, ValueError):
        return {}
    return about if isinstance(about, dict) and about.keys() >= {"source", "brackets", "sha256"} else {}


def write_prepared(draft: Path, split: Split, about: dict[str, Any]) -> PartCounts:
    """Write the three parts and `corpus.json`, and return each part's counts of trees, words and phrases."""
    files = part_files(draft)
    for part, file in files.items():
        write_lines(file, split[part])
    counts = {part: _count(split[part]) for part in PARTS}
    hashes = {part: file_hash(file) for part, file in files.items()}
    write_json(draft / CORPUS_FILE, {**about, "counts": counts, "sha256": hashes})
    return counts


def _count(trees: list[SpanTree]) -> dict[str, int]:
    phrases = Counter(phrase.kind for tree in trees for phrase in all_phrases(normalise(tree)))
    return {"trees": len(trees), "words": sum(map(len, trees)), **{kind.value: phrases[kind] for kind in KINDS}}
