"""Compute the probability of a given tree with its words, summed over substates."""

from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart.decoding import Trees
from fwberkeley.grammar.compiled.jit import kernel
from fwberkeley.grammar.tables import ROOT_LABEL, Array, Tables


class TreeRules(NamedTuple):
    """A grammar's binary and plain unary rules, sorted by their labels. The root stands for a missing right child."""

    is_tag: Array
    first_substate: Array  # by label
    keys: Array  # each rule's three labels as one number
    places: Array  # each rule's three substates, counted within their labels
    weights: Array


def tree_rules(tables: Tables) -> TreeRules:
    assert tables.likelihood
    binary, unary, labels = tables.binary, tables.likelihood.unary, len(tables.labels)
    substates = np.vstack([binary.substates, np.pad(unary.substates, [(0, 0), (0, 1)])])
    first_substate = np.searchsorted(tables.label_of, np.arange(labels + 1))
    keys = np.ravel_multi_index(tuple(tables.label_of[substates.T]), [labels] * 3)
    order = np.argsort(keys, kind="stable")
    places = (substates - first_substate[tables.label_of[substates]]).astype(np.uint16)
    weights = np.append(binary.weights, unary.weights)
    return TreeRules(tables.is_tag, first_substate, keys[order], places[order], weights[order])


@kernel
def tree_log_likelihoods(rules: TreeRules, trees: Trees, emissions: Array) -> Array:
    """Return the log probability of each tree, given its words' scores by substate."""
    labels, first = len(rules.is_tag), rules.first_substate
    result = np.zeros(len(trees.scores))
    # Row 0 is for a missing child, and each node's row follows its place in the tree.
    inside = np.ones((6 * len(emissions) + 1, (first[1:] - first[:-1]).max()))
    for tree in range(len(result)):
        members, finished = trees.members[trees.starts[tree] : trees.starts[tree + 1]], [0][:0]
        for row in range(len(members), 0, -1):
            node, own = trees.nodes[members[row - 1]], inside[row]
            own[:] = 0
            if rules.is_tag[node.label]:
                for place in range(first[node.label + 1] - first[node.label]):
                    own[place] = emissions[node.start, first[node.label] + place]
            else:
                left = finished.pop()
                child = trees.nodes[members[left - 1]]
                right = finished.pop() if child.end < node.end else 0
                right_label = trees.nodes[members[right - 1]].label if right else ROOT_LABEL
                key = (node.label * labels + child.label) * labels + right_label
                for rule in range(np.searchsorted(rules.keys, key), np.searchsorted(rules.keys, key + 1)):
                    above, on_left, on_right = rules.places[rule, 0], rules.places[rule, 1], rules.places[rule, 2]
                    own[above] += rules.weights[rule] * inside[left, on_left] * inside[right, on_right]
            largest = own.max()
            own /= largest or 1.0
            result[tree] += np.log(largest)
            finished.append(row)
    return result
