"""Plan the jobs that train a model, and run them. `train` runs one plan, and `experiment` many that share jobs."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from fwberkeley.function_phrases.find import Kind
from fwberkeley.function_phrases.mark import check_unmarked
from fwberkeley.methods.guided import Given
from fwberkeley.methods.tuning import WeightGrid
from fwberkeley.models.manifest import BASELINE_GRAMMAR, files_of_model
from fwberkeley.models.taggers import TAGGERS
from fwberkeley.segmenting.settings import NetworkOptions, takes_network
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.training import costs, steps
from fwberkeley.training.costs import DataSize
from fwberkeley.training.data import TrainingData
from fwberkeley.training.held_out import HeldOut, usable_text
from fwberkeley.training.jobs import Job, JobFile
from fwberkeley.training.recipe import Recipe
from fwberkeley.training.scheduler import run_jobs
from fwberkeley.treebank.loading import PACKED
from fwberkeley.treebank.packed import pack
from fwberkeley.treebank.tree import SpanTree, flat_tree
from fwberkeley.writing.drafts import Draft, drafting, inspecting
from fwberkeley.writing.files import write_bytes, write_lines

FULL_SEARCH = WeightGrid()


class SegmentedText(NamedTuple):
    """Files of the trees whose words the segmenter learns."""

    gold: Path | JobFile
    silver: Path | None
    size: DataSize


@dataclass(frozen=True)
class ModelPlan:
    """The jobs that train one model. `train` and `dev` are files of normalised trees; `label` prefixes job names.

    If the recipe leaves the number of cycles open, it is taken from `cycles_from`, or else chosen on `dev`.
    Without a `text` of its own, the segmenter learns the words of the training and the silver trees.
    """

    recipe: Recipe
    train: Path | JobFile
    dev: Path | JobFile
    size: DataSize
    label: str = ""
    cycles_from: Job | None = None
    text: SegmentedText | None = None

    def with_recipe(self, **changes: Any) -> Self:
        return replace(self, recipe=replace(self.recipe, **changes))

    def model(self) -> Job:
        # The tagger comes first: a mistake in its options should not wait for two grammars.
        parts = {"others": [self.tagger(), self.segmenter(), self.phrase_grammar()], "baseline": self.baseline()}
        # With a span model, other jobs find the scores that choose the default method, so that this one is quick.
        inputs = list(Given) if TAGGERS[self.recipe.tagger].has_span_model else []
        tuned = {"weights": list(map(self.weights, inputs)), "scored": [self._baseline_scores()] if inputs else []}
        arguments = {**parts, **tuned, "train": self.train, "dev": self.dev, "recipe": self.recipe}
        return Job(self._name("model"), steps.assemble, arguments, costs.of_parsing(self.size, self.recipe.engine))

    def tagger(self) -> Job:
        tagger, options = self.recipe.tagger, self.recipe.tagger_options()
        data = {"train": self.train, "dev": self.dev if TAGGERS[tagger].is_neural else None}
        arguments, cost = {**data, "tagger": tagger, "options": options}, costs.of_tagger(self.size, tagger, options)
        may_refuse = bool(options.rules or options.extra_text or options.encoder)
        return Job(self._name(f"{tagger}-tagger"), steps.train_tagger, arguments, cost, may_refuse)

    def segmenter(self) -> Job:
        recipe = self.recipe
        gold, silver, size = self.text or SegmentedText(self.train, recipe.silver, self.size)
        options = None
        if takes_network(round((size.gold + size.silver) * 1e6), has_encoder=recipe.encoder is not None):
            options = NetworkOptions(recipe.seed, recipe.device.settled(), recipe.encoder)
        data = {"train": self.train, "gold": gold, "silver": silver}
        arguments = {**data, "options": options, "tuned": self.tagger() if recipe.fine_tune else None}
        return Job(self._name("segmenter"), steps.train_segmenter, arguments, costs.of_segmenter(size, options))

    def baseline(self) -> Job:
        if self.recipe.cycles is None and self.cycles_from is None:
            arguments = {"train": self._grammar_trees(), "dev": self.dev, "options": self.recipe.trainer_options()}
            cost = costs.of_choosing_cycles(self.size, self.recipe.engine)
            return Job(self._name("baseline-grammar"), steps.choose_cycles, arguments, cost)
        return self._grammar("baseline-grammar", marked=())

    def phrase_grammar(self) -> Job:
        return self._grammar("phrase-grammar", marked=self.recipe.kinds)

    def weights(self, given: Given, search: WeightGrid = FULL_SEARCH) -> Job:
        model = {"parts": [self.baseline(), self.tagger()], "tagger": self.recipe.tagger}
        device = self.recipe.encoder_device()
        arguments = {**model, "dev": self.dev, "search": search, "given": given, "encoder_device": device}
        cost = costs.of_tuning(self.size, device)
        return Job(self._name(f"weights-for-{given}"), steps.tune_weights, arguments, cost)

    def _baseline_scores(self) -> Job:
        arguments = {"baseline": self.baseline(), "dev": self.dev, "engine": self.recipe.engine}
        cost = costs.of_parsing(self.size, self.recipe.engine)
        return Job(self._name("baseline-on-dev"), steps.score_baseline, arguments, cost)

    def _grammar(self, name: str, marked: tuple[Kind, ...]) -> Job:
        chosen = (self.cycles_from or self.baseline()) / steps.CHOSEN_CYCLES if self.recipe.cycles is None else None
        arguments = {"train": self._grammar_trees(), "marked": marked, "options": self.recipe.trainer_options()}
        cost = costs.of_grammar(self.size, self.recipe.engine, self.recipe.cycles)
        return Job(self._name(name), steps.train_for_cycles, {**arguments, "chosen_cycles": chosen}, cost)

    def _grammar_trees(self) -> list[Path | JobFile]:
        return [self.train, self.recipe.silver] if self.recipe.silver else [self.train]

    def _name(self, part: str) -> str:
        return f"{self.label}-{part}" if self.label else part


@contextmanager
def drafting_model(output: Path, *, replace: bool) -> Iterator[Draft]:
    """Yield a draft of a model folder. Files that a user has added to an earlier model stay."""
    with inspecting(output):
        if any(output.glob("[!.]*")) and not (output / BASELINE_GRAMMAR).is_file():
            raise FwberkeleyError(f"{output} is not empty and is not a model, so even --force will not replace it.")
    with drafting(output, folder=True, replace=replace) as draft:
        draft.outdated = files_of_model(output)
        yield draft


def train_model(data: TrainingData, held_out: HeldOut, recipe: Recipe, draft: Draft, cores: int) -> None:
    """Train a model into the draft. Each finished job is a checkpoint, so the same call goes on after a kill."""
    for tree in data.train:
        check_unmarked(tree)  # now, and not after the first grammar
    with scratch_folder() as scratch:

        def packed(name: str, trees: list[SpanTree]) -> Path:
            write_bytes(scratch / f"{name}{PACKED}", pack(trees))
            return scratch / f"{name}{PACKED}"

        write_lines(scratch / "dev.mrg", data.dev)
        if data.silver:
            recipe = replace(recipe, silver=packed("silver", data.silver))
        if recipe.extra_text:
            write_lines(scratch / "extra_text.txt", usable_text(recipe.extra_text, held_out))
            recipe = replace(recipe, extra_text=scratch / "extra_text.txt")
        gold_words, silver_words = _without_brackets(data.gold_words), _without_brackets(data.silver_words)
        text = SegmentedText(
            packed("gold-words", gold_words),
            packed("silver-words", silver_words) if silver_words else None,
            DataSize.of(gold_words, [], silver_words),
        )
        size = DataSize.of(data.train, data.dev, data.silver)
        job = ModelPlan(recipe, packed("train", data.train), scratch / "dev.mrg", size, text=text).model()
        finished = run_jobs([job], draft.work, cores)
    for file in finished.files_of(job):
        shutil.copyfile(file, draft.path / file.name)


def _without_brackets(trees: list[SpanTree]) -> list[SpanTree]:
    return [flat_tree(tree.words, None) for tree in trees]
