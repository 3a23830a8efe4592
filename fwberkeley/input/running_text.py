"""Tell unsegmented text from words. Its spaces, if any, stand around Latin words and numbers, or in place of commas."""

import re
from functools import cache
from itertools import pairwise

from fwberkeley.input.formats import Expectations, Format, Look
from fwberkeley.spelling.characters import HAN, HAN_CHARACTER
from fwberkeley.treebank.tagsets import is_all_punctuation

CLAUSE_MARKS = frozenset("，。！？；,.!?")
_GLUED_MARK = re.compile(rf"[{HAN}][”」』》）]?(?:[，。！？；：、,!?]|\.$)|[，。！？；][{HAN}]")
# These are common in sentences, and rare within long names and terms.
_GRAMMAR = re.compile("[我你妳他她][們们]?|[很的了是在嗎吗呢吧這这]")
# It opens with a pronoun, or ends in a particle.
_SHORT_CLAUSE = re.compile(rf"[我你妳他她](?![們们的國国人])[{HAN}]|[{HAN}]{{2}}[了嗎吗吧呢啊]$")
# In Chinese characters: few words are as long as the first, hardly any as the second, and none as the third.
_LONG, _VERY_LONG, _TOO_LONG = 4, 8, 12


def running_text(tokens: list[str], model: Expectations) -> Look | None:
    running_on = [_length(token) for token in tokens if runs_on(token, model)]
    # Most segmented lines have no such token, and need no counting.
    if running_on and 2 * sum(running_on) > sum(map(_length, tokens)):
        # Some treebanks keep a whole title as one word, but then its quotation marks stand free.
        return Look(Format.RAW, is_sure=max(running_on) >= _LONG and not any(map(is_all_punctuation, tokens)))
    unknown = [token for token in tokens if token not in model.words]
    if not unknown or _is_segmented(tokens):
        return None
    longest = max(unknown, key=_length)
    length = _length(longest)
    if length >= _VERY_LONG and _is_several_words(longest, model):
        return Look(Format.RAW, is_sure=not any(map(is_all_punctuation, tokens)))
    is_short_sentence = len(tokens) == 1 and length == 3 and _is_several_words(longest, model)
    if length >= _LONG or is_short_sentence or any(map(_SHORT_CLAUSE.match, unknown)):
        return Look(Format.RAW, is_sure=False)
    return None


def runs_on(token: str, model: Expectations) -> bool:
    """Whether it is plainly more than one word."""
    if token in model.words:
        return False
    length = _length(token)
    if length >= _TOO_LONG or _GLUED_MARK.search(token):
        return True
    signs = len(_GRAMMAR.findall(token))
    return (length > _LONG and signs > 0) or (length > 2 and signs > 1 and len(set(token)) > 2)


def _is_segmented(tokens: list[str]) -> bool:
    """A mark stands free, or spaces part Chinese tokens that are mostly short enough for words."""
    lengths = [length for length in map(_length, tokens) if length]
    if sum(lengths) >= (_VERY_LONG - 1) * len(lengths):
        return False
    has_free_mark = len(tokens) > 1 and not CLAUSE_MARKS.isdisjoint(tokens)
    return has_free_mark or any(
        HAN_CHARACTER.match(left[-1]) and HAN_CHARACTER.match(right) for left, right in pairwise(tokens)
    )


def _length(token: str) -> int:
    return len(HAN_CHARACTER.findall(token))


def _is_several_words(token: str, model: Expectations) -> bool:
    """Whether its Chinese characters are three or more of the model's words in a row."""
    text = "".join(HAN_CHARACTER.findall(token))

    @cache
    def fewest_words(start: int) -> float:
        if start == len(text):
            return 0
        ends = (end for end in range(start + 1, len(text) + 1) if text[start:end] in model.words)
        return min((1 + fewest_words(end) for end in ends), default=float("inf"))

    return len(text) < _TOO_LONG and 3 <= fewest_words(0) < float("inf")
