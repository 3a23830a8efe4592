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
from fwberkeley.experiments.systems import System, system_name
from fwberkeley.function_phrases.find import Kind, Phrase, all_phrases, of_kind, outermost_phrases
from fwberkeley.models.manifest import GUIDED_WEIGHTS
from fwberkeley.models.taggers import TAGGERS, Tagger
from fwberkeley.scoring.boundaries import FunctionWordReport, boundary_counts, function_word_report
from fwberkeley.scoring.brackets import bracket_counts
from fwberkeley.scoring.counts import Counts
from fwberkeley.training.jobs import Job, Results
from fwberkeley.training.steps import dev_scores
from fwberkeley.treebank.loading import TreeReader
from fwberkeley.treebank.tree import Bracket, SpanTree

Found = TypeVar("Found")
# In the order of the paper's tables.
PAPER_TAGGERS = [tagger for tagger in reversed(Tagger) if not TAGGERS[tagger].has_span_model]
_OUTSIDE_NOTE = " Outside systems were trained elsewhere, on data that this run does not know."


def given_brackets(gold: SpanTree, kinds: Sequence[Kind]) -> list[Bracket]:
    return [Bracket(start, end, label or "") for start, end, _, label in outermost_phrases(gold, kinds)]


class Outcome:
    def __init__(self, split: Split, settings: Settings, outside: Outside, plan: Plan, results: Results) -> None:
        self.split, self.settings, self.outside = split, settings, outside
        self.train, self.gold = split["train"], split["test"]
        self.kinds = settings.recipe.kinds
        self.systems = plan.seeds[0].systems
        self.outside_parsers = [name for name, each in self.systems.items() if each.is_outside and not each.tagging]
        self.outside_note = _OUTSIDE_NOTE if outside.taggers or outside.parsers else ""
        self.first_baseline = results.folders[plan.first_baseline]
        self._plan, self._folders = plan, results.folders
        self._load = cache(TreeReader("utf-8", for_scoring=True).all)
        self.sentences = cache(self._sentences)

    def having(self, names: Sequence[str]) -> list[str]:
        """Those of these systems that the run has."""
        return [name for name in names if name in self.systems]

    def splices(self) -> list[str]:
        """The names, without any kind, of those with predicted boundaries. The paper's come first, in its order."""
        papers = self.having([f"splice-{tagger}" for tagger in PAPER_TAGGERS])
        everything = [name for name, system in self.systems.items() if system.tagging and not system.kind]
        return list(dict.fromkeys([*papers, *everything]))

    def for_all_kinds(self) -> list[str]:
        """The splices that mark all kinds at once, and the outside parsers."""
        return [*(name for name in self.splices() if self.systems[name].kinds == self.kinds), *self.outside_parsers]

    def lacks_rows_by_kind(self) -> bool:
        """Whether some outside system can be compared fairly only with ours for all kinds."""
        outside = [name for name in self.for_all_kinds() if self.systems[name].is_outside]
        return any(system_name(name, kind) not in self.systems for name in outside for kind in self.kinds)

    def trees(self, name: str) -> list[list[SpanTree]]:
        return [self._trees_of(system.parsing) for system in self._by_seed(name)]

    def bracket_scores(self, name: str, kind: Kind | None = None, without: Sequence[Kind] = ()) -> Measured:
        """The brackets of the gold outermost phrases of the kinds in `without` count on neither side."""

        def count(gold: SpanTree, predicted: SpanTree) -> Counts:
            return bracket_counts(gold, predicted, without=given_brackets(gold, without) if without else ())

        return self.measure(self.trees(name), count, kind)

    def boundary_scores(self, name: str, kind: Kind | None, only: Kind | None = None) -> Measured:
        """Of the outermost phrases that a splice was given, or that any other system has in its trees.

        With `kind`, there are no other kinds. With `only`, they are found too, but not counted.
        """
        systems = [self.systems[name]] if self.systems[name].is_outside else self._by_seed(name)
        kinds = (kind,) if kind else self.kinds
        found = [
            self._tagged(each.tagging) if each.tagging else self._read_off(each.parsing, kinds) for each in systems
        ]
        return self._of_phrases(found, kind, only)

    def curve(self) -> Iterator[tuple[int, Measured, dict[Tagger, Measured]]]:
        """For each number of training trees, the boundary scores of the baseline and of each tagger."""
        for size, first in self._plan.seeds[0].curve.items():
            points = [seed.curve[size] for seed in self._plan.seeds]
            baseline = self._of_phrases([self._read_off(point.parsing, self.kinds) for point in points])
            taggers = {
                tagger: self._of_phrases([self._tagged(point.tagging[tagger]) for point in points])
                for tagger in first.tagging
            }
            yield size or len(self.train), baseline, taggers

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
        by_seed: Sequence[Sequence[Found]],
        count: Callable[[SpanTree, Found], Counts],
        kind: Kind | None = None,
    ) -> Measured:
        """On the test sentences that hold `kind`, or on all."""
        sentences = self.sentences(kind)
        return [[count(self.gold[index], predicted[index]) for index in sentences] for predicted in by_seed]

    def _sentences(self, kind: Kind | None) -> list[int]:
        return [index for index, tree in enumerate(self.gold) if kind is None or all_phrases(tree, [kind])]

    def _trees_of(self, parsing: Job) -> list[SpanTree]:
        return self._load(self._folders[parsing] / TREES)

    def _read_off(self, parsing: Job, kinds: Sequence[Kind]) -> list[list[Phrase]]:
        return [outermost_phrases(tree, kinds) for tree in self._trees_of(parsing)]

    def _tagged(self, tagging: Job) -> list[list[Phrase]]:
        return load_boundaries(self._folders[tagging] / BOUNDARIES, self.gold)

    def _of_phrases(
        self, by_seed: list[list[list[Phrase]]], kind: Kind | None = None, only: Kind | None = None
    ) -> Measured:
        def count(gold: SpanTree, found: list[Phrase]) -> Counts:
            wanted = outermost_phrases(gold, (kind,) if kind else self.kinds)
            if only:
                return boundary_counts(of_kind(wanted, only), of_kind(found, only))
            return boundary_counts(wanted, found)

        return self.measure(by_seed, count, kind)

    def _by_seed(self, name: str) -> list[System]:
        seeds = self._plan.seeds[:1] if name in self.outside_parsers else self._plan.seeds
        return [seed.systems[name] for seed in seeds]

    def _weights(self, system: System) -> dict[str, float] | None:
        if system.tuning is None:
            return None
        dev_f1 = dev_scores(self._folders[system.tuning])[system.given]
        return {**self._json(system.tuning, GUIDED_WEIGHTS)[system.given], "dev_f1": dev_f1}

    def _json(self, job: Job, file: str) -> Any:
        return json.loads((self._folders[job] / file).read_bytes())
