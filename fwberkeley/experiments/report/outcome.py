"""The finished jobs' trees and boundaries, ready to score. Most methods give an entry for each seed."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, TypeVar

from fwberkeley.corpora.splits import Split
from fwberkeley.experiments.outside import Outside
from fwberkeley.experiments.plan import Plan
from fwberkeley.experiments.report.measured import Measured
from fwberkeley.experiments.settings import Settings
from fwberkeley.experiments.steps import BOUNDARIES, FALLBACKS, TREES, load_boundaries
from fwberkeley.experiments.systems import System
from fwberkeley.function_phrases.find import Kind, Phrase, all_phrases, outermost_phrases
from fwberkeley.models.jobs import Job, Results
from fwberkeley.models.manifest import GUIDED_WEIGHTS
from fwberkeley.models.steps import dev_scores
from fwberkeley.models.taggers import TAGGERS, Tagger
from fwberkeley.scoring.boundaries import FunctionWordReport, boundary_counts, function_word_report
from fwberkeley.scoring.brackets import bracket_counts
from fwberkeley.scoring.counts import Counts
from fwberkeley.treebank.loading import Reading
from fwberkeley.treebank.tree import Bracket, SpanTree

Prediction = TypeVar("Prediction")
# In the order of the paper's tables.
PAPER_TAGGERS = [tagger for tagger in reversed(Tagger) if not TAGGERS[tagger].has_span_model]


def given_brackets(gold: SpanTree, kinds: Sequence[Kind]) -> list[Bracket]:
    return [Bracket(start, end, label or "") for start, end, _, label in outermost_phrases(gold, kinds)]


class Outcome:
    def __init__(self, split: Split, settings: Settings, outside: Outside, plan: Plan, results: Results) -> None:
        self.split, self.settings, self.outside = split, settings, outside
        self.train, self.gold = split["train"], split["test"]
        self.kinds = settings.recipe.kinds
        self.systems = plan.seeds[0].systems
        self.outside_parsers = [name for name, each in self.systems.items() if each.is_outside and not each.tagging]
        self.first_baseline = results.folders[plan.first_baseline]
        self._plan, self._folders = plan, results.folders
        self._load = cache(Reading("utf-8", for_scoring=True).all)
        self.sentences = cache(self._sentences)

    def having(self, names: Sequence[str]) -> list[str]:
        """Those of these systems that the run has."""
        return [name for name in names if name in self.systems]

    def splices(self) -> list[str]:
        """The names, without any kind, of those with predicted boundaries. The paper's come first, in its order."""
        papers = self.having([f"splice-{tagger}" for tagger in PAPER_TAGGERS])
        everything = [name for name, system in self.systems.items() if system.tagging and not system.kind]
        return list(dict.fromkeys([*papers, *everything]))

    def trees(self, name: str) -> list[list[SpanTree]]:
        return [self._trees_of(system.parsing) for system in self._by_seed(name)]

    def bracket_scores(self, name: str, kind: Kind | None = None, without: Sequence[Kind] = ()) -> Measured:
        """The brackets of the gold outermost phrases of the kinds in `without` count on neither side."""

        def count(gold: SpanTree, predicted: SpanTree) -> Counts:
            return bracket_counts(gold, predicted, without=given_brackets(gold, without) if without else ())

        return self.measure(self.trees(name), count, kind)

    def boundary_scores(self, name: str, kind: Kind | None) -> Measured:
        """Of the outermost phrases that a splice was given, or that any other system has in its trees."""
        systems = self._by_seed(name)
        if tagging := [system.tagging for system in systems if system.tagging]:
            return self._of_taggers(tagging, kind)
        return self._of_parsers([system.parsing for system in systems], kind)

    def curve(self) -> Iterator[tuple[int, Measured, dict[Tagger, Measured]]]:
        """For each number of training trees, the boundary scores of the baseline and of each tagger."""
        for size, first in self._plan.seeds[0].curve.items():
            points = [seed.curve[size] for seed in self._plan.seeds]
            taggers = {name: self._of_taggers([point.tagging[name] for point in points]) for name in first.tagging}
            yield size or len(self.train), self._of_parsers([point.parsing for point in points]), taggers

    @cached_property
    def function_word_reports(self) -> list[FunctionWordReport]:
        """Of the baseline."""
        return [function_word_report(self.gold, trees) for trees in self.trees("baseline")]

    def fallbacks(self, name: str) -> list[dict[str, int]]:
        return [self._json(system.parsing, FALLBACKS) for system in self._by_seed(name)]

    def weights(self, name: str) -> list[dict[str, float] | None]:
        return [self._weights(system) for system in self._by_seed(name)]

    def measure(
        self,
        by_seed: Sequence[Sequence[Prediction]],
        count: Callable[[SpanTree, Prediction], Counts],
        kind: Kind | None = None,
    ) -> Measured:
        """On the test sentences that hold `kind`, or on all."""
        sentences = self.sentences(kind)
        return [[count(self.gold[index], predicted[index]) for index in sentences] for predicted in by_seed]

    def _sentences(self, kind: Kind | None) -> list[int]:
        return [index for index, tree in enumerate(self.gold) if kind is None or all_phrases(tree, [kind])]

    def _trees_of(self, parsing: Job) -> list[SpanTree]:
        return self._load(self._folders[parsing] / TREES)

    def _of_parsers(self, jobs: list[Job], kind: Kind | None = None) -> Measured:
        kinds = (kind,) if kind else self.kinds
        return self._of_phrases(
            [[outermost_phrases(tree, kinds) for tree in self._trees_of(job)] for job in jobs], kind
        )

    def _of_taggers(self, jobs: list[Job], kind: Kind | None = None) -> Measured:
        return self._of_phrases([load_boundaries(self._folders[job] / BOUNDARIES, self.gold) for job in jobs], kind)

    def _of_phrases(self, by_seed: list[list[list[Phrase]]], kind: Kind | None) -> Measured:
        kinds = (kind,) if kind else self.kinds
        return self.measure(by_seed, lambda gold, found: boundary_counts(outermost_phrases(gold, kinds), found), kind)

    def _by_seed(self, name: str) -> list[System]:
        return [seed.systems[name] for seed in self._plan.seeds]

    def _weights(self, system: System) -> dict[str, float] | None:
        if system.tuning is None:
            return None
        dev_f1 = dev_scores(self._folders[system.tuning])[system.given]
        return {**self._json(system.tuning, GUIDED_WEIGHTS)[system.given], "dev_f1": dev_f1}

    def _json(self, job: Job, file: str) -> Any:
        return json.loads((self._folders[job] / file).read_bytes())
