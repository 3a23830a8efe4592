"""Counts for each seed and sentence, and the figures that tables make of them."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from fwberkeley.scoring.counts import Counts, Difference, paired_bootstrap, total

Measured = Sequence[Sequence[Counts]]


class Means(NamedTuple):
    precision: float
    recall: float
    f1: float


def means(measured: Measured) -> Means:
    """Over the seeds."""
    totals = list(map(total, measured))
    return Means(fmean(t.precision for t in totals), fmean(t.recall for t in totals), fmean(t.f1 for t in totals))


def pooled(measured: Measured) -> Counts:
    return total(map(total, measured))


def gain(measured: Measured, over: Measured) -> Difference:
    """The bootstrap resamples sentences, each with its counts from all seeds together."""
    return paired_bootstrap(_by_sentence(over), _by_sentence(measured))


def _by_sentence(measured: Measured) -> list[Counts]:
    return [total(all_seeds) for all_seeds in zip(*measured)]
