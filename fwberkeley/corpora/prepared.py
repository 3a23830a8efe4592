"""A prepared corpus: a file for each part, and a record of where they came from."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from fwberkeley.corpora.splits import PARTS, Split
from fwberkeley.phrases.find import KINDS, all_phrases
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import file_hash
from fwberkeley.support.publishing import current_file
from fwberkeley.support.writing import write_json, write_lines
from fwberkeley.treebank.normalise import normalise
from fwberkeley.treebank.tree import SpanTree

CORPUS_FILE = "corpus.json"
PartCounts = dict[str, dict[str, int]]


def part_files(folder: Path) -> dict[str, Path]:
    return {part: current_file(folder, f"{part}.mrg") for part in PARTS}


def read_description(folder: Path) -> dict[str, Any]:
    """What `prepare` recorded about the files in `folder`; nothing if they are not as it left them."""
    try:
        about = json.loads(current_file(folder, CORPUS_FILE).read_bytes())
        changed = [
            part
            for part, file in part_files(folder).items()
            if file.exists() and file_hash(file) != about["sha256"][part]
        ]
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    return {} if changed else about


def check_replaceable(folder: Path) -> None:
    for file in part_files(folder).values():
        if file.exists() and not read_description(folder):
            raise FwberkeleyError(
                f"{file} holds work that `prepare` did not write. Choose another folder, or give --force."
            )


def write_prepared(draft: Path, split: Split, about: dict[str, Any]) -> PartCounts:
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
