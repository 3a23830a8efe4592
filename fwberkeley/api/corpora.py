"""`prepare` and `mark`."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from fwberkeley.corpora.loading import CORPUS_FILE, load_corpus, read_description
from fwberkeley.corpora.splits import PARTS
from fwberkeley.models.provenance import trees_hash
from fwberkeley.phrases.find import KINDS, all_phrases, parse_kinds
from fwberkeley.phrases.mark import marked_treebank
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.reading import PathLike
from fwberkeley.support.writing import check_output, write_json, write_lines
from fwberkeley.treebank.loading import Reading, Trees
from fwberkeley.treebank.normalise import normalise
from fwberkeley.treebank.tree import SpanTree

if TYPE_CHECKING:
    import nltk


def prepare(
    source: PathLike,
    output: PathLike,
    *,
    split: str | None = None,
    seed: int = 1,
    function_labels: bool = False,
    encoding: str | None = None,
    skip_malformed: bool = False,
    force: bool = False,
) -> dict[str, dict[str, int]]:
    """Write `train.mrg`, `dev.mrg` and `test.mrg` into `output`. Returns each part's counts."""
    folder = check_output(output, folder=True)
    files = {part: folder / f"{part}.mrg" for part in PARTS}
    for file in filter(Path.exists, files.values()):
        check_output(file, [source])
        if not force and not read_description(folder):
            raise FwberkeleyError(
                f"{file} holds work that `prepare` did not write. Choose another folder, or give --force."
            )
    corpus = load_corpus(source, split, seed, Reading(encoding, skip_malformed, function_labels))
    counts = {part: _count(trees) for part, trees in corpus.parts.items()}
    folder.mkdir(exist_ok=True)
    about = {"source": Path(source).name, "split": corpus.split, "seed": seed, "brackets": corpus.brackets}
    # Parts of two different splits must never stand side by side: they would share sentences.
    for file in files.values():
        file.unlink(missing_ok=True)
    hashes = {part: trees_hash(trees) for part, trees in corpus.parts.items()}
    write_json(folder / CORPUS_FILE, about | {"counts": counts, "sha256": hashes})
    for part, file in files.items():
        write_lines(file, corpus.parts[part])
    return counts


def _count(trees: list[SpanTree]) -> dict[str, int]:
    phrases = Counter(phrase.kind for tree in trees for phrase in all_phrases(normalise(tree)))
    return {"trees": len(trees), "words": sum(map(len, trees)), **{kind: phrases[kind] for kind in KINDS}}


def mark(
    trees: Trees, *, phrases: str | Iterable[str] = KINDS, encoding: str | None = None, skip_malformed: bool = False
) -> list["nltk.Tree"]:
    """The phrase-marked treebank: each tree with placeholders, followed by the subtrees that were cut out of it."""
    marked = marked_treebank(Reading(encoding, skip_malformed).stream(trees), parse_kinds(phrases))
    return [tree.to_nltk() for tree in marked]
