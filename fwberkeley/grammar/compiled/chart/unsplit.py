"""The grammar of the first pass, which has labels and no substates."""

from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart.projection import projected, shares_in
from fwberkeley.grammar.tables import Array, Tables


class Unsplit(NamedTuple):
    # For each substate
    label_of: Array
    share: Array
    # Labels
    is_tag: Array
    lefts: Array  # those that can be a left child
    rights: Array
    # Binary rules, by their pair of children
    pairs: Array
    first_rule: Array
    parent: Array
    weight: Array
    # Unary rules
    unaries: Array  # rows of parent and child
    unary_weight: Array


def build_unsplit(tables: Tables) -> Unsplit:
    shares = shares_in(tables.label_of, tables.counts)
    # With tags numbered apart, the pairs that have them come together, and their loops are predictable.
    labels = len(tables.labels)
    groups = tables.label_of + labels * tables.is_tag[tables.label_of]
    binary, unary = projected(tables.binary, groups, shares), projected(tables.unary, groups, shares)
    _, first_rule = np.unique(binary.substates[:, 1:], axis=0, return_index=True)
    rules = (binary.substates % labels).astype(np.uint32)
    return Unsplit(
        label_of=tables.label_of,
        share=shares,
        is_tag=tables.is_tag,
        lefts=np.unique(rules[:, 1]),
        rights=np.unique(rules[:, 2]),
        pairs=np.ascontiguousarray(rules[first_rule, 1:]),
        first_rule=np.append(first_rule, len(rules)).astype(np.uint32),
        parent=rules[:, 0].copy(),
        weight=binary.weights.astype(np.float32),
        unaries=(unary.substates % labels).astype(np.uint32),
        unary_weight=unary.weights.astype(np.float32),
    )
