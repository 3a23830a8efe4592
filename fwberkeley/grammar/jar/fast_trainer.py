"""The split, merge and smooth cycles.

The schedule and the random numbers are the stock trainer's. The two part ways at a merge that rounding decides.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import jpype
import numpy as np
from safetensors.numpy import load, save

from fwberkeley.grammar.compiled.training.em import Estimator
from fwberkeley.grammar.compiled.training.lexicon import Lexicon, LexiconLayout, WordClasses
from fwberkeley.grammar.compiled.training.rules import Rules
from fwberkeley.grammar.compiled.training.treebank import flatten, load_numba
from fwberkeley.grammar.jar.bridge import RULE_SMOOTHING, WORD_SMOOTHING, Bridge
from fwberkeley.grammar.jar.checkpoints import Checkpoints
from fwberkeley.grammar.jar.corpus import binarised_trees
from fwberkeley.grammar.jar.flags import StockFlags
from fwberkeley.grammar.jar.grammar_file import save_grammar
from fwberkeley.grammar.jar.jvm import Classes
from fwberkeley.grammar.jar.resuming import share_numbers
from fwberkeley.grammar.jar.run import Run
from fwberkeley.grammar.tables import Array
from fwberkeley.writing.files import write_bytes

_ITERATIONS_BETWEEN_PRUNINGS = 4


def train_fast(run: Run) -> None:
    """Announce each cycle once its checkpoint is on disk."""
    with closing(Training(run.classes, run.trees, run.flags, run.threads)) as training:
        if run.done:
            training.restore(run.checkpoints, run.done)
        for cycle in range(run.done + 1, run.flags.cycles + 1):
            for stage, begin in enumerate([training.split, training.merge, training.smooth]):
                begin()
                # The stock trainer keeps the grammar from before its last step.
                for iteration in range(run.flags.iterations[stage] - 1):
                    run.reached(cycle, stage, iteration)
                    training.step(prune=iteration % _ITERATIONS_BETWEEN_PRUNINGS == 0)
            training.save(run.checkpoints, cycle)
            run.background.announce(cycle)


class Training:
    """`rules` and `lexicon` are the current model. `grammar` is the jar's copy from the latest split, merge or save."""

    def __init__(self, classes: Classes, trees: Path, flags: StockFlags, threads: int) -> None:
        with ThreadPoolExecutor(1) as meanwhile:
            meanwhile.submit(load_numba)
            binarised = binarised_trees(classes, trees, flags)
        treebank = flatten(map(str, binarised))
        self.bridge = Bridge(classes, flags, treebank)
        self._values = flags.values
        word_classes = WordClasses(treebank, self._values.rare, self.bridge.signature)
        self.estimator = Estimator(treebank, word_classes, threads)
        self._trainer = classes["GrammarTrainer"]
        self._trainer.RANDOM = random = jpype.JClass("java.util.Random")(self._values.randSeed)
        # The stock trainer spends two numbers a word on noise that its first EM step wipes out.
        random.doubles(2 * len(treebank.leaves)).sum()
        counts = np.bincount(treebank.rule[treebank.rule >= 0]).astype(float).reshape(-1, 1, 1, 1)
        self.rules = Rules.from_dense(treebank.rules, np.ones(len(treebank.labels), np.int64), counts)
        self.lexicon = Lexicon.unsplit(word_classes, len(treebank.labels))
        self.grammar = self.bridge.to_grammar(self.rules, None, self._values.randomization)
        self.rule_mixing: Array | None = None
        self.word_mixing: Array | None = None

    def close(self) -> None:
        self.estimator.close()

    def step(self, *, prune: bool = False) -> None:
        expected = self.estimator.expect(self.rules, self.lexicon, self.lexicon.emissions(self.word_mixing))
        self.rules = self.rules.reestimated(expected.rule_counts, self.rule_mixing)
        self.lexicon = expected.lexicon
        if prune:
            self.rules = self.rules.pruned()

    def split(self) -> None:
        self.grammar = self.bridge.split(self.grammar)
        self.rules = self.bridge.from_grammar(self.grammar)
        self.lexicon = self.lexicon.split(self.rules.substates)
        self.rule_mixing = self.word_mixing = None

    def merge(self) -> None:
        emissions = self.lexicon.emissions(None, self._values.smoothingParameter2)
        shares, losses = self.estimator.merge_evidence(self.rules, self.lexicon, emissions)
        self.grammar, absorbed = self.bridge.merge(self.bridge.to_grammar(self.rules, self.grammar), shares, losses)
        self.rules = self.bridge.from_grammar(self.grammar)
        merged = self.lexicon.merged(self.rules.substates, absorbed)
        self.lexicon = self.estimator.expect(self.rules, merged, merged.emissions(None)).lexicon

    def smooth(self) -> None:
        self.rule_smoother, self.rule_mixing = self.bridge.smoother(RULE_SMOOTHING, self.grammar)
        self.word_smoother, self.word_mixing = self.bridge.smoother(WORD_SMOOTHING, self.grammar)

    def save(self, checkpoints: Checkpoints, cycle: int) -> None:
        self.grammar = self.bridge.to_grammar(self.rules, self.grammar)
        self.grammar.setSmoother(self.rule_smoother)
        checkpoints.save_random(cycle, self._trainer.RANDOM)
        arrays = {name: getattr(self.rules, name) for name in ("substates", "rows", "pairs", "weights")}
        write_bytes(checkpoints.extra(cycle, ".safetensors"), save(arrays | {"words": self.lexicon.counts}))
        lexicon = self.bridge.to_lexicon(self.lexicon, self.word_smoother)
        save_grammar(self.bridge.parser_data(self.grammar, lexicon), checkpoints.grammar(cycle))

    def restore(self, checkpoints: Checkpoints, cycle: int) -> None:
        arrays = load(checkpoints.extra(cycle, ".safetensors").read_bytes())
        self.lexicon = Lexicon(LexiconLayout(self.lexicon.layout.classes, arrays["substates"]), arrays.pop("words"))
        self.rules = Rules(self.rules.labels, **arrays)
        saved = checkpoints.load(self.bridge.classes, cycle).getGrammar()
        share_numbers(saved)
        self.grammar = self.bridge.to_grammar(self.rules, saved)
        self._trainer.RANDOM = checkpoints.load_random(cycle)
