"""The functions `train_grammar`, `train` and `experiment`."""

import os
import shutil
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from fwberkeley.corpora.splits import hold_out
from fwberkeley.experiments.settings import NamedFiles, Settings, named_files, train_sizes_from
from fwberkeley.function_phrases.find import Kind
from fwberkeley.grammar.options import Engine, TrainerOptions
from fwberkeley.grammar.training_run import Corpus
from fwberkeley.learning.device import Device
from fwberkeley.learning.encoder_pin import EncoderPin
from fwberkeley.models.stored_model import StoredModel, model_path
from fwberkeley.models.taggers import Tagger, check_taggers, trainable_taggers
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.forks import check_not_forked
from fwberkeley.support.progress import log
from fwberkeley.support.reading import STANDARD_INPUT, PathLike
from fwberkeley.training.recipe import Recipe
from fwberkeley.treebank.loading import TreeReader, Trees
from fwberkeley.treebank.normalise import normalise
from fwberkeley.workers.machine import cores
from fwberkeley.workers.threads import CoreShare, one_blas_thread
from fwberkeley.writing.drafts import drafting
from fwberkeley.writing.files import check_output


def train_grammar(
    trees: Trees,
    output: PathLike,
    *,
    cycles: int = TrainerOptions.cycles,
    seed: int = TrainerOptions.seed,
    engine: Engine | str = TrainerOptions.engine,
    flags: Sequence[str] = (),
    jobs: int | None = None,
    encoding: str | None = None,
    skip_malformed: bool = False,
    force: bool = False,
) -> Path:
    """Train one `.gr`, and return its path. If it is stopped, the same call goes on from the last finished cycle.

    Args:
        trees: A file or folder, or a list of `nltk.Tree`s or bracketed strings.
        output: The grammar to write.
        cycles: Split-merge cycles.
        seed: The random seed.
        engine: The stock trainer, or the compiled one.
        flags: For the stock trainer, as on its command line.
        jobs: The cores that the fast engine uses, by default all.
        encoding: Of a file. By default it is detected.
        skip_malformed: Leave malformed trees out, and list them.
        force: Replace the output if it exists.

    Example:
        >>> fwberkeley.train_grammar("data/train.mrg", "X.gr", cycles=1, flags=["-hor", "1"]).name
        'X.gr'
    """
    from fwberkeley.grammar import trainer
    from fwberkeley.grammar.numbered_trees import TreeFile

    options = TrainerOptions(cycles, seed, Engine.named(engine), tuple(map(str, flags)))
    flag_values = dict(pairwise(options.flags))
    path = check_output(output, [trees, flag_values.get("-in")])
    reader = TreeReader(encoding, skip_malformed, "-keepFunctionLabels" in flags, for_training=True)
    corpus: Corpus = reader.stream(trees)
    if isinstance(trees, str | os.PathLike):
        if flag_values.get("-treebank", "SINGLEFILE") != "SINGLEFILE":
            corpus = Path(trees)
        elif trees != STANDARD_INPUT and Path(trees).is_file():
            corpus = TreeFile(trees, reader)
    with drafting(path, replace=force) as draft, one_blas_thread():
        shutil.copyfile(
            trainer.train_grammar(corpus, options, draft.work, path.name, CoreShare(cores(jobs))), draft.path
        )
    return path


