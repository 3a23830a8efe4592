"""Rows that compare systems' bracket scores."""

from collections.abc import Sequence

from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.experiments.report.table import Cell, Measured, Row, Table
from fwberkeley.function_phrases.find import Kind, outermost_phrases
from fwberkeley.scoring.brackets import bracket_counts
from fwberkeley.scoring.counts import Counts
from fwberkeley.treebank.tree import Bracket, SpanTree

NOT_GIVEN = ", without the given brackets"
ORACLE_NOTE = (
    "The oracle gets each outermost phrase's bracket for free, so it and its baseline are also scored without those."
)


def given_brackets(gold: SpanTree, kinds: Sequence[Kind]) -> list[Bracket]:
    return [Bracket(start, end, label or "") for start, end, _, label in outermost_phrases(gold, kinds)]


def compare(
    table: Table,
    outcome: Outcome,
    names: Sequence[str],
    *,
    without: Sequence[Kind] = (),
    heading: dict[str, Cell] | None = None,
) -> dict[str, Row]:
    """Add a row for each of these systems that the run has. The first is the baseline of the others."""

    def count(gold: SpanTree, predicted: SpanTree) -> Counts:
        return bracket_counts(gold, predicted, without=given_brackets(gold, without) if without else ())

    rows = {}
    baseline: Measured | None = None
    for name in outcome.having(names):
        system = outcome.systems[name]
        measured = outcome.measure(outcome.trees(name), count, system.kind)
        title = system.title + NOT_GIVEN if without else system.title
        theirs = None if without else paper.PARSERS.get(name)
        rows[name] = table.add_scores({**(heading or {}), "System": title}, measured, baseline, theirs)
        if system.is_oracle:
            table.oracle_rows.append(rows[name])
        baseline = baseline or measured
    return rows
