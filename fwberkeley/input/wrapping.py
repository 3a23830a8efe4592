"""Tell whether raw text is hard-wrapped, and join its lines into paragraphs."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from fwberkeley.input.origin import InputLine
from fwberkeley.input.spacing import is_word
from fwberkeley.spelling.characters import has_chinese

# In characters. A file with no blank line is passed on in parts of about this size, so that it still streams.
_LONG_PARAGRAPH = 10_000
_NARROWEST, _WIDEST = 10, 200
_FEWEST_BREAKS_TO_COUNT_WORDS = 12
_SENTENCE_END = re.compile(r"[。！？!?]|(?<![0-9A-Za-z])\.")
_FINISHED = re.compile(rf"(?:{_SENTENCE_END.pattern}|[…：:])[”’」』）)\"]*$")
_LATIN_START = re.compile(r"[!-~]*")
_NUMBERED = re.compile(
    r"\s*(?:第[0-9一二三四五六七八九十百]+[章節节回條条]\s|[一二三四五六七八九十]+、[^一二三四五六七八九十])"
)


class Wrapping(NamedTuple):
    """How a text is wrapped: the usual and the least length of a full line, and whether a blank line follows each."""

    width: int
    least_width: int
    is_double_spaced: bool


def wrapping_of(sample: Sequence[InputLine]) -> Wrapping | None:
    """Return how the lines are wrapped, or None unless they plainly are.

    They are if those that break off in mid-sentence have one width, which hardly any line exceeds, and run on.
    """
    lines = [line._replace(text=line.text.rstrip()) for line in sample if line.text.strip()]
    pairs = [(line, after) for line, after in pairwise(lines) if after.number - line.number <= 2 and not after.is_apart]
    breaks = [(line, after) for line, after in pairs if line.text[-1].isalnum() and len(line.text) >= _NARROWEST]
    if not breaks or not any(_SENTENCE_END.search(line.text) for line in lines):
        return None
    width = median_high(len(line.text) for line, _ in breaks)
    full = [(line, after) for line, after in breaks if len(line.text) >= 0.9 * width]
    too_wide = [line for line in lines if len(line.text) > width + 2 and _columns(line.text) > 2.2 * width + 2]
    if width > _WIDEST or len(full) < max(2, len(breaks) / 2) or len(too_wide) > 0.1 * len(full):
        return None
    if not _flow_on(full):
        return None
    least_width = sorted(len(line.text) for line, _ in full)[len(full) // 20]
    return Wrapping(width, least_width, all(after.number - line.number == 2 for line, after in full))


def _flow_on(breaks: list[tuple[InputLine, InputLine]]) -> bool:
    """Tell whether lines of one width run on into those after them, as headlines and cut-off posts do not.

    Wrapping cuts a word at about every third break. Too few breaks cannot show that, but sentences that end inside
    the lines can.
    """
    cut_words = sum(is_word(line.text[-1] + after.text.lstrip()[0]) for line, after in breaks)
    inner_ends = sum(bool(_SENTENCE_END.search(line.text)) for line, _ in breaks)
    last_lines = sum(bool(_FINISHED.search(after.text)) for _, after in breaks)
    if 2 * sum(line.text.isalnum() for line, _ in breaks) > len(breaks):  # prose has marks in most lines
        return False
    if len(breaks) >= _FEWEST_BREAKS_TO_COUNT_WORDS:
        return cut_words >= 0.15 * len(breaks)
    return cut_words + last_lines >= 1 and cut_words + last_lines + inner_ends >= 2


def _columns(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WFA") for character in text)


@dataclass
class Paragraph:
    """Wrapped lines, joined into one text."""

    lines: list[InputLine] = field(default_factory=list)
    text: str = ""

    def add(self, line: InputLine, width: int | None) -> None:
        piece = line.text.strip()
        if self.text and piece and _is_between_words(self.last_text(), line.text.lstrip("\f"), width):
            self.text += " "
        self.lines.append(line)
        self.text += piece

    def last_text(self) -> str:
        """Return the last line that is not blank."""
        return next(line.text for line in reversed(self.lines) if line.text.strip())

    def ends_before(self, line: InputLine, wrapping: Wrapping | None, joins_short_lines: bool) -> bool:
        """Tell whether the line belongs to the next paragraph."""
        last, text = self.last_text().rstrip(), line.text
        # A line is full if what comes next, a character or a Latin word, would not have fitted.
        needed = len(last) + 1 + len(_LATIN_START.match(text)[0])  # type: ignore[index]
        is_full = wrapping is not None and needed >= wrapping.least_width
        if line.is_apart or not (is_full or joins_short_lines):
            return True
        if not text.strip():
            # A blank line after a full one that breaks off is double spacing, or the end of a page.
            is_second_blank = not self.lines[-1].text.strip()
            is_spacing = wrapping is not None and (wrapping.is_double_spaced or not _FINISHED.search(last))
            return is_second_blank or not (is_full and is_spacing)
        is_heading = len(self.lines) == 1 and _NUMBERED.match(last) and 2 * len(last) < len(text)
        if (
            is_heading
            or text.startswith("\u3000")
            or _indentation(text) > _indentation(last) + 1
            or _NUMBERED.match(text)
        ):
            return True
        is_between_sentences = self.text.endswith("。") and has_chinese(text.lstrip()[0])
        return len(self.text) > (_LONG_PARAGRAPH if is_between_sentences else 10 * _LONG_PARAGRAPH)


def paragraphs(lines: Iterable[InputLine], wrapping: Wrapping | None, joins_short_lines: bool) -> Iterator[Paragraph]:
    """Join the lines into paragraphs. One ends after a short line, and before a blank, indented or numbered one."""
    paragraph = Paragraph()
    for line in lines:
        if paragraph.lines and paragraph.ends_before(line, wrapping, joins_short_lines):
            is_spacing = wrapping and wrapping.is_double_spaced and paragraph.lines[-1].text.strip()
            yield paragraph
            paragraph = Paragraph()
            if is_spacing and not line.text.strip() and not line.is_apart:
                continue
        paragraph.add(line, wrapping.width if wrapping else None)
        if not paragraph.text:
            yield paragraph
            paragraph = Paragraph()
    if paragraph.lines:
        yield paragraph


def _is_between_words(last: str, following: str, width: int | None) -> bool:
    """Tell whether a line break stands for a space, as it does between Latin words but not inside a number."""
    end, start = last.rstrip(), following.lstrip()
    touching = end[-1] + start[0]
    if has_chinese(touching) or not (touching.isascii() or touching.isalnum()):
        return False
    if re.search(r"\d[.,:/-]?\n[.,:/-]?\d|\d\n%", f"{end[-2:]}\n{start[:2]}"):
        return False
    starts_a_word = following != start or (touching[0].islower() and touching[1].isupper())
    return starts_a_word or len(end) != width  # a line that reaches the margin was cut there, wherever that fell


def _indentation(text: str) -> int:
    """Count the spaces at the start of a line. A form feed, which starts a page, is none."""
    text = text.lstrip("\f").expandtabs()
    return len(text) - len(text.lstrip())
