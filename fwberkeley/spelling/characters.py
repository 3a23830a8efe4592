"""Classes of characters."""

import re
import unicodedata
from functools import cache, lru_cache

import opencc
import regex

from fwberkeley.treebank.tree import unescape_word

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
HAN_CHARACTER = re.compile(f"[{HAN}]")
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]")
# Joiners, soft hyphens, marks of direction and the like.
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}]+")


def has_chinese(text: str) -> bool:
    return bool(HAN_CHARACTER.search(text))


def is_emoji(word: str) -> bool:
    return bool(_EMOJI.match(word))


def is_invisible(text: str) -> bool:
    return bool(_INVISIBLE.fullmatch(text))


_MARKS = str.maketrans("。“”‘’〝〞", ".「」『』「」")
# Text from a PDF often has radicals in place of characters. NFKC mends all but these.
_RADICALS = str.maketrans(
    "⺠⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻨⻩⻬⻮⻰⻳", "民西见角贝车長长门青韦页风飞食马骨鬼鱼鸟麦黄齐齿龙龟"
)
# OpenCC leaves these alone, since each script has both, but writers of the two use them for the same word.
_VARIANTS = str.maketrans("著妳牠衹麽幺", "着你它只么么")


@lru_cache(maxsize=1 << 16)
def fold_width(word: str) -> str:
    return unicodedata.normalize("NFKC", unescape_word(word)).translate(_MARKS).translate(_RADICALS)


@lru_cache(maxsize=1 << 13)
def fold(word: str) -> str:
    """The same for a word in traditional and in simplified script, and for full-width and ASCII characters."""
    return "".join(map(_simplified_character, fold_width(word)))


def simplified(text: str) -> str:
    """As a writer of simplified script would spell it, which for a few characters depends on their word."""
    return _converter("tw2s").convert(text).replace("幺", "么")


@cache
def _simplified_character(character: str) -> str:
    if not has_chinese(character):
        return character
    return _converter("t2s").convert(character).translate(_VARIANTS)


@cache
def _converter(name: str) -> opencc.OpenCC:
    return opencc.OpenCC(name)
