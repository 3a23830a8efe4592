"""Cut a line into its words, as each kind of tool writes them."""

import ast
import re
import warnings
from contextlib import suppress
from typing import Any

from fwberkeley.function_phrases.mark import is_reserved

Token = tuple[str, str | None]
"""A word, and its tag if it has one."""

_TAG = r"[^/／_#|]{1,30}"
_TAG_STYLES = [
    re.compile(rf"(.+)[/／]({_TAG}|#|_[A-Z_]+_)"),
    re.compile(rf"(.+)_({_TAG})"),
    re.compile(rf"(.+)#({_TAG})"),  # Stanford's tagger
    re.compile(rf"(.+)\|({_TAG})"),
    re.compile(r"(.+)\(([A-Za-z][\w,+\[\]]{0,30})\)"),  # CKIP's
]
# Every style above needs one of these. It spares untagged lines five matches for each token.
_TAG_SEPARATOR = re.compile(r"[/／_#|(]")
_LIST = re.compile(r"\s*[\[(](?=\S)(.*\S)[\])]\s*")
_DELIMITERS = [re.compile(each) for each in (" [/|｜](?: |$)", "[/|｜](?: |$)", "[/|｜]", ", ")]
_NO_SINGLE_WORD = re.compile(r"\s|^[/|｜].")


def split_tags(tokens: list[str]) -> list[Token]:
    """The last separator counts, in the style that most of the tokens have. A placeholder is its own tag."""
    if not _TAG_SEPARATOR.search("".join(tokens)):
        return [(token, None) for token in tokens]
    styles = sorted(_TAG_STYLES, key=lambda style: -sum(bool(style.fullmatch(token)) for token in tokens))

    def split(token: str) -> Token:
        if is_placeholder(token):
            return token, token
        pair = next(filter(None, (style.fullmatch(token) for style in styles)), None)
        return (pair[1], pair[2]) if pair else (token, None)

    return list(map(split, tokens))


def is_placeholder(token: str) -> bool:
    return is_reserved(token) and token.replace("_", "").isalpha() and token.isupper()


def listed_tokens(text: str) -> list[Any] | None:
    """The items of a printed list: `['他', '来']`, `[('他', 'PN')]` or `[他/r, 来/v]`. None for any other line."""
    inside = _LIST.fullmatch(text)
    if not inside:
        return None
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        items = ast.literal_eval(text.strip().replace("pair(", "("))  # as jieba prints tagged words
        if isinstance(items, list | tuple) and all(isinstance(item, str | tuple | list) for item in items):
            return list(items)
    items = inside[1].split(", ")
    if text.lstrip().startswith("(") or len(items) < 2 or any(len(item.split()) > 1 for item in items):
        return None
    tagged = split_tags(items)
    return list(tagged) if all(tag and tag.isascii() for _, tag in tagged) else list(items)


def delimited_words(text: str) -> list[str] | None:
    """From `他 / 来`, `他/ 来`, `他/来` or `他, 来`; None if no delimiter parts all the words.

    A segmenter may give a space as a word of its own. Where delimiters come with spaces, `1/2` stays one word.
    """
    for delimiter in _DELIMITERS:
        words = [word for piece in delimiter.split(text.strip()) if (word := piece.strip())]
        if len(words) > 1 and not any(map(_NO_SINGLE_WORD.search, words)):
            return words
    return None
