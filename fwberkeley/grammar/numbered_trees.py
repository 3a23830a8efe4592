"""Training trees with their words, tags and brackets as numbers, which several processes can read from one file."""

import io
import logging
import multiprocessing
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from fwberkeley.grammar.tables import Array
from fwberkeley.support.progress import log
from fwberkeley.support.reading import PathLike, read_unchecked_lines, source_name, visible
from fwberkeley.treebank.loading import TreeReader, warn_of_lost_tags
from fwberkeley.treebank.notations import read_trees
from fwberkeley.treebank.packed import Numbered
from fwberkeley.treebank.tree import ROOT, LocatedTree, SpanTree
from fwberkeley.workers.pools import process_pool

# Reading this much takes about as long as starting a process.
_BYTES_WORTH_A_PROCESS = 2 << 20


class NumberedTrees(NamedTuple):
    """The words, tags and brackets of some trees, one tree after another. Each tree's first bracket is its root."""

    words: Numbered
    tags: Numbered
    brackets: Numbered
    sizes: Array  # each tree's numbers of words and of brackets

    @classmethod
    def of(cls, trees: Sequence[SpanTree]) -> Self:
        brackets = Numbered.of(((0, len(tree), ROOT), *tree.brackets) for tree in trees)
        sizes = np.array([(len(tree), len(tree.brackets) + 1) for tree in trees], np.int64).reshape(-1, 2)
        return cls(Numbered.of(tree.words for tree in trees), Numbered.of(tree.tags for tree in trees), brackets, sizes)

    def keeping(self, is_kept: Array) -> Self:
        """Return only the trees that `is_kept` marks. The names stay as they are."""
        by_word, by_bracket = (np.repeat(is_kept, sizes) for sizes in self.sizes.T)
        words, tags = (Numbered(names, numbers[by_word]) for names, numbers in (self.words, self.tags))
        brackets = Numbered(self.brackets.names, self.brackets.numbers[by_bracket])
        return type(self)(words, tags, brackets, self.sizes[is_kept])


@dataclass(frozen=True)
class TreeFile:
    """The trees of a file that has not been read yet."""

    path: PathLike
    reader: TreeReader

    def __iter__(self) -> Iterator[SpanTree]:
        return self.reader.stream(self.path)


def number_trees(
    trees: Iterable[SpanTree], processes: int, meanwhile: Callable[[], None] = lambda: None
) -> NumberedTrees:
    """Number the trees. Up to this many processes read a large file as `prepare` writes it, while `meanwhile` runs.

    Any other file is read from the top, since a part may mean something else alone. So is one with a faulty line.
    """
    if not isinstance(trees, TreeFile) or not (read := _read_in_parts(trees, processes, meanwhile)):
        return NumberedTrees.of(list(trees))
    _check_tags(read, trees.path)
    return read


def _check_tags(trees: NumberedTrees, path: PathLike) -> None:
    """Warn of words that may have lost their tags, as the plain reader does, in a file with one tree on each line."""
    words, tags, brackets, sizes = trees
    as_phrase = Counter[str]()
    for (_, _, label), count in zip(brackets.names, np.bincount(brackets.numbers).tolist()):
        as_phrase[label] += count

    def first_leaf(tag: str) -> tuple[str, int, str]:
        leaf = np.argmax(tags.numbers == tags.names.index(tag))
        earlier_trees = int((sizes[:, 0].cumsum() <= leaf).sum())
        lines = (number for number, line in read_unchecked_lines(path, None) if "(" in line)
        return source_name(path), next(islice(lines, earlier_trees, None)), words.names[words.numbers[leaf]]

    warn_of_lost_tags(dict(zip(tags.names, np.bincount(tags.numbers).tolist())), as_phrase, first_leaf)


def _read_in_parts(file: TreeFile, processes: int, meanwhile: Callable[[], None]) -> NumberedTrees | None:
    size = Path(file.path).stat().st_size
    processes = min(processes, size // _BYTES_WORTH_A_PROCESS)
    may_have_children = not multiprocessing.current_process().daemon
    if processes < 2 or file.reader.encoding is not None or not may_have_children:
        return None
    bounds, parts = [size * part // processes for part in range(processes + 1)], []
    with suppress(OSError), process_pool(partial(_read_part, file), processes) as pool:
        futures = [pool.submit(list(each)) for each in pairwise(bounds)]
        meanwhile()
        parts = [future.result() for future in futures]
    if not parts or None in parts:
        return None
    words, tags, brackets, sizes = zip(*parts)
    return NumberedTrees(
        Numbered.joined(words), Numbered.joined(tags), Numbered.joined(brackets), np.concatenate(sizes)
    )


def _read_part(file: TreeFile, bounds: list[int]) -> NumberedTrees | None:
    """Read the lines that begin between two offsets. Return None unless each is one faultless tree in UTF-8."""
    if not bounds:
        return None
    with Path(file.path).open("rb") as stream:
        start, end = (offset and stream.seek(offset - 1) + len(stream.readline()) for offset in bounds)
        stream.seek(start)
        text = visible(stream.read(end - start).decode(errors="surrogateescape"))
    lines = [line.removesuffix("\n") for line in io.StringIO(text, newline=None) if not line.isspace()]
    if not all(line.startswith("(") and line.endswith(")") for line in lines):
        return None
    notes: list[logging.LogRecord] = []
    log.addFilter(notes.append)  # type: ignore[arg-type]
    found = [file.reader.checked(each, "") for each in read_trees(enumerate(lines), "", eager=False)]
    log.removeFilter(notes.append)  # type: ignore[arg-type]
    trees = [each.tree for line, each in enumerate(found) if isinstance(each, LocatedTree) and each.line == line]
    return NumberedTrees.of(trees) if len(trees) == len(found) == len(lines) and not notes else None
