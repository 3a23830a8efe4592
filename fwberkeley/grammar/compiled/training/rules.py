"""The rules as EM estimates them, in the layout that the kernels read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from fwberkeley.grammar.compiled.indexing import runs, starts_of
from fwberkeley.grammar.compiled.jit import inner_loop, kernel, single, unsigned
from fwberkeley.grammar.compiled.training.blocks import block_at, divide_by_slot, row_starts, smoothed, totals_by_slot
from fwberkeley.grammar.compiled.training.substates import Substates
from fwberkeley.grammar.compiled.training.treebank import NO_CHILD
from fwberkeley.grammar.tables import Array

# A weight whose expected count falls below this becomes zero, and stays so. Most do, which saves most of EM's time.
_SMALLEST_COUNT = 1e-6
# The most that a rule may lose in that way at once, or a rare one that is spread over many substates could vanish.
_MOST_PRUNED = 0.25


class RuleShape(NamedTuple):
    """A line of `Rules.table`: a `Block`, its first row, and the slots of its children. A unary rule has no right."""

    first_weight: int
    rows: int
    stride: int
    first_slot: int
    first_row: int
    left_stride: int
    right_stride: int


_FIRST_WEIGHT, _ROWS, _STRIDE, _FIRST_SLOT, _FIRST_ROW = range(5)


@inner_loop
def rule_at(table: Array, number: int) -> RuleShape:
    line = table[number]
    return RuleShape(line[0], line[1], line[2], line[3], line[4], line[5], line[6])


class Entries(NamedTuple):
    """Single weights, each with its rule and its three substates. A unary rule's right substate is 0."""

    rule: Array
    parent: Array
    left: Array
    right: Array
    weight: Array


