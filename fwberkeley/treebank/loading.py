"""Load normalised trees from wherever a user keeps them: a file, a folder, or Python objects."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Union

from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.limits import MAX_TRAINING_WORDS
from fwberkeley.support.progress import log
from fwberkeley.support.reading import STANDARD_INPUT, PathLike, read_unchecked_lines, source_name
from fwberkeley.treebank.brackets import parse_tree
from fwberkeley.treebank.folders import (
    ARCHIVES,
    JSON_SUFFIXES,
    holds_dependencies,
    list_folder,
    parts_named_in,
    some_of,
    warn_of_archives,
)
from fwberkeley.treebank.normalise import normalise
from fwberkeley.treebank.notations import read_trees
from fwberkeley.treebank.tree import LocatedTree, SpanTree, escape_word
from fwberkeley.treebank.twins import RankedTrees, without_twins

if TYPE_CHECKING:
    import nltk

Trees = Union[PathLike, Iterable[Union["nltk.Tree", SpanTree, str]]]  # noqa: UP007
PACKED = ".packed"  # the suffix of a file from `packed.pack`
Found = LocatedTree | InputError
# A label is taken for a phrase's, over a word that lost its tag, if it is a phrase's so many times as often as a tag.
_PHRASES_PER_LOST_TAG = 5


@dataclass(frozen=True)
class TreeReader:
    """A reader of files, folders and lists of trees, with the options by which it normalises and checks them."""

    encoding: str | None = None
    skip_malformed: bool | None = None  # None where the command has no such option
    function_labels: bool = False
    for_scoring: bool = False  # so `(())` is a tree without words, and X over X counts twice, as in evalb
    for_training: bool = False
    doubtful_words: bool = False  # as for `normalise`

    def checked(self, found: Found, source: str) -> Found:
        """Return the tree normalised, or an error if it has no words or is too long. An error passes through."""
        if isinstance(found, InputError):
            return found
        tree = normalise(
            found.tree,
            function_labels=self.function_labels,
            x_over_x=self.for_scoring,
            doubtful_words=self.doubtful_words,
        )
        if not tree.words and not self.for_scoring:
            return InputError(source, found.line, "this tree has no words", found.id)
        if self.for_training and len(tree) > MAX_TRAINING_WORDS:
            problem = f"this tree has {len(tree)} words, past the limit of {MAX_TRAINING_WORDS} for training"
            return InputError(source, found.line, problem, found.id)
        return found if tree is found.tree else LocatedTree(tree, found.line, found.id, found.probabilities)

    def accept(self, found: Iterable[Found], source: str) -> Iterator[LocatedTree]:
        """Yield the trees normalised. Raise at the first malformed one, or with `skip_malformed` warn and go on."""
        return self.well_formed(self.checked(each, source) for each in found)

    def well_formed(self, checked: Iterable[Found]) -> Iterator[LocatedTree]:
        """Yield the trees among checked ones. Raise at the first error, or with `skip_malformed` warn and go on."""
        for each in checked:
            if isinstance(each, LocatedTree):
                yield each
            else:
                self._skip(each)

    def located(self, trees: Trees) -> Iterator[LocatedTree]:
        """Yield each tree of a file, a folder or a list, with the number of its line or item."""
        return (found for _, _, found in self.numbered(trees))

    def numbered(self, trees: Trees) -> Iterator[tuple[int, str, LocatedTree]]:
        """Yield each tree after its number, from 1, and its file's name. A tree that is skipped keeps its number."""
        number, lost_tags = 0, _LostTags()
        for source, found in self._sources(trees):
            for each in found:
                number += 1
                if isinstance(each, InputError):
                    self._skip(each)
                    continue
                if self.for_training:
                    lost_tags.add(each, source)
                yield number, source, each
        lost_tags.warn()

    def converted(self, trees: Iterable[object]) -> Iterator[Found]:
        """Yield a normalised tree, or an error, for each `nltk.Tree` or bracketed string."""
        return (self.checked(found, name_of(trees)) for found in _convert(trees))

    def stream(self, trees: Trees) -> Iterator[SpanTree]:
        """Yield each tree of a file, a folder or a list, and fail if there is none."""
        is_empty = True
        for found in self.located(trees):
            is_empty = False
            yield found.tree
        if is_empty:
            raise no_trees_in(trees)

    def all(self, trees: Trees) -> list[SpanTree]:
        return list(self.stream(trees))

    def _skip(self, error: InputError) -> None:
        if self.skip_malformed:
            log.warning("Skipped %s.", str(error).rstrip(".?"))
            return
        has_own_advice = error.problem.endswith(".")
        offers_skipping = self.skip_malformed is not None and not has_own_advice
        advice = " Mend it, or leave such trees out with --skip-malformed." if offers_skipping else ""
        stop = "" if error.problem.endswith((".", "?")) else "."
        raise InputError(error.source, error.line, f"{error.problem}{stop}{advice}", error.id)

    def _sources(self, trees: Trees) -> Iterator[tuple[str, Iterable[Found]]]:
        """Yield the name of each file, or of the list, with its normalised trees and its errors."""
        if not isinstance(trees, str | os.PathLike):
            yield name_of(trees), self.converted([trees] if hasattr(trees, "label") else trees)
        elif trees == STANDARD_INPUT or not Path(trees).is_dir():
            yield name_of(trees), self._read(trees)
        else:
            yield from self._read_folder(Path(trees))

    def _read(self, path: PathLike) -> Iterator[Found]:
        lines, name = read_unchecked_lines(path, self.encoding), source_name(path)
        return (self.checked(found, name) for found in read_trees(lines, name, eager=not self.skip_malformed))

    def _read_folder(self, folder: Path) -> Iterator[tuple[str, Iterable[Found]]]:
        listing = list_folder(folder)
        ranks = {entry: _rank(entry) for entry, reason in listing if not reason and not holds_dependencies(entry)}
        if dependencies := [entry.name for entry, reason in listing if not reason and entry not in ranks]:
            log.warning(
                "Passed over in %s, as only `prepare` converts dependencies: %s.", folder, some_of(dependencies)
            )
        if self.for_training:
            _refuse_mixed_parts([file.relative_to(folder) for file in ranks], folder)
        if passed_over := [entry.name for entry, reason in listing if reason and reason != ARCHIVES]:
            log.info("Passed over in %s: %s.", folder, some_of(passed_over))
        warn_of_archives([entry.name for entry, reason in listing if reason == ARCHIVES], folder)
        if len(set(ranks.values())) > 1:
            files = {str(file): RankedTrees(rank, list(self._read(file))) for file, rank in ranks.items()}
            yield from without_twins(files).items()
        else:
            yield from ((str(file), self._read(file)) for file in ranks)


