"""The paper's §2.2: how well each tagger finds the boundaries."""

from collections.abc import Iterator
from typing import NamedTuple

from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.experiments.report.table import Row, Table
from fwberkeley.experiments.systems import system_name
from fwberkeley.function_phrases.find import KIND_NAMES, Kind


class _Group(NamedTuple):
    """Systems that were given the same task. `kind` and `only` are as for `Outcome.boundary_scores`."""

    heading: str
    names: list[str]
    kind: Kind | None = None
    only: Kind | None = None


def taggers_table(outcome: Outcome) -> Table:
    note = (
        "Outermost phrases; both ends must be right. Each kind is trained and scored on the sentences that hold it, "
        "and 'all kinds' on all sentences, with gold tags. Gains are over the boundaries in the baseline's own trees, "
        "which the paper leaves out. The rules are this project's. The paper's figures are from CTB 8.0."
    )
    table = Table("table-2.5", "Table 2.5: finding the boundaries", note + outcome.outside_note)
    for heading, names, kind, only in _groups(outcome):
        baseline = outcome.boundary_scores(system_name("baseline", kind), kind, only)
        table.add_scores({"Kind": heading, "Boundaries": "The baseline's own trees"}, baseline)
        for name in names:
            row: Row = {"Kind": heading, "Boundaries": outcome.systems[name].tagger_title}
            table.add_scores(row, outcome.boundary_scores(name, kind, only), baseline, paper.BOUNDARIES.get(name))
    return table


def against_the_crf(outcome: Outcome) -> Table:
    note = "The paper's main claim is that the CNN beats the CRF. As in Table 2.5, but gains are over the CRF."
    table = Table("against-crf", "The CNN and other taggers against the CRF", note + outcome.outside_note)
    for heading, names, kind, only in _groups(outcome):
        crf = system_name("splice-crf", kind)
        if crf in names and len(names) > 1:
            reference = outcome.boundary_scores(crf, kind, only)
            for name in dict.fromkeys([crf, *names]):
                row: Row = {"Kind": heading, "Boundaries": outcome.systems[name].tagger_title}
                table.add_scores(row, outcome.boundary_scores(name, kind, only), None if name == crf else reference)
    return table


def _groups(outcome: Outcome) -> Iterator[_Group]:
    for kind in outcome.kinds:
        yield _Group(KIND_NAMES[kind], outcome.having([system_name(base, kind) for base in outcome.splices()]), kind)
    yield _Group("all kinds", outcome.for_all_kinds())
    if outcome.lacks_rows_by_kind():
        for kind in outcome.kinds:
            yield _Group(f"{KIND_NAMES[kind]} among all kinds", outcome.for_all_kinds(), only=kind)
