"""Plan an experiment: its systems for each seed, its learning curve, and the model that it leaves."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from fwberkeley.experiments import steps
from fwberkeley.experiments.outside import OutsideSystems
from fwberkeley.experiments.settings import Settings
from fwberkeley.experiments.systems import System, SystemFactory, outside_parser
from fwberkeley.function_phrases.find import Kind
from fwberkeley.grammar.options import FEWEST_PRODUCT_CYCLES
from fwberkeley.methods.guided import Given
from fwberkeley.models.manifest import BASELINE_GRAMMAR, PHRASE_GRAMMAR
from fwberkeley.models.taggers import TAGGERS, Tagger
from fwberkeley.support.progress import log
from fwberkeley.training.costs import DataSize
from fwberkeley.training.jobs import Job, JobFile
from fwberkeley.training.plan import ModelPlan
from fwberkeley.treebank.loading import PACKED

PACKED_TRAIN = f"train{PACKED}"
# The grammars of a product get seeds that no run with `--seeds` will use as well.
_PRODUCT_SEED_STEP = 1000


class ExperimentPlan:
    """All the jobs of an experiment. `data` maps the names of the input files to their paths.

    The number of cycles is chosen once, with the first seed.
    """

    def __init__(self, data: dict[str, Path], settings: Settings, outside: OutsideSystems, size: DataSize) -> None:
        first = ModelPlan(settings.model_recipe, data[PACKED_TRAIN], data["dev.mrg"], size)
        self.model = first.model()
        if settings.product > 1 and first.recipe.trainer_options().cycles < FEWEST_PRODUCT_CYCLES:
            log.warning("Leaving out the product of grammars: it needs %d cycles or more.", FEWEST_PRODUCT_CYCLES)
            settings = replace(settings, product=1)
        models = [first, *(_variant(first, seed=seed) for seed in settings.all_seeds[1:])]
        self.seeds = [SeedPlan(model, data, settings, outside) for model in models]

    def jobs(self) -> list[Job]:
        systems = [system for seed in self.seeds for system in seed.systems.values()]
        tagging = [system.tagging for system in systems if system.tagging]
        curves = [system for seed in self.seeds for point in seed.curve.values() for system in point]
        boundaries = [system.tagging or system.parsing for system in curves]
        return [*(system.parsing for system in systems), *tagging, *boundaries, self.model]


class SeedPlan:
    """The systems, grammars and learning curve of one seed.

    `grammars` is keyed by the name under which each is published, and `curve` by the number of training trees, with
    None for all of them.
    """

    def __init__(self, model: ModelPlan, data: dict[str, Path], settings: Settings, outside: OutsideSystems) -> None:
        self.seed, self._test = model.recipe.seed, data["test.mrg"]
        self._model, self._data, self._settings, self._outside = model, data, settings, outside
        self.grammars: dict[str, JobFile] = {}
        systems = list(self._on_all_sentences())
        for kind in model.recipe.kinds:
            systems += self._on_one_kind(kind)
        self.systems = {system.name: system for system in systems}
        sizes = [*settings.train_sizes, None] if settings.train_sizes else []
        self.curve = {size: self._curve_point(size) for size in sizes}

    def _on_all_sentences(self) -> Iterator[System]:
        model, settings = self._model, self._settings
        systems = SystemFactory(model.with_recipe(tagger=Tagger.SPAN, encoder=None, fine_tune=False), self._test)
        self.grammars["baseline"] = model.baseline() / BASELINE_GRAMMAR
        self.grammars["ALL_MODEL"] = model.phrase_grammar() / PHRASE_GRAMMAR
        yield systems.baseline()
        if settings.product > 1:
            yield systems.product([self._further_baseline(number) for number in range(1, settings.product)])
        splices = [systems.oracle(), *map(systems.splice, settings.taggers)]
        for tagger in self._outside.taggers:
            marking = SystemFactory(model.with_recipe(kinds=tagger.kinds), self._test)
            is_partial = tagger.kinds != model.recipe.kinds
            splices.append(marking.outside_splice(tagger.name, self._data[tagger.file_name(None)], is_partial))
        yield from splices
        yield from map(systems.constrained, splices)
        yield systems.baseline(Given.WORDS)
        if Tagger.SPAN in settings.taggers:
            yield from systems.ablations()
            yield from systems.span_model_alone_and_guided(Given.TAGS)
            alone, guided = systems.span_model_alone_and_guided(Given.WORDS)
            yield from (systems.baseline_with_tags_of(guided), alone, guided)
        if model.recipe.encoder:
            for given in Given:
                yield from SystemFactory(model, self._test).span_model_alone_and_guided(given)
        yield from (outside_parser(parser, self._data[parser.file_name]) for parser in self._outside.parsers)

    def _on_one_kind(self, kind: Kind) -> Iterator[System]:
        """Yield the systems for one kind of phrase. As in the paper, they train on the sentences that hold it."""
        train = _sentences_with(kind, "train", self._model.train) / steps.PACKED_TREES
        dev = _sentences_with(kind, "dev", self._model.dev) / steps.TREES
        model = replace(_variant(self._model, kinds=(kind,)), train=train, dev=dev, label=kind)
        self.grammars[f"{kind.upper()}_BASELINE"] = model.baseline() / BASELINE_GRAMMAR
        self.grammars[f"{kind.upper()}_MODEL"] = model.phrase_grammar() / PHRASE_GRAMMAR
        systems = SystemFactory(model, self._test, kind)
        yield systems.baseline()
        yield systems.oracle()
        yield from (systems.splice(tagger) for tagger in self._settings.taggers if not TAGGERS[tagger].has_span_model)
        for tagger in self._outside.taggers:
            if kind in tagger.outermost:
                yield systems.outside_splice(tagger.name, self._data[tagger.file_name(kind)])

    def _curve_point(self, size: int | None) -> list[System]:
        """Return the systems whose boundaries the learning curve shows, trained on so many trees."""
        model = self._model
        if size:
            sample = Job(f"{size}-train-trees", steps.sample_sentences, {"trees": model.train, "size": size})
            model = replace(
                _variant(model), train=sample / steps.PACKED_TREES, size=model.size.of_sample(size), label=str(size)
            )
        systems = SystemFactory(model, self._test)
        taggers = [tagger for tagger in self._settings.taggers if tagger in (Tagger.CRF, Tagger.CNN)]
        return [systems.baseline(), *map(systems.splice, taggers)]

    def _further_baseline(self, number: int) -> Job:
        job = _variant(self._model, seed=self.seed + number * _PRODUCT_SEED_STEP).baseline()
        self.grammars[f"baseline-{number}"] = job / BASELINE_GRAMMAR
        return job


def _sentences_with(kind: Kind, part: str, trees: Path | JobFile) -> Job:
    return Job(f"{kind}-{part}-trees", steps.select_sentences, {"trees": trees, "kind": kind})


def _variant(model: ModelPlan, **changes: Any) -> ModelPlan:
    """Return the plan with these changes to its recipe, and with the same number of cycles."""
    return replace(model.with_recipe(**changes), cycles_from=model.cycles_from or model.baseline())
