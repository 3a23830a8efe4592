"""Print how often the phrases, brackets and trees in each band of confidence are right:

.venv/bin/python scripts/check_confidence.py zh data/test.mrg
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from statistics import fmean

import click

import fwberkeley
from fwberkeley.cli.printing import print_table
from fwberkeley.function_phrases.find import all_phrases
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree, unescape_word

EDGES = (0, 0.5, 0.7, 0.85, 0.95, 1)
Judged = tuple[float, bool]


def judged(gold: Sequence[SpanTree], found: Sequence[fwberkeley.FunctionPhrase], gap: str) -> Iterator[Judged]:
    """Yield each found phrase's confidence and whether it is right. `gap` stood between the words of the input."""
    right = set()
    for line, tree in enumerate(gold, 1):
        starts = list(accumulate((len(unescape_word(word) + gap) for word in tree.words), initial=0))
        right |= {(line, starts[start], starts[end] - len(gap), kind) for start, end, kind, _ in all_phrases(tree)}
    for phrase in found:
        assert phrase.confidence is not None
        yield phrase.confidence, (phrase.line, phrase.start, phrase.end, phrase.kind) in right


def cells(phrases: Iterable[Judged]) -> list[str]:
    """Return a table cell for each band, with its mean confidence, the share that is right, and its size."""
    bands: list[list[Judged]] = [[] for _ in EDGES[1:]]
    for phrase in phrases:
        bands[bisect_right(EDGES[1:-1], phrase[0])].append(phrase)
    return [
        f"{fmean(c for c, _ in band):.2f}: {fmean(r for _, r in band):.0%} of {len(band)}" if band else ""
        for band in bands
    ]


@click.command()
@click.argument("model")
@click.argument("gold", type=click.Path(exists=True))
@click.option("--method")
def main(model: str, gold: str, method: str | None) -> None:
    loaded, trees = fwberkeley.load(model), load_trees(gold)
    lines = [unescape_word("".join(tree.words)) for tree in trees]
    found = {
        "Gold tags": judged(trees, loaded.phrases([tree.to_nltk() for tree in trees], method=method), " "),
        "Words": judged(
            trees, loaded.phrases([tree.to_nltk() for tree in trees], method=method, ignore_tags=True), " "
        ),
        "Raw text": judged(trees, loaded.phrases(lines, method=method, format="raw"), ""),
    }
    header = ["Mean confidence: right", *(f"{low} to {high}" for low, high in pairwise(EDGES))]
    rows = [[f"Phrases, {name.lower()}", *cells(phrases)] for name, phrases in found.items()]
    parses = loaded.parse([tree.words for tree in trees], method=method, engine="fast")
    brackets = [
        (chance, each in tree.brackets)
        for tree, parse in zip(trees, parses)
        for each, chance in parse.probabilities.items()
    ]
    whole = sorted(
        (parse.confidence or 0, set(parse.probabilities) == set(tree.brackets)) for tree, parse in zip(trees, parses)
    )
    print_table(header, [*rows, ["Brackets, words", *cells(brackets)], ["Trees, words", *cells(whole)]])
    least_sure = whole[: len(whole) // 3]
    wrong, wrong_there = (sum(not is_right for _, is_right in part) for part in (whole, least_sure))
    print(f"The least sure {len(least_sure)} of {len(whole)} trees hold {wrong_there} of the {wrong} wrong ones.")


if __name__ == "__main__":
    main()
