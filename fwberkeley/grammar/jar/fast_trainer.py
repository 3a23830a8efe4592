"""Run the fast trainer with the jar's help: the jar binarises the trees, and splits, merges and saves the grammar."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import jpype
import numpy as np
from safetensors.numpy import load, save

from fwberkeley.grammar.compiled.indexing import starts_of
from fwberkeley.grammar.compiled.training.lexicon import Lexicon, LexiconLayout, WordClasses
from fwberkeley.grammar.compiled.training.rules import SMALLEST_WEIGHT, Rules
from fwberkeley.grammar.compiled.training.split_merge import SplitMergeTrainer
from fwberkeley.grammar.compiled.training.treebank import NO_CHILD, FlatTreebank, flatten, load_numba
from fwberkeley.grammar.jar.flags import StockFlags, binarised_trees
from fwberkeley.grammar.jar.grammar_file import rectangular_scores, save_grammar, share_numbers
from fwberkeley.grammar.jar.jvm import Classes, JavaObject, field
from fwberkeley.grammar.jar.training_run import Checkpoints, TrainingRun
from fwberkeley.grammar.tables import Array
from fwberkeley.writing.files import write_bytes

# The stock trainer's fixed amounts of smoothing.
_RULE_SMOOTHING, _WORD_SMOOTHING = 0.01, 0.1


def train_fast(run: TrainingRun) -> None:
    """Train with the fast engine, and announce each cycle once its checkpoint is on disk."""
    trainer, _ = prepare_trainer(run.classes, run.trees, run.flags, run.checkpoints, run.threads)
    if run.done:
        trainer.restore(run.done)
    for cycle in range(run.done + 1, run.flags.cycles + 1):
        trainer.run_cycle(cycle, run.flags.iterations, run.reached)
        run.thread.announce(cycle)


def prepare_trainer(
    classes: Classes, trees: Path, flags: StockFlags, checkpoints: Checkpoints, threads: int
) -> tuple[SplitMergeTrainer, "JarEditor"]:
    """Have the jar binarise the trees, and return a trainer for them with the editor that it calls."""
    with ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(load_numba)
        binarised = binarised_trees(classes, trees, flags)
    treebank = flatten(map(str, binarised))
    editor = JarEditor(classes, flags, treebank, checkpoints)
    word_classes = WordClasses(treebank, flags.values.rare, editor.signature)
    return SplitMergeTrainer(treebank, word_classes, editor, flags.values.smoothingParameter2, threads), editor


class JarEditor:
    """A `GrammarEditor` that has the jar split, merge, smooth and save. `grammar` is the jar's latest copy."""

    def __init__(self, classes: Classes, flags: StockFlags, treebank: FlatTreebank, checkpoints: Checkpoints) -> None:
        self._classes, self._values, self._treebank, self._checkpoints = classes, flags.values, treebank, checkpoints
        numberer = classes["util.Numberer"].getGlobalNumberer("tags")
        for label in treebank.labels:
            numberer.number(label)
        self._words = [jpype.JString(word) for word in treebank.words]
        self.rule_smoother = self.word_smoother = self._no_smoothing = classes["PCFGLA.smoothing.NoSmoothing"]()
        self._empty_lexicon = self._new_lexicon(np.ones(1))
        self.grammar: JavaObject = None

    def start(self, counts: Rules) -> None:
        self._classes["GrammarTrainer"].RANDOM = random = jpype.JClass("java.util.Random")(self._values.randSeed)
        # The stock trainer spends two numbers a word on noise that its first EM step wipes out.
        random.doubles(2 * len(self._treebank.leaves)).sum()
        self.take_rules(counts, self._values.randomization)

    def split(self) -> Rules:
        self.grammar = self.grammar.splitAllStates(self._values.randomization, None, False, 0)
        return self.rules_of(self.grammar)

    def merge(self, rules: Rules, shares: Array, losses: Array) -> tuple[Rules, Array]:
        self.take_rules(rules)
        bounds = list(pairwise(starts_of(rules.substates)))
        losses = np.where(losses == 0, 1e-300, losses)  # the jar takes a loss of exactly zero for "never merge"
        deltas = [jpype.JArray.of(np.diag(losses[start : end - 1], 1)) for start, end in bounds]
        chosen = self._classes["GrammarMerger"].determineMergePairs(
            jpype.JArray(jpype.JDouble, 3)(deltas),
            self._values.separateMergingThreshold,
            self._values.mergingPercentage,
            self.grammar,
        )
        self.grammar = self.grammar.mergeStates(chosen, _ragged([shares[start:end] for start, end in bounds]))
        return self.rules_of(self.grammar), np.concatenate([np.array(each).any(0) for each in chosen])

    def start_smoothing(self) -> tuple[Array, Array]:
        smoother = self._classes["PCFGLA.smoothing.SmoothAcrossParentBits"]
        self.rule_smoother = smoother(_RULE_SMOOTHING, self.grammar.splitTrees)
        self.word_smoother = smoother(_WORD_SMOOTHING, self.grammar.splitTrees)
        return _smoothing_matrix(self.rule_smoother), _smoothing_matrix(self.word_smoother)

    def save(self, cycle: int, rules: Rules, lexicon: Lexicon) -> None:
        self.take_rules(rules)
        self.grammar.setSmoother(self.rule_smoother)
        self._checkpoints.save_random(cycle, self._classes["GrammarTrainer"].RANDOM)
        arrays = {name: getattr(rules, name) for name in ("substates", "rows", "pairs", "weights")}
        write_bytes(self._checkpoints.extra(cycle, ".safetensors"), save(arrays | {"words": lexicon.counts}))
        values, numberers = self._values, self._classes["util.Numberer"].getNumberers()
        annotation = values.verticalMarkovization, values.horizontalMarkovization, values.binarization
        parts = self.to_lexicon(lexicon), self.grammar, None, numberers, self.grammar.numSubStates
        save_grammar(self._classes["ParserData"](*parts, *annotation), self._checkpoints.grammar(cycle))

    def restore(self, cycle: int, classes: WordClasses) -> tuple[Rules, Lexicon]:
        arrays = load(self._checkpoints.extra(cycle, ".safetensors").read_bytes())
        lexicon = Lexicon(LexiconLayout(classes, arrays["substates"]), arrays.pop("words"))
        rules = Rules(self._treebank.rules, **arrays)
        self.grammar = self._checkpoints.load(self._classes, cycle).getGrammar()
        share_numbers(self.grammar)
        self.take_rules(rules)
        self._classes["GrammarTrainer"].RANDOM = self._checkpoints.load_random(cycle)
        return rules, lexicon

    def signature(self, word: str, is_first: bool) -> str:
        """Return the jar's unknown-word class for a word. A first word's depends on its lower-case form being known."""
        if is_first and (lowered := word.lower()) != word and lowered in self._treebank.words:
            self._empty_lexicon.getWordCounter().setCount(lowered, 1.0)
        return str(self._empty_lexicon.getSignature(word, 0 if is_first else 1))

    def take_rules(self, rules: Rules, noise: float = 0.0) -> None:
        """Replace `grammar` by a Java grammar with these rules and the same history of splits.

        Rules go in as the jar's own EM would meet them. So the grammar's hash maps, and with them the random numbers of
        the next split, are the stock trainer's.
        """
        substates = jpype.JArray(jpype.JShort)(rules.substates.tolist())
        grammar = self._classes["Grammar"](substates, True, self._no_smoothing, self.grammar, SMALLEST_WEIGHT)
        unary, binary = (field(grammar, name).get(grammar) for name in ("unaryRuleCounter", "binaryRuleCounter"))
        unary_rule, binary_rule = self._classes["UnaryRule"], self._classes["BinaryRule"]
        for (parent, left, right), tensor in zip(rules.labels.tolist(), rules.dense()):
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

        labels = self._treebank.rules
        substates = np.array(grammar.numSubStates, np.int64)
        return Rules.from_dense(labels, substates, (tensor(*rule) for rule in labels.tolist()))

    def to_lexicon(self, lexicon: Lexicon) -> JavaObject:
        """Build the Java lexicon that has these counts."""
        layout = lexicon.layout
        result = self._new_lexicon(layout.substates)
        by_tag = np.split(lexicon.by_substate(), layout.first_substate[1:-1])
        rare_by_tag = np.split(lexicon.by_substate(rare_only=True), layout.first_substate[1:-1])
        by_class = np.split(lexicon.counts, layout.starts[1:-1])

        seen = field(result, "wordToTagCounters").get(result)
        unseen = field(result, "unseenWordToTagCounters").get(result)
        for tag in np.unique(layout.classes.tag).tolist():
            seen[tag] = self._words_of_tag(tag, layout.classes, by_class, rare_by_tag[tag])
            unseen[tag] = _signatures_of_tag(tag, layout, by_class)
        field(result, "tagCounter").set(result, _ragged(by_tag))
        field(result, "unseenTagCounter").set(result, _ragged(rare_by_tag))
        self._count_words(result, layout.classes)
        result.optimize()
        return result

    def _words_of_tag(self, tag: int, classes: WordClasses, by_class: list[Array], rare_counts: Array) -> JavaObject:
        """Return a Java map from each word of the tag to its counts by substate. Rare words share one distribution."""
        entries = np.flatnonzero(classes.entry_tag == tag)
        counts = np.array([by_class[each] for each in classes.entry_class[entries]])
        is_rare = classes.is_rare[classes.entry_class[entries]]
        if is_rare.any():
            counts[is_rare] = classes.entry_tokens[entries[is_rare], None] * (rare_counts / rare_counts.sum())
        words = jpype.JClass("java.util.HashMap")()
        for word, row in zip(classes.entry_word[entries].tolist(), jpype.JArray.of(counts)):
            words.put(self._words[word], row)
        return words

    def _count_words(self, lexicon: JavaObject, classes: WordClasses) -> None:
        counter = lexicon.getWordCounter()
        for word, count in zip(self._words, classes.word_counts.astype(float).tolist()):
            counter.setCount(word, count)
        rare_tokens = classes.tokens * classes.is_rare
        by_signature = np.bincount(classes.signature, rare_tokens, len(classes.signatures))
        for signature, count in zip(classes.signatures, by_signature):
            counter.incrementCount(str(signature), float(count))
        totals = {"totalTokens": classes.tokens, "totalWords": classes.tokens, "totalUnseenTokens": rare_tokens}
        for name, tokens in totals.items():
            field(lexicon, name).setDouble(lexicon, float(tokens.sum()))

    def _new_lexicon(self, substates: Array) -> JavaObject:
        kind = self._classes["SophisticatedLexicon"]
        priors = [self._values.smoothingParameter1, self._values.smoothingParameter2]
        sizes = jpype.JArray(jpype.JShort)(substates.astype(int).tolist())
        return kind(sizes, kind.DEFAULT_SMOOTHING_CUTOFF, priors, self.word_smoother, SMALLEST_WEIGHT)


def _signatures_of_tag(tag: int, layout: LexiconLayout, by_class: list[Array]) -> JavaObject:
    """Return a Java map from each signature of the tag to its rare words' counts by substate, which may all be zero."""
    classes, doubles = layout.classes, jpype.JArray(jpype.JDouble)
    signatures = jpype.JClass("java.util.HashMap")()
    for signature in classes.tag_signatures[classes.tag_signatures[:, 0] == tag, 1]:
        signatures.put(str(classes.signatures[signature]), doubles(int(layout.substates[tag])))
    for each in np.flatnonzero((classes.tag == tag) & classes.is_rare):
        signatures.put(str(classes.signatures[classes.signature[each]]), doubles(by_class[each]))
    return signatures


def _smoothing_matrix(smoother: JavaObject) -> Array:
    """Return the weights of a Java smoother, with a row for each substate of each label."""
    blocks = [np.array(block) for block in field(smoother, "diffWeights").get(smoother)]
    width = max(map(len, blocks))
    return np.concatenate([np.pad(block, [(0, 0), (0, width - len(block))]) for block in blocks])


def _ragged(rows: list[Array]) -> JavaObject:
    return jpype.JArray(jpype.JDouble, 2)([jpype.JArray.of(row) for row in rows])
