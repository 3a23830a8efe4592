"""Read each sentence once where a folder holds the same trees in two notations."""

from collections.abc import Mapping
from typing import NamedTuple, TypeGuard, TypeVar

from fwberkeley.support.errors import InputError
from fwberkeley.support.progress import log
from fwberkeley.treebank.folders import some_of
from fwberkeley.treebank.tree import LocatedTree, SpanTree

File = TypeVar("File")


class RankedTrees(NamedTuple):
    """A file's normalised trees and its errors. The lower its `rank`, the nearer its notation is to the annotators'."""

    rank: int
    found: list[LocatedTree | InputError]


def without_twins(files: Mapping[File, RankedTrees]) -> dict[File, list[LocatedTree | InputError]]:
    """Return each file's trees and errors, leaving out what a twin repeats, and a twin that adds nothing.

    A twin is a file that has most of its sentences in common with the files of a lower rank, or holds most of theirs.
    """
    kept = {file: found for file, (_, found) in files.items()}
    ranks = sorted({rank for rank, _ in files.values()})
    if len(ranks) < 2:
        return kept
    sentences = {file: {sentence_key(each.tree) for each in found if _has_words(each)} for file, found in kept.items()}
    twins = []
    for rank in ranks[1:]:
        better = set().union(*(sentences[file] for file in files if files[file].rank < rank))
        for file in files:
            own = sentences[file]
            if files[file].rank != rank or 2 * len(own & better) <= min(len(own), len(better)):
                continue
            twins.append(str(file))
            if own <= better:
                del kept[file]
            else:
                kept[file] = [each for each in kept[file] if not _is_among(each, better)]
    if twins:
        log.warning("Leaving out the sentences of %s that other files have in a better notation.", some_of(twins))
    return kept


def sentence_key(tree: SpanTree) -> str:
    """Return a tree's letters and digits, which stay the same however it is segmented and punctuated."""
    text = "".join(tree.words)
    return "".join(filter(str.isalnum, text)) or text


def _has_words(found: LocatedTree | InputError) -> TypeGuard[LocatedTree]:
    return isinstance(found, LocatedTree) and bool(found.tree.words)


def _is_among(found: LocatedTree | InputError, sentences: set[str]) -> bool:
    return _has_words(found) and sentence_key(found.tree) in sentences
