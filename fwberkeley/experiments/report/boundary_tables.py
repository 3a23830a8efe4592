"""The paper's §2: how hard the boundaries are, and how well each tagger finds them."""

from collections.abc import Iterator
from statistics import fmean

from fwberkeley.experiments.plan import PAPER_TAGGERS, TAGGER_NAMES
from fwberkeley.experiments.report import paper
from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.experiments.report.table import Cell, Table, paper_column
from fwberkeley.phrases.find import KIND_NAMES, KINDS, Phrase, outermost_phrases, window_size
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
        for kind in outcome.settings.kinds
    ]
    note = "The mean length of the outermost training phrases of three words or more. The paper's are from CTB 8.0."
    yield Table("table-2.4", "Table 2.4: the CNN's window sizes", note, windows)
    yield _taggers(outcome)


def _function_words(reports: list[FunctionWordReport], number: int, kind: str) -> Table:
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
    for kind in (*outcome.settings.kinds, None):
        kinds, prefix = [kind] if kind else outcome.settings.kinds, f"{kind}-" if kind else ""

        def count(gold: SpanTree, found: list[Phrase]) -> Counts:
            return boundary_counts(outermost_phrases(gold, kinds), found)  # noqa: B023

        heading = KIND_NAMES[kind] if kind else "all kinds"
        read_off = [[outermost_phrases(tree, kinds) for tree in trees] for trees in outcome.trees(f"{prefix}baseline")]
        baseline = outcome.measure(read_off, count, kind)
        table.add_scores({"Kind": heading, "Boundaries": "The baseline's own trees"}, baseline)
        for tagger in (*PAPER_TAGGERS, "span"):
            if (system := f"{prefix}splice-{tagger}") in outcome.systems:
                measured, name = outcome.measure(outcome.phrases(system), count, kind), TAGGER_NAMES[tagger]
                theirs = paper.BOUNDARIES.get((kind or "", tagger))
                table.add_scores(
                    {"Kind": heading, "Boundaries": f"{name[0].upper()}{name[1:]} tagger"}, measured, baseline, theirs
                )
    return table
