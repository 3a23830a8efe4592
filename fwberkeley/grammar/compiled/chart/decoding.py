"""Find the best trees of a forest by max-rule decoding.

A *node* is a label over a span. It has two *vertices*: its bottom, which a word or a binary rule builds, and its top,
which may also be a unary rule's parent. An *arc* builds one vertex from up to two others. A *derivation* of a vertex is
an arc with a derivation of each child. Derivation `v` is the best one of vertex `v`.
"""

import heapq
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart.grammars import NONE
from fwberkeley.grammar.compiled.chart.items import cell_of
from fwberkeley.grammar.compiled.chart.limits import Limits, permits
from fwberkeley.grammar.compiled.jit import inner_loop, kernel, signed
from fwberkeley.grammar.tables import NO_LABEL, ROOT_LABEL, Array

NODE = np.dtype([("start", np.int16), ("end", np.int16), ("label", np.int16), ("posterior", np.float32)], align=True)
# `middle` is the node that a unary arc shows between its ends.
_ARC = np.dtype([*((name, np.int32) for name in ("parent", "left", "right", "middle")), ("weight", np.float64)])
_BOTTOM, _TOP = 0, 1
_ROOT = _TOP  # of node 0
_UNKNOWN = -2


class Hypergraph(NamedTuple):
    """A forest as vertices and arcs, with the best derivation of each vertex."""

    nodes: Array
    arcs: Array
    derivations: Array  # rows of an arc and its two children's derivations
    scores: Array  # by derivation


class Trees(NamedTuple):
    """Trees of one sentence, the best first. `members[starts[i] : starts[i + 1]]` has tree i's nodes in pre-order."""

    nodes: Array
    members: Array
    starts: Array
    scores: Array

    def as_lists(self) -> list[list[int]]:
        members = self.members.tolist()
        return [members[start:end] for start, end in pairwise(self.starts.tolist())]


def best_trees(graph: Hypergraph, count: int) -> Trees:
    """Return the `count` trees with the highest scores, or all that there are."""
    if graph.scores[_ROOT] == -np.inf:
        return _read_out(graph, np.empty(0, np.int64))
    return _read_out(*_enumerate(graph, count)) if count > 1 else _read_out(graph, np.array([_ROOT]))


@kernel
def hypergraph_of(edges: Array, length: int, between: Array, bonuses: Array, limits: Limits) -> Hypergraph:
    """Return the hypergraph of a forest's edges, in which `between[parent, child]` stands inside a unary edge.

    A tree's score is the sum of log(posterior) over its edges, plus `bonuses[cell, label]` for each node.
    """
    node_of, size = np.full(bonuses.shape, NONE, np.int32), np.zeros(1, np.int64)
    nodes, arcs, count = np.empty(3 * len(edges) + 1, NODE), np.empty(2 * len(edges), _ARC), 0
    table = node_of, nodes, size
    _node(table, length, 0, length, ROOT_LABEL)
    for edge in edges:
        start, end, split, cell = edge.start, edge.end, edge.split, cell_of(edge.start, edge.end, length)
        parent, left, right, middle = _node(table, length, start, end, edge.parent), NONE, NONE, NONE
        weight = np.log(np.float64(edge.posterior)) + bonuses[cell, edge.parent]
        nodes[parent].posterior += edge.posterior
        lowest_layer, highest_layer = _BOTTOM, _TOP if permits(limits, cell, edge.parent, edge.parent) else _BOTTOM
        if split != NONE:
            left = 2 * _node(table, length, start, split, edge.left) + _TOP
            right = 2 * _node(table, length, split, end, edge.right) + _TOP
        elif edge.left != NONE:
            lowest_layer = highest_layer = _TOP
            left = 2 * _node(table, length, start, end, edge.left) + _BOTTOM
            label = between[edge.parent, edge.left]
            if label != NO_LABEL:
                middle = _node(table, length, start, end, label)
                weight += bonuses[cell, label]
                nodes[middle].posterior += edge.posterior
        for layer in range(lowest_layer, highest_layer + 1):
            arc = arcs[count]
            arc.parent, arc.left, arc.right, arc.middle, arc.weight = 2 * parent + layer, left, right, middle, weight
            count += 1
    derivations, scores = np.empty((2 * size[0], 3), np.int64), np.full(2 * size[0], -np.inf)
    _find_best(arcs[:count], derivations, scores)
    return Hypergraph(nodes[: size[0]], arcs[:count], derivations, scores)


@inner_loop
def _node(table: tuple[Array, Array, Array], length: int, start: int, end: int, label: int) -> int:
    """Return the number of a label over a span, and add it to the table if it is new."""
    node_of, nodes, size = table
    cell = cell_of(start, end, length)
    if node_of[cell, label] == NONE:
        node_of[cell, label], node = size[0], nodes[size[0]]
        node.start, node.end, node.label, node.posterior = start, end, label, 0
        size[0] += 1
    return signed(node_of[cell, label])


