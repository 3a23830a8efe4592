"""A table of results."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import stdev
from typing import Any

from fwberkeley.experiments.report.measured import Measured, gain, means
from fwberkeley.experiments.report.paper import Triple
from fwberkeley.scoring.counts import total
from fwberkeley.writing.files import Cell, csv_lines

Row = dict[str, Cell]

GAIN, LOW, HIGH, P_VALUE, SPREAD = "Gain", "95% low", "95% high", "p", "F1 s.d."
_PAPER = "Paper"


def paper_column(measure: str) -> str:
    return f"{_PAPER} {measure} (other data)"


@dataclass
class Table:
    """`name` is also the name of its files. A row need not fill every column."""

    name: str
    title: str
    note: str
    rows: list[Row] = field(default_factory=list)
    oracle_rows: list[Row] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        names = dict.fromkeys(column for row in self.rows for column in row)
        return sorted(names, key=lambda column: column.startswith(_PAPER))

    def add_scores(
        self, heading: Row, measured: Measured, against: Measured | None = None, paper: Triple | None = None
    ) -> Row:
        row = heading | dict(zip(("P", "R", "F1"), means(measured)))
        if len(measured) > 1:
            row[SPREAD] = stdev(total(counts).f1 for counts in measured)
        if against is not None:
            difference = gain(measured, against)
            row |= {GAIN: difference.f1, LOW: difference.low, HIGH: difference.high, P_VALUE: difference.p_value}
        if paper:
            row |= dict(zip(map(paper_column, ("P", "R", "F")), paper))
        self.rows.append(row)
        return row

    def is_text(self, column: str) -> bool:
        return any(isinstance(row.get(column), str) for row in self.rows)

    def style(self, column: str) -> str:
        if column.startswith(_PAPER):
            return "paper"
        return "text" if self.is_text(column) else ""

    def texts(self) -> list[list[str]]:
        return [[shown(column, row.get(column)) for column in self.columns] for row in self.rows]

    def as_dict(self) -> dict[str, Any]:
        return {"title": self.title, "note": self.note, "rows": self.rows}

    def as_csv(self) -> Iterator[str]:
        return csv_lines(self.columns, (map(row.get, self.columns) for row in self.rows))


def shown(column: str, value: Cell) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if column == P_VALUE:
        return f"{value:.4f}"
    return f"{value:+.2f}" if column in (GAIN, LOW, HIGH) else f"{value:.2f}"
