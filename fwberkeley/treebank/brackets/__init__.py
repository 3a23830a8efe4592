"""Read bracketed trees in any layout, inside any SGML or XML wrapper.

Only markup and plain titles are passed over. Whatever else stands outside a tree may be the remains of one, and is
reported as a malformed tree. `reader` walks along each line, `builder` takes the tokens inside a tree, `surroundings`
recognises what may stand outside one, and `layout` tells where a new tree begins when the brackets do not.
"""

from collections.abc import Iterable, Iterator

from fwberkeley.support.errors import InputError
from fwberkeley.support.reading import Line
from fwberkeley.treebank.brackets.reader import BracketScanner
from fwberkeley.treebank.brackets.surroundings import Titles
from fwberkeley.treebank.tree import LocatedTree, SpanTree


def scan_trees(
    lines: Iterable[Line], source: str, *, eager: bool = True, titles: Titles = Titles.ANY
) -> Iterator[LocatedTree | InputError]:
    """Yield each tree, or what is wrong with it.

    An `eager` scan yields a tree as soon as its line ends, so that pipes work line by line. A caller that goes on
    after errors must not be eager: a later line can still show that the tree closed too early.
    """
    reader = BracketScanner(source, eager, titles)
    for number, text in _with_labels_joined(lines):
        yield from reader.read_line(number, text)
    yield from reader.end()


def parse_tree(text: str, source: str = "tree") -> SpanTree:
    """The one tree in `text`, as it is written."""
    trees = []
    for found in scan_trees(enumerate(text.split("\n"), 1), source):
        if isinstance(found, InputError):
            raise found
        trees.append(found.tree)
    if len(trees) != 1:
        raise InputError(source, 1, f"expected one tree, found {len(trees)}")
    return trees[0]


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
