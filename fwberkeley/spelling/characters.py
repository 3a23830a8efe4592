"""Classify characters, and fold a word so that its width and its script make no difference."""

import re
import unicodedata
from functools import cache, lru_cache

import opencc
import regex

from fwberkeley.treebank.tree import unescape_word

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
HAN_CHARACTER = re.compile(f"[{HAN}]")
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]")
_PRIVATE_USE = regex.compile(r"\p{Co}+")
# Joiners, soft hyphens, marks of direction and the like.
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}]+")
_MARKS = str.maketrans("。“”‘’〝〞", ".「」『』「」")
# Text from a PDF often has radicals in place of characters. NFKC mends all but these.
_RADICALS = str.maketrans(
    "⺠⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻨⻩⻬⻮⻰⻳", "民西见角贝车長长门青韦页风飞食马骨鬼鱼鸟麦黄齐齿龙龟"
)
# OpenCC leaves these alone, since each script has both, but writers of the two use them for the same word.
_VARIANTS = str.maketrans("著妳牠衹麽幺", "着你它只么么")

_converter = cache(opencc.OpenCC)


def has_chinese(text: str) -> bool:
    return bool(HAN_CHARACTER.search(text))


def is_emoji(word: str) -> bool:
    return bool(_EMOJI.match(word))


def is_private_use(word: str) -> bool:
    """Return whether the word has only characters to which Unicode gives no meaning."""
    return bool(_PRIVATE_USE.fullmatch(word))


def is_invisible(text: str) -> bool:
    return bool(_INVISIBLE.fullmatch(text))


@lru_cache(maxsize=1 << 16)
def fold_width(word: str) -> str:
    """Return the word in NFKC, with brackets unescaped and one form for full stops, quotation marks and radicals."""
    return unicodedata.normalize("NFKC", unescape_word(word)).translate(_MARKS).translate(_RADICALS)


class _FoldingTable(dict[int, str]):
    """A table for `str.translate` that folds each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        plain = fold_width(chr(code))
        folded = (_converter("t2s").convert(each) if has_chinese(each) else each for each in plain)
        return self.setdefault(code, "".join(folded).translate(_VARIANTS))


_FOLDED = _FoldingTable()


@lru_cache(maxsize=1 << 13)
def fold(word: str) -> str:
    """Return a form of the word that is the same in either script, and in full-width and ASCII characters."""
    # NFC joins a letter to its combining accent, which a table of single characters cannot.
    return unicodedata.normalize("NFC", unescape_word(word).translate(_FOLDED))


def simplified(text: str) -> str:
    """Convert text to simplified script. Unlike `fold`, this chooses some characters by the word that they are in.

    Every 著 stays. OpenCC would turn it into 着 in all but the few words that it lists, in traditional script only.
    """
    converted = _converter("tw2s").convert(text).replace("幺", "么")
    return "".join([old if old == "著" else new for old, new in zip(text, converted)]) if "著" in text else converted
