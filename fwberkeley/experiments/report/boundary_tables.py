"""The paper's §2: how hard the boundaries are."""

from collections.abc import Iterator
from statistics import fmean

from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.experiments.report.table import Row, Table, paper_column
from fwberkeley.function_phrases.find import KIND_NAMES, KINDS, Kind, window_size
from fwberkeley.scoring.boundaries import FunctionWordReport
from fwberkeley.treebank.tree import unescape_word

_FREQUENT, _FEWEST_WORDS = 10, 5
_OWN_TREEBANK = "The paper's figures are from its authors' own treebank."


def boundary_tables(outcome: Outcome) -> Iterator[Table]:
    reports = outcome.function_word_reports
    for number, kind in enumerate(KINDS, 1):
        yield _function_words(reports, number, kind)
    row: Row = {
        "Test sentences": len(outcome.gold),
        "With such a phrase": reports[0].sentences_with_phrase,
        "With a wrong boundary, % of all": fmean(report.error_share for report in reports),
        paper_column("%"): paper.ERROR_SHARE,
    }
    yield Table("boundary-errors", "Sentences in which the baseline gets a boundary wrong (§2.1)", _OWN_TREEBANK, [row])
    windows: list[Row] = [
        {
            "Kind": KIND_NAMES[kind],
            "Window": window_size(outcome.train, kind),
            paper_column("window"): paper.WINDOWS[kind],
        }
        for kind in outcome.kinds
    ]
    note = "The mean length of the outermost training phrases of three words or more. The paper's are from CTB 8.0."
    yield Table("table-2.4", "Table 2.4: the CNN's window sizes", note, windows)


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
