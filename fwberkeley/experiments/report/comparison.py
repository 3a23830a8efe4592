"""Rows that compare systems' bracket scores."""

from collections.abc import Sequence

from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.measured import Measured
from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.experiments.report.table import Row, Table
from fwberkeley.function_phrases.find import Kind

NOT_GIVEN = ", without the given brackets"
ORACLE_NOTE = (
    "The oracle gets each outermost phrase's bracket for free, so it and its baseline are also scored without those."
)


def compare(
    table: Table,
    outcome: Outcome,
    names: Sequence[str],
    *,
    kind: Kind | None = None,
    without: Sequence[Kind] = (),
    heading: Row | None = None,
) -> dict[str, Row]:
    """Add a row for each of these systems that the run has, on `kind`'s sentences. Gains are over the first."""
    rows = {}
    baseline: Measured | None = None
    for name in outcome.having(names):
        system = outcome.systems[name]
        measured = outcome.bracket_scores(name, kind, without)
        title = system.title + NOT_GIVEN if without else system.title
        theirs = None if without else paper.PARSERS.get(name)
        rows[name] = table.add_scores({**(heading or {}), "System": title}, measured, baseline, theirs)
        if system.is_oracle:
            table.oracle_rows.append(rows[name])
        baseline = baseline or measured
    return rows
