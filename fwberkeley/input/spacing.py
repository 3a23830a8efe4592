"""Measure what the spaces in Chinese text mean, by comparing them with where a dictionary would cut.

The dictionary is jieba's, so that the answer is the same with or without a segmenter. The model's own words overrule
it, since treebanks differ in how finely they cut.
"""

import re
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import accumulate

from fwberkeley.input.formats import Format
from fwberkeley.segmenting.segmenter import jieba
from fwberkeley.spelling.characters import HAN, has_chinese, simplified

_CHINESE_RUN = re.compile(f"[{HAN}]+")
_GLUED_MARK = re.compile(r"\w[”」』》）]?[，。！？；：、]|[，。！？；]\w|[^\x00-\x7f](?:[,!?]|\.$)")
_FREE_MARK = re.compile(r"\s[，。！？；,.!?](?!\S)")
# Raw text, too, has spaces around Latin words and numbers, so those say nothing.
_TELLING_SPACE = re.compile(r"[^\sA-Za-z0-9]\s+(?=[^\sA-Za-z0-9])")
_LONGEST_MEASURED_TOKEN = 40


def spacing_of(texts: Sequence[str], words: Container[str]) -> Format | None:
    """Return whether most of the texts are words, raw text or spaced characters, or None if they have no Chinese."""
    chinese = list(filter(has_chinese, texts))
    if not chinese:
        return None
    if _breaks_words(chinese, words):
        return Format.CHARACTERS
    raw = segmented = 0
    for text in chinese:
        tokens, spaces = text.split(), _typed_cuts(text)
        if _lacks_cuts(tokens, spaces // 2 + 1 if len(tokens) > 1 else 0, words):
            raw += 1
        elif spaces:
            segmented += 1
    return Format.RAW if raw > segmented else Format.WORDS


def spacing_of_line(text: str, usual: Format, words: Container[str]) -> Format:
    """Return the usual spacing of a line's input, unless the line clearly has another."""
    tokens = text.split()
    has_short_tokens = len(text) <= 4 * (len(tokens) - 1)
    if usual == Format.RAW and has_short_tokens:
        return spacing_of([text], words) or usual
    if usual == Format.WORDS and not has_short_tokens:
        return Format.RAW if _lacks_cuts(tokens, 2 * _typed_cuts(text) + 1, words) else usual
    return usual


def runs_on(token: str, words: Container[str]) -> bool:
    """Tell whether the token is plainly more than one word. A long name may have one cut in it, but seldom two."""
    return _lacks_cuts([token], 2, words)


def is_text(cell: str, words: Container[str]) -> bool:
    """Tell whether a table's cell has several words, segmented or not."""
    return " " in cell.strip() or runs_on(cell, words)


def is_word(text: str) -> bool:
    """Tell whether the dictionary has the text as one word."""
    return bool(jieba().has_word(simplified(text)))


def _typed_cuts(text: str) -> int:
    """Count the spaces that part Chinese. One before a comma or a full stop is the surest, and counts twice."""
    return len(_TELLING_SPACE.findall(text)) + len(_FREE_MARK.findall(text))


def _lacks_cuts(tokens: list[str], least: float, words: Container[str]) -> bool:
    """Tell whether the model lacks some Chinese tokens, and the dictionary would cut those at least `least` times."""
    unknown = [token for token in tokens if not token.isascii() and token not in words]
    # Comparing lengths first mostly spares segmented text the loading of the dictionary.
    return bool(unknown) and sum(map(len, unknown)) >= least and sum(map(_cuts_in, unknown)) >= least


@lru_cache(maxsize=1 << 12)
def _cuts_in(token: str) -> int:
    """Count the cuts that a token lacks. One before a comma or a full stop is certain, and counts twice."""
    opening = token[:_LONGEST_MEASURED_TOKEN]
    cuts = 0
    for run in map(simplified, _CHINESE_RUN.findall(opening)):
        # Pieces that jieba only guesses at are mostly parts of one name.
        cuts += max(0, sum(map(jieba().has_word, jieba().cut(run))) - 1)
    return (cuts + 2 * len(_GLUED_MARK.findall(opening))) * len(token) // len(opening)


def _breaks_words(texts: Sequence[str], words: Container[str]) -> bool:
    """Tell whether spaces break up a third or more of the dictionary's words in the texts, and at least two."""
    lengths = [len(run) for text in texts for run in _CHINESE_RUN.findall(text)]
    if 2 * lengths.count(1) <= len(lengths):  # only for speed: with so few lone characters, few words are broken
        return False
    broken: dict[str, float] = {}
    whole: set[str] = set()
    for tokens in map(str.split, texts):
        text, spaces = "".join(tokens), set(accumulate(map(len, tokens)))
        for _, start, end in jieba().tokenize(simplified(text), hmm=False):
            word, is_spaced = text[start:end], [place in spaces for place in range(start + 1, end)]
            is_two_words_to_model = len(word) == 2 and word not in words and all(half in words for half in word)
            if is_spaced and not any(is_spaced):
                whole.add(word)
            elif is_spaced and all(is_spaced) and word.isalnum():
                broken[word] = 0.5 if is_two_words_to_model else len(word) // 2
    return sum(broken.values()) >= (3 + len(whole) / 2 if whole else 2)
