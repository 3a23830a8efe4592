"""What is wrong with each function-word phrase that is not right."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from fwberkeley.function_phrases.find import Kind, Phrase, all_phrases
from fwberkeley.scoring.boundaries import FunctionWord, function_words_of
from fwberkeley.support.choices import Choice
from fwberkeley.treebank.tree import Bracket, SpanTree, unescape_word

TextOf = Callable[[int, int], str]
"""Gives the text from one position up to another."""


class Mistake(Choice):
    LEFT_END = "left end"
    RIGHT_END = "right end"
    LABEL = "label"
    MISSED = "missed"
    INVENTED = "invented"


@dataclass(frozen=True)
class WrongPhrase:
    """`sentence` counts from 1. A side that has no phrase has no text and no label."""

    sentence: int
    error: Mistake
    kind: Kind
    function_word: str
    gold: str
    predicted: str
    gold_label: str
    predicted_label: str


class Structure(NamedTuple):
    """What one side makes of a sentence. A tagger gives only `phrases`."""

    phrases: Sequence[Phrase]
    function_words: Sequence[FunctionWord] = ()
    brackets: Sequence[Bracket] = ()

    @classmethod
    def of(cls, tree: SpanTree) -> Self:
        return cls(all_phrases(tree), function_words_of(tree), tree.brackets)

    def words_under(self, phrase: Phrase) -> list[FunctionWord]:
        """Those that it is built on."""
        return [word for word in self.function_words if (word.start, word.end, word.kind) == phrase[:3]]

    def other_bracket_over(self, phrase: Phrase) -> Phrase | None:
        """One over the same words, unless the phrase's own label is among those."""
        labels = [label for start, end, label in self.brackets if (start, end) == phrase[:2]]
        return phrase._replace(label=labels[-1]) if labels and phrase.label not in labels else None


class _Pair(NamedTuple):
    error: Mistake
    wanted: Phrase | None
    found: Phrase | None


def words_between(tree: SpanTree) -> TextOf:
    return lambda start, end: unescape_word(" ".join(tree.words[start:end]))


def wrong_phrases(number: int, gold: Structure, predicted: Structure, text_of: TextOf) -> list[WrongPhrase]:
    def describe(error: Mistake, wanted: Phrase | None, found: Phrase | None) -> WrongPhrase:
        either = wanted or found
        assert either
        words = gold.words_under(either) or predicted.words_under(either)
        function_word = unescape_word(" ".join(each.word for each in words))
        texts = [text_of(phrase.start, phrase.end) if phrase else "" for phrase in (wanted, found)]
        labels = [(phrase.label or phrase.kind.upper()) if phrase else "" for phrase in (wanted, found)]
        return WrongPhrase(number, error, either.kind, function_word, *texts, *labels)

    pairs = sorted(_pairs(gold, predicted), key=lambda pair: (pair.wanted or pair.found or ())[:2])
    return [describe(*pair) for pair in pairs]


def _pairs(gold: Structure, predicted: Structure) -> Iterator[_Pair]:
    """Each phrase is in one pair at most, and the closer matches are made first."""
    wanted, found = list(gold.phrases), list(predicted.phrases)

    def take(belong_together: Callable[[Phrase, Phrase], bool]) -> list[tuple[Phrase, Phrase]]:
        pairs = []
        for right in list(wanted):
            if given := next((each for each in found if belong_together(right, each)), None):
                wanted.remove(right)
                found.remove(given)
                pairs.append((right, given))
        return pairs

    def on_one_word(right: Phrase, given: Phrase) -> bool:
        places = [word.place for word in predicted.words_under(given)] or range(given.start, given.end)
        return right.kind == given.kind and any(word.place in places for word in gold.words_under(right))

    take(lambda right, given: right == given)
    for pair in take(lambda right, given: right[:2] == given[:2]):
        yield _Pair(Mistake.LABEL, *pair)
    for pair in take(lambda right, given: right.end == given.end and on_one_word(right, given)):
        yield _Pair(Mistake.LEFT_END, *pair)
    for pair in take(lambda right, given: right.start == given.start and on_one_word(right, given)):
        yield _Pair(Mistake.RIGHT_END, *pair)
    for phrase in wanted:
        other = predicted.other_bracket_over(phrase)
        yield _Pair(Mistake.LABEL if other else Mistake.MISSED, phrase, other)
    for phrase in found:
        other = gold.other_bracket_over(phrase)
        yield _Pair(Mistake.LABEL if other else Mistake.INVENTED, other, phrase)
