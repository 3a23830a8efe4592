"""Read a corpus and split it: as its files are named, by CTB's file numbers, or at random."""

from pathlib import Path
from typing import Any

from fwberkeley.corpora import splits
from fwberkeley.corpora.source import Source
from fwberkeley.corpora.splits import PARTS, SPLIT_CHOICES, Split
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log
from fwberkeley.support.reading import PathLike
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.treebank.folders import ARCHIVES, hints_at_split, parts_named_in, some_of
from fwberkeley.treebank.loading import TreeReader
from fwberkeley.treebank.tree import SpanTree

RANDOM, AS_NAMED = "random", "files"
_MOST_SHARED_BY_CHANCE = 2  # a very short document may hold little but stock phrases


def load_corpus(source: PathLike, split: str | None, seed: int, reader: TreeReader) -> tuple[Split, dict[str, Any]]:
    """Return a corpus's train, dev and test trees, and the record of their origin that goes into `corpus.json`."""
    with scratch_folder() as scratch:
        corpus = Source(source, reader, scratch)
        split = split or _evident_split(corpus)
        if split == RANDOM:
            parts, description = _at_random(corpus, seed), f"at random, with seed {seed}"
        elif split == AS_NAMED:
            parts, description = _as_named(corpus, seed), "as the files are named"
        else:
            parts, description = _by_ctb_number(corpus, split), split
    used, passed_over = _as_text(corpus.used), _as_text(corpus.passed_over)
    log.info("Split: %s.", description)
    for part, names in used.items():
        log.info("Used for %s: %s.", "all parts" if part == "all" else part, some_of(names))
    for reason, names in passed_over.items():
        log.info("Passed over (%s): %s.", reason, some_of(names))
    about = {
        "source": Path(corpus.name).name,
        "split": split,
        "seed": seed,
        "brackets": "; ".join(sorted(corpus.origins)),
    }
    return parts, about | {"files": {"used": used, "passed_over": passed_over}}


def _evident_split(source: Source) -> str:
    """Choose a split for a corpus: its own if it has one, and random only if nothing hints at one."""
    if source.is_lone_file:
        return RANDOM
    is_ctb = sum(splits.ctb_number(file) is not None for file in source.files) > 1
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
    unread = [*source.passed_over["no trees"], *source.passed_over[ARCHIVES]]
    hints = [str(file) for file in unread if hints_at_split(file)]
    if files and hints:
        raise FwberkeleyError(
            f"{source.name} seems to have a split of its own, but there are no trees in {some_of(hints)}. "
            f"Put the trees into files named train, dev and test, or choose with --split: {SPLIT_CHOICES}."
        )
    return RANDOM


def _at_random(source: Source, seed: int) -> Split:
    by_file = source.trees(source.with_trees(source.files))
    source.used = {"all": list(by_file)}
    _refuse_repeats(source, by_file, copies_too=False)
    trees = _joined(by_file)
    if not trees:
        unread = "; ".join(f"{some_of(names)} ({reason})" for reason, names in _as_text(source.passed_over).items())
        raise FwberkeleyError(
            f"No trees in {source.name}. It should hold bracketed trees, OntoNotes' columns, JSON Lines from `parse`, "
            f"Sinica or CoNLL-U.{f' Passed over: {unread}.' if unread and not source.is_lone_file else ''}"
        )
    parts = splits.random_split(trees, seed)
    _note_repeats(len(trees), parts)
    return parts


def _as_named(source: Source, seed: int) -> Split:
    """Split a corpus by the names of its files, so that no sentence is in two parts."""
    source.pass_over([file for file in source.files if len(parts_named_in(file)) != 1], "in no one part")
    files = source.with_trees(source.files)
    named = {}
    for part in PARTS:
        by_file = source.trees([file for file in files if parts_named_in(file) == {part}])
        _refuse_repeats(source, by_file, copies_too=True)
        source.used[part], named[part] = list(by_file), _joined(by_file)
    if not any(named.values()):
        raise FwberkeleyError(f"{source.name} has no trees in files or folders named train, dev or test.")
    parts = splits.without_overlap(named)
    _note_repeats(sum(map(len, named.values())), parts)
    if not parts["dev"] and len({tree.words for tree in parts["train"]}) > 1:
        parts["train"], parts["dev"] = splits.hold_out(parts["train"], seed)
        log.warning("%s has no dev part, so %d training trees are held out as one.", source.name, len(parts["dev"]))
    if missing := [part for part in PARTS if not parts[part]]:
        advice = "To divide all its trees anew, give --split random."
        log.warning("%s has no %s part, so nothing is written there. %s", source.name, " or ".join(missing), advice)
    return parts


def _refuse_repeats(source: Source, by_file: dict[Path, list[SpanTree]], *, copies_too: bool) -> None:
    """Refuse two files with other trees for the same sentences, since only one can be gold, or with the same trees."""
    if len(by_file) < 2:
        return
    seen: dict[tuple[str, ...], tuple[Path, SpanTree]] = {}
    for file, trees in by_file.items():
        own = {tree.words: tree for tree in reversed(trees)}
        earlier = [seen[words][0] for words in own if words in seen and (copies_too or seen[words][1] != own[words])]
        if len(own) > _MOST_SHARED_BY_CHANCE and 2 * len(earlier) > len(own):
            raise FwberkeleyError(
                f"In {source.name}, {file} repeats the sentences of {earlier[0]}. Keep only the gold trees."
            )
        for words, tree in own.items():
            seen.setdefault(words, (file, tree))


def _joined(by_file: dict[Path, list[SpanTree]]) -> list[SpanTree]:
    return [tree for trees in by_file.values() for tree in trees]


def _by_ctb_number(source: Source, split: str) -> Split:
    """Split CTB by file number. Repeated sentences stay, so that scores can be compared with published ones."""
    assigned = splits.assign_ctb_files(source.files, split)
    if strangers := source.with_trees([file for file in source.files if file not in assigned]):
        raise FwberkeleyError(f"--split {split} needs CTB files named like chtb_0001.nw, but found {strangers[0]}.")
    source.pass_over([file for file, part in assigned.items() if part is None], "outside the split")
    files = source.with_trees([file for file, part in assigned.items() if part])
    source.used = {part: [file for file in files if assigned[file] == part] for part in PARTS}
    parts = {part: _joined(source.trees(source.used[part])) for part in PARTS}
    for part in PARTS:
        if not parts[part]:
            raise FwberkeleyError(f"The split '{split}' leaves no trees of {source.name} for {part}.")
    return parts


def _note_repeats(read: int, parts: Split) -> None:
    if repeats := read - sum(map(len, parts.values())):
        log.warning("Left out %d repeated sentences, so that none is on both sides of the split.", repeats)


def _as_text(groups: dict[str, list[Path]]) -> dict[str, list[str]]:
    return {name: [file.as_posix() for file in files] for name, files in groups.items() if files}
