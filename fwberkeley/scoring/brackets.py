"""Labelled bracket scores as evalb defines them, except that no sentence is ever left out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import accumulate
from typing import Any, NamedTuple

from fwberkeley.scoring.counts import Counts, percent, total
from fwberkeley.support.choices import Choice
from fwberkeley.treebank.tagsets import is_punctuation
from fwberkeley.treebank.tree import Bracket, SpanTree


def scored_brackets(brackets: Iterable[Bracket], gold: SpanTree, count_punctuation: bool = False) -> list[Bracket]:
    """The brackets with positions that skip punctuation. The gold tree decides what that is."""
    if count_punctuation:
        return list(brackets)
    position = [0, *accumulate(not is_punctuation(word, tag) for word, tag in zip(gold.words, gold.tags))]
    return renumbered(brackets, position)


def renumbered(brackets: Iterable[Bracket], position: Sequence[int]) -> list[Bracket]:
    """With each end moved to its new `position`. A bracket that then covers nothing is dropped."""
    moved = (Bracket(position[start], position[end], label) for start, end, label in brackets)
    return [bracket for bracket in moved if bracket.start < bracket.end]


def bracket_counts(gold: SpanTree, predicted: SpanTree, *, without: Iterable[Bracket] = ()) -> Counts:
    """Scores with punctuation ignored. Brackets in `without` count on neither side."""
    free = Counter(scored_brackets(without, gold))
    wanted, found = (Counter(scored_brackets(tree.brackets, gold)) - free for tree in (gold, predicted))
    return Counts.of(wanted.elements(), found.elements())


def tag_counts(gold: SpanTree, predicted: SpanTree, count_punctuation: bool = False) -> Counts:
    wanted = [
        (place, tag)
        for place, (word, tag) in enumerate(zip(gold.words, gold.tags))
        if count_punctuation or not is_punctuation(word, tag)
    ]
    return Counts(len(set(wanted).intersection(enumerate(predicted.tags))), len(wanted), len(wanted))


def bracket_f1(gold: Sequence[SpanTree], predicted: Iterable[SpanTree]) -> float:
    return total(bracket_counts(*pair) for pair in zip(gold, predicted, strict=True)).f1


class Punctuation(Choice):
    """Whether punctuation marks count as words when brackets are compared."""

    IGNORE = "ignore"
    COUNT = "count"


class Comparison(NamedTuple):
    """Of one sentence. The brackets are those that are scored."""

    wanted: list[Bracket]
    found: list[Bracket]
    words: Counts
    tags: Counts
    has_failed: bool


@dataclass(frozen=True)
class BracketScores:
    """All rates are in percent. `crossing` is the mean number of crossing brackets in a sentence."""

    precision: float
    recall: float
    f1: float
    sentences: int
    failed: int
    exact_match: float
    crossing: float
    no_crossing: float
    tag_accuracy: float
    words: Counts
    by_label: dict[str, Counts]
    by_sentence: list[Counts]

    def as_dict(self) -> dict[str, Any]:
        summary = {each.name: getattr(self, each.name) for each in fields(BracketScores) if each.name != "by_sentence"}
        by_label = {label: counts.as_dict() for label, counts in self.by_label.items()}
        return summary | {"words": self.words.as_dict(), "by_label": by_label}


def _labelled(brackets: list[Bracket], label: str) -> list[Bracket]:
    return [bracket for bracket in brackets if bracket.label == label]


def score_trees(
    gold: Sequence[SpanTree], predicted: Sequence[SpanTree], count_punctuation: bool = False
) -> BracketScores:
    """A predicted tree without words is a failed parse: it matches nothing, and stays in every total."""
    return scores_of([_compare(*pair, count_punctuation) for pair in zip(gold, predicted, strict=True)])


def _compare(gold: SpanTree, predicted: SpanTree, count_punctuation: bool) -> Comparison:
    return Comparison(
        wanted=scored_brackets(gold.brackets, gold, count_punctuation),
        found=scored_brackets(predicted.brackets, gold, count_punctuation),
        words=Counts(len(predicted), len(gold), len(predicted)),
        tags=tag_counts(gold, predicted, count_punctuation),
        has_failed=not predicted.words,
    )


def scores_of(sentences: Sequence[Comparison]) -> BracketScores:
    by_sentence, crossings = [], []
    by_label: dict[str, Counts] = defaultdict(Counts)
    exact = 0
    for wanted, found, _, _, has_failed in sentences:
        counts = Counts.of(wanted, found)
        by_sentence.append(counts)
        for label in {bracket.label for bracket in wanted + found}:
            by_label[label] += Counts.of(_labelled(wanted, label), _labelled(found, label))
        crossings.append(sum(any(map(bracket.crosses, wanted)) for bracket in found))
        if not has_failed and counts.errors == 0:
            exact += 1
    overall, failed = total(by_sentence), sum(each.has_failed for each in sentences)
    return BracketScores(
        precision=overall.precision,
        recall=overall.recall,
        f1=overall.f1,
        sentences=len(sentences),
        failed=failed,
        exact_match=percent(exact, len(sentences)),
        crossing=sum(crossings) / len(sentences),
        no_crossing=percent(crossings.count(0) - failed, len(sentences)),
        tag_accuracy=total(each.tags for each in sentences).recall,
        words=total(each.words for each in sentences),
        by_label=dict(sorted(by_label.items(), key=lambda item: (-item[1].gold, item[0]))),
        by_sentence=by_sentence,
    )