@inner_loop
def _find_best(arcs: Array, derivations: Array, scores: Array) -> None:
    """Fill in each vertex's best derivation and its score. Each arc comes after those that build its children."""
    for number, arc in enumerate(arcs):
        score = arc.weight + _score_of(scores, arc.left) + _score_of(scores, arc.right)
        if score > scores[arc.parent]:
            scores[arc.parent], best = score, derivations[arc.parent]
            best[0], best[1], best[2] = number, arc.left, arc.right


@inner_loop
def _score_of(scores: Array, derivation: int) -> float:
    return 0.0 if derivation == NONE else scores[derivation]


@kernel
def _enumerate(graph: Hypergraph, count: int) -> tuple[Hypergraph, Array]:
    """Return the graph with more derivations, and the root's `count` best (Huang and Chiang 2005, algorithm 3).

    A vertex's next derivation is sought only when a parent asks for it. Each vertex has a heap of candidates.
    """
    arcs = graph.arcs
    rows, scores = [(row[0], row[1], row[2]) for row in graph.derivations], [score for score in graph.scores]  # noqa: C416
    following = [_UNKNOWN] * len(rows)  # for each derivation, the next best of its vertex
    heaps = [[(0.0, 0, 0, 0)][:0] for _ in rows]  # empty, but Numba knows their type
    last_arc, earlier_arc = np.full(len(rows), NONE), np.empty(len(arcs), np.int64)  # lists of each vertex's arcs
    for number, arc in enumerate(arcs):
        earlier_arc[number], last_arc[arc.parent] = last_arc[arc.parent], number

    def offer(number: int, left: int, right: int) -> None:
        score = arcs[number].weight + (scores[left] if left != NONE else 0) + (scores[right] if right != NONE else 0)
        if score > -np.inf:
            heapq.heappush(heaps[arcs[number].parent], (-score, number, left, right))

    roots, wanted = [signed(_ROOT)], [signed(_ROOT)]
    while wanted:
        latest = wanted[-1]
        number, left, right = rows[latest]
        vertex = arcs[number].parent
        # The left child moves on only while the right is at its best, so that no pair is offered twice.
        moves_left = left != NONE and right == arcs[number].right
        if right != NONE and following[right] == _UNKNOWN:
            wanted.append(right)
            continue
        if moves_left and following[left] == _UNKNOWN:
            wanted.append(left)
            continue
        wanted.pop()

        other = last_arc[vertex] if latest == vertex else NONE  # the other arcs join in once the best is used
        while other != NONE:
            if other != number:
                offer(other, signed(arcs[other].left), signed(arcs[other].right))
            other = earlier_arc[other]
        if right != NONE and following[right] != NONE:
            offer(number, left, following[right])
        if moves_left and following[left] != NONE:
            offer(number, following[left], right)

        following[latest] = len(rows) if heaps[vertex] else NONE
        if heaps[vertex]:
            cost, number, left, right = heapq.heappop(heaps[vertex])
            rows.append((number, left, right))
            scores.append(-cost)
            following.append(_UNKNOWN)
            if vertex == _ROOT:
                roots.append(following[latest])
                if len(roots) < count:
                    wanted.append(following[latest])
    return Hypergraph(graph.nodes, arcs, np.array(rows), np.array(scores)), np.array(roots)


@kernel
def _read_out(graph: Hypergraph, roots: Array) -> Trees:
    """Return the trees of these derivations, with only the nodes that they use."""
    most_in_a_tree = 6 * graph.nodes[0].end  # fewer than two spans for each word, with three nodes each
    members, starts = np.empty(len(roots) * most_in_a_tree, np.int64), np.zeros(len(roots) + 1, np.int64)
    pending, scores, count = np.empty(most_in_a_tree, np.int64), np.empty(len(roots)), 0
    for tree, root in enumerate(roots):
        pending[0], waiting = root, 1
        while waiting:
            waiting -= 1
            derivation = graph.derivations[pending[waiting]]
            arc = graph.arcs[derivation[0]]
            for node in (signed(arc.parent // 2), signed(arc.middle)):
                members[count] = node
                count += node != NONE
            for child in (derivation[2], derivation[1]):
                pending[waiting] = child
                waiting += child != NONE
        starts[tree + 1], scores[tree] = count, graph.scores[root]

    nodes, number_of, used = np.empty_like(graph.nodes), np.full(len(graph.nodes), NONE), 0
    for place, node in enumerate(members[:count]):
        if number_of[node] == NONE:
            nodes[used], number_of[node] = graph.nodes[node], used
            used += 1
        members[place] = number_of[node]
    return Trees(nodes[:used], members[:count], starts, scores)
