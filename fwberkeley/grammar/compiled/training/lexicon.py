"""The lexicon as EM estimates it.

Berkeley ties all rare words of a tag to one distribution over substates. So EM needs only one *class* for each
frequent (tag, word) pair and one for each (tag, unknown-word signature) pair, far fewer than there are words.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fwberkeley.grammar.compiled.indexing import number_distinct, runs, starts_of
from fwberkeley.grammar.compiled.training.treebank import FlatTreebank
from fwberkeley.grammar.tables import FAINT_PRIOR, Array

_WELL_KNOWN = 100  # a word seen more often than this is hardly smoothed


class WordClasses:
    """A treebank's word classes, sorted by tag. An *entry* is a (tag, word) pair of the saved lexicon."""

    def __init__(self, treebank: FlatTreebank, rare_limit: int, signature: Callable[[str, bool], str]) -> None:
        tags, words = treebank.label[treebank.leaves], treebank.leaf_word
        self.word_counts = np.bincount(words)
        is_rare = self.word_counts[words] <= rare_limit
        spelling, first = number_distinct(words, treebank.leaf_is_first)
        spellings = list(treebank.words)
        names = [signature(spellings[words[leaf]], bool(treebank.leaf_is_first[leaf])) for leaf in first]
        self.signatures, of_spelling = np.unique(names, return_inverse=True)
        signatures = of_spelling[spelling]

        numbers, first = number_distinct(tags, is_rare, np.where(is_rare, signatures, words))
        order = np.argsort(tags[first], kind="stable")
        self.of_leaf, first = np.argsort(order)[numbers], first[order]
        self.tag, self.is_rare, self.signature = tags[first], is_rare[first], signatures[first]
        self.word_count, self.tokens = self.word_counts[words[first]], np.bincount(self.of_leaf)

        numbers, first = number_distinct(tags, words)
        self.entry_tag, self.entry_word, self.entry_class = tags[first], words[first], self.of_leaf[first]
        self.entry_tokens = np.bincount(numbers)
        self.tag_signatures = np.unique(np.stack([tags, signatures], 1), axis=0)


class LexiconLayout:
    """The layout of a flat array with a *cell* for each substate of each word class, and facts about each cell."""

    def __init__(self, classes: WordClasses, substates: Array) -> None:
        self.classes, self.substates, self.first_substate = classes, substates, starts_of(substates)
        self.sizes = substates[classes.tag]
        self.starts = starts_of(self.sizes)
        self.substate = runs(self.first_substate[classes.tag], self.sizes)
        self.is_rare = np.repeat(classes.is_rare, self.sizes)
        self.word_count = np.repeat(classes.word_count, self.sizes)


@dataclass(frozen=True)
class Lexicon:
    """The expected count of each word class under each substate of its tag."""

    layout: LexiconLayout
    counts: Array

    def by_substate(self, *, rare_only: bool = False) -> Array:
        """Return each substate's count, summed over all words or over the rare ones."""
        layout = self.layout
        counts = self.counts * layout.is_rare if rare_only else self.counts
        return np.bincount(layout.substate, counts, layout.first_substate[-1])

    def emissions(self, smoothing: Array | None, prior: float = FAINT_PRIOR) -> Array:
        """Return P(word | substate) for each cell. For a rare class it is off by a factor that changes no posterior.

        The distribution of rare words, weighted by `prior`, is added to each word's counts before Bayes' rule is used.
        """
        layout, own_rare = self.layout, self.by_substate(rare_only=True)
        rare_total = own_rare.sum()
        rare_share = own_rare / rare_total if rare_total else own_rare + 1
        weight = np.where(layout.word_count > _WELL_KNOWN, FAINT_PRIOR, prior)
        frequent = (self.counts + weight * rare_share[layout.substate]) / (1 + weight / layout.word_count)
        joint = np.where(layout.is_rare, own_rare[layout.substate], frequent)
        totals = self.by_substate()[layout.substate]
        scores = np.divide(joint, totals, out=np.zeros_like(joint), where=totals > 0)
        if smoothing is not None:
            for tag in np.unique(layout.classes.tag):
                first, last = layout.starts[np.searchsorted(layout.classes.tag, [tag, tag + 1])]
                size, row = layout.substates[tag], layout.first_substate[tag]
                block = scores[first:last].reshape(-1, size)
                block[:] = np.einsum("wk,ik->wi", block, smoothing[row : row + size, :size])
        return scores

    def split(self, substates: Array) -> "Lexicon":
        return Lexicon(LexiconLayout(self.layout.classes, substates), np.repeat(self.counts / 2, 2))

    def merged(self, substates: Array, absorbed: Array) -> "Lexicon":
        """Return the lexicon after a merge, in which each `absorbed` substate joins the one before it."""
        target = np.cumsum(~absorbed[self.layout.substate]) - 1
        return Lexicon(LexiconLayout(self.layout.classes, substates), np.bincount(target, self.counts))
