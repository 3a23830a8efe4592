"""Unsegmented text, and the sentences and words that it is cut into, which keep their offsets."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise
from typing import Self

from fwberkeley.constraints.constraint import Constraint, Span
from fwberkeley.input.formats import ModelProfile
from fwberkeley.input.lines import from_words
from fwberkeley.input.marked_words import Token, characters_of, fit_raw_words, fit_words
from fwberkeley.input.marks import MarkError
from fwberkeley.input.origin import Position
from fwberkeley.input.sentence import Sentence
from fwberkeley.segmenting.splitting import units_of
from fwberkeley.spelling.characters import has_chinese


@dataclass(frozen=True)
class RawText:
    """A line or a paragraph that is still to be cut into sentences, or one sentence that is to be cut into words.

    `place` is a sentence without words, which has the source, line, id and file, and the text's marks.
    """

    text: str
    place: Sentence
    position: Position
    is_one_sentence: bool = False

    def sentences(self, word_lists: Iterable[list[str]]) -> list[Sentence]:
        """Return a sentence for each list of words that the text was cut into. Text with no words keeps its place."""
        return self._marked_sentences(list(word_lists)) if self.place.marks else self._plain_sentences(word_lists)

    def checked(self, model: ModelProfile) -> Self:
        """Return the text, or raise an error if no way to cut it into words could meet its marks."""
        passage, start, _ = self.position
        characters = characters_of([Token("".join(unit.text for unit in units_of(self.text)), start, start)], passage)
        try:
            fit_words(characters, self.place.marks, passage).check(model)
        except MarkError as error:
            raise self.place.error(f"{error}.") from None
        return self

    def _marked_sentences(self, word_lists: list[list[str]]) -> list[Sentence]:
        """Return the sentences with their constraints. No sentence ends within a marked phrase or word."""
        words, marks = list(chain(*word_lists)), self.place.marks
        spans = self.position.spans_of(words)
        fitted = fit_raw_words([Token(word, *span) for word, span in zip(words, spans)], marks, self.position.passage)
        openings = {spans[first][0] for first in accumulate(map(len, word_lists[:-1]))}
        inside = {place for each in fitted.constraints if each.is_barrier for place in range(each.start + 1, each.end)}
        cuts = [place for place, token in enumerate(fitted.tokens) if token.start in openings and place not in inside]
        stretches, fitted_words = list(pairwise([0, *cuts, len(fitted.tokens)])), fitted.words
        sentences = self._plain_sentences(fitted_words[start:end] for start, end in stretches)
        own: list[list[Constraint]] = [[] for _ in stretches]
        for each in fitted.constraints:
            start, end = stretches[number := bisect_right(cuts, each.start)]
            if each.end <= end:  # a phrase that is forbidden across sentences cannot arise
                own[number].append(each.shifted(-start))
        return [replace(sentence, constraints=tuple(kept)) for sentence, kept in zip(sentences, own)]

    def _plain_sentences(self, word_lists: Iterable[list[str]]) -> list[Sentence]:
        sentences: list[Sentence] = []
        position = self.position
        for words in word_lists:
            if sentences and (last := sentences[-1].origin) and last.words:
                position = position._replace(start=last.end)
            sentences.append(from_words(words, self.place, position))
        return sentences or [self.place]


Entry = Sentence | RawText
"""What reading gives, and what workers are handed."""


def without_long_texts(
    entries: Iterable[Entry], split: Callable[[str], Iterable[Span]], longest: int
) -> Iterator[Entry]:
    """Pass the entries on, with each text of over `longest` characters and no marks cut into its sentences."""
    for entry in entries:
        if isinstance(entry, Sentence) or entry.is_one_sentence or entry.place.marks or len(entry.text) <= longest:
            yield entry
            continue
        passage, reached, _ = entry.position
        for start, end in split(entry.text):
            text = entry.text[start:end]
            first, reached = passage.find(text, reached)
            yield RawText(text, entry.place, Position(passage.part(first, reached)), is_one_sentence=True)
        if reached == entry.position.start:  # no words
            yield entry.place


def without_spaces(text: str) -> str:
    """Remove the spaces of text whose characters were set apart. Those between Latin words or numbers stay."""
    tokens = text.split()
    pieces = tokens[:1]
    for last, token in pairwise(tokens):
        touching = last[-1] + token[0]
        parts_words = touching.isalnum() and not has_chinese(touching) and len(last) + len(token) > 2
        pieces.append(f" {token}" if parts_words else token)
    return "".join(pieces)
