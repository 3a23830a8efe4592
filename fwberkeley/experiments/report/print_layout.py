"""Make a table narrow enough for print: fewer columns, and more rows."""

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
    groups = [
        Group(_heading(grouping, value), [line for row in rows for line in _lines(row, columns)])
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


def _lines(row: Row, columns: list[str]) -> list[list[str]]:
    own = [_cell(row, column) for column in columns]
    if _FROM_THE_PAPER["P"] not in row:
        return [own]
    theirs = [shown(column, row.get(_FROM_THE_PAPER.get(column, ""))) for column in columns]
    if SPREAD in row:
        theirs[columns.index("F1")] += "±"  # which keeps it in line
    return [own, [PAPERS_ROW, *theirs[1:]]]


def _cell(row: Row, column: str) -> str:
    if column == LOW and LOW in row:
        return f"[{row[LOW]:+.1f}, {row[HIGH]:+.1f}]"
    if column == "F1" and SPREAD in row:
        return f"{row[column]:.2f}±{row[SPREAD]:.2f}"
    return shown(column, row.get(column))
