"""Labelled bracket scores as evalb defines them, except that no sentence is ever left out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from fwberkeley.scoring.counts import Counts, percent, total
from fwberkeley.support.choices import Choice
from fwberkeley.treebank.tagsets import is_punctuation
from fwberkeley.treebank.tree import Bracket, SpanTree


def scored_brackets(brackets: Iterable[Bracket], gold: SpanTree, count_punctuation: bool = False) -> list[Bracket]:
    """The brackets with positions that skip punctuation. The gold tree decides what that is."""
    if count_punctuation:
        return list(brackets)
    position = [0, *accumulate(not is_punctuation(word, tag) for word, tag in zip(gold.words, gold.tags))]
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


@dataclass(frozen=True)
class Scores:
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
    by_label: dict[str, Counts]
    by_sentence: list[Counts]

    def as_dict(self) -> dict[str, Any]:
        summary = {name: value for name, value in vars(self).items() if name != "by_sentence"}
        return summary | {"by_label": {label: counts.as_dict() for label, counts in self.by_label.items()}}


def _labelled(brackets: list[Bracket], label: str) -> list[Bracket]:
    return [bracket for bracket in brackets if bracket.label == label]


def score_trees(gold: Sequence[SpanTree], predicted: Sequence[SpanTree], count_punctuation: bool = False) -> Scores:
    """A predicted tree without words is a failed parse: it matches nothing, and stays in every total."""
    by_sentence, crossings = [], []
    by_label: dict[str, Counts] = defaultdict(Counts)
    exact, tags = 0, Counts()
    for wanted_tree, found_tree in zip(gold, predicted, strict=True):
        wanted = scored_brackets(wanted_tree.brackets, wanted_tree, count_punctuation)
        found = scored_brackets(found_tree.brackets, wanted_tree, count_punctuation)
        counts = Counts.of(wanted, found)
        by_sentence.append(counts)
        for label in {bracket.label for bracket in wanted + found}:
            by_label[label] += Counts.of(_labelled(wanted, label), _labelled(found, label))
        crossings.append(sum(any(map(bracket.crosses, wanted)) for bracket in found))
        if found_tree.words and counts.errors == 0:
            exact += 1
        tags += tag_counts(wanted_tree, found_tree, count_punctuation)
    overall, failed = total(by_sentence), sum(not tree.words for tree in predicted)
    return Scores(
        precision=overall.precision,
        recall=overall.recall,
        f1=overall.f1,
        sentences=len(gold),
        failed=failed,
        exact_match=percent(exact, len(gold)),
        crossing=sum(crossings) / len(gold),
        no_crossing=percent(crossings.count(0) - failed, len(gold)),
        tag_accuracy=tags.recall,
        by_label=dict(sorted(by_label.items(), key=lambda item: (-item[1].gold, item[0]))),
        by_sentence=by_sentence,
    )
