"""Cut running text into units, the smallest pieces of a word, and those into sentences by the rules of docs/text.md.

Every decision looks only a fixed way ahead, so a novel on one line takes linear time.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

import regex

from fwberkeley.spelling.characters import HAN, fold_width, is_emoji, is_invisible
from fwberkeley.support.limits import MAX_RAW_SENTENCE_UNITS

_LETTER, _LETTER_OR_DIGIT = r"[\p{L}--\p{Han}]", r"[[\p{L}\p{M}\d\u00ad]--\p{Han}]"
_NUMERAL = "[零〇一二三四五六七八九十]"
_PATTERNS = {
    "Chinese decimal": f"{_NUMERAL}[．‧]{_NUMERAL}",
    "Chinese character": r"(\p{Han})(?![\p{M}\p{Cf}])",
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
    """Yield the units of a text in order, leaving out white space and invisible characters."""
    position = 0
    for link in _links(text):
        yield from _units_between(text, position, link.start)
        yield link
        position = link.end
    yield from _units_between(text, position, len(text))


def _units_between(text: str, start: int, end: int) -> Iterator[Unit]:
    for found in _UNIT.finditer(text, start, end):
        unit = found[0]
        if not found.lastindex:  # it is no plain Chinese character
            if is_invisible(unit):
                continue
            if not is_emoji(unit):  # an emoji needs its joiners
                unit = _FORMATTING.sub("", unit)
        yield Unit(unit, *found.span())


def _links(text: str) -> Iterator[Unit]:
    for stretch in _ASCII_STRETCH.finditer(text):
        if _SIGN_OF_A_LINK.search(stretch[0]):
            for link in _link_finder().match(stretch[0]) or []:
                yield Unit(link.raw, stretch.start() + link.index, stretch.start() + link.last_index, is_link=True)


@cache
def _link_finder() -> Any:
    from linkify_it import LinkifyIt

    return LinkifyIt(options={"fuzzy_link": True, "fuzzy_email": True})


_TITLES = {"《": "》", "〈": "〉"}
_BRACKETS = {"（": "）", "(": ")", "【": "】", "〔": "〕", "[": "]", "［": "］", "〖": "〗", "{": "}"}
_QUOTES = {"“": "”", "‘": "’", "「": "」", "『": "』", "〝": "〞", "﹁": "﹂", '"': '"', "'": "'", "＂": "＂"}
_PARTNERS = _TITLES | _BRACKETS | _QUOTES
_CLOSERS = frozenset(_PARTNERS.values()) - frozenset(_PARTNERS)
_STOPS, _DOTS = "。｡！？!?﹗﹖‼⁉", ".．﹒"
# In characters: how far off the partner of a bracket, and of a quotation mark, is looked for.
_NEAR, _FAR = 100, 1000

_BEFORE_SPEECH = "：:，,說说道問问曰"
_NUMBER = "(?:[0-9]{1,2}|[一二三四五六七八九十]{1,3}|[A-Za-z]|[IVX]{2,4})"
_LIST_NUMBER = re.compile(rf"(?:^\s*[0-9.]+|(?:^|[\s：:；;，。！？]){_NUMBER})$")
_DOT_WITHIN_LATIN = re.compile(r"(?<=[A-Za-z0-9])\.(?:[A-Za-z]| ?[a-z0-9(])")
# `regex` compiles a class as large as HAN much faster than `re` does.
_HALF_WIDTH_MARK = regex.compile(f"[{HAN}][{_DOTS},!?]")
_CITATION = re.compile(rf"\[[^]]{{0,8}}[0-9]\]|[⁰¹²³⁴-⁹]+|[（(](?!{_NUMBER}[）)])[^{_STOPS}（(）)]{{1,30}}[）)]")
_SPEECH_BROKEN_OFF = re.compile(r"[…⋯.—][”」』]\s*[“「『]")
_CLAUSE_GOES_ON = re.compile("[，、；：,;:]")
_QUOTATION_GOES_ON = regex.compile(
    f"""的(?![確确士]) | 是(?![的啊呀嗎吗不否次日]) | [a-z] | [和與与及或][“「『]
    | [{HAN}]{{1,12}} (?: [說说問问喊答] [著着道]? | [叫笑]道 ) (?: [。.] | $ )      # who said it""",
    regex.VERBOSE,
)


def split_sentences(text: str, clause_enders: Collection[str] = ()) -> Iterator[list[Unit]]:
    """Yield the units of each sentence. `clause_enders` are further ASCII marks at which a treebank ends its trees."""
    splitter = _Splitter(text, clause_enders)
    sentence: list[Unit] = []
    has_ended = False
    for unit in units_of(text):
        starts_another = has_ended and not splitter.trails(unit)
        if starts_another and splitter.goes_on_with(unit, sentence[-1]):
            starts_another = has_ended = False
        if starts_another or len(sentence) == MAX_RAW_SENTENCE_UNITS:
            yield sentence
            sentence, has_ended = [], False
        if unit.text in _PARTNERS:
            splitter.note_opening(unit, sentence)
        if not has_ended and not unit.text.isalpha():
            has_ended = splitter.ends(unit, sentence)
        sentence.append(unit)
    if sentence:
        yield sentence


