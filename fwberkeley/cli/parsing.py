"""`parse`, `phrases` and `tag`."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fwberkeley.cli import options
from fwberkeley.function_phrases.find import Kind
from fwberkeley.grammar.options import Engine, ParserModes, Score
from fwberkeley.input.formats import Format, InputOptions
from fwberkeley.models.manifest import MANIFEST
from fwberkeley.models.ready import model_path
from fwberkeley.models.request import Boundaries, Method, Request
from fwberkeley.output.formats import PARSE_FORMATS, PHRASE_FORMATS, OutputFormat, choose_format
from fwberkeley.support.reading import STANDARD_INPUT
from fwberkeley.workers.threads import cores
from fwberkeley.writing.checks import check_output
from fwberkeley.writing.drafts import drafting
from fwberkeley.writing.files import fill, is_replaceable, write_lines

if TYPE_CHECKING:
    from fwberkeley.models.stored_model import StoredModel

_model_and_input = options.together(
    click.argument("model", type=click.Path()),
    click.argument(
        "sentences", metavar="[INPUT]", required=False, type=click.Path(exists=True, dir_okay=False, allow_dash=True)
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
_method = click.option("--method", type=options.OneOf(Method), help="[default: the model's best on dev]")
_max_words = click.option("--max-words", default=Request.max_words, help="Longer sentences get a flat tree.")


def _output_format(offered: tuple[OutputFormat, ...]) -> Callable[[options.Command], options.Command]:
    help = f"[default: by the output's suffix, or else {offered[0]}]"
    return click.option("--output-format", type=options.OneOf(offered), help=help)


@click.command()
@_model_and_input
@_output_format(PARSE_FORMATS)
@_method
@click.option("--boundaries", type=options.OneOf(Boundaries), help="For splice.  [default: predicted]")
@click.option(
    "--engine",
    type=options.OneOf(Engine),
    help="The jar's parser, or the compiled one.  [default: berkeley; fast for guided]",
)
@_max_words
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
def parse(
    model: str,
    sentences: str | None,
    output: str | None,
    output_format: OutputFormat | None,
    jobs: int | None,
    **rest: Any,
) -> None:
    """Write one tree for each sentence, or JSON with its words and phrases.

    MODEL is zh, the ready model; a folder from `train`; or any Berkeley grammar (.gr). The options from --kbest on
    are the stock parser's, and imply --method baseline. With -o, the same command goes on where a stopped one left off.
    """
    from fwberkeley.models.parsing import parse_input
    from fwberkeley.output.parse_lines import PARSE_WRITERS

    lines_of = PARSE_WRITERS[choose_format(output_format, output, PARSE_FORMATS)]
    reading = options.take(InputOptions, rest)
    modes = options.take(ParserModes, rest)
    request, given = Request(modes=modes, **rest), sentences or STANDARD_INPUT
    parts = _open(model, output, [given, *request.product])
    _write_resumably(
        output, lambda work: lines_of(parse_input(parts, given, reading, request, cores(jobs), work), modes)
    )


@click.command()
@_model_and_input
@_output_format(PHRASE_FORMATS)
@options.phrases
@_method
@click.option("--engine", type=options.OneOf(Engine), help="The jar gives no confidence.  [default: fast]")
@_max_words
def phrases(
    model: str,
    sentences: str | None,
    output: str | None,
    output_format: OutputFormat | None,
    jobs: int | None,
    **rest: Any,
) -> None:
    """List every prepositional phrase, coordination and 的 phrase.

    MODEL is as for `parse`. With gold trees in its place, and no INPUT, their own phrases are listed.
    """
    from fwberkeley.models.phrase_sources import gold_trees, is_model, parsed_for_phrases
    from fwberkeley.output.phrase_lines import PHRASE_WRITERS

    lines_of = PHRASE_WRITERS[choose_format(output_format, output, PHRASE_FORMATS)]
    kinds, reading = Kind.several(rest.pop("phrases"), "--phrases"), options.take(InputOptions, rest)
    request, given = Request(**rest), sentences or STANDARD_INPUT
    if sentences is None and not is_model(model):
        if output:
            check_output(output, [model])
        write_lines(output, lines_of(gold_trees(model, reading, request), kinds))
        return
    parts = _open(model, output, [given])
    _write_resumably(
        output, lambda work: lines_of(parsed_for_phrases(parts, given, reading, request, cores(jobs), work), kinds)
    )


@click.command()
@_model_and_input
def tag(
    model: str, sentences: str | None, output: str | None, jobs: int | None, as_typed: bool, **reading: Any
) -> None:
    """Write each sentence with <PP>, <CC> and <DE> marks."""
    from fwberkeley.models.parsing import marked_line, tag_input

    given = sentences or STANDARD_INPUT
    parts = _open(model, output, [given])
    results = tag_input(parts, given, InputOptions(**reading), cores(jobs), as_typed)
    write_lines(output, (marked_line(*tagged) for tagged in results))


def _open(model: str, output: str | None, inputs: list[object]) -> "StoredModel":
    from fwberkeley.models.stored_model import StoredModel

    parts = StoredModel.open(model)
    if output:
        check_output(output, [*inputs, model_path(model) / MANIFEST, *parts.files.paths.values()])
    return parts


def _write_resumably(output: str | None, lines: Callable[[Path | None], Iterable[str]]) -> None:
    """`lines` is given a folder to keep finished work in, if the output is a file."""
    if output and is_replaceable(output):
        with drafting(Path(output)) as draft:
            fill(draft.path, lines(draft.work))
    else:
        write_lines(output, lines(None))
