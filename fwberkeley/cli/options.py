"""Options that several commands share."""

import os
from collections.abc import Callable
from typing import Any

import click

from fwberkeley.grammar.options import ENGINES, STOCK_SEED
from fwberkeley.phrases.find import KINDS

Command = Callable[..., Any]
FILE = click.Path(exists=True, dir_okay=False)
TREES = click.Path(exists=True, allow_dash=True)


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def _set_heap(context: click.Context, parameter: click.Parameter, size: str | None) -> None:
    if size:
        os.environ["FWBERKELEY_HEAP"] = size  # so that worker processes get it too


def output(metavar: str, help: str | None = None) -> Callable[[Command], Command]:
    return click.option("-o", "--output", metavar=metavar, required=True, help=help)


optional_output = click.option("-o", "--output", metavar="FILE", help="Write here instead of to standard output.")
force = click.option("--force", is_flag=True, help="Replace the output if it exists.")
phrases = click.option("--phrases", default=",".join(KINDS), metavar="KINDS", help="The kinds of phrase.")
encoding = click.option(
    "--encoding", metavar="NAME", help="Of the input. Detected for files; UTF-8 for standard input."
)
heap = click.option(
    "--heap", metavar="SIZE", expose_value=False, callback=_set_heap, help="Java's memory, such as 16g."
)
reading = _together(
    encoding, click.option("--skip-malformed", is_flag=True, help="Leave malformed trees out, and list them.")
)
machine = _together(click.option("--jobs", type=click.IntRange(1), help="Cores to use.  [default: all]"), heap)
grammar_training = _together(
    click.option("--seed", default=STOCK_SEED, help="The random seed."),
    click.option(
        "--engine", type=click.Choice(ENGINES), default=ENGINES[0], help="The stock trainer, or the compiled one."
    ),
)
model_training = _together(
    click.option("--cycles", type=int, help="Split-merge cycles.  [default: chosen on dev, up to 6]"),
    grammar_training,
    phrases,
    click.option("--encoder", metavar="NAME", help="A pretrained encoder for the span model: a hub name or a folder."),
    click.option("--rules", type=FILE, help="Rules to try before the built-in ones."),
    click.option("--extra-text", type=FILE, help="More word/TAG text for the CNN's word vectors."),
)
