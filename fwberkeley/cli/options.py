"""Options that several commands share."""

import os
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from fwberkeley.grammar.options import Engine, TrainerOptions
from fwberkeley.input.formats import Format
from fwberkeley.learning.device import Device
from fwberkeley.training.recipe import Recipe

Command = Callable[..., Any]
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
TREES = click.Path(exists=True, allow_dash=True)


class OneOf(click.Choice):
    """A choice among an enum's values, where Click would go by its members' names, such as `MODEL_SCORE`."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice).lower()


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def take(settings_class: Any, arguments: dict[str, Any], **given: Any) -> Any:
    """Build a dataclass from the arguments that are named after its fields, and remove those. `given` has the rest."""
    taken = {field.name: arguments.pop(field.name) for field in fields(settings_class) if field.name not in given}
    return settings_class(**taken, **given)


def _set_heap(context: click.Context, parameter: click.Parameter, size: str | None) -> None:
    if size:
        os.environ["FWBERKELEY_HEAP"] = size  # so that worker processes get it too


def output(metavar: str, help: str | None = None) -> Callable[[Command], Command]:
    return click.option("-o", "--output", metavar=metavar, required=True, help=help)


optional_output = click.option("-o", "--output", metavar="FILE", help="Write here instead of to standard output.")
force = click.option("--force", is_flag=True, help="Replace the output if it exists.")
phrases = click.option("--phrases", default=",".join(Recipe.kinds), metavar="KINDS", help="The kinds of phrase.")
encoding = click.option(
    "--encoding", metavar="NAME", help="Of the input. Detected for files; UTF-8 for standard input."
)
heap = click.option(
    "--heap", metavar="SIZE", expose_value=False, callback=_set_heap, help="Java's memory, such as 16g."
)
reading = together(
    encoding, click.option("--skip-malformed", is_flag=True, help="Leave malformed trees out, and list them.")
)
model_and_input = together(
    click.argument("model", type=click.Path()),
    click.argument("sentences", metavar="[INPUT]...", nargs=-1, type=click.Path(exists=True, allow_dash=True)),
    click.option("--format", type=OneOf(Format), help="Of the input.  [default: told from the input]"),
    click.option("--ignore-tags", is_flag=True, help="Use the words alone, whatever tags they come with."),
    click.option("--as-typed", is_flag=True, help="Do not respell words in the model's script and punctuation."),
    click.option(
        "--join-lines/--no-join-lines",
        default=None,
        help="Read unsegmented text by paragraph.  [default: if it is plainly hard-wrapped]",
    ),
    click.option(
        "--one-tree-per-line", is_flag=True, help="Neither split a line into sentences nor join it to another."
    ),
    click.option(
        "--column", metavar="NAME", help="Parse this column of CSV, TSV or JSON Lines; a number if no header."
    ),
    click.option("--id-column", metavar="NAME", help="Take each row's id from this column."),
    click.option(
        "--dictionary", type=FILE, multiple=True, help="Terms to keep whole, with any tags, in jieba's format."
    ),
    encoding,
    click.option("--skip-malformed", is_flag=True, help="List malformed sentences, keep their places, and go on."),
)
machine = together(click.option("--jobs", type=int, help="Cores to use.  [default: all]"), heap)
grammar_training = together(
    click.option("--seed", default=TrainerOptions.seed, help="The random seed."),
    click.option(
        "--engine",
        type=OneOf(Engine),
        default=TrainerOptions.engine.value,
        help="The jar's own code, or the compiled kernels.",
    ),
)
model_training = together(
    click.option(
        "--cycles", type=int, help=f"Split-merge cycles.  [default: chosen on dev, up to {TrainerOptions.cycles}]"
    ),
    grammar_training,
    phrases,
    click.option("--encoder", metavar="NAME", help="A pretrained encoder for the span model: a hub name or a folder."),
    click.option("--fine-tune", is_flag=True, help="Train the encoder too, and keep its weights in the model."),
    click.option(
        "--device", type=OneOf(Device), default=Recipe.device.value, help="Where networks train; auto is a GPU, if any."
    ),
    click.option("--rules", type=FILE, help="Rules to try before the built-in ones."),
    click.option("--extra-text", type=FILE, help="More word/TAG text for the CNN's word vectors."),
)
