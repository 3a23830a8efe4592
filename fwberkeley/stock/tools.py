"""Run one of the jar's tools by name, with the engine that the user chose."""

import re

from fwberkeley.grammar.options import Engine
from fwberkeley.stock.command import StockCommand
from fwberkeley.stock.parser_flags import read_parser_flags
from fwberkeley.support.errors import FwberkeleyError

TOOLS = (
    "BerkeleyParser",
    "GrammarTrainer",
    "TreeScorer",
    "TreeLabeler",
    "TreeReranker",
    "GrammarTester",
    "GrammarStatistics",
    "WriteGrammarToTextFile",
)


def run_tool(name: str, arguments: tuple[str, ...], engine: Engine, jobs: int | None, encoding: str | None) -> int:
    """Run the tool, which may be named with its package, and return its exit status."""
    tool = re.split("[./]", name)[-1]
    if name.startswith("-Xmx"):
        raise FwberkeleyError(f"{name} is Java's option. Here, give --heap {name.removeprefix('-Xmx')}.")
    if tool not in TOOLS:
        raise FwberkeleyError(f"The first argument must be a tool, unlike '{name}'. The tools are {', '.join(TOOLS)}.")
    command = StockCommand(tool, arguments, encoding)
    wants_usage = "-h" in arguments
    if tool == "BerkeleyParser" and not wants_usage and (flags := read_parser_flags(command, engine)):
        from fwberkeley.stock.parsing import parse_lines

        parse_lines(flags, engine, jobs)
    elif engine == Engine.BERKELEY or wants_usage:
        from fwberkeley.stock.java_process import run_in_java

        return run_in_java(command)
    elif tool == "GrammarTrainer":
        from fwberkeley.stock.training import train_fast

        train_fast(command, jobs)
    else:
        raise FwberkeleyError(f"The fast engine has no {tool}. Leave out --engine fast.")
    return 0
