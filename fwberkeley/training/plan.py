"""The jobs that train a model. `train` runs one such plan, and `experiment` many that share jobs."""

from dataclasses import dataclass
from pathlib import Path

from fwberkeley.methods.guided import Given
from fwberkeley.methods.tuning import WeightGrid
from fwberkeley.models.taggers import TAGGERS
from fwberkeley.training import steps
from fwberkeley.training.jobs import Job, Output
from fwberkeley.training.recipe import Recipe

FULL_SEARCH = WeightGrid()


@dataclass(frozen=True)
class ModelPlan:
    """`train` and `dev` are files of normalised trees. `label` goes into the jobs' names.

    If the recipe leaves the number of cycles open, it is taken from `cycles_from`, or else chosen on `dev`.
    """

    recipe: Recipe
    train: Path | Output
    dev: Path | Output
    label: str = ""
    cycles_from: Job | None = None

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
        name = self._name("baseline-grammar")
        arguments = {"train": self._grammar_trees(), "options": self.recipe.trainer_options()}
        if self.recipe.cycles is None and self.cycles_from is None:
            return Job(name, steps.choose_cycles, {**arguments, "dev": self.dev}, slow=True)
        return Job(name, steps.train_baseline, {**arguments, "chosen_cycles": self._chosen_cycles()})

    def phrase_grammar(self) -> Job:
        options = {"options": self.recipe.trainer_options(), "chosen_cycles": self._chosen_cycles()}
        arguments = {"train": self._grammar_trees(), "kinds": self.recipe.kinds, **options}
        return Job(self._name("phrase-grammar"), steps.train_phrase_grammar, arguments)

    def weights(self, search: WeightGrid = FULL_SEARCH, inputs: tuple[Given, ...] = tuple(Given)) -> Job:
        model = {"parts": [self.baseline(), self.tagger()], "tagger": self.recipe.tagger}
        arguments = {**model, "dev": self.dev, "search": search, "inputs": inputs}
        return Job(self._name("guided-weights"), steps.tune_weights, arguments)

    def _grammar_trees(self) -> list[Path | Output]:
        return [self.train, self.recipe.silver] if self.recipe.silver else [self.train]

    def _chosen_cycles(self) -> Output | None:
        if self.recipe.cycles is not None:
            return None
        return (self.cycles_from or self.baseline()) / steps.CHOSEN_CYCLES

    def _name(self, part: str) -> str:
        return f"{self.label}-{part}" if self.label else part
