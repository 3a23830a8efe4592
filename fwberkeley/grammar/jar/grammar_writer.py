"""Turn the fast trainer's arrays into the jar's objects, and have the jar write them as a `.gr`."""

from itertools import pairwise

import jpype
import numpy as np

from fwberkeley.grammar.compiled.training.lexicon import Lexicon, WordClasses
from fwberkeley.grammar.compiled.training.rules import Rules
from fwberkeley.grammar.compiled.training.split_merge import RULE_SMOOTHING, WORD_SMOOTHING
from fwberkeley.grammar.compiled.training.treebank import NO_CHILD, FlatTreebank
from fwberkeley.grammar.jar.grammar_file import grammar_bytes
from fwberkeley.grammar.jar.jvm import (
    Classes,
    JavaObject,
    call_with_pairs,
    calling_java,
    field,
    field_value,
    java_array,
)
from fwberkeley.grammar.options import StockSettings
from fwberkeley.grammar.tables import Array
from fwberkeley.workers.threads import CoreShare

_FILTER = 1e-30  # the stock trainer's default


class GrammarWriter:
    """Builds the Java grammars and lexicons of one treebank. What they all share is made once, at the start."""

    def __init__(self, classes: Classes, treebank: FlatTreebank, word_classes: WordClasses) -> None:
        self.classes = classes
        with calling_java():
            numberer = classes["util.Numberer"].getGlobalNumberer("tags")
            for label in treebank.labels:
                numberer.number(label)
            self._words = jpype.JString("\n".join(treebank.words)).split("\n")
            self._word_counter = _word_counter(classes["util.Counter"](), word_classes, self._words)

    def grammar_file(self, rules: Rules, lexicon: Lexicon, settings: StockSettings, threads: CoreShare) -> bytes:
        """Return the `.gr` of a finished cycle."""
        classes = self.classes
        with calling_java():
            grammar, smoother = self.grammar(rules), classes["PCFGLA.smoothing.SmoothAcrossParentBits"]
            grammar.setSmoother(smoother(RULE_SMOOTHING, grammar.splitTrees))
            words = self.lexicon(lexicon, smoother(WORD_SMOOTHING, grammar.splitTrees), settings)
            binarisation = classes["Binarization"].valueOf("RIGHT" if settings.branches_left else "LEFT")
            parts = words, grammar, None, classes["util.Numberer"].getNumberers(), grammar.numSubStates
            data = classes["ParserData"](*parts, settings.vertical, settings.horizontal, binarisation)
            return grammar_bytes(data, threads)

    def grammar(self, rules: Rules, noise: float = 0.0) -> JavaObject:
        """Build the Java grammar with these rules and their history of splits. The jar adds `noise` to each weight."""
        classes, substates = self.classes, rules.substates
        grammar = classes["Grammar"](
            _shorts(substates.sizes), True, classes["PCFGLA.smoothing.NoSmoothing"](), None, _FILTER
        )
        trees = [self.split_tree(history) for history in substates.histories()]
        grammar.splitTrees = java_array(classes["syntax.Tree"], trees)
        unary, binary = (field_value(grammar, name) for name in ("unaryRuleCounter", "binaryRuleCounter"))
        unary_rule, binary_rule = classes["UnaryRule"], classes["BinaryRule"]
        for (parent, left, right), tensor in zip(rules.labels.tolist(), rules.dense()):
            if right == NO_CHILD:
                unary.setCount(unary_rule(parent, left), jpype.JArray.of(tensor[:, 0]))
            else:
                binary.setCount(binary_rule(parent, left, right), jpype.JArray.of(tensor))
        grammar.optimize(noise)
        return grammar

    def split_tree(self, history: Array) -> JavaObject:
        """Return a Java tree with a level for each row of a label's history, and a node for each substate in it."""
        tree, java_list = self.classes["syntax.Tree"], jpype.JClass("java.util.ArrayList")
        nodes = [root := tree(jpype.JShort(0), java_list())]
        for earlier, later in pairwise(history):
            parents, nodes = nodes, []
            for number, parent in dict(zip(later.tolist(), earlier.tolist())).items():
                nodes.append(tree(jpype.JShort(number), java_list()))
                parents[parent].getChildren().add(nodes[-1])
        return root

    def lexicon(self, lexicon: Lexicon, smoother: JavaObject, settings: StockSettings) -> JavaObject:
        """Build the Java lexicon that has these counts."""
        kind, classes, sizes = (
            self.classes["SophisticatedLexicon"],
            lexicon.layout.classes,
            lexicon.layout.substates.sizes,
        )
        priors = [settings.unknown_word_prior, settings.rare_word_prior]
        result = kind(_shorts(sizes), kind.DEFAULT_SMOOTHING_CUTOFF, priors, smoother, _FILTER)
        seen, unseen = (field_value(result, name) for name in ("wordToTagCounters", "unseenWordToTagCounters"))
        totals, rare_totals = (field_value(result, name) for name in ("tagCounter", "unseenTagCounter"))
        for tag, counts in lexicon.by_tag():
            own = np.flatnonzero(classes.tag == tag)
            counts = counts * (classes.tokens[own] / counts.sum(1, float))[:, None]  # undoes float32's rounding
            rare_counts = counts[classes.is_rare[own]].sum(0)
            totals[tag], rare_totals[tag] = jpype.JArray.of(counts.sum(0)), jpype.JArray.of(rare_counts)
            seen[tag] = _words_of_tag(classes, own, counts, rare_counts, self._words)
            unseen[tag] = _signatures_of_tag(classes, own, counts)
        field(result, "wordCounter").set(result, self._word_counter)
        for name, counted in (("totalTokens", 1), ("totalWords", 1), ("totalUnseenTokens", classes.is_rare)):
            field(result, name).setDouble(result, float((classes.tokens * counted).sum()))
        result.optimize()
        return result


