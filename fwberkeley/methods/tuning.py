"""Tune the guided method's weights on dev data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from fwberkeley.input.sentence import Sentence
from fwberkeley.methods.guided import Given, Guide, SpanMarginals, Weights
from fwberkeley.scoring.brackets import bracket_counts
from fwberkeley.scoring.counts import Counts, total
from fwberkeley.support.limits import MAX_PARSE_WORDS
from fwberkeley.support.progress import counted
from fwberkeley.treebank.tree import SpanTree, flat_tree
from fwberkeley.workers.threads import CoreShare, map_on_threads

# Only ablations use a weight of 0, which keeps the span model from pruning the chart.
_WEIGHTS = (0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)
_THRESHOLDS = (0.25, 0.3, 0.35, 0.4, 0.45, 0.5)
_START = Weights(function_words=0.9, other_spans=0.9, threshold=0.4)
_ROUNDS, _BATCH_SIZE = 2, 32
_THREADS_FOR_DECODING = 2  # most of it holds Python's lock, which more would only fight over


@dataclass(frozen=True)
class WeightGrid:
    """The values that each weight may take. An ablation allows only one."""

    function_words: tuple[float, ...] = _WEIGHTS
    other_spans: tuple[float, ...] = _WEIGHTS
    threshold: tuple[float, ...] = _THRESHOLDS


def tune(
    guide: Guide, dev: Sequence[SpanTree], given: Given, grid: WeightGrid, threads: CoreShare
) -> tuple[Weights, float]:
    """Return the best weights that coordinate ascent finds on the dev trees, and their F1."""
    choices: dict[str, tuple[float, ...]] = vars(grid)
    best = replace(_START, **{name: values[0] for name, values in choices.items() if len(values) == 1})
    short = [tree for tree in dev if len(tree) <= MAX_PARSE_WORDS]
    too_long = [tree for tree in dev if len(tree) > MAX_PARSE_WORDS]
    sentences = [Sentence(tree.words, tree.tags if given == Given.TAGS else None) for tree in short]
    batches = [sentences[start : start + _BATCH_SIZE] for start in range(0, len(sentences), _BATCH_SIZE)]
    marginals = list(map_on_threads(lambda batch: list(guide.marginals(batch)), batches, threads))
    gold_batches = [short[start : start + _BATCH_SIZE] for start in range(0, len(short), _BATCH_SIZE)]
    decoders = [[_Decoder(guide, *pair) for pair in zip(*batch)] for batch in zip(marginals, gold_batches)]
    of_too_long = total(bracket_counts(tree, flat_tree(tree.words, None)) for tree in too_long)

    def f1_along(line: list[Weights]) -> dict[Weights, float]:
        few = CoreShare(min(threads.now(), _THREADS_FOR_DECODING))
        batches = map_on_threads(lambda batch: [each.counts_along(line) for each in batch], decoders, few)
        by_sentence = list(chain(*batches))
        return {weights: (total(each[weights] for each in by_sentence) + of_too_long).f1 for weights in line}

    for name in counted([*choices] * _ROUNDS, len(choices) * _ROUNDS, "Weighing spans"):
        neighbours = [replace(best, **{name: value}) for value in sorted({*choices[name], getattr(best, name)})]
        # Leaving the chart may gain a little F1, but function words would lose their phrases.
        scores = f1_along([each for each in neighbours if each.use_grammar == best.use_grammar])
        best = max([best, *scores], key=scores.__getitem__)
    return best, scores[best]


class _Decoder:
    """One dev sentence's best trees and their counts, under all the weights that have been tried."""

    def __init__(self, guide: Guide, marginals: SpanMarginals, gold: SpanTree) -> None:
        self._guide, self._marginals, self._gold = guide, marginals, gold
        self._trees: dict[Weights, SpanTree] = {}
        self._counts: dict[SpanTree, Counts] = {}

    def counts_along(self, line: list[Weights]) -> dict[Weights, Counts]:
        """Return the counts for weights that differ in one field, and are sorted by it."""
        self._fill(line)
        return {weights: self._counts_of(self._trees[weights]) for weights in line}

    def _fill(self, line: list[Weights]) -> None:
        """Find the tree for each of the weights, by bisection.

        A tree's score is linear in a rising function of each field. So one that is best at both ends is best between.
        """
        first, last = self._tree(line[0]), self._tree(line[-1])
        if first == last:
            self._trees.update(dict.fromkeys(line, first))
        elif len(line) > 2:
            self._fill(line[: len(line) // 2 + 1])
            self._fill(line[len(line) // 2 :])

    def _tree(self, weights: Weights) -> SpanTree:
        if weights not in self._trees:
            self._trees[weights] = self._guide.decode(self._marginals, weights).tree
        return self._trees[weights]

    def _counts_of(self, tree: SpanTree) -> Counts:
        if tree not in self._counts:
            self._counts[tree] = bracket_counts(self._gold, tree)
        return self._counts[tree]
