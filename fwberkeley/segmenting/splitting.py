"""Cut running text into units, the smallest pieces of a word, and those into sentences by the rules of docs/text.md.

Every decision looks only a fixed way ahead, so a novel on one line takes linear time.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

import regex

from fwberkeley.spelling.characters import HAN, fold_width, is_emoji, is_invisible, is_private_use
from fwberkeley.spelling.emoticons import EMOTICON, is_emoticon
from fwberkeley.support.limits import MAX_RAW_SENTENCE_UNITS

_LETTER, _LETTER_OR_DIGIT = r"[\p{L}--\p{Han}]", r"[[\p{L}\p{M}\d\u00ad]--\p{Han}]"
_JOINER = r"(?:[-'’&_@]|\.(?=[a-z\d])|[.*](?=[A-Z]{2})|．(?=[ａ-ｚ]))"
_TO_A_DOT = r"[^。]{0,100}?\p{Han}\.(?![A-Za-z])"
_NUMERAL = "[零〇一二三四五六七八九十]"
_IN_A_NAME = r"[[\p{L}\p{M}\p{Co}\d_\-·]--\p{Han}]"
# Each of these is a word by itself.
_WORDS = {
    "emoticon": EMOTICON,
    "the domain of an address in Chinese": r"@[a-z\d\-]++(?:\.[a-z]{2,}+)++",
    # A name is at most as wide as 15 Chinese characters. In a longer run of letters, its end cannot be told.
    "@name": rf"(?!(?<=\d)@\d)[@＠](?>\p{{Han}}|{_IN_A_NAME}{{1,2}}){{1,15}}+(?![\p{{L}}\d])",
    # After a letter, it may be a rare character of a name.
    "private-use bullet": r"(?<!\S)\p{Co}++",
}
_PATTERNS = {
    "Chinese decimal": f"{_NUMERAL}[．‧]{_NUMERAL}",
    "Chinese character or common mark": r"([\p{Han}，、；：“”《》]|。(?![。｡]))(?![\p{M}\p{Cf}])",
    "whole word": f"(?P<word>{'|'.join(_WORDS.values())})",
    "U.S.A.": r"(?:\p{Latin}\.){2,8}(?!\p{Ll})",
    "abbreviation": r"(?:Mrs?|Ms|Dr|Prof|Col|Gen|St|Jr|Inc|Ltd|Co|vs|etc|al)\.(?![a-z])|Ph\.D\.?",
    "initial": r"\p{Lu}\.(?= \p{Latin})",
    "C++": r"[A-Z](?:\+\+|#)(?!\p{Latin})",
    "word": rf"{_LETTER}{_LETTER_OR_DIGIT}*+(?:{_JOINER}{_LETTER_OR_DIGIT}++){{0,20}}",
    # The dot is a full stop if a later one is too, and after a numeral it numbers an item.
    ".NET, .txt": rf"\.(?<![\p{{Latin}}\d]\.|{_NUMERAL}\.)"
    rf"(?:N(?:ET|et)(?![A-Za-z\d])|(?:[A-Z]{{2}}|[a-z])[A-Za-z\d]*+(?!{_TO_A_DOT}))",
    "*ST, $AAPL": r"[*＊$](?<![\p{Latin}\d*].)\p{Lu}{2,5}+(?![\p{Latin}*])",
    "0w-20, 51T6": r"\d{1,4}\p{Latin}{1,3}(?:-|(?=\d))[\p{Latin}\d]++(?![.:]\d)",
    "600832.SS": r"\d{4,6}\.[A-Z]{2}(?!\p{Latin})",
    "date": r"\d{4}[-/]\d\d?[-/]\d\d?",
    "time": r"\d\d?(?::\d\d){1,2}(?!\d)",
    "5G": r"\d[A-Z](?!\p{Latin})",
    "number": r"\d++(?:[.．]\d++|,\d{3}(?!\d)){0,20}\p{M}*",
    "run of marks": r"[!?！？]++|[.．]++|[。｡]++|//++|…++|⋯++|—++|─++|-++|''(?!')|``",
    "private-use characters": r"\p{Co}++",
    "flag": r"\p{Regional_Indicator}{2}",
    "any other grapheme": r"(?!\s)\X",
}
_UNIT = regex.compile("|".join(_PATTERNS.values()), regex.VERSION1)
# Chinese has no spaces to end a link, so links are looked for within each stretch of ASCII or its full-width forms.
# Those that are also Chinese punctuation count only where a link needs them.
_IN_A_LINK = "[!-~０-９Ａ-Ｚａ-ｚ．／＠＿－＝＆％]"
_ASCII_STRETCH = re.compile(f"{_IN_A_LINK}(?:{_IN_A_LINK}|：(?=[/／])|？(?=[ａ-ｚ]+＝)){{5,2000}}")
_TO_ASCII = {wide: wide - 0xFEE0 for wide in range(ord("！"), ord("～") + 1)}
_SIGN_OF_A_LINK = regex.compile(r"://|@|\.[a-z]{2}")
_FORMATTING = regex.compile(r"\p{Cf}")


class Unit(NamedTuple):
    """A character as a reader sees it, a Latin word, a number, a run of one mark, or a whole word.

    A link, an @name and an emoticon are whole words, which nothing may join.
    """

    text: str
    start: int
    end: int
    is_word: bool = False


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
        if found.lastindex == 1:  # the commonest kind, which needs no cleaning
            yield Unit(unit, *found.span())
        elif not is_invisible(unit):
            visible = unit if is_emoji(unit) else _FORMATTING.sub("", unit)  # an emoji needs its joiners
            yield Unit(visible, found.start(), found.end(), is_word=found["word"] is not None)


def _links(text: str) -> Iterator[Unit]:
    for stretch in _ASCII_STRETCH.finditer(text):
        narrow = stretch[0].translate(_TO_ASCII)
        if _SIGN_OF_A_LINK.search(narrow):
            for link in _link_finder().match(narrow) or []:
                start, end = stretch.start() + link.index, stretch.start() + link.last_index
                yield Unit(text[start:end], start, end, is_word=True)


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
_ELLIPSIS = re.compile("[…⋯~～.．]|[。｡]{3}")  # two full stops are mostly a slip of the finger
_TOPIC = re.compile("[#＃][^#＃。\\s][^#＃。]{0,40}[#＃]")
# In characters: how far off the partner of a bracket, and of a quotation mark, is looked for.
_NEAR, _FAR = 100, 1000

_BEFORE_SPEECH = "：:，,說说道問问曰"
_NUMBER = "(?:[0-9]{1,2}|[一二三四五六七八九十]{1,3}|[A-Za-z]|[IVX]{2,4})"
_LIST_NUMBER = re.compile(rf"(?:^\s*[0-9.]+|(?:^|[\s：:；;，。！？]){_NUMBER})$")
_DOT_WITHIN_LATIN = re.compile(r"(?<=[A-Za-z0-9])\.(?:[A-Za-z]| ?[a-z0-9(])")
# `regex` compiles a class as large as HAN much faster than `re` does.
_HALF_WIDTH_MARK = regex.compile(f"[{HAN}][{_DOTS},!?]")
_CITATION = re.compile(rf"\[[^]]{{0,8}}[0-9]\]|[⁰¹²³⁴-⁹]+|[（(](?!{_NUMBER}[）)])[^{_STOPS}（(）)]{{1,30}}[）)]")
_SPEECH_BROKEN_OFF = re.compile(r"[…⋯.．。—][”」』]\s*[“「『]")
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
        if not unit.text.isalpha():
            if unit.text in _PARTNERS:
                splitter.note_opening(unit, sentence)
            elif unit.text in "#＃":
                splitter.note_topic(unit)
            has_ended = has_ended or splitter.ends(unit, sentence)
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
        if _ELLIPSIS.match(unit.text) and not unit.text[-1].isalnum():
            return not self._text[unit.end : unit.end + 1].isalnum()
        return unit.text in _CLOSERS or self._is_ender(unit) or _is_picture(unit)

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

    def note_topic(self, unit: Unit) -> None:
        """Allow no end within a post's #topic#, which is a title."""
        if unit.start >= self._no_end_before and (topic := _TOPIC.match(self._text, unit.start)):
            self._no_end_before = topic.end()

    def _is_ender(self, unit: Unit) -> bool:
        if unit.text[0] in _STOPS:
            return not _ELLIPSIS.match(unit.text)
        return bool(self._clause_enders) and fold_width(unit.text) in self._clause_enders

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


def _is_picture(unit: Unit) -> bool:
    """Return whether a unit after an end mark is an emoji or the like. Old phones had theirs in private use."""
    return is_emoji(unit.text) or is_private_use(unit.text) or (unit.is_word and is_emoticon(unit.text))


def _is_part_of_sentence(opener: str, inside: str, before: list[Unit]) -> bool:
    """Return whether enclosed text, such as a title, stays in its sentence. Speech and a lone aside have their own."""
    if opener in _TITLES:
        return True
    if opener in _BRACKETS:
        return bool(before) or inside[-1:] not in _STOPS
    is_speech = not before or before[-1].text in _BEFORE_SPEECH
    return not is_speech and len(inside) < _NEAR and "。" not in inside and not inside.endswith(".")
