"""`parse` and `tag`."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fwberkeley.cli import options
from fwberkeley.grammar.options import Engine, ParserModes, Score
from fwberkeley.methods.result import Fallback, Parsed
from fwberkeley.models.manifest import MANIFEST
from fwberkeley.models.ready import model_path
from fwberkeley.models.request import Boundaries, Method, Request
from fwberkeley.support.drafts import drafting
from fwberkeley.support.output_checks import check_output
from fwberkeley.support.threads import cores
from fwberkeley.support.writing import fill, is_replaceable, write_lines
from fwberkeley.text.formats import Format, InputOptions

if TYPE_CHECKING:
    from fwberkeley.models.parts import Parts

# As the stock parser writes it, and as `evaluate` counts it.
_NO_PARSE = "(())"
_model_and_input = options.together(
    click.argument("model", type=click.Path()),
    click.argument(
        "sentences", metavar="[INPUT]", default="-", type=click.Path(exists=True, dir_okay=False, allow_dash=True)
    ),
    click.option("--format", type=options.OneOf(Format), help="Of the input.  [default: told from the input]"),
    click.option("--ignore-tags", is_flag=True, help="Use the words alone, whatever tags they come with."),
    click.option("--as-typed", is_flag=True, help="Do not respell words in the model's script and punctuation."),
    click.option("--join-lines", is_flag=True, help="Read unsegmented text by paragraph, as it is hard-wrapped."),
    options.encoding,
    click.option("--skip-malformed", is_flag=True, help="List malformed sentences, keep their places, and go on."),
    options.optional_output,
    options.machine,
)


@click.command()
@_model_and_input
@click.option("--method", type=options.OneOf(Method), help="[default: the model's best on dev]")
@click.option("--boundaries", type=options.OneOf(Boundaries), help="For splice.  [default: predicted]")
@click.option(
    "--engine",
    type=options.OneOf(Engine),
    help="The jar's parser, or the compiled one.  [default: berkeley; fast for guided]",
)
@click.option("--max-words", default=Request.max_words, help="Longer sentences get a flat tree.")
@click.option("--kbest", default=ParserModes.kbest, help="Write this many trees, then a blank line.")
@click.option(
    "--score", "scores", type=options.OneOf(Score), multiple=True, help="Write this, and a tab, before each tree."
)
@click.option("--product", type=options.FILE, multiple=True, metavar="X.gr", help="Multiply this grammar in as well.")
@click.option("--viterbi", is_flag=True, help="The best derivation instead of the max-rule tree.")
@click.option("--accurate", is_flag=True, help="Prune less.")
@click.option("--variational", is_flag=True, help="Variational rule scores instead of max-rule.")
@click.option("--chinese", is_flag=True, help="Berkeley's rules for unknown numbers, dates and names.")
@click.option("--binarize", is_flag=True, help="Keep the @ nodes of binarisation.")
@click.option("--substates", is_flag=True, help="Show substates; needs --viterbi and --binarize.")
@click.option("--function-labels", is_flag=True, help="Keep the function labels that the grammar was trained with.")
def parse(model: str, sentences: str, output: str | None, jobs: int | None, **rest: Any) -> None:
    """Write one tree for each sentence.

    MODEL is zh, the ready model; a folder from `train`; or any Berkeley grammar (.gr). The options from --kbest on
    are the stock parser's, and imply --method baseline. With -o, the same command goes on where a stopped one left off.
    """
    from fwberkeley.models.parsing import parse_input

    reading = options.take(InputOptions, rest)
    modes = options.take(ParserModes, rest)
    request = Request(modes=modes, **rest)
    parts = _open(model, output, [sentences, *request.product])
    if output and is_replaceable(output):
        with drafting(Path(output)) as draft:
            fill(draft.path, _lines(parse_input(parts, sentences, reading, request, cores(jobs), draft.work), modes))
    else:
        write_lines(output, _lines(parse_input(parts, sentences, reading, request, cores(jobs)), modes))


@click.command()
@_model_and_input
def tag(model: str, sentences: str, output: str | None, jobs: int | None, as_typed: bool, **reading: Any) -> None:
    """Write each sentence with <PP>, <CC> and <DE> marks."""
    from fwberkeley.models.parsing import marked_line, tag_input

    parts = _open(model, output, [sentences])
    results = tag_input(parts, sentences, InputOptions(**reading), cores(jobs), as_typed)
    write_lines(output, (marked_line(*tagged) for tagged in results))


def _open(model: str, output: str | None, inputs: list[object]) -> "Parts":
    from fwberkeley.models.parts import Parts

    parts = Parts.open(model)
    if output:
        check_output(output, [*inputs, model_path(model) / MANIFEST, *parts.files.paths.values()])
    return parts


def _lines(results: Iterable[Parsed], modes: ParserModes) -> Iterator[str]:
    unscored = (-math.inf,) * len(modes.scores)
    for _, parse in results:
        trees = [_NO_PARSE] if parse.fallback == Fallback.MALFORMED else list(map(str, parse.trees))
        for tree, scores in zip(trees, parse.scores or [unscored]):
            yield "\t".join([*map(str, scores), tree])
        if modes.kbest > 1 or not trees:
            yield ""
