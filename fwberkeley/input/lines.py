"""Read the formats that have a sentence on each line, and lists of words from Python."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from fwberkeley.corpora.conll import tab_cells
from fwberkeley.function_phrases.mark import MARK, split_marks
from fwberkeley.input.formats import Expectations, Format
from fwberkeley.input.origin import Cursor, Origin
from fwberkeley.input.sentence import Sentence
from fwberkeley.input.tokens import Token, delimited_words, listed_tokens, split_tags
from fwberkeley.spelling.characters import is_invisible
from fwberkeley.support.reading import PathLike, decoding_fault, read_lines, visible
from fwberkeley.treebank.tree import as_word

_ID = re.compile(r"[A-Za-z0-9_.:#-]+|[^\s，。！？]{1,200}[0-9]")
# What stands between two words in each format.
_TAG_AND_MARKS = re.compile(rf"(?:(?<=\S)(?!{MARK.pattern})\S)*(?:\s|{MARK.pattern})*", MARK.flags)
_DELIMITER = re.compile(r"""(?<=\S)['"\s]*[,/|｜]""")
_TAG_AND_COMMA = re.compile(r"""(?:(?<=\S)(?:['"]\s*,)?[^,]*,|\s*\[)(?:\s*(?:pair)?[(\[]['"])?""")


def split_id(text: str, *, only_one_tab: bool = True) -> tuple[str | None, str]:
    """An id stands before the line's first tab. It has no space, and is in ASCII or ends in a digit."""
    first, *rest = tab_cells(text)
    if "\t" in text.lstrip() and _ID.fullmatch(first.strip()) and (len(rest) < 2 or not only_one_tab):
        return first.strip(), "\t".join(rest)
    return None, text


def read_line(text: str, format: Format, place: Sentence, model: Expectations, cursor: Cursor) -> Iterable[Sentence]:
    """`place` is a sentence without words, which says where the line stands. Only raw text gives several."""
    if fault := decoding_fault(text):
        raise place.error(fault)
    if format == Format.RAW:
        return read_raw_text(text, place, model, cursor)
    if format == Format.DELIMITED:
        items = listed_tokens(text)
        if items is None:
            items = delimited_words(text) or text.split()
        are_bare_words = all(isinstance(item, str) for item in items)
        return [from_tokens(items, place, replace(cursor, gap=_DELIMITER if are_bare_words else _TAG_AND_COMMA))]
    return [_with_marks(text, format == Format.TAGGED, place, replace(cursor, gap=_TAG_AND_MARKS))]


def read_raw_text(text: str, place: Sentence, model: Expectations, cursor: Cursor) -> Iterator[Sentence]:
    """Text with no words still keeps its place."""
    assert model.segment
    sentences = (from_tokens(words, place, cursor) for words in model.segment(text))
    yield next(sentences, place)
    yield from sentences


def read_tagged_text(path: PathLike) -> Iterator[Sentence]:
    for number, text in read_lines(path):
        yield _with_marks(text, True, Sentence((), source=str(path), line=number))


def from_tokens(items: Iterable[Any], place: Sentence, cursor: Cursor | None = None) -> Sentence:
    """From words, or (word, tag) pairs. As in a file, white space is no word. Nothing is taken for a mark."""
    typed, words, tags = [], [], []
    for item in items:
        given, tag = _word_and_tag(item, place)
        if fault := decoding_fault(given):
            raise place.error(fault)
        if word := _tree_word(given):
            typed.append(given)
            words.append(word)
            tags += [as_word(tag)] if tag else []
    if len(tags) not in (0, len(words)):
        raise place.error("either all words must have tags, or none.")
    origin = (cursor and cursor.locate(typed)) or Origin.of_words(typed, place.line)
    line = origin.excerpt(0, 1).line if words else place.line
    return replace(place, words=tuple(words), tags=tuple(tags) or None, line=line, origin=origin)


@lru_cache(maxsize=1 << 13)
def _tree_word(typed: str) -> str | None:
    """None if there is nothing to see."""
    word = as_word(visible(typed))
    return word if word and not is_invisible(word) else None


def _word_and_tag(item: Any, place: Sentence) -> Token:
    if isinstance(item, str):
        return item, None
    parts = list(item) if isinstance(item, Iterable) else []
    if len(parts) != 2 or not isinstance(parts[0], str) or not isinstance(parts[1], str | None):
        raise place.error(f"{item!r} is neither a word nor a (word, tag) pair.")
    return parts[0], parts[1]


def _with_marks(text: str, is_tagged: bool, place: Sentence, cursor: Cursor | None = None) -> Sentence:
    try:
        tokens, marks = split_marks(text)
    except ValueError as fault:
        raise place.error(f"{fault}. Marks are for --boundaries marks.") from None
    sentence = from_tokens(_all_tagged(tokens, place) if is_tagged else tokens, place, cursor)
    return replace(sentence, marks=tuple(marks))


def _all_tagged(tokens: list[str], place: Sentence) -> list[Token]:
    pairs = split_tags(tokens)
    for word, tag in pairs:
        if tag is None:
            raise place.error(f"'{word}' is not of the form word/TAG. If no word here is, give --format words.")
    return pairs
