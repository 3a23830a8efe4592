"""`parse` and `tag`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fwberkeley.cli import options
from fwberkeley.grammar.options import SCORES
from fwberkeley.models.manifest import BOUNDARIES, METHODS
from fwberkeley.support.limits import MAX_PARSE_WORDS, MAX_TRAINING_WORDS
from fwberkeley.support.writing import check_output, write_lines
from fwberkeley.text.sentences import FORMATS

if TYPE_CHECKING:
    from fwberkeley.methods.result import Parse
    from fwberkeley.models.model import Model

_model = click.argument("model", type=click.Path(exists=True))
_input = click.argument(
    "sentences", metavar="[INPUT]", default="-", type=click.Path(exists=True, dir_okay=False, allow_dash=True)
)
_format = click.option(
    "--format", type=click.Choice(FORMATS), help="Of the input.  [default: told from its first line]"
)


@click.command()
@_model
@_input
@_format
@click.option("--method", type=click.Choice(METHODS), help="[default: the model's best on dev]")
@click.option("--boundaries", type=click.Choice(BOUNDARIES), help="For splice.  [default: predicted]")
@options.optional_output
@click.option(
    "--max-words",
    type=click.IntRange(1, MAX_TRAINING_WORDS),
    default=MAX_PARSE_WORDS,
    help="Longer sentences get a flat tree.",
)
@options.machine
@options.reading
@click.option("--kbest", type=click.IntRange(1), default=1, help="Write this many trees, then a blank line.")
@click.option(
    "--score", "scores", type=click.Choice(SCORES), multiple=True, help="Write this, and a tab, before each tree."
)
@click.option("--product", type=options.FILE, multiple=True, metavar="X.gr", help="Multiply this grammar in as well.")
@click.option("--viterbi", is_flag=True, help="The best derivation instead of the max-rule tree.")
@click.option("--accurate", is_flag=True, help="Prune less.")
@click.option("--variational", is_flag=True, help="Variational rule scores instead of max-rule.")
@click.option("--chinese", is_flag=True, help="Berkeley's rules for unknown numbers, dates and names.")
@click.option("--binarize", is_flag=True, help="Keep the @ nodes of binarisation.")
@click.option("--substates", is_flag=True, help="Show substates; needs --viterbi and --binarize.")
@click.option("--function-labels", is_flag=True, help="Keep the function labels that the grammar was trained with.")
def parse(model: str, sentences: str, output: str | None, **arguments: Any) -> None:
    """Write one tree for each sentence.

    MODEL is a folder from `train`, or any Berkeley grammar (.gr). The options from --kbest on are the stock
    parser's, and imply --method baseline.
    """
    from fwberkeley.api.parsing import stream_parses

    parses = stream_parses(_load(model, output, [sentences, *arguments["product"]]), sentences, **arguments)
    write_lines(
        output, (line for each in parses for line in _lines(each, len(arguments["scores"]), arguments["kbest"]))
    )


def _lines(parse: "Parse", scores: int, kbest: int) -> Iterator[str]:
    for tree, values in zip(parse.trees, parse.scores or [[-math.inf] * scores] * len(parse.trees)):
        yield "\t".join(map(str, (*values, tree)))
    if kbest > 1 or not parse.trees:
        yield ""


@click.command()
@_model
@_input
@_format
@options.optional_output
@options.machine
@options.reading
def tag(model: str, sentences: str, output: str | None, **arguments: Any) -> None:
    """Write each sentence with <PP>, <CC> and <DE> marks."""
    from fwberkeley.api.parsing import stream_tags

    write_lines(output, stream_tags(_load(model, output, [sentences]), sentences, **arguments))


def _load(path: str, output: str | None, inputs: list[str]) -> "Model":
    from fwberkeley.models.manifest import MANIFEST
    from fwberkeley.models.model import Model

    model = Model(path)
    if output:
        own_files = [Path(path, name) for name in (MANIFEST, *model.manifest.files)] if model.manifest else [path]
        check_output(output, [*inputs, *own_files])
    return model
