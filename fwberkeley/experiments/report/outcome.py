"""The finished jobs' trees and boundaries, ready to score."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from fwberkeley.corpora.splits import Parts
from fwberkeley.experiments.jobs import Output
from fwberkeley.experiments.plan import Plan, Settings
from fwberkeley.experiments.report.table import Measured
from fwberkeley.experiments.steps import PHRASES
from fwberkeley.phrases.find import Phrase, all_phrases
from fwberkeley.scoring.counts import Counts
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree


class Outcome:
    def __init__(self, parts: Parts, settings: Settings, plan: Plan, folders: dict[str, Path]) -> None:
        self.train, self.gold, self.settings = parts["train"], parts["test"], settings
        self.systems = plan.systems[settings.seeds[0]]
        self._plan, self._folders = plan, folders
        self._load = cache(load_trees)

    def path(self, output: Output) -> Path:
        return self._folders[output.job] / output.file

    def trees(self, system: str) -> list[list[SpanTree]]:
        """For each seed."""
        return [self._load(self.path(systems[system].trees)) for systems in self._plan.systems.values()]

    def records(self, system: str, file: str) -> list[Any]:
        """For each seed, a JSON file that the system's job wrote, or None."""
        paths = [self.path(systems[system].trees).with_name(file) for systems in self._plan.systems.values()]
        return [json.loads(path.read_bytes()) if path.exists() else None for path in paths]

    def phrases(self, system: str) -> list[list[list[Phrase]]]:
        """For each seed and sentence, the boundaries that a splice was given."""
        return [[[Phrase(*each) for each in found] for found in seed] for seed in self.records(system, PHRASES)]

    def sentences(self, kind: str | None) -> list[int]:
        return [index for index, tree in enumerate(self.gold) if kind is None or all_phrases(tree, [kind])]

    def measure(
        self, by_seed: Sequence[Sequence[Any]], count: Callable[[SpanTree, Any], Counts], kind: str | None
    ) -> Measured:
        """On the test sentences that hold `kind`, or on all."""
        sentences = self.sentences(kind)
        return [[count(self.gold[index], predicted[index]) for index in sentences] for predicted in by_seed]
