"""Counts that add up over sentences, and the test of whether two systems' counts differ by more than chance."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

RESAMPLES = 10_000
_BATCH = 25  # resamples at once: more would not stay in the processor's cache
_Item = TypeVar("_Item", bound=Hashable)


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


def in_common(first: Collection[_Item], second: Collection[_Item]) -> Collection[_Item]:
    """Return the items that both collections hold, each as many times as both hold it."""
    distinct = set(first)
    if len(distinct) == len(first):  # nearly always, and far faster
        return distinct.intersection(second)
    return list((Counter(first) & Counter(second)).elements())


@dataclass(frozen=True)
class Counts:
    """The numbers of matched, gold and predicted items, and the precision, recall and F1 that they give in percent."""

    matched: int = 0
    gold: int = 0
    predicted: int = 0

    @classmethod
    def of(cls, gold: Iterable[Hashable], predicted: Iterable[Hashable]) -> "Counts":
        wanted, found = list(gold), list(predicted)
        return cls(len(in_common(wanted, found)), len(wanted), len(found))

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
    matched = gold = predicted = 0
    for each in counts:  # `sum` would make an object for each
        matched, gold, predicted = matched + each.matched, gold + each.gold, predicted + each.predicted
    return Counts(matched, gold, predicted)


@dataclass(frozen=True)
class Difference:
    """The second system's F1 less the first's, with a 95% percentile interval and a two-sided p-value."""

    f1: float
    low: float
    high: float
    p_value: float


def paired_bootstrap(first: Sequence[Counts], second: Sequence[Counts]) -> Difference:
    """Test the difference in F1 between two systems by resampling their sentences, with a fixed seed."""
    import numpy as np  # slow to import, and every command imports this module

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
