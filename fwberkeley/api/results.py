"""`evaluate` and `draw`."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import islice, repeat, zip_longest
from pathlib import Path
from typing import Any

from fwberkeley.scoring.boundaries import FunctionWordReport, function_word_report
from fwberkeley.scoring.brackets import Scores, score_trees
from fwberkeley.scoring.significance import Difference, paired_bootstrap
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.limits import MAX_DRAWN_TREES
from fwberkeley.support.reading import PathLike
from fwberkeley.support.writing import check_output, write_lines
from fwberkeley.treebank.brackets import Found
from fwberkeley.treebank.loading import Reading, Trees, name_of
from fwberkeley.treebank.tree import SpanTree


@dataclass(frozen=True)
class Evaluation(Scores):
    """The first prediction's scores. Given a second, `difference` is its F1 less the first's."""

    function_words: FunctionWordReport
    other: "Evaluation | None" = None
    difference: Difference | None = None

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | {
            "function_words": asdict(self.function_words),
            "other": self.other and self.other.as_dict(),
            "difference": self.difference and asdict(self.difference),
        }


def evaluate(
    gold: Trees,
    predicted: Trees,
    other: Trees | None = None,
    *,
    punctuation: str = "ignore",
    encoding: str | None = None,
) -> Evaluation:
    """Score one prediction, or compare two, against the gold trees."""
    if punctuation not in ("ignore", "count"):
        raise FwberkeleyError(f"--punctuation takes ignore or count, not '{punctuation}'.")
    wanted = _gold(gold, encoding)
    gold_trees = [found.tree for found in wanted]

    def score(prediction: Trees) -> dict[str, Any]:
        trees = _aligned(wanted, gold, prediction, encoding)
        scores = score_trees(gold_trees, trees, punctuation == "count")
        return vars(scores) | {"function_words": function_word_report(gold_trees, trees)}

    first = score(predicted)
    if other is None:
        return Evaluation(**first)
    second = Evaluation(**score(other))
    return Evaluation(**first, other=second, difference=paired_bootstrap(first["by_sentence"], second.by_sentence))


def _gold(gold: Trees, encoding: str | None) -> list[Found]:
    wanted = list(Reading(encoding, failed_parses=True).located(gold))
    if not wanted:
        raise FwberkeleyError(f"No bracketed trees in {name_of(gold)}.")
    for found in wanted:
        if not found.tree.words:
            raise FwberkeleyError(f"{name_of(gold)}, line {found.line}: a gold tree has no words. Is GOLD given first?")
    return wanted


def _aligned(wanted: list[Found], gold: Trees, predicted: Trees, encoding: str | None) -> list[SpanTree]:
    def describe(found: Found | None, source: Trees) -> str:
        if found is None:
            return f"{name_of(source)} has ended"
        return f"{name_of(source)}, line {found.line}, has '{' '.join(found.tree.words[:30])}'"

    trees = []
    pairs = zip_longest(wanted, Reading(encoding, failed_parses=True).located(predicted))
    for number, (left, right) in enumerate(pairs, 1):
        if left is None or right is None or right.tree.words not in ((), left.tree.words):
            raise FwberkeleyError(
                f"Sentence {number} differs: {describe(left, gold)}, but {describe(right, predicted)}."
            )
        trees.append(right.tree)
    return trees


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
    """Draw `count` trees from number `start` on, as SVG or HTML. With `gold`, wrong brackets are coloured."""
    from fwberkeley.drawing.pages import trees_page

    suffix = Path(output).suffix.lower()
    if suffix not in (".svg", ".html"):
        raise FwberkeleyError(f"The output must end in .svg or .html, unlike {output}.")
    path = check_output(output, [trees, gold])
    pairs: Iterable[tuple[SpanTree, SpanTree | None]]
    if gold is None:
        pairs = zip(Reading(encoding, skip_malformed, failed_parses=True).stream(trees), repeat(None))
    else:
        wanted = _gold(gold, encoding)
        pairs = zip(_aligned(wanted, gold, trees, encoding), (found.tree for found in wanted))
    numbered = ((number, tree, right) for number, (tree, right) in enumerate(pairs, 1) if number >= start)
    chosen = list(islice(islice(numbered, count), MAX_DRAWN_TREES + 1))
    if not chosen:
        raise FwberkeleyError(f"{name_of(trees)} has fewer than {start} trees.")
    if len(chosen) > MAX_DRAWN_TREES:
        raise FwberkeleyError(
            f"The limit is {MAX_DRAWN_TREES} trees in one picture. Choose some with --start and --count."
        )
    write_lines(path, [trees_page(chosen, suffix)])
    return path
