"""The jar's part in fast training: it binarises the trees, and splits, merges and saves the grammar."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

import jpype
import numpy as np
from safetensors.numpy import load, save

from fwberkeley.grammar.compiled.indexing import starts_of
from fwberkeley.grammar.compiled.training.lexicon import Lexicon, LexiconLayout, WordClasses
from fwberkeley.grammar.compiled.training.rules import SMALLEST_WEIGHT, Rules
from fwberkeley.grammar.compiled.training.split_merge import SplitMergeTrainer
from fwberkeley.grammar.compiled.training.treebank import NO_CHILD, flatten, load_numba
from fwberkeley.grammar.jar.flags import binarised_trees
from fwberkeley.grammar.jar.grammar_file import rectangular_scores, save_grammar, share_numbers
from fwberkeley.grammar.jar.jvm import JavaObject, field_value
from fwberkeley.grammar.jar.lexicon_builder import LexiconBuilder, ragged
from fwberkeley.grammar.jar.training_run import TrainingRun
from fwberkeley.grammar.tables import Array
from fwberkeley.writing.files import write_bytes

# The stock trainer's fixed amounts of smoothing.
_RULE_SMOOTHING, _WORD_SMOOTHING = 0.01, 0.1


def train_fast(run: TrainingRun) -> None:
    """Train with the fast engine, and announce each cycle once its checkpoint is on disk."""
    trainer = FastTrainer(run)
    if run.done:
        trainer.restore(run.done)
    for cycle in range(run.done + 1, run.flags.cycles + 1):
        trainer.run_cycle(run.flags.iterations, partial(run.reached, cycle))
        trainer.save(cycle)
        run.announce(cycle)


class FastTrainer(SplitMergeTrainer):
    """Has the jar do the steps between EM. `grammar` is its latest copy of the rules, with the history of splits."""

    def __init__(self, run: TrainingRun) -> None:
        self._classes, self._values, self._checkpoints = run.classes, run.flags.values, run.checkpoints
        with ThreadPoolExecutor(1) as meanwhile:
            meanwhile.submit(load_numba)
            binarised = binarised_trees(run.classes, run.trees, run.flags)
        treebank = flatten(map(str, binarised))
        numberer = run.classes["util.Numberer"].getGlobalNumberer("tags")
        for label in treebank.labels:
            numberer.number(label)
        self.lexicon_builder = LexiconBuilder(run.classes, self._values, treebank)
        word_classes = WordClasses(treebank, self._values.rare, self.lexicon_builder.signature)
        super().__init__(treebank, word_classes, self._values.smoothingParameter2, run.threads)
        self.rule_smoother = self.word_smoother = self._no_smoothing = run.classes["PCFGLA.smoothing.NoSmoothing"]()

        run.classes["GrammarTrainer"].RANDOM = random = jpype.JClass("java.util.Random")(self._values.randSeed)
        # The stock trainer spends two numbers a word on noise that its first EM step wipes out.
        random.doubles(2 * len(treebank.leaves)).sum()
        self.grammar: JavaObject = None
        self.copy_rules_to_java(self._values.randomization)

    def split_rules(self) -> Rules:
        self.grammar = self.grammar.splitAllStates(self._values.randomization, None, False, 0)
        return self.rules_of(self.grammar)

    def merge_rules(self, shares: Array, losses: Array) -> tuple[Rules, Array]:
        self.copy_rules_to_java()
        bounds = list(pairwise(starts_of(self.rules.substates)))
        losses = np.where(losses == 0, 1e-300, losses)  # the jar takes a loss of exactly zero for "never merge"
        deltas = [jpype.JArray.of(np.diag(losses[start : end - 1], 1)) for start, end in bounds]
        settings = self._values.separateMergingThreshold, self._values.mergingPercentage
        merger = self._classes["GrammarMerger"]
        chosen = merger.determineMergePairs(jpype.JArray(jpype.JDouble, 3)(deltas), *settings, self.grammar)
        self.grammar = self.grammar.mergeStates(chosen, ragged([shares[start:end] for start, end in bounds]))
        return self.rules_of(self.grammar), np.concatenate([np.array(each).any(0) for each in chosen])

    def start_smoothing(self) -> None:
        smoother = self._classes["PCFGLA.smoothing.SmoothAcrossParentBits"]
        self.rule_smoother = smoother(_RULE_SMOOTHING, self.grammar.splitTrees)
        self.word_smoother = smoother(_WORD_SMOOTHING, self.grammar.splitTrees)
        self.rule_smoothing, self.word_smoothing = map(_smoothing_matrix, (self.rule_smoother, self.word_smoother))

    def save(self, cycle: int) -> None:
        """Write the checkpoint of a finished cycle."""
        self.copy_rules_to_java()
        self.grammar.setSmoother(self.rule_smoother)
        self._checkpoints.save_random(cycle)
        arrays = {name: getattr(self.rules, name) for name in ("substates", "rows", "pairs", "weights")}
        write_bytes(self._checkpoints.extra(cycle, ".safetensors"), save(arrays | {"words": self.lexicon.counts}))
        values, numberers = self._values, self._classes["util.Numberer"].getNumberers()
        annotation = values.verticalMarkovization, values.horizontalMarkovization, values.binarization
        lexicon = self.lexicon_builder.build(self.lexicon, self.word_smoother)
        parts = lexicon, self.grammar, None, numberers, self.grammar.numSubStates
        save_grammar(self._classes["ParserData"](*parts, *annotation), self._checkpoints.grammar(cycle))

    def restore(self, cycle: int) -> None:
        """Go on from the checkpoint of this cycle."""
        arrays = load(self._checkpoints.extra(cycle, ".safetensors").read_bytes())
        self.lexicon = Lexicon(LexiconLayout(self.lexicon.layout.classes, arrays["substates"]), arrays.pop("words"))
        self.rules = Rules(self.rules.labels, **arrays)
        self.grammar = self._checkpoints.load(cycle).getGrammar()
        share_numbers(self.grammar)
        self.copy_rules_to_java()
        self._checkpoints.restore_random(cycle)

    def copy_rules_to_java(self, noise: float = 0.0) -> None:
        """Replace `grammar` by a Java grammar with our rules and the same history of splits.

        Rules go in as the jar's own EM would meet them. So the grammar's hash maps, and with them the random numbers of
        the next split, are the stock trainer's.
        """
        substates = jpype.JArray(jpype.JShort)(self.rules.substates.tolist())
        grammar = self._classes["Grammar"](substates, True, self._no_smoothing, self.grammar, SMALLEST_WEIGHT)
        unary, binary = (field_value(grammar, name) for name in ("unaryRuleCounter", "binaryRuleCounter"))
        unary_rule, binary_rule = self._classes["UnaryRule"], self._classes["BinaryRule"]
        for (parent, left, right), tensor in zip(self.rules.labels.tolist(), self.rules.dense()):
            if right == NO_CHILD:
                unary.setCount(unary_rule(parent, left), jpype.JArray.of(tensor[:, 0]))
            else:
                binary.setCount(binary_rule(parent, left, right), jpype.JArray.of(tensor))
        grammar.optimize(noise)
        self.grammar = grammar

    def rules_of(self, grammar: JavaObject) -> Rules:
        """Copy a Java grammar's rules into arrays."""

        def tensor(parent: int, left: int, right: int) -> Array:
            if right == NO_CHILD:
                return rectangular_scores(self._classes, grammar, grammar.getUnaryRule(parent, left))[:, None]
            return rectangular_scores(self._classes, grammar, grammar.getBinaryRule(parent, left, right))

        labels = self.rules.labels
        substates = np.array(grammar.numSubStates, np.int64)
        return Rules.from_dense(labels, substates, (tensor(*rule) for rule in labels.tolist()))


def _smoothing_matrix(smoother: JavaObject) -> Array:
    """Return the weights of a Java smoother, with a row for each substate of each label."""
    blocks = [np.array(block) for block in field_value(smoother, "diffWeights")]
    width = max(map(len, blocks))
    return np.concatenate([np.pad(block, [(0, 0), (0, width - len(block))]) for block in blocks])
