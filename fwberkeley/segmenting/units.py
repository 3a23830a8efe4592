"""Cut running text into the smallest pieces that a word can be made of."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import regex

from fwberkeley.spelling.characters import is_emoji, is_invisible

if TYPE_CHECKING:
    from linkify_it import LinkifyIt

_LETTER, _LETTER_OR_DIGIT = r"[\p{L}--\p{Han}]", r"[[\p{L}\p{M}\d\u00ad]--\p{Han}]"
_NUMERAL = "[零〇一二三四五六七八九十]"
_PATTERNS = {
    "Chinese decimal": f"{_NUMERAL}[．‧]{_NUMERAL}",
    "Chinese character": r"(?P<han>\p{Han})(?![\p{M}\p{Cf}])",
    "U.S.A.": r"(?:\p{Latin}\.){2,8}(?!\p{Ll})",
    "abbreviation": r"(?:Mrs?|Ms|Dr|Prof|Col|Gen|St|Jr|Inc|Ltd|Co|vs|etc|al)\.(?![a-z])|Ph\.D\.?",
    "initial": r"\p{Lu}\.(?= \p{Latin})",
    "C++": r"[A-Z](?:\+\+|#)(?!\p{Latin})",
    "word": rf"{_LETTER}{_LETTER_OR_DIGIT}*+(?:(?:[-'’&_]|\.(?=[a-z\d])){_LETTER_OR_DIGIT}++){{0,20}}",
    "date": r"\d{4}[-/]\d\d?[-/]\d\d?",
    "time": r"\d\d?(?::\d\d){1,2}(?!\d)",
    "5G": r"\d[A-Z](?!\p{Latin})",
    "number": r"\d++(?:[.．]\d++|,\d{3}(?!\d)){0,20}\p{M}*",
    "run of marks": r"[!?！？]++|[.]++|。++|…++|⋯++|—++|─++|-++|''(?!')|``",
    "flag": r"\p{Regional_Indicator}{2}",
    "any other grapheme": r"(?!\s)\X",
}
_UNIT = regex.compile("|".join(_PATTERNS.values()), regex.VERSION1)
# Chinese has no spaces to end a link, so links are looked for within each stretch of ASCII.
_ASCII_STRETCH = regex.compile(r"[!-~]{6,2000}")
_SIGN_OF_A_LINK = regex.compile(r"://|@|\.[a-z]{2}")
_FORMATTING = regex.compile(r"\p{Cf}")


class Unit(NamedTuple):
    """A character as a reader sees it, a Latin word, a number, a run of one mark, or a link."""

    text: str
    start: int
    end: int
    is_link: bool = False


def units_of(text: str) -> Iterator[Unit]:
    """White space and invisible characters are in none."""
    position = 0
    for link in _links(text):
        yield from _units_between(text, position, link.start)
        yield link
        position = link.end
    yield from _units_between(text, position, len(text))


def _units_between(text: str, start: int, end: int) -> Iterator[Unit]:
    for found in _UNIT.finditer(text, start, end):
        unit = found[0]
        if not found["han"]:
            if is_invisible(unit):
                continue
            if not is_emoji(unit):  # whose joiners show
                unit = _FORMATTING.sub("", unit)
        yield Unit(unit, *found.span())


def _links(text: str) -> Iterator[Unit]:
    for stretch in _ASCII_STRETCH.finditer(text):
        if _SIGN_OF_A_LINK.search(stretch[0]):
            for link in _link_finder().match(stretch[0]) or []:
                yield Unit(link.raw, stretch.start() + link.index, stretch.start() + link.last_index, is_link=True)


@cache
def _link_finder() -> "LinkifyIt":
    from linkify_it import LinkifyIt

    return LinkifyIt(options={"fuzzy_link": True, "fuzzy_email": True})
