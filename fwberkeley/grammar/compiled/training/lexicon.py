"""The lexicon as EM estimates it.

Berkeley ties all rare words of a tag to one distribution over substates. So EM needs only one *class* for each
frequent (tag, word) pair and one for each (tag, unknown-word signature) pair, far fewer than there are words.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from fwberkeley.grammar.compiled.indexing import number_distinct, runs, starts_of
from fwberkeley.grammar.compiled.jit import kernel, unsigned
from fwberkeley.grammar.compiled.training.blocks import block_at, divide_by_slot, row_starts, smoothed, totals_by_slot
from fwberkeley.grammar.compiled.training.substates import Substates
from fwberkeley.grammar.compiled.training.treebank import FlatTreebank
from fwberkeley.grammar.signatures import SINGLE_FILE_SCHEME, signature
from fwberkeley.grammar.tables import FAINT_PRIOR, Array

_WELL_KNOWN = 100  # a word seen more often than this is hardly smoothed


class WordClasses:
    """A treebank's word classes, sorted by tag. An *entry* is a (tag, word) pair of the saved lexicon."""

    def __init__(self, treebank: FlatTreebank, rare_limit: int) -> None:
        self.word_counts = np.bincount(treebank.leaf_word)
        # Tokens with the same word and tag, of which all or none open a sentence, are alike in everything below.
        is_first = np.zeros(len(treebank.leaves), bool)
        is_first[np.searchsorted(treebank.leaves, treebank.roots)] = True
        columns = treebank.label[treebank.leaves], treebank.leaf_word, is_first
        group_of_leaf, first = number_distinct(*columns)
        (tags, words, is_first), tokens = (column[first] for column in columns), np.bincount(group_of_leaf)

        known, spellings = set(treebank.words), zip(words.tolist(), is_first.tolist())
        names = [signature(SINGLE_FILE_SCHEME, treebank.words[word], opens, known) for word, opens in spellings]
        self.signatures = sorted(set(names))
        signatures = np.fromiter(map({name: n for n, name in enumerate(self.signatures)}.get, names), np.int64)

        is_rare = self.word_counts[words] <= rare_limit
        numbers, first = number_distinct(tags, is_rare, np.where(is_rare, signatures, words))
        order = np.argsort(tags[first], kind="stable")
        of_group, first = np.argsort(order).astype(np.int32)[numbers], first[order]
        self.of_leaf, self.tokens = of_group[group_of_leaf], np.bincount(of_group, tokens)
        self.tag, self.is_rare, self.signature = tags[first], is_rare[first], signatures[first]
        self.word_count = self.word_counts[words[first]]

        numbers, first = number_distinct(tags, words)
        self.entry_tag, self.entry_word, self.entry_class = tags[first], words[first], of_group[first]
        self.entry_tokens = np.bincount(numbers, tokens)
        _, first = number_distinct(tags, signatures)
        self.tag_signatures = np.stack([tags[first], signatures[first]], 1)


class LexiconLayout:
    """The layout of a flat array with a block for each tag, a row for each word class, and a *cell* for each slot."""

    def __init__(self, classes: WordClasses, substates: Substates) -> None:
        self.classes, self.substates = classes, substates
        strides = substates.strides[classes.tag]
        self.starts = starts_of(strides)
        self.tags, first, rows = np.unique(classes.tag, return_index=True, return_counts=True)
        self.table = np.stack([self.starts[first], rows, strides[first], substates.first_slots[self.tags]], 1)
        self.slot = runs(substates.first_slots[classes.tag], strides)
        self.is_rare = np.repeat(classes.is_rare.astype(np.float32), strides)


@dataclass(frozen=True)
class Lexicon:
    """The expected count of each word class under each substate of its tag."""

    layout: LexiconLayout
    counts: Array

    @classmethod
    def unsplit(cls, classes: WordClasses, substates: Substates) -> Self:
        layout = LexiconLayout(classes, substates)
        counts = np.zeros(layout.starts[-1], np.float32)
        counts[layout.starts[:-1]] = classes.tokens
        return cls(layout, counts)

    def by_tag(self) -> Iterator[tuple[int, Array]]:
        """Yield each tag, with a view of its counts by class and substate."""
        layout = self.layout
        for tag, (first, rows, stride, _) in zip(layout.tags.tolist(), layout.table):
            yield tag, self.counts[first : first + rows * stride].reshape(rows, -1)[:, : layout.substates.sizes[tag]]

    def by_slot(self, *, rare_only: bool = False) -> Array:
        """Return each substate's count, summed over all words or over the rare ones."""
        layout = self.layout
        counts = self.counts * layout.is_rare if rare_only else self.counts
        return totals_by_slot(layout.table, counts, layout.substates.first_slots[-1])

    def emissions(self, smoothing: Array | None, prior: float = FAINT_PRIOR) -> Array:
        """Return P(word | substate) for each cell, up to a factor for each class, which changes no posterior.

        The distribution of rare words, weighted by `prior`, is added to each word's counts before Bayes' rule is used.
        """
        layout, rare = self.layout, self.by_slot(rare_only=True)
        rare_share = rare / rare.sum() if rare.any() else rare + 1
        priors = np.where(layout.classes.word_count > _WELL_KNOWN, np.float32(FAINT_PRIOR), np.float32(prior))
        scores = _with_priors(layout.table, self.counts, layout.classes.is_rare, priors, rare, rare_share)
        divide_by_slot(layout.table, scores, self.by_slot())
        return scores if smoothing is None else smoothed(layout.table, scores, smoothing)

    def split(self, substates: Substates) -> Self:
        """Return the lexicon over the split substates, of which each has an equal part of its parent's counts."""
        result = self._empty(substates)
        for (_, old), (_, new) in zip(self.by_tag(), result.by_tag()):
            pieces = new.shape[1] // old.shape[1]
            new[:] = np.repeat(old / pieces, pieces, 1)
        return result

    def merged(self, substates: Substates, numbers: Array) -> Self:
        """Return the lexicon over merged substates. `numbers` gives each old slot's new number within its label."""
        result = self._empty(substates)
        cells = np.repeat(result.layout.starts[:-1], np.diff(self.layout.starts)) + numbers[self.layout.slot]
        np.add.at(result.counts, cells, self.counts)
        return result

    def _empty(self, substates: Substates) -> Self:
        layout = LexiconLayout(self.layout.classes, substates)
        return type(self)(layout, np.zeros(layout.starts[-1], np.float32))


@kernel
def _with_priors(table: Array, counts: Array, is_rare: Array, priors: Array, rare: Array, rare_share: Array) -> Array:
    """Return `counts + prior * rare_share` for each frequent class, and `rare` for the others. Both are by slot."""
    scores, word_class = np.empty_like(counts), 0
    for number in range(len(table)):
        block = block_at(table, number)
        for row in row_starts(block):
            is_tied, prior = is_rare[word_class], priors[word_class]
            for column in range(block.stride):
                cell, slot = unsigned(row + column), unsigned(block.first_slot + column)
                scores[cell] = rare[slot] if is_tied else counts[cell] + prior * rare_share[slot]
            word_class += 1
    return scores
