"""Make a table narrow enough for print: fewer columns, and more rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from fwberkeley.experiments.report.table import HIGH, LOW, SPREAD, Row, Table, paper_column, shown

PAPERS_ROW = "paper, other data"
_INTERVAL = "95% interval"
_FROM_THE_PAPER = {"P": paper_column("P"), "R": paper_column("R"), "F1": paper_column("F")}
_FOLDED_IN = {HIGH, SPREAD, *_FROM_THE_PAPER.values()}


@dataclass(frozen=True)
class Group:
    heading: str
    rows: list[list[str]]


@dataclass(frozen=True)
class PrintLayout:
    columns: list[str]
    is_text: list[bool]
    groups: list[Group]


def print_layout(table: Table) -> PrintLayout:
    """A first column that repeats becomes headings, and the paper's scores a row under the system that they are for."""
    columns = [column for column in table.columns if column not in _FOLDED_IN]
    grouping = columns.pop(0) if _groups_rows(table, columns) else None
    has_spreads = SPREAD in table.columns
    groups = [
        Group(_heading(grouping, value), [line for row in rows for line in _lines(row, columns, has_spreads)])
        for value, rows in groupby(table.rows, key=lambda row: row.get(grouping or ""))
    ]
    names = [_INTERVAL if column == LOW else column for column in columns]
    return PrintLayout(names, list(map(table.is_text, columns)), groups)


def _groups_rows(table: Table, columns: list[str]) -> bool:
    if len(columns) < 2 or columns[1] not in ("System", "Boundaries"):
        return False
    return len({row[columns[0]] for row in table.rows}) < len(table.rows)


def _heading(column: str | None, value: object) -> str:
    if column is None:
        return ""
    return value[0].upper() + value[1:] if isinstance(value, str) else f"{value} {column.lower()}"


def _lines(row: Row, columns: list[str], has_spreads: bool) -> Iterator[list[str]]:
    yield [_cell(row, column, has_spreads) for column in columns]
    if _FROM_THE_PAPER["P"] in row:
        theirs: Row = {columns[0]: PAPERS_ROW} | {ours: row[name] for ours, name in _FROM_THE_PAPER.items()}
        yield [_cell(theirs, column, has_spreads) for column in columns]


def _cell(row: Row, column: str, has_spreads: bool) -> str:
    """A ± with nothing after it keeps an F1 in line with those that have a spread."""
    if column == LOW and LOW in row:
        return f"[{row[LOW]:+.1f}, {row[HIGH]:+.1f}]"
    if column == "F1" and has_spreads:
        return f"{row[column]:.2f}±{shown(SPREAD, row.get(SPREAD))}"
    return shown(column, row.get(column))
