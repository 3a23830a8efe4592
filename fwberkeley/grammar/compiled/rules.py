"""The rule side of EM, in the layout that the kernels read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from fwberkeley.grammar.compiled import kernels
from fwberkeley.grammar.compiled.simd import LANES
from fwberkeley.grammar.compiled.treebank import NO_CHILD, Array, starts_of

# The stock trainer's default for `-filter`.
SMALLEST_WEIGHT = 1e-30


@dataclass(frozen=True)
class Rules:
    labels: Array  # rows of (parent, left, right)
    substates: Array
    table: Array  # rows of (parent substates, blocks, first row, first weight, first parent substate)
    pairs: Array
    weights: Array

    @classmethod
    def from_dense(cls, labels: Array, substates: Array, tensors: Iterable[Array]) -> "Rules":
        """Each rule's tensor is indexed by left, right and parent substate."""
        pairs, weights = [], []
        for tensor in tensors:
            left, right = np.nonzero(tensor.any(2))
            rows = -(-len(left) // LANES) * LANES
            indices, values = np.zeros((rows, 2), np.int32), np.zeros((rows, tensor.shape[2]))
            indices[: len(left), 0], indices[: len(left), 1], values[: len(left)] = left, right, tensor[left, right]
            pairs.append(indices)
            weights.append(values.reshape(-1, LANES, tensor.shape[2]).transpose(0, 2, 1).ravel())
        parents, row_counts = substates[labels[:, 0]], np.array([len(each) for each in pairs])
        starts = starts_of(row_counts)[:-1], starts_of(row_counts * parents)[:-1], starts_of(substates)[labels[:, 0]]
        table = np.stack([parents, row_counts // LANES, *starts], 1)
        return cls(labels, substates, table, np.concatenate(pairs), np.concatenate(weights))

    def dense(self) -> Iterator[Array]:
        for (_, left, right), (parents, blocks, row, start, _) in zip(self.labels.tolist(), self.table.tolist()):
            tensor = np.zeros((self.substates[left], 1 if right == NO_CHILD else self.substates[right], parents))
            stored = self.weights[start : start + blocks * parents * LANES].reshape(blocks, parents, LANES)
            values = stored.transpose(0, 2, 1).reshape(-1, parents)
            live = values.any(1)
            pairs = self.pairs[row : row + blocks * LANES][live]
            tensor[pairs[:, 0], pairs[:, 1]] = values[live]
            yield tensor

    def reestimated(self, counts: Array, mixing: Array | None) -> "Rules":
        """The M step. It takes `counts` over."""
        kernels.normalise(self.table, counts, np.zeros(self.substates.sum()), SMALLEST_WEIGHT)
        if mixing is not None:
            counts, unsmoothed = np.empty_like(counts), counts
            kernels.smooth(self.table, unsmoothed, mixing, counts)
            kernels.normalise(self.table, counts, np.zeros(self.substates.sum()), SMALLEST_WEIGHT)
        return replace(self, weights=counts)

    def pruned(self) -> "Rules":
        table, pairs, weights = self.table.copy(), np.zeros_like(self.pairs), np.zeros_like(self.weights)
        kernels.drop_dead_rows(table, self.pairs, self.weights, pairs, weights)
        rows = table[:, 1] * LANES
        return replace(self, table=table, pairs=pairs[: rows.sum()], weights=weights[: (rows * table[:, 0]).sum()])
