"""The inner loops of EM.

A rule's live (left, right) substate pairs are its *rows*, stored in *blocks* of four. Its weights are laid out as
[block][parent substate][lane], so one vector operation serves four rows. A unary rule is a binary one whose right
child is a dummy with a single substate.

Inside scores are rescaled to sum to one at every node, so no sentence is long enough to underflow. Outside scores
are scaled to match: at a node, inside times outside is the expected count of each substate.
"""

import numpy as np

from fwberkeley.grammar.compiled.jit import inner_loop, kernel
from fwberkeley.grammar.compiled.simd import LANES, lane, load, multiply_add, pack, splat, store

Array = np.ndarray
_at = np.uint64  # as `unsigned`, but a large grammar has more weights than that holds
# The outside score of an impossible substate has no natural bound, and infinity times zero would poison a count.
_LARGEST_OUTSIDE = 1e200


@inner_loop
def _total(vector: Array) -> float:
    return (lane(vector, 0) + lane(vector, 1)) + (lane(vector, 2) + lane(vector, 3))


@kernel
def inside_pass(
    nodes: Array, rules: Array, pairs: Array, weights: Array, inside: Array, scales: Array, products: Array
) -> None:
    """Rows of `nodes` are (rule, own cell, left cell, right cell), children first.

    Rows of `rules` are (parent substates, blocks, first row, first weight, first parent total).
    """
    for node in range(len(nodes)):
        rule, own, left, right = nodes[node, 0], nodes[node, 1], nodes[node, 2], nodes[node, 3]
        parents, blocks, first_row, first_weight = rules[rule, 0], rules[rule, 1], rules[rule, 2], rules[rule, 3]
        for row in range(blocks * LANES):
            pair = _at(first_row + row)
            products[_at(row)] = inside[_at(left + pairs[pair, 0])] * inside[_at(right + pairs[pair, 1])]
        total, stride = 0.0, parents * LANES
        # Two parents at a time keep two chains of additions in flight. An odd one out is simply done twice.
        for parent in range(0, parents, 2):
            other = min(parent + 1, parents - 1)
            first = second = splat(0.0)
            for block in range(blocks):
                children, position = load(products, block * LANES), first_weight + block * stride
                first = multiply_add(load(weights, position + parent * LANES), children, first)
                second = multiply_add(load(weights, position + other * LANES), children, second)
            first_score, second_score = _total(first), _total(second)
            inside[_at(own + parent)], inside[_at(own + other)] = first_score, second_score
            total += first_score + (second_score if other != parent else 0.0)
        scale = 1.0 / total if total > 0 else 0.0
        scales[node] = scale
        for parent in range(parents):
            inside[_at(own + parent)] *= scale


@kernel
def outside_pass(
    nodes: Array, rules: Array, pairs: Array, weights: Array, inside: Array, scales: Array, outside: Array, uses: Array
) -> None:
    """Fill in `outside` from the roots down. `uses` times `weights` are the expected rule counts."""
    above = np.empty(rules[:, 0].max())
    for node in range(len(nodes) - 1, -1, -1):
        rule, own, left, right = nodes[node, 0], nodes[node, 1], nodes[node, 2], nodes[node, 3]
        parents, blocks, row, position = rules[rule, 0], rules[rule, 1], rules[rule, 2], rules[rule, 3]
        for parent in range(parents):
            above[_at(parent)] = min(outside[_at(own + parent)] * scales[node], _LARGEST_OUTSIDE)
        for _ in range(blocks):
            l0, r0 = _at(left + pairs[_at(row), 0]), _at(right + pairs[_at(row), 1])
            l1, r1 = _at(left + pairs[_at(row + 1), 0]), _at(right + pairs[_at(row + 1), 1])
            l2, r2 = _at(left + pairs[_at(row + 2), 0]), _at(right + pairs[_at(row + 2), 1])
            l3, r3 = _at(left + pairs[_at(row + 3), 0]), _at(right + pairs[_at(row + 3), 1])
            a0, a1, a2, a3 = inside[l0], inside[l1], inside[l2], inside[l3]
            b0, b1, b2, b3 = inside[r0], inside[r1], inside[r2], inside[r3]
            children, flow = pack(a0 * b0, a1 * b1, a2 * b2, a3 * b3), splat(0.0)
            for parent in range(parents):
                pull = splat(above[_at(parent)])
                flow = multiply_add(load(weights, position), pull, flow)
                store(uses, position, multiply_add(children, pull, load(uses, position)))
                position += LANES
            outside[l0] += lane(flow, 0) * b0
            outside[r0] += lane(flow, 0) * a0
            outside[l1] += lane(flow, 1) * b1
            outside[r1] += lane(flow, 1) * a1
            outside[l2] += lane(flow, 2) * b2
            outside[r2] += lane(flow, 2) * a2
            outside[l3] += lane(flow, 3) * b3
            outside[r3] += lane(flow, 3) * a3
            row += LANES


