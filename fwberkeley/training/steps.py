"""The steps that train a model. Each writes files under the names that they have in a model folder.

What a step records beside those goes into `notes/`.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from fwberkeley.function_phrases.find import Kind
from fwberkeley.function_phrases.mark import marked_treebank
from fwberkeley.grammar.options import Engine, TrainerOptions
from fwberkeley.grammar.parser import GrammarFile
from fwberkeley.grammar.table_cache import tables_name, tables_of
from fwberkeley.grammar.trainer import best_cycle, train_best_grammar, train_grammar
from fwberkeley.input.formats import Format, InputOptions
from fwberkeley.learning.device import Device
from fwberkeley.methods.guided import Given
from fwberkeley.methods.tuning import WeightGrid, tune
from fwberkeley.models.manifest import BASELINE_GRAMMAR, GUIDED_WEIGHTS, PHRASE_GRAMMAR, Manifest
from fwberkeley.models.pipeline import parse_input
from fwberkeley.models.request import Method, Request
from fwberkeley.models.stored_model import StoredModel
from fwberkeley.models.taggers import TAGGERS, Tagger
from fwberkeley.models.tasks import guide_of
from fwberkeley.scoring.brackets import bracket_f1
from fwberkeley.segmenting.crf import train_crf_cutter
from fwberkeley.segmenting.segmenter import describe_segmenter
from fwberkeley.segmenting.settings import NetworkOptions
from fwberkeley.support.hashing import lines_hash
from fwberkeley.support.progress import counted, log, muted
from fwberkeley.support.stored import StoredFiles
from fwberkeley.taggers.protocol import TaggerOptions
from fwberkeley.training.jobs import JobContext
from fwberkeley.training.provenance import versions
from fwberkeley.training.recipe import Recipe
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.writing.files import copy_file, write_bytes, write_json, write_lines

# The number has a file of its own, so that other grammars are trained again only if it changes.
CHOSEN_CYCLES = "notes/cycles.txt"
_DEV_F1 = "notes/dev-f1.json"


def dev_scores(folder: Path) -> dict[str, float]:
    """Return the dev F1 that a job noted: by cycle for a grammar, and by input (`Given`) for a method."""
    path = folder / _DEV_F1
    return json.loads(path.read_bytes()) if path.exists() else {}


def tree_input(given: Given) -> InputOptions:
    """Return the options for parsing a file of our own normalised trees, with or without its tags."""
    return InputOptions(Format.TREES, ignore_tags=given == Given.WORDS, encoding="utf-8")


def train_tagger(context: JobContext, train: Path, dev: Path | None, tagger: Tagger, options: TaggerOptions) -> None:
    log.info("Training the %s tagger.", tagger)
    dev_trees = load_trees(dev) if dev else []
    TAGGERS[tagger].load_class().train(
        load_trees(train), dev_trees, context.folder, options, context.threads, context.work
    )


def train_segmenter(
    context: JobContext,
    train: Path,
    gold: Path,
    silver: Path | None,
    options: NetworkOptions | None,
    tuned: Path | None,
) -> None:
    """Train the segmenter: a network with these options, or else a CRF. `tuned` is a fine-tuned tagger's folder."""
    log.info("Training the segmenter.")
    gold_words, silver_words = ([tree.words for tree in load_trees(file)] if file else [] for file in (gold, silver))
    if options:
        from fwberkeley.segmenting.training import train_network  # only this needs torch

        options = replace(options, tuned=tuned)
        saved = train_network(gold_words, silver_words, context.folder, options, context.threads, context.work)
    else:
        saved = train_crf_cutter(gold_words + silver_words, context.folder)
    describe_segmenter(saved, [tree.words for tree in load_trees(train)], context.folder)


def choose_cycles(context: JobContext, train: list[Path], dev: Path, options: TrainerOptions) -> None:
    """Train the baseline grammar with the number of cycles, up to `options.cycles`, that is best on dev."""

    def score(grammar: Path) -> float:
        return _dev_f1(StoredModel.open(grammar), dev, Given.TAGS, Request(engine=options.engine), context)

    log.info("Training the baseline grammar.")
    grammar, scores = train_best_grammar(
        _all_trees(train), options, context.work, BASELINE_GRAMMAR, context.threads, score
    )
    copy_file(grammar, context.folder / BASELINE_GRAMMAR)
    write_lines(_note(context, CHOSEN_CYCLES), [best_cycle(scores)])
    write_json(_note(context, _DEV_F1), scores)


def train_for_cycles(
    context: JobContext,
    train: list[Path],
    marked: tuple[Kind, ...],
    options: TrainerOptions,
    chosen_cycles: Path | None,
) -> None:
    """Train the phrase grammar for the `marked` kinds or, if there are none, the baseline grammar."""
    if chosen_cycles:
        options = replace(options, cycles=int(chosen_cycles.read_bytes()))
    title, name = ("phrase", PHRASE_GRAMMAR) if marked else ("baseline", BASELINE_GRAMMAR)
    log.info("Training the %s grammar, with %d cycles.", title, options.cycles)
    trees = marked_treebank(_all_trees(train), marked) if marked else _all_trees(train)
    copy_file(train_grammar(trees, options, context.work, name, context.threads), context.folder / name)
    write_lines(_note(context, CHOSEN_CYCLES), [options.cycles])


