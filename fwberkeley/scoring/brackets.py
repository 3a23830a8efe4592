"""Labelled bracket scores as evalb defines them, except that no sentence is ever left out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress, starmap
from operator import eq
from typing import NamedTuple

from fwberkeley.scoring.counts import Counts, total
from fwberkeley.support.choices import Choice
from fwberkeley.treebank.tagsets import is_punctuation
from fwberkeley.treebank.tree import Bracket, LabelledSpan, SpanTree, renumbered, shared_bracket


class Punctuation(Choice):
    """Whether punctuation marks count as words when brackets are compared."""

    IGNORE = "ignore"
    COUNT = "count"


def scored_words(gold: SpanTree, count_punctuation: bool = False) -> list[bool]:
    """Tell, for each word of a gold tree, whether it counts in the scores. By default punctuation does not."""
    return [count_punctuation or not is_punctuation(word, tag) for word, tag in zip(gold.words, gold.tags)]


def scored_brackets(brackets: Iterable[Bracket], gold: SpanTree) -> list[Bracket]:
    """Return the brackets with positions that skip the gold tree's punctuation, less those that cover nothing else."""
    return list(starmap(shared_bracket, renumbered(brackets, scored_words(gold))))


def bracket_counts(gold: SpanTree, predicted: SpanTree, *, without: Sequence[Bracket] = ()) -> Counts:
    """Count one sentence's labelled brackets, ignoring punctuation. Those in `without` count on neither side."""
    is_scored = scored_words(gold)
    wanted, found = renumbered(gold.brackets, is_scored), renumbered(predicted.brackets, is_scored)
    if without:
        given = Counter(renumbered(without, is_scored))
        wanted, found = (list((Counter(side) - given).elements()) for side in (wanted, found))
    return Counts.of(wanted, found)


def bracket_f1(gold: Sequence[SpanTree], predicted: Iterable[SpanTree]) -> float:
    return total(bracket_counts(*pair) for pair in zip(gold, predicted, strict=True)).f1


def tag_counts(gold: SpanTree, predicted: SpanTree, is_scored: Sequence[bool] | None = None) -> Counts:
    """Count one sentence's right tags, on the words that are scored: by default, all but punctuation."""
    is_scored = is_scored or scored_words(gold)
    right = sum(compress(map(eq, gold.tags, predicted.tags), is_scored))
    return Counts(right, sum(is_scored), sum(is_scored))


class SentenceComparison(NamedTuple):
    """One sentence's gold and predicted brackets as they are scored, and the counts of its words and tags."""

    wanted: list[LabelledSpan]
    found: list[LabelledSpan]
    words: Counts
    tags: Counts
    has_failed: bool


def compare_trees(gold: SpanTree, predicted: SpanTree, is_scored: Sequence[bool]) -> SentenceComparison:
    """Compare two trees over the same words. One without words is a failed parse, which matches nothing."""
    return SentenceComparison(
        wanted=renumbered(gold.brackets, is_scored),
        found=renumbered(predicted.brackets, is_scored),
        words=Counts(len(predicted), len(gold), len(predicted)),
        tags=tag_counts(gold, predicted, is_scored),
        has_failed=not predicted.words,
    )


def crossings(wanted: list[LabelledSpan], found: list[LabelledSpan]) -> int:
    """Count the predicted brackets that cross a gold one. One that is gold itself cannot."""
    right = set(wanted)
    wrong = [bracket for bracket in found if bracket not in right]
    return sum(any(a < start < b < end or start < a < end < b for a, b, _ in wanted) for start, end, _ in wrong)


def counts_by_label(*sides: Iterable[Iterable[LabelledSpan]]) -> dict[str, Counts]:
    """Count the matched, gold and predicted brackets of a corpus by label, with the commonest gold label first."""
    matched, gold, predicted = (Counter([label for spans in side for _, _, label in spans]) for side in sides)
    commonest_first = sorted(gold | predicted, key=lambda label: (-gold[label], label))
    return {label: Counts(matched[label], gold[label], predicted[label]) for label in commonest_first}
