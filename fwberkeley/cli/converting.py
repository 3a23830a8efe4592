"""The commands that write a file in another form: `prepare`, `mark`, `draw` and `export-grammar`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

import fwberkeley
from fwberkeley.cli import options
from fwberkeley.cli.printing import print_table
from fwberkeley.corpora.splits import SPLIT_CHOICES, SPLIT_SEED
from fwberkeley.function_phrases.find import Kind
from fwberkeley.support.progress import log
from fwberkeley.writing.files import check_output, write_lines


@click.command()
@click.argument("source")
@options.output("DIR")
@click.option("--split", metavar="NAME", help=f"{SPLIT_CHOICES}.  [default: a folder's own, or else random]")
@click.option("--seed", default=SPLIT_SEED, help="The seed of a random split.")
@click.option("--function-labels", is_flag=True, help="Keep labels such as NP-SBJ.")
@options.reading
@options.force
def prepare(**arguments: Any) -> None:
    """Write a corpus as train.mrg, dev.mrg and test.mrg.

    SOURCE is a file, folder or zip of bracketed trees, OntoNotes' columns, JSON Lines from `parse`, Sinica or
    CoNLL-U; a CTB folder; or the name sinica or ud-gsd.
    """
    counts = fwberkeley.prepare(**arguments)
    print_table(["", *counts["train"]], [[part, *row.values()] for part, row in counts.items()])


@click.command()
@click.argument("trees", type=options.TREES)
@options.phrases
@options.optional_output
@options.reading
def mark(trees: str, phrases: str, output: str | None, **arguments: Any) -> None:
    """Write the phrase-marked treebank, with its subtrees."""
    from fwberkeley.function_phrases.mark import marked_treebank
    from fwberkeley.function_phrases.untagged import FunctionWordTagger
    from fwberkeley.treebank.loading import TreeReader, name_of

    if output:
        check_output(output, [trees])
    tagged = map(FunctionWordTagger(name_of(trees)), TreeReader(**arguments).stream(trees))
    write_lines(output, marked_treebank(tagged, Kind.several(phrases, "--phrases")))


@click.command()
@click.argument("trees", type=options.TREES)
@click.option("-o", "--output", metavar="FILE.svg|FILE.html|FILE.tex", help="[default: SVG on standard output]")
@click.option("--gold", type=options.TREES, help="Draw these beside the trees, and mark wrong and missed brackets.")
@click.option("--start", default=1, help="The first tree to draw.")
@click.option("--count", type=int, help="How many to draw.  [default: all]")
@click.option("--separate", is_flag=True, help="Write a file for each tree: FILE-1.svg, FILE-2.svg and so on.")
@options.reading
def draw(**arguments: Any) -> None:
    """Draw trees as SVG, HTML or LaTeX, with their function-word phrases marked."""
    drawn = fwberkeley.draw(**arguments)
    if isinstance(drawn, str):
        write_lines(None, [drawn])
    else:
        log.info("Wrote a file for each tree into %s" if arguments["separate"] else "Wrote %s.", drawn)


@click.command()
@click.argument("model", type=click.Path())
@options.output("PREFIX", "Writes PREFIX.grammar, .lexicon, .splits and .words.")
@options.heap
@options.force
def export_grammar(model: str, output: str, force: bool) -> None:
    """Write a grammar as text.

    MODEL is a .gr; or a model folder or zh, for its baseline.gr.
    """
    from fwberkeley.grammar.jar.grammar_file import grammar_as_text
    from fwberkeley.grammar.jar.jvm import expect_little_work
    from fwberkeley.models.manifest import BASELINE_GRAMMAR
    from fwberkeley.models.stored_model import StoredModel
    from fwberkeley.writing.drafts import drafting

    expect_little_work()
    grammar = StoredModel.open(model).files.paths[BASELINE_GRAMMAR]
    texts = {Path(f"{output}.{suffix}"): text for suffix, text in grammar_as_text(grammar).items()}
    with ExitStack() as drafts:  # none is published unless all can be written
        for path, text in texts.items():
            draft = drafts.enter_context(drafting(check_output(path, [grammar]), replace=force))
            draft.path.write_bytes(text.encode())
    for path in texts:
        log.info("Wrote %s.", path)
