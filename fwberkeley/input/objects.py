"""Turn what a Python program gives, a list, a dictionary or a data frame, into rows of text or into sentences."""

import io
import json
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import repeat
from typing import Any

from fwberkeley.constraints.constraint import Constraint
from fwberkeley.input.formats import Format, InputOptions, ModelProfile
from fwberkeley.input.lines import from_tokens, split_tags
from fwberkeley.input.marks import ANY_MARK, MarkError, given_marks
from fwberkeley.input.origin import InputLine
from fwberkeley.input.sentence import Sentence
from fwberkeley.input.spacing import is_text, runs_on
from fwberkeley.input.survey import TAG
from fwberkeley.input.tables import Row, check_columns, rows_of_records
from fwberkeley.spelling.characters import has_chinese
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.treebank.loading import TreeReader

GIVEN_TABLE = "the given table"
_FILE_SUFFIX = re.compile(r"\.\w{1,10}$", re.ASCII)
_ITEMS_TO_JUDGE = 100
_MISSING = "NAType", "NaTType"


def rows_of_object(given: Any, options: InputOptions, model: ModelProfile) -> list[Row]:
    """Return a row for each item of a list or a dictionary, or for each value in the column of a table."""
    if options.column is not None:
        return _rows_of_table(given, options.column, options.id_column)
    if columns := _columns_of(given):
        raise FwberkeleyError(f"This is a table. Name the text's column with column=..., from {columns}.")
    if isinstance(given, Mapping):
        return [Row(number, value, key) for number, (key, value) in enumerate(given.items(), 1)]
    items = [given] if _is_tree(given) else list(_values(given))
    sample = [item for item in items[:_ITEMS_TO_JUDGE] if not is_missing(item)]
    if sample and all(isinstance(item, Mapping) for item in sample):
        raise FwberkeleyError(f"These are records. Name the text's key with column=..., from {list(sample[0])}.")
    if sample and all(isinstance(item, str) for item in sample) and not options.format:
        _refuse_file_names(sample)
        _refuse_word_list(sample, model)
    return [Row(number, item) for number, item in enumerate(items, 1)]


def is_missing(value: Any) -> bool:
    """Tell whether a value is what tables have for an empty cell: None, NaN, or pandas' NA or NaT."""
    return value is None or (isinstance(value, float) and math.isnan(value)) or type(value).__name__ in _MISSING


def as_texts(rows: list[Row], options: InputOptions, model: ModelProfile) -> list[Row] | None:
    """Return the rows if their values are texts, or rows of one text each, and None if they are words or trees."""
    values = [row.value for row in rows if not is_missing(row.value)]
    if all(isinstance(value, str) or not isinstance(value, Iterable | Sentence) for value in values):
        return rows if options.column is not None or all(isinstance(value, str) for value in values) else None
    if options.format == Format.WORDS or not all(_is_sequence(value) and len(value) <= 1 for value in values):
        return None
    firsts = [value[0] for value in values if len(value)]
    if not all(isinstance(first, str) or is_missing(first) for first in firsts):
        return None
    if not model.takes_raw_text and not any(_is_text(first, model) for first in firsts[:_ITEMS_TO_JUDGE]):
        return None
    return [row if is_missing(row.value) else row._replace(value=next(iter(row.value), "")) for row in rows]


def lines_of_rows(rows: Iterable[Row], options: InputOptions) -> Iterator[InputLine]:
    """Yield the lines of each row's text, under that row's number and id. A line break ends a line, as in a file."""
    for number, value, id, fault, marks in rows:
        if any(isinstance(each, Mapping) for each in (value if isinstance(value, list) else [value])):
            fault = "this value holds an object, and not text"
        if fault or is_missing(value):
            yield InputLine(number, "", "", 0, _id_text(id), True, fault or _missing(number))
        else:
            text = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else str(value)
            lines = _lines_of_text(text, number, _id_text(id), options)
            yield from _with_own_marks(list(lines), marks) if marks else lines


def with_marks(rows: list[Row], marks: Any, model: ModelProfile) -> list[Row]:
    """Give each row its marks, from a list that has those of every row in turn, or a dictionary of them by id."""
    if isinstance(marks, Mapping):
        if strays := marks.keys() - {row.id for row in rows}:
            raise FwberkeleyError(f"marks= has the key {strays.pop()!r}, which is no sentence's id.")
        marks = [marks.get(row.id) for row in rows]
    marks = list(_values(marks))
    if len(marks) != len(rows):
        raise FwberkeleyError(f"marks= needs a list of marks for each of the {len(rows)} items, and has {len(marks)}.")
    return [_marked_row(row, () if is_missing(own) else own, model) for row, own in zip(rows, marks)]


