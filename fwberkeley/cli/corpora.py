"""The commands `prepare` and `mark`."""

from typing import Any

import click

import fwberkeley
from fwberkeley.cli import options
from fwberkeley.cli.printing import print_table
from fwberkeley.corpora.splits import SPLIT_CHOICES, SPLIT_SEED
from fwberkeley.function_phrases.find import Kind
from fwberkeley.function_phrases.mark import marked_treebank
from fwberkeley.treebank.loading import TreeReader
from fwberkeley.writing.checks import check_output
from fwberkeley.writing.files import write_lines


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

    SOURCE is a CTB folder; a bracketed, Sinica or CoNLL-U file, folder or zip; or the name sinica or ud-gsd.
    """
    counts = fwberkeley.prepare(**arguments)
    print_table(["", *counts["train"]], [[part, *map(str, row.values())] for part, row in counts.items()])


@click.command()
@click.argument("trees", type=options.TREES)
@options.phrases
@options.optional_output
@options.reading
def mark(trees: str, phrases: str, output: str | None, **reading: Any) -> None:
    """Write the phrase-marked treebank, with its subtrees."""
    if output:
        check_output(output, [trees])
    write_lines(output, marked_treebank(TreeReader(**reading).stream(trees), Kind.several(phrases, "--phrases")))
