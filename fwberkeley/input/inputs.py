"""Read whatever a user gives, and check it against the model: files, folders, a pipe, or objects from Python."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, starmap
from operator import length_hint
from pathlib import Path
from typing import Any

from fwberkeley.input.documents import refuse_binary
from fwberkeley.input.formats import Format, InputOptions, ModelProfile
from fwberkeley.input.marked_words import constrained
from fwberkeley.input.objects import as_texts, lines_of_rows, rows_of_object, sentences_of_rows, with_marks
from fwberkeley.input.origin import InputLine
from fwberkeley.input.raw_text import Entry, RawText
from fwberkeley.input.reader import SentenceReader
from fwberkeley.input.sentence import GIVEN_LIST, Sentence
from fwberkeley.input.survey import sample_of
from fwberkeley.input.tables import rows_of_file
from fwberkeley.input.tags import TagChecker
from fwberkeley.spelling.characters import has_chinese
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.progress import log, muted
from fwberkeley.support.reading import (
    STANDARD_INPUT,
    Line,
    PathLike,
    encoding_of,
    open_lines,
    read_typed_lines,
    source_name,
)
from fwberkeley.treebank.folders import some_of

Sentences = PathLike | Iterable[Any]
"""A file, a folder or a list of `Path`s; a data frame; or a list of lines, of word lists, of (word, tag) lists or of
`nltk.Tree`s, or a dictionary of those by their ids."""

_NO_TEXT = re.compile(
    r"""(^|/) (\. | ~\$ | __macosx/ | (readme|licen[cs]e)(\.|$) | desktop\.ini | thumbs\.db)
    | \.partial/ | (~ | \.(bak|png|jpe?g|gif|svg|webp))$""",
    re.VERBOSE | re.IGNORECASE,
)
_MOST_LINES_TO_SHOW_A_FORMAT = 20


def read_input(given: Sentences, options: InputOptions, model: ModelProfile) -> Iterator[Entry]:
    """Return the input's sentences, or its lines of raw text.

    All files and lists are checked to their ends first, so that a late mistake costs no parsing. A pipe cannot be.
    """
    if isinstance(given, Iterator):  # such as the paths from `glob`
        given = list(given)
    paths = paths_in(given)
    if not paths:
        return _read_object(given, options, model)
    if options.marks is not None:
        raise FwberkeleyError("marks= is for a list. In a file, type the marks, and give boundaries='marks'.")
    noted: set[str] = set()
    files = [file for path in paths for file in files_at(path)]
    readings: list[Iterator[Entry]] = [
        _read_file(file, SentenceReader(source_name(file), options, model, noted)) for file in files
    ]
    if has_several_files(given):
        readings = [map(partial(_in_file, source_name(file)), entries) for file, entries in zip(files, readings)]
    return chain.from_iterable(readings)


def requiring_text(entries: Iterable[Entry], problem: str) -> Iterator[Entry]:
    """Pass the entries on, and raise an error with this message at their end if all were blank."""
    remaining = iter(entries)
    for entry in remaining:
        yield entry
        if entry.text.strip() if isinstance(entry, RawText) else entry.words:
            yield from remaining
            return
    raise FwberkeleyError(problem)


def paths_in(given: Sentences) -> Sequence[PathLike]:
    """Return the paths that the input consists of. In a list, a string is a line and not a path."""
    if isinstance(given, str | os.PathLike):
        return [given]
    return given if isinstance(given, Sequence) and all(isinstance(item, os.PathLike) for item in given) else []


def has_several_files(given: Sentences) -> bool:
    """Tell whether the input is a folder or several paths, so that its output must say which file each line is from."""
    paths = paths_in(given)
    return len(paths) > 1 or any(map(os.path.isdir, paths))


def files_at(path: PathLike) -> list[PathLike]:
    """Return the file itself, or the files of text in a folder."""
    if os.fspath(path) == STANDARD_INPUT:
        return [STANDARD_INPUT]
    if not os.path.exists(path):  # noqa: PTH110 (a sentence may be too long for a Path)
        raise FwberkeleyError(f"There is no file '{path}'. To parse a sentence, put it in a list.")
    if not Path(path).is_dir():
        return [path]
    entries = sorted(entry for entry in Path(path).rglob("*") if entry.is_file())
    passed_over = {entry: None for entry in entries if _NO_TEXT.search(entry.relative_to(path).as_posix())}
    if passed_over:
        log.warning("Passed over in %s: %s.", path, some_of([entry.name for entry in passed_over]))
    if len(passed_over) == len(entries):
        raise FwberkeleyError(f"There are no files to read in {path}.")
    return [entry for entry in entries if entry not in passed_over]


def _in_file(file: str, entry: Entry) -> Entry:
    if isinstance(entry, RawText):
        return replace(entry, place=replace(entry.place, file=file))
    return replace(entry, file=file)


def _read_file(path: PathLike, reader: SentenceReader) -> Iterator[Entry]:
    options = reader.options
    refuse_binary(reader.source)
    if path == STANDARD_INPUT or not Path(path).is_file():
        return _accepted(_read_pipe(path, reader), options, reader.model)
    encoding = options.encoding or encoding_of(path)
    reader = replace(reader, options=replace(options, encoding=encoding))
    return _checked_first(reader, lambda: _input_lines(read_typed_lines(path, encoding), reader))


def _input_lines(lines: Iterable[Line], reader: SentenceReader) -> Iterator[InputLine]:
    options = reader.options
    if options.column is None:
        return starmap(InputLine.of, lines)
    id_column = None if options.id_column is None else str(options.id_column)
    return lines_of_rows(rows_of_file(lines, reader.source, str(options.column), id_column), options)


def _checked_first(reader: SentenceReader, lines: Callable[[], Iterable[InputLine]]) -> Iterator[Entry]:
    options, model = reader.options, reader.model
    layout = reader.survey(sample_of(lines()))
    with muted():
        for _ in _accepted(replace(reader, noted=set()).read(lines(), layout), options, model):
            pass
    return _accepted(reader.read(lines(), layout), options, model)


def _read_pipe(path: PathLike, reader: SentenceReader) -> Iterator[Entry | InputError]:
    """Read a pipe, with the lines that are waiting in it as the sample, since its writer may wait for our answer.

    While the lines show no format, they are answered and the next are surveyed with them.
    """
    count, typed = open_lines(path, reader.options.encoding)
    waiting = iter(list(islice(typed, count)))
    lines, seen, answered = _input_lines(chain(waiting, typed), reader), list[InputLine](), 0
    for line in lines:
        seen.append(line)
        is_more_waiting = length_hint(waiting) > 0
        if is_more_waiting or reader.may_open_rows(seen[answered:]):
            continue
        layout = reader.survey(sample_of(seen))
        texts = [each.text for each in seen if each.text.strip()]
        has_sentence = any(has_chinese(text) and len(text.split()) > 1 for text in texts)
        if texts and (layout.format != Format.WORDS or has_sentence or len(seen) > _MOST_LINES_TO_SHOW_A_FORMAT):
            break
        yield from reader.read(seen[answered:], layout)
        answered = len(seen)
    else:  # the input has ended
        layout = reader.survey(sample_of(seen))
    yield from reader.read(chain(seen[answered:], lines), layout)


def _read_object(given: Any, options: InputOptions, model: ModelProfile) -> Iterator[Entry]:
    rows = rows_of_object(given, options, model)
    if options.marks is not None:
        rows = with_marks(rows, options.marks, model)
    texts = as_texts(rows, options, model)
    if texts is None:
        return iter(list(_accepted(sentences_of_rows(rows, options, model), options, model)))
    return _checked_first(SentenceReader(GIVEN_LIST, options, model), partial(lines_of_rows, texts, options))


def _accepted(found: Iterable[Entry | InputError], options: InputOptions, model: ModelProfile) -> Iterator[Entry]:
    """Pass on what fits the model. Anything else is an error or, if the user asks, leaves an empty place."""
    checker = TagChecker(model, options.ignore_tags)
    for each in found:
        try:
            if isinstance(each, InputError):
                raise each
            if isinstance(each, RawText):
                yield each.checked(model) if each.place.marks else each
            else:
                yield constrained(checker.fit(each), model) if each.marks else checker.fit(each)
        except InputError as error:
            if not options.skip_malformed:
                raise error.with_advice("To go on past such sentences, give --skip-malformed.") from None
            log.warning("Skipped %s", error.with_advice("Its place in the output is kept."))
            yield Sentence((), source=error.source, line=error.line, id=error.id, is_malformed=True)
