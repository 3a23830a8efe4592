"""Tell whether raw text is hard-wrapped, and join its lines into paragraphs."""

import re
import string
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from fwberkeley.input.origin import InputLine
from fwberkeley.segmenting.dictionary import is_word
from fwberkeley.spelling.characters import has_chinese

# In characters. A file with no blank line is passed on in parts of about this size, so that it still streams.
_LONG_PARAGRAPH = 10_000
_NARROWEST, _WIDEST = 10, 200
_PAGE_NUMBER = re.compile(r"[\s\d—-]+")
_SENTENCE_END = re.compile(r"[。！？!?]|(?<![0-9A-Za-z])\.")
_FINISHED = re.compile(rf"(?:{_SENTENCE_END.pattern}|[…：:])[”’」』）)\"]*$")
_ASCII = string.ascii_letters + string.digits + string.punctuation
_NUMBERED = re.compile(
    r"\s*(?:第[0-9一二三四五六七八九十百]+[章節节回條条]\s|[一二三四五六七八九十]+、[^一二三四五六七八九十])"
)


class Wrapping(NamedTuple):
    """The lengths at which a text's lines are wrapped, and whether a blank line follows each."""

    widths: frozenset[int]
    is_double_spaced: bool = False

    def is_full(self, line: str, following: str = "") -> bool:
        """Tell whether the line reaches a margin, so that the next character or Latin word would not have fitted."""
        needed = len(line) + 1 + len(following) - len(following.lstrip(_ASCII))
        # ASCII is half as wide as Chinese, so a full line may have more characters.
        width_in_chinese = len(line) - len(line.encode("ascii", "ignore")) / 2
        return any(needed >= width and width_in_chinese <= 1.1 * width + 1 for width in self.widths)


def wrapping_of(sample: Sequence[InputLine]) -> Wrapping | None:
    """Return how the lines are wrapped, or None unless they plainly are.

    Wrapping cuts a word at about every third line end, and always at the same few widths. The ends of headlines and
    posts seem to do so only by chance, at about one in forty.
    """
    lines = [line._replace(text=line.text.rstrip()) for line in sample if line.text.strip()]
    pairs = [(line, after) for line, after in pairwise(lines) if after.number - line.number <= 2 and not after.is_apart]
    breaks = [(line, after) for line, after in pairs if _breaks_off(line.text)]
    is_prose = any(_SENTENCE_END.search(line.text) for line in lines)
    if not breaks or not is_prose or 2 * sum(line.text.isalnum() for line, _ in breaks) > len(breaks):
        return None
    cuts = Counter(len(line.text) for line, after in breaks if _cuts_a_word(line.text, after.text.lstrip()))
    widths = {width for width in cuts if cuts[width - 1] + cuts[width] + cuts[width + 1] >= max(2, cuts.total() / 30)}
    if cuts.total() < 0.15 * len(breaks):
        widths = set()
    wrapping = Wrapping(frozenset(widths or _width_of_short_text(lines, breaks, cuts.total())))
    full = [(line, after) for line, after in breaks if wrapping.is_full(line.text, after.text)]
    if len(full) < max(2, len(breaks) / 2):
        return None
    return wrapping._replace(is_double_spaced=all(after.number - line.number == 2 for line, after in full))


def _breaks_off(text: str) -> bool:
    return text[-1].isalnum() and _NARROWEST <= len(text) <= _WIDEST


def _cuts_a_word(line: str, following: str) -> bool:
    touching = line[-1] + following[0]
    return touching.isdigit() or following[0] in "，。、；" or is_word(touching)


def _width_of_short_text(lines: list[InputLine], breaks: list[tuple[InputLine, InputLine]], cut_words: int) -> set[int]:
    """Return the width of a text too short to cut two words, if its longest lines run on to a sentence's end."""
    width = max(len(line.text) for line in lines)
    following = [after.text for line, after in breaks if len(line.text) == width]
    ends_a_sentence = any(map(_FINISHED.search, following))
    is_short_prose = len(breaks) < 12 and width > 15
    return {width} if is_short_prose and ends_a_sentence and len(following) + cut_words >= 3 else set()


@dataclass
class Paragraph:
    """Wrapped lines, joined into one text."""

    lines: list[InputLine] = field(default_factory=list)
    text: str = ""

    def add(self, line: InputLine, widths: Container[int]) -> None:
        piece = line.text.strip()
        if self.text and piece and _is_between_words(self.last_text(), line.text.lstrip("\f"), widths):
            self.text += " "
        self.lines.append(line)
        self.text += piece

    def last_text(self) -> str:
        """Return the last line that is not blank."""
        return next(line.text for line in reversed(self.lines) if line.text.strip())

    def ends_before(self, line: InputLine, wrapping: Wrapping | None, joins_short_lines: bool) -> bool:
        """Tell whether the line belongs to the next paragraph."""
        last, text = self.last_text().rstrip(), line.text
        is_full = wrapping is not None and wrapping.is_full(last, text)
        runs_on, is_after_blank = is_full and not _FINISHED.search(last), not self.lines[-1].text.strip()
        if line.is_apart or not (is_full or joins_short_lines):
            return True
        if not text.strip():
            # One blank line after a full one is double spacing, or the end of a page.
            return is_after_blank or not (runs_on or (is_full and wrapping and wrapping.is_double_spaced))
        if is_after_blank and _PAGE_NUMBER.fullmatch(text):
            return True
        is_heading = len(self.lines) == 1 and _NUMBERED.match(last) and 2 * len(last) < len(text)
        is_indented = text.startswith("\u3000") or _indentation(text) > _indentation(last) + 1
        if not runs_on and (is_heading or is_indented or _NUMBERED.match(text)):
            return True
        is_between_sentences = self.text.endswith("。") and has_chinese(text.lstrip()[0])
        return len(self.text) > (_LONG_PARAGRAPH if is_between_sentences else 10 * _LONG_PARAGRAPH)


def paragraphs(lines: Iterable[InputLine], wrapping: Wrapping | None, joins_short_lines: bool) -> Iterator[Paragraph]:
    """Join the lines into paragraphs. One ends after a short line, and before a blank, indented or numbered one."""
    paragraph = Paragraph()
    for line in lines:
        if paragraph.lines and paragraph.ends_before(line, wrapping, joins_short_lines):
            is_between_lines = wrapping and wrapping.is_double_spaced and paragraph.lines[-1].text.strip()
            yield paragraph
            paragraph = Paragraph()
            if is_between_lines and not line.text.strip() and not line.is_apart:
                continue
        paragraph.add(line, wrapping.widths if wrapping else ())
        if not paragraph.text:
            yield paragraph
            paragraph = Paragraph()
    if paragraph.lines:
        yield paragraph


def _is_between_words(last: str, following: str, widths: Container[int]) -> bool:
    """Tell whether a line break stands for a space, as it does between Latin words but not inside a number."""
    end, start = last.rstrip(), following.lstrip()
    touching = end[-1] + start[0]
    if has_chinese(touching) or not (touching.isascii() or touching.isalnum()):
        return False
    if re.search(r"\d[.,:/-]?\n[.,:/-]?\d|\d\n%", f"{end[-2:]}\n{start[:2]}"):
        return False
    starts_a_word = following.startswith(" ") or (touching[0].islower() and touching[1].isupper())
    return starts_a_word or len(end) not in widths  # a line that reaches the margin was cut there, wherever that fell


def _indentation(text: str) -> int:
    """Count the spaces at the start of a line. A form feed, which starts a page, is none."""
    text = text.lstrip("\f").expandtabs()
    return len(text) - len(text.lstrip())
