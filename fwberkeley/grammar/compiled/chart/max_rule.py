"""Max-rule decoding: find the tree in a forest whose rules have the highest product of posteriors."""

import numpy as np

from fwberkeley.grammar.compiled.chart.grammars import NONE
from fwberkeley.grammar.compiled.chart.items import cell_of
from fwberkeley.grammar.compiled.jit import helper, kernel, signed
from fwberkeley.grammar.tables import NO_LABEL, ROOT_LABEL, Array

_BOTTOM, _TOP = 0, 1


@kernel
def best_tree(edges: Array, length: int, between: Array, bonuses: Array) -> list[tuple[int, int, int, float]]:
    """Return the start, end, label and posterior of each node of the best tree in pre-order, or [] if there is none.

    A tree's score is the sum of log(posterior) over its edges, plus `bonuses[cell, label]` for each node.
    `between[parent, child]` is the label that a unary edge shows in the middle.
    """
    # Few cells have edges, and only those get rows in the tables. Row 0 stays empty.
    row_of, rows = np.zeros((length + 1, length + 1), np.int32), 1
    for edge in edges:
        if row_of[edge.start, edge.end] == 0:
            row_of[edge.start, edge.end] = rows
            rows += 1
    best = np.full((rows, len(between), 2), -np.inf)
    chosen, posteriors = np.full((rows, len(between), 2), NONE, np.int32), np.zeros((rows, len(between)))

    for number, edge in enumerate(edges):
        start, end, split, parent, left = edge.start, edge.end, edge.split, edge.parent, edge.left
        row, cell = row_of[start, end], cell_of(start, end, length)
        score = np.log(edge.posterior) + bonuses[cell, parent]
        posteriors[row, parent] += edge.posterior
        lowest_layer = _BOTTOM
        if split != NONE:
            score += best[row_of[start, split], left, _TOP] + best[row_of[split, end], edge.right, _TOP]
        elif left != NONE:
            lowest_layer = _TOP
            score += best[row, left, _BOTTOM]
            middle = between[parent, left]
            if middle != NO_LABEL:
                score += bonuses[cell, middle]
                posteriors[row, middle] += edge.posterior
        for layer in range(lowest_layer, _TOP + 1):
            if score > best[row, parent, layer]:
                best[row, parent, layer], chosen[row, parent, layer] = score, number

    root = row_of[0, length], ROOT_LABEL, _TOP
    nodes = _backtrace(edges, chosen[root], between, row_of, chosen)
    return [(start, end, label, min(1.0, posteriors[row_of[start, end], label])) for start, end, label in nodes]


@helper
def _backtrace(edges: Array, top_edge: int, between: Array, row_of: Array, chosen: Array) -> list[tuple[int, int, int]]:
    """Return the nodes of the best tree under `top_edge` in pre-order, or [] if that edge is NONE."""
    nodes, pending = [], [top_edge]
    while pending and top_edge != NONE:
        edge = edges[pending.pop()]
        nodes.append((edge.start, edge.end, signed(edge.parent)))
        if edge.split != NONE:
            pending.append(chosen[row_of[edge.split, edge.end], edge.right, _TOP])
            pending.append(chosen[row_of[edge.start, edge.split], edge.left, _TOP])
        elif edge.left != NONE:
            if between[edge.parent, edge.left] != NO_LABEL:
                nodes.append((edge.start, edge.end, signed(between[edge.parent, edge.left])))
            pending.append(chosen[row_of[edge.start, edge.end], edge.left, _BOTTOM])
    return nodes
