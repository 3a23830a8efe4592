"""Measure fwberkeley beside the stock jar, as whole commands. Run it on an idle machine:

.venv/bin/python scripts/benchmark.py training data
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean

import click
from llvmlite.binding import get_host_cpu_features

import fwberkeley
from fwberkeley.function_phrases.find import orphans
from fwberkeley.grammar.jar.fetching import ensure_jar
from fwberkeley.grammar.jar.java import find_java
from fwberkeley.models.manifest import BASELINE_GRAMMAR
from fwberkeley.treebank.brackets import parse_tree
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree, flat_tree
from fwberkeley.workers.machine import cores
from fwberkeley.writing.files import write_lines

OURS = [sys.executable, "-m", "fwberkeley"]
FAST, GUIDED = ["--method", "baseline", "--engine", "fast"], ["--method", "guided"]
# A command of a few seconds feels every hiccup of the machine, which one of minutes averages out.
RUNS = 3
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

    def beside(self, stock: "Cost") -> str:
        return f"{self}, {stock.seconds / self.seconds:.1f} times faster"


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


def median_of(runs: int, command: Callable[[], Cost]) -> Cost:
    return sorted((command() for _ in range(runs)), key=lambda cost: cost.seconds)[runs // 2]


def stock(main_class: str) -> list[object]:
    return [find_java().executable, "-cp", ensure_jar(), f"edu.berkeley.nlp.PCFGLA.{main_class}"]


def train_stock(trees: Path, cycles: int, seed: int = 2, stop_after: float | None = None) -> Cost:
    flags = "-path", trees, "-out", SCRATCH / "stock.gr", "-treebank", "SINGLEFILE", "-SMcycles", cycles
    return measure(*stock("GrammarTrainer"), *flags, "-randSeed", seed, stop_after=stop_after)


def train_fast(trees: Path, cycles: int, seed: int = 2, jobs: int | None = None) -> Cost:
    options = "--engine", "fast", "--cycles", cycles, "--seed", seed, "--jobs", cores(jobs), "--force"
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


def parse_stock(grammar: Path, sentences: Path, format: str, *flags: object) -> Cost:
    files = "-inputFile", sentences, "-outputFile", SCRATCH / "stock.mrg"
    return measure(*stock("BerkeleyParser"), "-gr", grammar, *files, *flags, *["-useGoldPOS"] * (format == "conll"))


@click.group()
def main() -> None:
    """DATA is a folder from `fwberkeley prepare`."""


@main.command()
@data_argument
@click.option("--cycles", default=4)
def training(data: Path, cycles: int) -> None:
    """The fast engine against `java -cp`."""
    train_fast(data / "dev.mrg", 1)  # Numba compiles once for each installation
    slow = train_stock(data / "train.mrg", cycles)
    print(f"stock: {slow}")
    for jobs in dict.fromkeys([cores(), 1]):
        fast = median_of(RUNS, partial(train_fast, data / "train.mrg", cycles, jobs=jobs))
        print(f"fast, --jobs {jobs}: {fast.beside(slow)}")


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
@click.option("--sentences", "count", default=2000, help="Of test and dev, in turn.")
@click.option("--format", "formats", multiple=True, default=["words", "conll"], help="conll has tags.")
@click.option("--jar/--no-jar", default=True, help="Also time our command on the jar.")
def parsing(data: Path, model: Path, count: int, formats: list[str], jar: bool) -> None:
    """Each engine, and for a model folder the guided method, against `java -cp`. Scores are on test."""
    gold = load_trees(data / "test.mrg")
    trees = list(islice(cycle(gold + load_trees(data / "dev.mrg")), count))
    systems = {"fast": FAST, "fast, one core": [*FAST, "--jobs", "1"]}
    if model.is_dir():
        systems |= {"guided": GUIDED, "guided, one core": [*GUIDED, "--jobs", "1"]}
    if jar:
        systems["jar"] = ["--method", "baseline"]
    parse_ours(model, write_input(trees[:1], "words"), "words", *systems.get("guided", FAST))  # compiles, and reads out
    print(f"{vector_width()}; {sum(map(orphans, gold))} orphans in gold")
    for format in formats:
        sentences = write_input(trees, format)
        theirs = parse_stock(model / BASELINE_GRAMMAR if model.is_dir() else model, sentences, format)
        print(f"{format}, stock: {theirs}; {quality(gold, 'stock.mrg')}", flush=True)
        for name, options in systems.items():
            ours = median_of(1 if name == "jar" else RUNS, partial(parse_ours, model, sentences, format, *options))
            print(f"{format}, {name}: {ours.beside(theirs)}; {quality(gold, 'ours.mrg')}", flush=True)


def quality(gold: list[SpanTree], output: str) -> str:
    """An orphan is a function word that stands in no phrase of its own."""
    ours, theirs = (
        (SCRATCH / name).read_text(encoding="utf-8").splitlines()[: len(gold)] for name in (output, "stock.mrg")
    )
    trees = list(map(parse_tree, ours))
    same = fmean(tree == parse_tree(line) for tree, line in zip(trees, theirs, strict=True))
    return f"F1 {fwberkeley.evaluate(gold, ours).f1:.2f}, {same:.1%} as stock, {sum(map(orphans, trees))} orphans"


def vector_width() -> str:
    features = get_host_cpu_features()
    widths = {"avx512f": 512, "avx2": 256}
    return f"{next((bits for name, bits in widths.items() if features.get(name)), 128)}-bit vectors"


@main.command()
@data_argument
@model_argument
@click.option("--words", default=280)
def extremes(data: Path, model: Path, words: int) -> None:
    """One short sentence and one long one, from start to exit. MODEL is a folder."""
    trees = load_trees(data / "test.mrg")
    # Full stops give way to the commonest inner mark, so that test sentences run on as one.
    marks = Counter(word for tree in trees for word, tag in zip(tree.words[:-1], tree.tags) if tag == "PU")
    comma = marks.most_common(1)[0][0]
    run_on = [word for tree in trees for word in (*tree.words[:-1], comma)]
    long = [*run_on[: words - 1], trees[0].words[-1]]
    for sentence in (min((tree.words for tree in trees), key=len), long):
        sentences = write_input([flat_tree(sentence, None)], "words")
        parse_ours(model, sentences, "words", *GUIDED)
        theirs = parse_stock(model / BASELINE_GRAMMAR, sentences, "words", "-maxLength", words)
        print(f"{len(sentence)} words, stock: {theirs}", flush=True)
        for name, options in (("fast", FAST), ("guided", GUIDED)):
            ours = median_of(RUNS, partial(parse_ours, model, sentences, "words", *options))
            (tree,) = load_trees(SCRATCH / "ours.mrg")
            print(f"{len(sentence)} words, {name}: {ours.beside(theirs)}; {len(tree.brackets)} brackets", flush=True)


@main.command()
@data_argument
@model_argument
def memory(data: Path, model: Path) -> None:
    """Peak memory of `parse` on the test set, and on ten copies of it."""
    for copies in (1, 10):
        print(f"{copies}: {parse_ours(model, write_input(load_trees(data / 'test.mrg') * copies, 'conll'), 'conll')}")


if __name__ == "__main__":
    main()
