"""Train a model folder. Each part is kept as it is finished, so the same command goes on after a kill."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fwberkeley.grammar.options import STOCK_CYCLES, TrainerOptions
from fwberkeley.grammar.trainer import train_grammar_file
from fwberkeley.methods.baseline import Baseline
from fwberkeley.methods.result import INPUTS, Method, parse_stream, sentences_of
from fwberkeley.methods.splicing import PhraseGrammar, Splicer, predicted_phrases
from fwberkeley.methods.tuning import tune_guided
from fwberkeley.models.manifest import BASELINE_GRAMMAR, MANIFEST, PHRASE_GRAMMAR, Manifest
from fwberkeley.models.provenance import tagger_settings, trees_hash, versions
from fwberkeley.phrases.mark import mark_tree, marked_treebank
from fwberkeley.scoring.brackets import bracket_f1
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log, progress
from fwberkeley.support.workspace import workspace
from fwberkeley.support.writing import copy_file, file_hash, fingerprint, write_json
from fwberkeley.taggers.protocol import TaggerOptions, tagger_class
from fwberkeley.text.segmenter import Segmenter
from fwberkeley.treebank.tree import SpanTree


@dataclass(frozen=True)
class Recipe:
    """Without `cycles`, their number is chosen on dev data."""

    tagger: TaggerOptions
    cycles: int | None
    seed: int
    engine: str

    def trainer(self) -> TrainerOptions:
        return TrainerOptions(STOCK_CYCLES if self.cycles is None else self.cycles, self.seed, self.engine)


def dev_f1(method: Method, dev: Sequence[SpanTree], threads: int, *, tags: bool = True) -> float:
    trees = []
    with progress("Parsing the dev trees") as report:
        for parse in parse_stream(method, sentences_of(dev, tags=tags), threads):
            trees.append(parse.tree)
            report(len(trees) / len(dev), f"{len(trees)}/{len(dev)}")
    return bracket_f1(dev, trees)


def train_baseline(
    train: Sequence[SpanTree], dev: Sequence[SpanTree] | None, output: Path, options: TrainerOptions, threads: int
) -> None:
    """Given `dev`, `options.cycles` is only the most. What was chosen goes into a `.json` beside the grammar."""
    judge = (lambda grammar: dev_f1(Baseline([grammar]), dev, threads)) if dev else None
    trained = train_grammar_file(train, output, options, threads=threads, judge=judge)
    write_json(output.with_suffix(".json"), vars(trained))


def check_model_output(output: Path, force: bool) -> None:
    if not output.exists() or not any(output.iterdir()):
        return
    if not (output / BASELINE_GRAMMAR).is_file():
        raise FwberkeleyError(f"{output} is not empty and is not a model, so even --force will not replace it.")
    if not force:
        raise FwberkeleyError(f"{output} holds a finished model. Choose another folder, or replace it with --force.")


def train_model(train: list[SpanTree], dev: list[SpanTree], output: Path, recipe: Recipe, threads: int) -> None:
    options, tagger = recipe.trainer(), tagger_class(recipe.tagger.name)
    for tree in train:
        mark_tree(tree)  # refuses reserved labels now, and not after the first grammar
    data = {"train": trees_hash(train), "dev": trees_hash(dev)}
    with workspace(output) as work:
        folder = work / fingerprint(data, recipe.cycles, options, tagger_settings(recipe.tagger))
        folder.mkdir(exist_ok=True)
        record = (folder / BASELINE_GRAMMAR).with_suffix(".json")
        tagger_done = folder / "tagger.done"
        # The tagger comes first: a mistake in its options should not wait for two grammars.
        if not tagger_done.exists():
            log.info("Training the %s tagger and the segmenter.", recipe.tagger.name)
            tagger.train(train, dev, folder, recipe.tagger, threads)
            Segmenter.train(train, folder)
            tagger_done.touch()
        if not record.exists():
            log.info("Training the baseline grammar.")
            train_baseline(train, dev if recipe.cycles is None else None, folder / BASELINE_GRAMMAR, options, threads)
        chosen = json.loads(record.read_bytes())
        if not (folder / PHRASE_GRAMMAR).exists():
            log.info("Training the phrase grammar, with %d cycles.", chosen["cycles"])
            marked = marked_treebank(train, recipe.tagger.kinds)
            train_grammar_file(
                marked, folder / PHRASE_GRAMMAR, replace(options, cycles=chosen["cycles"]), threads=threads
            )

        method, scores = _choose_method(folder, dev, recipe.tagger, threads)
        files = {file.name: file for file in sorted(folder.glob("[!.]*")) if file.name != MANIFEST}
        manifest = Manifest(
            method=method,
            tagger=recipe.tagger.name,
            phrases=list(recipe.tagger.kinds),
            cycles=chosen["cycles"],
            seed=recipe.seed,
            engine=recipe.engine,
            dev_f1=scores,
            provenance={"data": data, "dev_f1_by_cycle": chosen["dev_f1"], "versions": versions()},
            files={name: file_hash(file) for name, file in files.items() if file not in (record, tagger_done)},
        )
        manifest.write(folder)
        _publish(folder, manifest, output.resolve(), work)


def _choose_method(
    folder: Path, dev: list[SpanTree], options: TaggerOptions, threads: int
) -> tuple[str, dict[str, dict[str, float]]]:
    """The challenger becomes the default only if it beats the baseline on dev both with tags and from words alone."""
    log.info("Comparing methods on %d dev trees.", len(dev))
    baseline = Baseline([folder / BASELINE_GRAMMAR])
    scores: dict[str, dict[str, float]] = {}
    if options.name == "span":
        challenger, tuned = "guided", tune_guided(folder / BASELINE_GRAMMAR, folder, dev, threads)
    else:
        challenger, tagger = "splice", tagger_class(options.name)(folder, options.kinds)
        splicer = Splicer(PhraseGrammar(folder / PHRASE_GRAMMAR), predicted_phrases(tagger), baseline)
    for name, tags in INPUTS.items():
        ours = tuned[name] if challenger == "guided" else dev_f1(splicer, dev, threads, tags=tags)
        scores[name] = {"baseline": dev_f1(baseline, dev, threads, tags=tags), challenger: ours}
        log.info("Dev F1 from %s: baseline %.2f, %s %.2f.", name, scores[name]["baseline"], challenger, ours)
        if ours <= scores[name]["baseline"]:
            return "baseline", scores
    return challenger, scores


def _publish(folder: Path, manifest: Manifest, output: Path, work: Path) -> None:
    """Only renames touch `output`. Files that a user added to an earlier model stay."""
    staged, names = work / "staged", [*manifest.files, MANIFEST]
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir()
    for name in names:
        copy_file(folder / name, staged / name)
    if not output.exists():
        staged.rename(output)
        return
    try:
        outdated = Manifest.read(output).files.keys() - names
    except FwberkeleyError:
        outdated = set()
    for name in names:
        (staged / name).replace(output / name)
    for name in outdated:
        (output / Path(name).name).unlink()
