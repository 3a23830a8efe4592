"""What one line looks like, with the model's tags and words as evidence."""

import re

from fwberkeley.function_phrases.mark import MARK
from fwberkeley.input.formats import Expectations, Format, Look
from fwberkeley.input.running_text import CLAUSE_MARKS, running_text, runs_on
from fwberkeley.input.tokens import delimited_words, is_placeholder, listed_tokens, split_tags
from fwberkeley.spelling.characters import has_chinese
from fwberkeley.treebank.tagsets import CTB_TAGS, UNIVERSAL_TAGS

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
# In characters. No sentence is longer, and a novel on one line should cost no more.
_ENOUGH_TO_JUDGE = 30_000


def opening_of(line: str) -> str:
    return line[:_ENOUGH_TO_JUDGE]


def look_of(line: str, model: Expectations) -> Look | None:
    """None for a blank line, or for one word, which could stand in any format."""
    text = opening_of(line)
    if _TREE.match(text):
        return Look(Format.TREES)
    if _CONLL_ROW.match(text) and ("\t_" in text or any(is_known_tag(cell, model) for cell in text.split("\t"))):
        return Look(Format.CONLL)
    if listed_tokens(text) is not None:
        return Look(Format.DELIMITED)
    tokens = [token for token in MARK.sub(" ", text).split() if not is_placeholder(token)]
    if not tokens:
        return None
    if look := _tagged(tokens, model) or _delimited(text, model) or running_text(tokens, model):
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
    has_a_sure_tag = any(has_chinese(word) and len(tag) > 1 and tag in model.tags for word, tag in pairs)
    if has_a_sure_tag or 2 * len(known) > len(tokens) or len(pairs) == len(tokens) > 2:
        return Look(Format.TAGGED)
    chinese = [word for word, _ in pairs if not word.isascii()]
    return Look(Format.TAGGED, is_sure=False) if len(chinese) > 1 and 2 * len(chinese) > len(tokens) else None


def _delimited(text: str, model: Expectations) -> Look | None:
    words = delimited_words(text) or []
    chinese = [word for word in words if has_chinese(word)]
    # Lists and bylines in ordinary text have such marks too, but do not put one before a full stop.
    if chinese and not CLAUSE_MARKS.isdisjoint(words):
        return Look(Format.DELIMITED)
    has_enough_words = len(chinese) > 2 or (len(chinese) == 2 and "/ " in text.replace(" / ", ""))
    if has_enough_words and not any(runs_on(word, model) for word in chinese):
        return Look(Format.DELIMITED, is_sure=False)
    return None
