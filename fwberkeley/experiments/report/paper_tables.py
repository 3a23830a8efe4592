"""The paper's §4, on parsing kind by kind, and the averages of its abstract."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean

from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.scores import FinishedRun, given_brackets, means
from fwberkeley.experiments.report.table import NOT_GIVEN, ORACLE_NOTE, Row, Table, add_systems, paper_column
from fwberkeley.experiments.systems import system_name
from fwberkeley.function_phrases.find import KIND_NAMES, KINDS, Kind
from fwberkeley.scoring.brackets import scored_brackets
from fwberkeley.scoring.counts import Counts
from fwberkeley.treebank.tree import Bracket, SpanTree

_ON_CTB = "The paper's figures are from CTB 8.0."


def paper_tables(run: FinishedRun) -> Iterator[Table]:
    for kind in run.kinds:
        yield _gold_boundaries(run, kind)
    yield _subphrases(run)
    yield _predicted_boundaries(run)


def _gold_boundaries(run: FinishedRun, kind: Kind) -> Table:
    number = f"4.{KINDS.index(kind) + 1}"
    note = (
        f"The {len(run.sentences(kind))} test sentences that hold the kind, with gold tags; both grammars are "
        f"trained on the training sentences that hold it. {ORACLE_NOTE} {_ON_CTB}"
    )
    table = Table(f"table-{number}", f"Table {number}: gold boundaries of {KIND_NAMES[kind]} (oracle)", note)
    systems = [system_name("baseline", kind), system_name("splice-oracle", kind)]
    add_systems(table, run, systems, kind=kind)
    add_systems(table, run, systems, kind=kind, without=[kind])
    return table


def _subphrases(run: FinishedRun) -> Table:
    note = f"The brackets inside each gold outermost phrase, as parsed alone from input II. {_ON_CTB}"
    table = Table("table-4.4", "Table 4.4: subphrases alone (oracle)", note)
    for kind in run.kinds:
        trees = run.trees(system_name("splice-oracle", kind))
        whole = run.measure(trees, partial(_counts_inside, kind=kind, own_bracket=True), kind)
        table.add_scores({"Kind": KIND_NAMES[kind], "System": "Oracle"}, whole, published=paper.SUBPHRASES[kind])
        below = run.measure(trees, partial(_counts_inside, kind=kind, own_bracket=False), kind)
        table.add_scores({"Kind": KIND_NAMES[kind], "System": f"Oracle{NOT_GIVEN}"}, below)
    return table


def _predicted_boundaries(run: FinishedRun) -> Table:
    note = f"Each kind as in Tables 4.1 to 4.3, but with predicted boundaries. {_ON_CTB}{run.outside_note}"
    table = Table("table-4.5", "Table 4.5: splicing with predicted boundaries", note)
    for kind in run.kinds:
        splices = [system_name(base, kind) for base in run.splices()]
        names = [system_name("baseline", kind), *splices]
        add_systems(table, run, names, kind=kind, heading={"Kind": KIND_NAMES[kind]})
    if run.lacks_rows_by_kind():
        table.note += " Those for all kinds stand beside ours for all kinds, scored on the same sentences."
        for kind in run.kinds:
            heading: Row = {"Kind": f"{KIND_NAMES[kind]}, systems for all kinds"}
            add_systems(table, run, ["baseline", *run.for_all_kinds()], kind=kind, heading=heading)
    return table


def _counts_inside(gold: SpanTree, predicted: SpanTree, kind: Kind, own_bracket: bool) -> Counts:
    """Count the brackets inside the gold outermost phrases of a kind, with or without each phrase's own."""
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


def averages_table(run: FinishedRun) -> Table:
    note = (
        "Plain means over the kinds, each on its own sentences. The paper's 'average accuracy' is mean precision: "
        "75.63 for the CNN's boundaries (74.97 in its English abstract), and for parsing 80.78 with gold boundaries "
        "and 76.60 with the CNN's. Its figures here are the means of its tables, from CTB 8.0."
    )
    table, kinds = Table("averages", "The paper's headline averages", note + run.outside_note), run.kinds
    in_every_kind = [base for base in run.splices() if all(system_name(base, kind) in run.systems for kind in kinds)]
    for base in in_every_kind:
        ours = [means(run.boundary_scores(system_name(base, kind), kind)) for kind in kinds]
        theirs = [paper.BOUNDARIES.get(system_name(base, kind)) for kind in kinds]
        table.rows.append(_mean_row("Boundaries", run.systems[system_name(base, kinds[0])].tagger_title, ours, theirs))
    for base in ("baseline", "splice-oracle", *in_every_kind):
        ours = [means(run.bracket_scores(system_name(base, kind), kind)) for kind in kinds]
        theirs = [paper.PARSERS.get(system_name(base, kind)) for kind in kinds]
        table.rows.append(_mean_row("Parsing", run.systems[system_name(base, kinds[0])].title, ours, theirs))
    return table


def _mean_row(task: str, title: str, ours: Sequence[paper.Triple], theirs: Sequence[paper.Triple | None]) -> Row:
    row: Row = {"Task": task, "System": title, **dict(zip(("P", "R", "F1"), map(fmean, zip(*ours))))}
    if None not in theirs:
        row |= dict(zip(map(paper_column, ("P", "R", "F")), map(fmean, zip(*filter(None, theirs)))))
    return row
