"""The systems that an experiment compares. Each is a model's parts, and a request to parse with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fwberkeley.experiments import steps
from fwberkeley.experiments.outside import OutsideParser
from fwberkeley.function_phrases.find import KIND_NAMES, Kind
from fwberkeley.grammar.options import Engine
from fwberkeley.learning.device import Device
from fwberkeley.methods.guided import Given
from fwberkeley.methods.tuning import WeightGrid
from fwberkeley.models.manifest import BASELINE_GRAMMAR
from fwberkeley.models.request import Boundaries, Method, Request
from fwberkeley.models.taggers import TAGGERS, Tagger
from fwberkeley.scoring.gold import Tagging
from fwberkeley.training import costs
from fwberkeley.training.jobs import Job, JobFile
from fwberkeley.training.plan import ModelPlan
from fwberkeley.workers.scheduling import Cost

_ABOUT_TAGS = {Tagging.GOLD: "", Tagging.OWN: ", own tags", Tagging.NONE: ", no tags"}
_SILENT, _ALONE = (0.0,), (1.0,)
_ABLATIONS = {
    "guided-no-spans": ("Guided, without the span model (control)", WeightGrid(_SILENT, _SILENT)),
    "guided-function-words": ("Guided, function-word phrases alone", WeightGrid(other_spans=_SILENT)),
    "guided-other-spans": ("Guided, all other spans alone", WeightGrid(function_words=_SILENT)),
}


@dataclass(frozen=True)
class System:
    """One way to parse the test sentences, and its jobs.

    `kind` is set if it was trained only on the sentences with that kind of phrase.
    """

    name: str
    title: str
    parsing: Job
    given: Given = Given.TAGS
    kind: Kind | None = None
    is_oracle: bool = False
    is_outside: bool = False
    gives_tags: bool = True  # if not, the tags in its trees are the gold ones
    tagging: Job | None = None  # the job that finds the boundaries to splice
    tagger_title: str = "The baseline's own trees"  # its title in the tables of boundaries
    kinds: tuple[Kind, ...] = ()  # the kinds that its tagger marks
    tuning: Job | None = None  # the job that sets the guided method's weights
    engine: Engine | None = None  # None if it parses without a grammar


def outside_parser(parser: OutsideParser, trees: Path) -> System:
    name, given = f"outside-{parser.name}", Given.TAGS if parser.tagging == Tagging.GOLD else Given.WORDS
    title = f"{parser.name} (outside parser{_ABOUT_TAGS[parser.tagging]})"
    parsing = Job(f"parse-{name}", steps.take_trees, {"trees": trees})
    system = System(name, title, parsing, given, is_outside=True, tagger_title=f"The trees of {title}")
    return replace(system, gives_tags=parser.tagging != Tagging.NONE)


def system_name(base: str, kind: Kind | None = None, given: Given = Given.TAGS) -> str:
    """Return a system's name, such as `baseline`, `pp-baseline` or `words-baseline`."""
    name = f"{kind}-{base}" if kind else base
    return name if given == Given.TAGS else f"words-{name}"


def constrained_name(spliced: str) -> str:
    """Return the name of the system that has a splice's boundaries as constraints, such as `constrained-crf`."""
    return spliced.replace("splice", "constrained", 1)


