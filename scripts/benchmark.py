"""Measure fwberkeley beside the stock jar, as whole commands. Run it on an idle machine:

.venv/bin/python scripts/benchmark.py training data
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean

import click

import fwberkeley
from fwberkeley.grammar.jar.fetching import ensure_jar
from fwberkeley.grammar.jar.java import find_java
from fwberkeley.support.writing import write_lines
from fwberkeley.treebank.brackets import parse_tree
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree

OURS = [sys.executable, "-m", "fwberkeley"]
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)
data_argument = click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
model_argument = click.argument("model", type=click.Path(exists=True, path_type=Path))


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes} MB"


def measure(*command: object, stop_after: float | None = None) -> Cost:
    """Wall time and peak resident memory."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    if stop_after:
        timer = threading.Timer(stop_after, process.kill)
        timer.daemon = True
        timer.start()
    _, status, usage = os.wait4(process.pid, 0)
    if status and not stop_after:
        raise click.ClickException(f"This failed: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10))


def stock(main_class: str) -> list[object]:
    return [find_java().executable, "-cp", ensure_jar(), f"edu.berkeley.nlp.PCFGLA.{main_class}"]


def train_stock(trees: Path, cycles: int, seed: int = 2, stop_after: float | None = None) -> Cost:
    flags = "-path", trees, "-out", SCRATCH / "stock.gr", "-treebank", "SINGLEFILE", "-SMcycles", cycles
    return measure(*stock("GrammarTrainer"), *flags, "-randSeed", seed, stop_after=stop_after)


def train_fast(trees: Path, cycles: int, seed: int = 2) -> Cost:
    options = "--engine", "fast", "--cycles", cycles, "--seed", seed, "--force"
    return measure(*OURS, "train-grammar", trees, "-o", SCRATCH / "fast.gr", *options)


def write_input(trees: list[SpanTree], format: str) -> Path:
    """In the two formats that the stock parser reads as well."""
    if format == "words":
        lines = [" ".join(tree.words) for tree in trees]
    else:
        lines = ["".join(f"{word}\t{tag}\n" for word, tag in zip(tree.words, tree.tags)) for tree in trees]
    write_lines(SCRATCH / "input", lines)
    return SCRATCH / "input"


def parse_ours(model: Path, sentences: Path, format: str, *options: str) -> Cost:
    return measure(*OURS, "parse", model, sentences, "--format", format, "-o", SCRATCH / "ours.mrg", *options)


def parse_stock(grammar: Path, sentences: Path, format: str) -> Cost:
    files = "-inputFile", sentences, "-outputFile", SCRATCH / "stock.mrg"
    return measure(*stock("BerkeleyParser"), "-gr", grammar, *files, *["-useGoldPOS"] * (format == "conll"))


@click.group()
def main() -> None:
    """DATA is a folder from `fwberkeley prepare`."""


@main.command()
@data_argument
@click.option("--cycles", default=4)
def training(data: Path, cycles: int) -> None:
    """The fast engine against `java -cp`."""
    train_fast(data / "dev.mrg", 1)  # Numba compiles once for each installation
    fast, slow = train_fast(data / "train.mrg", cycles), train_stock(data / "train.mrg", cycles)
    print(f"stock {slow}; fast {fast}; {slow.seconds / fast.seconds:.1f} times faster")


@main.command()
@data_argument
@click.option("--cycles", default=6)
@click.option("--stock-seconds", default=60.0, help="The stock run takes hours; its peak so far is a lower bound.")
def scaling(data: Path, cycles: int, stock_seconds: float) -> None:
    """Ten times the trees."""
    tenfold = SCRATCH / "tenfold.mrg"
    tenfold.write_bytes((data / "train.mrg").read_bytes() * 10)
    once, ten = train_fast(data / "train.mrg", cycles), train_fast(tenfold, cycles)
    print(f"fast: once {once}; tenfold {ten}; {ten.seconds / once.seconds:.1f} times as long", flush=True)
    print(f"stock: tenfold, stopped at {train_stock(tenfold, cycles, stop_after=stock_seconds)}")


@main.command()
@data_argument
@click.option("--cycles", default=4)
@click.option("--seeds", default=3)
def accuracy(data: Path, cycles: int, seeds: int) -> None:
    """Test F1 of each engine's grammars under the stock parser, with gold tags."""
    sentences = write_input(load_trees(data / "test.mrg"), "conll")
    for name, train in (("stock", train_stock), ("fast", train_fast)):
        scores = []
        for seed in range(2, 2 + seeds):
            train(data / "train.mrg", cycles, seed)
            parse_stock(SCRATCH / f"{name}.gr", sentences, "conll")
            scores.append(fwberkeley.evaluate(data / "test.mrg", SCRATCH / "stock.mrg").f1)
        print(f"{name}: mean {fmean(scores):.2f} of {' '.join(f'{each:.2f}' for each in scores)}", flush=True)


@main.command()
@data_argument
@model_argument
def parsing(data: Path, model: Path) -> None:
    """`parse` against the stock command, on 1,000 sentences of test and dev. MODEL is a .gr."""
    trees = list(islice(cycle(load_trees(data / "test.mrg") + load_trees(data / "dev.mrg")), 1000))
    for format in ("conll", "words"):
        sentences = write_input(trees, format)
        ours, theirs = parse_ours(model, sentences, format), parse_stock(model, sentences, format)
        lines = ((SCRATCH / name).read_text(encoding="utf-8").splitlines() for name in ("ours.mrg", "stock.mrg"))
        same = sum(parse_tree(a) == parse_tree(b) for a, b in zip(*lines, strict=True))
        print(f"{format}: stock {theirs}; ours {ours}; {theirs.seconds / ours.seconds:.2f} times faster; {same} same")


@main.command()
@data_argument
@model_argument
def guided(data: Path, model: Path) -> None:
    """The guided method against the baseline, on the test set."""
    for format in ("conll", "words"):
        sentences = write_input(load_trees(data / "test.mrg"), format)
        plain, ours = (parse_ours(model, sentences, format, "--method", name) for name in ("baseline", "guided"))
        print(f"{format}: baseline {plain}; guided {ours}; {ours.seconds / plain.seconds:.2f} times as long")


@main.command()
@data_argument
@model_argument
def memory(data: Path, model: Path) -> None:
    """Peak memory of `parse` on the test set, and on ten copies of it."""
    for copies in (1, 10):
        print(f"{copies}: {parse_ours(model, write_input(load_trees(data / 'test.mrg') * copies, 'conll'), 'conll')}")


if __name__ == "__main__":
    main()
