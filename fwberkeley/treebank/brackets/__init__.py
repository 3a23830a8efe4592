"""Read bracketed trees in any layout, inside any SGML or XML wrapper.

Only markup and plain titles are passed over. Whatever else stands outside a tree may be the remains of one, and is
reported as a malformed tree. `scanner` walks along each line and finds where trees begin, `builder` reads the tokens
inside a tree, and `surroundings` recognises what may stand outside one.
"""

import re
from collections.abc import Iterable, Iterator

from fwberkeley.support.errors import InputError
from fwberkeley.support.reading import Line
from fwberkeley.treebank.brackets.scanner import BracketScanner
from fwberkeley.treebank.brackets.surroundings import Titles
from fwberkeley.treebank.tree import Bracket, LocatedTree, SpanTree

# `findall` gives (label, word) for a tag, (label, "") where a phrase opens, and ("", "") where one closes.
_PRINTED_NODE = re.compile(r"\(([^ ()]+) (?:([^ ()]+)\))?|\)")


def scan_trees(
    lines: Iterable[Line], source: str, *, eager: bool = True, titles: Titles = Titles.ANY
) -> Iterator[LocatedTree | InputError]:
    """Yield each tree in the lines, or an error in place of a malformed one.

    An `eager` scan yields a tree as soon as its line ends, so that pipes work line by line. A caller that goes on
    after errors must not be eager: a later line can still show that the tree closed too early.
    """
    scanner = BracketScanner(source, eager, titles)
    for number, text in _with_labels_joined(lines):
        yield from scanner.read_line(number, text)
    yield from scanner.end()


def parse_tree(text: str, source: str = "tree") -> SpanTree:
    """Return the one tree in `text`, without normalising it."""
    trees = []
    for found in scan_trees(enumerate(text.split("\n"), 1), source):
        if isinstance(found, InputError):
            raise found
        trees.append(found.tree)
    if len(trees) != 1:
        raise InputError(source, 1, f"expected one tree, found {len(trees)}")
    return trees[0]


def read_printed(text: str, words: tuple[str, ...]) -> SpanTree | None:
    """Read a tree that the jar printed, less its top node of any label. Return None unless it covers all the words.

    `parse_tree` would refuse some of these: a binarised tree may be deeper than our limit.
    """
    tags: list[str] = []
    brackets: list[Bracket] = []
    unclosed: list[int] = []
    for label, word in _PRINTED_NODE.findall(text):
        if word:
            tags.append(label)
        elif label:
            unclosed.append(len(brackets))
            brackets.append(Bracket(len(tags), len(tags), label))
        else:
            index = unclosed.pop()
            brackets[index] = brackets[index]._replace(end=len(tags))
    if len(tags) != len(words) or not brackets:
        return None
    return SpanTree(words, tuple(tags), tuple(brackets[1:]))


def _with_labels_joined(lines: Iterable[Line]) -> Iterator[Line]:
    """Undo any line break between a bracket and its label."""
    held: Line | None = None
    for number, text in lines:
        if held and text.lstrip().startswith(("(", ")")):
            yield held
        elif held:
            number, text = held[0], held[1].rstrip() + text.lstrip()
        if text.rstrip().endswith("("):
            held = number, text
        else:
            held = None
            yield number, text
    if held:
        yield held
