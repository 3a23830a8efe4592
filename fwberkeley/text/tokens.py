"""Cut a line into its words, as each kind of tool writes them."""

import ast
import re
import warnings
from contextlib import suppress
from typing import Any

from fwberkeley.phrases.mark import is_reserved

Token = tuple[str, str | None]
"""A word, and its tag if it has one."""

MARK = re.compile(r"<(/?)(PP|CC|DE)>(?![/／])", re.IGNORECASE)
_TAG = r"[^/／_#|]{1,30}"
_TAG_STYLES = [
    re.compile(rf"(.+)[/／]({_TAG}|#|_[A-Z_]+_)"),
    re.compile(rf"(.+)_({_TAG})"),
    re.compile(rf"(.+)#({_TAG})"),  # Stanford's tagger
    re.compile(rf"(.+)\|({_TAG})"),
    re.compile(r"(.+)\(([A-Za-z][\w,+\[\]]{0,30})\)"),  # CKIP's
]
_LIST = re.compile(r"\s*\[(?=\S)(.*\S)\]\s*")
_DELIMITER = re.compile(r"[/／|｜]")
_LONGEST_PIECE = 8


def split_tags(tokens: list[str]) -> list[Token]:
    """The last separator counts, in the style that most of the tokens have. A placeholder is its own tag."""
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
        items = ast.literal_eval(text.strip())
        if isinstance(items, list) and all(isinstance(item, str | tuple | list) for item in items):
            return items
    items = inside[1].split(", ")
    if len(items) < 2 or any(len(item.split()) > 1 for item in items):
        return None
    tagged = split_tags(items)
    return list(tagged) if all(tag and tag.isascii() for _, tag in tagged) else list(items)


def delimited_words(text: str) -> list[str]:
    """From `他/ 来/ 了`, `他/来/了` or `他 | 来 | 了`. With spaces, a word may hold the delimiter, as in `1/2`."""
    tokens = text.split()
    if len(tokens) == 1:
        return _DELIMITER.split(tokens[0])
    if has_free_delimiters(tokens):
        return tokens[0::2]
    return [token[:-1] if _DELIMITER.fullmatch(token[-1]) else token for token in tokens]


def has_delimiters(tokens: list[str]) -> bool:
    if len(tokens) == 1:
        pieces = _DELIMITER.split(tokens[0])
        return sum(not piece.isascii() for piece in pieces) > 2 and max(map(len, pieces)) <= _LONGEST_PIECE
    ending = [token for token in tokens if len(token) > 1 and _DELIMITER.fullmatch(token[-1]) and "://" not in token]
    return 2 * len(ending) >= len(tokens)


def has_free_delimiters(tokens: list[str]) -> bool:
    return all(map(_DELIMITER.fullmatch, tokens[1::2]))
