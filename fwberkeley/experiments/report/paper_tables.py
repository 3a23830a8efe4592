"""The paper's §4: parsing, kind by kind."""

from collections.abc import Iterator
from functools import partial

from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.comparison import NOT_GIVEN, ORACLE_NOTE, compare
from fwberkeley.experiments.report.outcome import Outcome, given_brackets
from fwberkeley.experiments.report.table import Row, Table
from fwberkeley.experiments.systems import system_name
from fwberkeley.function_phrases.find import KIND_NAMES, KINDS, Kind
from fwberkeley.scoring.brackets import scored_brackets
from fwberkeley.scoring.counts import Counts
from fwberkeley.treebank.tree import Bracket, SpanTree

_ON_CTB = "The paper's figures are from CTB 8.0."


def paper_tables(outcome: Outcome) -> Iterator[Table]:
    for kind in outcome.kinds:
        yield _gold_boundaries(outcome, kind)
    yield _subphrases(outcome)
    yield _predicted_boundaries(outcome)


def _gold_boundaries(outcome: Outcome, kind: Kind) -> Table:
    number = f"4.{KINDS.index(kind) + 1}"
    note = (
        f"The {len(outcome.sentences(kind))} test sentences that hold the kind, with gold tags; both grammars are "
        f"trained on the training sentences that hold it. {ORACLE_NOTE} {_ON_CTB}"
    )
    table = Table(f"table-{number}", f"Table {number}: gold boundaries of {KIND_NAMES[kind]} (oracle)", note)
    systems = [system_name("baseline", kind), system_name("splice-oracle", kind)]
    compare(table, outcome, systems, kind=kind)
    compare(table, outcome, systems, kind=kind, without=[kind])
    return table


def _subphrases(outcome: Outcome) -> Table:
    note = f"The brackets inside each gold outermost phrase, as parsed alone from input II. {_ON_CTB}"
    table = Table("table-4.4", "Table 4.4: subphrases alone (oracle)", note)
    for kind in outcome.kinds:
        trees = outcome.trees(system_name("splice-oracle", kind))
        whole = outcome.measure(trees, partial(_counts_inside, kind=kind, own_bracket=True), kind)
        table.add_scores({"Kind": KIND_NAMES[kind], "System": "Oracle"}, whole, paper=paper.SUBPHRASES[kind])
        below = outcome.measure(trees, partial(_counts_inside, kind=kind, own_bracket=False), kind)
        table.add_scores({"Kind": KIND_NAMES[kind], "System": f"Oracle{NOT_GIVEN}"}, below)
    return table


def _predicted_boundaries(outcome: Outcome) -> Table:
    note = f"Each kind as in Tables 4.1 to 4.3, but with predicted boundaries. {_ON_CTB}{outcome.outside_note}"
    table = Table("table-4.5", "Table 4.5: splicing with predicted boundaries", note)
    for kind in outcome.kinds:
        splices = [system_name(base, kind) for base in outcome.splices()]
        names = [system_name("baseline", kind), *splices]
        compare(table, outcome, names, kind=kind, heading={"Kind": KIND_NAMES[kind]})
    if outcome.lacks_rows_by_kind():
        table.note += " Those for all kinds stand beside ours for all kinds, scored on the same sentences."
        for kind in outcome.kinds:
            heading: Row = {"Kind": f"{KIND_NAMES[kind]}, systems for all kinds"}
            compare(table, outcome, ["baseline", *outcome.for_all_kinds()], kind=kind, heading=heading)
    return table


def _counts_inside(gold: SpanTree, predicted: SpanTree, kind: Kind, own_bracket: bool) -> Counts:
    phrases = given_brackets(gold, [kind])

    def inside(tree: SpanTree) -> list[Bracket]:
        return scored_brackets((each for phrase in phrases for each in _within(tree, phrase, own_bracket)), gold)

    return Counts.of(inside(gold), inside(predicted))


def _within(tree: SpanTree, phrase: Bracket, own_bracket: bool) -> list[Bracket]:
    within = [bracket for bracket in tree.brackets if phrase.contains(bracket)]
    if phrase not in within:
        return within
    own = within.index(phrase)  # unary nodes above the phrase's own belong to input I
    return within[own:] if own_bracket else within[own + 1 :]