@dataclass(frozen=True)
class SystemFactory:
    """A factory for the systems that share one model plan's training sentences and seed."""

    model: ModelPlan
    test: Path | JobFile
    kind: Kind | None = None

    def baseline(self, given: Given = Given.TAGS) -> System:
        title = "Baseline" if given == Given.TAGS else "Baseline, doing its own tagging"
        return self._system("baseline", title, Request(Method.BASELINE), [self.model.baseline()], given)

    def baseline_with_tags_of(self, tagged: System) -> System:
        """Return the baseline, given the tags that `tagged` predicted from words alone."""
        retagged = replace(self, test=tagged.parsing / steps.TREES).baseline()
        name, title = system_name("baseline-our-tags", given=Given.WORDS), "Baseline, given our predicted tags"
        parsing = replace(retagged.parsing, name=f"parse-{name}")
        return replace(retagged, name=name, title=title, parsing=parsing, given=Given.WORDS)

    def product(self, others: Sequence[Job]) -> System:
        title = f"Product of {len(others) + 1} grammars"
        product = [job / BASELINE_GRAMMAR for job in others]
        return self._system("product", title, Request(Method.BASELINE), [self.model.baseline()], product=product)

    def oracle(self) -> System:
        parts = [self.model.baseline(), self.model.phrase_grammar()]
        title, request = "Splice, gold boundaries (oracle)", Request(Method.SPLICE, Boundaries.GOLD)
        return replace(self._system("splice-oracle", title, request, parts), is_oracle=True)

    def splice(self, tagger: Tagger) -> System:
        model, name = self.model.with_recipe(tagger=tagger), TAGGERS[tagger].title
        parts, kinds = [model.baseline(), model.tagger()], model.recipe.kinds
        title, request = f"Splice, {name} boundaries", Request(Method.SPLICE)
        system = self._system(f"splice-{tagger}", title, request, [*parts, model.phrase_grammar()], tagger=tagger)
        arguments = {"test": self.test, "parts": parts, "tagger": tagger, "kinds": kinds}
        tagging = Job(f"tag-{system.name}", steps.tag_test, arguments, self._cost(Engine.FAST))
        return replace(system, tagging=tagging, tagger_title=f"{name[0].upper()}{name[1:]} tagger", kinds=kinds)

    def outside_splice(self, tagger: str, boundaries: Path, is_partial: bool = False) -> System:
        """Return the system that splices an outside tagger's boundaries.

        `is_partial` says that it is for all sentences, but marks only some of the run's kinds.
        """
        name, recipe = system_name(f"splice-outside-{tagger}", self.kind), self.model.recipe
        parts = [self.model.baseline(), self.model.phrase_grammar()]
        arguments = {"test": self.test, "boundaries": boundaries, "parts": parts, "engine": recipe.engine}
        only = f", {' and '.join(KIND_NAMES[kind] for kind in recipe.kinds)} only" if is_partial else ""
        return System(
            name,
            f"Splice, {tagger} boundaries (outside{only})",
            Job(f"parse-{name}", steps.splice_test, arguments, self._cost(recipe.engine)),
            kind=self.kind,
            is_outside=True,
            tagging=Job(f"tag-{name}", steps.take_boundaries, {"boundaries": boundaries}),
            tagger_title=f"{tagger} (outside tagger)",
            kinds=recipe.kinds,
            engine=recipe.engine,
        )

    def constrained(self, spliced: System) -> System:
        """Return the system that gives the baseline grammar the same boundaries as constraints."""
        name, title = constrained_name(spliced.name), spliced.title.replace("Splice", "Constraints", 1)
        boundaries = spliced.tagging and spliced.tagging / steps.BOUNDARIES
        model = {"kinds": self.model.recipe.kinds, "baseline": self.model.baseline()}
        arguments = {"test": self.test, "boundaries": boundaries, **model}
        parsing = Job(f"parse-{name}", steps.constrain_test, arguments, self._cost(Engine.FAST))
        return System(
            name, title, parsing, is_oracle=spliced.is_oracle, is_outside=spliced.is_outside, engine=Engine.FAST
        )

    def ablations(self) -> Iterator[System]:
        for name, (title, search) in _ABLATIONS.items():
            yield self._guided(name, title, self.model.weights(Given.TAGS, search), Given.TAGS)

    def span_model_alone_and_guided(self, given: Given) -> list[System]:
        recipe = self.model.recipe
        title = ", fine-tuned encoder" if recipe.fine_tune else ", pretrained encoder"
        suffix, addition = ("-encoder", title) if recipe.encoder else ("", "")
        alone = self.model.weights(given, WeightGrid(_ALONE, _ALONE))
        return [
            replace(self._guided(f"span-alone{suffix}", f"Span model alone{addition}", alone, given), engine=None),
            self._guided(f"guided{suffix}", f"Guided{addition}", self.model.weights(given), given),
        ]

    def _guided(self, name: str, title: str, tuning: Job, given: Given) -> System:
        parts = [self.model.baseline(), self.model.tagger(), tuning]
        system = self._system(name, title, Request(Method.GUIDED), parts, given, self.model.recipe.tagger)
        return replace(system, tuning=tuning)

    def _cost(self, engine: Engine | None, encoder_device: Device | None = None) -> Cost:
        return costs.of_parsing(self.model.size, engine or Engine.FAST, encoder_device)

    def _system(
        self,
        base: str,
        title: str,
        request: Request,
        parts: list[Job],
        given: Given = Given.TAGS,
        tagger: Tagger | None = None,
        product: Sequence[JobFile] = (),
    ) -> System:
        name, recipe = system_name(base, self.kind, given), self.model.recipe
        request = request.on(recipe.engine)
        device = recipe.encoder_device() if tagger == Tagger.SPAN else None
        model = {"parts": parts, "tagger": tagger, "kinds": recipe.kinds, "product": list(product)}
        arguments = {"test": self.test, "given": given, **model, "request": request, "encoder_device": device}
        parsing = Job(f"parse-{name}", steps.parse_test, arguments, self._cost(request.engine, device))
        return System(name, title, parsing, given, self.kind, engine=request.engine)
