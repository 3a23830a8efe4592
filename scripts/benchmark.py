"""Measure fwberkeley beside the stock jar and the last release, as whole commands. Run it on an idle Linux machine:

.venv/bin/python scripts/benchmark.py training data
"""

import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean

import benchmark_review
import benchmark_training
import click
from llvmlite.binding import get_host_cpu_features
from measuring import (
    CHECKOUT,
    OURS,
    SCRATCH,
    SHORT_SENTENCE,
    Cost,
    data_argument,
    measure,
    medians,
    parse_stock,
    released,
    watch,
    write_input,
    write_sentences,
)

import fwberkeley
from fwberkeley.function_phrases.find import orphans
from fwberkeley.models.manifest import BASELINE_GRAMMAR
from fwberkeley.scoring.brackets import bracket_counts
from fwberkeley.support.reading import read_lines
from fwberkeley.treebank.brackets import parse_tree
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree, flat_tree, unescape_word
from fwberkeley.workers.machine import cores

FAST, GUIDED = ["--method", "baseline", "--engine", "fast"], ["--method", "guided"]
SYSTEMS = {
    "fast": FAST,
    "guided": GUIDED,
    "fast-one-core": [*FAST, "--jobs", "1"],
    "guided-one-core": [*GUIDED, "--jobs", "1"],
    "jar": ["--method", "baseline"],
}
ONE_CALL = f"""
import statistics, timeit, fwberkeley
model = fwberkeley.load("zh")
print(1000 * statistics.median(timeit.repeat(lambda: model.parse([{SHORT_SENTENCE!r}]), number=1, repeat=300)))
"""
model_argument = click.argument("model", type=click.Path(exists=True, path_type=Path))
text_option = click.option(
    "--text", type=click.Path(exists=True, path_type=Path), help="Raw sentences, one a line.  [default: DATA's]"
)


def parse_ours(model: Path, sentences: Path, format: str, *options: str, source: Path = CHECKOUT) -> Cost:
    output = SCRATCH / ("ours.mrg" if source == CHECKOUT else "released.mrg")
    return measure(*OURS, "parse", model, sentences, "--format", format, "-o", output, *options, source=source)


@click.group(commands=[*benchmark_training.COMMANDS, benchmark_review.review])
def main() -> None:
    """DATA is a folder from `fwberkeley prepare`."""


@main.command()
@data_argument
@model_argument
@click.option("--sentences", "count", default=2000, help="Of test and dev, in turn.")
@click.option("--format", "formats", multiple=True, default=["words", "conll"], help="conll has tags.")
@click.option("--system", "systems", multiple=True, default=list(SYSTEMS), type=click.Choice(list(SYSTEMS)))
@click.option("--stock-sentences", "stock_count", type=int, help="Run stock on only so many, and scale its time up.")
def parsing(
    data: Path, model: Path, count: int, formats: list[str], systems: list[str], stock_count: int | None
) -> None:
    """Each engine, and the guided method, against `java -cp` and the last release. Scores are on test."""
    gold = load_trees(data / "test.mrg")
    trees = list(islice(cycle(gold + load_trees(data / "dev.mrg")), count))
    for source in (CHECKOUT, released()):  # a plain grammar's arrays are read out once
        parse_ours(model, write_sentences(trees[:1], "words"), "words", *SYSTEMS[systems[0]], source=source)
    print(f"{vector_width()}; {sum(map(orphans, gold))} orphans in gold")
    for format in formats:
        grammar, sample = model / BASELINE_GRAMMAR if model.is_dir() else model, trees[:stock_count]
        theirs = parse_stock(grammar, write_sentences(sample, format), format)
        print(f"{format}, stock, {len(sample)} sentences: {theirs}; {quality(gold, 'stock.mrg')}", flush=True)
        theirs = replace(theirs, seconds=theirs.seconds * count / len(sample))
        sentences = write_sentences(trees, format)
        for name in systems:
            command = partial(parse_ours, model, sentences, format, *SYSTEMS[name])
            ours, before = medians([command, partial(command, source=released())])
            print(f"{format}, {name}: {ours.beside(theirs)}; {quality(gold, 'ours.mrg')}")
            print(f"{format}, {name}, released: {before.beside(theirs)}; {quality(gold, 'released.mrg')}", flush=True)


