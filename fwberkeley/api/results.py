"""`evaluate` and `draw`."""

from collections.abc import Iterable
from itertools import islice, repeat
from pathlib import Path

from fwberkeley.scoring.brackets import Punctuation
from fwberkeley.scoring.evaluation import Evaluation, Gold
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.limits import MAX_DRAWN_TREES
from fwberkeley.support.output_checks import check_output
from fwberkeley.support.reading import PathLike
from fwberkeley.support.writing import write_lines
from fwberkeley.treebank.loading import Reading, Trees, name_of
from fwberkeley.treebank.tree import SpanTree


def evaluate(
    gold: Trees,
    predicted: Trees,
    other: Trees | None = None,
    *,
    punctuation: Punctuation | str = Punctuation.IGNORE,
    characters: bool = False,
    encoding: str | None = None,
) -> Evaluation:
    """Score one prediction against the gold trees, or compare two. No sentence is ever left out.

    Args:
        gold: A file or folder, or a list of `nltk.Tree`s or bracketed strings; and so are the next two.
        predicted: A system's trees of the same sentences.
        other: A second system's, whose difference in F1 is then tested.
        punctuation: Whether punctuation marks count as words.
        characters: Compare by character offsets, so that the words, and the ends of sentences, may differ.
        encoding: Of the files. By default it is detected.

    Example:
        >>> fwberkeley.evaluate(["(IP (NP (PN 他)) (VP (VV 来)))"], ["(IP (PN 他) (VP (VV 来)))"]).f1
        80.0
    """
    punctuation = Punctuation.named(punctuation)
    wanted = Gold(gold, encoding)
    score = wanted.score_by_characters if characters else wanted.score
    first = score(predicted, punctuation)
    return first if other is None else first.against(score(other, punctuation))


def draw(
    trees: Trees,
    output: PathLike,
    *,
    gold: Trees | None = None,
    start: int = 1,
    count: int | None = None,
    encoding: str | None = None,
    skip_malformed: bool = False,
) -> Path:
    """Draw trees as SVG or HTML, and return the output's path.

    Args:
        trees: A file or folder, or a list of `nltk.Tree`s or bracketed strings.
        output: A file that ends in `.svg` or `.html`.
        gold: Trees to draw beside them. Wrong brackets are then coloured.
        start: The number of the first tree to draw.
        count: How many to draw, by default all.
        encoding: Of the files. By default it is detected.
        skip_malformed: Leave malformed trees out, and list them.

    Example:
        >>> fwberkeley.draw(["(IP (NP (PN 他)) (VP (VV 来)))"], "tree.svg").name
        'tree.svg'
    """
    from fwberkeley.drawing.pages import SUFFIXES, trees_page

    suffix = Path(output).suffix.lower()
    if suffix not in SUFFIXES:
        raise FwberkeleyError(f"The output must end in {' or '.join(SUFFIXES)}, unlike {output}.")
    if start < 1 or (count is not None and count < 1):
        raise FwberkeleyError("--start and --count must be at least 1.")
    path = check_output(output, [trees, gold])
    pairs: Iterable[tuple[SpanTree, SpanTree | None]]
    if gold is None:
        pairs = zip(Reading(encoding, skip_malformed, for_scoring=True).stream(trees), repeat(None))
    else:
        wanted = Gold(gold, encoding)
        pairs = zip(wanted.aligned(trees), wanted.trees)
    most = min(count or MAX_DRAWN_TREES + 1, MAX_DRAWN_TREES + 1)
    chosen = islice(enumerate(pairs, 1), start - 1, start - 1 + most)
    numbered = [(number, tree, right) for number, (tree, right) in chosen]
    if not numbered:
        raise FwberkeleyError(f"{name_of(trees)} has fewer than {start} trees.")
    if len(numbered) > MAX_DRAWN_TREES:
        raise FwberkeleyError(
            f"The limit is {MAX_DRAWN_TREES} trees in one picture. Choose some with --start and --count."
        )
    write_lines(path, [trees_page(numbered, suffix)])
    return path
