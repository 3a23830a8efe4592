"""Set the guided method's weights on dev data."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

from fwberkeley.methods.guided import WEIGHTS_FILE, Evidence, Guide, Weights
from fwberkeley.methods.result import INPUTS, sentences_of
from fwberkeley.scoring.brackets import bracket_f1
from fwberkeley.support.limits import MAX_PARSE_WORDS
from fwberkeley.support.progress import progress
from fwberkeley.support.threads import map_in_order
from fwberkeley.support.writing import write_json
from fwberkeley.treebank.tree import SpanTree, flat_tree

SORTS = ("function_words", "other_spans")
_SHARES = (0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_THRESHOLDS = (0.25, 0.3, 0.35, 0.4, 0.45, 0.5)


def gather(guide: Guide, trees: Sequence[SpanTree], threads: int, *, tags: bool) -> list[Evidence | None]:
    """None stands for a sentence past the length limit."""
    sentences, gathered = sentences_of(trees, tags=tags), []
    stream = map_in_order(lambda s: guide.evidence(s) if len(s.words) <= MAX_PARSE_WORDS else None, sentences, threads)
    with progress("Weighing spans") as report:
        for evidence in stream:
            gathered.append(evidence)
            report(len(gathered) / len(trees), f"{len(gathered)}/{len(trees)}")
    return gathered


def decode_all(
    guide: Guide, gathered: Sequence[Evidence | None], trees: Sequence[SpanTree], weights: Weights
) -> list[SpanTree]:
    return [guide.decode(each, weights) if each else flat_tree(tree.words, None) for each, tree in zip(gathered, trees)]


def tune(
    guide: Guide, gathered: Sequence[Evidence | None], dev: Sequence[SpanTree], sorts: Collection[str] = SORTS
) -> tuple[Weights, float]:
    """The best weights, one at a time, and their F1. The span model has no say on brackets outside `sorts`."""

    @cache
    def f1(weights: Weights) -> float:
        return bracket_f1(dev, decode_all(guide, gathered, dev, weights))

    best = Weights(**{sort: 0.6 if sort in sorts else 0.0 for sort in SORTS}, threshold=0.4)
    grids = {**dict.fromkeys(sorts, _SHARES), "threshold": _THRESHOLDS}
    for name in [*grids, *grids]:
        best = max([best, *(replace(best, **{name: value}) for value in grids[name])], key=f1)
    return best, f1(best)


def tune_guided(grammar: Path, folder: Path, dev: Sequence[SpanTree], threads: int) -> dict[str, float]:
    """Write the weights beside the span model in `folder`. Returns the dev F1 for each kind of input."""
    guide = Guide(grammar, folder)
    tuned = {name: tune(guide, gather(guide, dev, threads, tags=tags), dev) for name, tags in INPUTS.items()}
    write_json(folder / WEIGHTS_FILE, {name: asdict(weights) for name, (weights, _) in tuned.items()})
    return {name: f1 for name, (_, f1) in tuned.items()}
