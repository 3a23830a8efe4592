"""Read a corpus and split it: as its files are named, by CTB's file numbers, or at random."""

from dataclasses import dataclass
from pathlib import Path

from fwberkeley.corpora.source import Source
from fwberkeley.corpora.splits import (
    PARTS,
    SPLIT_CHOICES,
    FileRanges,
    Split,
    ctb_number,
    hold_out,
    random_split,
    without_overlap,
)
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log
from fwberkeley.support.reading import PathLike
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.treebank.folders import hints_at_split, parts_named_in, some_of
from fwberkeley.treebank.loading import TreeReader
from fwberkeley.treebank.tree import SpanTree

RANDOM, AS_NAMED = "random", "files"
_MOST_SHARED_BY_CHANCE = 2  # a very short document may hold little but stock phrases


@dataclass(frozen=True)
class Corpus:
    """`used` has the files of each part, or of "all" parts. `passed_over` has the others, by reason."""

    parts: Split
    split: str
    brackets: str
    used: dict[str, list[str]]
    passed_over: dict[str, list[str]]


def load_corpus(source: PathLike, split: str | None, seed: int, reading: TreeReader) -> Corpus:
    with scratch_folder() as scratch:
        files = Source(source, reading, scratch)
        split = split or _evident_split(files)
        if split == RANDOM:
            used = {"all": files.with_trees(files.files)}
            parts = _at_random(files, seed)
        elif split == AS_NAMED:
            used = _by_name(files)
            parts = _as_named(files, used, seed)
        else:
            used = _by_number(files, split)
            parts = _as_published(files, used, split)
    corpus = Corpus(parts, split, "; ".join(sorted(files.origins)), _as_text(used), _as_text(files.passed_over))
    _report(corpus, seed)
    return corpus


def _evident_split(source: Source) -> str:
    """Random only if nothing hints at a split of the corpus's own, which a random one would leak."""
    if source.is_lone_file:
        return RANDOM
    is_ctb = sum(ctb_number(file) is not None for file in source.files) > 1
    if is_ctb and not any(map(parts_named_in, source.files)):
        raise FwberkeleyError(f"CTB has no single standard split. Choose one with --split: {SPLIT_CHOICES}.")
    files = source.with_trees(source.files)
    unnamed = [str(file) for file in files if len(parts_named_in(file)) != 1]
    if any(map(parts_named_in, files)):
        if unnamed:
            raise FwberkeleyError(
                f"{source.name} has a split of its own, but these are in no one part of it: {some_of(unnamed)}. Rename "
                "them, leave them out with --split files, or mix all files with --split random."
            )
        return AS_NAMED
    hints = [str(file) for file in source.passed_over.get("no trees", []) if hints_at_split(file)]
    if files and hints:
        raise FwberkeleyError(
            f"{source.name} seems to have a split of its own, but there are no trees in {some_of(hints)}. "
            f"Put the trees into files named train, dev and test, or choose with --split: {SPLIT_CHOICES}."
        )
    return RANDOM


def _at_random(source: Source, seed: int) -> Split:
    trees = source.trees(source.files)
    if not trees:
        raise FwberkeleyError(f"No trees in {source.name}. It should be bracketed, Sinica or CoNLL-U text.")
    parts = random_split(trees, seed)
    _note_repeats(len(trees), parts)
    return parts


def _by_name(source: Source) -> dict[str, list[Path]]:
    source.pass_over([file for file in source.files if len(parts_named_in(file)) != 1], "in no one part")
    files = source.with_trees(source.files)
    return {part: [file for file in files if parts_named_in(file) == {part}] for part in PARTS}


def _as_named(source: Source, used: dict[str, list[Path]], seed: int) -> Split:
    named = {part: _without_copies(source, files) for part, files in used.items()}
    if not any(named.values()):
        raise FwberkeleyError(f"{source.name} has no trees in files or folders named train, dev or test.")
    parts = without_overlap(named)
    _note_repeats(sum(map(len, named.values())), parts)
    if not parts["dev"] and len({tree.words for tree in parts["train"]}) > 1:
        parts["train"], parts["dev"] = hold_out(parts["train"], seed)
        log.warning("%s has no dev part, so %d training trees are held out as one.", source.name, len(parts["dev"]))
    if missing := [part for part in PARTS if not parts[part]]:
        log.warning(
            "%s has no %s part, so nothing is written there. To divide all its trees anew, give --split random.",
            source.name,
            " or ".join(missing),
        )
    return parts


def _without_copies(source: Source, files: list[Path]) -> list[SpanTree]:
    """A second file of the same sentences is a backup or a parser's output, and only the user knows which is gold."""
    trees: list[SpanTree] = []
    seen: set[tuple[str, ...]] = set()
    for file in files:
        more = source.trees([file])
        sentences = {tree.words for tree in more}
        if len(sentences) > _MOST_SHARED_BY_CHANCE and 2 * len(sentences & seen) > len(sentences):
            raise FwberkeleyError(
                f"In {source.name}, {file} repeats the sentences of another file of its part. Keep only the gold trees."
            )
        trees += more
        seen |= sentences
    return trees


def _by_number(source: Source, split: str) -> dict[str, list[Path]]:
    assigned = FileRanges.parse(split).assign(source.files)
    if strangers := source.with_trees([file for file in source.files if file not in assigned]):
        raise FwberkeleyError(f"--split {split} needs CTB files named like chtb_0001.nw, but found {strangers[0]}.")
    source.pass_over([file for file, part in assigned.items() if part is None], "outside the split")
    files = source.with_trees([file for file, part in assigned.items() if part])
    return {part: [file for file in files if assigned[file] == part] for part in PARTS}


def _as_published(source: Source, used: dict[str, list[Path]], split: str) -> Split:
    """Sentences that recur stay, so that scores can be compared with other people's."""
    parts = {part: source.trees(files) for part, files in used.items()}
    for part in PARTS:
        if not parts[part]:
            raise FwberkeleyError(f"The split '{split}' leaves no trees of {source.name} for {part}.")
    return parts


def _note_repeats(read: int, parts: Split) -> None:
    if repeats := read - sum(map(len, parts.values())):
        log.warning("Left out %d repeated sentences, so that none is on both sides of the split.", repeats)


def _as_text(groups: dict[str, list[Path]]) -> dict[str, list[str]]:
    return {name: [file.as_posix() for file in files] for name, files in groups.items() if files}


def _report(corpus: Corpus, seed: int) -> None:
    descriptions = {RANDOM: f"at random, with seed {seed}", AS_NAMED: "as the files are named"}
    log.info("Split: %s.", descriptions.get(corpus.split, corpus.split))
    for part, names in corpus.used.items():
        log.info("Used for %s: %s.", "all parts" if part == "all" else part, some_of(names))
    for reason, names in corpus.passed_over.items():
        log.info("Passed over (%s): %s.", reason, some_of(names))
