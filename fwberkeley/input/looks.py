"""Tell which format one line seems to have, with the model's tags and words as evidence."""

import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from fwberkeley.function_phrases.mark import MARK
from fwberkeley.input.formats import Format, ModelProfile
from fwberkeley.input.lines import TAG_SEPARATOR, delimited_words, is_placeholder, listed_tokens, split_tags
from fwberkeley.spelling.characters import HAN, HAN_CHARACTER, has_chinese
from fwberkeley.treebank.tagsets import CTB_TAGS, UNIVERSAL_TAGS, is_all_punctuation

_LATIN_TAG = re.compile(r"[A-Za-z][A-Za-z0-9_$,+\[\]-]*")
_TREE = re.compile(
    r"""\s*+(?:<[^<>]*>\s*+)*(?:
        \(\s*+[!-'*-~]*\s*+\([!-'*-~]+\s        # a node within a node
      | \(\s*+(?:\(\s*+)?[A-Z][^\s()]*\s*+\(\s*+[A-Z]
      | (?:\(\s*+)?\([A-Z][^\s()]*\s*+$         # a node that goes on in the next line
      | \(\(\)\)\s*+$
    ) | \s*+<(?:\?xml | DOC\b | \w+\ \w+= | s>.*</s>)""",
    re.VERBOSE,
)
_CONLL_ROW = re.compile(r"\d+(?:\t[^\t]+){6}")
# A line with none of these is words or raw text.
_NOTATION = re.compile(r"[/／_#|｜<\t]|^\s*[(\[]|\S(?:\(|, )")
_ENDS_IN_A_FREE_MARK = re.compile(r"\s[。！？.!?]$")
# In characters. No sentence is longer, and a novel on one line should cost no more.
_ENOUGH_TO_JUDGE = 30_000
_CLAUSE_MARKS = frozenset("，。！？；,.!?")
_GLUED_MARK = re.compile(rf"[{HAN}][”」』》）]?(?:[，。！？；：、,!?]|\.$)|[，。！？；][{HAN}]")
# These are common in sentences, and rare within long names and terms.
_GRAMMAR = re.compile("[我你妳他她][們们]?|[很的了是在嗎吗呢吧這这]")
# It opens with a pronoun, or ends in a particle.
_SHORT_CLAUSE = re.compile(rf"[我你妳他她](?![們们的國国人])[{HAN}]|[{HAN}]{{2}}[了嗎吗吧呢啊]$")
# In Chinese characters: few words are as long as the first, hardly any as the second, and none as the third.
_LONG, _VERY_LONG, _TOO_LONG = 4, 8, 12


class Look(NamedTuple):
    """The format that one line seems to have. If that is not sure, the line could also be ordinary words."""

    format: Format
    is_sure: bool = True


def opening_of(line: str) -> str:
    return line[:_ENOUGH_TO_JUDGE]


def look_of(line: str, model: ModelProfile) -> Look | None:
    """Return the format that the line seems to have, or None for a blank line or one word, which fit any."""
    text = opening_of(line)
    if _TREE.match(text):
        return Look(Format.TREES)
    if _CONLL_ROW.match(text) and ("\t_" in text or any(is_known_tag(cell, model) for cell in text.split("\t"))):
        return Look(Format.CONLL)
    if listed_tokens(text) is not None:
        return Look(Format.DELIMITED)
    tokens = MARK.sub(" ", text).split()
    if "_" in text:
        tokens = [token for token in tokens if not is_placeholder(token)]
    if not tokens:
        return None
    tagged = _tagged(tokens, model) if TAG_SEPARATOR.search(text) else None
    if look := tagged or _delimited(text, model) or _unsegmented(tokens, model):
        return look
    return Look(Format.WORDS) if len(tokens) > 1 else None


def other_format(line: str, format: Format, model: ModelProfile) -> Format | None:
    """Return the format that the line clearly has, if that is not the given one. Plain words fit any format."""
    if not _NOTATION.search(line) and (format == Format.RAW or _ENDS_IN_A_FREE_MARK.search(line[-3:])):
        return None  # most lines, and much sooner
    look = look_of(line, model)
    return look.format if look and look.is_sure and look.format not in (format, Format.WORDS) else None


