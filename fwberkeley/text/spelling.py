"""Treat the full-width and ASCII forms of a character alike, since treebanks and running text differ in this."""

import unicodedata
from functools import lru_cache

from fwberkeley.treebank.tree import unescape_word

_MARKS = str.maketrans("。“”‘’", ".「」『』")


@lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    return unicodedata.normalize("NFKC", unescape_word(word)).translate(_MARKS)
