"""Read the formats that have a sentence on each line, and lists of words from Python."""

import ast
import json
import re
import warnings
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from fwberkeley.function_phrases.mark import is_reserved
from fwberkeley.input.formats import Format
from fwberkeley.input.marks import ANY_MARK, GivenMark
from fwberkeley.input.origin import Origin, Passage, Position
from fwberkeley.input.sentence import Sentence
from fwberkeley.spelling.characters import is_invisible
from fwberkeley.support.reading import PathLike, decoding_fault, read_lines, visible
from fwberkeley.treebank.tagsets import BLANK_TAGS
from fwberkeley.treebank.tree import as_word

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
TAG_SEPARATOR = re.compile(r"[/／_#|(]")
_PEOPLES_DAILY_NUMBER = re.compile(r"\d{8}-\d\d-\d{3}-\d{3}(?:/m)?")
_COMPOUND = re.compile(r"(?<!\S)\[(?!/)([^][]+/[A-Za-z0-9]+)]/?[A-Za-z]*(?!\S)")  # as in [城市/n 图书馆/n]nt
_LIST = re.compile(r"\s*[\[(](?=\S)(.*\S)[\])]\s*")
_DELIMITERS = [re.compile(each) for each in (" [/|｜](?: |$)", "[/|｜](?: |$)", "[/|｜]", ", ")]
_ANY_DELIMITER = re.compile("[/|｜]|, ")
_NO_SINGLE_WORD = re.compile(r"\s|^[/|｜].")
# What stands between two words in each format.
_TAG_AND_SPACE = re.compile(r"(?:(?<=\S)\S*)?\s*")
_DELIMITER = re.compile(r"""(?<=\S)['"\s]*[,/|｜]""")
_TAG_AND_COMMA = re.compile(r"""(?:(?<=\S)(?:['"]\s*,)?[^,]*,|\s*\[)(?:\s*(?:pair)?[(\[]['"])?""")


def read_line(text: str, format: Format, place: Sentence, passage: Passage, start: int) -> Sentence:
    """Read a line of words, tagged words or delimited words. `place` has its source, number and id."""
    if format == Format.DELIMITED:
        items = listed_tokens(text)
        if items is None:
            items = delimited_words(text) or text.split()
        are_bare_words = all(isinstance(item, str) for item in items)
        return from_tokens(items, place, Position(passage, start, _DELIMITER if are_bare_words else _TAG_AND_COMMA))
    position = Position(passage, start, _TAG_AND_SPACE)
    if format == Format.TAGGED:
        return from_tokens(_all_tagged(text.split(), place), place, position)
    return from_words(text.split(), place, position)


def read_partly_tagged(
    text: str, format: Format, place: Sentence, passage: Passage, start: int, known: Container[str]
) -> tuple[Sentence, list[GivenMark]]:
    """Read a line in which any word may have a tag. Unless all do, return the tags apart, as marks on the words."""
    tokens = text.split()
    pairs = split_tags(tokens)
    if format == Format.DELIMITED or (format == Format.TAGGED and all(tag for _, tag in tagged_tokens(tokens))):
        return read_line(text, format, place, passage, start), []
    # Among untagged words, only a plain /TAG counts, so that km/m and user_id stay whole.
    is_tagged = [format == Format.TAGGED or token.rpartition("/")[2] in known for token in tokens]
    pairs = [pair if tagged else (token, None) for token, pair, tagged in zip(tokens, pairs, is_tagged)]
    position = Position(passage, start, _TAG_AND_SPACE)
    spans = position.spans_of([word for word, _ in pairs])
    marks = [(*span, tag) for span, (_, tag) in zip(spans, pairs) if tag and tag not in BLANK_TAGS]
    return from_words([word for word, _ in pairs], place, position), marks


def read_tagged_text(path: PathLike) -> Iterator[Sentence]:
    for number, text in read_lines(path):
        place = Sentence((), source=str(path), line=number)
        yield from_tokens(_all_tagged(ANY_MARK.sub(" ", text).split(), place), place)


def from_tokens(items: Iterable[Any], place: Sentence, position: Position | None = None) -> Sentence:
    """Make a sentence of words, or of (word, tag) pairs. Nothing among them is taken for a mark."""
    pairs = [_word_and_tag(item, place) for item in items]
    typed = [word for word, _ in pairs]
    if fault := decoding_fault("".join(typed)):
        raise place.error(fault)
    tags = [_tree_tag(tag) for word, tag in pairs if tag and _tree_word(word)]
    return from_words(typed, place, position, tags)


