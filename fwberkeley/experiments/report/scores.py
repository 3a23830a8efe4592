"""Score the trees and boundaries of a finished run, for each seed and sentence."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from statistics import fmean
from typing import Any, TypeVar

from fwberkeley.corpora.splits import Split
from fwberkeley.experiments.outside import OutsideSystems
from fwberkeley.experiments.plan import ExperimentPlan
from fwberkeley.experiments.report.paper import Triple
from fwberkeley.experiments.settings import Settings
from fwberkeley.experiments.steps import BOUNDARIES, FALLBACKS, TREES, load_boundaries
from fwberkeley.experiments.systems import System, system_name
from fwberkeley.function_phrases.find import Kind, Phrase, all_phrases, of_kind, outermost_phrases
from fwberkeley.models.manifest import GUIDED_WEIGHTS, Manifest
from fwberkeley.models.taggers import TAGGERS, Tagger
from fwberkeley.scoring.boundaries import Annotation, FunctionWordReport, boundary_counts, function_word_report
from fwberkeley.scoring.brackets import bracket_counts
from fwberkeley.scoring.counts import Counts, Difference, paired_bootstrap, total
from fwberkeley.training.jobs import FinishedJobs, Job
from fwberkeley.training.steps import dev_scores
from fwberkeley.treebank.loading import TreeReader
from fwberkeley.treebank.tree import Bracket, SpanTree

CountsBySeed = Sequence[Sequence[Counts]]
"""For each seed, the counts of each sentence."""
Predicted = TypeVar("Predicted")
# In the order of the paper's tables.
PAPER_TAGGERS = [tagger for tagger in reversed(Tagger) if not TAGGERS[tagger].has_span_model]
_OUTSIDE_NOTE = " Outside systems were trained elsewhere, on data that this run does not know."


def means(counts: CountsBySeed) -> Triple:
    """Return precision, recall and F1, each as a mean over the seeds."""
    totals = list(map(total, counts))
    return fmean(t.precision for t in totals), fmean(t.recall for t in totals), fmean(t.f1 for t in totals)


def pooled(counts: CountsBySeed) -> Counts:
    """Add up the counts of all seeds and sentences."""
    return total(map(total, counts))


def gain(counts: CountsBySeed, over: CountsBySeed) -> Difference:
    """Test the gain in F1 of `counts` over `over`. The bootstrap resamples sentences, pooled over the seeds."""
    return paired_bootstrap(list(map(total, zip(*over))), list(map(total, zip(*counts))))


def given_brackets(gold: SpanTree, kinds: Sequence[Kind]) -> tuple[Bracket, ...]:
    """Return the brackets that an oracle is given: those of the gold outermost phrases of these kinds."""
    return tuple(Bracket(start, end, label or "") for start, end, _, label in outermost_phrases(gold, kinds))


class FinishedRun:
    """The results of an experiment's jobs, by system. Most methods return a list with an entry for each seed."""

    def __init__(
        self, split: Split, settings: Settings, outside: OutsideSystems, plan: ExperimentPlan, jobs: FinishedJobs
    ) -> None:
        self.split, self.settings, self.outside = split, settings, outside
        self.train, self.gold = split["train"], split["test"]
        self.kinds = settings.recipe.kinds
        self.systems = plan.seeds[0].systems
        self.outside_parsers = [name for name, each in self.systems.items() if each.is_outside and not each.tagging]
        self.outside_note = _OUTSIDE_NOTE if outside.taggers or outside.parsers else ""
        self.manifest = Manifest.read(jobs.folders[plan.model])
        self._plan, self._folders = plan, jobs.folders
        # Many tables score the same files, and many systems give a sentence the same tree.
        self._load_trees = cache(TreeReader("utf-8", for_scoring=True).all)
        self._load_boundaries = cache(partial(load_boundaries, gold=self.gold))
        self._bracket_counts = cache(bracket_counts)
        self.sentences = cache(self._sentences)

    def present(self, names: Sequence[str]) -> list[str]:
        """Return those of the named systems that the run has."""
        return [name for name in names if name in self.systems]

    def splices(self) -> list[str]:
        """Name the systems for all sentences that splice predicted boundaries. The paper's come first."""
        papers = self.present([f"splice-{tagger}" for tagger in PAPER_TAGGERS])
        everything = [name for name, system in self.systems.items() if system.tagging and not system.kind]
        return list(dict.fromkeys([*papers, *everything]))

    def for_all_kinds(self) -> list[str]:
        """Name the splices that mark all kinds of phrase at once, and the outside parsers."""
        return [*(name for name in self.splices() if self.systems[name].kinds == self.kinds), *self.outside_parsers]

    def lacks_rows_by_kind(self) -> bool:
        """Return whether some outside system for all kinds has no separate output for one of the kinds."""
        outside = [name for name in self.for_all_kinds() if self.systems[name].is_outside]
        return any(system_name(name, kind) not in self.systems for name in outside for kind in self.kinds)

    def trees(self, name: str) -> list[list[SpanTree]]:
        return list(map(self._trees_of, self._by_seed(name)))

    def bracket_scores(self, name: str, kind: Kind | None = None, without: Sequence[Kind] = ()) -> CountsBySeed:
        """Count a system's brackets, on the sentences that hold `kind` or on all.

        The brackets of the gold outermost phrases of the kinds in `without` count on neither side.
        """

        def count(gold: SpanTree, predicted: SpanTree) -> Counts:
            return self._bracket_counts(gold, predicted, without=given_brackets(gold, without) if without else ())

        return self.measure(self.trees(name), count, kind)

    def boundary_scores(self, name: str, kind: Kind | None, only: Kind | None = None) -> CountsBySeed:
        """Count the outermost phrases that a system's tagger found or, if it has none, that its trees hold.

        With `kind`, only that kind is looked for, in the sentences that hold it. With `only`, all kinds are looked for
        in all sentences, but only that one is counted.
        """
        systems = [self.systems[name]] if self.systems[name].is_outside else self._by_seed(name)
        return self._boundary_scores(systems, kind, only)

    def curve(self) -> Iterator[tuple[int, dict[str, CountsBySeed]]]:
        """Yield each number of training trees, with the boundary counts of each system that it trained, by name."""
        for size in self._plan.seeds[0].curve:
            by_system = zip(*(seed.curve[size] for seed in self._plan.seeds))
            yield size or len(self.train), {systems[0].name: self._boundary_scores(systems) for systems in by_system}

    @cached_property
    def function_word_reports(self) -> list[FunctionWordReport]:
        """Return the baseline's accuracy on each function word."""
        gold = list(map(Annotation.of, self.gold))
        return [function_word_report(gold, map(Annotation.of, trees)) for trees in self.trees("baseline")]

    def fallbacks(self, name: str) -> list[dict[str, int]]:
        return [self._json(system.parsing, FALLBACKS) for system in self._by_seed(name)]

    def weights(self, name: str) -> list[dict[str, float] | None]:
        """Return the guided weights that were chosen for a system, with their F1 on dev. It may have none."""
        given = self.systems[name].given
        return [
            self._json(job, GUIDED_WEIGHTS)[given] | {"dev_f1": dev_scores(self._folders[job])[given]} if job else None
            for job in (system.tuning for system in self._by_seed(name))
        ]

    def measure(
        self,
        by_seed: Sequence[Sequence[Predicted]],
        count: Callable[[SpanTree, Predicted], Counts],
        kind: Kind | None = None,
    ) -> CountsBySeed:
        """Apply `count` to each gold tree and its prediction, on the sentences that hold `kind` or on all."""
        sentences = self.sentences(kind)
        return [[count(self.gold[index], predicted[index]) for index in sentences] for predicted in by_seed]

    def _sentences(self, kind: Kind | None) -> list[int]:
        return [index for index, tree in enumerate(self.gold) if kind is None or all_phrases(tree, [kind])]

    def _trees_of(self, system: System) -> list[SpanTree]:
        return self._load_trees(self._folders[system.parsing] / TREES)

    def _boundary_scores(
        self, systems: Sequence[System], kind: Kind | None = None, only: Kind | None = None
    ) -> CountsBySeed:
        kinds = (kind,) if kind else self.kinds

        def found_by(system: System) -> list[list[Phrase]]:
            if system.tagging:
                return self._load_boundaries(self._folders[system.tagging] / BOUNDARIES)
            return [outermost_phrases(tree, kinds) for tree in self._trees_of(system)]

        def count(gold: SpanTree, found: list[Phrase]) -> Counts:
            wanted = outermost_phrases(gold, kinds)
            if only:
                return boundary_counts(of_kind(wanted, only), of_kind(found, only))
            return boundary_counts(wanted, found)

        return self.measure(list(map(found_by, systems)), count, kind)

    def _by_seed(self, name: str) -> list[System]:
        seeds = self._plan.seeds[:1] if name in self.outside_parsers else self._plan.seeds
        return [seed.systems[name] for seed in seeds]

    def _json(self, job: Job, file: str) -> Any:
        return json.loads((self._folders[job] / file).read_bytes())
