"""What is wrong with each function-word phrase that is not right."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from typing import Any, NamedTuple, Self

from fwberkeley.function_phrases.find import Kind, Phrase, all_phrases, outermost_phrases
from fwberkeley.scoring.boundaries import FunctionWord, function_words_of
from fwberkeley.scoring.counts import Counts, total
from fwberkeley.support.choices import Choice
from fwberkeley.treebank.tree import Bracket, SpanTree, unescape_word
from fwberkeley.writing.files import Cell, csv_lines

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


_WORDS_IN_A_BAND, _LONGEST_BAND = 10, 4
_SENTENCE_COLUMNS = "sentence", "words", "precision", "recall", "f1", "matched", "gold", "predicted", "text"
Sides = tuple[Structure, Structure, TextOf]
"""The gold and the predicted structure of a sentence, and its text."""


@dataclass(frozen=True)
class SentenceScore:
    """`sentence` counts from 1, and `words` counts the gold ones."""

    sentence: int
    words: int
    counts: Counts
    text: str

    def as_dict(self) -> dict[str, Cell]:
        return {"sentence": self.sentence, "words": self.words, **self.counts.as_dict(), "text": self.text}


@dataclass(frozen=True)
class Errors:
    sentences: list[SentenceScore]
    phrases: list[WrongPhrase]

    @classmethod
    def of(cls, gold: Sequence[SpanTree], by_sentence: Sequence[Counts], sides: Iterable[Sides]) -> Self:
        sentences = [
            SentenceScore(number, len(tree), counts, words_between(tree)(0, len(tree)))
            for number, (tree, counts) in enumerate(zip(gold, by_sentence, strict=True), 1)
        ]
        return cls(sentences, [wrong for number, each in enumerate(sides, 1) for wrong in wrong_phrases(number, *each)])

    @property
    def by_length(self) -> dict[str, Counts]:
        return {band: total(self.sentences[i].counts for i in indices) for band, indices in self.bands.items()}

    @property
    def bands(self) -> dict[str, list[int]]:
        return length_bands([sentence.words for sentence in self.sentences])

    @property
    def by_mistake(self) -> dict[Mistake, int]:
        counts = Counter(phrase.error for phrase in self.phrases)
        return {mistake: counts[mistake] for mistake in Mistake}

    def as_dict(self) -> dict[str, Any]:
        return {
            "by_length": {band: counts.as_dict() for band, counts in self.by_length.items()},
            "sentences": [sentence.as_dict() for sentence in self.sentences],
            "phrases": list(map(asdict, self.phrases)),
        }


def sides_of_trees(gold: SpanTree, predicted: SpanTree) -> Sides:
    return Structure.of(gold), Structure.of(predicted), words_between(gold)


def sides_of_boundaries(gold: SpanTree, found: Sequence[Phrase], kinds: Sequence[Kind]) -> Sides:
    """The labels of nodes play no part."""
    wanted, given = ([each._replace(label=None) for each in side] for side in (outermost_phrases(gold, kinds), found))
    return Structure(wanted, function_words_of(gold)), Structure(given), words_between(gold)


def length_bands(lengths: Sequence[int]) -> dict[str, list[int]]:
    """The sentences' indices, under `1-10`, `11-20` and so on to `41+`. Empty bands are left out."""
    indices: dict[int, list[int]] = {}
    for index, length in enumerate(lengths):
        indices.setdefault(min((length - 1) // _WORDS_IN_A_BAND, _LONGEST_BAND), []).append(index)
    return {_band_name(band): indices[band] for band in sorted(indices)}


def _band_name(band: int) -> str:
    shortest = band * _WORDS_IN_A_BAND + 1
    return f"{shortest}+" if band == _LONGEST_BAND else f"{shortest}-{shortest + _WORDS_IN_A_BAND - 1}"


def error_files(systems: Sequence[tuple[str, Errors]]) -> dict[str, Iterator[str]]:
    """The lines of each CSV file, by its name."""
    sentences = (
        [name, *map(sentence.as_dict().get, _SENTENCE_COLUMNS)]
        for name, errors in systems
        for sentence in errors.sentences
    )
    phrases = ([name, *astuple(phrase)] for name, errors in systems for phrase in errors.phrases)
    return {
        "sentence-scores.csv": csv_lines(["system", *_SENTENCE_COLUMNS], sentences),
        "wrong-phrases.csv": csv_lines(["system", *(field.name for field in fields(WrongPhrase))], phrases),
    }
