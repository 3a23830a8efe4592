"""How well the extents of function-word phrases are found."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fwberkeley.function_phrases.find import KINDS, Kind, Phrase, all_phrases, function_words
from fwberkeley.scoring.counts import Counts, percent
from fwberkeley.treebank.tree import SpanTree


def boundary_counts(gold: Iterable[Phrase], predicted: Iterable[Phrase]) -> Counts:
    """A phrase is right if its kind and both of its ends are."""
    return Counts.of((phrase[:3] for phrase in gold), (phrase[:3] for phrase in predicted))


def nested_phrase_counts(gold: SpanTree, predicted: SpanTree) -> Counts:
    return boundary_counts(all_phrases(gold), all_phrases(predicted))


@dataclass(frozen=True)
class FunctionWordScore:
    kind: Kind
    word: str
    tag: str
    count: int
    accuracy: float


@dataclass(frozen=True)
class FunctionWordReport:
    """The paper's Tables 2.1 to 2.3. `error_share` is the percentage of all sentences with a wrong boundary."""

    words: list[FunctionWordScore]
    sentences_with_phrase: int
    sentences_with_error: int
    error_share: float


class FunctionWord(NamedTuple):
    """Its `place` in a tree, and the extent of the phrase that is built on it."""

    kind: Kind
    word: str
    place: int
    start: int
    end: int
    tag: str


def function_words_of(tree: SpanTree) -> list[FunctionWord]:
    return [
        FunctionWord(kind, tree.words[place], place, phrase.start, phrase.end, tree.tags[place])
        for kind in KINDS
        for place, phrase in function_words(tree, kind)
    ]


def function_word_report(gold: Sequence[SpanTree], predicted: Sequence[SpanTree]) -> FunctionWordReport:
    return report_on(list(map(function_words_of, gold)), list(map(function_words_of, predicted)))


def report_on(gold: Sequence[list[FunctionWord]], predicted: Sequence[list[FunctionWord]]) -> FunctionWordReport:
    """A word's phrase is right if the prediction builds a phrase of that kind and extent on the same word."""
    seen: Counter[tuple[Kind, str, str]] = Counter()
    right: Counter[tuple[Kind, str, str]] = Counter()
    with_phrase = with_error = 0
    for wanted, found in zip(gold, predicted, strict=True):
        built = {word._replace(tag="") for word in found}
        outcomes = [word._replace(tag="") in built for word in wanted]
        for word, is_right in zip(wanted, outcomes):
            seen[word.kind, word.word, word.tag] += 1
            right[word.kind, word.word, word.tag] += is_right
        with_phrase += bool(outcomes)
        with_error += not all(outcomes)
    words = [FunctionWordScore(*key, count, percent(right[key], count)) for key, count in seen.most_common()]
    return FunctionWordReport(words, with_phrase, with_error, percent(with_error, len(gold)))
