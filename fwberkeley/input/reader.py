"""Read one input's lines in the layout that the user names, or that a sample of them shows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from fwberkeley.input.columns import is_metadata, read_columns
from fwberkeley.input.formats import UNSEGMENTED, Format, InputOptions, ModelProfile
from fwberkeley.input.ids import IdColumn, id_column_of
from fwberkeley.input.lines import read_line, read_partly_tagged
from fwberkeley.input.marks import (
    ANY_MARK,
    MarkError,
    has_marks,
    marks_in,
    refuse_tags_in_raw_text,
    tag_marks,
    without_marks,
)
from fwberkeley.input.origin import InputLine, Passage, Position
from fwberkeley.input.raw_text import Entry, RawText, without_spaces
from fwberkeley.input.sentence import Sentence
from fwberkeley.input.spacing import spacing_of
from fwberkeley.input.survey import TREE_SUFFIXES, are_rows, format_of_input, format_of_line
from fwberkeley.input.wrapping import Paragraph, Wrapping, paragraphs, wrapping_of
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.progress import log
from fwberkeley.support.reading import Line, decoding_fault
from fwberkeley.treebank.brackets import Titles
from fwberkeley.treebank.loading import TreeReader
from fwberkeley.treebank.notations import opens_treebank, read_trees

_ENTITY_LABEL = re.compile(r"[Oo]|[BIMES](?:[-_].+)?")
_DESCRIPTIONS = {Format.RAW: "unsegmented text", Format.CHARACTERS: "unsegmented text with spaces inside its words"}


class Layout(NamedTuple):
    """How an input is to be read.

    `tokens` says what those of a format such as `conll` are: words, characters, or stretches of raw text.
    """

    format: Format
    ids: IdColumn | None = None
    wrapping: Wrapping | None = None
    tokens: Format = Format.WORDS


@dataclass(frozen=True)
class SentenceReader:
    """Reads one input's lines into sentences or raw text, with an error in the place of each malformed one.

    The files of one command share `noted`, so that each kind of note is given once.
    """

    source: str
    options: InputOptions
    model: ModelProfile
    noted: set[str] = field(default_factory=set)

    def survey(self, sample: Sequence[InputLine]) -> Layout:
        """Return the layout of the input that the sample is from, as far as the user has not named it."""
        sample = [line._replace(text=without_marks(line.text, self.model)) for line in sample]
        options, texts = self.options, [line.text for line in sample if line.text.strip()]
        is_cells = options.column is not None or any(line.id is not None for line in sample)
        if options.format == Format.CHARACTERS and self.model.takes_raw_text and are_rows(texts, self.model):
            return Layout(Format.CONLL, tokens=Format.CHARACTERS)
        format = options.format or format_of_input(texts, self.source, options.encoding, self.model, is_cells)
        if format == Format.CONLL and texts and opens_treebank(texts[0]):
            format = Format.TREES
        if options.join_lines and format not in UNSEGMENTED:
            format = Format.RAW
        has_lines_of_text = not is_cells and format not in (Format.TREES, Format.CONLL)
        layout = Layout(format, id_column_of(texts) if has_lines_of_text else None)
        if format in (Format.TAGGED, Format.DELIMITED, Format.CONLL) and self.model.takes_raw_text:
            return layout._replace(tokens=self._spacing_of_tokens(sample, layout))
        if format not in UNSEGMENTED:
            return layout
        self._require_segmenter(format)
        if layout.ids or options.one_tree_per_line or options.join_lines is False:
            return layout
        return layout._replace(wrapping=wrapping_of([_spaced_as(format, line) for line in sample]))

    def may_open_rows(self, lines: Sequence[InputLine]) -> bool:
        """Tell whether the lines are CoNLL's comments, or one word and its tag, so that more must be seen."""
        texts = [line.text for line in lines if not is_metadata(line.text)]
        is_one_row = len(texts) == 1 and len(texts[0].split()) > 1 and are_rows(texts * 2, self.model)
        return not self.options.format and (not texts or is_one_row)

    def read(self, lines: Iterable[InputLine], layout: Layout) -> Iterator[Entry | InputError]:
        """Yield the sentences or the raw text of the lines."""
        self._describe(layout)
        if layout.wrapping or (self.options.join_lines and not layout.ids):
            lines = (_spaced_as(layout.format, self._unmarked(line)) for line in lines)
            yield from map(self._paragraph, paragraphs(lines, layout.wrapping, bool(self.options.join_lines)))
        elif layout.tokens == Format.WORDS:
            yield from self._entries(lines, layout)
        else:
            yield from (self._for_segmenter(found, layout.tokens) for found in self._entries(lines, layout))

    def _entries(self, lines: Iterable[InputLine], layout: Layout) -> Iterator[Entry | InputError]:
        if layout.format not in (Format.TREES, Format.CONLL):
            yield from (self._line(line, layout) for line in lines)
            return
        ids: dict[int, str] = {}
        faults: list[InputError] = []

        def numbered() -> Iterator[Line]:
            for line in lines:
                if line.marks:
                    raise FwberkeleyError("marks= is for lines of text, lists of words and `nltk.Tree`s.")
                if line.id is not None:
                    ids[line.number] = line.id
                if line.fault:
                    faults.append(InputError(self.source, line.number, line.fault, line.id))
                if line.is_apart:
                    yield line.number, ""
                yield line.number, line.text

        is_trees = layout.format == Format.TREES
        for found in self._trees(numbered()) if is_trees else read_columns(numbered(), self.source, self.model):
            while faults and faults[0].line < found.line:
                yield faults.pop(0)
            yield replace(found, id=ids[found.line]) if found.line in ids and isinstance(found, Sentence) else found
        yield from faults

    def _trees(self, lines: Iterable[Line]) -> Iterator[Sentence | InputError]:
        tree_reader = TreeReader(function_labels=self.model.keeps_function_labels, for_scoring=self.model.shows_trees)
        is_empty, has_text = True, False

        def watched() -> Iterator[Line]:
            nonlocal has_text
            for number, text in lines:
                has_text = has_text or bool(text.strip())
                yield number, text

        for found in read_trees(watched(), self.source, eager=not self.options.skip_malformed, titles=self._titles()):
            is_empty, found = False, tree_reader.checked(found, self.source)
            yield found if isinstance(found, InputError) else Sentence.of(found.tree, self.source, found.line, found.id)
        if is_empty and has_text:
            raise FwberkeleyError(
                f"There are no trees in {self.source}. For sentences, remove any markup and give another --format."
            )

    def _titles(self) -> Titles:
        if self.options.format:
            return Titles.ANY
        return Titles.ON_TOP if Path(self.source).suffix.lower() in TREE_SUFFIXES else Titles.NONE

    def _line(self, line: InputLine, layout: Layout) -> Entry | InputError:
        sentence_id, text = layout.ids.split(line.text) if layout.ids else (None, line.text)
        after_id = line.typed.index("\t", line.typed.index(sentence_id[0])) + 1 if sentence_id else 0
        place = Sentence((), source=self.source, line=line.number, id=sentence_id or line.id)
        if fault := line.fault or decoding_fault(line.text):
            return place.error(fault)
        is_named = self.options.format or self.options.join_lines
        format = layout.format if is_named else format_of_line(self._to_judge(text, layout), layout.format, self.model)
        if format == Format.TREES:
            return place.error("this is a tree, among lines of text. Give the trees in a file of their own.")
        if format in UNSEGMENTED and layout.format not in UNSEGMENTED:
            what = "cut into words" if self.model.takes_raw_text else "parsed as typed, for want of a segmenter"
            self._note("%s", place.error(f"this line is not segmented. Such lines are {what}."))
        try:
            passage, place = self._marked([line], place)
            if format in UNSEGMENTED and self.model.takes_raw_text:
                if self.model.takes_marks:
                    refuse_tags_in_raw_text(text := ANY_MARK.sub("", text), self.model)
                text = without_spaces(text) if format == Format.CHARACTERS else text
                return RawText(text, place, Position(passage, after_id), self.options.one_tree_per_line)
            return self._segmented(text, format, place, passage, after_id)
        except MarkError as error:
            return place.error(f"{error}.")
        except InputError as error:
            return error

    def _to_judge(self, text: str, layout: Layout) -> str:
        """Return a line without its marks. Among segmented lines, every space beside a mark counts."""
        if layout.format not in UNSEGMENTED and has_marks(text, self.model):
            return ANY_MARK.sub("", text)
        return without_marks(text, self.model)

    def _segmented(self, text: str, format: Format, place: Sentence, passage: Passage, start: int) -> Sentence:
        """Read a line of words. Where marks are declared, it may be partly tagged."""
        if not self.model.takes_marks:
            sentence, marks = read_line(text, format, place, passage, start), place.marks
        else:
            text = ANY_MARK.sub("" if format == Format.DELIMITED else " ", text)
            sentence, tags = read_partly_tagged(text, format, place, passage, start, self.model.tags)
            marks = (*place.marks, *tag_marks([] if self.options.ignore_tags else tags, self.model))
        return replace(sentence, marks=marks) if marks else sentence

    def _paragraph(self, paragraph: Paragraph) -> Entry | InputError:
        first = paragraph.lines[0]
        for line in paragraph.lines:
            if fault := line.fault or decoding_fault(line.text):
                return InputError(self.source, line.number, fault, first.id)
        place = Sentence((), source=self.source, line=first.number, id=first.id)
        try:
            passage, place = self._marked(paragraph.lines, place)
        except MarkError as error:
            return place.error(f"{error}.")
        return RawText(paragraph.text, place, Position(passage))

    def _marked(self, lines: Sequence[InputLine], place: Sentence) -> tuple[Passage, Sentence]:
        """Return the passage of these lines, and their place with any marks that they have."""
        if not any(line.marks or has_marks(line.typed, self.model) for line in lines):
            return Passage(lines), place
        passage = Passage(lines, ANY_MARK if self.model.takes_marks else None)
        return passage, replace(place, marks=marks_in(passage, self.model))

    def _unmarked(self, line: InputLine) -> InputLine:
        return line._replace(text=ANY_MARK.sub("", line.text)) if self.model.takes_marks else line

    def _spacing_of_tokens(self, sample: Sequence[InputLine], layout: Layout) -> Format:
        """Measure tokens that nothing vouches for as words: those of data for finding names, or with no tags."""
        found = replace(self, options=replace(self.options, format=layout.format))._entries(sample, layout)
        sentences = [each for each in found if isinstance(each, Sentence)]
        tags = [tag for sentence in sentences for tag in sentence.tags or ()]
        are_entity_labels = 2 * sum(bool(_ENTITY_LABEL.fullmatch(tag)) for tag in tags) >= len(tags) > 0
        if (tags or self.options.format) and (not are_entity_labels or self.model.tags.issuperset(tags)):
            return Format.WORDS
        if tags and all(len(word) == 1 or word.isascii() for sentence in sentences for word in sentence.words):
            return Format.CHARACTERS
        return spacing_of([" ".join(sentence.words) for sentence in sentences], self.model.words) or Format.WORDS

    def _for_segmenter(self, found: Entry | InputError, tokens: Format) -> Entry | InputError:
        """Turn a sentence whose tokens are no words back into raw text."""
        if not isinstance(found, Sentence) or not found.origin:
            return found
        text = " ".join(found.origin.words)
        text = without_spaces(text) if tokens == Format.CHARACTERS else text
        position = found.origin.position or Position(Passage([InputLine.of(found.line, text)]))
        place = Sentence((), source=self.source, line=found.line, id=found.id, marks=found.marks)
        is_one_sentence = tokens == Format.CHARACTERS or self.options.one_tree_per_line
        return RawText(text, place, position._replace(gap=None), is_one_sentence)

    def _require_segmenter(self, format: Format) -> None:
        if self.model.takes_raw_text:
            return
        if self.options.format or self.options.join_lines:
            what = f"--format {format}" if self.options.format else "--join-lines"
        else:
            what = f"{self.source} looks like {_DESCRIPTIONS[format]}, which"
        raise FwberkeleyError(
            f"{what} needs the segmenter of a model folder, such as zh, and a plain grammar has none. "
            "If these are words already, give --format words."
        )

    def _describe(self, layout: Layout) -> None:
        """Tell the user of each choice that was made for them."""
        if layout.format in UNSEGMENTED and not self.options.format and not self.options.join_lines:
            self._note(f"Reading %s as {_DESCRIPTIONS[layout.format]} (--format overrides this).", self.source)
        if layout.tokens in UNSEGMENTED:
            self._note("The tokens in %s are not words, so its text is segmented anew, without any tags.", self.source)
        if layout.wrapping and not self.options.join_lines:
            self._note("Joining the hard-wrapped lines of %s (--no-join-lines overrides this).", self.source)
        if layout.ids:
            self._note("Reading what stands before each tab in %s as the sentence's id.", self.source)

    def _note(self, message: str, subject: object) -> None:
        if message not in self.noted:
            self.noted.add(message)
            log.warning(message, subject)


def _spaced_as(format: Format, line: InputLine) -> InputLine:
    if format != Format.CHARACTERS:
        return line
    indentation = line.text[: len(line.text) - len(line.text.lstrip())]
    return line._replace(text=indentation + without_spaces(line.text))
