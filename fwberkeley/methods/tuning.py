"""Tune the guided method's weights on dev data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

from fwberkeley.input.sentence import Sentence
from fwberkeley.methods.guided import Given, Guide, SpanMarginals, Weights
from fwberkeley.scoring.brackets import bracket_f1
from fwberkeley.support.limits import MAX_PARSE_WORDS
from fwberkeley.support.progress import counted
from fwberkeley.treebank.tree import SpanTree, flat_tree
from fwberkeley.workers.threads import CoreShare, map_on_threads

# Only ablations use a weight of 0, which keeps the span model from pruning the chart.
_WEIGHTS = (0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)
_THRESHOLDS = (0.25, 0.3, 0.35, 0.4, 0.45, 0.5)
_START = Weights(function_words=0.9, other_spans=0.9, threshold=0.4)
_ROUNDS, _BATCH_SIZE = 2, 32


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
    flat = [flat_tree(tree.words, None) for tree in too_long]
    sentences = [Sentence(tree.words, tree.tags if given == Given.TAGS else None) for tree in short]
    batches = [sentences[start : start + _BATCH_SIZE] for start in range(0, len(sentences), _BATCH_SIZE)]
    marginals = list(map_on_threads(lambda batch: list(guide.marginals(batch)), batches, threads))

    @cache
    def f1(weights: Weights) -> float:
        def decode(batch: list[SpanMarginals]) -> list[SpanTree]:
            return [guide.decode(each, weights).tree for each in batch]

        return bracket_f1(short + too_long, [*chain(*map_on_threads(decode, marginals, threads)), *flat])

    for name in counted([*choices] * _ROUNDS, len(choices) * _ROUNDS, "Weighing spans"):
        neighbours = [replace(best, **{name: value}) for value in choices[name]]
        # Leaving the chart may gain a little F1, but function words would lose their phrases.
        best = max([best, *(each for each in neighbours if each.use_grammar == best.use_grammar)], key=f1)
    return best, f1(best)
