"""Read one column of a table: CSV or TSV as any spreadsheet saves it, JSON Lines, or a JSON array of objects."""

import csv
import json
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from statistics import mode
from typing import Any, NamedTuple

from fwberkeley.constraints.constraint import Constraint
from fwberkeley.spelling.characters import has_chinese
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.reading import Line, visible

# Of two that fit equally, the first is taken, so those that text is least likely to hold come first.
DELIMITERS = ("\t", "_!_", "|||", "##", "\x01", ";", ",", "|")
JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\n\s*["\[]')
_NO_DELIMITER = "\x1f"
_DELIMITER_NOTE = re.compile(r'"?sep=.')  # Excel reads this from a first line
_ROWS_TO_FIND_A_COLUMN = 20
_MOST_NUMBERED_COLUMNS = 500
_LONGEST_CELL = 1 << 30
_LONGEST_SHOWN = 30


class Row(NamedTuple):
    """The value that is to be parsed, with its row's number and id, or else what is wrong with the row."""

    number: int
    value: Any
    id: Any = None
    fault: str | None = None
    marks: tuple[Constraint, ...] = ()


def rows_of_file(lines: Iterable[Line], source: str, column: str, id_column: str | None) -> Iterator[Row]:
    """Yield the rows of a table. Columns are named by the header, or numbered from 1 if there is none."""
    remaining, opening = iter(lines), []
    for line in remaining:
        opening.append(line)
        if line[1].strip(" \t["):
            break
    text, remaining = visible("\n".join(text for _, text in opening)).lstrip(), chain(opening, remaining)
    if re.match(r"\[\s*\{", text):
        yield from rows_of_records(enumerate(_json_array(remaining, source), 1), source, column, id_column)
    elif text.startswith("{"):
        records = ((number, _json_value(text)) for number, text in remaining if visible(text).strip())
        yield from rows_of_records(records, source, column, id_column)
    elif text:
        texts = (text for number, text in remaining if number > 1 or not _DELIMITER_NOTE.match(text))
        yield from _delimited_rows(texts, source, column, id_column)


def rows_of_records(records: Iterable[tuple[int, Any]], source: str, column: Any, id_column: Any) -> Iterator[Row]:
    """Yield a row for each numbered dictionary. A column that none of the first few has is taken for a mistake."""
    remaining, opening, keys = iter(records), [], dict[Any, None]()
    wanted = [name for name in (column, id_column) if name is not None]
    for numbered in islice(remaining, _ROWS_TO_FIND_A_COLUMN):
        opening.append(numbered)
        keys |= dict.fromkeys(numbered[1] if isinstance(numbered[1], Mapping) else ())
        if all(name in keys for name in wanted):
            break
    if opening and not keys:
        raise FwberkeleyError(f"{source} is not JSON Lines. Write each object on one line, or all in one array.")
    if opening:
        check_columns(wanted, list(keys), source)
    for number, record in chain(opening, remaining):
        if isinstance(record, Mapping):
            yield Row(number, record.get(column), None if id_column is None else record.get(id_column))
        else:
            yield Row(number, None, fault="this is not one whole JSON object")


def check_columns(wanted: Iterable[Any], columns: Sequence[Any], source: str) -> None:
    """Raise an error unless each wanted name is that of exactly one column."""
    for name in wanted:
        if columns.count(name) > 1:
            raise FwberkeleyError(f"{source} has several columns named {name!r}. Give each its own name.")
        if name not in columns:
            raise FwberkeleyError(f"{source} has no column {name!r}. Its columns are: {_listed(columns)}.")


def column_error(source: str, texts: Sequence[str]) -> FwberkeleyError:
    """Return the error for a table, with these lines, whose column was not named."""
    if JSON_START.match("\n".join(texts[:3])):
        keys = re.findall(r'[{,]\s*"([^"]*)"\s*:', "".join(texts[:_ROWS_TO_FIND_A_COLUMN]))
        return FwberkeleyError(
            f"{source} is JSON. If it has an object on each line, or is one array of them, name the text's key with "
            f"--column: {_listed(dict.fromkeys(keys)) or 'it has none'}. If not, write each text on a line."
        )
    texts = [text for text in texts if not _DELIMITER_NOTE.match(text)]
    rows = [cells for cells in _split(texts, _delimiter_of(texts)) if any(cells)]
    widest = max(rows[:_ROWS_TO_FIND_A_COLUMN], key=lambda cells: sum(map(bool, cells)), default=[])
    otherwise = " If each line is all text, give --format raw or words." if all(map(has_chinese, widest)) else ""
    return FwberkeleyError(
        f"{source} is a table that begins: {_listed(widest)}. Give the text's --column by its name or, if that row is "
        f"no header, by its number from 1. --id-column keeps an id.{otherwise}"
    )


def _listed(cells: Iterable[Any]) -> str:
    texts = [str(cell) for cell in islice(cells, _LONGEST_SHOWN)]
    return ", ".join(repr(text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…") for text in texts)


def _json_value(text: str) -> Any:
    try:
        return json.loads(visible(text[:1]) + text[1:], strict=False)
    except (ValueError, RecursionError):
        return None


def _json_array(lines: Iterable[Line], source: str) -> Any:
    try:
        return json.loads("\n".join(text for _, text in lines), strict=False)
    except json.JSONDecodeError as fault:
        raise InputError(source, fault.lineno, f"this is not JSON: {fault.msg}.") from None


def _delimited_rows(texts: Iterator[str], source: str, column: str, id_column: str | None) -> Iterator[Row]:
    wanted, opening = (
        [name for name in (column, id_column) if name is not None],
        list(islice(texts, _ROWS_TO_FIND_A_COLUMN)),
    )
    if found := _find_header(opening, column):
        header_number, delimiter, header = found
        names = _names(header, wanted)
    elif column.isdecimal():
        header_number, delimiter, header = 0, _delimiter_of(opening), []
        width = mode([len(cells) for cells in _split(opening, delimiter) if any(cells)] or [1])
        names = [str(place) for place in range(1, width + 1)]
    else:
        raise FwberkeleyError(f"No header has the column {column!r}. {column_error(source, opening)}")
    check_columns(wanted, names, source)
    for number, cells in islice(enumerate(_split(chain(opening, texts), delimiter), 1), header_number, None):
        is_header_again = len(cells) > 1 and cells == header  # where files were joined
        if (len(cells) == 1 or any(map(str.strip, cells))) and not is_header_again:
            record = {name: cell for name, cell in zip(names, cells) if cell.strip()}
            row = Row(number, record.get(column), record.get(id_column) if id_column else None)
            if any(map(str.strip, cells[len(names) :])):
                row = row._replace(fault=f"this row has too many cells. Put a text with {delimiter!r} in quotes")
            yield row


def _find_header(texts: list[str], column: str) -> tuple[int, str, list[str]] | None:
    """Return the number, the delimiter and the cells of the fullest row that names the column, as a title may too."""
    headers = [
        (number, delimiter, cells)
        for delimiter in (_NO_DELIMITER, *DELIMITERS)
        for number, cells in enumerate(_split(texts, delimiter), 1)
        if column in _names(cells, [column])
    ]
    if column.isdecimal():  # it is a place, unless it is too large for one, or in a first row such as pandas' 0,1,2
        is_place = 0 < int(column) <= _MOST_NUMBERED_COLUMNS
        headers = [each for each in headers if each[0] == 1 and (not is_place or "".join(each[2]).isdecimal())]
    return max(headers, key=lambda header: sum(map(bool, header[2])), default=None)


def _names(header: list[str], wanted: list[str]) -> list[str]:
    """Return the names of the columns, spelled as the user did where only their case differs."""
    names = [visible(cell).strip() for cell in header]
    as_wanted = {name.casefold(): name for name in wanted if name not in names}
    return [as_wanted.get(name.casefold(), name) for name in names]


def _delimiter_of(texts: Sequence[str]) -> str:
    """Return the delimiter that parts nearly all rows, most evenly, and with the most ids and numbers set off."""
    filled = [text for text in texts if text.strip()]

    def merit(delimiter: str) -> tuple[float, int]:
        rows = list(_split(filled, delimiter))
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        if not widths or widths.total() < 0.75 * len(rows):
            return 0, 0
        return max(widths.values()) / len(rows), sum(
            cell.isascii() and cell.isalnum() for cells in rows for cell in cells
        )

    return max([_NO_DELIMITER, *DELIMITERS], key=merit)


def _split(texts: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """Yield the cells of each row. Where a row's quotation marks break CSV's rules, they are a part of its text.

    A quoted cell may run over several lines. If it turns out to be none, the lines that it took are read again.
    """
    csv.field_size_limit(_LONGEST_CELL)
    remaining, put_back, taken = iter(texts), deque[str](), list[str]()

    def lines() -> Iterator[str]:
        while (text := put_back.popleft() if put_back else next(remaining, None)) is not None:
            taken.append(text)
            yield f"{text}\n"

    for line in lines():
        cells = None
        if '"' in line and len(delimiter) == 1:
            with suppress(csv.Error):
                cells = next(
                    csv.reader(chain([line], lines()), delimiter=delimiter, skipinitialspace=True, strict=True)
                )
        took_whole_rows = (
            delimiter == "\t" and cells and len(taken) > 1 and all(text.count("\t") == len(cells) - 1 for text in taken)
        )
        if cells is None or took_whole_rows:
            put_back.extendleft(reversed(taken[1:]))
            cells = taken[0].split(delimiter) if line.strip() else []
        yield cells
        taken.clear()
