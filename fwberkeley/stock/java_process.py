"""Run a tool's own `main` in a Java process, with checked input, and notice the failures that its status hides."""

import io
import re
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from fwberkeley.grammar.jar import jvm
from fwberkeley.grammar.jar.grammar_file import ALLOW_LIST, load_grammar
from fwberkeley.grammar.parser import GrammarFile
from fwberkeley.stock.checks import checked_tree_lines, checked_treebank, stock_lines
from fwberkeley.stock.command import StockCommand
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.reading import STANDARD_INPUT, Line, source_name
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.writing.drafts import is_device

_TAKE_TREE_LINES = ("TreeScorer", "TreeLabeler", "TreeReranker")
# The line before a stack trace, or before the trainer's last word on a grammar that it could not write.
_EXCEPTION, _NOT_SAVED = re.compile(rb"^(.*?)\r?\n\tat ", re.M), re.compile(rb"^(.*?)\r?\nSaving failed!", re.M)
_LONGEST_MESSAGE = 2000


def run_in_java(command: StockCommand) -> int:
    """Run the command, and return its exit status. Raise an error if it failed for a reason that we can name."""
    command.check_outputs()
    command = command.without("-nThreads") if command.tool == "BerkeleyParser" else command  # its threads can hang
    if command.tool == "TreeReranker" and not command.grammars() and "-h" not in command.arguments:
        raise FwberkeleyError("TreeReranker needs -grammar X and -nGrammars N, and reads X.1 to X.N.")
    with scratch_folder() as scratch:
        command, piped = _with_checked_input(command, scratch / "input")
        status, failure = _run(command, piped)
    if status or failure:
        for name in command.grammars():  # the jar does not say why a grammar did not load
            load_grammar(jvm.Classes(), GrammarFile.read(Path(name)))
    if failure:
        advice = " Raise Java's memory with --heap, such as --heap 16g." if "OutOfMemory" in failure else ""
        raise FwberkeleyError(f"{command.tool} failed: {failure.rstrip('.')}.{advice}")
    return status if status >= 0 else 128 - status  # as a shell reports a signal


def _with_checked_input(command: StockCommand, copy: Path) -> tuple[StockCommand, Iterator[Line] | None]:
    """Check the input. Return the command to run, and any lines for its standard input, which are checked as they go.

    A file that is not plain UTF-8 is replaced by a `copy` that is.
    """
    if command.value("-treebank") == "SINGLEFILE" and (path := command.value("-path")):
        flag, lines = "-path", checked_treebank(stock_lines(path, command.encoding), path)
    elif command.tool in (*_TAKE_TREE_LINES, "BerkeleyParser"):
        flag, path = "-inputFile", command.value("-inputFile") or STANDARD_INPUT
        lines = stock_lines(path, command.encoding)
        if command.tool in _TAKE_TREE_LINES:
            lines = checked_tree_lines(lines, source_name(path), command)
        if path == STANDARD_INPUT or is_device(Path(path)):
            return command.without(flag), lines
    else:
        return command, None
    content = "".join(f"{text}\n" for _, text in lines).encode()
    if Path(path).is_file() and Path(path).read_bytes().splitlines() == content.splitlines():
        return command, None
    copy.write_bytes(content)
    return command.with_value(flag, str(copy)), None


def _run(command: StockCommand, piped: Iterator[Line] | None) -> tuple[int, str | None]:
    """Run Java, and return its exit status and the first failure that it printed."""
    is_trainer, errors = command.tool == "GrammarTrainer", list[Exception]()
    streams = {
        "stdin": subprocess.PIPE if piped else subprocess.DEVNULL,
        "stdout": subprocess.PIPE if is_trainer else None,
        "stderr": subprocess.PIPE,
    }
    java = jvm.start_tool(command.tool, command.arguments, ALLOW_LIST, **streams)
    with ThreadPoolExecutor() as relays:
        try:
            if piped:
                threading.Thread(target=_feed, args=[piped, java.stdin, errors], daemon=True).start()
            failures = [relays.submit(_relay, java.stderr, sys.stderr.buffer, _EXCEPTION)]
            if is_trainer:
                failures.append(relays.submit(_relay, java.stdout, sys.stdout.buffer, _NOT_SAVED))
            status = java.wait()
        finally:
            java.kill()
    if errors:
        raise errors[0]
    return status, next(filter(None, (each.result() for each in failures)), None)


def _feed(lines: Iterator[Line], pipe: IO[bytes], errors: list[Exception]) -> None:
    """Write each line to Java at once. At a faulty one, note the error and end Java's input."""
    with suppress(OSError), pipe:  # Java may have ended
        try:
            for _, text in lines:
                pipe.write(f"{text}\n".encode())
                pipe.flush()
        except FwberkeleyError as error:
            errors.append(error)


def _relay(pipe: IO[bytes] | None, target: IO[bytes], failure: re.Pattern[bytes]) -> str | None:
    """Pass Java's output on as it comes, and return what the first match of `failure` captures."""
    found, recent = None, b""
    assert pipe
    with pipe:
        while chunk := cast(io.BufferedReader, pipe).read1():
            with suppress(BrokenPipeError):  # training goes on if nobody reads its log, as in the jar
                target.write(chunk)
                target.flush()
            recent = recent[-_LONGEST_MESSAGE:] + chunk
            found = found or failure.search(recent)
    return found[1].decode(errors="replace") if found else None
