"""A table of results, and its forms as text, CSV and LaTeX."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import Any

from fwberkeley.experiments.report.paper import Triple
from fwberkeley.scoring.counts import Counts, total
from fwberkeley.scoring.significance import paired_bootstrap

Cell = str | int | float | None
Row = dict[str, Cell]
Measured = Sequence[Sequence[Counts]]
"""Counts for each seed and sentence."""

GAIN, LOW, HIGH, P_VALUE = "Gain", "95% low", "95% high", "p"
_PAPER = "Paper"
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}"}
_LATEX |= {">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"} | {c: "\\" + c for c in "&%$#_{}"}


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
        """Means over seeds. The bootstrap resamples sentences, each with its counts from all seeds together."""
        totals = [total(counts) for counts in measured]
        row = dict(heading)
        row |= {"P": fmean(t.precision for t in totals), "R": fmean(t.recall for t in totals)}
        row["F1"] = fmean(t.f1 for t in totals)
        if len(totals) > 1:
            row["F1 s.d."] = stdev(t.f1 for t in totals)
        if against is not None:
            difference = paired_bootstrap(_by_sentence(against), _by_sentence(measured))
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
        return [[_shown(column, row.get(column)) for column in self.columns] for row in self.rows]

    def as_dict(self) -> dict[str, Any]:
        return {"title": self.title, "note": self.note, "rows": self.rows}

    def as_csv(self) -> str:
        """With a byte-order mark, without which Excel garbles Chinese."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(self.columns)
        writer.writerows([_for_spreadsheet(row.get(column)) for column in self.columns] for row in self.rows)
        return f"\ufeff{text.getvalue().rstrip()}"

    def as_latex(self) -> str:
        """Needs booktabs, and ctex or xeCJK for Chinese."""
        header, *body = (" & ".join(map(_latex, cells)) + r" \\" for cells in (self.columns, *self.texts()))
        alignment = "".join("l" if self.is_text(column) else "r" for column in self.columns) or "l"
        caption = _latex(f"{self.title}. {self.note}")
        lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
        return "\n".join(
            [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", *lines, r"\end{tabular}", r"\end{table}"]
        )


def _by_sentence(measured: Measured) -> list[Counts]:
    return [total(all_seeds) for all_seeds in zip(*measured)]


def _shown(column: str, value: Cell) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if column == P_VALUE:
        return f"{value:.4f}"
    return f"{value:+.2f}" if column in (GAIN, LOW, HIGH) else f"{value:.2f}"


def _for_spreadsheet(value: Cell) -> Cell:
    if isinstance(value, str):
        return f"'{value}" if re.match(r"[=+\-@＝＋－＠]", value) else value
    return round(value, 4) if isinstance(value, float) else value


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)
