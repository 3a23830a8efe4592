"""`draw` and `export-grammar`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

import fwberkeley
from fwberkeley.cli import options
from fwberkeley.support.progress import log
from fwberkeley.writing.checks import check_output
from fwberkeley.writing.drafts import drafting


@click.command()
@click.argument("trees", type=options.TREES)
@options.output("FILE.svg|FILE.html|FILE.tex")
@click.option("--gold", type=options.TREES, help="Draw these beside the trees, and mark wrong and missed brackets.")
@click.option("--start", default=1, help="The first tree to draw.")
@click.option("--count", type=int, help="How many to draw.  [default: all]")
@click.option("--separate", is_flag=True, help="Write a file for each tree: FILE-1.svg, FILE-2.svg and so on.")
@options.reading
def draw(**arguments: Any) -> None:
    """Draw trees as SVG, HTML or LaTeX, with their function-word phrases marked."""
    written = fwberkeley.draw(**arguments)
    log.info("Wrote a file for each tree into %s" if arguments["separate"] else "Wrote %s.", written)


@click.command()
@click.argument("grammar", metavar="X.gr", type=options.FILE)
@options.output("PREFIX", "Writes PREFIX.grammar, .lexicon, .splits and .words.")
@options.heap
@options.force
def export_grammar(grammar: Path, output: str, force: bool) -> None:
    """Write a grammar as text."""
    from fwberkeley.grammar.jar.grammar_file import grammar_as_text
    from fwberkeley.grammar.jar.jvm import expect_little_work

    expect_little_work()
    texts = {Path(f"{output}.{suffix}"): text for suffix, text in grammar_as_text(grammar).items()}
    with ExitStack() as drafts:  # none is published unless all can be written
        for path, text in texts.items():
            draft = drafts.enter_context(drafting(check_output(path, [grammar]), replace=force))
            draft.path.write_bytes(text.encode())
    for path in texts:
        log.info("Wrote %s.", path)
