"""The paper's §2: how hard the boundaries are, and how well each tagger finds them."""

from collections.abc import Iterator
from statistics import fmean

from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.outcome import PAPER_TAGGERS, Outcome
from fwberkeley.experiments.report.table import Cell, Table, paper_column
from fwberkeley.experiments.systems import system_name
from fwberkeley.function_phrases.find import KIND_NAMES, KINDS, Kind, Phrase, outermost_phrases, window_size
from fwberkeley.models.taggers import TAGGERS, Tagger
from fwberkeley.scoring.boundaries import FunctionWordReport, boundary_counts, function_word_report
from fwberkeley.scoring.counts import Counts
from fwberkeley.treebank.tree import SpanTree, unescape_word

_FREQUENT, _FEWEST_WORDS = 10, 5
_OWN_TREEBANK = "The paper's figures are from its authors' own treebank."


def boundary_tables(outcome: Outcome) -> Iterator[Table]:
    reports = [function_word_report(outcome.gold, trees) for trees in outcome.trees("baseline")]
    for number, kind in enumerate(KINDS, 1):
        yield _function_words(reports, number, kind)
    row: dict[str, Cell] = {
        "Test sentences": len(outcome.gold),
        "With such a phrase": reports[0].sentences_with_phrase,
        "With a wrong boundary, % of all": fmean(report.error_share for report in reports),
        paper_column("%"): paper.ERROR_SHARE,
    }
    yield Table("boundary-errors", "Sentences in which the baseline gets a boundary wrong (§2.1)", _OWN_TREEBANK, [row])
    windows: list[dict[str, Cell]] = [
        {
            "Kind": KIND_NAMES[kind],
            "Window": window_size(outcome.train, kind),
            paper_column("window"): paper.WINDOWS[kind],
        }
        for kind in outcome.kinds
    ]
    note = "The mean length of the outermost training phrases of three words or more. The paper's are from CTB 8.0."
    yield Table("table-2.4", "Table 2.4: the CNN's window sizes", note, windows)
    yield _taggers(outcome)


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
            row: dict[str, Cell] = {"Word": unescape_word(score.word), "Tag": score.tag, "Count": score.count}
            row["Accuracy"] = fmean(each.accuracy for each in scores)
            table.rows.append(row | dict(zip(map(paper_column, ("count", "accuracy")), theirs)))
    return table


def _taggers(outcome: Outcome) -> Table:
    note = (
        "Outermost phrases; both ends must be right. Each kind is trained and scored on the sentences that hold it, "
        "and 'all kinds' on all sentences, with gold tags. Gains are over the boundaries in the baseline's own trees, "
        "which the paper leaves out. The rules are this project's. The paper's figures are from CTB 8.0."
    )
    table = Table("table-2.5", "Table 2.5: finding the boundaries", note)
    for kind in (*outcome.kinds, None):
        _add_taggers(table, outcome, kind)
    return table


def _add_taggers(table: Table, outcome: Outcome, kind: Kind | None) -> None:
    kinds = (kind,) if kind else outcome.kinds
    heading = KIND_NAMES[kind] if kind else "all kinds"

    def count(gold: SpanTree, found: list[Phrase]) -> Counts:
        return boundary_counts(outermost_phrases(gold, kinds), found)

    baseline_trees = outcome.trees(system_name("baseline", kind))
    read_off = [[outermost_phrases(tree, kinds) for tree in trees] for trees in baseline_trees]
    baseline = outcome.measure(read_off, count, kind)
    table.add_scores({"Kind": heading, "Boundaries": "The baseline's own trees"}, baseline)
    for tagger in dict.fromkeys([*PAPER_TAGGERS, *Tagger]):
        name, title = system_name(f"splice-{tagger}", kind), TAGGERS[tagger].title
        if name in outcome.systems:
            measured = outcome.measure(outcome.phrases(name), count, kind)
            row: dict[str, Cell] = {"Kind": heading, "Boundaries": f"{title[0].upper()}{title[1:]} tagger"}
            table.add_scores(row, measured, baseline, paper.BOUNDARIES.get((kind or "", tagger)))
