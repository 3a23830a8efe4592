"""Load normalised trees from wherever a user keeps them: a file, a folder, or Python objects."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Union

from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.limits import MAX_TRAINING_WORDS
from fwberkeley.support.progress import log
from fwberkeley.support.reading import PathLike, read_unchecked_lines, source_name
from fwberkeley.treebank.brackets import parse_tree
from fwberkeley.treebank.folders import list_folder, parts_named_in, some_of
from fwberkeley.treebank.normalise import normalise
from fwberkeley.treebank.notations import read_trees
from fwberkeley.treebank.tree import LocatedTree, SpanTree, escape_word

if TYPE_CHECKING:
    import nltk

Trees = Union[PathLike, Iterable[Union["nltk.Tree", SpanTree, str]]]  # noqa: UP007


@dataclass(frozen=True)
class TreeReader:
    """A reader of files, folders and lists of trees, with the options by which it normalises and checks them."""

    encoding: str | None = None
    skip_malformed: bool = False
    function_labels: bool = False
    for_scoring: bool = False  # so `(())` is a tree without words, and X over X counts twice, as in evalb
    for_training: bool = False

    def accept(self, found: Iterable[LocatedTree | InputError], source: str) -> Iterator[LocatedTree]:
        """Yield the trees normalised. Raise at the first malformed one, or with `skip_malformed` warn and go on."""
        checked = (self.checked(each, source) for each in found)
        for each in _warn_of_clashes(checked, source) if self.for_training else checked:
            if isinstance(each, LocatedTree):
                yield each
            elif self.skip_malformed:
                log.warning("Skipped %s.", each)
            else:
                hint = "" if self.for_scoring else " Mend it, or leave such trees out with --skip-malformed."
                raise InputError(each.source, each.line, f"{each.problem}.{hint}")

    def checked(self, found: LocatedTree | InputError, source: str) -> LocatedTree | InputError:
        """Return the tree normalised, or an error if it has no words or is too long. An error passes through."""
        if isinstance(found, InputError):
            return found
        tree = normalise(found.tree, function_labels=self.function_labels, x_over_x=self.for_scoring)
        if not tree.words and not self.for_scoring:
            return InputError(source, found.line, "this tree has no words", found.id)
        if self.for_training and len(tree) > MAX_TRAINING_WORDS:
            problem = f"this tree has {len(tree)} words, past the limit of {MAX_TRAINING_WORDS} for training"
            return InputError(source, found.line, problem, found.id)
        return found if tree is found.tree else LocatedTree(tree, found.line, found.id)

    def located(self, trees: Trees) -> Iterator[LocatedTree]:
        """Yield each tree of a file, a folder or a list, with the number of its line or item."""
        if not isinstance(trees, str | os.PathLike):
            yield from self.accept(_convert([trees] if hasattr(trees, "label") else trees), name_of(trees))
            return
        for path in self.files(trees):
            lines, name = read_unchecked_lines(path, self.encoding), source_name(path)
            yield from self.accept(read_trees(lines, name, eager=not self.skip_malformed), name)

    def converted(self, trees: Iterable[object]) -> Iterator[LocatedTree | InputError]:
        """Yield a normalised tree, or an error, for each `nltk.Tree` or bracketed string."""
        return (self.checked(found, name_of(trees)) for found in _convert(trees))

    def stream(self, trees: Trees) -> Iterator[SpanTree]:
        """Yield each tree of a file, a folder or a list, and fail if there is none."""
        is_empty = True
        for found in self.located(trees):
            is_empty = False
            yield found.tree
        if is_empty:
            raise FwberkeleyError(
                f"No bracketed trees in {name_of(trees)}. For Sinica or CoNLL-U, run `prepare` first."
            )

    def all(self, trees: Trees) -> list[SpanTree]:
        return list(self.stream(trees))

    def files(self, path: PathLike) -> Sequence[PathLike]:
        """Return the files to read for a path: itself, or those under a folder that may hold trees."""
        if not Path(path).is_dir():
            return [path]
        listing = list(list_folder(Path(path)))
        files = [entry for entry, reason in listing if not reason]
        if self.for_training:
            _refuse_mixed_parts([file.relative_to(path) for file in files], path)
        if passed_over := [entry.name for entry, reason in listing if reason]:
            log.info("Passed over in %s: %s.", path, some_of(passed_over))
        return files


def _refuse_mixed_parts(names: list[Path], folder: PathLike) -> None:
    held_out = {name: parts_named_in(name) - {"train"} for name in names}
    if len(set(map(frozenset, held_out.values()))) > 1:
        shown = some_of([str(name) for name, parts in held_out.items() if parts])
        raise FwberkeleyError(
            f"{folder} holds dev or test trees beside others: {shown}. Name one part's file or folder."
        )


def _warn_of_clashes(trees: Iterable[LocatedTree | InputError], source: str) -> Iterator[LocatedTree | InputError]:
    """Pass the trees on, and warn of each label that is both a tag and a phrase's: Berkeley never tags with one."""
    first_tagged: dict[str, int] = {}
    phrase_labels: set[str] = set()
    for found in trees:
        if isinstance(found, LocatedTree):
            tags = set(found.tree.tags).difference(first_tagged)
            labels = {bracket.label for bracket in found.tree.brackets} - phrase_labels
            first_tagged |= dict.fromkeys(tags, found.line)
            phrase_labels |= labels
            for label in (tags | labels) & phrase_labels & first_tagged.keys():
                problem = f"{label} is a tag here and a phrase label elsewhere. Did a word lose its tag?"
                log.warning("%s", InputError(source, first_tagged[label], problem))
        yield found


def load_trees(trees: Trees) -> list[SpanTree]:
    """Read all the trees of a list, or of UTF-8 files such as those that we wrote ourselves."""
    return TreeReader("utf-8").all(trees)


def name_of(trees: object) -> str:
    return source_name(trees) if isinstance(trees, str | os.PathLike) else "the given list"


def _convert(trees: Iterable[object]) -> Iterator[LocatedTree | InputError]:
    for number, tree in enumerate(trees, 1):
        if not isinstance(tree, str | SpanTree) and not callable(getattr(tree, "label", None)):
            raise FwberkeleyError(f"Item {number} of the given list is neither an `nltk.Tree` nor a bracketed string.")
        try:
            if not isinstance(tree, SpanTree):
                tree = parse_tree(tree if isinstance(tree, str) else _bracketed(tree))
            yield LocatedTree(tree, number)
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
