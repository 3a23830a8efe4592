"""Read whatever a user gives, and check it against the model: a file, a pipe, or a list from Python."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any

from fwberkeley.function_phrases.mark import is_reserved
from fwberkeley.input.formats import Format, InputOptions, ModelProfile
from fwberkeley.input.lines import from_tokens, split_id
from fwberkeley.input.looks import runs_on
from fwberkeley.input.origin import InputLine
from fwberkeley.input.raw_text import Entry, RawText
from fwberkeley.input.reader import SentenceReader, read_pipe
from fwberkeley.input.sentence import GIVEN_LIST, Sentence
from fwberkeley.spelling.characters import has_chinese
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.progress import log, muted
from fwberkeley.support.reading import STANDARD_INPUT, PathLike, encoding_of, read_typed_lines, source_name
from fwberkeley.treebank.loading import TreeReader
from fwberkeley.treebank.normalise import base_label
from fwberkeley.treebank.tagsets import BLANK_TAGS

Sentences = PathLike | Iterable[Any]
"""A file; or a list of lines, of word lists, of (word, tag) lists, or of `nltk.Tree`s; or those by their ids."""

_TAG = re.compile(r"[A-Z][A-Za-z_$-]*|[a-z]{1,4}")
_TREE_SUFFIXES = (".mrg", ".fid")
# So many unknown tags in one tree, if they are also most of its tags, show another tag set and not a rare tag.
_FEWEST_OF_ANOTHER_SET = 3


def read_input(given: Sentences, options: InputOptions, model: ModelProfile) -> Iterator[Entry]:
    """Return the input's sentences, or its lines of raw text.

    A file or a list is checked to its end first, so that a late mistake costs no parsing. A pipe cannot be.
    """
    if options.join_lines:
        if options.format not in (None, Format.RAW):
            raise FwberkeleyError(f"--join-lines is for unsegmented text, and not for --format {options.format}.")
        options = replace(options, format=Format.RAW)
    if isinstance(given, Mapping):
        ids = list(map(str, given))
        return (_with_id(entry, ids) for entry in _from_list(list(given.values()), options, model))
    if not isinstance(given, str | os.PathLike):
        return _from_list([given] if hasattr(given, "label") else list(given), options, model)
    if given != STANDARD_INPUT and not os.path.exists(given):  # noqa: PTH110 (a sentence may be too long for a Path)
        raise FwberkeleyError(f"There is no file '{given}'. To parse a sentence, put it in a list.")
    reader = SentenceReader(source_name(given), options, model, Path(given).suffix.lower() in _TREE_SUFFIXES)
    if given == STANDARD_INPUT or not Path(given).is_file():
        return _accepted(read_pipe(reader, _lines_of_file(given, options.encoding)), options, model)
    return _checked_first(reader, partial(_lines_of_file, given, options.encoding or encoding_of(given)))


def _with_id(entry: Entry, ids: list[str]) -> Entry:
    if isinstance(entry, RawText):
        return replace(entry, place=replace(entry.place, id=ids[entry.place.line - 1]))
    return replace(entry, id=ids[entry.line - 1])


def _checked_first(reader: SentenceReader, lines: Callable[[], Iterable[InputLine]]) -> Iterator[Entry]:
    options, model = reader.options, reader.model
    with muted():
        survey = reader.survey(lines())
        if reader.source == GIVEN_LIST and not options.format and survey.is_word_list:
            raise FwberkeleyError(
                "This looks like the words of one sentence. Give a list of sentences, [words], or format='words' if "
                "each is a sentence by itself."
            )
        for _ in _accepted(reader.read(lines(), survey), options, model):
            pass
    return _accepted(reader.read(lines(), survey), options, model)


def _from_list(items: list[Any], options: InputOptions, model: ModelProfile) -> Iterator[Entry]:
    if all(isinstance(item, str) for item in items):
        return _checked_first(SentenceReader(GIVEN_LIST, options, model), partial(_lines_of_list, items))
    if _is_one_tagged_sentence(items):
        raise FwberkeleyError("This looks like one tagged sentence. Give a list of sentences: [sentence].")
    if all(_is_id_and_text(item, model) for item in items):
        raise FwberkeleyError("These look like pairs of an id and a text. Give them as a dictionary: dict(pairs).")
    found: Iterable[Sentence | InputError]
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
    return starmap(InputLine.of, read_typed_lines(path, encoding))


def _lines_of_list(items: list[str]) -> Iterator[InputLine]:
    """Yield the lines of each string under that item's number. A line break within one ends a line, as in a file."""
    for number, item in enumerate(items, 1):
        column = 0
        for line in io.StringIO(item, newline="").readlines() or [""]:
            yield InputLine.of(number, line.rstrip("\r\n"), column)
            column += len(line)


