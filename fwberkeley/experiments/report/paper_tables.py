"""The paper's tables: §2 on boundaries, with our learning curve, §4 on parsing, and the averages of its abstract."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean

from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.scores import FinishedRun, given_brackets
from fwberkeley.experiments.report.table import NOT_GIVEN, ORACLE_NOTE, Table, add_systems, paper_column
from fwberkeley.experiments.systems import system_name
from fwberkeley.function_phrases.find import KIND_NAMES, KINDS, Kind, window_size
from fwberkeley.scoring.boundaries import FunctionWordReport
from fwberkeley.scoring.brackets import scored_brackets
from fwberkeley.scoring.counts import Counts
from fwberkeley.treebank.tree import Bracket, SpanTree, unescape_word

CURVE_SIZE = "Training trees"
_FREQUENT, _FEWEST_WORDS = 10, 5
_ON_CTB = "The paper's figures are from CTB 8.0."
_OWN_TREEBANK = "The paper's figures are from its authors' own treebank."


def boundary_tables(run: FinishedRun) -> Iterator[Table]:
    reports = run.function_word_reports
    for number, kind in enumerate(KINDS, 1):
        yield _function_words(reports, number, kind)
    row = {
        "Test sentences": len(run.gold),
        "With such a phrase": reports[0].sentences_with_phrase,
        "With a wrong boundary, % of all": fmean(report.error_share for report in reports),
        paper_column("%"): paper.ERROR_SHARE,
    }
    yield Table("boundary-errors", "Sentences in which the baseline gets a boundary wrong (§2.1)", _OWN_TREEBANK, [row])
    note = "The mean length of the outermost training phrases of three words or more. The paper's are from CTB 8.0."
    windows = Table("table-2.4", "Table 2.4: the CNN's window sizes", note)
    for kind in run.kinds:
        ours, theirs = window_size(run.train, kind), paper.WINDOWS[kind]
        windows.rows.append({"Kind": KIND_NAMES[kind], "Window": ours, paper_column("window"): theirs})
    yield from (windows, *_tagger_tables(run))


def _function_words(reports: list[FunctionWordReport], number: int, kind: Kind) -> Table:
    note = (
        f"How often the baseline builds a phrase with both gold ends on the word. Words that occur {_FREQUENT} times "
        f"or more in the test set, and at least the {_FEWEST_WORDS} commonest. {_OWN_TREEBANK}"
    )
    table = Table(f"table-2.{number}", f"Table 2.{number}: the baseline's boundaries of {KIND_NAMES[kind]}", note)
    for scores in zip(*(report.words for report in reports)):
        score = scores[0]
        if score.kind == kind and (score.count >= _FREQUENT or len(table.rows) < _FEWEST_WORDS):
            theirs = paper.FUNCTION_WORDS.get(f"{score.word.translate(paper.SIMPLIFIED)}/{score.tag}", (None, None))
            row = {"Word": unescape_word(score.word), "Tag": score.tag, "Count": score.count}
            row["Accuracy"] = fmean(each.accuracy for each in scores)
            table.rows.append(row | dict(zip(map(paper_column, ("count", "accuracy")), theirs)))
    return table


def _tagger_tables(run: FinishedRun) -> list[Table]:
    """Return Table 2.5, and the same scores as gains over the CRF."""
    note = (
        "Outermost phrases; both ends must be right. Each kind is trained and scored on the sentences that hold it, "
        "and 'all kinds' on all sentences, with gold tags. Gains are over the boundaries in the baseline's own trees, "
        f"which the paper leaves out. The rules are this project's. {_ON_CTB}"
    )
    over_baseline = Table("table-2.5", "Table 2.5: finding the boundaries", note + run.outside_note)
    note = "The paper's main claim is that the CNN beats the CRF. As in Table 2.5, but gains are over the CRF."
    over_crf = Table("against-crf", "The CNN and other taggers against the CRF", note + run.outside_note)
    for task, names, kind, only in _tagging_tasks(run):
        baseline, crf = system_name("baseline", kind), system_name("splice-crf", kind)
        scores = {name: run.boundary_scores(name, kind, only) for name in (baseline, *names)}
        headings = {name: {"Kind": task, "Boundaries": run.systems[name].tagger_title} for name in scores}
        over_baseline.add_scores(headings[baseline], scores[baseline])
        for name in names:
            over_baseline.add_scores(headings[name], scores[name], scores[baseline], paper.BOUNDARIES.get(name))
        if crf in names and len(names) > 1:
            for name in dict.fromkeys([crf, *names]):
                over_crf.add_scores(headings[name], scores[name], None if name == crf else scores[crf])
    return [over_baseline, over_crf]


def _tagging_tasks(run: FinishedRun) -> Iterator[tuple[str, list[str], Kind | None, Kind | None]]:
    """Yield each task's title, the systems that were given it, and `kind` and `only` for `boundary_scores`."""
    for kind in run.kinds:
        yield KIND_NAMES[kind], run.present([system_name(base, kind) for base in run.splices()]), kind, None
    yield "all kinds", run.for_all_kinds(), None, None
    if run.lacks_rows_by_kind():
        for kind in run.kinds:
            yield f"{KIND_NAMES[kind]} among all kinds", run.for_all_kinds(), None, kind


