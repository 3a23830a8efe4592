"""What one line looks like, with the model's tags and words as evidence."""

import re
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from fwberkeley.text.formats import Expectations, Format
from fwberkeley.text.tokens import MARK, has_delimiters, has_free_delimiters, is_placeholder, listed_tokens, split_tags
from fwberkeley.treebank.tagsets import CTB_TAGS, UNIVERSAL_TAGS

_HAN_RANGES = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_HAN = re.compile(f"[{_HAN_RANGES}]")
_CLAUSE_MARKS = frozenset("，。！？；,.!?")
_GLUED_MARK = re.compile(rf"[{_HAN_RANGES}][”」』》）]?(?:[，。！？；：、,!?]|\.$)|[，。！？；][{_HAN_RANGES}]")
_LATIN_TAG = re.compile(r"[A-Za-z][A-Za-z0-9_$,+\[\]-]*")
_TREE = re.compile(
    r"""\s*(?:<[^<>]*>\s*)*(?:
        \(\s*[!-'*-~]*\s*\([!-'*-~]+\s        # a node within a node
      | \(\s*(?:\(\s*)?[A-Z][^\s()]*\s*\(\s*[A-Z]
      | (?:\(\s*)?\([A-Z][^\s()]*\s*$         # a node that goes on in the next line
      | \(\(\)\)\s*$
    ) | \s*<(?:\?xml|DOC\b|S\ ID=)""",
    re.VERBOSE,
)
_CONLL_ROW = re.compile(r"\d+(?:\t[^\t]+){6}")
# In Chinese characters: few words are as long as the first, and none is as long as the second.
_LONG_WORD, _TOO_LONG_FOR_A_WORD = 4, 12


class Look(NamedTuple):
    """A look that is not sure could also be that of ordinary words."""

    format: Format
    is_sure: bool = True


def look_of(text: str, model: Expectations) -> Look | None:
    """None for a blank line, or for one word, which could stand in any format."""
    if _TREE.match(text):
        return Look(Format.TREES)
    if _CONLL_ROW.match(text) and ("\t_" in text or any(is_known_tag(cell, model) for cell in text.split("\t"))):
        return Look(Format.CONLL)
    if listed_tokens(text) is not None:
        return Look(Format.DELIMITED)
    tokens = [token for token in MARK.sub(" ", text).split() if not is_placeholder(token)]
    if not tokens:
        return None
    if look := _tagged(tokens, model) or _delimited(tokens) or _running_text(tokens, model):
        return look
    return Look(Format.WORDS) if len(tokens) > 1 else None


def is_known_tag(text: str, model: Expectations) -> bool:
    return text in model.tags or text in CTB_TAGS or text in UNIVERSAL_TAGS


def could_be_tag(text: str, model: Expectations) -> bool:
    return text in model.tags or text == "_" or bool(_LATIN_TAG.fullmatch(text))


def _tagged(tokens: list[str], model: Expectations) -> Look | None:
    pairs = [(word, tag) for word, tag in split_tags(tokens) if tag and could_be_tag(tag, model)]
    # One letter after a slash is often a unit, as in km/h or 米/m.
    known = [word for word, tag in pairs if is_known_tag(tag, model) or (len(tag) > 1 and tag.upper() in model.tags)]
    has_a_sure_tag = any(_HAN.search(word) and len(tag) > 1 and tag in model.tags for word, tag in pairs)
    if has_a_sure_tag or 2 * len(known) > len(tokens) or len(pairs) == len(tokens) > 2:
        return Look(Format.TAGGED)
    chinese = [word for word, _ in pairs if not word.isascii()]
    return Look(Format.TAGGED, is_sure=False) if len(chinese) > 1 and 2 * len(chinese) > len(tokens) else None


def _delimited(tokens: list[str]) -> Look | None:
    if has_delimiters(tokens):
        return Look(Format.DELIMITED, is_sure=len(tokens) > 2)
    return Look(Format.DELIMITED, is_sure=False) if has_free_delimiters(tokens) and len(tokens) >= 5 else None


def _running_text(tokens: list[str], model: Expectations) -> Look | None:
    """A mark that stands free shows a segmenter's work. Otherwise, tokens that are no words speak for raw text."""
    unknown = [token for token in tokens if token not in model.words]
    longest = max(unknown, key=_han_length, default="")
    length = _han_length(longest)
    if len(tokens) > 1 and not _CLAUSE_MARKS.isdisjoint(tokens) and length < _TOO_LONG_FOR_A_WORD:
        return None
    if any(_GLUED_MARK.search(token) for token in unknown):
        return Look(Format.RAW, is_sure=length >= _LONG_WORD) if _has_few_spaces(tokens) else None
    if not _has_few_spaces(tokens):
        return None
    if length >= _TOO_LONG_FOR_A_WORD or (length > _LONG_WORD and _is_several_words(longest, model)):
        return Look(Format.RAW, is_sure=True)
    is_short_sentence = len(tokens) == 1 and length == 3 and _is_several_words(longest, model)
    return Look(Format.RAW, is_sure=False) if length >= _LONG_WORD or is_short_sentence else None


def _has_few_spaces(tokens: list[str]) -> bool:
    """Running text has them around Latin words and numbers, and sometimes in place of commas."""
    if not any(_HAN.match(left[-1]) and _HAN.match(right) for left, right in pairwise(tokens)):
        return True
    lengths = [length for length in map(_han_length, tokens) if length]
    return sum(lengths) > _LONG_WORD * len(lengths)


def _han_length(token: str) -> int:
    return len(_HAN.findall(token))


def _is_several_words(token: str, model: Expectations) -> bool:
    """Whether its Chinese characters are three or more of the model's words in a row."""
    text = "".join(_HAN.findall(token))

    @cache
    def fewest_words(start: int) -> float:
        if start == len(text):
            return 0
        ends = (end for end in range(start + 1, len(text) + 1) if text[start:end] in model.words)
        return min((1 + fewest_words(end) for end in ends), default=float("inf"))

    return 3 <= fewest_words(0) < float("inf")
