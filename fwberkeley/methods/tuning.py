"""Set the guided method's weights on dev data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from fwberkeley.methods.guided import Evidence, Given, Guide, Weights
from fwberkeley.scoring.brackets import bracket_f1
from fwberkeley.support.limits import MAX_PARSE_WORDS
from fwberkeley.support.progress import counted
from fwberkeley.support.threads import map_in_order
from fwberkeley.text.sentence import Sentence
from fwberkeley.treebank.tree import SpanTree, flat_tree

_SHARES = (0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)
_THRESHOLDS = (0.25, 0.3, 0.35, 0.4, 0.45, 0.5)
_START = Weights(function_words=0.6, other_spans=0.6, threshold=0.4)
_ROUNDS = 2


@dataclass(frozen=True)
class Search:
    """The values that each weight may take. An ablation allows only one."""

    function_words: tuple[float, ...] = _SHARES
    other_spans: tuple[float, ...] = _SHARES
    threshold: tuple[float, ...] = _THRESHOLDS


def tune(guide: Guide, dev: Sequence[SpanTree], given: Given, search: Search, threads: int) -> tuple[Weights, float]:
    """The best weights, found one at a time, and their F1."""
    grids: dict[str, tuple[float, ...]] = vars(search)
    best = replace(_START, **{name: grid[0] for name, grid in grids.items() if len(grid) == 1})
    gathered = _gather(guide, dev, given, threads, ask_grammar=best.heed_grammar)

    @cache
    def f1(weights: Weights) -> float:
        pairs = zip(gathered, dev)
        return bracket_f1(dev, (guide.decode(each, weights) if each else flat_tree(t.words, None) for each, t in pairs))

    for _ in range(_ROUNDS):
        for name, grid in grids.items():
            neighbours = [replace(best, **{name: value}) for value in grid]
            best = max([best, *neighbours], key=f1)
    return best, f1(best)


def _gather(
    guide: Guide, trees: Sequence[SpanTree], given: Given, threads: int, *, ask_grammar: bool
) -> list[Evidence | None]:
    """None stands for a sentence past the length limit."""

    def evidence(tree: SpanTree) -> Evidence | None:
        if len(tree) > MAX_PARSE_WORDS:
            return None
        sentence = Sentence(tree.words, tree.tags if given == Given.TAGS else None)
        return guide.evidence(sentence, ask_grammar=ask_grammar)

    return list(counted(map_in_order(evidence, trees, threads), len(trees), "Weighing spans"))
