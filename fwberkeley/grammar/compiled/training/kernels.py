"""The inner loops of the E step.

A *batch* is up to eight nodes with the same rule, one in each lane of a vector. A rule's live (left, right) substate
pairs are its *rows*, each with a weight for each parent substate. A unary rule is a binary one whose right child is a
dummy with a single substate.

Inside scores are rescaled to sum to one at every node, so no sentence is long enough to underflow. Outside scores
are scaled to match: at a node, inside times outside is the expected count of each substate.
"""

from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.jit import helper, inner_loop, kernel
from fwberkeley.grammar.compiled.training.doubles import LANES, load, splat, splat_from, store, transpose
from fwberkeley.grammar.compiled.vectors import aligned_zeros
from fwberkeley.grammar.tables import Array

# The columns of a node: its rule, and where the scores of itself and of its children begin.
_RULE, _OWN, _LEFT, _RIGHT = range(4)
# The outside score of an impossible substate has no natural bound, and infinity times zero would poison a count.
_LARGEST_OUTSIDE = 1e200


class RuleShape(NamedTuple):
    """The sizes of one rule's arrays, and where they begin: a row of `Rules.table`."""

    parents: int  # substates
    lefts: int
    rights: int
    stride: int  # `parents`, padded to whole vectors
    rows: int
    first_row: int
    first_weight: int
    first_parent: int  # counted through the substates of all labels


@inner_loop
def rule_at(rules: Array, number: int) -> RuleShape:
    row = rules[number]
    return RuleShape(row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7])


class _NodeBatch(NamedTuple):
    """Working memory for one batch of nodes. Each array has a vector for each substate, unless it says otherwise."""

    left: Array
    right: Array
    parent: Array
    left_outside: Array
    right_outside: Array
    parent_by_node: Array  # `parent`, with each block of eight transposed
    products: Array  # for each row, of its children's inside scores
    flows: Array  # for each row, its weights times the parent's outside scores


@helper
def _new_batch(rules: Array) -> _NodeBatch:
    substates = rows = 0
    for number in range(len(rules)):
        rule = rule_at(rules, number)
        substates, rows = max(substates, rule.parents, rule.lefts, rule.rights), max(rows, rule.rows)
    space = aligned_zeros(6 * (substates + LANES) * LANES, np.float64).reshape(6, -1)
    by_row = aligned_zeros(2 * (rows + 1) * LANES, np.float64).reshape(2, -1)
    return _NodeBatch(space[0], space[1], space[2], space[3], space[4], space[5], by_row[0], by_row[1])


@kernel
def inside_pass(nodes: Array, batches: Array, grammar: tuple[Array, ...], inside: Array, scales: Array) -> None:
    """Fill in the inside scores and scaling factors of `nodes`, in which children must come before their parents.

    `batches` has each batch's first node, and then the number of nodes. Scores are read and written in whole vectors,
    so a vector's worth of spare cells must follow the last node's.
    """
    rules, pairs, weights = grammar
    batch = _new_batch(rules)
    for number in range(len(batches) - 1):
        members = range(batches[number], batches[number + 1])
        rule = rule_at(rules, nodes[members.start, _RULE])
        _multiply_children(nodes, members, rule, pairs, inside, batch)
        _apply_rule(rule, weights, batch.products, batch.parent)
        _store_rescaled(nodes, members, rule, inside, scales, batch)


@inner_loop
def _gather(scores: Array, nodes: Array, members: range, column: int, substates: int, vectors: Array) -> None:
    """Copy the scores that `column` of each node points to into one lane of `vectors`. Spare lanes repeat the last."""
    for block in range(0, substates, LANES):
        for lane in range(LANES):
            node = min(members.start + lane, members.stop - 1)
            store(vectors, (block + lane) * LANES, load(scores, nodes[node, column] + block))
        transpose(vectors, block * LANES)


@inner_loop
def _multiply_children(
    nodes: Array, members: range, rule: RuleShape, pairs: Array, inside: Array, batch: _NodeBatch
) -> None:
    _gather(inside, nodes, members, _LEFT, rule.lefts, batch.left)
    _gather(inside, nodes, members, _RIGHT, rule.rights, batch.right)
    own_pairs = pairs[rule.first_row :]
    for row in range(rule.rows):
        left, right = load(batch.left, own_pairs[row, 0] * LANES), load(batch.right, own_pairs[row, 1] * LANES)
        store(batch.products, row * LANES, left * right)


@inner_loop
def _apply_rule(rule: RuleShape, weights: Array, products: Array, parents: Array) -> None:
    # Four parents at a time keep four chains of additions in flight. Those past the last have weights of zero.
    for parent in range(0, rule.parents, 4):
        a = b = c = d = splat(0.0)
        for row in range(rule.rows):
            children, place = load(products, row * LANES), rule.first_weight + row * rule.stride + parent
            a += splat_from(weights, place) * children
            b += splat_from(weights, place + 1) * children
            c += splat_from(weights, place + 2) * children
            d += splat_from(weights, place + 3) * children
        for substate, scores in enumerate((a, b, c, d), parent):
            store(parents, substate * LANES, scores)