def _marked_row(row: Row, marks: Iterable[Any], model: ModelProfile) -> Row:
    item = row.value.leaves() if _is_tree(row.value) else row.value
    if not isinstance(item, Sized):
        return row if is_missing(item) else row._replace(fault="with marks=, an item is a string or a list.")
    try:
        return row._replace(marks=tuple(given_marks(marks, len(item), model)))
    except MarkError as error:
        return row._replace(fault=f"{error}.")


def _with_own_marks(lines: list[InputLine], marks: Sequence[Constraint]) -> Iterator[InputLine]:
    """Yield the lines of one item, each with the marks that lie in it."""
    own = [
        [each for each in marks if line.column <= each.start < each.end <= line.column + len(line.typed)]
        for line in lines
    ]
    fault = "a mark runs over the end of a line." if sum(map(len, own)) < len(marks) else None
    for line, kept in zip(lines, own):
        yield line._replace(marks=tuple(each.shifted(-line.column) for each in kept), fault=fault)


def _lines_of_text(text: str, number: int, id: str | None, options: InputOptions) -> Iterator[InputLine]:
    """Yield the lines of one item. A blank line within a table's cell only parts its paragraphs."""
    is_cell = options.column is not None
    is_apart, column = id is not None or is_cell, 0
    is_one_line = (is_apart and options.one_tree_per_line) or (is_cell and not text.strip())
    for typed in [text] if is_one_line else io.StringIO(text, newline="").readlines() or [""]:
        is_gap = is_cell and not is_one_line and not typed.strip()
        if not is_gap:
            yield InputLine.of(number, typed.rstrip("\r\n"), column)._replace(id=id, is_apart=is_apart)
        is_apart, column = is_gap, column + len(typed)


def sentences_of_rows(rows: list[Row], options: InputOptions, model: ModelProfile) -> Iterator[Sentence | InputError]:
    """Yield a sentence, or an error, for each row whose value is a tree or a list of words."""
    values = [row.value for row in rows if not is_missing(row.value)]
    if not all(map(_is_token_list, values)) and not all(
        _is_tree(value) or isinstance(value, Sentence) for value in values
    ):
        raise FwberkeleyError("Give a list of one sort: lines, lists of words, lists of (word, tag) pairs, or trees.")
    _refuse_other_rows([value for value in values[:_ITEMS_TO_JUDGE] if _is_sequence(value)], options, model)
    tree_reader = TreeReader(function_labels=model.keeps_function_labels)
    for number, value, id, fault, marks in rows:
        place = Sentence((), line=number, id=_id_text(id))
        try:
            if fault or is_missing(value):
                raise place.error(fault or _missing(number))
            if isinstance(value, Sentence):
                sentence = value
            elif not _is_tree(value):
                sentence = from_tokens(value, place)
                if model.takes_marks and not model.splices and any(map(ANY_MARK.fullmatch, sentence.words)):
                    raise place.error("a list of words holds no marks. Give a line of text, or the marks with marks=.")
            elif isinstance(found := next(tree_reader.converted([value])), InputError):
                raise place.error(found.problem)
            else:
                sentence = Sentence.of(found.tree, line=number, id=place.id)
            yield _with_marks_on_words(sentence, marks) if marks else sentence
        except InputError as error:
            yield error


def _with_marks_on_words(sentence: Sentence, marks: Sequence[Constraint]) -> Sentence:
    """Give the sentence marks that count its words, with the offsets that those words have."""
    assert sentence.origin
    _, spans = sentence.origin.located
    if max(mark.end for mark in marks) > len(spans):
        raise sentence.error(f"a mark ends past the last of the {len(spans)} words.")
    located = (mark._replace(start=spans[mark.start][0], end=spans[mark.end - 1][1]) for mark in marks)
    return replace(sentence, marks=tuple(located))


def _id_text(id: Any) -> str | None:
    """Return an id as text. A data frame turns whole numbers into floats if one is missing."""
    if is_missing(id):
        return None
    return str(int(id) if isinstance(id, float) and id.is_integer() else id)


def _missing(number: int) -> str:
    return f"row {number} has no text, as its value is missing"