def quality(gold: list[SpanTree], output: str) -> str:
    """Return an output's F1, its agreement with stock, and its count of function words that head no phrase."""
    ours, theirs = (
        (SCRATCH / name).read_text(encoding="utf-8").splitlines()[: len(gold)] for name in (output, "stock.mrg")
    )
    trees = list(map(parse_tree, ours))
    same = fmean(tree == parse_tree(line) for tree, line in zip(trees, theirs, strict=True))
    return f"F1 {fwberkeley.evaluate(gold, ours).f1:.2f}, {same:.1%} as stock, {sum(map(orphans, trees))} orphans"


@main.command()
@data_argument
@model_argument
@click.option("--sentences", "count", default=2000, help="Of test and dev, in turn.")
def modes(data: Path, model: Path, count: int) -> None:
    """50-best lists and Viterbi from words, against `java -cp`. MODEL is a folder. F1 is the oracle's, on test."""
    gold, grammar, output = load_trees(data / "test.mrg"), model / BASELINE_GRAMMAR, SCRATCH / "ours.mrg"
    sentences = write_sentences(list(islice(cycle(gold + load_trees(data / "dev.mrg")), count)), "words")
    fast = *OURS, "stock", "--engine", "fast", "BerkeleyParser", "-gr", grammar, "-inputFile", sentences
    for flags in (["-kbest", "50"], ["-kbest", "50", "-confidence"], ["-viterbi"]):
        theirs = parse_stock(grammar, sentences, "words", *flags)
        print(f"{' '.join(flags)}, stock: {theirs}; F1 {oracle_f1(gold, SCRATCH / 'stock.mrg'):.2f}")
        commands = {"fast": partial(measure, *fast, "-outputFile", output, *flags)}
        if flags[-1] == "50":
            commands["guided"] = partial(parse_ours, model, sentences, "words", *GUIDED, "--kbest", "50")
        for name, command in commands.items():
            command()  # which may compile
            (ours,) = medians([command])
            print(f"{' '.join(flags)}, {name}: {ours.beside(theirs)}; F1 {oracle_f1(gold, output):.2f}", flush=True)


def oracle_f1(gold: list[SpanTree], output: Path) -> float:
    """Return the F1 of the best tree of each list. Without empty lines between lists, each line is one."""
    text = output.read_text(encoding="utf-8")
    best = []
    for right, lines in zip(gold, text.split("\n\n" if "\n\n" in text else "\n")):
        trees = [parse_tree(line.split("\t")[-1]) for line in lines.split("\n")]
        best.append(max(trees, key=lambda tree: bracket_counts(right, tree).f1))
    return fwberkeley.evaluate(gold, best).f1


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
        sentences = write_sentences([flat_tree(sentence, None)], "words")
        parse_ours(model, sentences, "words", *GUIDED)
        theirs = parse_stock(model / BASELINE_GRAMMAR, sentences, "words", "-maxLength", words)
        print(f"{len(sentence)} words, stock: {theirs}", flush=True)
        for name, options in (("fast", FAST), ("guided", GUIDED)):
            (ours,) = medians([partial(parse_ours, model, sentences, "words", *options)])
            (tree,) = load_trees(SCRATCH / "ours.mrg")
            print(f"{len(sentence)} words, {name}: {ours.beside(theirs)}; {len(tree.brackets)} brackets", flush=True)


@main.command()
@data_argument
@model_argument
def memory(data: Path, model: Path) -> None:
    """Peak memory of `parse`, with its workers, on ever more copies of the test set."""
    for copies in (1, 10, 100):
        sentences = write_sentences(load_trees(data / "test.mrg") * copies, "conll")
        print(
            f"{copies}: {watch(*OURS, 'parse', model, sentences, '-o', SCRATCH / 'ours.mrg').megabytes} MB", flush=True
        )


def raw_sentences(data: Path, text: Path | None, count: int) -> Path:
    if text:
        lines = [line for _, line in read_lines(text)]
    else:
        lines = [unescape_word("".join(tree.words)) for tree in all_trees(data)]
    return write_input(f"raw-{count}.txt", islice(cycle(lines), count))