@inner_loop
def _store_rescaled(
    nodes: Array, members: range, rule: RuleShape, inside: Array, scales: Array, batch: _NodeBatch
) -> None:
    """Write each node's inside scores, scaled to sum to one. What spills past them is overwritten by later nodes."""
    totals = splat(0.0)
    for parent in range(rule.parents):
        totals += load(batch.parent, parent * LANES)
    store(batch.products, 0, totals)
    for block in range(0, rule.parents, LANES):
        transpose(batch.parent, block * LANES)
    for lane, node in enumerate(members):
        scales[node] = scale = 1.0 / batch.products[lane] if batch.products[lane] > 0 else 0.0
        for block in range(0, rule.parents, LANES):
            store(inside, nodes[node, _OWN] + block, load(batch.parent, (block + lane) * LANES) * splat(scale))


@kernel
def outside_pass(
    nodes: Array, batches: Array, grammar: tuple[Array, ...], inside: Array, scales: Array, outside: Array, uses: Array
) -> None:
    """Fill in `outside` from the roots down, and add to `uses`. Expected rule counts = `uses * weights`."""
    rules, pairs, weights = grammar
    batch = _new_batch(rules)
    for number in range(len(batches) - 2, -1, -1):
        members = range(batches[number], batches[number + 1])
        rule = rule_at(rules, nodes[members.start, _RULE])
        _multiply_children(nodes, members, rule, pairs, inside, batch)
        _gather_parents(nodes, members, rule, scales, outside, batch)
        _count_uses(rule, uses, batch)
        _pass_down(rule, pairs, weights, batch)
        _scatter(outside, nodes, members, _LEFT, rule.lefts, batch.left_outside)
        _scatter(outside, nodes, members, _RIGHT, rule.rights, batch.right_outside)


@inner_loop
def _gather_parents(
    nodes: Array, members: range, rule: RuleShape, scales: Array, outside: Array, batch: _NodeBatch
) -> None:
    """Copy the nodes' outside scores into the batch. Spare lanes get zeros, so that they count for nothing."""
    for block in range(0, rule.parents, LANES):
        for lane in range(LANES):
            node = min(members.start + lane, members.stop - 1)
            scale = splat(scales[node] if lane < len(members) else 0.0)
            scores = min(load(outside, nodes[node, _OWN] + block) * scale, splat(_LARGEST_OUTSIDE))
            store(batch.parent, (block + lane) * LANES, scores)
            store(batch.parent_by_node, (block + lane) * LANES, scores)
        transpose(batch.parent, block * LANES)


@inner_loop
def _add_mixtures(vectors: Array, amounts: Array, amount_step: int, totals: Array, total_step: int, rows: int) -> None:
    """To each row's vector of `totals`, add the first eight `vectors`, weighted by that row's eight `amounts`."""
    low = load(vectors, 0), load(vectors, 8), load(vectors, 16), load(vectors, 24)
    high = load(vectors, 32), load(vectors, 40), load(vectors, 48), load(vectors, 56)
    for row in range(rows):
        first, second = load(totals, row * total_step), splat(0.0)  # two chains of additions in flight
        for lane in range(4):
            first += splat_from(amounts, row * amount_step + lane) * low[lane]
            second += splat_from(amounts, row * amount_step + 4 + lane) * high[lane]
        store(totals, row * total_step, first + second)


@inner_loop
def _count_uses(rule: RuleShape, uses: Array, batch: _NodeBatch) -> None:
    """Add the batch's share to the rule's `uses`. The lanes here are parent substates, so that no vector is summed."""
    for block in range(0, rule.parents, LANES):
        above, own_uses = batch.parent_by_node[block * LANES :], uses[rule.first_weight + block :]
        _add_mixtures(above, batch.products, LANES, own_uses, rule.stride, rule.rows)


@inner_loop
def _pass_down(rule: RuleShape, pairs: Array, weights: Array, batch: _NodeBatch) -> None:
    for block in range(0, rule.parents, LANES):
        above, own_weights = batch.parent[block * LANES :], weights[rule.first_weight + block :]
        _add_mixtures(above, own_weights, rule.stride, batch.flows, LANES, rule.rows)
    own_pairs = pairs[rule.first_row :]
    for row in range(rule.rows):
        flow, left, right = load(batch.flows, row * LANES), own_pairs[row, 0] * LANES, own_pairs[row, 1] * LANES
        store(batch.flows, row * LANES, splat(0.0))
        store(batch.left_outside, left, load(batch.left_outside, left) + flow * load(batch.right, right))
        store(batch.right_outside, right, load(batch.right_outside, right) + flow * load(batch.left, left))


@inner_loop
def _scatter(scores: Array, nodes: Array, members: range, column: int, substates: int, vectors: Array) -> None:
    """Add each lane of `vectors` to the scores that `column` of its node points to, and reset `vectors` to zero."""
    for block in range(0, substates, LANES):
        transpose(vectors, block * LANES)
        for lane, node in enumerate(members):
            place = nodes[node, column] + block
            store(scores, place, load(scores, place) + load(vectors, (block + lane) * LANES))
        for lane in range(LANES):
            store(vectors, (block + lane) * LANES, splat(0.0))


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
