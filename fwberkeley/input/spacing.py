"""Measure what the spaces in Chinese text mean, by comparing them with where a dictionary would cut.

The dictionary is jieba's, so that the answer is the same with or without a segmenter. The model's own words overrule
it, since treebanks differ in how finely they cut.
"""

import re
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import accumulate
from statistics import fmean

from fwberkeley.input.formats import Format
from fwberkeley.segmenting.dictionary import jieba
from fwberkeley.spelling.characters import HAN, has_chinese, simplified

_CHINESE_RUN = re.compile(f"[{HAN}]+")
_GLUED_MARK = re.compile(r"\w[”」』》）]?[，。！？；：、]|[，。！？；]\w|[^\x00-\x7f](?:[,!?]|\.$)")
_FREE_MARK = re.compile(r"\s[，。！？；,.!?](?!\S)")
# Raw text, too, has spaces around Latin words and numbers, so those say nothing.
_TELLING_SPACE = re.compile(r"[^\sA-Za-z0-9]\s+(?=[^\sA-Za-z0-9])")
_LONGEST_MEASURED_TOKEN = 40
# Treebanks disagree on whether these start or end a word, as in 不是 and 我们.
_FUNCTION_CHARACTERS = frozenset("不一这那我你他她们的了是有在很也都就没个好看")


def spacing_of(texts: Sequence[str], words: Container[str]) -> Format | None:
    """Return whether the texts are words, raw text or spaced characters, or None if they do not show it."""
    chinese = list(filter(has_chinese, texts))
    if _breaks_words(chinese):
        return Format.CHARACTERS
    shares = [share for text in chinese if (share := _share_uncut(text, words)) is not None]
    if not shares:
        return Format.RAW if any(text.strip() not in words and " " not in text.strip() for text in chinese) else None
    return Format.RAW if fmean(shares) > 1 / 3 else Format.WORDS


def spacing_of_line(text: str, usual: Format, words: Container[str]) -> Format:
    """Return the usual spacing of a line's input, unless the line clearly has another."""
    has_short_tokens = len(text) <= 4 * (len(text.split()) - 1)
    if usual == Format.RAW and has_short_tokens and _share_uncut(text, words) == 0:
        return Format.CHARACTERS if _breaks_words([text]) else Format.WORDS
    if usual == Format.WORDS and not has_short_tokens and (_share_uncut(text, words) or 0) > 2 / 3:
        return Format.RAW
    return usual


def runs_on(token: str, words: Container[str]) -> bool:
    """Tell whether the token is plainly more than one word. A long name may have one cut in it, but seldom two."""
    return not token.isascii() and token not in words and _cuts_in(token) >= 2


def is_text(cell: str, words: Container[str]) -> bool:
    """Tell whether a table's cell has several words, segmented or not."""
    return " " in cell.strip() or runs_on(cell, words)


def _share_uncut(text: str, words: Container[str]) -> float | None:
    """Return missing / (missing + typed), where those count the cuts that a line lacks and has, or None if both are 0.

    A cut before a comma or a full stop is the surest, and counts twice.
    """
    typed = len(_TELLING_SPACE.findall(text)) + len(_FREE_MARK.findall(text))
    unknown = [token for token in text.split() if not token.isascii() and token not in words]
    # A few unknown names do not count, which mostly spares segmented text the loading of the dictionary.
    missing = sum(map(_cuts_in, unknown)) if 4 * sum(map(len, unknown)) > typed else 0
    return missing / (missing + typed) if missing or typed else None


@lru_cache(maxsize=1 << 12)
def _cuts_in(token: str) -> int:
    """Count the cuts that a token lacks. Those of a long one are scaled up from its opening."""
    opening = token[:_LONGEST_MEASURED_TOKEN]
    cuts = 0
    for run in map(simplified, _CHINESE_RUN.findall(opening)):
        # Pieces that jieba only guesses at are mostly parts of one name.
        cuts += max(0, sum(map(jieba().has_word, jieba().cut(run))) - 1)
    return (cuts + 2 * len(_GLUED_MARK.findall(opening))) * len(token) // len(opening)


def _breaks_words(texts: Sequence[str]) -> bool:
    """Tell whether spaces break up many of the dictionary's words in the texts, or two and leave none whole."""
    lengths = [len(run) for text in texts for run in _CHINESE_RUN.findall(text)]
    if 2 * lengths.count(1) <= len(lengths):  # only for speed: with so few lone characters, few words are broken
        return False
    broken, whole = set(), set()
    for tokens in (simplified(text).split() for text in texts):
        spaces = set(accumulate(map(len, tokens)))
        for word, start, end in jieba().tokenize("".join(tokens), hmm=False):
            inner_places = range(start + 1, end)
            if inner_places and spaces.isdisjoint(inner_places) and has_chinese(word):
                whole.add(word)
            elif inner_places and spaces.issuperset(inner_places) and _FUNCTION_CHARACTERS.isdisjoint(word):
                broken.add(word)
    return len(broken) >= (3 + len(whole) / 2 if whole else 2)
