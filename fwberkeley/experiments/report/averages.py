"""The counterparts of the figures in the paper's abstract and conclusion."""

from collections.abc import Sequence
from statistics import fmean

from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.measured import means
from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.experiments.report.table import Row, Table, paper_column
from fwberkeley.experiments.systems import system_name

_MEASURES = ("P", "R", "F")


def averages_table(outcome: Outcome) -> Table:
    note = (
        "Plain means over the kinds, each on its own sentences. The paper's 'average accuracy' is mean precision: "
        "75.63 for the CNN's boundaries (74.97 in its English abstract), and for parsing 80.78 with gold boundaries "
        "and 76.60 with the CNN's. Its figures here are the means of its tables, from CTB 8.0."
    )
    table, kinds = Table("averages", "The paper's headline averages", note + outcome.outside_note), outcome.kinds
    in_every_kind = [
        base for base in outcome.splices() if all(system_name(base, kind) in outcome.systems for kind in kinds)
    ]
    for base in in_every_kind:
        ours = [means(outcome.boundary_scores(system_name(base, kind), kind)) for kind in kinds]
        theirs = [paper.BOUNDARIES.get(system_name(base, kind)) for kind in kinds]
        table.rows.append(_row("Boundaries", outcome.systems[system_name(base, kinds[0])].tagger_title, ours, theirs))
    for base in ("baseline", "splice-oracle", *in_every_kind):
        ours = [means(outcome.bracket_scores(system_name(base, kind), kind)) for kind in kinds]
        theirs = [paper.PARSERS.get(system_name(base, kind)) for kind in kinds]
        table.rows.append(_row("Parsing", outcome.systems[system_name(base, kinds[0])].title, ours, theirs))
    return table


def _row(task: str, title: str, ours: Sequence[paper.Triple], theirs: Sequence[paper.Triple | None]) -> Row:
    row: Row = {"Task": task, "System": title, **dict(zip(("P", "R", "F1"), map(fmean, zip(*ours))))}
    if None not in theirs:
        row |= dict(zip(map(paper_column, _MEASURES), map(fmean, zip(*filter(None, theirs)))))
    return row
