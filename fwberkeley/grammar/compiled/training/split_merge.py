"""The fast trainer's cycles of splitting, merging and smoothing (Petrov et al. 2006), with EM after each of the three.

The schedule and the amounts of smoothing are the stock trainer's, and the random numbers are our own.
"""

from collections.abc import Callable

import numpy as np
from safetensors.numpy import load, save

from fwberkeley.grammar.compiled.training.em import EStep
from fwberkeley.grammar.compiled.training.lexicon import Lexicon, LexiconLayout, WordClasses
from fwberkeley.grammar.compiled.training.rules import Entries, Rules
from fwberkeley.grammar.compiled.training.substates import Substates
from fwberkeley.grammar.compiled.training.treebank import NO_CHILD, FlatTreebank
from fwberkeley.grammar.options import StockSettings
from fwberkeley.grammar.tables import Array
from fwberkeley.workers.threads import CoreShare

RULE_SMOOTHING, WORD_SMOOTHING = 0.01, 0.1
# Under `-sep`, the stock trainer merges this many times as large a share of tags' splits as of phrases'.
_TAGS_APART_FACTOR = 1.5
_SPLIT_NOISE = 0.01


class SplitMergeTrainer:
    """Trains `rules` and `lexicon` a cycle at a time, starting from the treebank's own counts."""

    def __init__(self, treebank: FlatTreebank, settings: StockSettings, threads: CoreShare) -> None:
        self.settings, self.classes = settings, WordClasses(treebank, settings.rare_limit)
        self.e_step = EStep(treebank, self.classes, threads)
        substates, counts = Substates.unsplit(len(treebank.labels)), np.bincount(treebank.rule - NO_CHILD)[1:]
        zeros = np.zeros(len(counts), np.int64)
        entries = Entries(np.arange(len(counts)), zeros, zeros, zeros, counts)
        self.rules = Rules.from_entries(treebank.rules, substates, entries).normalised()
        self.lexicon = Lexicon.unsplit(self.classes, substates)
        self.rule_smoothing: Array | None = None
        self.word_smoothing: Array | None = None

    def run_cycle(self, report: Callable[[int, int], None]) -> None:
        """Split, merge and smooth, calling `report(stage, iteration)` before each iteration of EM."""
        for stage, begin in enumerate([self.split, self.merge, self.start_smoothing]):
            begin()
            # The stock trainer keeps the grammar from before its last iteration.
            for iteration in range(self.settings.iterations[stage] - 1):
                report(stage, iteration)
                self.iterate()

    def iterate(self) -> None:
        """Run one iteration of EM."""
        emissions = self.lexicon.emissions(self.word_smoothing)
        counts, self.lexicon = self.e_step.expected_counts(self.rules, self.lexicon, emissions)
        self.rules = counts.pruned().normalised(self.rule_smoothing)

    def split(self) -> None:
        """Split each substate in two, and stop smoothing. The noise depends only on the seed and the cycle."""
        random = np.random.default_rng([self.settings.seed % 2**32, len(self.rules.substates.ancestors)])
        self.rules = self.rules.split(_SPLIT_NOISE, random)
        self.lexicon = self.lexicon.split(self.rules.substates)
        self.rule_smoothing = self.word_smoothing = None

    def merge(self) -> None:
        """Undo the splits that gain the least likelihood."""
        emissions = self.lexicon.emissions(None, self.settings.rare_word_prior)
        shares, losses = self.e_step.merge_losses(self.rules, self.lexicon, emissions)
        substates, numbers = self.rules.substates.merged(self.cheapest_merges(losses))
        self.rules, merged = self.rules.merged(substates, numbers, shares), self.lexicon.merged(substates, numbers)
        _, self.lexicon = self.e_step.expected_counts(self.rules, merged, merged.emissions(None))

    def cheapest_merges(self, losses: Array) -> Array:
        """Return for each substate whether it is to join the one before it, given the losses by slot."""
        substates, settings = self.rules.substates, self.settings
        seconds = np.flatnonzero(substates.ancestors[-1] % 2)
        seconds = seconds[np.argsort(losses[substates.slots[seconds - 1]], kind="stable")]
        is_phrase = np.isin(substates.label_of[seconds], self.rules.labels[:, 0])
        pools = [(seconds[is_phrase], 1.0), (seconds[~is_phrase], _TAGS_APART_FACTOR)]
        is_absorbed = np.zeros(len(substates.slots), bool)
        for pool, factor in pools if settings.merges_tags_apart else [(seconds, 1.0)]:
            is_absorbed[pool[: int(len(pool) * settings.merged_share * factor) + 1]] = True
        return is_absorbed

    def start_smoothing(self) -> None:
        self.rule_smoothing, self.word_smoothing = map(self.rules.substates.smoothing, (RULE_SMOOTHING, WORD_SMOOTHING))

    def checkpoint(self) -> bytes:
        """Return all that the next cycle needs, beside the treebank and the settings."""
        rules, substates = self.rules, self.rules.substates
        arrays = {"table": rules.table, "pairs": rules.pairs, "weights": rules.weights, "words": self.lexicon.counts}
        return save(arrays | {"sizes": substates.sizes, "ancestors": np.ascontiguousarray(substates.ancestors)})

    def restore(self, checkpoint: bytes) -> None:
        arrays = load(checkpoint)
        substates = Substates(arrays.pop("sizes"), arrays.pop("ancestors"))
        self.lexicon = Lexicon(LexiconLayout(self.classes, substates), arrays.pop("words"))
        self.rules = Rules(self.rules.labels, substates, **arrays)
