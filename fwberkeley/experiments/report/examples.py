"""The sentences that a system helps most, and hurts most."""

from dataclasses import dataclass

from fwberkeley.drawing.layout import Picture, lay_out
from fwberkeley.experiments.report.outcome import PAPER_TAGGERS, Outcome
from fwberkeley.scoring.brackets import bracket_counts
from fwberkeley.treebank.tree import SpanTree

LONGEST_EXAMPLE = 20
_EXAMPLES = 3


@dataclass(frozen=True)
class Example:
    number: int
    sides: list[tuple[str, Picture]]
    gold: Picture


def example_groups(outcome: Outcome) -> dict[str, list[Example]]:
    """For our method, and for the paper's with the first of its taggers that the run has."""
    splice, *_ = outcome.having([*(f"splice-{tagger}" for tagger in PAPER_TAGGERS), "splice-oracle"])
    groups = {}
    for name in outcome.having(["guided", splice]):
        title = outcome.systems[name].title
        sentences = list(zip(outcome.gold, outcome.trees("baseline")[0], outcome.trees(name)[0]))
        mended = {
            index: bracket_counts(gold, before).errors - bracket_counts(gold, after).errors
            for index, (gold, before, after) in enumerate(sentences)
            if len(gold) <= LONGEST_EXAMPLE
        }
        broken = {index: -count for index, count in mended.items()}
        for effect, amounts in (("helped", mended), ("hurt", broken)):
            groups[f"{title}: most {effect}"] = [_example(i + 1, title, *sentences[i]) for i in _largest(amounts)]
    return groups


def _largest(amounts: dict[int, int]) -> list[int]:
    positive = [index for index, amount in amounts.items() if amount > 0]
    return sorted(positive, key=lambda index: -amounts[index])[:_EXAMPLES]


def _example(number: int, title: str, gold: SpanTree, before: SpanTree, after: SpanTree) -> Example:
    sides = [
        (f"Sentence {number}. Baseline: F1 {bracket_counts(gold, before).f1:.0f}", lay_out(before, gold)),
        (f"{title}: F1 {bracket_counts(gold, after).f1:.0f}", lay_out(after, gold)),
    ]
    return Example(number, sides, lay_out(gold))
