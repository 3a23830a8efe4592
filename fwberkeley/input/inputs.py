"""From whatever a user gives to the sentences that a model can take."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fwberkeley.input.fitting import Fitter
from fwberkeley.input.formats import Expectations, Format, InputOptions
from fwberkeley.input.lines import from_tokens, split_id
from fwberkeley.input.origin import InputLine
from fwberkeley.input.pipes import read_pipe
from fwberkeley.input.reader import SentenceReader
from fwberkeley.input.running_text import runs_on
from fwberkeley.input.sentence import GIVEN_LIST, Sentence
from fwberkeley.spelling.characters import has_chinese
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.progress import log, muted
from fwberkeley.support.reading import STANDARD_INPUT, PathLike, read_typed_lines, source_name
from fwberkeley.treebank.loading import TreeReader

Sentences = PathLike | Iterable[Any]
"""A file; or a list of lines, of word lists, of (word, tag) lists, or of `nltk.Tree`s; or those by their ids."""

_Found = Iterable[Sentence | InputError]
_TAG = re.compile(r"[A-Z][A-Za-z_$-]*|[a-z]{1,4}")
_TREE_SUFFIXES = (".mrg", ".fid")


def read_input(given: Sentences, options: InputOptions, model: Expectations) -> Iterator[Sentence]:
    """A file or a list is checked to its end first, so that a late mistake costs no parsing. A pipe cannot be."""
    if options.join_lines:
        if options.format not in (None, Format.RAW):
            raise FwberkeleyError(f"--join-lines is for unsegmented text, and not for --format {options.format}.")
        options = replace(options, format=Format.RAW)
    if isinstance(given, Mapping):
        ids = list(map(str, given))
        return (replace(each, id=ids[each.line - 1]) for each in _from_list(list(given.values()), options, model))
    if not isinstance(given, str | os.PathLike):
        return _from_list([given] if hasattr(given, "label") else list(given), options, model)
    if given != STANDARD_INPUT and not os.path.exists(given):  # noqa: PTH110 (a sentence may be too long for a Path)
        raise FwberkeleyError(f"There is no file '{given}'. To parse a sentence, put it in a list.")
    reader = SentenceReader(source_name(given), options, model, Path(given).suffix.lower() in _TREE_SUFFIXES)
    lines = partial(_lines_of_file, given, options.encoding)
    if given == STANDARD_INPUT or not Path(given).is_file():
        return _accepted(read_pipe(reader, lines()), options, model)
    return _checked_first(reader, lines)


def _checked_first(reader: SentenceReader, lines: Callable[[], Iterable[InputLine]]) -> Iterator[Sentence]:
    options, model = reader.options, reader.model
    # Segmenting is slow, and finds no mistakes.
    checker = replace(reader, model=replace(model, segment=(lambda text: []) if model.segment else None))
    with muted():
        survey = reader.survey(lines())
        if reader.source == GIVEN_LIST and not options.format and survey.is_word_list:
            raise FwberkeleyError(
                "This looks like the words of one sentence. Give a list of sentences, [words], or format='words' if "
                "each is a sentence by itself."
            )
        for _ in _accepted(checker.read(lines(), survey), options, model):
            pass
    return _accepted(reader.read(lines(), survey), options, model)


def _from_list(items: list[Any], options: InputOptions, model: Expectations) -> Iterator[Sentence]:
    if all(isinstance(item, str) for item in items):
        return _checked_first(SentenceReader(GIVEN_LIST, options, model), partial(_lines_of_list, items))
    if _is_one_tagged_sentence(items):
        raise FwberkeleyError("This looks like one tagged sentence. Give a list of sentences: [sentence].")
    if all(_is_id_and_text(item, model) for item in items):
        raise FwberkeleyError("These look like pairs of an id and a text. Give them as a dictionary: dict(pairs).")
    found: _Found
    if all(isinstance(item, Sentence) for item in items):
        found = items
    elif all(hasattr(item, "label") for item in items):
        trees = TreeReader(function_labels=model.keeps_function_labels).converted(items)
        found = (each if isinstance(each, InputError) else Sentence.of(each.tree, line=each.line) for each in trees)
    elif not all(map(_is_token_list, items)):
        raise FwberkeleyError("Give a list of one sort: lines, lists of words, lists of (word, tag) pairs, or trees.")
    else:
        found = map(_token_list, items, range(1, len(items) + 1))
    return iter(list(_accepted(found, options, model)))


def _lines_of_file(path: PathLike, encoding: str | None) -> Iterator[InputLine]:
    return (InputLine.of(number, typed) for number, typed in read_typed_lines(path, encoding))


def _lines_of_list(items: list[str]) -> Iterator[InputLine]:
    """A line break within a string ends a line, as in a file."""
    for number, item in enumerate(items, 1):
        column = 0
        for line in io.StringIO(item, newline="").readlines() or [""]:
            yield InputLine.of(number, line.rstrip("\r\n"), column)
            column += len(line)


def _is_one_tagged_sentence(items: list[Any]) -> bool:
    """As opposed to sentences of two words each."""
    if not all(isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[1], str) for item in items):
        return False
    return 2 * sum(
        bool(_TAG.fullmatch(tag)) and (tag.isupper() or not str(word).isascii()) for word, tag in items
    ) > len(items)


def _is_id_and_text(item: Any, model: Expectations) -> bool:
    if not isinstance(item, tuple | list) or len(item) != 2 or hasattr(item, "label"):
        return False
    first, second = item
    is_id = isinstance(first, int) or (isinstance(first, str) and split_id(f"{first}\t")[0] is not None)
    return is_id and isinstance(second, str) and has_chinese(second) and (runs_on(second, model) or " " in second)


def _is_token_list(item: Any) -> bool:
    return isinstance(item, Iterable) and not isinstance(item, str | Mapping) and not hasattr(item, "label")


def _token_list(tokens: Iterable[Any], number: int) -> Sentence | InputError:
    try:
        return from_tokens(tokens, Sentence((), line=number))
    except InputError as error:
        return error


def _accepted(found: _Found, options: InputOptions, model: Expectations) -> Iterator[Sentence]:
    fitter = Fitter(model, options.ignore_tags)
    for each in found:
        try:
            if isinstance(each, InputError):
                raise each
            yield fitter.fit(each)
        except InputError as error:
            if not options.skip_malformed:
                raise error.with_advice("To go on past such sentences, give --skip-malformed.") from None
            log.warning("Skipped %s", error.with_advice("Its place in the output is kept."))
            yield Sentence((), source=error.source, line=error.line, id=error.id, is_malformed=True)
