"""A table of results, and the rows that compare systems."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import Any

from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.scores import CountsBySeed, FinishedRun, gain, means
from fwberkeley.function_phrases.find import Kind
from fwberkeley.scoring.counts import total
from fwberkeley.writing.files import Cell, csv_lines

Row = dict[str, Any]

GAIN, LOW, HIGH, P_VALUE, SPREAD = "Gain", "95% low", "95% high", "p", "F1 s.d."
NOT_GIVEN = ", without the given brackets"
ORACLE_NOTE = (
    "The oracle gets each outermost phrase's bracket for free, so it and its baseline are also scored without those."
)
_SCORES = "P", "R", "F1"
_PAPER = "Paper"


def paper_column(measure: str) -> str:
    return f"{_PAPER} {measure} (other data)"


PAPER_SCORES = {"P": paper_column("P"), "R": paper_column("R"), "F1": paper_column("F")}  # by our column


@dataclass
class Table:
    """A table of results. `name` is also the name of its files. A row need not fill every column."""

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
        self,
        heading: Row,
        counts: CountsBySeed,
        against: CountsBySeed | None = None,
        published: paper.Triple | None = None,
    ) -> Row:
        """Add and return a row of P, R and F1, with any gain over `against` and the paper's `published` scores."""
        row = heading | dict(zip(_SCORES, means(counts)))
        if len(counts) > 1:
            row[SPREAD] = stdev(total(seed).f1 for seed in counts)
        if against is not None:
            difference = gain(counts, against)
            row |= {GAIN: difference.f1, LOW: difference.low, HIGH: difference.high, P_VALUE: difference.p_value}
        if published:
            row |= dict(zip(PAPER_SCORES.values(), published))
        self.rows.append(row)
        return row

    def add_means(self, heading: Row, counts: Iterable[CountsBySeed], published: list[paper.Triple | None]) -> None:
        """Add a row with the mean P, R and F1 of several systems, and the paper's means if it has them all."""
        row = heading | dict(zip(_SCORES, map(fmean, zip(*map(means, counts)))))
        if None not in published:
            row |= dict(zip(PAPER_SCORES.values(), map(fmean, zip(*filter(None, published)))))
        self.rows.append(row)

    def is_text(self, column: str) -> bool:
        return any(isinstance(row.get(column), str) for row in self.rows)

    def style(self, column: str) -> str:
        """Return the CSS class of a column."""
        if column.startswith(_PAPER):
            return "paper"
        return "text" if self.is_text(column) else ""

    def texts(self) -> list[list[str]]:
        return [[format_cell(column, row.get(column)) for column in self.columns] for row in self.rows]

    def as_csv(self) -> Iterator[str]:
        return csv_lines(self.columns, (map(row.get, self.columns) for row in self.rows))


def format_cell(column: str, value: Cell) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if column == P_VALUE:
        return f"{value:.4f}"
    return f"{value:+.2f}" if column in (GAIN, LOW, HIGH) else f"{value:.2f}"


def add_systems(
    table: Table,
    run: FinishedRun,
    names: list[str],
    kind: Kind | None = None,
    without: Sequence[Kind] = (),
    **heading: str,
) -> dict[str, Row]:
    """Add a row of bracket scores for each named system that the run has, and return the rows by name.

    Gains are over the first system. `kind` and `without` are as for `FinishedRun.bracket_scores`. Each row
    starts with the cells of `heading`.
    """
    rows = {}
    baseline: CountsBySeed | None = None
    for name in run.present(names):
        system = run.systems[name]
        counts = run.bracket_scores(name, kind, without)
        title = system.title + NOT_GIVEN if without else system.title
        theirs = None if without else paper.PARSERS.get(name)
        rows[name] = table.add_scores({**heading, "System": title}, counts, baseline, theirs)
        if system.is_oracle:
            table.oracle_rows.append(rows[name])
        baseline = baseline or counts
    return rows
