"""The rules as EM estimates them, in the layout that the kernels read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from fwberkeley.grammar.compiled.indexing import starts_of
from fwberkeley.grammar.compiled.jit import inner_loop, kernel, unsigned
from fwberkeley.grammar.compiled.training.doubles import LANES
from fwberkeley.grammar.compiled.training.kernels import RuleShape, rule_at
from fwberkeley.grammar.compiled.training.treebank import NO_CHILD
from fwberkeley.grammar.tables import Array

# The stock trainer's default for `-filter`.
SMALLEST_WEIGHT = 1e-30


@dataclass(frozen=True)
class Rules:
    """The weights of all rules. A rule has a *row* of weights, by parent substate, for each live pair of children."""

    labels: Array  # rows of (parent, left, right)
    substates: Array
    rows: Array  # how many each rule has
    pairs: Array  # the left and right substate of each row
    weights: Array

    @classmethod
    def from_dense(cls, labels: Array, substates: Array, tensors: Iterable[Array]) -> Self:
        """Build the rules from a tensor for each, indexed by left, right and parent substate."""
        pairs, weights = [], []
        for tensor in tensors:
            is_live, parents = tensor.any(2), tensor.shape[2]
            pairs.append(np.argwhere(is_live))
            padded = np.zeros((len(pairs[-1]), _padded(parents)))
            padded[:, :parents] = tensor[is_live]
            weights.append(padded.ravel())
        rows = np.array([len(each) for each in pairs])
        return cls(labels, substates, rows, np.concatenate(pairs).astype(np.uint32), np.concatenate(weights))

    @cached_property
    def table(self) -> Array:
        """An array with a row for each rule, and the fields of `RuleShape` as its columns."""
        parent, left, right = self.labels.T
        parents, rights = self.substates[parent], np.where(right == NO_CHILD, 1, self.substates[right])
        strides = _padded(parents)
        firsts = starts_of(self.rows)[:-1], starts_of(self.rows * strides)[:-1], starts_of(self.substates)[parent]
        return np.stack([parents, self.substates[left], rights, strides, self.rows, *firsts], 1)

    def dense(self) -> Iterator[Array]:
        """Yield a tensor for each rule, indexed by left, right and parent substate."""
        for parents, lefts, rights, stride, rows, first_row, first_weight, _ in self.table.tolist():
            tensor, pairs = np.zeros((lefts, rights, parents)), self.pairs[first_row : first_row + rows]
            stored = self.weights[first_weight : first_weight + rows * stride].reshape(rows, stride)
            tensor[pairs[:, 0], pairs[:, 1]] = stored[:, :parents]
            yield tensor

    def reestimated(self, counts: Array, smoothing: Array | None) -> Self:
        """Run the M step: return the rules with `counts` normalised and smoothed. This overwrites `counts`."""
        _normalise(self.table, counts, np.zeros(self.substates.sum()))
        if smoothing is not None:
            counts, unsmoothed = np.zeros_like(counts), counts
            _smooth(self.table, unsmoothed, smoothing, counts)
            _normalise(self.table, counts, np.zeros(self.substates.sum()))
        return replace(self, weights=counts)

    def pruned(self) -> Self:
        """Return the rules without the rows whose weights are all zero."""
        strides = np.repeat(_padded(self.substates[self.labels[:, 0]]), self.rows)
        is_live = np.add.reduceat(self.weights, starts_of(strides)[:-1]) > 0
        rows = np.diff(starts_of(is_live)[starts_of(self.rows)])
        return replace(self, rows=rows, pairs=self.pairs[is_live], weights=self.weights[np.repeat(is_live, strides)])


def _padded(parents: Any) -> Any:
    return -(-parents // LANES) * LANES


@inner_loop
def _row_starts(rule: RuleShape) -> range:
    return range(rule.first_weight, rule.first_weight + rule.rows * rule.stride, rule.stride)


@kernel
def _normalise(rules: Array, weights: Array, totals: Array) -> None:
    """Make each parent substate's rules sum to one, and zero those that are too small."""
    for number in range(len(rules)):
        rule = rule_at(rules, number)
        for row in _row_starts(rule):
            for parent in range(rule.parents):
                totals[rule.first_parent + parent] += weights[unsigned(row + parent)]
    for number in range(len(rules)):
        rule = rule_at(rules, number)
        for row in _row_starts(rule):
            for parent in range(rule.parents):
                total = totals[rule.first_parent + parent]
                weight = weights[unsigned(row + parent)] / total if total > 0 else 0.0
                weights[unsigned(row + parent)] = weight if weight >= SMALLEST_WEIGHT else 0.0


@kernel
def _smooth(rules: Array, weights: Array, smoothing: Array, smoothed: Array) -> None:
    """Mix each row's weights across parent substates. `smoothing` has one row for each substate of each label."""
    for number in range(len(rules)):
        rule = rule_at(rules, number)
        for row in _row_starts(rule):
            for other in range(rule.parents):
                weight = weights[unsigned(row + other)]
                for parent in range(rule.parents):
                    smoothed[unsigned(row + parent)] += smoothing[rule.first_parent + parent, other] * weight