@dataclass(frozen=True)
class Rules:
    """The weights of all rules. A rule has a *row* of weights, by parent substate, for each live pair of children."""

    labels: Array  # rows of (parent, left, right)
    substates: Substates
    table: Array
    pairs: Array  # the left and right substate of each row
    weights: Array

    @classmethod
    def from_entries(cls, labels: Array, substates: Substates, entries: Entries) -> Self:
        """Build the rules from their entries. Those for the same substates are added up."""
        parent, left, right = labels.T
        lefts, rights = substates.sizes[left], np.where(right == NO_CHILD, 1, substates.sizes[right])
        # Rows go by diagonals. Neighbours then share no child, so that the processor can work on several at once.
        diagonal = (entries.right - entries.left) % rights[entries.rule]
        first_pair = starts_of(lefts * rights)
        pair = first_pair[entries.rule] + diagonal * lefts[entries.rule] + entries.left
        rows_before = starts_of(np.bincount(pair, minlength=first_pair[-1]) > 0)
        row, first_row = rows_before[pair], rows_before[first_pair]
        pairs = np.empty((first_row[-1], 2), np.uint32)
        pairs[row, 0], pairs[row, 1] = entries.left, entries.right

        rows, strides = np.diff(first_row), substates.strides[parent]
        row_start = starts_of(np.repeat(strides, rows))
        weights = np.bincount(row_start[row] + entries.parent, entries.weight, row_start[-1]).astype(np.float32)
        block = row_start[first_row[:-1]], rows, strides, substates.first_slots[parent]
        children = substates.strides[left], np.where(right == NO_CHILD, 0, substates.strides[right])
        return cls(labels, substates, np.stack([*block, first_row[:-1], *children], 1), pairs, weights)

    def entries(self) -> Entries:
        """Return the weights that are not zero."""
        rule = np.repeat(np.arange(len(self.table)), self.table[:, _ROWS])
        strides, live = self.table[rule, _STRIDE], np.flatnonzero(self.weights)
        row = np.repeat(np.arange(len(rule)), strides)[live]
        left, right = self.pairs.T.astype(np.int64)
        return Entries(rule[row], live - starts_of(strides)[row], left[row], right[row], self.weights[live])

    def dense(self) -> Iterator[Array]:
        """Yield a tensor of doubles for each rule, indexed by left, right and parent substate."""
        sizes = np.append(self.substates.sizes, 1)[self.labels].tolist()  # NO_CHILD has one substate
        for (parents, lefts, rights), (first, rows, stride, _, first_row, *_) in zip(sizes, self.table.tolist()):
            tensor, pairs = np.zeros((lefts, rights, parents)), self.pairs[first_row : first_row + rows]
            tensor[pairs[:, 0], pairs[:, 1]] = self.weights[first : first + rows * stride].reshape(-1, stride)[
                :, :parents
            ]
            yield tensor

    def by_slot(self) -> Array:
        """Return the sum of each parent substate's weights."""
        return totals_by_slot(self.table, self.weights, self.substates.first_slots[-1])

    def normalised(self, smoothing: Array | None = None) -> Self:
        """Run the M step on rules that hold counts, which it overwrites."""
        divide_by_slot(self.table, self.weights, self.by_slot())
        if smoothing is None:
            return self
        return replace(self, weights=smoothed(self.table, self.weights, smoothing)).normalised()

    def pruned(self) -> Self:
        """Overwrite the negligible counts with zero, and return the rules without the rows that are left empty."""
        table, pairs = self.table.copy(), self.pairs.copy()
        rows, size = _prune(table, pairs, self.weights, _SMALLEST_COUNT)
        return type(self)(self.labels, self.substates, table, pairs[:rows], self.weights[:size])

    def split(self, noise: float, random: np.random.Generator) -> Self:
        """Split the substates in two (Petrov et al. 2006, §2.2). Each weight varies by up to the share `noise`."""
        substates, (rule, *old, weight) = self.substates.split(), self.entries()
        pieces = np.where(self.labels == NO_CHILD, 1, (substates.sizes // self.substates.sizes)[self.labels])
        # Each entry gives one for each choice of halves. A parent's halves keep its weight, and a child's share it.
        copies = pieces.prod(1)[rule]
        source, choice = np.repeat(np.arange(len(rule)), copies), runs(np.zeros_like(copies), copies)
        weight, rule, new = (weight / pieces[:, 1:].prod(1)[rule])[source], rule[source], []
        for substate, own_pieces in zip(old, pieces.T):
            is_split = (own_pieces - 1)[rule]
            new.append(substate[source] << is_split | choice & is_split)
            choice >>= is_split
        weight *= random.uniform(1 - noise, 1 + noise, len(weight))
        return self.from_entries(self.labels, substates, Entries._make([rule, *new, weight])).normalised()

    def merged(self, substates: Substates, numbers: Array, shares: Array) -> Self:
        """Return the rules over merged substates. `numbers` and `shares` give each old slot's new number and count."""
        old = self.entries()
        parent, left, right = (self.substates.first_slots[side][old.rule] for side in self.labels.T.clip(0))
        parent, left, right = parent + old.parent, left + old.left, right + old.right
        new = Entries(old.rule, numbers[parent], numbers[left], numbers[right], old.weight * shares[parent])
        return self.from_entries(self.labels, substates, new).normalised()


@kernel
def _prune(table: Array, pairs: Array, counts: Array, smallest: float) -> tuple[int, int]:
    """Zero the counts that are too small, and close up over empty rows. Return how many rows and counts are left."""
    rows = size = 0
    for number in range(len(table)):
        block, first_row = block_at(table, number), table[number, _FIRST_ROW]
        table[number, _FIRST_WEIGHT], table[number, _FIRST_ROW] = size, rows
        limit = single(min(smallest, _MOST_PRUNED / max(block.rows * block.stride, 1)))
        for row, start in enumerate(row_starts(block), first_row):
            is_live = False
            for column in range(block.stride):
                count = counts[unsigned(start + column)]
                is_live |= count >= limit
                counts[unsigned(size + column)] = count * single(count >= limit)
            pairs[rows, 0], pairs[rows, 1] = pairs[row, 0], pairs[row, 1]
            rows, size = rows + is_live, size + is_live * block.stride
        table[number, _ROWS] = rows - table[number, _FIRST_ROW]
    return rows, size
