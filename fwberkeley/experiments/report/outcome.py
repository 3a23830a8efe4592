"""The finished jobs' trees and boundaries, ready to score. Most methods give an entry for each seed."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from fwberkeley.corpora.splits import Split
from fwberkeley.experiments.plan import Plan
from fwberkeley.experiments.report.table import Measured
from fwberkeley.experiments.settings import Settings
from fwberkeley.experiments.steps import FALLBACKS, PHRASES, TREES
from fwberkeley.experiments.systems import System
from fwberkeley.function_phrases.find import Kind, Phrase, all_phrases
from fwberkeley.models.jobs import Job, Results
from fwberkeley.models.manifest import GUIDED_WEIGHTS
from fwberkeley.models.steps import dev_scores
from fwberkeley.models.taggers import TAGGERS, Tagger
from fwberkeley.scoring.counts import Counts
from fwberkeley.treebank.loading import Reading
from fwberkeley.treebank.tree import SpanTree

Prediction = TypeVar("Prediction")
# In the order of the paper's tables.
PAPER_TAGGERS = [tagger for tagger in reversed(Tagger) if not TAGGERS[tagger].has_span_model]


class Outcome:
    def __init__(self, split: Split, settings: Settings, plan: Plan, results: Results) -> None:
        self.split, self.settings = split, settings
        self.train, self.gold = split["train"], split["test"]
        self.kinds = settings.recipe.kinds
        self.systems = plan.seeds[0].systems
        self.first_baseline = results.folders[plan.first_baseline]
        self._plan, self._folders = plan, results.folders
        self._load = cache(Reading("utf-8", for_scoring=True).all)

    def having(self, names: Sequence[str]) -> list[str]:
        """Those of these systems that the run has."""
        return [name for name in names if name in self.systems]

    def trees(self, name: str) -> list[list[SpanTree]]:
        return [self._load(self._folders[system.parsing] / TREES) for system in self._by_seed(name)]

    def fallbacks(self, name: str) -> list[dict[str, int]]:
        return [self._json(system.parsing, FALLBACKS) for system in self._by_seed(name)]

    def phrases(self, name: str) -> list[list[list[Phrase]]]:
        """For each sentence, the boundaries that a splice was given."""
        by_seed = [self._json(system.tagging, PHRASES) for system in self._by_seed(name) if system.tagging]
        return [[[Phrase(*each) for each in found] for found in sentences] for sentences in by_seed]

    def weights(self, name: str) -> list[dict[str, float] | None]:
        return [self._weights(system) for system in self._by_seed(name)]

    def sentences(self, kind: Kind | None) -> list[int]:
        return [index for index, tree in enumerate(self.gold) if kind is None or all_phrases(tree, [kind])]

    def measure(
        self,
        by_seed: Sequence[Sequence[Prediction]],
        count: Callable[[SpanTree, Prediction], Counts],
        kind: Kind | None = None,
    ) -> Measured:
        """On the test sentences that hold `kind`, or on all."""
        sentences = self.sentences(kind)
        return [[count(self.gold[index], predicted[index]) for index in sentences] for predicted in by_seed]

    def _by_seed(self, name: str) -> list[System]:
        return [seed.systems[name] for seed in self._plan.seeds]

    def _weights(self, system: System) -> dict[str, float] | None:
        if system.tuning is None:
            return None
        dev_f1 = dev_scores(self._folders[system.tuning])[system.given]
        return {**self._json(system.tuning, GUIDED_WEIGHTS)[system.given], "dev_f1": dev_f1}

    def _json(self, job: Job, file: str) -> Any:
        return json.loads((self._folders[job] / file).read_bytes())