def _columns_of(given: Any) -> list[Any]:
    """Return the names of the columns of a data frame from pandas, Polars, Arrow or Datasets, or else none."""
    return list(getattr(given, "column_names" if hasattr(type(given), "column_names") else "columns", ()))


def _rows_of_table(table: Any, column: Any, id_column: Any) -> list[Row]:
    columns = list(table) if isinstance(table, Mapping) else _columns_of(table)
    if not columns:
        records = list(table)
        if not all(isinstance(record, Mapping) for record in records):
            raise FwberkeleyError("column= is for a file, a data frame, or a list of dictionaries.")
        return list(rows_of_records(enumerate(records, 1), GIVEN_TABLE, column, id_column))
    check_columns([name for name in (column, id_column) if name is not None], columns, GIVEN_TABLE)
    ids = repeat(None) if id_column is None else _values(table[id_column])
    return [Row(number, value, id) for number, (value, id) in enumerate(zip(_values(table[column]), ids), 1)]


def _values(column: Any) -> Iterable[Any]:
    if isinstance(column, Mapping):  # as `DataFrame.to_dict` gives it
        return column.values()
    to_list = getattr(column, "to_pylist", None) or getattr(column, "to_list", None)
    return to_list() if to_list else column


def _refuse_file_names(items: Sequence[str]) -> None:
    """Refuse names, as `glob` gives them. A string in a list is never opened, since it may be a stranger's text."""
    if all(_FILE_SUFFIX.search(item) and os.path.isfile(item) for item in items):  # noqa: PTH113 (it may be too long)
        raise FwberkeleyError("These are names of files. To read them, give each as a `pathlib.Path`.")


def _refuse_word_list(items: Sequence[str], model: ModelProfile) -> None:
    tokens = [token for item in items for token in item.split()]
    if 1 < len(tokens) <= len(items) and all(len(item.split()) < 2 for item in items):
        words = [word for word, _ in split_tags(tokens)]
        is_mostly_known = 2 * sum(word in model.words or len(word) <= 2 or word.isascii() for word in words) > len(
            words
        )
        if is_mostly_known and not any(runs_on(word, model.words) for word in words):
            raise FwberkeleyError(
                "This looks like the words of one sentence. Give a list of sentences, [words], or format='words' if "
                "each is a sentence by itself."
            )


def _refuse_other_rows(rows: list[Any], options: InputOptions, model: ModelProfile) -> None:
    """Refuse lists that are not a sentence's words: its (word, tag) pairs, or the cells of a table's row."""
    pairs = [row for row in rows if len(row) == 2 and isinstance(row[1], str)]
    tagged = [tag for word, tag in pairs if TAG.fullmatch(tag) and (tag.isupper() or not str(word).isascii())]
    texts = [row for row in rows if _holds_a_sentence(row, len(rows) > 1, model)]
    if 2 * len(texts) >= len(rows) > 0 and len(set(map(len, rows))) == 1 and options.format != Format.WORDS:
        if len(pairs) == len(rows) and not any(has_chinese(str(first)) for first, _ in pairs):
            raise FwberkeleyError("These look like pairs of an id and a text. Give them as a dictionary: dict(pairs).")
        raise FwberkeleyError(
            "These lists hold whole sentences, as a table's rows do. Give a list of the texts alone, or "
            "format='words' if they are words."
        )
    if len(pairs) == len(rows) and 2 * len(tagged) > len(rows):
        raise FwberkeleyError("This looks like one tagged sentence. Give a list of sentences: [sentence].")


def _holds_a_sentence(row: Any, is_one_of_several: bool, model: ModelProfile) -> bool:
    """Tell whether a cell of the row is a text. A list of words may have one long name, but its marks stand free."""
    cells = [cell for cell in row if isinstance(cell, str)]
    if any(cell in tuple("，。！？,.!?") for cell in cells):
        return False
    is_likely = is_one_of_several or not any(map(has_chinese, cells[:1]))
    return any(_is_text(cell, model) and (is_likely or not cell[-1].isalnum()) for cell in cells)


def _is_text(value: Any, model: ModelProfile) -> bool:
    return isinstance(value, str) and has_chinese(value) and is_text(value, model.words)


def _is_tree(value: Any) -> bool:
    return callable(getattr(value, "label", None))  # a table's row may have a field of that name


def _is_token_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping) and not _is_tree(value)


def _is_sequence(value: Any) -> bool:
    return _is_token_list(value) and hasattr(value, "__len__") and hasattr(value, "__getitem__")