def train(
    trees: Trees,
    output: PathLike,
    *,
    from_model: PathLike | None = None,
    dev: Trees | None = None,
    silver: Trees | None = None,
    segmented: PathLike | Iterable[PathLike] = (),
    cycles: int | None = Recipe.cycles,
    phrases: str | Iterable[Kind | str] = Recipe.kinds,
    tagger: Tagger | str = Recipe.tagger,
    engine: Engine | str = Recipe.engine,
    seed: int = Recipe.seed,
    encoder: str | None = None,
    fine_tune: bool = Recipe.fine_tune,
    device: Device | str = Recipe.device,
    rules: PathLike | None = None,
    extra_text: PathLike | None = None,
    jobs: int | None = None,
    encoding: str | None = None,
    skip_malformed: bool = False,
    force: bool = False,
) -> Path:
    """Train a model folder, and return its path. If it is stopped, the same call goes on from what was finished.

    Args:
        trees: A file or folder, or a list of `nltk.Tree`s or bracketed strings.
        output: The folder to write.
        from_model: A model folder, or "zh", to go on from. Then `dev` is only scored, before and after.
        dev: Trees to choose the cycles, the weights and the default method on. By default some are held out.
        silver: Model-labelled trees, which the grammars, the span model and the segmenter learn from as well. Any
            that repeat a dev sentence, or one of a test file beside `trees` or `dev`, are left out.
        segmented: One or more files of text that has words but no trees, for the segmenter.
        cycles: Split-merge cycles, if they are not to be chosen.
        phrases: The kinds of phrase that `splice` and `tag` use.
        tagger: What finds the phrases. The guided method needs the span model.
        engine: The stock trainer, or the compiled one.
        seed: The random seed.
        encoder: A pretrained encoder for the span model and the segmenter: a hub name or a folder.
        fine_tune: Train the encoder too, and keep its weights in the model folder.
        device: Where the networks train: `cpu`, `cuda`, or `auto` for a GPU if there is one.
        rules: A file of rules for the rule tagger to try before its own.
        extra_text: A file of `word/TAG` text for the CNN's word vectors.
        jobs: The cores to use, by default all.
        encoding: Of the files of trees. By default it is detected.
        skip_malformed: Leave malformed trees out, and list them.
        force: Replace a finished model.

    Example:
        >>> fwberkeley.train("data/train.mrg", "crf-model", dev="data/dev.mrg", tagger="crf", engine="fast").name
        'crf-model'
    """
    from fwberkeley.input.formats import InputOptions
    from fwberkeley.training.data import TrainingData, read_segmented
    from fwberkeley.training.held_out import HeldOut, held_out_beside
    from fwberkeley.training.plan import drafting_model, train_model

    check_not_forked()
    recipe = _recipe(cycles, seed, engine, phrases, encoder, fine_tune, device, rules, extra_text, Tagger.named(tagger))
    check_taggers([recipe.tagger], recipe)
    texts = [segmented] if isinstance(segmented, str | os.PathLike) else list(segmented)
    base = None if from_model is None else _model_to_adapt(from_model, recipe, has_silver=silver is not None)
    inputs = [trees, dev, silver, rules, extra_text, *texts, from_model and model_path(from_model)]
    folder = check_output(output, inputs, folder=True)
    reader = TreeReader(encoding, skip_malformed, for_training=True)
    with drafting_model(folder, replace=force) as draft:
        training_trees = reader.all(trees)
        if dev is None and base is None:
            training_trees, dev_trees = hold_out(training_trees, seed)
            log.info("No --dev was given, so %d of the trees are held out to choose settings on.", len(dev_trees))
        else:
            dev_trees = [] if dev is None else reader.all(dev)
        parses = [] if silver is None else TreeReader(encoding, skip_malformed, for_scoring=True).all(silver)
        reading = InputOptions(ignore_tags=True, encoding=encoding, skip_malformed=skip_malformed, join_lines=False)
        sentences = read_segmented(texts, training_trees, reading) if texts else []
        groups = {}
        if parses or extra_text or texts:
            extra = [silver, extra_text, *texts]
            groups = {"a dev sentence": dev_trees} | held_out_beside([trees, dev], extra, encoding)
        held_out = HeldOut(groups)
        data = TrainingData.of(training_trees, dev_trees, list(map(normalise, parses)), sentences, held_out)
        if base:
            from fwberkeley.training.adapting import adapt_model  # this imports torch

            adapt_model(base, data, draft, seed, recipe.device, cores(jobs))
        else:
            train_model(data, held_out, recipe, draft, cores(jobs))
    return folder