def _is_one_tagged_sentence(items: list[Any]) -> bool:
    """Tell whether the items are one sentence's (word, tag) pairs, and not sentences of two words each."""
    if not all(isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[1], str) for item in items):
        return False
    return 2 * sum(
        bool(_TAG.fullmatch(tag)) and (tag.isupper() or not str(word).isascii()) for word, tag in items
    ) > len(items)


def _is_id_and_text(item: Any, model: ModelProfile) -> bool:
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


def _accepted(found: Iterable[Entry | InputError], options: InputOptions, model: ModelProfile) -> Iterator[Entry]:
    """Pass on what fits the model. Anything else is an error or, if the user asks, leaves an empty place."""
    checker = _TagChecker(model, options.ignore_tags)
    for each in found:
        try:
            if isinstance(each, InputError):
                raise each
            yield each if isinstance(each, RawText) else checker.fit(each)
        except InputError as error:
            if not options.skip_malformed:
                raise error.with_advice("To go on past such sentences, give --skip-malformed.") from None
            log.warning("Skipped %s", error.with_advice("Its place in the output is kept."))
            yield Sentence((), source=error.source, line=error.line, id=error.id, is_malformed=True)


class _TagChecker:
    """Makes a sentence's tags and marks fit the model, or says why they cannot."""

    def __init__(self, model: ModelProfile, ignore_tags: bool) -> None:
        self._model, self._ignore_tags = model, ignore_tags
        self._by_capitals = {tag.upper(): tag for tag in sorted(model.tags)}
        self._noted: set[str] = set()

    def fit(self, sentence: Sentence) -> Sentence:
        if sentence.marks and not self._model.takes_marks:
            raise sentence.error("this line holds phrase marks. To use them, give --method splice --boundaries marks.")
        if sentence.tags is None:
            return sentence
        if self._ignore_tags:
            return replace(sentence, tags=None)
        if self._model.tags.issuperset(sentence.tags):
            return sentence
        if BLANK_TAGS.issuperset(sentence.tags):
            return replace(sentence, tags=None)
        tags = tuple(map(self._spelled, sentence.tags))
        unknown = [tag for tag in dict.fromkeys(tags) if tag not in self._model.tags]
        is_another_set = len(unknown) >= _FEWEST_OF_ANOTHER_SET and 2 * len(unknown) > len(set(tags))
        if unknown and (sentence.tree is None or is_another_set):
            raise sentence.error(self._refusal(unknown[0]))
        self._note(unknown, sentence)
        return replace(sentence, tags=tags)

    def _spelled(self, tag: str) -> str:
        """Return the tag as the model spells it, whatever its case and function labels."""
        if tag in self._model.tags:
            return tag
        return self._by_capitals.get(tag.upper()) or self._by_capitals.get(base_label(tag).upper()) or tag

    def _refusal(self, tag: str) -> str:
        if is_reserved(tag):
            return f"{tag} is a placeholder, which needs a grammar that has it, such as MODEL/ALL_MODEL.gr."
        return (
            f"these words are tagged, but the model has no tag '{tag}'. Its tags are: "
            f"{' '.join(sorted(self._model.tags))}. Map yours to these, or parse the words alone with --ignore-tags."
        )

    def _note(self, unknown: list[str], sentence: Sentence) -> None:
        """Warn once of each unknown tag. A treebank's test part often has a rare one, and must still be parsed."""
        for tag in unknown:
            if tag not in self._noted:
                self._noted.add(tag)
                note = sentence.error(f"the grammar has no tag {tag}, so it parses such sentences from their words.")
                log.warning("%s", note)
