"""The command `stock`, and what our other commands say to a stock flag."""

import re
from itertools import takewhile

import click

from fwberkeley.cli import options
from fwberkeley.grammar.options import Engine
from fwberkeley.stock.parser_flags import OUR_SPELLINGS
from fwberkeley.stock.tools import TOOLS, run_tool

_TRAINER_SPELLINGS = {
    "-path": "the trees as the first argument",
    "-out": "-o",
    "-SMcycles": "--cycles",
    "-randSeed": "--seed",
}
_LIKE_A_STOCK_FLAG = re.compile(r"-(?!o|h$)[A-Za-z]\w*")


@click.command(
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]},
    epilog=f"TOOL is one of {', '.join(TOOLS)}. `fwberkeley stock TOOL -h` lists its flags.",
)
@click.argument("tool")
@click.argument("arguments", metavar="[STOCK FLAGS]...", nargs=-1, type=click.UNPROCESSED)
@click.option(
    "--engine",
    type=options.OneOf(Engine),
    default=Engine.BERKELEY.value,
    help="The jar, or our compiled parser and trainer.",
)
@click.option("--jobs", type=click.IntRange(1), help="Cores for the parser or the fast trainer.  [default: -nThreads]")
@options.heap
@options.encoding
def stock(tool: str, arguments: tuple[str, ...], engine: Engine, jobs: int | None, encoding: str | None) -> int:
    """Run one of the jar's tools, with its own flags and output.

    In a script, put `fwberkeley stock` in the place of `java -cp BerkeleyParser-1.7.jar`.
    """
    return run_tool(tool, arguments, engine, jobs, encoding)


class ParseCommand(click.Command):
    """A command that answers a flag of the stock parser with ours. Click would read `-outputFile` as `-o utputFile`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for flag in _before_two_dashes(args):
            if flag in OUR_SPELLINGS:
                raise _stock_flag_error(flag, OUR_SPELLINGS[flag], "BerkeleyParser", ctx)
        return super().parse_args(ctx, args)


class TrainCommand(click.Command):
    """A command that answers a flag of the stock trainer with ours, or says where it belongs."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for flag in _before_two_dashes(args):
            if flag in _TRAINER_SPELLINGS or _LIKE_A_STOCK_FLAG.fullmatch(flag):
                ours = _TRAINER_SPELLINGS.get(flag, f"it last, after two dashes, as in `-- {flag}`")
                raise _stock_flag_error(flag, ours, "GrammarTrainer", ctx)
        return super().parse_args(ctx, args)


def _before_two_dashes(arguments: list[str]) -> list[str]:
    return list(takewhile(lambda each: each != "--", arguments))


def _stock_flag_error(flag: str, ours: str | None, tool: str, context: click.Context) -> click.UsageError:
    here = f"Here, give {ours}" if ours else "This command has nothing like it"
    return click.UsageError(
        f"{flag} is a stock flag. {here}. `fwberkeley stock {tool}` takes them all as they are.", context
    )
