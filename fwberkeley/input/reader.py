"""Read lines in the format that the user names, or that a survey of them finds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from fwberkeley.input.columns import read_columns
from fwberkeley.input.formats import Format, InputOptions, ModelProfile
from fwberkeley.input.lines import read_line, split_id
from fwberkeley.input.looks import look_of, other_format
from fwberkeley.input.origin import InputLine, Passage, Position
from fwberkeley.input.raw_text import Entry, Paragraph, RawText, noting_hard_wraps, paragraphs
from fwberkeley.input.sentence import Sentence
from fwberkeley.input.survey import Survey
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.progress import log
from fwberkeley.support.reading import Line, decoding_fault
from fwberkeley.treebank.brackets import Titles, scan_trees
from fwberkeley.treebank.loading import TreeReader

_OVER_SEVERAL_LINES = (Format.TREES, Format.CONLL)
_DESCRIPTIONS = {
    Format.TAGGED: "tagged words",
    Format.DELIMITED: "words with delimiters between them",
    Format.CONLL: "a row of a file with one word on each line",
    Format.TREES: "a tree",
    Format.RAW: "unsegmented text",
}


@dataclass(frozen=True)
class SentenceReader:
    """Reads one input's lines into sentences or raw text, with an error in the place of each malformed one."""

    source: str
    options: InputOptions
    model: ModelProfile
    is_named_as_trees: bool = False

    def survey(self, lines: Iterable[InputLine]) -> Survey:
        survey = Survey(self.source, self.model, self.is_named_as_trees)
        if self.options.format not in _OVER_SEVERAL_LINES:  # which leave nothing to find out
            for line in lines:
                survey.add(line.text)
                if survey.is_settled:
                    break
        return survey

    def read(self, lines: Iterable[InputLine], survey: Survey) -> Iterator[Entry | InputError]:
        """Read the lines in the named or surveyed format."""
        format = self.options.format or survey.format() or Format.WORDS
        if format == Format.TREES:
            return self._trees(lines)
        if format == Format.CONLL:
            has_tags = not self.options.format and not survey.columns.is_bare_rows
            rows = ((line.number, line.text) for line in lines)
            return read_columns(rows, self.source, self.model, fewest_columns=2 if has_tags else 1)
        has_ids = survey.columns.has_ids
        if format == Format.RAW:
            self._prepare_for_raw_text()
        if format == Format.RAW and not has_ids:
            if self.options.join_lines:
                return map(self._paragraph, paragraphs(lines))
            lines = noting_hard_wraps(lines, self.source)
        if has_ids:
            log.warning("Reading what stands before each tab in %s as the sentence's id.", self.source)
        return (self._line(line, format, has_ids) for line in lines)

    def _trees(self, lines: Iterable[InputLine]) -> Iterator[Sentence | InputError]:
        tree_reader = TreeReader(function_labels=self.model.keeps_function_labels)
        is_empty, has_text = True, False

        def watched() -> Iterator[Line]:
            nonlocal has_text
            for line in lines:
                has_text = has_text or bool(line.text.strip())
                yield line.number, line.text

        for found in scan_trees(watched(), self.source, eager=not self.options.skip_malformed, titles=self._titles()):
            is_empty, found = False, tree_reader.checked(found, self.source)
            yield found if isinstance(found, InputError) else Sentence.of(found.tree, self.source, found.line)
        if is_empty and has_text:
            raise FwberkeleyError(
                f"There are no trees in {self.source}. For sentences, remove any markup and give another --format."
            )

    def _titles(self) -> Titles:
        if self.options.format:
            return Titles.ANY
        return Titles.ON_TOP if self.is_named_as_trees else Titles.NONE

    def _prepare_for_raw_text(self) -> None:
        if not self.model.takes_raw_text:
            option = "--join-lines" if self.options.join_lines else "--format raw"
            what = option if self.options.format else f"{self.source} looks like unsegmented text, which"
            raise FwberkeleyError(
                f"{what} needs the segmenter of a model folder, such as zh, and a plain grammar has none. "
                "If these are words already, give --format words."
            )
        if not self.options.format:
            log.warning("Reading %s as unsegmented text (--format overrides this).", self.source)

    def _paragraph(self, paragraph: Paragraph) -> Entry | InputError:
        for line in paragraph.lines:
            if fault := decoding_fault(line.text):
                return InputError(self.source, line.number, fault)
        place = Sentence((), source=self.source, line=paragraph.lines[0].number)
        return RawText(paragraph.text, place, Position(Passage(paragraph.lines)))

    def _line(self, line: InputLine, format: Format, has_ids: bool) -> Entry | InputError:
        sentence_id, text = split_id(line.text, only_one_tab=False) if has_ids else (None, line.text)
        place = Sentence((), source=self.source, line=line.number, id=sentence_id)
        after_id = line.typed.index("\t", line.typed.index(sentence_id[0])) + 1 if sentence_id else 0
        try:
            if not self.options.format:
                _check_look(text, format, place, self.model)
                _check_id(text, has_ids, format, place, self.model)
            if fault := decoding_fault(text):
                raise place.error(fault)
            if format == Format.RAW:
                return RawText(text, place, Position(Passage([line]), after_id))
            return read_line(text, format, place, Passage([line]), after_id)
        except InputError as error:
            return error


def _check_look(text: str, format: Format, place: Sentence, model: ModelProfile) -> None:
    if other := other_format(text, format, model):
        raise place.error(
            f"this looks like {_DESCRIPTIONS[other]}, unlike the other lines. Give --format {other}, or "
            f"--format {format} to read it as they are read."
        )


def _check_id(text: str, has_ids: bool, format: Format, place: Sentence, model: ModelProfile) -> None:
    if has_ids and place.id is None and text.strip():
        raise place.error(f"unlike other lines, this has no id. If it is a sentence, give --format {format}.")
    if has_ids and "\t" in text.strip():
        raise place.error(f"unlike other lines, this has a second tab. To read it as a space, give --format {format}.")
    stray_id, sentence = split_id(text)
    if stray_id and not stray_id.isalpha() and look_of(sentence, model):
        raise place.error(f"unlike other lines, this seems to have an id. If that is a word, give --format {format}.")


def read_pipe(reader: SentenceReader, lines: Iterable[InputLine]) -> Iterator[Entry | InputError]:
    """Read input that cannot be surveyed first, passing each line on as soon as its format is known."""
    read = _read_as_given if reader.options.format else _read_as_found
    return read(reader, reader.survey([]), iter(lines))


def _read_as_given(reader: SentenceReader, survey: Survey, lines: Iterator[InputLine]) -> Iterator[Entry | InputError]:
    """Read a pipe in the format that the user named. Its first line with text shows whether there are ids."""
    for line in lines:
        survey.add(line.text)
        if survey.has_text or reader.options.format in _OVER_SEVERAL_LINES:
            yield from reader.read(chain([line], lines), survey)
            return
        yield from reader.read([line], survey)


def _read_as_found(reader: SentenceReader, survey: Survey, lines: Iterator[InputLine]) -> Iterator[Entry | InputError]:
    """Read a pipe in the format of its first telling line. A line waits for the next only if it may be a row."""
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
    """Pass a pipe's lines on, and stop with an error if they turn out to be a table or rows."""
    for line in lines:
        survey.add(line.text)
        if survey.format() == Format.CONLL:
            raise _rows_began_earlier(source, line.number)
        yield line
        if survey.is_settled:
            break
    yield from lines


def _rows_began_earlier(source: str, line: int) -> InputError:
    problem = "the lines up to here look like one word on each. Give --format conll, or --format words if they are not."
    return InputError(source, line, problem)
