"""The fast trainer's cycles of splitting, merging and smoothing, with EM after each of the three.

The schedule and the random numbers are the stock trainer's. The grammars differ only once rounding decides a merge.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from fwberkeley.grammar.compiled.training.em import EStep
from fwberkeley.grammar.compiled.training.lexicon import Lexicon, WordClasses
from fwberkeley.grammar.compiled.training.rules import Rules
from fwberkeley.grammar.compiled.training.treebank import FlatTreebank
from fwberkeley.grammar.tables import Array

_ITERATIONS_BETWEEN_PRUNINGS = 4


class GrammarEditor(Protocol):
    """The steps of training other than EM. An editor remembers which substates were split from which."""

    def start(self, counts: Rules) -> None:
        """Make the grammar without substates from the treebank's rule counts."""

    def split(self) -> Rules:
        """Split each substate of the grammar last started, saved or restored in two, and return the new rules."""

    def merge(self, rules: Rules, shares: Array, losses: Array) -> tuple[Rules, Array]:
        """Undo the splits that gain least. Return the new rules, and which old substates joined the one before."""

    def start_smoothing(self) -> tuple[Array, Array]:
        """Return the smoothing matrices for rules and for words, each with a row for every substate."""

    def save(self, cycle: int, rules: Rules, lexicon: Lexicon) -> None:
        """Write the checkpoint of a finished cycle."""

    def restore(self, cycle: int, classes: WordClasses) -> tuple[Rules, Lexicon]:
        """Return the rules and lexicon that were saved after this cycle, and go on from them."""


class SplitMergeTrainer:
    """Trains `rules` and `lexicon` a cycle at a time. `word_prior` smooths word counts when merges are chosen."""

    def __init__(
        self, treebank: FlatTreebank, classes: WordClasses, editor: GrammarEditor, word_prior: float, threads: int
    ) -> None:
        self._editor, self._word_prior = editor, word_prior
        self.e_step = EStep(treebank, classes, threads)
        counts = np.bincount(treebank.rule[treebank.rule >= 0]).astype(float).reshape(-1, 1, 1, 1)
        self.rules = Rules.from_dense(treebank.rules, np.ones(len(treebank.labels), np.int64), counts)
        self.lexicon = Lexicon.unsplit(classes, len(treebank.labels))
        self.rule_smoothing: Array | None = None
        self.word_smoothing: Array | None = None
        editor.start(self.rules)

    def restore(self, cycle: int) -> None:
        """Go on from the checkpoint of this cycle."""
        self.rules, self.lexicon = self._editor.restore(cycle, self.lexicon.layout.classes)

    def run_cycle(self, cycle: int, iterations: tuple[int, int, int], report: Callable[[int, int, int], None]) -> None:
        """Split, merge, smooth and save, calling `report(cycle, stage, iteration)` before each iteration of EM."""
        for stage, begin in enumerate([self.split, self.merge, self.start_smoothing]):
            begin()
            # The stock trainer keeps the grammar from before its last iteration.
            for iteration in range(iterations[stage] - 1):
                report(cycle, stage, iteration)
                self.iterate(prune=iteration % _ITERATIONS_BETWEEN_PRUNINGS == 0)
        self._editor.save(cycle, self.rules, self.lexicon)

    def iterate(self, *, prune: bool = False) -> None:
        """Run one iteration of EM. With `prune`, also drop the rule rows that have no weight left."""
        emissions = self.lexicon.emissions(self.word_smoothing)
        rule_counts, self.lexicon = self.e_step.expected_counts(self.rules, self.lexicon, emissions)
        self.rules = self.rules.reestimated(rule_counts, self.rule_smoothing)
        if prune:
            self.rules = self.rules.pruned()

    def split(self) -> None:
        self.rules = self._editor.split()
        self.lexicon = self.lexicon.split(self.rules.substates)
        self.rule_smoothing = self.word_smoothing = None

    def merge(self) -> None:
        emissions = self.lexicon.emissions(None, self._word_prior)
        shares, losses = self.e_step.merge_losses(self.rules, self.lexicon, emissions)
        self.rules, absorbed = self._editor.merge(self.rules, shares, losses)
        merged = self.lexicon.merged(self.rules.substates, absorbed)
        _, self.lexicon = self.e_step.expected_counts(self.rules, merged, merged.emissions(None))

    def start_smoothing(self) -> None:
        self.rule_smoothing, self.word_smoothing = self._editor.start_smoothing()
