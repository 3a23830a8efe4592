"""`parse`, `phrases` and `tag`."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fwberkeley.cli import options
from fwberkeley.cli.stock import ParseCommand
from fwberkeley.grammar.options import Engine, ParserModes, Score
from fwberkeley.input.formats import InputOptions
from fwberkeley.models.request import Boundaries, Method, Request
from fwberkeley.output.formats import PARSE_FORMATS, PHRASE_FORMATS, OutputFormat, choose_format
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.reading import STANDARD_INPUT
from fwberkeley.workers.machine import Machines
from fwberkeley.writing.drafts import drafting
from fwberkeley.writing.files import check_output, is_replaceable, write_lines

if TYPE_CHECKING:
    from fwberkeley.models.tasks import Task
    from fwberkeley.output.lines import Formatter

_model_and_input = options.together(
    options.model_and_input,
    options.optional_output,
    options.machine,
    click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, which needs none of the files."),
)
_method = click.option("--method", type=options.OneOf(Method), help="[default: the model's best on dev]")
_max_words = click.option("--max-words", default=Request.max_words, help="Longer sentences are parsed in parts.")


def _output_format(offered: tuple[OutputFormat, ...]) -> Callable[[options.Command], options.Command]:
    help = f"[default: by the output's suffix, or else {offered[0]}]"
    return click.option("--output-format", type=options.OneOf(offered), help=help)


@click.command(cls=ParseCommand)
@_model_and_input
@_output_format(PARSE_FORMATS)
@_method
@click.option(
    "--boundaries",
    type=options.OneOf(Boundaries),
    help="marks: obey marks such as <NP>...</NP>. The others imply the splice.",
)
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
    model: str, sentences: tuple[str, ...], output: str | None, output_format: OutputFormat | None, **rest: Any
) -> None:
    """Write one tree for each sentence, or JSON with its words and phrases.

    MODEL is zh, the ready model; a folder from `train`; or any Berkeley grammar (.gr). INPUT is files or folders, or
    else standard input. The options from --kbest on are the stock parser's, and make baseline the default method.
    With -o, the same command goes on where a stopped one left off.
    """
    from fwberkeley.models.stored_model import StoredModel
    from fwberkeley.models.tasks import ParseTask
    from fwberkeley.output.lines import ParseFormatter

    reading, machines = options.take(InputOptions, rest, marks=None), options.take(Machines, rest)
    modes = options.take(ParserModes, rest)
    formatter = ParseFormatter(choose_format(output_format, output, PARSE_FORMATS), modes)
    dictionary = rest.pop("dictionary")
    task = ParseTask(StoredModel.open(model), Request(modes=modes, **rest), dictionary)
    _write(task, sentences, reading, machines, formatter, output, dictionary)


@click.command()
@_model_and_input
@_output_format(PHRASE_FORMATS)
@options.phrases
@click.option(
    "--match", metavar="PATTERN", help="List the nodes with this label, such as NP, or TGrep pattern instead."
)
@_method
@click.option("--engine", type=options.OneOf(Engine), help="The jar gives no confidence.  [default: fast]")
@_max_words
def phrases(
    model: str, sentences: tuple[str, ...], output: str | None, output_format: OutputFormat | None, **rest: Any
) -> None:
    """List every prepositional phrase, coordination and 的 phrase, or what matches a pattern.

    MODEL is as for `parse`. With gold trees in its place, and no INPUT, their own phrases are listed.
    """
    from fwberkeley.input.inputs import has_several_files
    from fwberkeley.models.stored_model import StoredModel, is_model
    from fwberkeley.models.tasks import PhraseTask
    from fwberkeley.output.lines import PhraseFormatter
    from fwberkeley.output.records import gold_trees, wanted_phrases

    reading, machines = options.take(InputOptions, rest, marks=None), options.take(Machines, rest)
    wanted, dictionary = wanted_phrases(rest.pop("phrases"), rest.pop("match")), rest.pop("dictionary")
    format, request = choose_format(output_format, output, PHRASE_FORMATS), Request(**rest)
    if format == OutputFormat.WORKBOOK and not is_replaceable(output):
        raise FwberkeleyError("A workbook needs a file: give -o FILE.xlsx.")
    formatter = PhraseFormatter(format, wanted, has_several_files(list(map(Path, sentences))))
    if not sentences and not is_model(model):
        trees = gold_trees(model, reading, wanted, asks_to_parse=request != Request() or bool(dictionary))
        if output and is_replaceable(check_output(output, [model])):
            with drafting(Path(output)) as draft:
                formatter.fill(draft.path, map(formatter, trees))
        else:
            write_lines(output, formatter.join(map(formatter, trees)))
    else:
        task = PhraseTask(StoredModel.open(model), request, dictionary)
        _write(task, sentences, reading, machines, formatter, output, dictionary)


@click.command()
@_model_and_input
def tag(
    model: str,
    sentences: tuple[str, ...],
    output: str | None,
    as_typed: bool,
    dictionary: tuple[Path, ...],
    **rest: Any,
) -> None:
    """Write each sentence with <PP>, <CC> and <DE> marks."""
    from fwberkeley.models.stored_model import StoredModel
    from fwberkeley.models.tasks import TagTask
    from fwberkeley.output.lines import MarkFormatter

    reading, machines = options.take(InputOptions, rest, marks=None), options.take(Machines, rest)
    task = TagTask(StoredModel.open(model), as_typed, dictionary)
    _write(task, sentences, reading, machines, MarkFormatter(), output, dictionary)


def _write(
    task: "Task",
    sentences: tuple[str, ...],
    reading: InputOptions,
    machines: Machines,
    formatter: "Formatter",
    output: str | None,
    dictionary: tuple[Path, ...],
) -> None:
    """Run the task and write its lines. If the output is a file, finished work is kept beside it until the end."""
    from fwberkeley.models.pipeline import run

    paths = sentences or (STANDARD_INPUT,)
    given = paths[0] if len(paths) == 1 else list(map(Path, paths))
    if output:
        check_output(output, [*paths, *dictionary, *task.request.product, *task.model.paths()])
    if output and is_replaceable(output):
        replaces = output if Path(output).exists() and Path(output).stat().st_size else None
        with (
            drafting(Path(output)) as draft,
            closing(run(task, given, reading, machines, formatter, draft.work, replaces)) as lines,
        ):
            formatter.fill(draft.path, lines)
    else:
        with closing(run(task, given, reading, machines, formatter)) as lines:
            write_lines(output, formatter.join(lines))
