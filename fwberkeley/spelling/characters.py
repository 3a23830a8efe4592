"""Classes of characters."""

import re

import regex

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