def curve_table(run: FinishedRun) -> Table:
    note = (
        "Outermost phrases of all kinds, on all test sentences. Each size is a random part of the next, the same for "
        "all seeds. The dev trees and the number of cycles stay as they are. The CNN's gain is over the CRF: if it "
        "rises with the size, a larger treebank may let the CNN win, as it does in the paper."
    )
    table = Table("learning-curve", "Learning curve", note)
    for size, scores in run.curve():
        for name, counts in scores.items():
            against = scores.get("splice-crf") if name == "splice-cnn" else None
            table.add_scores({CURVE_SIZE: size, "Boundaries": run.systems[name].tagger_title}, counts, against)
    return table


def parsing_tables(run: FinishedRun) -> list[Table]:
    return [*(_gold_boundaries(run, kind) for kind in run.kinds), _subphrases(run), _predicted_boundaries(run)]


def _gold_boundaries(run: FinishedRun, kind: Kind) -> Table:
    number = f"4.{KINDS.index(kind) + 1}"
    note = (
        f"The {len(run.sentences(kind))} test sentences that hold the kind, with gold tags; both grammars are "
        f"trained on the training sentences that hold it. {ORACLE_NOTE} {_ON_CTB}"
    )
    table = Table(f"table-{number}", f"Table {number}: gold boundaries of {KIND_NAMES[kind]} (oracle)", note)
    systems = [system_name("baseline", kind), system_name("splice-oracle", kind)]
    add_systems(table, run, systems, kind)
    add_systems(table, run, systems, kind, without=[kind])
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
    note = f"Each kind as with its gold boundaries above, but with predicted ones. {_ON_CTB}{run.outside_note}"
    table = Table("table-4.5", "Table 4.5: splicing with predicted boundaries", note)
    for kind in run.kinds:
        names = [system_name(base, kind) for base in ("baseline", *run.splices())]
        add_systems(table, run, names, kind, Kind=KIND_NAMES[kind])
    if run.lacks_rows_by_kind():
        table.note += " Those for all kinds stand beside ours for all kinds, scored on the same sentences."
        for kind in run.kinds:
            heading = f"{KIND_NAMES[kind]}, systems for all kinds"
            add_systems(table, run, ["baseline", *run.for_all_kinds()], kind, Kind=heading)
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
        names = [system_name(base, kind) for kind in kinds]
        heading = {"Task": "Boundaries", "System": run.systems[names[0]].tagger_title}
        table.add_means(heading, map(run.boundary_scores, names, kinds), list(map(paper.BOUNDARIES.get, names)))
    for base in ("baseline", "splice-oracle", *in_every_kind):
        names = [system_name(base, kind) for kind in kinds]
        heading = {"Task": "Parsing", "System": run.systems[names[0]].title}
        table.add_means(heading, map(run.bracket_scores, names, kinds), list(map(paper.PARSERS.get, names)))
    return table
