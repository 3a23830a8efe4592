"""The fast trainer's cycles of splitting, merging and smoothing (Petrov et al. 2006), with EM after each of the three.

The schedule and the random numbers are the stock trainer's, so the grammars differ only once rounding decides a merge.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from fwberkeley.grammar.compiled.training.em import EStep
from fwberkeley.grammar.compiled.training.lexicon import Lexicon, LexiconLayout, WordClasses
from fwberkeley.grammar.compiled.training.rules import Rules
from fwberkeley.grammar.compiled.training.treebank import FlatTreebank
from fwberkeley.grammar.tables import Array
from fwberkeley.workers.threads import CoreShare

_ITERATIONS_BETWEEN_PRUNINGS = 4


class SplitMergeTrainer(ABC):
    """Trains `rules` and `lexicon` a cycle at a time. `word_prior` smooths word counts when merges are chosen."""

    def __init__(
        self, treebank: FlatTreebank, word_classes: WordClasses, word_prior: float, threads: CoreShare
    ) -> None:
        self.e_step, self._word_prior = EStep(treebank, word_classes, threads), word_prior
        unsplit = np.ones(len(treebank.labels), np.int64)
        counts = np.bincount(treebank.rule[treebank.rule >= 0]).astype(float).reshape(-1, 1, 1, 1)
        self.rules = Rules.from_dense(treebank.rules, unsplit, counts)
        self.lexicon = Lexicon(LexiconLayout(word_classes, unsplit), word_classes.tokens.astype(float))
        self.rule_smoothing: Array | None = None
        self.word_smoothing: Array | None = None

    def run_cycle(self, iterations: Sequence[int], report: Callable[[int, int], None]) -> None:
        """Split, merge and smooth, calling `report(stage, iteration)` before each iteration of EM."""
        for stage, begin in enumerate([self.split, self.merge, self.start_smoothing]):
            begin()
            # The stock trainer keeps the grammar from before its last iteration.
            for iteration in range(iterations[stage] - 1):
                report(stage, iteration)
                self.iterate(prune=iteration % _ITERATIONS_BETWEEN_PRUNINGS == 0)

    def iterate(self, *, prune: bool = False) -> None:
        """Run one iteration of EM. With `prune`, also drop the rule rows that have no weight left."""
        emissions = self.lexicon.emissions(self.word_smoothing)
        rule_counts, self.lexicon = self.e_step.expected_counts(self.rules, self.lexicon, emissions)
        self.rules = self.rules.reestimated(rule_counts, self.rule_smoothing)
        if prune:
            self.rules = self.rules.pruned()

    def split(self) -> None:
        """Split each substate in two, and stop smoothing."""
        self.rules = self.split_rules()
        self.lexicon = self.lexicon.split(self.rules.substates)
        self.rule_smoothing = self.word_smoothing = None

    def merge(self) -> None:
        """Undo the splits that gain the least likelihood."""
        emissions = self.lexicon.emissions(None, self._word_prior)
        self.rules, absorbed = self.merge_rules(*self.e_step.merge_losses(self.rules, self.lexicon, emissions))
        merged = self.lexicon.merged(self.rules.substates, absorbed)
        _, self.lexicon = self.e_step.expected_counts(self.rules, merged, merged.emissions(None))

    @abstractmethod
    def split_rules(self) -> Rules:
        """Return the rules with each substate split in two."""

    @abstractmethod
    def merge_rules(self, shares: Array, losses: Array) -> tuple[Rules, Array]:
        """Return the rules with the cheapest merges made, and which old substates joined the one before them."""

    @abstractmethod
    def start_smoothing(self) -> None:
        """Set `rule_smoothing` and `word_smoothing`, which have a row of weights for every substate."""
