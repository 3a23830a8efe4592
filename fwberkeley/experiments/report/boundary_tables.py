"""The paper's §2: how well the baseline and each tagger find the boundaries."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.scores import FinishedRun
from fwberkeley.experiments.report.table import Row, Table, paper_column
from fwberkeley.experiments.systems import system_name
from fwberkeley.function_phrases.find import KIND_NAMES, KINDS, Kind, window_size
from fwberkeley.models.taggers import TAGGERS, Tagger
from fwberkeley.scoring.boundaries import FunctionWordReport
from fwberkeley.treebank.tree import unescape_word

CURVE_SIZE = "Training trees"
_FREQUENT, _FEWEST_WORDS = 10, 5
_OWN_TREEBANK = "The paper's figures are from its authors' own treebank."


def boundary_tables(run: FinishedRun) -> Iterator[Table]:
    reports = run.function_word_reports
    for number, kind in enumerate(KINDS, 1):
        yield _function_words(reports, number, kind)
    row: Row = {
        "Test sentences": len(run.gold),
        "With such a phrase": reports[0].sentences_with_phrase,
        "With a wrong boundary, % of all": fmean(report.error_share for report in reports),
        paper_column("%"): paper.ERROR_SHARE,
    }
    yield Table("boundary-errors", "Sentences in which the baseline gets a boundary wrong (§2.1)", _OWN_TREEBANK, [row])
    windows: list[Row] = [
        {
            "Kind": KIND_NAMES[kind],
            "Window": window_size(run.train, kind),
            paper_column("window"): paper.WINDOWS[kind],
        }
        for kind in run.kinds
    ]
    note = "The mean length of the outermost training phrases of three words or more. The paper's are from CTB 8.0."
    yield Table("table-2.4", "Table 2.4: the CNN's window sizes", note, windows)
    yield from (_taggers_table(run), _against_the_crf(run))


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
            row: Row = {"Word": unescape_word(score.word), "Tag": score.tag, "Count": score.count}
            row["Accuracy"] = fmean(each.accuracy for each in scores)
            table.rows.append(row | dict(zip(map(paper_column, ("count", "accuracy")), theirs)))
    return table


class _TaggingTask(NamedTuple):
    """Systems that were given the same task. `kind` and `only` are as for `FinishedRun.boundary_scores`."""

    heading: str
    names: list[str]
    kind: Kind | None = None
    only: Kind | None = None


def _taggers_table(run: FinishedRun) -> Table:
    note = (
        "Outermost phrases; both ends must be right. Each kind is trained and scored on the sentences that hold it, "
        "and 'all kinds' on all sentences, with gold tags. Gains are over the boundaries in the baseline's own trees, "
        "which the paper leaves out. The rules are this project's. The paper's figures are from CTB 8.0."
    )
    table = Table("table-2.5", "Table 2.5: finding the boundaries", note + run.outside_note)
    for heading, names, kind, only in _tasks(run):
        baseline = run.boundary_scores(system_name("baseline", kind), kind, only)
        table.add_scores({"Kind": heading, "Boundaries": "The baseline's own trees"}, baseline)
        for name in names:
            row: Row = {"Kind": heading, "Boundaries": run.systems[name].tagger_title}
            table.add_scores(row, run.boundary_scores(name, kind, only), baseline, paper.BOUNDARIES.get(name))
    return table


def _against_the_crf(run: FinishedRun) -> Table:
    note = "The paper's main claim is that the CNN beats the CRF. As in Table 2.5, but gains are over the CRF."
    table = Table("against-crf", "The CNN and other taggers against the CRF", note + run.outside_note)
    for heading, names, kind, only in _tasks(run):
        crf = system_name("splice-crf", kind)
        if crf in names and len(names) > 1:
            reference = run.boundary_scores(crf, kind, only)
            for name in dict.fromkeys([crf, *names]):
                row: Row = {"Kind": heading, "Boundaries": run.systems[name].tagger_title}
                table.add_scores(row, run.boundary_scores(name, kind, only), None if name == crf else reference)
    return table


def _tasks(run: FinishedRun) -> Iterator[_TaggingTask]:
    for kind in run.kinds:
        yield _TaggingTask(KIND_NAMES[kind], run.present([system_name(base, kind) for base in run.splices()]), kind)
    yield _TaggingTask("all kinds", run.for_all_kinds())
    if run.lacks_rows_by_kind():
        for kind in run.kinds:
            yield _TaggingTask(f"{KIND_NAMES[kind]} among all kinds", run.for_all_kinds(), only=kind)


def curve_table(run: FinishedRun) -> Table:
    note = (
        "Outermost phrases of all kinds, on all test sentences. Each size is a random part of the next, the same for "
        "all seeds. The dev trees and the number of cycles stay as they are. The CNN's gain is over the CRF: if it "
        "rises with the size, a larger treebank may let the CNN win, as it does in the paper."
    )
    table = Table("learning-curve", "Learning curve", note)
    for size, baseline, taggers in run.curve():
        heading: Row = {CURVE_SIZE: size}
        table.add_scores(heading | {"Boundaries": "The baseline's own trees"}, baseline)
        for tagger, counts in taggers.items():
            against = taggers.get(Tagger.CRF) if tagger == Tagger.CNN else None
            table.add_scores(heading | {"Boundaries": f"{TAGGERS[tagger].title} tagger"}, counts, against)
    return table
