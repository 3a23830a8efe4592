"""The paper's §4, and our comparisons over all sentences."""

from collections.abc import Iterator, Sequence
from functools import partial

from fwberkeley.experiments.plan import PAPER_TAGGERS
from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.experiments.report.table import Cell, Measured, Table
from fwberkeley.phrases.find import KIND_NAMES, KINDS, outermost_phrases
from fwberkeley.scoring.boundaries import nested_phrase_counts
from fwberkeley.scoring.brackets import bracket_counts, scored_brackets, tag_counts
from fwberkeley.scoring.counts import Counts, percent, total
from fwberkeley.treebank.tree import Bracket, SpanTree

NOT_GIVEN = ", without the given brackets"
_ON_CTB = "The paper's figures are from CTB 8.0."
_ORACLE = (
    "The oracle gets each outermost phrase's bracket for free, so it and its baseline are also scored without those."
)


def paper_tables(outcome: Outcome) -> Iterator[Table]:
    for kind in outcome.settings.kinds:
        number = f"4.{KINDS.index(kind) + 1}"
        note = (
            f"The {len(outcome.sentences(kind))} test sentences that hold the kind, with gold tags; both grammars are "
            f"trained on the training sentences that hold it. {_ORACLE} {_ON_CTB}"
        )
        table = Table(f"table-{number}", f"Table {number}: gold boundaries of {KIND_NAMES[kind]} (oracle)", note)
        _compare(table, outcome, [f"{kind}-baseline", f"{kind}-splice-oracle"], kind)
        _compare(table, outcome, [f"{kind}-baseline", f"{kind}-splice-oracle"], kind, without=[kind])
        yield table
    yield _subphrases(outcome)
    note = f"Each kind as in Tables 4.1 to 4.3, but with predicted boundaries. {_ON_CTB}"
    table = Table("table-4.5", "Table 4.5: splicing with predicted boundaries", note)
    for kind in outcome.settings.kinds:
        systems = [f"{kind}-baseline", *(f"{kind}-splice-{tagger}" for tagger in PAPER_TAGGERS)]
        _compare(table, outcome, systems, kind, heading={"Kind": KIND_NAMES[kind]})
    yield table


def overall_tables(outcome: Outcome) -> Iterator[Table]:
    general = [system for system in outcome.systems.values() if system.kind is None]
    with_tags = [system.name for system in general if system.gold_tags]
    note = f"Splicing is the paper's, here with one grammar for all kinds; guided parsing is ours. {_ORACLE}"
    table = Table("all-sentences", "All sentences, gold tags given", note)
    _compare(table, outcome, with_tags, None)
    _compare(table, outcome, ["baseline", "splice-oracle"], None, without=outcome.settings.kinds)
    yield table

    table = Table(
        "words-alone", "All sentences, from words alone", "No gold tags. Tag accuracy leaves out punctuation."
    )
    others = [system.name for system in general if not system.gold_tags and "our-tags" not in system.name]
    _compare(table, outcome, [others[0], "words-baseline-our-tags", *others[1:]], None, tag_accuracy=True)
    yield table
    if "words-guided" in outcome.systems:
        note = "What guiding adds once the better tags are accounted for."
        table = Table("predicted-tags", "All sentences, with our predicted tags", note)
        _compare(table, outcome, ["words-baseline-our-tags", "words-guided"], None)
        yield table

    note = "Every function-word phrase in each system's trees, with gold tags. Errors are 100 less F1."
    table = Table("nested-phrases", "Function-word phrases, nested ones too", note)
    baseline = outcome.measure(outcome.trees("baseline"), nested_phrase_counts, None)
    errors = 100 - total(map(total, baseline)).f1
    table.add_scores({"System": "Baseline"}, baseline)
    for name in with_tags[1:]:
        measured = outcome.measure(outcome.trees(name), nested_phrase_counts, None)
        row = table.add_scores({"System": outcome.systems[name].title}, measured, baseline)
        row["Fewer errors, %"] = percent(errors - 100 + total(map(total, measured)).f1, errors)
    yield table


def _given_brackets(gold: SpanTree, kinds: Sequence[str]) -> list[Bracket]:
    return [Bracket(start, end, label or "") for start, end, _, label in outermost_phrases(gold, kinds)]


def _compare(
    table: Table,
    outcome: Outcome,
    systems: list[str],
    kind: str | None,
    *,
    without: Sequence[str] = (),
    heading: dict[str, Cell] | None = None,
    tag_accuracy: bool = False,
) -> None:
    """Add a row for each of `systems` that the run has. The first is the baseline of the others."""

    def count(gold: SpanTree, predicted: SpanTree) -> Counts:
        return bracket_counts(gold, predicted, without=_given_brackets(gold, without) if without else ())

    baseline: Measured | None = None
    for name in filter(outcome.systems.__contains__, systems):
        measured = outcome.measure(outcome.trees(name), count, kind)
        title = outcome.systems[name].title + (NOT_GIVEN if without else "")
        row = table.add_scores(
            {**(heading or {}), "System": title}, measured, baseline, None if without else paper.PARSERS.get(name)
        )
        if tag_accuracy:
            row["Tag accuracy"] = total(map(total, outcome.measure(outcome.trees(name), tag_counts, kind))).recall
        baseline = baseline or measured


def _subphrases(outcome: Outcome) -> Table:
    note = f"The brackets inside each gold outermost phrase, as parsed alone from input II. {_ON_CTB}"
    table = Table("table-4.4", "Table 4.4: subphrases alone (oracle)", note)
    for kind in outcome.settings.kinds:
        for own_bracket in (True, False):
            count = partial(_counts_inside, kind=kind, own_bracket=own_bracket)
            measured = outcome.measure(outcome.trees(f"{kind}-splice-oracle"), count, kind)
            heading: dict[str, Cell] = {
                "Kind": KIND_NAMES[kind],
                "System": "Oracle" + ("" if own_bracket else NOT_GIVEN),
            }
            table.add_scores(heading, measured, paper=paper.SUBPHRASES[kind] if own_bracket else None)
    return table


def _counts_inside(gold: SpanTree, predicted: SpanTree, kind: str, own_bracket: bool) -> Counts:
    given = _given_brackets(gold, [kind])

    def inside(tree: SpanTree) -> list[Bracket]:
        result = []
        for phrase in given:
            within = [bracket for bracket in tree.brackets if phrase.contains(bracket)]
            # Unary nodes above the phrase's own belong to input I.
            result += within[within.index(phrase) + (not own_bracket) :] if phrase in within else within
        return scored_brackets(result, gold)

    return Counts.of(inside(gold), inside(predicted))
