"""Sentences as the segmenter learns from them: units, each with its place in its word."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

from fwberkeley.segmenting.splitting import units_of
from fwberkeley.spelling.characters import fold
from fwberkeley.treebank.tree import unescape_word

Sentences = Sequence[Sequence[str]]
PLACES = "BSME"
"""A unit begins a word, is a single one, or is in the middle or at the end of one. The first two start a word."""
NUMBER = re.compile(r"\d+")


@lru_cache(maxsize=1 << 13)
def key_of(text: str) -> str:
    """Return the form in which a segmenter sees a unit or a word: folded, and with 0 for each run of digits."""
    return NUMBER.sub("0", fold(text))


class Example(NamedTuple):
    """The units of a sentence, and a letter of `PLACES` for each."""

    units: list[str]
    places: str

    @classmethod
    def of(cls, words: Sequence[str]) -> Self:
        pieces = [own for own in map(_units_in, words) if own]
        places = ("S" if len(own) == 1 else "B" + "M" * (len(own) - 2) + "E" for own in pieces)
        return cls([unit for own in pieces for unit in own], "".join(places))


@lru_cache(maxsize=1 << 16)
def _units_in(word: str) -> tuple[str, ...]:
    return tuple(unit.text for unit in units_of(unescape_word(word)))
