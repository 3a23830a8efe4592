"""Read one column of a table: CSV or TSV as any spreadsheet saves it, JSON Lines, or a JSON array of objects."""

import csv
import json
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from fwberkeley.spelling.characters import has_chinese
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.reading import Line, visible

# The first that parts most rows alike is taken, so those that text is least likely to hold come first.
DELIMITERS = ("\t", "_!_", "|||", "\x01", ";", ",", "|")
JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\n\s*["\[]')
_NO_DELIMITER = "\x1f"
_DELIMITER_NOTE = re.compile(r'"?sep=.')  # Excel reads this from a first line
_ROWS_TO_FIND_A_COLUMN = 20
_LONGEST_CELL = 1 << 30
_LONGEST_SHOWN = 30


class Row(NamedTuple):
    """The value that is to be parsed, with its row's number and id, or else what is wrong with the row."""

    number: int
    value: Any
    id: Any = None
    fault: str | None = None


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
        texts = (text for _, text in remaining if not _DELIMITER_NOTE.match(text))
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
    may_be_text = "\t" in "".join(texts[:1]) and all(map(has_chinese, widest))
    otherwise = " If the tabs only stand between sentences, give --format raw or words." if may_be_text else ""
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
    wanted = [name for name in (column, id_column) if name is not None]
    if column.isdecimal():
        opening = list(islice(texts, _ROWS_TO_FIND_A_COLUMN))
        delimiter, header = _delimiter_of(opening), None
        widths = Counter(len(cells) for cells in _split(opening, delimiter) if any(cells))
        names = [str(place) for place in range(1, 1 + max(widths, key=widths.__getitem__, default=1))]
        rows = enumerate(_split(chain(opening, texts), delimiter), 1)
    else:
        number, delimiter, header = _find_header(texts, source, column)
        names, rows = _names(header, wanted), enumerate(_split(texts, delimiter), number + 1)
    check_columns(wanted, names, source)
    for number, cells in rows:
        if any(map(str.strip, cells)) and cells != header:  # a header comes again where files were joined
            record = {name: cell for name, cell in zip(names, cells) if cell.strip()}
            row = Row(number, record.get(column), record.get(id_column or "") if id_column else None)
            if any(map(str.strip, cells[len(names) :])):
                row = row._replace(fault=f"this row has too many cells. Put a text with {delimiter!r} in quotes")
            yield row


def _find_header(texts: Iterator[str], source: str, column: str) -> tuple[int, str, list[str]]:
    """Read on to the row that names the column, past any title. Return its number, its delimiter and its cells."""
    passed = []
    for text in islice(texts, _ROWS_TO_FIND_A_COLUMN):
        passed.append(text)
        for delimiter in _NO_DELIMITER, *DELIMITERS:
            cells = next(_split([text], delimiter))
            if column in _names(cells, [column]):
                return len(passed), delimiter, cells
    raise FwberkeleyError(f"No header has the column {column!r}. {column_error(source, passed)}")


def _names(header: list[str], wanted: list[str]) -> list[str]:
    """Return the names of the columns, spelled as the user did where only their case differs."""
    names = [visible(cell).strip() for cell in header]
    as_wanted = {name.casefold(): name for name in wanted if name not in names}
    return [as_wanted.get(name.casefold(), name) for name in names]


def _delimiter_of(texts: Sequence[str]) -> str:
    """Return the delimiter that gives the most rows the same number of cells, if it parts more than half."""
    filled = [text for text in texts if text.strip()]

    def even_share(delimiter: str) -> float:
        widths = Counter(map(len, _split(filled, delimiter)))
        parted = max((rows for width, rows in widths.items() if width > 1), default=0)
        return parted / max(1, widths.total())

    best = max(DELIMITERS, key=even_share)
    return best if even_share(best) >= 0.5 else _NO_DELIMITER


def _split(texts: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """Yield the cells of each row. Where a row's quotation marks break CSV's rules, they are a part of its text."""
    csv.field_size_limit(_LONGEST_CELL)
    remaining, put_back, taken = iter(texts), deque[str](), list[str]()

    def lines() -> Iterator[str]:
        while (text := put_back.popleft() if put_back else next(remaining, None)) is not None:
            taken.append(text)
            yield f"{text}\n"

    for line in lines():
        if '"' not in line or len(delimiter) > 1:
            yield taken[0].split(delimiter)
        else:
            try:
                yield next(csv.reader(chain([line], lines()), delimiter=delimiter, strict=True))
            except csv.Error:
                put_back.extendleft(reversed(taken[1:]))
                yield taken[0].split(delimiter)
        taken.clear()
