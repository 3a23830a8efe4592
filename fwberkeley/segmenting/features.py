"""What the segmenter's CRF sees of each unit. It is the same in either script, and in either width."""

import re
import unicodedata
from collections.abc import Callable, Container, Sequence
from functools import cache
from typing import TYPE_CHECKING

from fwberkeley.learning.crfsuite import Features
from fwberkeley.spelling.characters import has_chinese
from fwberkeley.spelling.folding import fold, simplified

if TYPE_CHECKING:
    import rjieba

_NUMBER = re.compile(r"\d+")
_LONGEST_LISTED_WORD, _LONGEST_JIEBA_WORD = 5, 4


def key_of(text: str) -> str:
    return zeroed(fold(text))


def zeroed(text: str) -> str:
    return _NUMBER.sub("0", text)


def features_of(units: Sequence[str], keys: Sequence[str], listed: Container[str]) -> Features:
    """`listed` has the keys of the treebank's words.

    Jieba's dictionary knows far more words than a treebank. The CRF learns where their conventions differ.
    """
    features = _neighbours(keys)
    _mark_words(features, "listed", keys, listed.__contains__, _LONGEST_LISTED_WORD)
    # One character for each unit, so that places stay the same.
    text = simplified(
        "".join(unit if has_chinese(unit) and len(unit) == 1 else key[0] for unit, key in zip(units, keys))
    )
    _mark_words(features, "jieba", text, _jieba().has_word, _LONGEST_JIEBA_WORD)
    _mark_cut(features, "cut", _jieba().tag(text, hmm=False), keys)
    _mark_cut(features, "guess", _jieba().tag(text, hmm=True), keys)
    return features


def _neighbours(keys: Sequence[str]) -> Features:
    padded = ["^", "^", *keys, "$", "$"]
    classes = [unicodedata.category(key[:1] or " ") + "n" * key.isnumeric() for key in padded]
    features = []
    for position in range(len(keys)):
        c = padded[position : position + 5]
        features.append(
            [
                *(f"c{offset}={c[offset]}" for offset in range(5)),
                *(f"cc{offset}={c[offset]}{c[offset + 1]}" for offset in range(4)),
                f"around={c[1]}{c[3]}",
                f"classes={''.join(classes[position + 1 : position + 4])}",
                f"doubled={c[1] == c[2]}{c[0] == c[2]}",
            ]
        )
    return features


def _mark_words(
    features: Features, name: str, keys: Sequence[str], is_word: Callable[[str], bool], longest: int
) -> None:
    """Each unit's place in each word that could be there."""
    for start in range(len(keys)):
        for end in range(start + 2, min(start + longest, len(keys)) + 1):
            if is_word("".join(keys[start:end])):
                for position in range(start, end):
                    features[position].append(f"{name}={position - start}/{end - start}")


def _mark_cut(features: Features, name: str, tagged: list[tuple[str, str]], keys: Sequence[str]) -> None:
    """Each unit's place in its word of one segmentation."""
    places = [
        (f"{name}={min(offset, 4)}/{min(len(word) - offset, 5)}", tag)
        for word, tag in tagged
        for offset in range(len(word))
    ]
    for own, key, (place, tag) in zip(features, keys, places):
        own += [place, place + tag, place + key]


@cache
def _jieba() -> "rjieba.Jieba":
    import rjieba

    return rjieba.Jieba()  # its shared one may hold a user's own words
