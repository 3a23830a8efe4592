"""Turn the fast trainer's counts of word classes into the jar's lexicon."""

import jpype
import numpy as np

from fwberkeley.grammar.compiled.training.lexicon import Lexicon, LexiconLayout, WordClasses
from fwberkeley.grammar.compiled.training.rules import SMALLEST_WEIGHT
from fwberkeley.grammar.compiled.training.treebank import FlatTreebank
from fwberkeley.grammar.jar.jvm import Classes, JavaObject, field, field_value
from fwberkeley.grammar.tables import Array


class LexiconBuilder:
    """Builds Java lexicons for the words of one treebank."""

    def __init__(self, classes: Classes, values: JavaObject, treebank: FlatTreebank) -> None:
        self._classes, self._values, self._treebank = classes, values, treebank
        self._words = [jpype.JString(word) for word in treebank.words]
        self._empty_lexicon = self._new_lexicon(np.ones(1), classes["PCFGLA.smoothing.NoSmoothing"]())

    def signature(self, word: str, is_first: bool) -> str:
        """Return the jar's unknown-word class for a word. A first word's depends on its lower-case form being known."""
        if is_first and (lowered := word.lower()) != word and lowered in self._treebank.words:
            self._empty_lexicon.getWordCounter().setCount(lowered, 1.0)
        return str(self._empty_lexicon.getSignature(word, 0 if is_first else 1))

    def build(self, lexicon: Lexicon, smoother: JavaObject) -> JavaObject:
        """Build the Java lexicon that has these counts."""
        layout = lexicon.layout
        result = self._new_lexicon(layout.substates, smoother)
        by_tag = np.split(lexicon.by_substate(), layout.first_substate[1:-1])
        rare_by_tag = np.split(lexicon.by_substate(rare_only=True), layout.first_substate[1:-1])
        by_class = np.split(lexicon.counts, layout.starts[1:-1])

        seen = field_value(result, "wordToTagCounters")
        unseen = field_value(result, "unseenWordToTagCounters")
        for tag in np.unique(layout.classes.tag).tolist():
            seen[tag] = self._words_of_tag(tag, layout.classes, by_class, rare_by_tag[tag])
            unseen[tag] = _signatures_of_tag(tag, layout, by_class)
        field(result, "tagCounter").set(result, ragged(by_tag))
        field(result, "unseenTagCounter").set(result, ragged(rare_by_tag))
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

    def _new_lexicon(self, substates: Array, smoother: JavaObject) -> JavaObject:
        kind = self._classes["SophisticatedLexicon"]
        priors = [self._values.smoothingParameter1, self._values.smoothingParameter2]
        sizes = jpype.JArray(jpype.JShort)(substates.astype(int).tolist())
        return kind(sizes, kind.DEFAULT_SMOOTHING_CUTOFF, priors, smoother, SMALLEST_WEIGHT)


def _signatures_of_tag(tag: int, layout: LexiconLayout, by_class: list[Array]) -> JavaObject:
    """Return a Java map from each signature of the tag to its rare words' counts by substate, which may all be zero."""
    classes, doubles = layout.classes, jpype.JArray(jpype.JDouble)
    signatures = jpype.JClass("java.util.HashMap")()
    for signature in classes.tag_signatures[classes.tag_signatures[:, 0] == tag, 1]:
        signatures.put(str(classes.signatures[signature]), doubles(int(layout.substates[tag])))
    for each in np.flatnonzero((classes.tag == tag) & classes.is_rare):
        signatures.put(str(classes.signatures[classes.signature[each]]), doubles(by_class[each]))
    return signatures


def ragged(rows: list[Array]) -> JavaObject:
    return jpype.JArray(jpype.JDouble, 2)([jpype.JArray.of(row) for row in rows])
