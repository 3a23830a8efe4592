"""The inner loops of the E step.

They work on one batch of nodes at a time, and on four substates at a time. Scores come in two forms. *By substate*, a
vector has one substate's score for each of the eight nodes. *By node*, the n-th of four vectors has four substates of
node n in its low half, and those of node n + 4 in its high half. A unary rule's right child has the score 1.

Inside scores are rescaled to sum to one at every node, so no sentence is long enough to underflow. Outside scores
are scaled to match: at a node, inside times outside is the expected count of each substate.
"""

from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.jit import helper, inner_loop, kernel, single, unsigned
from fwberkeley.grammar.compiled.training.floats import (
    HALF,
    LANES,
    FourVectors,
    Vector,
    high_half,
    joined,
    load,
    load_half,
    low_half,
    splat,
    splat_from,
    spread,
    store,
    store_half,
    transposed,
)
from fwberkeley.grammar.compiled.training.rules import RuleShape, rule_at
from fwberkeley.grammar.compiled.vectors import aligned_zeros, flush_denormals, restore_denormals, short_loop
from fwberkeley.grammar.tables import Array

# The columns of a batch: its rule, where its first node's scores begin, and where those of each child do.
_RULE, _OWN, _LEFT, _RIGHT = 0, 1, 2, 2 + LANES
# The columns of a leaf: where its scores begin, where its emissions do, and how many there are.
_EMISSIONS, _SLOTS = 1, 2
_SMALLEST_INSIDE = 1e-36
# The outside score of an impossible substate has no natural bound, and infinity times zero would poison a count.
_LARGEST_OUTSIDE = 1e30


class _Scratch(NamedTuple):
    """Working memory for one batch. Each array has a vector for each substate, unless it says otherwise."""

    left: Array
    right: Array
    parent: Array
    left_outside: Array
    right_outside: Array
    products: Array  # for each row, of its children's inside scores
    flows: Array  # for each row, its weights times the parent's outside scores


@helper
def _new_scratch(table: Array) -> _Scratch:
    slots = rows = 0
    for number in range(len(table)):
        rule = rule_at(table, number)
        slots, rows = max(slots, rule.stride, rule.left_stride, rule.right_stride), max(rows, rule.rows)
    space = aligned_zeros(5 * slots * LANES, np.float32).reshape(5, -1)
    by_row = aligned_zeros(2 * (rows + 1) * LANES, np.float32).reshape(2, -1)
    return _Scratch(space[0], space[1], space[2], space[3], space[4], by_row[0], by_row[1])


class Weights(NamedTuple):
    """A grammar as the kernels read it: the arrays of `Rules`, with the emissions after the rules' own `values`.

    Four neighbouring parent substates often have no weight in a row. For the n-th four of rule r, the other
    rows are `live_rows[live_starts[r, n] : live_starts[r, n + 1]]`.
    """

    table: Array
    pairs: Array
    values: Array
    live_rows: Array
    live_starts: Array


