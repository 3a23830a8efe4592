"""Counts that add up over sentences."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


@dataclass(frozen=True)
class Counts:
    matched: int = 0
    gold: int = 0
    predicted: int = 0

    @classmethod
    def of(cls, gold: Iterable[Hashable], predicted: Iterable[Hashable]) -> "Counts":
        wanted, found = Counter(gold), Counter(predicted)
        return cls((wanted & found).total(), wanted.total(), found.total())

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.matched + other.matched, self.gold + other.gold, self.predicted + other.predicted)

    @property
    def precision(self) -> float:
        return percent(self.matched, self.predicted)

    @property
    def recall(self) -> float:
        return percent(self.matched, self.gold)

    @property
    def f1(self) -> float:
        return percent(2 * self.matched, self.gold + self.predicted)

    @property
    def errors(self) -> int:
        return self.gold + self.predicted - 2 * self.matched

    def as_dict(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **vars(self)}


def total(counts: Iterable[Counts]) -> Counts:
    return sum(counts, Counts())


RESAMPLES = 10_000
_BATCH = 250


@dataclass(frozen=True)
class Difference:
    """The second system's F1 less the first's, with a 95% percentile interval and a two-sided p-value."""

    f1: float
    low: float
    high: float
    p_value: float


def paired_bootstrap(first: Sequence[Counts], second: Sequence[Counts]) -> Difference:
    """The seed is fixed, so that the same trees always give the same figures."""
    table = np.array(
        [(a.matched, a.gold + a.predicted, b.matched, b.gold + b.predicted) for a, b in zip(first, second, strict=True)]
    )

    def gain(totals: np.ndarray) -> np.ndarray:
        f1 = 200 * totals[..., 0::2] / np.maximum(totals[..., 1::2], 1)
        return f1[..., 1] - f1[..., 0]

    random = np.random.default_rng(0)
    draws = (random.integers(len(table), size=(_BATCH, len(table))) for _ in range(RESAMPLES // _BATCH))
    gains = np.concatenate([gain(np.stack([column[draw].sum(1) for column in table.T], -1)) for draw in draws])
    observed = float(gain(table.sum(0)))
    low, high = np.percentile(gains, [2.5, 97.5])
    # Shifted to a mean of zero, the resampled gains stand for two systems that are equally good.
    as_extreme = np.count_nonzero(np.abs(gains - observed) >= abs(observed) - 1e-9)
    return Difference(observed, float(low), float(high), (int(as_extreme) + 1) / (RESAMPLES + 1))
