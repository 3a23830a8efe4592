"""The commands `train-grammar`, `train` and `experiment`."""

from pathlib import Path
from typing import Any

import click

import fwberkeley
from fwberkeley.cli import options
from fwberkeley.cli.printing import print_table
from fwberkeley.cli.stock import TrainCommand
from fwberkeley.experiments.settings import Settings
from fwberkeley.grammar.options import Engine, TrainerOptions
from fwberkeley.models.taggers import Tagger
from fwberkeley.support.progress import log
from fwberkeley.training.recipe import Recipe


@click.command(cls=TrainCommand)
@click.argument("trees", type=options.TREES)
@click.argument("flags", nargs=-1, metavar="[-- STOCK FLAGS]")
@options.output("X.gr")
@click.option("--cycles", default=TrainerOptions.cycles, help="Split-merge cycles.")
@options.grammar_training
@options.machine
@options.reading
@options.force
def train_grammar(**arguments: Any) -> None:
    """Train one Berkeley grammar.

    Anything after -- goes to the stock GrammarTrainer. If it is stopped, the same command goes on from the last
    finished cycle.
    """
    if arguments["engine"] == Engine.FAST:
        from fwberkeley.grammar.jar.jvm import expect_little_work

        expect_little_work()
    log.info("Wrote %s.", fwberkeley.train_grammar(**arguments))


@click.command()
@click.argument("trees", type=options.TREES)
@options.output("MODEL")
@click.option("--from", "from_model", metavar="MODEL", help="Go on from this model, such as zh, with your own trees.")
@click.option("--dev", type=options.TREES, help="Trees to choose settings on.  [default: held out from TREES]")
@click.option("--silver", type=options.TREES, help="Model-labelled trees to learn from as well.")
@click.option(
    "--segmented",
    metavar="FILE",
    type=click.Path(exists=True),
    multiple=True,
    help="Text with words but no trees, for the segmenter. Give it once for each file or folder.",
)
@click.option("--tagger", type=options.OneOf(Tagger), default=Recipe.tagger.value, help="What finds the phrases.")
@options.model_training
@options.machine
@options.reading
@options.force
def train(**arguments: Any) -> None:
    """Train a model folder: grammars, tagger and segmenter.

    If it is stopped, the same command goes on from the last finished part or cycle.
    """
    from fwberkeley.models.manifest import Manifest

    folder = fwberkeley.train(**arguments)
    log.info("Wrote %s. Its default method is %s.", folder, Manifest.read(folder).method)


@click.command()
@click.argument("data", metavar="DIR", type=click.Path(exists=True, file_okay=False))
@options.output("RUN")
@options.model_training
@click.option("--seeds", default=Settings.seeds, help="Repeat with this many seeds, for a mean and spread.")
@click.option("--taggers", metavar="NAMES", help=f"The taggers to compare.  [default: {','.join(Tagger)}]")
@click.option("--product", default=Settings.product, help="Grammars in the product; 1 leaves it out.")
@click.option("--boundaries", metavar="NAME=FILE", multiple=True, help="Add a tagger's output on the test sentences.")
@click.option("--system", metavar="NAME=FILE", multiple=True, help="Add a parser's trees of the test sentences.")
@click.option("--train-sizes", metavar="N,N,...", help="Draw a learning curve with so many training trees.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the jobs on this Dask cluster, which must share RUN.")
@options.machine
@options.reading
def experiment(**arguments: Any) -> None:
    """Run every experiment, and write a report.

    DIR comes from `prepare`. Finished jobs are kept in RUN, and redone only when their data, settings or code change.
    """
    print_results(fwberkeley.experiment(**arguments), Path(arguments["output"]))


def print_results(results: dict[str, Any], folder: Path) -> None:
    from fwberkeley.experiments.report.table import Table

    for name in ("all-sentences", "words-alone"):
        table = Table(name, **results["tables"][name])
        print_table([table.title, *table.columns[1:]], table.texts())
        print()
    print(f"The report is {folder / 'report.html'}, and the model is {folder / 'model'}")