@kernel
def find_live_rows(table: Array, values: Array, most_slots: int) -> tuple[Array, Array]:
    """Return the `live_rows` and `live_starts` of `Weights`."""
    live_rows = np.empty(len(values) // HALF + 1, np.uint32)
    live_starts, count = np.zeros((len(table), most_slots // HALF + 1), np.int64), 0
    for number in range(len(table)):
        rule = rule_at(table, number)
        live_starts[number, 0] = count
        for slot in range(0, rule.stride, HALF):
            for row in range(rule.rows):
                at = unsigned(rule.first_weight + row * rule.stride + slot)
                live_rows[count] = row
                count += values[at] + values[at + 1] + values[at + 2] + values[at + 3] > 0
            live_starts[number, slot // HALF + 1] = count
    return live_rows, live_starts


@inner_loop
def _live(weights: Weights, rule: int, slot: int) -> range:
    """Return the places in `live_rows` for a rule's four parent substates from `slot` on."""
    starts, four = weights.live_starts[rule], unsigned(slot // HALF)
    return range(starts[four], starts[four + 1])


@kernel
def inside_outside(leaves: Array, batches: Array, roots: Array, weights: Weights, chart: Array, uses: Array) -> None:
    """Fill in a shard's inside and outside scores, which are the rows of `chart`, and each weight's `uses`.

    Expected counts are `uses * weights.values`.
    """
    setting = flush_denormals()
    inside, outside, scratch = chart[0], chart[1], _new_scratch(weights.table)
    scales, last = np.empty(len(batches) * LANES, np.float32), rule_at(weights.table, len(weights.table) - 1)
    first_emission = last.first_weight + last.rows * last.stride
    _copy_emissions(leaves, weights.values[first_emission:], inside)
    _inside_pass(batches, weights, inside, scales, scratch)
    outside[:], uses[:] = 0, 0
    for root in roots:
        outside[root] += 1
    _outside_pass(batches, weights, inside, scales, outside, uses, scratch)
    _count_emissions(leaves, outside, uses[first_emission:])
    restore_denormals(setting)


@inner_loop
def _copy_emissions(leaves: Array, emissions: Array, inside: Array) -> None:
    for leaf in range(len(leaves)):
        for slot in range(0, leaves[leaf, _SLOTS], HALF):
            store_half(inside, leaves[leaf, 0] + slot, load_half(emissions, leaves[leaf, _EMISSIONS] + slot))


@inner_loop
def _count_emissions(leaves: Array, outside: Array, uses: Array) -> None:
    for leaf in range(len(leaves)):
        for slot in range(0, leaves[leaf, _SLOTS], HALF):
            _add_half(uses, leaves[leaf, _EMISSIONS] + slot, load_half(outside, leaves[leaf, 0] + slot))


@inner_loop
def _inside_pass(batches: Array, weights: Weights, inside: Array, scales: Array, scratch: _Scratch) -> None:
    for number in range(len(batches)):
        batch, totals = batches[number], splat(single(0))
        rule = rule_at(weights.table, batch[_RULE])
        _multiply_children(batch, rule, weights.pairs, inside, scratch)
        for slot in range(0, rule.stride, HALF):
            live, first = _live(weights, batch[_RULE], slot), rule.first_weight + slot
            a, b, c, d = _parents_inside(weights, live, first, rule.stride, scratch.products)
            _store_four(scratch.parent, slot, (a, b, c, d))
            totals += (a + b) + (c + d)
        scale = splat(single(1)) / max(totals, splat(single(_SMALLEST_INSIDE)))
        store(scales, number * LANES, scale)
        for slot in range(0, rule.stride, HALF):
            a, b, c, d = _load_four(scratch.parent, slot)
            for node, scores in enumerate(transposed((a * scale, b * scale, c * scale, d * scale))):
                store_half(inside, batch[_OWN] + node * rule.stride + slot, low_half(scores))
                store_half(inside, batch[_OWN] + (node + HALF) * rule.stride + slot, high_half(scores))


@inner_loop
def _load_four(vectors: Array, first: int) -> FourVectors:
    at = first * LANES
    return load(vectors, at), load(vectors, at + LANES), load(vectors, at + 2 * LANES), load(vectors, at + 3 * LANES)


@inner_loop
def _store_four(vectors: Array, first: int, values: FourVectors) -> None:
    for number, value in enumerate(values, first):
        store(vectors, number * LANES, value)


@inner_loop
def _load_halves(scores: Array, low: int, high: int) -> Vector:
    return joined(load_half(scores, low), load_half(scores, high))


@inner_loop
def _add_half(scores: Array, place: int, more: Vector) -> None:
    store_half(scores, place, load_half(scores, place) + more)


@inner_loop
def _gather(scores: Array, places: Array, stride: int, vectors: Array) -> None:
    """Copy the scores of the eight nodes at `places` into `vectors`, by substate."""
    p0, p1, p2, p3, p4, p5, p6, p7 = (
        places[0],
        places[1],
        places[2],
        places[3],
        places[4],
        places[5],
        places[6],
        places[7],
    )
    for slot in range(0, stride, HALF):
        short_loop()
        a, b = _load_halves(scores, p0 + slot, p4 + slot), _load_halves(scores, p1 + slot, p5 + slot)
        c, d = _load_halves(scores, p2 + slot, p6 + slot), _load_halves(scores, p3 + slot, p7 + slot)
        _store_four(vectors, slot, transposed((a, b, c, d)))


@inner_loop
def _multiply_children(batch: Array, rule: RuleShape, pairs: Array, inside: Array, scratch: _Scratch) -> None:
    store(scratch.right, 0, splat(single(1)))
    _gather(inside, batch[_LEFT:], rule.left_stride, scratch.left)
    _gather(inside, batch[_RIGHT:], rule.right_stride, scratch.right)
    for row in range(rule.rows):
        short_loop()
        pair = pairs[unsigned(rule.first_row + row)]
        store(scratch.products, row * LANES, load(scratch.left, pair[0] * LANES) * load(scratch.right, pair[1] * LANES))


@inner_loop
def _parents_inside(weights: Weights, live: range, first: int, stride: int, products: Array) -> FourVectors:
    """Return the inside scores of four parent substates, whose weights in the first row begin at `first`."""
    a = b = c = d = splat(single(0))
    for index in live:
        short_loop()
        row = weights.live_rows[unsigned(index)]
        children, place = load(products, row * LANES), first + row * stride
        a += splat_from(weights.values, place) * children
        b += splat_from(weights.values, place + 1) * children
        c += splat_from(weights.values, place + 2) * children
        d += splat_from(weights.values, place + 3) * children
    return a, b, c, d


@inner_loop
def _outside_pass(
    batches: Array, weights: Weights, inside: Array, scales: Array, outside: Array, uses: Array, scratch: _Scratch
) -> None:
    for number in range(len(batches) - 1, -1, -1):
        batch = batches[number]
        rule = rule_at(weights.table, batch[_RULE])
        _multiply_children(batch, rule, weights.pairs, inside, scratch)
        scale = spread(load(scales, number * LANES))
        for slot in range(0, rule.stride, HALF):
            parents, first = _scaled_outside(outside, batch[_OWN] + slot, rule.stride, scale), rule.first_weight + slot
            _weigh_rows(weights, _live(weights, batch[_RULE], slot), first, rule.stride, parents, uses, scratch)
        _pass_down(rule, weights.pairs, scratch)
        _scatter(outside, batch[_LEFT:], rule.left_stride, scratch.left_outside)
        _scatter(outside, batch[_RIGHT:], rule.right_stride, scratch.right_outside)
        store(scratch.right_outside, 0, splat(single(0)))  # which a unary rule has written to


@inner_loop
def _scaled_outside(outside: Array, first: int, stride: int, scale: FourVectors) -> FourVectors:
    """Return four outside scores of each of eight nodes that lie `stride` apart, by node."""
    most, high = splat(single(_LARGEST_OUTSIDE)), first + HALF * stride
    return (
        min(_load_halves(outside, first, high) * scale[0], most),
        min(_load_halves(outside, first + stride, high + stride) * scale[1], most),
        min(_load_halves(outside, first + 2 * stride, high + 2 * stride) * scale[2], most),
        min(_load_halves(outside, first + 3 * stride, high + 3 * stride) * scale[3], most),
    )


@inner_loop
def _weigh_rows(
    weights: Weights, live: range, first: int, stride: int, by_node: FourVectors, uses: Array, scratch: _Scratch
) -> None:
    """Add what four parent substates give to each row's `uses`, and to its flow. Their weights begin at `first`."""
    a, b, c, d = transposed(by_node)
    for index in live:
        short_loop()
        row = weights.live_rows[unsigned(index)]
        place, children = first + row * stride, spread(load(scratch.products, row * LANES))
        used = children[0] * by_node[0] + children[1] * by_node[1] + children[2] * by_node[2] + children[3] * by_node[3]
        flow = load(scratch.flows, row * LANES)
        flow += splat_from(weights.values, place) * a
        flow += splat_from(weights.values, place + 1) * b
        flow += splat_from(weights.values, place + 2) * c
        flow += splat_from(weights.values, place + 3) * d
        store(scratch.flows, row * LANES, flow)
        _add_half(uses, place, low_half(used) + high_half(used))


@inner_loop
def _pass_down(rule: RuleShape, pairs: Array, scratch: _Scratch) -> None:
    """Add each row's flow to its children's outside scores, and reset the flows to zero."""
    for row in range(rule.rows):
        short_loop()
        pair = pairs[unsigned(rule.first_row + row)]
        flow, left, right = load(scratch.flows, row * LANES), pair[0] * LANES, pair[1] * LANES
        store(scratch.flows, row * LANES, splat(single(0)))
        store(scratch.left_outside, left, load(scratch.left_outside, left) + flow * load(scratch.right, right))
        store(scratch.right_outside, right, load(scratch.right_outside, right) + flow * load(scratch.left, left))


@inner_loop
def _scatter(scores: Array, places: Array, stride: int, vectors: Array) -> None:
    """Add `vectors`, which are by substate, to the scores of the eight nodes at `places`, and reset them to zero."""
    zero = splat(single(0))
    for slot in range(0, stride, HALF):
        short_loop()
        for node, more in enumerate(transposed(_load_four(vectors, slot))):
            _add_half(scores, places[node] + slot, low_half(more))
            _add_half(scores, places[node + HALF] + slot, high_half(more))
        _store_four(vectors, slot, (zero, zero, zero, zero))


@kernel
def add_merge_losses(items: Array, chart: Array, shares: Array, losses: Array) -> None:
    """Approximate the log-likelihood lost by merging each pair of sibling substates (Petrov et al. 2006, §2.3).

    `items` has a row for each node of each tree: where its scores begin, its substates, and its first slot. `shares`
    has each slot's share of its pair's expected count. A pair's loss is added at its first slot.
    """
    inside, outside = chart[0], chart[1]
    # A logarithm for each node would take most of the time, so the likelihood ratios are multiplied up first.
    ratios = np.ones(len(losses))
    for item in range(len(items)):
        start, substates, first = items[item, 0], items[item, 1], items[item, 2]
        whole = 0.0
        for cell in range(start, start + substates):
            whole += np.float64(inside[unsigned(cell)]) * outside[unsigned(cell)]
        for sibling in range(0, substates - 1, 2):
            a, b, slot = unsigned(start + sibling), unsigned(start + sibling + 1), unsigned(first + sibling)
            inside_a, inside_b = np.float64(inside[a]), np.float64(inside[b])
            merged = (inside_a * shares[slot] + inside_b * shares[slot + 1]) * (np.float64(outside[a]) + outside[b])
            if merged > 0 and whole > 0:
                ratios[slot] *= (max(whole - inside_a * outside[a] - inside_b * outside[b], 0.0) + merged) / whole
                if not 1e-100 < ratios[slot] < 1e100:
                    losses[slot], ratios[slot] = losses[slot] - np.log(ratios[slot]), 1.0
    for slot in range(len(losses)):
        losses[slot] -= np.log(ratios[slot])
