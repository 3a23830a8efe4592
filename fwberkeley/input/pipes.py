"""Read input that cannot be surveyed first, answering each line as soon as its format is known."""

from collections.abc import Iterable, Iterator
from itertools import chain

from fwberkeley.input.formats import Format
from fwberkeley.input.origin import InputLine
from fwberkeley.input.reader import SentenceReader
from fwberkeley.input.sentence import Sentence
from fwberkeley.input.survey import Survey
from fwberkeley.support.errors import InputError

_OVER_SEVERAL_LINES = (Format.TREES, Format.CONLL)


def read_pipe(reader: SentenceReader, lines: Iterable[InputLine]) -> Iterator[Sentence | InputError]:
    read = _read_as_given if reader.options.format else _read_as_found
    return read(reader, reader.survey([]), iter(lines))


def _read_as_given(
    reader: SentenceReader, survey: Survey, lines: Iterator[InputLine]
) -> Iterator[Sentence | InputError]:
    """The first line with text shows whether there are ids."""
    for line in lines:
        survey.add(line.text)
        if survey.has_text or reader.options.format in _OVER_SEVERAL_LINES:
            yield from reader.read(chain([line], lines), survey)
            return
        yield from reader.read([line], survey)


def _read_as_found(
    reader: SentenceReader, survey: Survey, lines: Iterator[InputLine]
) -> Iterator[Sentence | InputError]:
    """The first line that speaks for a format decides. A line waits for the next only if it may be a row."""
    waiting: list[InputLine] = []
    for line in lines:
        waiting.append(line)
        survey.add(line.text)
        if _may_be_unfinished_rows(survey, line.text):
            continue
        if survey.columns.is_bare_rows:
            raise _rows_began_earlier(reader.source, line.number)
        if survey.format():
            break
        yield from reader.read(waiting, survey)
        waiting = []
    if survey.format() not in _OVER_SEVERAL_LINES:
        lines = _watched(lines, survey, reader.source)
    yield from reader.read(chain(waiting, lines), survey)


def _may_be_unfinished_rows(survey: Survey, latest: str) -> bool:
    ends_a_sentence = not latest.strip() and survey.columns.is_rows
    return survey.columns.may_be_rows and not ends_a_sentence


def _watched(lines: Iterator[InputLine], survey: Survey, source: str) -> Iterator[InputLine]:
    """Later lines may show that the input is a table or in rows. That is an error, though a late one."""
    for line in lines:
        survey.add(line.text)
        if survey.format() == Format.CONLL:
            raise _rows_began_earlier(source, line.number)
        yield line


def _rows_began_earlier(source: str, line: int) -> InputError:
    problem = "the lines up to here look like one word on each. Give --format conll, or --format words if they are not."
    return InputError(source, line, problem)
