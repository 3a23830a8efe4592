"""Compute an unknown word's signature, the class by which a `.gr` scores it, as the jar does but without Java."""

import re
from collections.abc import Callable, Container, Iterator
from unicodedata import category

SINGLE_FILE_SCHEME = 5
CHINESE_TAGS = ("NT", "OD", "CD", "NR")
_NUMERAL = re.compile("[０-９一二三四五六七八九十百千万亿]")
_HAN = re.compile("[\u4e00-\u9fa5]+")
_ENGLISH_ENDINGS = ("ed", "ing", "ion", "er", "est", "ly", "ity", "y", "al")


class _WordShape:
    """A word's characters by class: `A`, `a` or `T` (title case), `x` for other letters, `0` for digits, or `.`."""

    def __init__(self, word: str) -> None:
        # Java sees a character beyond the first plane as two that are neither letters nor digits.
        self.text = "".join(character if character <= "\uffff" else "??" for character in word)
        self.classes = "".join(map(_class_of, self.text))
        self.is_capitalised = any(first.isupper() or category(first) == "Lt" for first in self.text[:1])

    def has(self, classes: str) -> bool:
        return any(each in self.classes for each in classes)


def _class_of(character: str) -> str:
    if character.isdecimal():
        return "0"
    if not character.isalpha():
        return "."
    if character.islower():
        return "a"
    return {"Lu": "A", "Lt": "T"}.get(category(character), "x")


def _english_features(word: str, is_first: bool, known: Container[str]) -> Iterator[str]:
    if _HAN.fullmatch(word):  # most words, and they have no features
        return
    shape, lowered = _WordShape(word), word.lower()
    not_lower = sum(map(shape.classes.count, "ATx"))
    if shape.is_capitalised and is_first and not_lower == 1:
        yield "INITC-KNOWNLC" if lowered in known else "INITC"
    elif shape.is_capitalised or (not_lower and shape.classes[0] in "0."):
        yield "CAPS"
    elif shape.has("aT"):
        yield "LC"
    if shape.has("0"):
        yield "NUM"
    if "-" in word:
        yield "DASH"

    is_code = "-" in word or (shape.has("0") and not_lower)
    if lowered.endswith("s") and len(shape.text) >= 3:
        if shape.text.lower()[len(shape.text) - 2] not in "siu":
            yield "s"
    elif len(shape.text) >= 5 and not is_code:
        yield from [ending for ending in _ENGLISH_ENDINGS if lowered.endswith(ending)][:1]


def _general_features(word: str, is_first: bool, known: Container[str]) -> Iterator[str]:
    shape = _WordShape(word)
    if shape.has("aT") and shape.is_capitalised:
        yield "SC" if is_first else "C"
    elif shape.has("aT"):
        yield "L"
    elif shape.is_capitalised:
        yield "AC"
    else:
        yield "U" if shape.has("Ax") else "S"
    if shape.has("0"):
        yield "n" if shape.has("ATax.") else "N"
    yield from (feature for mark, feature in (("-", "H"), (".", "P"), (",", "C")) if mark in word)
    if len(shape.text) > 3 and shape.text[-1].isalpha():
        yield shape.text[-1].lower()[0]


# By the lexicon's `unknownLevel`: 5 under `-treebank SINGLEFILE`, `WSJ` or `BROWN`, and 4 under any other.
SCHEMES: dict[int, Callable[[str, bool, Container[str]], Iterator[str]]] = {4: _general_features, 5: _english_features}


def signature(scheme: int, word: str, is_first: bool, known: Container[str]) -> str:
    """Return an unknown word's class under this scheme, such as `UNK-CAPS-NUM`."""
    return "-".join(["UNK", *SCHEMES[scheme](word, is_first, known)])


def chinese_tag(word: str) -> str | None:
    """Return the tag that the stock flag `-chinese` gives an unknown date, number or foreign name."""
    if word.endswith(("年", "月", "日", "号")):
        return "NT"
    if _NUMERAL.search(word):
        return "OD" if word.startswith("第") else "CD"
    return "NR" if "·" in word else None