def _shorts(numbers: Array) -> JavaObject:
    return jpype.JArray(jpype.JShort)(numbers.tolist())


def _ints(numbers: Array) -> JavaObject:
    return jpype.JArray.of(numbers, jpype.JInt)


def _words_of_tag(classes: WordClasses, own: Array, counts: Array, rare_counts: Array, words: JavaObject) -> JavaObject:
    """Return a Java map from each word of a tag to its counts by substate, given the tag's `own` classes and `counts`.

    Rare words share one distribution.
    """
    entries = np.flatnonzero(classes.entry_tag == classes.tag[own[0]])
    rows, is_rare = counts[classes.entry_class[entries] - own[0]], classes.is_rare[classes.entry_class[entries]]
    if is_rare.any():
        rows[is_rare] = classes.entry_tokens[entries[is_rare], None] * (rare_counts / rare_counts.sum())
    by_word = jpype.JClass("java.util.HashMap")()
    call_with_pairs(by_word, "put", words, _ints(classes.entry_word[entries]), jpype.JArray.of(rows))
    return by_word


def _signatures_of_tag(classes: WordClasses, own: Array, counts: Array) -> JavaObject:
    """Return a Java map from each signature of a tag to its rare words' counts by substate, which may all be zero."""
    by_signature = jpype.JClass("java.util.HashMap")()
    for signature in classes.tag_signatures[classes.tag_signatures[:, 0] == classes.tag[own[0]], 1]:
        is_its_class = classes.is_rare[own] & (classes.signature[own] == signature)
        by_signature.put(classes.signatures[signature], jpype.JArray.of(counts[is_its_class].sum(0)))
    return by_signature


def _word_counter(counter: JavaObject, classes: WordClasses, words: JavaObject) -> JavaObject:
    """Fill an empty Java counter with each word's count, and with that of each signature's rare words."""
    counts = jpype.JArray.of(classes.word_counts.astype(float))
    call_with_pairs(counter, "setCount", words, _ints(np.arange(len(words))), counts)
    by_signature = np.bincount(classes.signature, classes.tokens * classes.is_rare, len(classes.signatures))
    for signature, count in zip(classes.signatures, by_signature):
        counter.incrementCount(signature, float(count))
    return counter
