"""Read lines in the format that the user names, or that a survey of them finds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fwberkeley.input.columns import read_columns
from fwberkeley.input.formats import Expectations, Format, InputOptions, Look
from fwberkeley.input.lines import read_line, read_raw_text, split_id
from fwberkeley.input.looks import look_of
from fwberkeley.input.origin import Cursor, InputLine, Passage
from fwberkeley.input.paragraphs import Paragraph, noting_hard_wraps, paragraphs
from fwberkeley.input.sentence import Sentence
from fwberkeley.input.survey import Survey
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.progress import log
from fwberkeley.support.reading import Line, decoding_fault
from fwberkeley.treebank.brackets import Titles, scan_trees
from fwberkeley.treebank.loading import TreeReader

_DESCRIPTIONS = {
    Format.TAGGED: "tagged words",
    Format.DELIMITED: "words with delimiters between them",
    Format.CONLL: "a row of a file with one word on each line",
    Format.TREES: "a tree",
    Format.RAW: "unsegmented text",
}


@dataclass(frozen=True)
class SentenceReader:
    """Yields each sentence, or what is wrong with it."""

    source: str
    options: InputOptions
    model: Expectations
    is_named_as_trees: bool = False

    def survey(self, lines: Iterable[InputLine]) -> Survey:
        survey = Survey(self.source, self.model, self.is_named_as_trees)
        if self.options.format not in (Format.TREES, Format.CONLL):  # which leave nothing to find out
            for line in lines:
                survey.add(line.text)
        return survey

    def read(self, lines: Iterable[InputLine], survey: Survey) -> Iterator[Sentence | InputError]:
        """`survey` has seen all of these lines, or in a pipe the first."""
        format = self.options.format or survey.format() or Format.WORDS
        if format == Format.TREES:
            return self._trees(lines)
        if format == Format.CONLL:
            has_tags = not self.options.format and not survey.columns.is_bare_rows
            rows = ((line.number, line.text) for line in lines)
            return read_columns(rows, self.source, self.model, fewest_columns=2 if has_tags else 1)
        if format == Format.RAW:
            self._prepare_for_raw_text()
        if format == Format.RAW and not survey.columns.has_ids:
            if self.options.join_lines:
                return (found for paragraph in paragraphs(lines) for found in self._paragraph(paragraph))
            lines = noting_hard_wraps(lines, self.source)
        if survey.columns.has_ids:
            log.warning("Reading what stands before each tab in %s as the sentence's id.", self.source)
        return (found for line in lines for found in self._line(line, format, survey.columns.has_ids))

    def _trees(self, lines: Iterable[InputLine]) -> Iterator[Sentence | InputError]:
        reading = TreeReader(function_labels=self.model.keeps_function_labels)
        is_empty, has_text = True, False

        def watched() -> Iterator[Line]:
            nonlocal has_text
            for line in lines:
                has_text = has_text or bool(line.text.strip())
                yield line.number, line.text

        for found in scan_trees(watched(), self.source, eager=not self.options.skip_malformed, titles=self._titles()):
            is_empty, found = False, reading.checked(found, self.source)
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
        if self.model.segment is None:
            option = "--join-lines" if self.options.join_lines else "--format raw"
            what = option if self.options.format else f"{self.source} looks like unsegmented text, which"
            raise FwberkeleyError(
                f"{what} needs the segmenter of a model folder, such as zh, and a plain grammar has none. "
                "If these are words already, give --format words."
            )
        if not self.options.format:
            log.warning("Reading %s as unsegmented text (--format overrides this).", self.source)

    def _paragraph(self, paragraph: Paragraph) -> Iterable[Sentence | InputError]:
        for line in paragraph.lines:
            if fault := decoding_fault(line.text):
                return [InputError(self.source, line.number, fault)]
        place = Sentence((), source=self.source, line=paragraph.lines[0].number)
        return read_raw_text(paragraph.text, place, self.model, Cursor(Passage(paragraph.lines)))

    def _line(self, line: InputLine, format: Format, has_ids: bool) -> Iterable[Sentence | InputError]:
        sentence_id, text = split_id(line.text, only_one_tab=False) if has_ids else (None, line.text)
        place = Sentence((), source=self.source, line=line.number, id=sentence_id)
        after_id = line.typed.index("\t", line.typed.index(sentence_id[0])) + 1 if sentence_id else 0
        try:
            if not self.options.format:
                _check_look(look_of(text, self.model), format, place)
                _check_id(text, has_ids, format, place, self.model)
            return read_line(text, format, place, self.model, Cursor(Passage([line]), after_id))
        except InputError as error:
            return [error]


def _check_look(look: Look | None, format: Format, place: Sentence) -> None:
    if look and look.is_sure and look.format not in (format, Format.WORDS):
        raise place.error(
            f"this looks like {_DESCRIPTIONS[look.format]}, unlike the other lines. Give --format {look.format}, or "
            f"--format {format} to read it as they are read."
        )


def _check_id(text: str, has_ids: bool, format: Format, place: Sentence, model: Expectations) -> None:
    if has_ids and place.id is None and text.strip():
        raise place.error(f"unlike other lines, this has no id. If it is a sentence, give --format {format}.")
    if has_ids and "\t" in text.strip():
        raise place.error(f"unlike other lines, this has a second tab. To read it as a space, give --format {format}.")
    stray_id, sentence = split_id(text)
    if stray_id and not stray_id.isalpha() and look_of(sentence, model):
        raise place.error(f"unlike other lines, this seems to have an id. If that is a word, give --format {format}.")
