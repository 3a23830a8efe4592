"""Recognise the faces that people type: `[开心]` as Weibo and WeChat write one, and kaomoji such as `\\(^o^)/`."""

from functools import cache

import regex

from fwberkeley.treebank.tree import unescape_word

# A number in square brackets is a citation, and three capitals are an abbreviation.
_NAMED = r"\[(?:\p{Han}{1,5}|(?![A-Z]{3}|\p{Han}+\])[\p{Han}A-Za-z]{2,10})\]"
_FEATURE = "[＾^_＿￣▽∀∩≧≦ω╯╰⊙°゜ﾟ・･•´｀`Дд□◕●﹏◡∇｡╥ಥ]"
_EYE = r"[\-=＾^>＞<＜→←⊙╥]"
_BARE_FACE = rf"{_EYE}[_＿﹏]{{1,4}}{_EYE}|\^[.oO0ω\-]?\^"
_ARM = r"[\\/＼／╮╭╰╯ヽヾノﾉ┐┌┑┍~oOσφψ٩۶づっ︵┻━]"
_IN_A_FACE = r"(?![A-Za-z\d]{2})[[^\s()（）\p{Han}]皿益]"
# Two features, or a mouth between equal eyes, tell a face from a formula such as (x^2).
_SHOWS_A_FACE = rf"(?:[^()（）]{{0,8}}?{_FEATURE}){{2}}|{_BARE_FACE}|(?P<eye>.)[_＿﹏▽ω皿益□](?P=eye)"
_KAOMOJI = rf"{_ARM}{{0,3}}[(（](?={_SHOWS_A_FACE})(?:{_IN_A_FACE}){{3,14}}[)）](?:{_ARM}(?![A-Za-z/])){{0,6}}"
EMOTICON = f"{_NAMED}|{_KAOMOJI}|{_BARE_FACE}"


def is_emoticon(word: str) -> bool:
    return len(word) > 1 and not word.isalnum() and bool(_pattern().fullmatch(unescape_word(word)))


@cache
def _pattern() -> regex.Pattern[str]:
    return regex.compile(EMOTICON, regex.VERSION1)
