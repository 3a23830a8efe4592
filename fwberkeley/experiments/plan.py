"""Which systems an experiment has, and the jobs that make them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fwberkeley.experiments import steps
from fwberkeley.experiments.jobs import Job, Output
from fwberkeley.grammar.options import FEWEST_PRODUCT_CYCLES, STOCK_CYCLES, TrainerOptions
from fwberkeley.methods.tuning import SORTS
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log
from fwberkeley.taggers.protocol import TaggerOptions

PAPER_TAGGERS = ("cnn", "crf", "rules")
TAGGER_NAMES = {"rules": "rule", "crf": "CRF", "cnn": "CNN", "span": "span-model"}
# The grammars of a product get seeds that no run with `--seeds` will use as well.
_PRODUCT_SEED_STEP = 1000
_GUIDED_VARIANTS = {
    "guided-no-spans": ("Guided, without the span model (control)", ()),
    "guided-function-words": ("Guided, function-word phrases alone", ("function_words",)),
    "guided-other-spans": ("Guided, all other spans alone", ("other_spans",)),
    "guided": ("Guided", SORTS),
}


@dataclass(frozen=True)
class Settings:
    cycles: int | None
    engine: str
    seeds: tuple[int, ...]
    kinds: tuple[str, ...]
    taggers: tuple[str, ...]
    product: int
    encoder: str | None
    rules: Path | None
    extra_text: Path | None

    def __post_init__(self) -> None:
        if not self.seeds:
            raise FwberkeleyError("--seeds must be at least 1.")
        TrainerOptions(self.cycles or 0, self.seeds[0], self.engine)
        for option, value, tagger in (("--rules", self.rules, "rules"), ("--extra-text", self.extra_text, "cnn")):
            if value and tagger not in self.taggers:
                raise FwberkeleyError(f"{option} needs {tagger} among --taggers.")


@dataclass(frozen=True)
class System:
    """`kind` is set for a system that was trained on the sentences with that kind of phrase alone."""

    name: str
    title: str
    trees: Output
    gold_tags: bool = True
    oracle: bool = False
    kind: str | None = None


class Plan:
    """`systems` and `grammars` have an entry for each seed. The number of cycles is chosen once, with the first."""

    def __init__(self, data: dict[str, Path], settings: Settings) -> None:
        self._data, self._settings = data, settings
        self.jobs: dict[str, Job] = {}
        self.systems: dict[int, dict[str, System]] = {}
        self.grammars: dict[int, dict[str, Output]] = {}
        self.cycle_choice: Job | None = None
        if settings.cycles is None:
            options = TrainerOptions(STOCK_CYCLES, settings.seeds[0], settings.engine)
            arguments = {"train": data["train"], "dev": data["dev"], "options": options}
            self.cycle_choice = self.jobs["cycles"] = Job("cycles", steps.choose_cycles, arguments, slow=True)
        for self._seed in settings.seeds:
            self.systems[self._seed], self.grammars[self._seed] = {}, {}
            self._all_sentences()
            for kind in settings.kinds:
                baseline = self._grammar(f"{kind.upper()}_BASELINE", only=kind)
                self._baseline(f"{kind}-baseline", "Baseline", [baseline], kind=kind)
                self._splices(baseline, kind)

    def _all_sentences(self) -> None:
        settings = self._settings
        if self.cycle_choice and self._seed == settings.seeds[0]:
            baseline = self.grammars[self._seed]["baseline"] = self.cycle_choice / steps.GRAMMAR
        else:
            baseline = self._grammar("baseline")
        self._baseline("baseline", "Baseline", [baseline])
        if settings.product > 1 and (settings.cycles is None or settings.cycles >= FEWEST_PRODUCT_CYCLES):
            others = [
                self._grammar(f"baseline-{n}", seed_offset=n * _PRODUCT_SEED_STEP) for n in range(1, settings.product)
            ]
            self._baseline("product", f"Product of {settings.product} grammars", [baseline, *others])
        elif settings.product > 1 and self._seed == settings.seeds[0]:
            log.warning("Leaving out the product of grammars: it needs %d cycles or more.", FEWEST_PRODUCT_CYCLES)
        self._splices(baseline, None)
        self._baseline("words-baseline", "Baseline, doing its own tagging", [baseline], tags=False)
        if "span" in settings.taggers:
            trained = self._tagger("span", None)
            self._guided(baseline, trained, _GUIDED_VARIANTS, tags=True)
            tagged = self._guided(baseline, trained, {"words-guided": ("Guided", SORTS)}, tags=False)
            job = self._job("parse-words-baseline-our-tags", steps.parse_retagged, tagged=tagged, grammar=baseline)
            self._add(System("words-baseline-our-tags", "Baseline, given our predicted tags", job / steps.TREES, False))
        if settings.encoder:
            trained, variant = self._tagger("span", None, settings.encoder), ("Guided, pretrained encoder", SORTS)
            self._guided(baseline, trained, {"guided-encoder": variant}, tags=True)
            self._guided(baseline, trained, {"words-guided-encoder": variant}, tags=False)

    def _splices(self, baseline: Output, kind: str | None) -> None:
        kinds = (kind,) if kind else self._settings.kinds
        grammar = self._grammar(f"{(kind or 'all').upper()}_MODEL", only=kind, marked=kinds)
        taggers = [name for name in self._settings.taggers if name in PAPER_TAGGERS or kind is None]
        for tagger in ["oracle", *taggers]:
            name, is_oracle = f"{kind}-splice-{tagger}" if kind else f"splice-{tagger}", tagger == "oracle"
            job = self._job(
                f"parse-{name}",
                steps.parse_spliced,
                test=self._data["test"],
                grammar=grammar,
                baseline=baseline,
                kinds=kinds,
                tagger=tagger,
                trained=None if is_oracle else self._tagger(tagger, kind),
            )
            title = "Splice, gold boundaries (oracle)" if is_oracle else f"Splice, {TAGGER_NAMES[tagger]} boundaries"
            self._add(System(name, title, job / steps.TREES, oracle=is_oracle, kind=kind))

    def _baseline(
        self, name: str, title: str, grammars: list[Output], *, tags: bool = True, kind: str | None = None
    ) -> None:
        job = self._job(f"parse-{name}", steps.parse_baseline, test=self._data["test"], grammars=grammars, tags=tags)
        self._add(System(name, title, job / steps.TREES, tags, kind=kind))

    def _guided(
        self, grammar: Output, trained: Output, variants: dict[str, tuple[str, tuple[str, ...]]], *, tags: bool
    ) -> Output:
        """Returns the last variant's trees."""
        sorts = {name: sorts for name, (_, sorts) in variants.items()}
        data = {part: self._data[part] for part in ("dev", "test")}
        job = self._job(
            f"parse-{[*variants][-1]}",
            steps.parse_guided,
            **data,
            grammar=grammar,
            trained=trained,
            tags=tags,
            variants=sorts,
        )
        for name, (title, _) in variants.items():
            self._add(System(name, title, job / f"{name}.mrg", tags))
        return job / f"{name}.mrg"

    def _grammar(
        self, name: str, *, only: str | None = None, marked: tuple[str, ...] = (), seed_offset: int = 0
    ) -> Output:
        cycles = self.cycle_choice / steps.CYCLES if self.cycle_choice else self._settings.cycles
        settings = {"cycles": cycles, "seed": self._seed + seed_offset, "engine": self._settings.engine}
        job = self._job(
            f"train-{name}", steps.train_grammar, train=self._data["train"], only=only, marked=marked, **settings
        )
        self.grammars[self._seed][name] = job / steps.GRAMMAR
        return job / steps.GRAMMAR

    def _tagger(self, name: str, kind: str | None, encoder: str | None = None) -> Output:
        settings, is_neural = self._settings, name in ("cnn", "span")
        seed = self._seed if is_neural else 0  # the others draw no random numbers, so all seeds share one job
        options = TaggerOptions(
            name,
            (kind,) if kind else settings.kinds,
            seed,
            settings.rules if name == "rules" else None,
            settings.extra_text if name == "cnn" else None,
            encoder,
        )
        title = "-".join(filter(None, ["train", kind, name, encoder and "encoder", f"seed{seed}" * is_neural]))
        arguments = {"train": self._data["train"], "dev": self._data["dev"] if is_neural else None, "only": kind}
        job = Job(title, steps.train_tagger, arguments | {"options": options}, slow=name == "span")
        return self.jobs.setdefault(title, job) / ""

    def _job(self, name: str, function: Callable[..., None], **arguments: Any) -> Job:
        job = Job(f"{name}-seed{self._seed}", function, arguments)
        return self.jobs.setdefault(job.name, job)

    def _add(self, system: System) -> None:
        self.systems[self._seed][system.name] = system
