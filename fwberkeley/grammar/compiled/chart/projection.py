"""Coarser grammars, in which several substates are one."""

import numpy as np

from fwberkeley.grammar.tables import Array, RuleTable, Tables

_DEEPEST_EXPECTED_TREE = 100


def expected_counts(tables: Tables) -> Array:
    """How often each substate occurs in a tree of the grammar. None is quite zero."""
    size = len(tables.label_of)

    def children_of(rules: RuleTable) -> Array:
        parent, *children = rules.substates.T.astype(np.int64)
        by_child = [np.bincount(child * size + parent, rules.weights, size**2) for child in children]
        return np.sum(by_child, 0).reshape(size, size)

    by_unary, by_binary = children_of(tables.unary), children_of(tables.binary)
    counts, at_depth = np.full(size, 1e-30), np.eye(1, size)[0]
    for _ in range(_DEEPEST_EXPECTED_TREE):
        at_depth += by_unary @ at_depth
        counts += at_depth
        at_depth = by_binary @ at_depth
    return counts


def shares_in(groups: Array, counts: Array) -> Array:
    """Each substate's part in its group."""
    return counts / np.bincount(groups, counts)[groups]


def projected(rules: RuleTable, groups: Array, shares: Array) -> RuleTable:
    """The rules between groups, sorted by their children and then by their parent."""
    parent, *children = groups[rules.substates].T
    shape = [groups.max() + 1] * (len(children) + 1)
    distinct, which = np.unique(np.ravel_multi_index([*children, parent], shape), return_inverse=True)
    *children, parent = np.unravel_index(distinct, shape)
    weights = np.bincount(which, rules.weights * shares[rules.substates[:, 0]], len(distinct))
    return RuleTable(np.stack([parent, *children], 1), weights)
