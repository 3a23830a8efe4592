"""Unsegmented text: joining its wrapped lines, and cutting it into sentences and words that keep their offsets."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from fwberkeley.input.lines import from_words
from fwberkeley.input.origin import InputLine, Position, Span
from fwberkeley.input.sentence import Sentence
from fwberkeley.spelling.characters import HAN, has_chinese
from fwberkeley.support.progress import log

# In characters. A file with no blank line is passed on in parts of about this size, so that it still streams.
_LONG_PARAGRAPH = 10_000
_NARROWEST_WRAPPED, _WIDEST_WRAPPED = 12, 160
_SHARE_OF_WRAPPED_LINES = 0.1
_BREAKS_OFF = re.compile(rf"[{HAN}，、]$")
_NUMBERED = re.compile(
    r"\s*(?:第[0-9一二三四五六七八九十百]+[章節节回條条]\s|[一二三四五六七八九十]+、[^一二三四五六七八九十])"
)
_CLAUSE_MARK = re.compile("[，。！？；]")


@dataclass(frozen=True)
class RawText:
    """A line or a paragraph that is still to be cut into sentences, or one sentence that is to be cut into words.

    `place` is a sentence without words, which has the source, line and id.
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
        if isinstance(entry, Sentence) or len(entry.text) <= longest:
            yield entry
            continue
        passage, reached, _ = entry.position
        for start, end in split(entry.text):
            text = entry.text[start:end]
            first, reached = passage.find(text, reached)
            yield RawText(text, entry.place, Position(passage.part(first, reached)), is_one_sentence=True)
        if reached == entry.position.start:  # no words
            yield entry.place


@dataclass
class Paragraph:
    """Wrapped lines, joined into one text."""

    lines: list[InputLine] = field(default_factory=list)
    text: str = ""

    def add(self, line: InputLine) -> None:
        piece = line.text.strip()
        touching = self.text[-1:] + piece[:1]
        if len(touching) == 2 and touching.isascii():
            self.text += " "
        self.lines.append(line)
        self.text += piece

    def ends_before(self, text: str) -> bool:
        last = self.lines[-1].text
        is_heading = len(self.lines) == 1 and _NUMBERED.match(last) and 2 * len(last) < len(text)
        if not text.strip() or is_heading or _opens_paragraph(text, last):
            return True
        is_between_sentences = self.text.endswith("。") and has_chinese(text.lstrip()[0])
        return len(self.text) > (_LONG_PARAGRAPH if is_between_sentences else 10 * _LONG_PARAGRAPH)


def paragraphs(lines: Iterable[InputLine]) -> Iterator[Paragraph]:
    """Join the lines into paragraphs, which end before a blank, an indented or a numbered line."""
    paragraph = Paragraph()
    for line in lines:
        if paragraph.lines and paragraph.ends_before(line.text):
            yield paragraph
            paragraph = Paragraph()
        paragraph.add(line)
        if not paragraph.text:
            yield paragraph
            paragraph = Paragraph()
    if paragraph.lines:
        yield paragraph


def noting_hard_wraps(lines: Iterable[InputLine], source: str) -> Iterator[InputLine]:
    """Pass the lines on, and warn once if enough of them look hard-wrapped."""
    remaining, last, breaks = iter(lines), "", 0
    for seen, line in enumerate(remaining, 1):
        breaks += _runs_over(last.rstrip(), line.text.rstrip())
        if breaks > _SHARE_OF_WRAPPED_LINES * seen:
            advice = "If the text is wrapped, give --join-lines."
            log.warning("In %s, a sentence seems to run over into line %d. %s", source, line.number, advice)
            yield line
            break
        yield line
        last = line.text
    yield from remaining


def _runs_over(first: str, second: str) -> bool:
    """Tell whether a sentence goes on from one line into the next. A heading is shorter, or has no marks at all."""
    is_full = _NARROWEST_WRAPPED <= len(first) <= _WIDEST_WRAPPED and len(second) <= 1.2 * len(first)
    if not is_full or not _BREAKS_OFF.search(first) or _opens_paragraph(second, first):
        return False
    return bool(_CLAUSE_MARK.search(second)) and (bool(_CLAUSE_MARK.search(first)) or "。" in second)


def _opens_paragraph(text: str, last: str) -> bool:
    return text.startswith("\u3000") or _indentation(text) > _indentation(last) or bool(_NUMBERED.match(text))


def _indentation(text: str) -> int:
    return len(text) - len(text.lstrip())
