"""Read the formats that have a sentence on each line, and lists of words from Python."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from fwberkeley.corpora.conll import tab_cells
from fwberkeley.function_phrases.find import Kind, Phrase
from fwberkeley.support.reading import PathLike, decoding_fault, read_lines, visible
from fwberkeley.text.characters import is_invisible
from fwberkeley.text.formats import Expectations, Format
from fwberkeley.text.sentence import Sentence
from fwberkeley.text.tokens import MARK, Token, delimited_words, listed_tokens, split_tags
from fwberkeley.treebank.tree import as_word

_ID = re.compile(r"[A-Za-z0-9_.:#-]+|\w{1,20}[0-9]")


def split_id(text: str) -> tuple[str | None, str]:
    """An id stands before the line's only tab. It has no space, and is in ASCII or ends in a digit."""
    cells = tab_cells(text)
    if len(cells) == 2 and _ID.fullmatch(cells[0].strip()):
        return cells[0].strip(), cells[1]
    return None, text


def read_line(text: str, format: Format, place: Sentence, model: Expectations) -> Iterable[Sentence]:
    """`place` is a sentence without words, which says where the line stands. Only raw text gives several."""
    if fault := decoding_fault(text):
        raise place.error(fault)
    if format == Format.RAW:
        assert model.segment
        return or_blank((from_tokens(words, place) for _, words in model.segment(text)), place)
    if format == Format.DELIMITED:
        items = listed_tokens(text)
        if items is None:
            items = delimited_words(text) or text.split()
        return [from_tokens(items, place)]
    return [_with_marks(text, format == Format.TAGGED, place)]


def or_blank(sentences: Iterator[Sentence], blank: Sentence) -> Iterator[Sentence]:
    """Text with no words still keeps its place."""
    yield next(sentences, blank)
    yield from sentences


def read_tagged_text(path: PathLike) -> Iterator[Sentence]:
    for number, text in read_lines(path):
        yield _with_marks(text, True, Sentence((), source=str(path), line=number))


def from_tokens(items: Iterable[Any], place: Sentence) -> Sentence:
    """From words, or (word, tag) pairs. As in a file, white space is no word. Nothing is taken for a mark."""
    words, tags = [], []
    for item in items:
        word, tag = _word_and_tag(item, place)
        if fault := decoding_fault(word):
            raise place.error(fault)
        word = as_word(visible(word.replace("\n", " ")))
        if word and not is_invisible(word):
            words.append(word)
            tags += [as_word(tag)] if tag else []
    if len(tags) not in (0, len(words)):
        raise place.error("either all words must have tags, or none.")
    return replace(place, words=tuple(words), tags=tuple(tags) or None)


def _word_and_tag(item: Any, place: Sentence) -> Token:
    if isinstance(item, str):
        return item, None
    parts = list(item) if isinstance(item, Iterable) else []
    if len(parts) != 2 or not isinstance(parts[0], str) or not isinstance(parts[1], str | None):
        raise place.error(f"{item!r} is neither a word nor a (word, tag) pair.")
    return parts[0], parts[1]


def _with_marks(text: str, is_tagged: bool, place: Sentence) -> Sentence:
    tokens: list[str] = []
    marks: list[Phrase] = []
    unclosed: list[tuple[int, Kind]] = []
    for token in MARK.sub(r" \g<0> ", text).split():
        mark = MARK.fullmatch(token)
        if not mark:
            tokens.append(token)
        elif not mark[1]:
            unclosed.append((len(tokens), Kind.named(mark[2])))
        elif unclosed and unclosed[-1][1] == Kind.named(mark[2]):
            start, kind = unclosed.pop()
            marks.append(Phrase(start, len(tokens), kind))
        else:
            raise place.error(f"the mark {token} closes nothing. Marks are for --boundaries marks.")
    if unclosed:
        raise place.error(f"the mark <{unclosed[-1][1].upper()}> is never closed. Marks are for --boundaries marks.")
    sentence = from_tokens(_all_tagged(tokens, place) if is_tagged else tokens, place)
    return replace(sentence, marks=tuple(reversed(marks)))


def _all_tagged(tokens: list[str], place: Sentence) -> list[Token]:
    pairs = split_tags(tokens)
    for word, tag in pairs:
        if tag is None:
            raise place.error(f"'{word}' is not of the form word/TAG. If no word here is, give --format words.")
    return pairs