def from_words(typed: list[str], place: Sentence, position: Position | None, tags: Sequence[str] = ()) -> Sentence:
    """Make a sentence of these words as they were typed. One that is white space or invisible is left out."""
    words = tuple(filter(None, map(_tree_word, typed)))
    if len(tags) not in (0, len(words)):
        raise place.error("either all words must have tags, or none.")
    origin = Origin(typed if len(words) == len(typed) else list(filter(_tree_word, typed)), place.line, position)
    is_in_paragraph = words and position and len(position.passage.lines) > 1
    line = origin.excerpt(0, 1).line if is_in_paragraph else place.line
    source, id, file = place.source, place.id, place.file
    return Sentence(words, tuple(tags) or None, source=source, line=line, id=id, file=file, origin=origin)


@lru_cache(maxsize=1 << 15)
def _tree_word(typed: str) -> str | None:
    """Return the word as it can stand in a tree, or None if it has nothing to see."""
    word = as_word(visible(typed))
    return word if word and not is_invisible(word) else None


_tree_tag = lru_cache(as_word)


def _word_and_tag(item: Any, place: Sentence) -> Token:
    if isinstance(item, str):
        return item, None
    parts = tuple(item) if hasattr(item, "__iter__") else ()
    if len(parts) != 2 or not isinstance(parts[0], str) or not (parts[1] is None or isinstance(parts[1], str)):
        raise place.error(f"{item!r} is neither a word nor a (word, tag) pair.")
    return parts[0], parts[1]


def _all_tagged(tokens: list[str], place: Sentence) -> list[Token]:
    pairs = tagged_tokens(tokens)
    for word, tag in pairs:
        if tag is None:
            raise place.error(f"'{word}' is not of the form word/TAG. Give it a tag, or take the others' away.")
    return pairs


def tagged_tokens(tokens: list[str]) -> list[Token]:
    """Split a line's tokens into words and tags, without the People's Daily corpus's line numbers and brackets."""
    if tokens and _PEOPLES_DAILY_NUMBER.fullmatch(tokens[0]):
        tokens = tokens[1:]
    if "]" in "".join(tokens):
        tokens = _COMPOUND.sub(r"\1", " ".join(tokens)).split()
    return split_tags(tokens)


def split_tags(tokens: list[str]) -> list[Token]:
    """Split each token at its last separator, in the style that most of them have. A placeholder is its own tag."""
    if not TAG_SEPARATOR.search("".join(tokens)):
        return [(token, None) for token in tokens]
    usual: list[Token] = [(pair[1], pair[2]) for pair in map(_TAG_STYLES[0].fullmatch, tokens) if pair]
    if len(usual) == len(tokens):  # only for speed
        return usual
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
    """Return the items of a printed list, such as `['他', '来']` or `[他/r, 来/v]`, or None for any other line."""
    inside = _LIST.fullmatch(text)
    if not inside:
        return None
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        items = ast.literal_eval(text.strip().replace("pair(", "("))  # as jieba prints tagged words
        items = json.loads(json.dumps(items))  # this joins the halves of an emoji that JSON has escaped
        if isinstance(items, list) and all(isinstance(item, str | list) for item in items):
            return items
    items = inside[1].split(", ")
    if text.lstrip().startswith("(") or len(items) < 2 or any(len(item.split()) > 1 for item in items):
        return None
    tagged = split_tags(items)
    return list(tagged) if all(tag and tag.isascii() for _, tag in tagged) else list(items)


def delimited_words(text: str) -> list[str] | None:
    """Return the words of `他 / 来`, `他/ 来`, `他/来` or `他, 来`, or None if no delimiter parts all of them.

    A segmenter may give a space as a word of its own. Where delimiters come with spaces, `1/2` stays one word.
    """
    for delimiter in _DELIMITERS if _ANY_DELIMITER.search(text) else ():
        words = [word for piece in delimiter.split(text.strip()) if (word := piece.strip())]
        if len(words) > 1 and not any(map(_NO_SINGLE_WORD.search, words)):
            return words
    return None
