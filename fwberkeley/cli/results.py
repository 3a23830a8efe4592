"""`evaluate`, `draw` and `export-grammar`."""

import json
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import fwberkeley
from fwberkeley.cli import options
from fwberkeley.cli.printing import print_table
from fwberkeley.function_phrases.find import KIND_NAMES
from fwberkeley.scoring.brackets import Punctuation
from fwberkeley.support.drafts import drafting
from fwberkeley.support.output_checks import check_output
from fwberkeley.support.progress import log

if TYPE_CHECKING:
    from fwberkeley.scoring.evaluation import Evaluation

_MEASURES = {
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
@click.argument("predicted", type=options.TREES)
@click.argument("other", type=options.TREES, required=False)
@click.option("--punctuation", type=options.OneOf(Punctuation), default=Punctuation.IGNORE.value)
@click.option("--characters", is_flag=True, help="Compare by character offsets, for trees of raw text.")
@click.option("--function-words", is_flag=True, help="Also show how often each function word's phrase is right.")
@click.option("--json", "as_json", is_flag=True, help="Write all figures as JSON.")
@options.encoding
def evaluate(function_words: bool, as_json: bool, **arguments: Any) -> None:
    """Score trees, or compare two systems.

    The measures are evalb's, but no sentence is ever left out.
    """
    result = fwberkeley.evaluate(**arguments)
    if as_json:
        print(json.dumps(result.as_dict(), ensure_ascii=False, indent=1))
        return
    results = [result, *filter(None, [result.other])]
    names = [arguments["predicted"], arguments["other"]][: len(results)]
    measures = (_MEASURES | {"Word F1": "words.f1"}) if arguments["characters"] else _MEASURES
    rows = [[title, *map(_figure, map(attrgetter(measure), results))] for title, measure in measures.items()]
    print_table(["", *names], rows)
    if difference := result.difference:
        print(
            f"\nF1 of {names[1]} less {names[0]}: {difference.f1:+.2f} "
            f"(95% interval {difference.low:+.2f} to {difference.high:+.2f}, p = {difference.p_value:.4f})"
        )
    for name, each in zip(names, results):
        print(f"\n{name}, by label:")
        rows = [
            [label, *map(_figure, (c.gold, c.predicted, c.precision, c.recall, c.f1))]
            for label, c in each.by_label.items()
        ]
        print_table(["Label", "Gold", "Predicted", "Precision", "Recall", "F1"], rows)
        if function_words:
            _print_function_words(name, each)


def _figure(value: float) -> str:
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def _print_function_words(name: str, result: "Evaluation") -> None:
    report = result.function_words
    for kind, title in KIND_NAMES.items():
        print(f"\n{name}, boundaries of {title}:")
        rows = [[f"{w.word}/{w.tag}", str(w.count), _figure(w.accuracy)] for w in report.words if w.kind == kind]
        print_table(["Word", "Count", "Accuracy"], rows)
    print(f"\nSentences with a wrong boundary: {report.sentences_with_error} ({report.error_share:.2f}% of all)")


@click.command()
@click.argument("trees", type=options.TREES)
@options.output("FILE.svg|FILE.html")
@click.option("--gold", type=options.TREES, help="Draw these beside the trees, and colour the wrong brackets.")
@click.option("--start", default=1, help="The first tree to draw.")
@click.option("--count", type=int, help="How many to draw.  [default: all]")
@options.reading
def draw(**arguments: Any) -> None:
    """Draw trees as SVG or HTML."""
    log.info("Wrote %s.", fwberkeley.draw(**arguments))


@click.command()
@click.argument("grammar", metavar="X.gr", type=options.FILE)
@options.output("PREFIX", "Writes PREFIX.grammar, .lexicon, .splits and .words.")
@options.heap
@options.force
def export_grammar(grammar: Path, output: str, force: bool) -> None:
    """Write a grammar as text."""
    from fwberkeley.grammar.jar.grammar_file import grammar_as_text

    texts = {Path(f"{output}.{suffix}"): text for suffix, text in grammar_as_text(grammar).items()}
    with ExitStack() as drafts:  # none is published unless all can be written
        for path, text in texts.items():
            draft = drafts.enter_context(drafting(check_output(path, [grammar]), replace=force))
            draft.path.write_bytes(text.encode())
    for path in texts:
        log.info("Wrote %s.", path)
