"""Find where a prediction goes wrong: by sentence length, sentence by sentence, and phrase by phrase."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from operator import eq
from typing import Any, Self

from fwberkeley.function_phrases.find import Kind, Phrase
from fwberkeley.scoring.boundaries import Annotation
from fwberkeley.scoring.counts import Counts, total
from fwberkeley.support.choices import Choice
from fwberkeley.treebank.tree import SpanTree, unescape_word
from fwberkeley.writing.files import Cell, csv_lines

_LENGTH_BANDS = "1-10", "11-20", "21-30", "31-40", "41+"
_SENTENCE_COLUMNS = "sentence", "words", "precision", "recall", "f1", "matched", "gold", "predicted", "text"


class Mistake(Choice):
    """The ways in which a function-word phrase can be wrong."""

    LEFT_END = "left end"
    RIGHT_END = "right end"
    LABEL = "label"
    MISSED = "missed"
    INVENTED = "invented"


@dataclass(frozen=True)
class WrongPhrase:
    """A row of wrong-phrases.csv. `sentence` counts from 1, and a side without the phrase has no text or label."""

    sentence: int
    error: Mistake
    kind: Kind
    function_word: str
    gold: str
    predicted: str
    gold_label: str
    predicted_label: str


def _as_text(stretch: Sequence[str]) -> str:
    """Return a stretch of characters as it is, and a stretch of words unescaped and with spaces between them."""
    return stretch if isinstance(stretch, str) else unescape_word(" ".join(stretch))


def _wrong_phrases(number: int, gold: Annotation, predicted: Annotation, text: Sequence[str]) -> list[WrongPhrase]:
    """List the phrases of one sentence that differ between gold and the prediction, from left to right."""
    if gold.phrases == predicted.phrases:
        return []

    def describe(error: Mistake, wanted: Phrase | None, found: Phrase | None) -> WrongPhrase:
        either = wanted or found
        assert either
        words = gold.words_under(either) or predicted.words_under(either)
        function_word = _as_text([each.word for each in words])
        texts = [_as_text(text[phrase.start : phrase.end]) if phrase else "" for phrase in (wanted, found)]
        labels = [(phrase.label or phrase.kind.upper()) if phrase else "" for phrase in (wanted, found)]
        return WrongPhrase(number, error, either.kind, function_word, *texts, *labels)

    pairs = sorted(_mismatches(gold, predicted), key=lambda pair: (pair[1] or pair[2] or ())[:2])
    return [describe(*pair) for pair in pairs]


def _mismatches(gold: Annotation, predicted: Annotation) -> Iterator[tuple[Mistake, Phrase | None, Phrase | None]]:
    """Yield each mistake with its gold and its predicted phrase. Closer matches pair first, and no phrase twice."""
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

    take(eq)
    for pair in take(lambda right, given: right[:2] == given[:2]):
        yield Mistake.LABEL, *pair
    for pair in take(lambda right, given: right.end == given.end and on_one_word(right, given)):
        yield Mistake.LEFT_END, *pair
    for pair in take(lambda right, given: right.start == given.start and on_one_word(right, given)):
        yield Mistake.RIGHT_END, *pair
    for phrase in wanted:
        other = predicted.other_bracket_over(phrase)
        yield Mistake.LABEL if other else Mistake.MISSED, phrase, other
    for phrase in found:
        other = gold.other_bracket_over(phrase)
        yield Mistake.LABEL if other else Mistake.INVENTED, other, phrase


@dataclass(frozen=True)
class SentenceScore:
    """A row of sentence-scores.csv. `sentence` counts from 1, and `words` is the number of gold words."""

    sentence: int
    words: int
    counts: Counts
    text: str

    def as_dict(self) -> dict[str, Cell]:
        return {"sentence": self.sentence, "words": self.words, **self.counts.as_dict(), "text": self.text}


@dataclass(frozen=True)
class Errors:
    """The error analysis of one prediction: each sentence's scores, and each wrong function-word phrase."""

    sentences: list[SentenceScore]
    phrases: list[WrongPhrase]

    @classmethod
    def of(
        cls,
        gold: Sequence[SpanTree],
        by_sentence: Sequence[Counts],
        wanted: Iterable[Annotation],
        found: Iterable[Annotation],
        text: str = "",
    ) -> Self:
        """Analyse a prediction's annotations. Their positions count words, or the characters of `text` if given."""
        errors = cls([], [])
        for number, (tree, counts, right, given) in enumerate(zip(gold, by_sentence, wanted, found, strict=True), 1):
            errors.sentences.append(SentenceScore(number, len(tree), counts, _as_text(tree.words)))
            errors.phrases.extend(_wrong_phrases(number, right, given, text or tree.words))
        return errors

    @classmethod
    def of_trees(cls, gold: Sequence[SpanTree], by_sentence: Sequence[Counts], predicted: Iterable[SpanTree]) -> Self:
        return cls.of(gold, by_sentence, map(Annotation.of, gold), map(Annotation.of, predicted))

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
            "phrases": [dict(vars(phrase)) for phrase in self.phrases],
        }


def length_bands(lengths: Sequence[int]) -> dict[str, list[int]]:
    """Group the indices of sentences by length, under `1-10`, `11-20` and so on to `41+`, with no empty group."""
    bands: dict[str, list[int]] = {band: [] for band in _LENGTH_BANDS}
    for index, length in enumerate(lengths):
        bands[_LENGTH_BANDS[min((length - 1) // 10, len(_LENGTH_BANDS) - 1)]].append(index)
    return {band: indices for band, indices in bands.items() if indices}


def error_files(systems: Sequence[tuple[str, Errors]]) -> dict[str, Iterator[str]]:
    """Return the lines of sentence-scores.csv and wrong-phrases.csv for these systems, by the file's name."""
    sentences = (
        [name, *map(sentence.as_dict().get, _SENTENCE_COLUMNS)]
        for name, errors in systems
        for sentence in errors.sentences
    )
    phrases = ([name, *vars(phrase).values()] for name, errors in systems for phrase in errors.phrases)
    return {
        "sentence-scores.csv": csv_lines(["system", *_SENTENCE_COLUMNS], sentences),
        "wrong-phrases.csv": csv_lines(["system", *(field.name for field in fields(WrongPhrase))], phrases),
    }
