"""Order nodes so that children come first, and nodes with the same rule come in batches that are nearly full."""

import numpy as np

from fwberkeley.grammar.compiled.jit import kernel
from fwberkeley.grammar.compiled.training.doubles import LANES
from fwberkeley.grammar.tables import Array

# How many nodes of a rule are looked at to fill a batch, which keeps the time linear.
_LOOK_AHEAD = 200


def schedule(rule: Array, children: Array) -> tuple[Array, Array]:
    """The nodes in their new order, and where each batch begins, with their total last.

    Children must come first already. A child that is negative is no node, and is not waited for.
    """
    deepest_first = np.argsort(-_depths(children), kind="stable")
    by_rule = deepest_first[np.argsort(rule[deepest_first], kind="stable")]
    return _fill_batches(rule, children, deepest_first, by_rule, np.argsort(by_rule))


@kernel
def _depths(children: Array) -> Array:
    depths = np.zeros(len(children), np.int64)
    for node in range(len(children) - 1, -1, -1):
        for child in children[node]:
            if child >= 0:
                depths[child] = max(depths[child], depths[node] + 1)
    return depths


@kernel
def _fill_batches(
    rule: Array, children: Array, deepest_first: Array, by_rule: Array, place: Array
) -> tuple[Array, Array]:
    """The deepest node that is left opens a batch, and takes along any of its rule whose children are done."""
    order, starts = np.empty(len(rule), np.int64), np.zeros(len(rule) + 1, np.int64)
    batch_of, batches, placed = np.full(len(rule), len(rule)), 0, 0
    for first in deepest_first:
        if batch_of[first] < batches:
            continue
        for node in by_rule[place[first] : place[first] + _LOOK_AHEAD]:
            if rule[node] != rule[first] or placed - starts[batches] == LANES:
                break
            is_ready = batch_of[node] > batches
            for child in children[node]:
                is_ready &= child < 0 or batch_of[child] < batches
            if is_ready:
                order[placed], batch_of[node] = node, batches
                placed += 1
        batches += 1
        starts[batches] = placed
    return order, starts[: batches + 1]
