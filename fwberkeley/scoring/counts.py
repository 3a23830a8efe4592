"""Counts that add up over sentences."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass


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
