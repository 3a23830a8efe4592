"""`train_grammar`, `train` and `experiment`."""

import os
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from fwberkeley.corpora.splits import hold_out
from fwberkeley.grammar.options import STOCK_CYCLES, STOCK_SEED, TrainerOptions
from fwberkeley.phrases.find import KINDS, parse_kinds
from fwberkeley.support.progress import log
from fwberkeley.support.reading import PathLike
from fwberkeley.support.threads import cores
from fwberkeley.support.writing import check_new_file, check_output
from fwberkeley.taggers.protocol import TAGGERS, TaggerOptions
from fwberkeley.treebank.loading import Reading, Trees


def train_grammar(
    trees: Trees,
    output: PathLike,
    *,
    cycles: int = STOCK_CYCLES,
    seed: int = STOCK_SEED,
    engine: str = "berkeley",
    flags: Sequence[str] = (),
    jobs: int | None = None,
    encoding: str | None = None,
    skip_malformed: bool = False,
    force: bool = False,
) -> Path:
    """Train one `.gr`. `flags` go to the stock trainer as they are, such as `["-hor", "1"]`."""
    from fwberkeley.grammar.trainer import train_grammar_file

    options = TrainerOptions(cycles, seed, engine, tuple(map(str, flags)))
    values = dict(pairwise(options.flags))
    path = check_new_file(output, [trees, values.get("-in")], force)
    if values.get("-treebank", "SINGLEFILE") != "SINGLEFILE" and isinstance(trees, str | os.PathLike):
        train_grammar_file(Path(trees), path, options)
    else:
        reading = Reading(encoding, skip_malformed, "-keepFunctionLabels" in flags, for_training=True)
        train_grammar_file(reading.stream(trees), path, options, threads=cores(jobs))
    return path


def train(
    trees: Trees,
    output: PathLike,
    *,
    dev: Trees | None = None,
    cycles: int | None = None,
    phrases: str | Iterable[str] = KINDS,
    tagger: str = "span",
    engine: str = "berkeley",
    seed: int = STOCK_SEED,
    encoder: str | None = None,
    rules: PathLike | None = None,
    extra_text: PathLike | None = None,
    jobs: int | None = None,
    encoding: str | None = None,
    skip_malformed: bool = False,
    force: bool = False,
) -> Path:
    """Train a model folder. The number of cycles, the weights and the default method are chosen on `dev`."""
    from fwberkeley.models.training import Recipe, check_model_output, train_model

    options = TaggerOptions(tagger, parse_kinds(phrases), seed, _path(rules), _path(extra_text), encoder)
    folder = check_output(output, [trees, dev, rules, extra_text], folder=True)
    check_model_output(folder, force)
    reading = Reading(encoding, skip_malformed, for_training=True)
    training_trees = reading.all(trees)
    if dev is None:
        training_trees, dev_trees = hold_out(training_trees, seed)
        log.info("No --dev was given, so %d of the trees are held out to choose settings on.", len(dev_trees))
    else:
        dev_trees = reading.all(dev)
    train_model(training_trees, dev_trees, folder, Recipe(options, cycles, seed, engine), cores(jobs))
    return folder


def experiment(
    data: PathLike,
    output: PathLike,
    *,
    cycles: int | None = None,
    engine: str = "berkeley",
    seed: int = STOCK_SEED,
    seeds: int = 1,
    phrases: str | Iterable[str] = KINDS,
    taggers: str | Iterable[str] = TAGGERS,
    product: int = 4,
    encoder: str | None = None,
    rules: PathLike | None = None,
    extra_text: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    encoding: str | None = None,
    skip_malformed: bool = False,
) -> dict[str, Any]:
    """Run every experiment on a folder from `prepare`, and write the report. Returns what `results.json` holds."""
    from fwberkeley.experiments.plan import Settings
    from fwberkeley.experiments.run import run_experiment

    names = taggers.split(",") if isinstance(taggers, str) else taggers
    chosen = {TaggerOptions(name.strip().lower()).name for name in names}
    settings = Settings(
        cycles=cycles,
        engine=engine,
        seeds=tuple(range(seed, seed + seeds)),
        kinds=parse_kinds(phrases),
        taggers=tuple(name for name in TAGGERS if name in chosen),
        product=product,
        encoder=encoder,
        rules=_path(rules),
        extra_text=_path(extra_text),
    )
    reading = Reading(encoding, skip_malformed, for_training=True)
    return run_experiment(Path(data), Path(output), settings, reading, cores(jobs), scheduler)


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)
