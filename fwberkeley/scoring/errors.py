"""Where a prediction goes wrong: by sentence length, sentence by sentence, and phrase by phrase."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from typing import Any, Self

from fwberkeley.function_phrases.find import Kind, Phrase, outermost_phrases
from fwberkeley.scoring.boundaries import function_words_of
from fwberkeley.scoring.counts import Counts, total
from fwberkeley.scoring.mistakes import Mistake, Structure, TextOf, WrongPhrase, words_between, wrong_phrases
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.writing.spreadsheet import Cell, csv_lines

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