@kernel
def normalise(rules: Array, weights: Array, totals: Array, floor: float) -> None:
    """Make each parent substate's rules sum to one, and zero those that fall below `floor`."""
    for rule in range(len(rules)):
        position = rules[rule, 3]
        for _ in range(rules[rule, 1]):
            for parent in range(rules[rule, 4], rules[rule, 4] + rules[rule, 0]):
                totals[parent] += _total(load(weights, position))
                position += LANES
    for rule in range(len(rules)):
        position = rules[rule, 3]
        for _ in range(rules[rule, 1]):
            for parent in range(rules[rule, 4], rules[rule, 4] + rules[rule, 0]):
                scale = 1.0 / totals[parent] if totals[parent] > 0 else 0.0
                for offset in range(LANES):
                    weight = weights[_at(position + offset)] * scale
                    weights[_at(position + offset)] = weight if weight >= floor else 0.0
                position += LANES


@kernel
def smooth(rules: Array, weights: Array, mixing: Array, smoothed: Array) -> None:
    """Mix each row's weights across parent substates. `mixing` has one row for each substate of each label."""
    for rule in range(len(rules)):
        parents, position, first_parent = rules[rule, 0], rules[rule, 3], rules[rule, 4]
        for _ in range(rules[rule, 1]):
            for parent in range(parents):
                mixed = splat(0.0)
                for other in range(parents):
                    share = splat(mixing[first_parent + parent, other])
                    mixed = multiply_add(share, load(weights, position + other * LANES), mixed)
                store(smoothed, position + parent * LANES, mixed)
            position += parents * LANES


@kernel
def drop_dead_rows(rules: Array, pairs: Array, weights: Array, new_pairs: Array, new_weights: Array) -> None:
    """Copy the rows that still have a weight into zeroed arrays, and update `rules` to point at them."""
    next_row = next_weight = 0
    for rule in range(len(rules)):
        parents, kept = rules[rule, 0], 0
        for row in range(rules[rule, 1] * LANES):
            source = rules[rule, 3] + row // LANES * parents * LANES + row % LANES
            target, total = next_weight + kept // LANES * parents * LANES + kept % LANES, 0.0
            for parent in range(parents):
                total += weights[source + parent * LANES]
            if total > 0:
                for parent in range(parents):
                    new_weights[target + parent * LANES] = weights[source + parent * LANES]
                for side in range(2):
                    new_pairs[next_row + kept, side] = pairs[rules[rule, 2] + row, side]
                kept += 1
        blocks = (kept + LANES - 1) // LANES
        rules[rule, 1], rules[rule, 2], rules[rule, 3] = blocks, next_row, next_weight
        next_row += blocks * LANES
        next_weight += blocks * LANES * parents


@kernel
def add_merge_losses(cells: Array, inside: Array, outside: Array, shares: Array, losses: Array) -> None:
    """Approximate the log-likelihood lost by merging each pair of sibling substates (Petrov et al. 2006, §2.3).

    Rows of `cells` are (cell, substates, first substate), one for each node of each tree.
    """
    for node in range(len(cells)):
        cell, substates, first = cells[node, 0], cells[node, 1], cells[node, 2]
        whole = 0.0
        for substate in range(cell, cell + substates):
            whole += inside[substate] * outside[substate]
        for sibling in range(0, substates - 1, 2):
            a, b = cell + sibling, cell + sibling + 1
            share_a, share_b = shares[first + sibling], shares[first + sibling + 1]
            merged = (inside[a] * share_a + inside[b] * share_b) / (share_a + share_b) * (outside[a] + outside[b])
            if merged > 0 and whole > 0:
                rest = max(whole - inside[a] * outside[a] - inside[b] * outside[b], 0.0)
                losses[first + sibling] += np.log(whole / (rest + merged))
