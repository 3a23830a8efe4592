"""The commands of benchmark.py that measure training."""

import time
import zlib
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean

import click
from measuring import (
    CHECKOUT,
    OURS,
    SCRATCH,
    Cost,
    data_argument,
    measure,
    medians,
    parse_stock,
    released,
    stock,
    watch,
    write_input,
    write_sentences,
)
from opencc import OpenCC

import fwberkeley
from fwberkeley.function_phrases.find import KINDS, of_kind, outermost_phrases
from fwberkeley.models.manifest import Manifest
from fwberkeley.models.taggers import TAGGERS, Tagger
from fwberkeley.scoring.boundaries import boundary_counts
from fwberkeley.scoring.counts import total
from fwberkeley.spelling.characters import fold
from fwberkeley.support.reading import read_lines
from fwberkeley.support.stored import StoredFiles
from fwberkeley.taggers.protocol import TaggerOptions
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.workers.machine import cores
from fwberkeley.workers.threads import CoreShare
from fwberkeley.writing.files import write_lines

released_option = click.option("--with-release", is_flag=True, help="Run the last release first.")


def sources(with_release: bool) -> dict[str, Path]:
    return {"released": released(), "now": CHECKOUT} if with_release else {"now": CHECKOUT}


def train_stock(trees: Path, cycles: int, seed: int = 2, stop_after: float | None = None) -> Cost:
    flags = "-path", trees, "-out", SCRATCH / "stock.gr", "-treebank", "SINGLEFILE", "-SMcycles", cycles
    return measure(*stock("GrammarTrainer"), *flags, "-randSeed", seed, stop_after=stop_after)


def train_fast(trees: Path, cycles: int, seed: int = 2, jobs: int | None = None) -> Cost:
    options = "--engine", "fast", "--cycles", cycles, "--seed", seed, "--jobs", cores(jobs), "--force"
    return measure(*OURS, "train-grammar", trees, "-o", SCRATCH / "fast.gr", *options)


@click.command()
@data_argument
@click.option("--cycles", default=4)
def training(data: Path, cycles: int) -> None:
    """The fast engine against `java -cp`."""
    train_fast(data / "dev.mrg", 1)  # Numba compiles once for each installation
    slow = train_stock(data / "train.mrg", cycles)
    print(f"stock: {slow}")
    for jobs in dict.fromkeys([cores(), 1]):
        (fast,) = medians([partial(train_fast, data / "train.mrg", cycles, jobs=jobs)])
        print(f"fast, --jobs {jobs}: {fast.beside(slow)}")


@click.command()
@click.argument("texts", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path))
def corpus(texts: tuple[Path, ...], output: Path) -> None:
    """Make a large, model-labelled DATA folder, by parsing files of paragraphs with zh in both scripts."""
    paragraphs = [line for text in texts for _, line in read_lines(text)]
    both = [OpenCC(config).convert(line) for config in ("t2s", "s2t") for line in paragraphs]
    measure(*OURS, "parse", "zh", write_input("both.txt", both), "--format", "raw", "-o", SCRATCH / "both.mrg")
    parts: dict[str, list[SpanTree]] = {"train": [], "dev": [], "test": []}
    for tree in load_trees(SCRATCH / "both.mrg"):
        lot = zlib.crc32(fold("".join(tree.words)).encode()) % 40  # a sentence and its twin draw the same lot
        parts[{0: "dev", 1: "test"}.get(lot, "train")].append(tree)
    output.mkdir(exist_ok=True)
    for name, trees in parts.items():
        write_lines(output / f"{name}.mrg", trees)
        print(f"{name}: {len(trees):,} trees, {sum(map(len, trees)):,} words")


