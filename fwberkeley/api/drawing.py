"""The function `draw`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from fwberkeley.drawing.layout import NumberedTree
from fwberkeley.drawing.pages import DRAWERS
from fwberkeley.scoring.gold import checked_pair
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.limits import MAX_DRAWN_TREES
from fwberkeley.support.reading import PathLike
from fwberkeley.treebank.loading import TreeReader, Trees, name_of, no_trees_in
from fwberkeley.writing.files import check_output, write_lines


class Svg(str):
    """The text of an SVG picture, which a notebook shows as that picture."""

    def _repr_svg_(self) -> str:
        return str(self)


def draw(
    trees: Trees,
    output: PathLike | None = None,
    *,
    gold: Trees | None = None,
    start: int = 1,
    count: int | None = None,
    separate: bool = False,
    encoding: str | None = None,
    skip_malformed: bool = False,
) -> Path | Svg:
    """Draw trees as SVG, HTML or LaTeX, with their function-word phrases marked. Return the output's path, or the SVG.

    Args:
        trees: A file or folder, or a list of `nltk.Tree`s or bracketed strings. In `parse`'s own trees and JSON,
            doubtful brackets are marked.
        output: A file that ends in `.svg`, `.html` or `.tex`. Without one, the SVG is returned, as a string that a
            notebook shows as a picture.
        gold: Trees to draw beside them. Wrong and missed brackets are then marked.
        start: The number of the first tree to draw.
        count: How many to draw, by default all.
        separate: Write a file for each tree, with its number after the output's stem, and return their folder.
        encoding: Of the files. By default it is detected.
        skip_malformed: Leave malformed trees out, and list them. The others keep their numbers.

    Example:
        >>> fwberkeley.draw(["(IP (NP (PN 他)) (VP (VV 来)))"], "tree.svg").name
        'tree.svg'
    """
    if separate and output is None:
        raise FwberkeleyError("--separate needs an output, such as -o tree.svg.")
    drawer = DRAWERS.get(".svg" if output is None else Path(output).suffix.lower())
    if drawer is None:
        raise FwberkeleyError(f"The output must end in one of {', '.join(DRAWERS)}, unlike {output}.")
    if start < 1 or (count is not None and count < 1):
        raise FwberkeleyError("--start and --count must be at least 1.")
    numbered = _chosen(trees, gold, start, count, TreeReader(encoding, skip_malformed, for_scoring=True))
    if output is None:
        return Svg(drawer(numbered))
    path = Path(output)
    files = {path: numbered}
    if separate:
        files = {path.with_stem(f"{path.stem}-{each.number}"): [each] for each in numbered}
    for file in files:
        check_output(file, [trees, gold])
    for file, content in files.items():
        write_lines(file, [drawer(content)])
    return path.absolute().parent if separate else path


def _chosen(trees: Trees, gold: Trees | None, start: int, count: int | None, reader: TreeReader) -> list[NumberedTree]:
    every: Iterable[NumberedTree]
    if gold is None:
        every = (
            NumberedTree(number, found.tree, None, found.id, found.probabilities)
            for number, _, found in reader.numbered(trees)
        )
    else:
        every = list(_beside_gold(trees, gold, reader))
    most = min(count or MAX_DRAWN_TREES + 1, MAX_DRAWN_TREES + 1)
    numbered = list(islice((each for each in every if each.number >= start), most))
    if not numbered:
        raise FwberkeleyError(f"{name_of(trees)} has fewer than {start} trees.") if start > 1 else no_trees_in(trees)
    if len(numbered) > MAX_DRAWN_TREES:
        raise FwberkeleyError(f"The limit is {MAX_DRAWN_TREES} trees at once. Choose some with --start and --count.")
    return numbered


def _beside_gold(trees: Trees, gold: Trees, reader: TreeReader) -> Iterator[NumberedTree]:
    """Pair the trees with the gold ones by number. If either of a pair is skipped as malformed, both are left out."""
    right = {number: found for number, _, found in reader.numbered(gold)}
    if not right:
        raise no_trees_in(gold)
    given = {number: found for number, _, found in replace(reader, doubtful_words=True).numbered(trees)}
    for number in sorted(right.keys() & given.keys() if reader.skip_malformed else right.keys() | given.keys()):
        wanted, found = checked_pair(number, right.get(number), given.get(number), name_of(gold), name_of(trees))
        yield NumberedTree(number, found.tree, wanted.tree, found.id or wanted.id, found.probabilities)
