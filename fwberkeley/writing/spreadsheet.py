"""CSV that Excel opens with its Chinese intact, and with no text run as a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from fwberkeley.support.reading import BYTE_ORDER_MARK

Cell = str | int | float | None
_OPENS_A_FORMULA = tuple("=+-@＝＋－＠")


def csv_lines(columns: Sequence[str], rows: Iterable[Iterable[Cell]]) -> Iterator[str]:
    """The header waits for the first row, so that a mistake in the input comes before any output."""
    rows = iter(rows)
    first = list(islice(rows, 1))
    yield BYTE_ORDER_MARK + _line(columns)
    yield from map(_line, chain(first, rows))


def _line(cells: Iterable[Cell]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(map(_defused, cells))
    return text.getvalue().removesuffix("\r\n")


def _defused(cell: Cell) -> Cell:
    if isinstance(cell, str):
        return f"'{cell}" if cell.lstrip().startswith(_OPENS_A_FORMULA) else cell
    return round(cell, 4) if isinstance(cell, float) else cell
