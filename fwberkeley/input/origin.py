"""Where a sentence's words stand in the text as it was typed."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

from fwberkeley.support.reading import visible

_NOTHING = re.compile("")


class InputLine(NamedTuple):
    """`text` is what readers see: `typed` without its invisible marks.

    `column` is where it starts in a string from Python that holds several lines.
    """

    number: int
    text: str
    typed: str
    column: int = 0

    @classmethod
    def of(cls, number: int, typed: str, column: int = 0) -> Self:
        return cls(number, visible(typed), typed, column)


class Excerpt(NamedTuple):
    """Offsets count code points from the start of `line`, and on through the next lines if `text` runs over."""

    text: str
    line: int
    start: int
    end: int


class Passage:
    """One typed line, or the lines of a wrapped paragraph with their line ends."""

    def __init__(self, lines: Sequence[InputLine]) -> None:
        ended = [line.typed + _line_end(line, following) for line, following in pairwise(lines)]
        self.text = "".join([*ended, lines[-1].typed])
        self._lines, self._starts = lines, list(accumulate(map(len, ended), initial=0))

    def excerpt(self, start: int, end: int) -> Excerpt:
        index = bisect_right(self._starts, start) - 1
        line = self._lines[index]
        shift = line.column - self._starts[index]
        return Excerpt(self.text[start:end], line.number, start + shift, end + shift)


def _line_end(line: InputLine, following: InputLine) -> str:
    """A file's all count as one character, as Python reads them. Those within a string stay as they are."""
    return "\r\n" if following.column - line.column - len(line.typed) == 2 else "\n"


@dataclass(frozen=True, slots=True)
class Origin:
    """`spans` has the start and end of each word in the passage."""

    passage: Passage
    spans: tuple[tuple[int, int], ...]

    @classmethod
    def of_words(cls, words: Sequence[str], line: int) -> Self:
        """For words that came on no line of text, as in a tree: as if typed with a space between them."""
        starts = accumulate((len(word) + 1 for word in words), initial=0)
        spans = tuple((start, start + len(word)) for start, word in zip(starts, words))
        return cls(Passage([InputLine.of(line, " ".join(words))]), spans)

    def excerpt(self, first: int, end: int) -> Excerpt:
        """Of the words from `first` up to, but not including, `end`."""
        return self.passage.excerpt(self.spans[first][0], self.spans[end - 1][1])


@dataclass
class Cursor:
    """Finds the words that a reader took from a passage, in their order.

    `gap` matches what may come before a word and could be taken for it, such as the last word's tag.
    """

    passage: Passage
    position: int = 0
    gap: re.Pattern[str] = _NOTHING

    def locate(self, words: Sequence[str]) -> Origin | None:
        """None if they are not there as such, as in a list that is printed with `\\u` escapes."""
        try:
            return Origin(self.passage, tuple(map(self._find, words)))
        except ValueError:
            return None

    def _find(self, word: str) -> tuple[int, int]:
        """Character by character, since readers drop invisible ones and tidy white space."""
        text = self.passage.text
        if skipped := self.gap.match(text, self.position):
            self.position = skipped.end()
        characters = "".join(word.split())
        start = last = text.index(characters[0], self.position)
        for character in characters[1:]:
            last = text.index(character, last + 1)
        self.position = last + 1
        return start, self.position
