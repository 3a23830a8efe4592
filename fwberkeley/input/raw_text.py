"""Unsegmented text, and the sentences and words that it is cut into, which keep their offsets."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from fwberkeley.input.lines import from_words
from fwberkeley.input.origin import Position, Span
from fwberkeley.input.sentence import Sentence
from fwberkeley.spelling.characters import has_chinese


@dataclass(frozen=True)
class RawText:
    """A line or a paragraph that is still to be cut into sentences, or one sentence that is to be cut into words.

    `place` is a sentence without words, which has the source, line, id and file.
    """

    text: str
    place: Sentence
    position: Position
    is_one_sentence: bool = False

    def sentences(self, word_lists: Iterable[list[str]]) -> list[Sentence]:
        """Return a sentence for each list of words that the text was cut into. Text with no words keeps its place."""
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
    """Pass the entries on, with each text of over `longest` characters cut into its sentences."""
    for entry in entries:
        if isinstance(entry, Sentence) or entry.is_one_sentence or len(entry.text) <= longest:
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
