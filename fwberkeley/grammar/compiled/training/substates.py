"""The substates of all labels, and the history of the splits that made them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fwberkeley.grammar.compiled.indexing import runs, starts_of
from fwberkeley.grammar.compiled.training.floats import HALF
from fwberkeley.grammar.tables import ROOT_LABEL, Array


@dataclass(frozen=True)
class Substates:
    """Each label's number of substates. An array by substate has a *slot* for each, padded to fours for each label.

    `ancestors` has a column for each substate. Row `c` is the number, within its label, that it had after `c` cycles.
    """

    sizes: Array
    ancestors: Array

    @classmethod
    def unsplit(cls, labels: int) -> Self:
        return cls(np.ones(labels, np.int64), np.zeros((1, labels), np.int64))

    @cached_property
    def strides(self) -> Array:
        """Each label's number of slots."""
        return -(-self.sizes // HALF) * HALF

    @cached_property
    def first_slots(self) -> Array:
        """Each label's first slot, and then the number of slots."""
        return starts_of(self.strides)

    @cached_property
    def slots(self) -> Array:
        """Each substate's slot."""
        return runs(self.first_slots[:-1], self.sizes)

    @cached_property
    def label_of(self) -> Array:
        """Each substate's label."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def histories(self) -> list[Array]:
        """Return each label's columns of `ancestors`."""
        return np.split(self.ancestors, np.cumsum(self.sizes)[:-1], 1)

    def split(self) -> Self:
        """Return these substates with each but the root's split in two: number `n` becomes `2n` and `2n + 1`."""
        pieces = np.where(np.arange(len(self.sizes)) == ROOT_LABEL, 1, 2)
        return self._ending_in(np.repeat(self.ancestors, pieces[self.label_of], 1), self.sizes * pieces)

    def merged(self, is_absorbed: Array) -> tuple[Self, Array]:
        """Join each absorbed substate to the one before it. Also return, by old slot, the new number in its label."""
        merged = self._ending_in(self.ancestors[:-1, ~is_absorbed], np.bincount(self.label_of[~is_absorbed]))
        numbers = np.zeros(self.first_slots[-1], np.int64)
        numbers[self.slots] = merged.ancestors[-1, np.cumsum(~is_absorbed) - 1]
        return merged, numbers

    def smoothing(self, amount: float) -> Array:
        """Return a row for each slot, with the weight that it gives to each substate of its label.

        A substate shares `amount` evenly among its relatives (Petrov et al. 2006, §2.4). As in the stock trainer's
        grammars, those are the other substates on its side of the label's earliest split that was not undone.
        """
        weights = np.zeros((self.first_slots[-1], self.strides.max()), np.float32)
        for first, size, history in zip(self.first_slots, self.sizes, self.histories()):
            side = history[history.any(1).argmax()]
            is_relative = np.equal.outer(side, side) & ~np.eye(size, dtype=bool)
            shared = amount * is_relative / is_relative.sum(1, keepdims=True).clip(1)
            weights[first : first + size, :size] = shared + (1 - amount) * np.eye(size) if size > 1 else 1
        return weights

    @classmethod
    def _ending_in(cls, earlier: Array, sizes: Array) -> Self:
        return cls(sizes, np.vstack([earlier, runs(np.zeros_like(sizes), sizes)]))
