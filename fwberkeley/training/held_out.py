"""Keep the dev and test sentences out of the extra data that a model learns from: silver trees and tagged text."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fwberkeley.corpora.source import scan_file
from fwberkeley.corpora.splits import PARTS
from fwberkeley.input.lines import read_tagged_text
from fwberkeley.spelling.characters import fold
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log, muted
from fwberkeley.support.reading import STANDARD_INPUT, read_lines
from fwberkeley.treebank.folders import list_folder, parts_named_in, why_no_treebank
from fwberkeley.treebank.normalise import normalise
from fwberkeley.treebank.tree import LocatedTree, SpanTree

_SHORTEST_OVERLAP = 10  # in characters; a shorter sentence may lie inside another by chance


class HeldOut:
    """Sentences that nothing may be trained on, in groups with names such as "a dev sentence"."""

    def __init__(self, groups: dict[str, list[SpanTree]]) -> None:
        self._groups: dict[str, str] = {}  # by sentence
        for name, trees in groups.items():
            for tree in trees:
                self._groups.setdefault(folded_text(tree.words), name)
        self._by_opening, self._by_run = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
        for sentence in self._groups:
            self._by_opening[sentence[:_SHORTEST_OVERLAP]].append(sentence)
            for run in _runs(sentence):
                self._by_run[run].append(sentence)

    def group_of(self, words: Sequence[str]) -> str | None:
        """Return the group of a sentence that these words repeat, hold or are part of, as text is cut in many ways."""
        text = folded_text(words)
        if text in self._groups:
            return self._groups[text]
        around = (each for each in self._by_run.get(text[:_SHORTEST_OVERLAP], ()) if text in each)
        inside = (each for run in _runs(text) for each in self._by_opening.get(run, ()) if each in text)
        found = next(around, None) or next(inside, None)
        return self._groups[found] if found else None


def folded_text(words: Sequence[str]) -> str:
    """Return a key for a sentence that ignores its segmentation, script and punctuation."""
    return "".join(filter(str.isalnum, fold("".join(words))))


def _runs(text: str) -> Iterator[str]:
    return (text[start : start + _SHORTEST_OVERLAP] for start in range(len(text) - _SHORTEST_OVERLAP + 1))


def usable_text(path: Path, held_out: HeldOut) -> list[str]:
    """Return the lines of a file of tagged text, without those that repeat a held-out sentence."""
    with muted():
        repeats = {each.line for each in read_tagged_text(path) if each.words and held_out.group_of(each.words)}
    if repeats:
        log.warning("Leaving out %d lines of %s that repeat a dev or a test sentence.", len(repeats), path)
    return [text for number, text in read_lines(path) if number not in repeats]


def held_out_beside(
    given: Iterable[object], extra: Iterable[object], encoding: str | None
) -> dict[str, list[SpanTree]]:
    """Return the trees of the dev and test files that lie beside the `given` paths, as groups for `HeldOut`.

    A file of `extra` data with a name such as `test-run.mrg` is not held out from itself, but `test.mrg` is.
    """
    spared = {path.resolve() for path in _paths(extra) if path.stem not in PARTS}
    files = {file.resolve(): file for path in _paths(given) for file in _held_out_files(path)}
    return {
        f"a sentence of {file}": _readable_trees(file, encoding)
        for resolved, file in files.items()
        if spared.isdisjoint([resolved, *resolved.parents])
    }


def _paths(given: Iterable[object]) -> list[Path]:
    return [Path(each) for each in given if isinstance(each, str | os.PathLike) and each != STANDARD_INPUT]


def _held_out_files(path: Path) -> Iterator[Path]:
    """Yield the files named as dev or test beside a path. Where each part has a folder, yield those folders' files."""
    in_part = path.absolute().parent.name.lower() in PARTS and not parts_named_in(Path(path.name))
    part_folder = path if path.is_dir() else path.absolute().parent if in_part else None
    for entry in _held_out_entries(path):
        if entry.is_file():
            yield entry
    if part_folder and parts_named_in(Path(part_folder.name)):
        for folder in filter(Path.is_dir, _held_out_entries(part_folder)):
            yield from (file for file, reason in list_folder(folder) if not reason)


def _held_out_entries(path: Path) -> list[Path]:
    named = (entry for entry in sorted(path.parent.glob("*")) if parts_named_in(Path(entry.name)) & {"dev", "test"})
    return [entry for entry in named if entry != path and not why_no_treebank(entry)]


def _readable_trees(file: Path, encoding: str | None) -> list[SpanTree]:
    try:
        with muted():
            _, found = scan_file(file, str(file), encoding) or (None, [])
    except (FwberkeleyError, OSError) as error:
        raise FwberkeleyError(f"Cannot check that {file} is not trained on. Mend it or move it away. {error}") from None
    return [normalise(each.tree) for each in found if isinstance(each, LocatedTree) and each.tree.words]
