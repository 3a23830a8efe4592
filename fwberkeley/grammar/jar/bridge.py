"""Hand the steps that are not hot to the jar: splitting, merging, smoothing weights, and the saved objects."""

from itertools import pairwise

import jpype
import numpy as np

from fwberkeley.grammar.compiled.indexing import starts_of
from fwberkeley.grammar.compiled.training.lexicon import Lexicon, LexiconLayout, WordClasses
from fwberkeley.grammar.compiled.training.rules import SMALLEST_WEIGHT, Rules
from fwberkeley.grammar.compiled.training.treebank import NO_CHILD, FlatTreebank
from fwberkeley.grammar.jar.flags import StockFlags
from fwberkeley.grammar.jar.grammar_file import rectangular_scores
from fwberkeley.grammar.jar.jvm import Classes, JavaObject, field
from fwberkeley.grammar.tables import Array

# The stock trainer's fixed amounts of smoothing.
RULE_SMOOTHING, WORD_SMOOTHING = 0.01, 0.1


class Bridge:
    def __init__(self, classes: Classes, flags: StockFlags, treebank: FlatTreebank) -> None:
        self.classes, self._values, self._treebank = classes, flags.values, treebank
        numberer = classes["util.Numberer"].getGlobalNumberer("tags")
        for label in treebank.labels:
            numberer.number(label)
        self._words = [jpype.JString(word) for word in treebank.words]
        self._no_smoothing = classes["PCFGLA.smoothing.NoSmoothing"]()
        self._empty_lexicon = self._new_lexicon(np.ones(1), self._no_smoothing)

    def signature(self, word: str, is_first: bool) -> str:
        """Whether a capitalised first word is also known in lower case goes into its class."""
        if is_first and (lowered := word.lower()) != word and lowered in self._treebank.words:
            self._empty_lexicon.getWordCounter().setCount(lowered, 1.0)
        return str(self._empty_lexicon.getSignature(word, 0 if is_first else 1))

    def smoother(self, amount: float, grammar: JavaObject) -> tuple[JavaObject, Array]:
        """The jar's smoother, and its weights with a row for each substate of each label."""
        smoother = self.classes["PCFGLA.smoothing.SmoothAcrossParentBits"](amount, grammar.splitTrees)
        blocks = [np.array(block) for block in field(smoother, "diffWeights").get(smoother)]
        width = max(map(len, blocks))
        return smoother, np.concatenate([np.pad(block, [(0, 0), (0, width - len(block))]) for block in blocks])

    def to_grammar(self, rules: Rules, ancestor: JavaObject | None, noise: float = 0.0) -> JavaObject:
        """`ancestor` gives the history of splits. Rules go in as an EM step of the jar's would meet them, so the
        grammar's hash maps, and with them the random numbers of the next split, are the stock trainer's."""
        substates = jpype.JArray(jpype.JShort)(rules.substates.tolist())
        grammar = self.classes["Grammar"](substates, True, self._no_smoothing, ancestor, SMALLEST_WEIGHT)
        unary, binary = (field(grammar, name).get(grammar) for name in ("unaryRuleCounter", "binaryRuleCounter"))
        unary_rule, binary_rule = self.classes["UnaryRule"], self.classes["BinaryRule"]
        for (parent, left, right), tensor in zip(rules.labels.tolist(), rules.dense()):
            if right == NO_CHILD:
                unary.setCount(unary_rule(parent, left), jpype.JArray.of(tensor[:, 0]))
            else:
                binary.setCount(binary_rule(parent, left, right), jpype.JArray.of(tensor))
        grammar.optimize(noise)
        return grammar

    def from_grammar(self, grammar: JavaObject) -> Rules:
        def tensor(parent: int, left: int, right: int) -> Array:
            if right == NO_CHILD:
                return rectangular_scores(self.classes, grammar, grammar.getUnaryRule(parent, left))[:, None]
            return rectangular_scores(self.classes, grammar, grammar.getBinaryRule(parent, left, right))

        labels = self._treebank.rules
        substates = np.array(grammar.numSubStates, np.int64)
        return Rules.from_dense(labels, substates, (tensor(*rule) for rule in labels.tolist()))

    def split(self, grammar: JavaObject) -> JavaObject:
        return grammar.splitAllStates(self._values.randomization, None, False, 0)

    def merge(self, grammar: JavaObject, shares: Array, losses: Array) -> tuple[JavaObject, Array]:
        """The merged grammar, and a mark on each old substate that joined the one before it."""
        substates = np.array(grammar.numSubStates, np.int64)
        first = starts_of(substates)
        losses = np.where(losses == 0, 1e-300, losses)  # the jar takes a loss of exactly zero for "never merge"
        weights = [shares[start:end] for start, end in pairwise(first)]
        deltas = [np.diag(losses[start : end - 1], 1) for start, end in pairwise(first)]
        chosen = self.classes["GrammarMerger"].determineMergePairs(
            jpype.JArray(jpype.JDouble, 3)([jpype.JArray.of(each) for each in deltas]),
            self._values.separateMergingThreshold,
            self._values.mergingPercentage,
            grammar,
        )
        merged = grammar.mergeStates(chosen, _ragged(weights))
        return merged, np.concatenate([np.array(each).any(0) for each in chosen])

    def to_lexicon(self, lexicon: Lexicon, smoother: JavaObject | None) -> JavaObject:
        layout = lexicon.layout
        result = self._new_lexicon(layout.substates, smoother or self._no_smoothing)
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
        """Each word's count in each substate. Rare words all share one distribution."""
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

    def parser_data(self, grammar: JavaObject, lexicon: JavaObject) -> JavaObject:
        values, numberers = self._values, self.classes["util.Numberer"].getNumberers()
        annotation = values.verticalMarkovization, values.horizontalMarkovization, values.binarization
        return self.classes["ParserData"](lexicon, grammar, None, numberers, grammar.numSubStates, *annotation)

    def _new_lexicon(self, substates: Array, smoother: JavaObject) -> JavaObject:
        kind = self.classes["SophisticatedLexicon"]
        priors = [self._values.smoothingParameter1, self._values.smoothingParameter2]
        sizes = jpype.JArray(jpype.JShort)(substates.astype(int).tolist())
        return kind(sizes, kind.DEFAULT_SMOOTHING_CUTOFF, priors, smoother, SMALLEST_WEIGHT)


def _signatures_of_tag(tag: int, layout: LexiconLayout, by_class: list[Array]) -> JavaObject:
    """The counts of each class of unknown words. One that only frequent words have gets zeros."""
    classes, doubles = layout.classes, jpype.JArray(jpype.JDouble)
    signatures = jpype.JClass("java.util.HashMap")()
    for signature in classes.tag_signatures[classes.tag_signatures[:, 0] == tag, 1]:
        signatures.put(str(classes.signatures[signature]), doubles(int(layout.substates[tag])))
    for each in np.flatnonzero((classes.tag == tag) & classes.is_rare):
        signatures.put(str(classes.signatures[classes.signature[each]]), doubles(by_class[each]))
    return signatures


def _ragged(rows: list[Array]) -> JavaObject:
    return jpype.JArray(jpype.JDouble, 2)([jpype.JArray.of(row) for row in rows])