def is_known_tag(text: str, model: ModelProfile) -> bool:
    return text in model.tags or text in CTB_TAGS or text in UNIVERSAL_TAGS


def could_be_tag(text: str, model: ModelProfile) -> bool:
    return text in model.tags or text == "_" or bool(_LATIN_TAG.fullmatch(text))


def _tagged(tokens: list[str], model: ModelProfile) -> Look | None:
    pairs = [(word, tag) for word, tag in split_tags(tokens) if tag and could_be_tag(tag, model)]
    # One letter after a slash is often a unit, as in km/h or 米/m.
    known = [word for word, tag in pairs if is_known_tag(tag, model) or (len(tag) > 1 and tag.upper() in model.tags)]
    has_a_sure_tag = any(has_chinese(word) and len(tag) > 1 and tag in model.tags for word, tag in pairs)
    if has_a_sure_tag or 2 * len(known) > len(tokens) or len(pairs) == len(tokens) > 2:
        return Look(Format.TAGGED)
    chinese = [word for word, _ in pairs if not word.isascii()]
    return Look(Format.TAGGED, is_sure=False) if len(chinese) > 1 and 2 * len(chinese) > len(tokens) else None


def _delimited(text: str, model: ModelProfile) -> Look | None:
    words = delimited_words(text) or []
    chinese = [word for word in words if has_chinese(word)]
    # Lists and bylines in ordinary text have such marks too, but do not put one before a full stop.
    if chinese and not _CLAUSE_MARKS.isdisjoint(words):
        return Look(Format.DELIMITED)
    has_enough_words = len(chinese) > 2 or (len(chinese) == 2 and "/ " in text.replace(" / ", ""))
    if has_enough_words and not any(runs_on(word, model) for word in chinese):
        return Look(Format.DELIMITED, is_sure=False)
    return None


def _unsegmented(tokens: list[str], model: ModelProfile) -> Look | None:
    """Tell raw text from words. Its spaces, if any, stand around Latin words and numbers, or in place of commas."""
    unknown = [token for token in tokens if token not in model.words]
    running_on = [_length(token) for token in unknown if _looks_like_a_clause(token)]
    # Most segmented lines have no such token, and need no counting.
    if running_on and 2 * sum(running_on) > sum(map(_length, tokens)):
        # Some treebanks keep a whole title as one word, but then its quotation marks stand free.
        return Look(Format.RAW, is_sure=max(running_on) >= _LONG and not any(map(is_all_punctuation, tokens)))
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


def runs_on(token: str, model: ModelProfile) -> bool:
    """Tell whether the token is plainly more than one word."""
    return token not in model.words and _looks_like_a_clause(token)


def _looks_like_a_clause(token: str) -> bool:
    length = _length(token)
    if length >= _TOO_LONG or _GLUED_MARK.search(token):
        return True
    signs = len(_GRAMMAR.findall(token))
    return (length > _LONG and signs > 0) or (length > 2 and signs > 1 and len(set(token)) > 2)


def _is_segmented(tokens: list[str]) -> bool:
    """Tell whether a mark stands free, or spaces part Chinese tokens that are mostly short enough for words."""
    lengths = list(filter(None, map(_length, tokens)))
    if sum(lengths) >= (_VERY_LONG - 1) * len(lengths):
        return False
    has_free_mark = len(tokens) > 1 and not _CLAUSE_MARKS.isdisjoint(tokens)
    return has_free_mark or any(
        HAN_CHARACTER.match(left[-1]) and HAN_CHARACTER.match(right) for left, right in pairwise(tokens)
    )


@lru_cache(maxsize=1 << 12)
def _length(token: str) -> int:
    return len(HAN_CHARACTER.findall(token))


def _is_several_words(token: str, model: ModelProfile) -> bool:
    """Tell whether the token's Chinese characters are three or more of the model's words in a row."""
    text = "".join(HAN_CHARACTER.findall(token))

    @cache
    def fewest_words(start: int) -> float:
        if start == len(text):
            return 0
        ends = (end for end in range(start + 1, len(text) + 1) if text[start:end] in model.words)
        return min((1 + fewest_words(end) for end in ends), default=float("inf"))

    return len(text) < _TOO_LONG and 3 <= fewest_words(0) < float("inf")
