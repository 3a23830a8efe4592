"""Coarser grammars, in which several substates are one."""

import numpy as np

from fwberkeley.grammar.tables import Array, RuleTable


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
