"""The paper's §2.2: how well each tagger finds the boundaries."""

from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.experiments.report.table import Row, Table
from fwberkeley.experiments.systems import system_name
from fwberkeley.function_phrases.find import KIND_NAMES, Kind

ALL_KINDS = "all kinds"


def taggers_table(outcome: Outcome) -> Table:
    note = (
        "Outermost phrases; both ends must be right. Each kind is trained and scored on the sentences that hold it, "
        f"and '{ALL_KINDS}' on all sentences, with gold tags. Gains are over the boundaries in the baseline's own "
        "trees, which the paper leaves out. The rules are this project's. The paper's figures are from CTB 8.0."
    )
    table = Table("table-2.5", "Table 2.5: finding the boundaries", note + outside_note(outcome))
    for kind in (*outcome.kinds, None):
        heading: Row = {"Kind": _heading(kind)}
        baseline = outcome.boundary_scores(system_name("baseline", kind), kind)
        table.add_scores(heading | {"Boundaries": "The baseline's own trees"}, baseline)
        for name in [*_taggers(outcome, kind), *outcome.outside_parsers]:
            row = heading | {"Boundaries": outcome.systems[name].tagger_title}
            table.add_scores(row, outcome.boundary_scores(name, kind), baseline, paper.BOUNDARIES.get(name))
    return table


def against_the_crf(outcome: Outcome) -> Table:
    note = "The paper's main claim is that the CNN beats the CRF. As in Table 2.5, but gains are over the CRF."
    table = Table("against-crf", "The CNN and other taggers against the CRF", note)
    for kind in (*outcome.kinds, None):
        crf, names = system_name("splice-crf", kind), _taggers(outcome, kind)
        if crf in names and len(names) > 1:
            reference = outcome.boundary_scores(crf, kind)
            for name in dict.fromkeys([crf, *names]):
                row: Row = {"Kind": _heading(kind), "Boundaries": outcome.systems[name].tagger_title}
                table.add_scores(row, outcome.boundary_scores(name, kind), None if name == crf else reference)
    return table


def outside_note(outcome: Outcome) -> str:
    """To go after the note of a table that has a row for each kind."""
    note = ""
    if outcome.outside.taggers or outcome.outside.parsers:
        note += " Outside systems were trained elsewhere, on data that this run does not know."
    if flat := [tagger.name for tagger in outcome.outside.taggers if tagger.is_one_layer]:
        note += (
            f" {', '.join(flat)} gave all kinds in one layer, so a kind's row counts as missed the phrases that lie "
            "inside another kind's."
        )
    return note


def _heading(kind: Kind | None) -> str:
    return KIND_NAMES[kind] if kind else ALL_KINDS


def _taggers(outcome: Outcome, kind: Kind | None) -> list[str]:
    """Their splices. One that marks only some kinds has no row for all."""
    names = outcome.having([system_name(base, kind) for base in outcome.splices()])
    return [name for name in names if kind or outcome.systems[name].kinds == outcome.kinds]