class _Splitter:
    """The quotations and brackets that are open so far in a text. In its methods, `before` is the sentence so far."""

    def __init__(self, text: str, clause_enders: Collection[str]) -> None:
        self._text, self._clause_enders = text, clause_enders
        self._no_end_before = self._end_of_citation = 0
        self._speaker_is_named = False
        self._closing_places: dict[str, int | None] = {}

    def ends(self, unit: Unit, before: list[Unit]) -> bool:
        """Return whether this unit is a mark that ends the sentence."""
        if unit.start < self._no_end_before:
            return False
        if unit.text in _DOTS:
            return bool(before) and self._is_full_stop(unit, before[-1])
        if unit.text == "!" and before and before[-1].text.isascii():  # as in Yahoo!
            return "。" not in self._near(unit)
        return self._is_ender(unit) or bool(_SPEECH_BROKEN_OFF.match(self._text, unit.end - 1))

    def trails(self, unit: Unit) -> bool:
        """Return whether a unit after an end mark, such as a closing quotation mark, belongs to the same sentence."""
        if citation := _CITATION.match(self._text, unit.start):
            self._end_of_citation = citation.end()
        if unit.start < self._end_of_citation:
            return True
        if _QUOTES.get(unit.text) == unit.text:
            return self._closing_places.get(unit.text) == unit.start or self._straight_partner(unit) is None
        if unit.text[0] in "…⋯~～.":
            return not self._text[unit.end : unit.end + 1].isalnum()
        return unit.text in _CLOSERS or self._is_ender(unit) or is_emoji(unit.text)

    def goes_on_with(self, unit: Unit, last: Unit) -> bool:
        """Return whether a unit after an end mark, such as a comma, shows that the sentence has not ended."""
        if _CLAUSE_GOES_ON.match(unit.text):
            return True
        is_after_quotation = last.text in _QUOTES.values() and not self._speaker_is_named
        return is_after_quotation and bool(_QUOTATION_GOES_ON.match(self._text, unit.start))

    def note_opening(self, unit: Unit, before: list[Unit]) -> None:
        """Find where a bracket or quotation closes. If it is part of the sentence, allow no end before then."""
        if _QUOTES.get(unit.text) != unit.text:
            partner = self._next(_PARTNERS[unit.text], unit.end, _NEAR)
        elif self._closing_places.get(unit.text) == unit.start:
            return
        else:
            partner = self._closing_places[unit.text] = self._straight_partner(unit)
        if unit.text in _QUOTES:
            self._speaker_is_named = bool(before) and before[-1].text in "：:"
        if partner is not None and _is_part_of_sentence(unit.text, self._text[unit.end : partner], before):
            self._no_end_before = max(self._no_end_before, partner)

    def _is_ender(self, unit: Unit) -> bool:
        return unit.text[0] in _STOPS or (bool(self._clause_enders) and fold_width(unit.text) in self._clause_enders)

    def _is_full_stop(self, dot: Unit, last: Unit) -> bool:
        is_in_list = _LIST_NUMBER.search(self._text, max(0, last.start - 2), dot.start)
        if is_in_list or _DOT_WITHIN_LATIN.match(self._text, dot.start):
            return False
        is_after_letter = len(last.text) == 1 and last.text.isalpha()
        may_be_in_name = last.text.isascii() or self._text[dot.end : dot.end + 1].isalnum()
        if is_after_letter and may_be_in_name:
            nearby = self._near(dot)
            return "。" not in nearby and len(_HALF_WIDTH_MARK.findall(nearby)) > 1
        return True

    def _near(self, unit: Unit) -> str:
        return self._text[max(0, unit.start - _NEAR) : unit.end + _NEAR]

    def _straight_partner(self, quote: Unit) -> int | None:
        """Return the position of the mark that closes a straight quotation mark, or None if it opens nothing."""
        following = self._text[quote.end : quote.end + 1]
        partner = self._next(quote.text, quote.end, _FAR)
        looks_like_closing = following.isspace() or following in "，。、；！？,;!?"
        if partner is None or looks_like_closing or self._text[partner - 1] in "：:":
            return None
        means_inches = self._text[quote.start - 1 : quote.start].isdigit() and "。" in self._text[quote.end : partner]
        return None if means_inches else partner

    def _next(self, mark: str, start: int, reach: int) -> int | None:
        place = self._text.find(mark, start, start + reach)
        return place if place >= 0 else None


def _is_part_of_sentence(opener: str, inside: str, before: list[Unit]) -> bool:
    """Return whether enclosed text, such as a title, stays in its sentence. Speech and a lone aside have their own."""
    if opener in _TITLES:
        return True
    if opener in _BRACKETS:
        return bool(before) or inside[-1:] not in _STOPS
    is_speech = not before or before[-1].text in _BEFORE_SPEECH
    return not is_speech and len(inside) < _NEAR and "。" not in inside and not inside.endswith(".")
