"""The `evaluate` command, and the tables that it prints."""

import json
from collections.abc import Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import click

import fwberkeley
from fwberkeley.cli import options
from fwberkeley.cli.printing import print_table
from fwberkeley.function_phrases.find import KIND_NAMES
from fwberkeley.scoring.brackets import Punctuation
from fwberkeley.scoring.counts import Counts
from fwberkeley.support.progress import log

if TYPE_CHECKING:
    from fwberkeley.scoring.errors import Errors
    from fwberkeley.scoring.evaluation import BaseEvaluation, Evaluation

_BOUNDARY_MEASURES = {"Sentences": "sentences", "Precision": "precision", "Recall": "recall", "F1": "f1"}
_TREE_MEASURES = {
    "Sentences": "sentences",
    "Failed parses": "failed",
    "Precision": "precision",
    "Recall": "recall",
    "F1": "f1",
    "Exact match": "exact_match",
    "Crossing brackets a sentence": "crossing",
    "No crossing brackets": "no_crossing",
    "Tag accuracy": "tag_accuracy",
    "Function-word phrase F1": "phrases.f1",
}


@click.command()
@click.argument("gold", type=options.TREES)
@click.argument("predicted", type=options.TREES, nargs=-1, required=True)
@click.option("--punctuation", type=options.OneOf(Punctuation), default=Punctuation.IGNORE.value)
@click.option("--characters", is_flag=True, help="Compare by character offsets, for trees of raw text.")
@click.option("--phrases", metavar="KINDS", help="Score only the boundaries of these kinds of phrase.")
@click.option("--function-words", is_flag=True, help="Also show how often each function word's phrase is right.")
@click.option("--errors", is_flag=True, help="Also show F1 by sentence length, and each wrong function-word phrase.")
@click.option("-o", "--output", metavar="FOLDER", help="Write each sentence's scores, and the wrong phrases, as CSV.")
@click.option("--json", "as_json", is_flag=True, help="Write all figures as JSON.")
@options.encoding
def evaluate(gold: str, predicted: tuple[str, ...], function_words: bool, as_json: bool, **arguments: Any) -> None:
    """Score trees or boundaries, and compare systems with the first.

    The measures for trees are evalb's, but no sentence is ever left out. A file of boundaries has the paper's marks
    or B/I/E/O columns.
    """
    first = fwberkeley.evaluate(gold, *predicted, **arguments)
    if arguments["output"]:
        log.info("Wrote sentence-scores.csv and wrong-phrases.csv into '%s'.", arguments["output"])
    if as_json:
        print(json.dumps(first.as_dict(), ensure_ascii=False, indent=1))
        return
    if isinstance(first, fwberkeley.BoundaryEvaluation):
        if function_words:
            log.warning("--function-words is for trees. For boundaries, --errors names the function words.")
        _print_summary(first, "Outermost phrases", _BOUNDARY_MEASURES)
        for found in first.all:
            _print_breakdown(found.name, "Kind", {KIND_NAMES[kind]: each for kind, each in found.by_kind.items()})
    else:
        _print_summary(first, "", _TREE_MEASURES | ({"Word F1": "words.f1"} if arguments["characters"] else {}))
        for result in first.all:
            _print_breakdown(result.name, "Label", result.by_label)
            if function_words:
                _print_function_words(result)
    if arguments["errors"]:
        _print_errors(first.errors_by_name, with_phrases=not arguments["output"])


def _print_summary(first: "BaseEvaluation", heading: str, measures: dict[str, str]) -> None:
    results = first.all
    rows = [[title, *map(attrgetter(measure), results)] for title, measure in measures.items()]
    print_table([heading, *(each.name for each in results)], rows)
    if first.others:
        print()
    for other, difference in zip(first.others, first.differences):
        print(
            f"F1 of {other.name} less {first.name}: {difference.f1:+.2f} "
            f"(95% interval {difference.low:+.2f} to {difference.high:+.2f}, p = {difference.p_value:.4f})"
        )


def _print_breakdown(name: str, heading: str, parts: dict[str, Counts]) -> None:
    print(f"\n{name}, by {heading.lower()}:")
    rows = [[part, c.gold, c.predicted, c.precision, c.recall, c.f1] for part, c in parts.items()]
    print_table([heading, "Gold", "Predicted", "Precision", "Recall", "F1"], rows)


def _print_function_words(result: "Evaluation") -> None:
    report = result.function_words
    for kind, title in KIND_NAMES.items():
        print(f"\n{result.name}, boundaries of {title}:")
        rows = [[f"{w.word}/{w.tag}", w.count, w.accuracy] for w in report.words if w.kind == kind]
        print_table(["Word", "Count", "Accuracy"], rows)
    print(f"\nSentences with a wrong boundary: {report.sentences_with_error} ({report.error_share:.2f}% of all)")


def _print_errors(systems: Sequence[tuple[str, "Errors"]], with_phrases: bool) -> None:
    names, results = zip(*systems)
    print("\nF1 by sentence length:")
    bands = results[0].bands
    rows = [[band, len(bands[band]), *(each.by_length[band].f1 for each in results)] for band in bands]
    print_table(["Words", "Sentences", *names], rows)
    print("\nWrong function-word phrases:")
    rows = [[mistake, *(each.by_mistake[mistake] for each in results)] for mistake in results[0].by_mistake]
    print_table(["Error", *names], rows)
    for name, errors in systems if with_phrases else ():
        print(f"\n{name}, each wrong phrase:")
        for wrong in errors.phrases:
            sides = ("gold", wrong.gold_label, wrong.gold), ("predicted", wrong.predicted_label, wrong.predicted)
            shown = ", ".join(f"{side} [{label} {text}]" for side, label, text in sides if text)
            print(f"Sentence {wrong.sentence}, {wrong.error}: {shown}")
