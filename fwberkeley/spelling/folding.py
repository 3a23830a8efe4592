"""What stays of a word when its width, and then its script, is set aside."""

import unicodedata
from functools import cache, lru_cache

import opencc

from fwberkeley.spelling.characters import has_chinese
from fwberkeley.treebank.tree import unescape_word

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