def _model_to_adapt(name: PathLike, recipe: Recipe, *, has_silver: bool) -> StoredModel:
    if has_silver or recipe != Recipe(seed=recipe.seed, device=recipe.device, engine=recipe.engine):
        raise FwberkeleyError(
            "With --from, the model's own grammars, tagger and encoder are kept. So it takes none of --cycles, "
            "--phrases, --tagger, --encoder, --fine-tune, --rules, --extra-text and --silver."
        )
    base = StoredModel.open(name)
    base.require_folder("--from")
    if not base.has_span_model:
        raise FwberkeleyError("--from needs a model that was trained with --tagger span, as zh was.")
    return base


def experiment(
    data: PathLike,
    output: PathLike,
    *,
    cycles: int | None = Recipe.cycles,
    engine: Engine | str = Recipe.engine,
    seed: int = Recipe.seed,
    seeds: int = Settings.seeds,
    phrases: str | Iterable[Kind | str] = Recipe.kinds,
    taggers: str | Iterable[Tagger | str] | None = None,
    product: int = Settings.product,
    boundaries: NamedFiles = (),
    system: NamedFiles = (),
    train_sizes: str | Iterable[int] | None = None,
    encoder: str | None = None,
    fine_tune: bool = Recipe.fine_tune,
    device: Device | str = Recipe.device,
    rules: PathLike | None = None,
    extra_text: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    encoding: str | None = None,
    skip_malformed: bool = False,
) -> dict[str, Any]:
    """Run every experiment, write the report and a model folder, and return what `results.json` holds.

    Args:
        data: A folder from `prepare`.
        output: The run folder. Jobs that it holds are kept unless their data, settings or code have changed.
        seeds: Repeat everything with this many seeds, from `seed` on.
        taggers: The taggers to compare, by default all.
        product: The number of grammars in the product; 1 leaves it out.
        boundaries: Outside taggers' marks or columns for the test sentences, as `{name: file}`. One that has a file
            for each kind gives a list.
        system: Outside parsers' trees of the test sentences, as `{name: file}`.
        train_sizes: The numbers of training trees for a learning curve.
        scheduler: The address of a Dask cluster to run the jobs on.

    The other arguments are as for `train`.

    Example:
        >>> results = fwberkeley.experiment("data", "run", cycles=1, engine="fast", phrases="pp", taggers="rules")
        >>> results["systems"]["baseline"]["title"]
        'Baseline'
    """
    from fwberkeley.experiments.run import run_experiment

    recipe = _recipe(cycles, seed, engine, phrases, encoder, fine_tune, device, rules, extra_text)
    compared = trainable_taggers() if taggers is None else Tagger.several(taggers, "--taggers")
    sizes = train_sizes_from(train_sizes) if train_sizes else ()
    outside = named_files(boundaries, "--boundaries"), named_files(system, "--system")
    settings = Settings(recipe, compared, seeds, product, sizes, *outside)
    reader = TreeReader(encoding, skip_malformed, for_training=True)
    return run_experiment(Path(data), Path(output), settings, reader, cores(jobs), scheduler)


def _recipe(
    cycles: int | None,
    seed: int,
    engine: str,
    phrases: str | Iterable[str],
    encoder: str | None,
    fine_tune: bool,
    device: str,
    rules: PathLike | None,
    extra_text: PathLike | None,
    tagger: Tagger = Recipe.tagger,
) -> Recipe:
    return Recipe(
        cycles=cycles,
        seed=seed,
        engine=Engine.named(engine),
        kinds=Kind.several(phrases, "--phrases"),
        tagger=tagger,
        encoder=EncoderPin.of(str(encoder)) if encoder else None,
        fine_tune=bool(fine_tune),
        device=Device.named(device),
        rules=Path(rules) if rules else None,
        extra_text=Path(extra_text) if extra_text else None,
    )