def all_trees(data: Path) -> list[SpanTree]:
    return [tree for part in ("test", "dev", "train") for tree in load_trees(data / f"{part}.mrg")]


@main.command()
@data_argument
@text_option
@click.option("--sentences", "count", default=10_000)
def workers(data: Path, text: Path | None, count: int) -> None:
    """`parse zh` from raw text to JSON, on one core and then on twice as many, up to all."""
    command = *OURS, "parse", "zh", raw_sentences(data, text, count), "-o", SCRATCH / "ours.jsonl"
    measure(*OURS, "parse", "zh", raw_sentences(data, text, 1))
    counts = [jobs for jobs in range(1, cores() + 1) if jobs.bit_count() == 1 or jobs == cores()]
    costs = medians([partial(measure, *command, "--jobs", jobs) for jobs in counts])
    for jobs, cost in zip(counts, costs):
        share = cost.parent_cpu_seconds / cost.cpu_seconds
        print(f"--jobs {jobs}: {cost.beside(costs[0])}; the parent's share is {share:.1%}")


@main.command()
@data_argument
@text_option
@click.option("--only", default="", help="Time only the commands whose names have this.")
def commands(data: Path, text: Path | None, only: str) -> None:
    """Each command and verb of the API, on a small and a large input, against the last release."""
    for name, command in everyday_commands(data, text).items():
        if only in name:
            before, ours = medians([partial(measure, *command, source=each) for each in (released(), CHECKOUT)])
            print(f"{name}: released {before}; now {ours.beside(before)}", flush=True)
    if only in "one call":
        for name, source in (("released", released()), ("now", CHECKOUT)):
            measure(sys.executable, "-c", ONE_CALL, source=source)
            print(f"one call, {name}: {float((SCRATCH / 'stdout').read_bytes()):.1f} ms")


def everyday_commands(data: Path, text: Path | None) -> dict[str, list[object]]:
    """Return command lines by name, having written their inputs."""
    trees, out = all_trees(data), SCRATCH / "out"
    short, raw = write_input("short.txt", [SHORT_SENTENCE]), raw_sentences(data, text, 10_000)
    few, some, gold, many = (write_input(f"{n}.mrg", islice(cycle(trees), n)) for n in (20, 2000, 6500, 64_000))
    # Two stand-ins for parsers, which each miss some brackets.
    systems = [write_input(f"{n}.sys", (without_each(tree, n) for tree in load_trees(gold))) for n in (5, 7)]
    lines: dict[str, list[object]] = {}
    for verb, suffix in (("parse", "jsonl"), ("phrases", "csv"), ("tag", "txt")):
        lines[f"{verb}, one sentence"] = [verb, "zh", short]
        lines[f"{verb}, 10,000 sentences"] = [verb, "zh", raw, "-o", f"{out}.{suffix}"]
    lines |= {
        "phrases, 20 trees": ["phrases", few],
        "phrases, 64,000 trees": ["phrases", many, "-o", f"{out}.csv"],
        "evaluate, 20 trees": ["evaluate", few, few],
        "evaluate, two systems on 6,500 trees": ["evaluate", gold, *systems],
    }
    for size, source in (("20 trees", few), ("2,000 trees", some)):
        lines[f"draw, {size}"] = ["draw", source, "-o", f"{out}.html"]
    for size, source in (("20 trees", few), ("64,000 trees", many)):
        lines[f"mark, {size}"] = ["mark", source, "-o", f"{out}.mrg"]
        lines[f"prepare, {size}"] = ["prepare", source, "-o", out]
    calls = {
        "parse, one sentence": f"parse('zh', {[SHORT_SENTENCE]})",
        "parse, 10,000 sentences": f"parse('zh', {str(raw)!r})",
        "evaluate, 6,500 trees": f"evaluate({str(gold)!r}, {str(systems[0])!r})",
    }
    lines = {name: [*OURS, *line] for name, line in lines.items()}
    for name, call in calls.items():
        lines[f"Python's {name}"] = [sys.executable, "-c", f"import fwberkeley; fwberkeley.{call}"]
    return lines


def without_each(tree: SpanTree, nth: int) -> SpanTree:
    return replace(tree, brackets=tuple(each for place, each in enumerate(tree.brackets, 1) if place % nth))


if __name__ == "__main__":
    main()
