"""Plan the jobs that train a model, and run them. `train` runs one plan, and `experiment` many that share jobs."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from fwberkeley.function_phrases.find import Kind
from fwberkeley.function_phrases.mark import check_unmarked
from fwberkeley.methods.guided import Given
from fwberkeley.methods.tuning import WeightGrid
from fwberkeley.models.manifest import BASELINE_GRAMMAR, files_of_model
from fwberkeley.models.taggers import TAGGERS
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.training import steps
from fwberkeley.training.held_out import HeldOut, usable_text
from fwberkeley.training.jobs import Job, JobFile, run_here
from fwberkeley.training.recipe import Recipe
from fwberkeley.training.silver import usable_silver
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.writing.drafts import Draft, drafting, inspecting
from fwberkeley.writing.files import write_lines

FULL_SEARCH = WeightGrid()


@dataclass(frozen=True)
class ModelPlan:
    """The jobs that train one model. `train` and `dev` are files of normalised trees; `label` prefixes job names.

    If the recipe leaves the number of cycles open, it is taken from `cycles_from`, or else chosen on `dev`.
    """

    recipe: Recipe
    train: Path | JobFile
    dev: Path | JobFile
    label: str = ""
    cycles_from: Job | None = None

    def with_recipe(self, **changes: Any) -> Self:
        return replace(self, recipe=replace(self.recipe, **changes))

    def model(self) -> Job:
        others = [self.tagger(), self.segmenter(), self.phrase_grammar()]
        if TAGGERS[self.recipe.tagger].has_span_model:
            others.append(self.weights())
        # The tagger comes first: a mistake in its options should not wait for two grammars.
        parts = {"others": others, "baseline": self.baseline()}
        arguments = {**parts, "train": self.train, "dev": self.dev, "recipe": self.recipe}
        return Job(self._name("model"), steps.assemble, arguments)

    def tagger(self) -> Job:
        recipe, tagger_type = self.recipe, TAGGERS[self.recipe.tagger]
        data = {"train": self.train, "dev": self.dev if tagger_type.is_neural else None}
        arguments = {**data, "tagger": recipe.tagger, "options": recipe.tagger_options()}
        return Job(self._name(f"{recipe.tagger}-tagger"), steps.train_tagger, arguments, tagger_type.has_span_model)

    def segmenter(self) -> Job:
        return Job(self._name("segmenter"), steps.train_segmenter, {"train": self.train})

    def baseline(self) -> Job:
        if self.recipe.cycles is None and self.cycles_from is None:
            arguments = {"train": self._grammar_trees(), "dev": self.dev, "options": self.recipe.trainer_options()}
            return Job(self._name("baseline-grammar"), steps.choose_cycles, arguments, slow=True)
        return self._grammar("baseline-grammar", marked=())

    def phrase_grammar(self) -> Job:
        return self._grammar("phrase-grammar", marked=self.recipe.kinds)

    def weights(self, search: WeightGrid = FULL_SEARCH, inputs: tuple[Given, ...] = tuple(Given)) -> Job:
        model = {"parts": [self.baseline(), self.tagger()], "tagger": self.recipe.tagger}
        arguments = {**model, "dev": self.dev, "search": search, "inputs": inputs}
        return Job(self._name("guided-weights"), steps.tune_weights, arguments)

    def _grammar(self, name: str, marked: tuple[Kind, ...]) -> Job:
        chosen = (self.cycles_from or self.baseline()) / steps.CHOSEN_CYCLES if self.recipe.cycles is None else None
        arguments = {"train": self._grammar_trees(), "marked": marked, "options": self.recipe.trainer_options()}
        return Job(self._name(name), steps.train_for_cycles, {**arguments, "chosen_cycles": chosen})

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


def train_model(
    train: list[SpanTree],
    dev: list[SpanTree],
    silver: list[SpanTree],
    held_out: HeldOut,
    recipe: Recipe,
    draft: Draft,
    threads: int,
) -> None:
    """Train a model into the draft. Each finished job is a checkpoint, so the same call goes on after a kill."""
    for tree in train:
        check_unmarked(tree)  # now, and not after the first grammar
    with scratch_folder() as scratch:
        write_lines(scratch / "train.mrg", train)
        write_lines(scratch / "dev.mrg", dev)
        if silver:
            write_lines(scratch / "silver.mrg", usable_silver(silver, train, held_out))
            recipe = replace(recipe, silver=scratch / "silver.mrg")
        if recipe.extra_text:
            write_lines(scratch / "extra_text.txt", usable_text(recipe.extra_text, held_out))
            recipe = replace(recipe, extra_text=scratch / "extra_text.txt")
        job = ModelPlan(recipe, scratch / "train.mrg", scratch / "dev.mrg").model()
        finished = run_here([job], draft.work, threads).folders[job]
    for file in finished.iterdir():
        shutil.copyfile(file, draft.path / file.name)
