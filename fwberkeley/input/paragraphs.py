"""Running text that was wrapped at a fixed width."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from fwberkeley.input.origin import InputLine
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


@dataclass
class Paragraph:
    """Lines as one text."""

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
    """A blank line, which is a paragraph of its own, or an indented or numbered one ends the paragraph before it."""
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
    """One sentence without its full stop, far into a file, shows nothing."""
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
    """A heading also ends without a mark, but it is shorter than the line below it, or has no marks at all."""
    is_full = _NARROWEST_WRAPPED <= len(first) <= _WIDEST_WRAPPED and len(second) <= 1.2 * len(first)
    if not is_full or not _BREAKS_OFF.search(first) or _opens_paragraph(second, first):
        return False
    return bool(_CLAUSE_MARK.search(second)) and (bool(_CLAUSE_MARK.search(first)) or "。" in second)


def _opens_paragraph(text: str, last: str) -> bool:
    return text.startswith("\u3000") or _indentation(text) > _indentation(last) or bool(_NUMBERED.match(text))


def _indentation(text: str) -> int:
    return len(text) - len(text.lstrip())