@click.command()
@data_argument
@click.option("--cycles", default=5)
@released_option
def grammar(data: Path, cycles: int, with_release: bool) -> None:
    """Time, memory and serial share of `train-grammar --engine fast`, for a large corpus."""
    for name, source in sources(with_release).items():
        command = *OURS, "train-grammar", "-o", SCRATCH / f"{name}.gr", "--engine", "fast", "--force"
        measure(*command, data / "dev.mrg", "--cycles", 1, source=source)  # which compiles the kernels
        print(f"{name}: {watch(*command, data / 'train.mrg', '--cycles', cycles, source=source)}", flush=True)


@click.command()
@data_argument
@released_option
def model(data: Path, with_release: bool) -> None:
    """Time, memory and dev F1 of `train --engine fast`."""
    for name, source in sources(with_release).items():
        warm_up = "train-grammar", data / "dev.mrg", "-o", SCRATCH / f"{name}.gr", "--engine", "fast", "--cycles", 1
        measure(*OURS, *warm_up, source=source)
        options = "--dev", data / "dev.mrg", "-o", SCRATCH / name, "--engine", "fast"
        load = watch(*OURS, "train", data / "train.mrg", *options, source=source)
        print(f"{name}: {load}; dev F1 {Manifest.read(SCRATCH / name).dev_f1}", flush=True)


@click.command(context_settings={"ignore_unknown_options": True})
@data_argument
@click.argument("options", nargs=-1)
def experiment(data: Path, options: tuple[str, ...]) -> None:
    """Time and memory of `experiment --engine fast`, with any further options."""
    print(watch(*OURS, "experiment", data, "-o", SCRATCH / "run", "--engine", "fast", *options))


@click.command()
@data_argument
@click.option("--cycles", default=4)
@click.option("--seeds", default=3)
def accuracy(data: Path, cycles: int, seeds: int) -> None:
    """Test F1 of each engine's grammars under the stock parser, with gold tags."""
    sentences = write_sentences(load_trees(data / "test.mrg"), "conll")
    for name, train in (("stock", train_stock), ("fast", train_fast)):
        scores = []
        for seed in range(2, 2 + seeds):
            train(data / "train.mrg", cycles, seed)
            parse_stock(SCRATCH / f"{name}.gr", sentences, "conll")
            scores.append(fwberkeley.evaluate(data / "test.mrg", SCRATCH / "stock.mrg").f1)
        print(f"{name}: mean {fmean(scores):.2f} of {' '.join(f'{each:.2f}' for each in scores)}", flush=True)


@click.command()
@data_argument
@click.option("--trees", type=int, help="Train on a random sample of this size.")
@click.option("--tagger", "names", multiple=True, default=["crf", "cnn"])
@click.option("--jobs", type=int)
def taggers(data: Path, trees: int | None, names: tuple[str, ...], jobs: int | None) -> None:
    """CPU time and test boundary F1 of the paper's taggers, with gold tags."""
    train, dev, test = (load_trees(data / f"{part}.mrg") for part in ("train", "dev", "test"))
    train = Random(0).sample(train, trees) if trees else train
    gold = [outermost_phrases(tree, KINDS) for tree in test]
    for name in names:
        tagger_class, folder, started = TAGGERS[Tagger(name)].load_class(), SCRATCH / name, time.process_time()
        (folder / "work").mkdir(parents=True)
        tagger_class.train(train, dev, folder, TaggerOptions(), CoreShare(cores(jobs)), folder / "work")
        seconds, tagger = time.process_time() - started, tagger_class(StoredFiles.in_folders([folder]), KINDS)
        pairs = list(zip(gold, (tagger.phrases(tree.words, tree.tags) for tree in test)))
        scores = {"all": total(boundary_counts(*pair) for pair in pairs).f1}
        for kind in KINDS:
            scores[kind] = total(boundary_counts(of_kind(right, kind), of_kind(ours, kind)) for right, ours in pairs).f1
        listed = ", ".join(f"{kind} {f1:.2f}" for kind, f1 in scores.items())
        print(f"{name}, {len(train):,} trees: {seconds:.0f} s of CPU; {listed}", flush=True)


COMMANDS = training, corpus, grammar, model, experiment, accuracy, taggers
