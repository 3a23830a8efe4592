"""Run whole commands, ours, the last release's or the stock jar's, and measure what they cost."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

import click
import psutil

from fwberkeley.grammar.jar.fetching import ensure_jar
from fwberkeley.grammar.jar.java import find_java
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.writing.files import write_lines

OURS = [sys.executable, "-m", "fwberkeley"]
CHECKOUT, RELEASE = Path(__file__).resolve().parents[1], "a2e425a"
SHORT_SENTENCE = "我在图书馆借了历史和地理的书。"
# A command of a few seconds feels every hiccup of the machine, which a long one averages out.
RUNS, LONG_RUN_SECONDS = 3, 40
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)
data_argument = click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))


@dataclass(frozen=True)
class Cost:
    """Wall time, CPU time in all and in the first process, and the peak resident memory of the largest process."""

    seconds: float
    cpu_seconds: float
    parent_cpu_seconds: float
    megabytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.1f} s of CPU), {self.megabytes} MB"

    def beside(self, other: "Cost") -> str:
        return f"{self}, {other.seconds / self.seconds:.2f} times faster"


def start(*command: object, source: Path = CHECKOUT) -> psutil.Popen:
    """Start a command that finds fwberkeley in the `source` folder."""
    environment = os.environ | {"PYTHONPATH": str(source), "PYTHONSAFEPATH": "1", "PYTHONDONTWRITEBYTECODE": ""}
    return psutil.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment)


def measure(*command: object, source: Path = CHECKOUT, stop_after: float | None = None) -> Cost:
    started = time.perf_counter()
    process = start(*command, source=source)
    if stop_after:
        timer = threading.Timer(stop_after, process.kill)
        timer.daemon = True
        timer.start()
    (SCRATCH / "stdout").write_bytes(process.stdout.read())
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)  # its own CPU time can be read until it is reaped
    seconds, own = time.perf_counter() - started, process.cpu_times()
    _, status, usage = os.wait4(process.pid, 0)
    if status and not stop_after:
        raise click.ClickException(f"This failed: {' '.join(map(str, command))}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, own.user + own.system, usage.ru_maxrss >> 10)


def medians(commands: Sequence[Callable[[], Cost]]) -> list[Cost]:
    """Return each command's median cost. They take turns, so that a slow spell of the machine hits all alike."""
    rounds = [[command() for command in commands]]
    if max(cost.seconds for cost in rounds[0]) < LONG_RUN_SECONDS:
        rounds += [[command() for command in commands] for _ in range(RUNS - 1)]
    return [sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2] for costs in zip(*rounds)]


@cache
def released() -> Path:
    """Return a copy of the last release's source, with its kernels compiled."""
    folder = SCRATCH / "release"
    archive = subprocess.run(["git", "archive", RELEASE], cwd=CHECKOUT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    for source in (folder, CHECKOUT):
        measure(*OURS, "parse", "zh", write_input("short.txt", [SHORT_SENTENCE]), source=source)
    return folder


def stock(main_class: str) -> list[object]:
    return [find_java().executable, "-cp", ensure_jar(), f"edu.berkeley.nlp.PCFGLA.{main_class}"]


def write_input(name: str, lines: Iterable[object]) -> Path:
    write_lines(SCRATCH / name, lines)
    return SCRATCH / name


def write_sentences(trees: list[SpanTree], format: str) -> Path:
    """Write the trees' sentences in one of the two formats that the stock parser reads as well."""
    if format == "words":
        return write_input("input", (" ".join(tree.words) for tree in trees))
    rows = ("".join(f"{word}\t{tag}\n" for word, tag in zip(tree.words, tree.tags)) for tree in trees)
    return write_input("input", rows)


def parse_stock(grammar: Path, sentences: Path, format: str, *flags: object) -> Cost:
    files = "-inputFile", sentences, "-outputFile", SCRATCH / "stock.mrg"
    return measure(*stock("BerkeleyParser"), "-gr", grammar, *files, *flags, *["-useGoldPOS"] * (format == "conll"))


@dataclass(frozen=True)
class Load:
    """What a command and all its workers used. CPU time is serial while fewer than 1.5 cores are busy."""

    seconds: float
    cpu_seconds: float
    serial_cpu_seconds: float
    megabytes: int

    def __str__(self) -> str:
        serial = self.serial_cpu_seconds / self.cpu_seconds
        return (
            f"{self.seconds:.1f} s ({self.cpu_seconds:.0f} s of CPU, {serial:.1%} serial), {self.megabytes} MB in all"
        )


def watch(*command: object, source: Path = CHECKOUT) -> Load:
    """Run a command that prints little. Sample its CPU time four times a second, and its memory every other second.

    Reading the memory takes long enough to leave one of the command's cores waiting.
    """
    process, started = start(*command, source=source), time.perf_counter()
    used: dict[int, float] = {}
    serial, peak, last_time, last_used = 0.0, 0, started, 0.0
    samples = count()
    while process.poll() is None:
        time.sleep(0.25)
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            used |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            now, total = time.perf_counter(), sum(used.values())
            if total - last_used < 1.5 * (now - last_time):
                serial += total - last_used
            last_time, last_used = now, total
            if next(samples) % 8 == 0:
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
    if process.returncode:
        raise click.ClickException(f"This failed: {' '.join(map(str, command))}")
    return Load(time.perf_counter() - started, sum(used.values()), serial, peak >> 20)
