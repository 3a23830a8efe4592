"""Where a sentence's words stand in the text as it was typed."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap
from typing import NamedTuple, Self

from fwberkeley.constraints.constraint import Constraint, Span
from fwberkeley.support.reading import visible


class InputLine(NamedTuple):
    """A line of input. `text` is `typed` without its invisible marks.

    `column` is where it starts, if it is only a part of a line, or of a string from Python that holds several lines.
    A line that `is_apart`, such as the first of a table's cell, is never joined to the one before it.
    """

    number: int
    text: str
    typed: str
    column: int = 0
    id: str | None = None
    is_apart: bool = False
    fault: str | None = None
    marks: tuple[Constraint, ...] = ()  # from Python, by offsets in `typed`

    @classmethod
    def of(cls, number: int, typed: str, column: int = 0) -> Self:
        return cls(number, visible(typed), typed, column)


class Excerpt(NamedTuple):
    """Some typed text. Its offsets count code points from the start of `line`, and on through any further lines."""

    text: str
    line: int
    start: int
    end: int


class Passage:
    """One typed line, or the lines of a wrapped paragraph with their line ends.

    Words are looked for in `searched`, which has spaces in the place of what `hidden` matches.
    """

    def __init__(self, lines: Sequence[InputLine], hidden: re.Pattern[str] | None = None) -> None:
        self.lines, self.text, self._starts = lines, lines[0].typed, [0]
        for last, line in pairwise(lines):
            self.text += _line_end(last, line)
            self._starts.append(len(self.text))
            self.text += line.typed
        self.searched = hidden.sub(lambda found: " " * len(found[0]), self.text) if hidden else self.text

    def given_marks(self) -> list[Constraint]:
        """Return the marks that came with the lines, by offsets in the passage."""
        return [mark.shifted(start) for line, start in zip(self.lines, self._starts) for mark in line.marks]

    def excerpt(self, start: int, end: int) -> Excerpt:
        index = bisect_right(self._starts, start) - 1
        line = self.lines[index]
        shift = line.column - self._starts[index]
        return Excerpt(self.text[start:end], line.number, start + shift, end + shift)

    def part(self, start: int, end: int) -> "Passage":
        """Return this stretch as a passage of its own, whose excerpts keep their lines and offsets."""
        lines = []
        for index in range(bisect_right(self._starts, start) - 1, bisect_right(self._starts, end - 1)):
            line, line_start = self.lines[index], self._starts[index]
            skipped = max(0, start - line_start)
            lines.append(InputLine.of(line.number, line.typed[skipped : end - line_start], line.column + skipped))
        return Passage(lines)

    def find(self, word: str, position: int) -> Span:
        """Return the start and end of the word's next occurrence, or raise `ValueError`.

        It may be matched a character at a time, since readers drop invisible characters and tidy white space.
        """
        characters = "".join(word.split())
        start = last = self.searched.index(characters[0], position)
        if self.searched.startswith(characters, start):
            return start, start + len(characters)
        for character in characters[1:]:
            last = self.searched.index(character, last + 1)
        return start, last + 1


def _line_end(line: InputLine, following: InputLine) -> str:
    """Return the line end between two lines. A file's is one character, as Python reads it; a string's may be two."""
    return "\r\n" if following.column - line.column - len(line.typed) == 2 else "\n"


class Position(NamedTuple):
    """Where to start looking for a sentence's words.

    `gap` matches what may come before a word and could be taken for it, such as the last word's tag.
    """

    passage: Passage
    start: int = 0
    gap: re.Pattern[str] | None = None

    def spans_of(self, words: Sequence[str]) -> list[Span]:
        """Return the start and end of each word in turn, or raise `ValueError`."""
        (passage, position, gap), spans = self, []
        for word in words:
            if gap and (skipped := gap.match(passage.searched, position)):
                position = skipped.end()
            spans.append(passage.find(word, position))
            position = spans[-1][1]
        return spans


@dataclass
class Origin:
    """A sentence's words as they were typed. Their offsets are worked out only if something asks for them.

    Words that have no `position`, as in a tree, count as if they were typed on `line` with single spaces.
    """

    words: Sequence[str]
    line: int
    position: Position | None = None

    def excerpt(self, first: int, end: int) -> Excerpt:
        """Return the text of the words from `first` up to, but not including, `end`."""
        passage, spans = self.located
        return passage.excerpt(spans[first][0], spans[end - 1][1])

    def excerpts(self) -> list[Excerpt]:
        """Return the text of each word."""
        passage, spans = self.located
        return list(starmap(passage.excerpt, spans))

    def gaps(self) -> list[str]:
        """Return the text between each word and the next."""
        passage, spans = self.located
        return [passage.text[end:start] for (_, end), (start, _) in pairwise(spans)]

    @property
    def end(self) -> int:
        """The offset in the passage at which the last word ends."""
        _, spans = self.located
        return spans[-1][1]

    @cached_property
    def located(self) -> tuple[Passage, list[Span]]:
        """The passage that the words stand in, and the start and end of each."""
        if self.position:
            with suppress(ValueError):  # the words are not there as such, as in a list printed with `\u` escapes
                return self.position.passage, self.position.spans_of(self.words)
        spans, start = [], 0
        for word in self.words:
            spans.append((start, start + len(word)))
            start += len(word) + 1
        text = " ".join(self.words)
        return Passage([InputLine(self.line, text, text)]), spans
