"""How well the extents of function-word phrases are found."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fwberkeley.phrases.find import KINDS, Kind, Phrase, all_phrases, function_words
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


def function_word_report(gold: Sequence[SpanTree], predicted: Sequence[SpanTree]) -> FunctionWordReport:
    """A word's phrase is right if the predicted tree builds a phrase of that kind and extent on the same word."""
    seen: Counter[tuple[Kind, str, str]] = Counter()
    right: Counter[tuple[Kind, str, str]] = Counter()
    with_phrase = with_error = 0
    for wanted, found in zip(gold, predicted, strict=True):
        outcomes = []
        for kind in KINDS:
            extents = {position: phrase[:2] for position, phrase in function_words(found, kind)}
            for position, phrase in function_words(wanted, kind):
                key = kind, wanted.words[position], wanted.tags[position]
                outcomes.append(extents.get(position) == phrase[:2])
                seen[key] += 1
                right[key] += outcomes[-1]
        with_phrase += bool(outcomes)
        with_error += not all(outcomes)
    words = [FunctionWordScore(*key, count, percent(right[key], count)) for key, count in seen.most_common()]
    return FunctionWordReport(words, with_phrase, with_error, percent(with_error, len(gold)))