def tune_weights(
    context: JobContext,
    parts: list[Path],
    dev: Path,
    tagger: Tagger,
    search: WeightGrid,
    given: Given,
    encoder_device: Device | None,
) -> None:
    """Choose the guided method's weights on dev, for one kind of input."""
    log.info("Setting the guided method's weights on dev, from %s.", given)
    model = StoredModel.from_steps(parts, tagger, encoder_device=encoder_device)
    best, f1 = tune(guide_of(model), load_trees(dev), given, search, context.threads)
    write_json(context.folder / GUIDED_WEIGHTS, {given: asdict(best)})
    write_json(_note(context, _DEV_F1), {given: f1})


def score_baseline(context: JobContext, baseline: Path, dev: Path, engine: Engine) -> None:
    """Note the baseline's dev F1 for each kind of input."""
    model, request = StoredModel.open(baseline / BASELINE_GRAMMAR), Request(engine=engine)
    known = _known_baseline_scores(baseline)
    scores = {
        given: known[given] if given in known else _dev_f1(model, dev, given, request, context) for given in Given
    }
    write_json(_note(context, _DEV_F1), scores)


def assemble(
    context: JobContext,
    others: list[Path],
    baseline: Path,
    weights: list[Path],
    scored: list[Path],
    train: Path,
    dev: Path,
    recipe: Recipe,
) -> None:
    """Gather the parts into a model folder, and choose its default method.

    `weights` are the folders of `tune_weights`, and `scored` any of `score_baseline`.
    """
    model = StoredModel.from_steps([baseline, *others], recipe.tagger, recipe.kinds)
    known = {
        Method.BASELINE: _merged([_known_baseline_scores(baseline), *map(dev_scores, scored)]),
        Method.GUIDED: _merged(map(dev_scores, weights)),
    }

    def f1(method: Method, given: Given) -> float:
        if given in known.get(method, {}):
            return known[method][given]
        return _dev_f1(model, dev, given, Request(method).on(recipe.engine), context)

    method, scores = _choose_method(Method.GUIDED if weights else Method.SPLICE, f1)
    for name, path in model.files.paths.items():
        copy_file(path, context.folder / name)
    if weights:
        by_input = _merged(json.loads((folder / GUIDED_WEIGHTS).read_bytes()) for folder in weights)
        write_json(context.folder / GUIDED_WEIGHTS, by_input)
        # So that the guided method needs no Java, wherever the folder goes.
        tables = tables_of(GrammarFile.read(baseline / BASELINE_GRAMMAR))
        write_bytes(context.folder / tables_name(BASELINE_GRAMMAR), tables.to_bytes())
    files = {"train": train, "dev": dev, "silver": recipe.silver}
    data = {name: lines_hash(load_trees(file)) for name, file in files.items() if file}
    Manifest(
        method=method,
        tagger=recipe.tagger,
        phrases=list(recipe.kinds),
        cycles=int((baseline / CHOSEN_CYCLES).read_bytes()),
        seed=recipe.seed,
        engine=recipe.engine,
        dev_f1=scores,
        provenance={"data": data, "dev_f1_by_cycle": dev_scores(baseline), "versions": versions()},
        files=StoredFiles.in_folders([context.folder]).hashes(),
    ).write(context.folder)


def _choose_method(
    challenger: Method, f1: Callable[[Method, Given], float]
) -> tuple[Method, dict[str, dict[str, float]]]:
    """Return the default method, and the dev scores behind the choice.

    It is the baseline, unless the challenger beats that both with tags and from words alone.
    """
    scores: dict[str, dict[str, float]] = {}
    for given in Given:
        theirs, ours = f1(Method.BASELINE, given), f1(challenger, given)
        scores[given] = {Method.BASELINE: theirs, challenger: ours}
        log.info("Dev F1 from %s: baseline %.2f, %s %.2f.", given, theirs, challenger, ours)
        if ours <= theirs:
            return Method.BASELINE, scores
    return challenger, scores


def _known_baseline_scores(baseline: Path) -> dict[str, float]:
    """Return the baseline's dev F1 by kind of input, as far as it is known. Choosing the cycles finds it for tags."""
    by_cycle = dev_scores(baseline)
    return {Given.TAGS: max(by_cycle.values())} if by_cycle else {}


def _merged(parts: Iterable[dict[str, Any]]) -> dict[str, Any]:
    return {name: value for part in parts for name, value in part.items()}


def _dev_f1(model: StoredModel, dev: Path, given: Given, request: Request, context: JobContext) -> float:
    gold = load_trees(dev)
    parses = parse_input(model, dev, tree_input(given), replace(request, as_typed=True), context.parsers())
    with muted():
        return bracket_f1(gold, [parse.tree for _, parse in counted(parses, len(gold), "Parsing the dev trees")])


def _all_trees(files: list[Path]) -> list[SpanTree]:
    return [tree for file in files for tree in load_trees(file)]


def _note(context: JobContext, name: str) -> Path:
    path = context.folder / name
    path.parent.mkdir(exist_ok=True)
    return path