def no_trees_in(trees: Trees) -> FwberkeleyError:
    return FwberkeleyError(f"No bracketed trees in {name_of(trees)}. For Sinica or CoNLL-U, run `prepare` first.")


def _rank(file: Path) -> int:
    """Rank a file by its name, for `without_twins`: brackets come first, then columns, and last a parser's JSON."""
    if file.suffix.lower() in JSON_SUFFIXES:
        return 2
    return 1 if "conll" in file.suffix.lower() else 0


def _refuse_mixed_parts(names: list[Path], folder: PathLike) -> None:
    held_out = {name: parts_named_in(name) - {"train"} for name in names}
    if len(set(map(frozenset, held_out.values()))) > 1:
        shown = some_of([str(name) for name, parts in held_out.items() if parts])
        raise FwberkeleyError(
            f"{folder} holds dev or test trees beside others: {shown}. Name one part's file or folder."
        )


class _LostTags:
    """A count of how labels are used, to find words that have lost their tags, as in `(NP 他)`.

    A label may be both a tag and a phrase's, and the grammars keep the two apart.
    """

    def __init__(self) -> None:
        self._as_tag, self._as_phrase = Counter[str](), Counter[str]()
        self._first_leaf: dict[str, tuple[str, int, str]] = {}  # by tag: the file, the line and the word

    def add(self, found: LocatedTree, source: str) -> None:
        tree = found.tree
        self._as_tag.update(tree.tags)
        self._as_phrase.update([bracket.label for bracket in tree.brackets])
        if len(self._first_leaf) < len(self._as_tag):
            for word, tag in zip(tree.words, tree.tags):
                self._first_leaf.setdefault(tag, (source, found.line, word))

    def warn(self) -> None:
        warn_of_lost_tags(self._as_tag, self._as_phrase, self._first_leaf.__getitem__)


def warn_of_lost_tags(
    as_tag: Mapping[str, int], as_phrase: Counter[str], first_leaf: Callable[[str], tuple[str, int, str]]
) -> None:
    """Warn of each tag that mostly labels phrases. `first_leaf` gives the file, line and word of a tag's first use."""
    for tag, words in as_tag.items():
        if (phrases := as_phrase[tag]) >= _PHRASES_PER_LOST_TAG * words:
            source, line, word = first_leaf(tag)
            problem = f"did '{word}' lose its tag? {tag} labels {phrases} phrases, and is the tag of only {words}."
            log.warning("%s", InputError(source, line, problem))


def load_trees(trees: Trees) -> list[SpanTree]:
    """Read all the trees of a list, or of files that we wrote ourselves: in UTF-8, or packed."""
    if isinstance(trees, Path) and trees.suffix == PACKED:
        from fwberkeley.treebank.packed import unpack  # which imports NumPy

        return unpack(trees.read_bytes())
    return TreeReader("utf-8").all(trees)


def name_of(trees: object) -> str:
    return source_name(trees) if isinstance(trees, str | os.PathLike) else "the given list"


def _convert(trees: Iterable[object]) -> Iterator[LocatedTree | InputError]:
    for number, tree in enumerate(trees, 1):
        if not isinstance(tree, str | SpanTree) and not callable(getattr(tree, "label", None)):
            raise FwberkeleyError(f"Item {number} of the given list is neither an `nltk.Tree` nor a bracketed string.")
        try:
            probabilities = getattr(tree, "probabilities", None)  # which the trees from `parse` have
            if not isinstance(tree, SpanTree):
                tree = parse_tree(tree if isinstance(tree, str) else _bracketed(tree))
            yield LocatedTree(tree, number, probabilities=probabilities)
        except InputError as error:
            yield InputError(name_of(trees), number, error.problem)


def _bracketed(tree: object) -> str:
    """Write an `nltk.Tree` as bracketed text, without the recursion that limits its own methods."""
    parts, pending = [], [tree]
    while pending:
        node = pending.pop()
        if node is None:
            parts.append(")")
        elif isinstance(node, str):
            parts.append(escape_word(node))
        else:
            parts.append(f"({node.label()}")  # type: ignore[attr-defined]
            pending += [None, *reversed(node)]  # type: ignore[call-overload]
    return " ".join(parts)
