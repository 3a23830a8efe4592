"""Coarser grammars, in which several substates are one."""

from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart.squares import CELLS, LANES, zero_squares
from fwberkeley.grammar.compiled.indexing import starts_of
from fwberkeley.grammar.tables import Array, RuleTable, Tables
from fwberkeley.support.errors import FwberkeleyError

# Where in a binary rule a label can be a child. A cell's items are in this order, so each side's are consecutive.
LEFT_ONLY, EITHER_SIDE, NEVER_LEFT = range(3)
NO_PAIR = 0
_CYCLES_IN_A_PASS = 2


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


class XBarGrammar(NamedTuple):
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


def build_xbar(tables: Tables) -> XBarGrammar:
    shares = shares_in(tables.label_of, tables.counts)
    # With tags numbered apart, the pairs that have them come together, and their loops are predictable.
    labels = len(tables.labels)
    groups = tables.label_of + labels * tables.is_tag[tables.label_of]
    binary, unary = projected(tables.binary, groups, shares), projected(tables.unary, groups, shares)
    _, first_rule = np.unique(binary.substates[:, 1:], axis=0, return_index=True)
    rules = (binary.substates % labels).astype(np.uint32)
    return XBarGrammar(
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


class Cascade(NamedTuple):
    """The symbols of all passes with substates are numbered together. The first of them are the labels.

    Indices are unsigned, which spares Numba's check for negative ones.
    """

    # For each pass
    root: Array  # the root is this symbol's first lane
    lane_of: Array  # for each substate, the lane that holds it, counted through all symbols
    share: Array  # for each substate, its part in that lane
    # For each symbol
    label: Array
    side: Array
    refined: Array  # each lane's symbol in the next pass
    pair_row: Array  # `pair_of[pair_row[left] + right]` numbers the pairs of children that some rule has
    first_unary: Array  # by child
    # The rules
    pair_of: Array
    first_tile: Array  # by pair
    tile_parent: Array
    tiles: Array  # a square for each parent lane, with a row for each left lane
    unary_parent: Array
    unaries: Array  # a square each, with a row for each parent lane


def build_cascade(tables: Tables) -> Cascade:
    sides = _sides(tables)
    lanes = _lanes(tables, sides)
    shares = np.array([shares_in(each, tables.counts) for each in lanes])
    first_symbol = np.append(lanes.min(1), lanes.max() + LANES) // LANES
    symbols = first_symbol[-1]

    label, refined = np.zeros(symbols, int), np.zeros(symbols * LANES, int)
    label[lanes // LANES] = tables.label_of
    refined[lanes[:-1]] = lanes[1:] // LANES

    children, tile_parent, tiles = _tiled(tables.binary, lanes, shares, symbols)
    pairs, tiles_of_pair = np.unique(children, return_counts=True)
    # A row covers only the symbols of its own pass.
    widths = np.diff(first_symbol)
    row_starts = starts_of(np.repeat(widths, widths))
    pair_row = row_starts[:-1] - np.repeat(first_symbol[:-1], widths)
    pair_of = np.full(row_starts[-1], NO_PAIR)
    pair_of[pair_row[pairs // symbols] + pairs % symbols] = np.arange(1, len(pairs) + 1)
    child, unary_parent, unaries = _tiled(tables.unary, lanes, shares, symbols)

    indices = {
        "root": lanes[:, 0] // LANES,
        "lane_of": lanes,
        "side": sides[label],
        "label": label,
        "refined": refined,
        "pair_row": pair_row,
        "first_unary": np.searchsorted(child, np.arange(symbols + 1)),
        "pair_of": pair_of,
        "first_tile": starts_of(np.append(0, tiles_of_pair)),
        "tile_parent": tile_parent,
        "unary_parent": unary_parent,
    }
    unsigned = {name: values.astype(np.uint32) for name, values in indices.items()}
    return Cascade(**unsigned, share=shares, tiles=tiles, unaries=unaries)


def _sides(tables: Tables) -> Array:
    is_left, is_right = tables.can_be_child()
    return np.select([tables.is_tag | is_left & is_right, is_left], [EITHER_SIDE, LEFT_ONLY], NEVER_LEFT)


def _lanes(tables: Tables, sides: Array) -> Array:
    """For each pass, the lane of each substate."""
    cycles = len(tables.ancestors) - 1
    coarser, passes, symbols = sides[tables.label_of] * len(sides) + tables.label_of, [], 0
    for cycle in [*range(_CYCLES_IN_A_PASS, cycles, _CYCLES_IN_A_PASS), cycles]:
        families, symbol = np.unique(coarser, return_inverse=True)
        members, member = np.unique(np.stack([symbol, tables.ancestors[cycle]], 1), axis=0, return_inverse=True)
        place = member.ravel() - np.searchsorted(members[:, 0], symbol)
        if place.max() >= LANES:
            raise FwberkeleyError("The fast engine cannot honour a substate that was split in more than two at once.")
        coarser = (symbols + symbol) * LANES + place
        passes.append(coarser)
        symbols += len(families)
    return np.array(passes)


def _tiled(rules: RuleTable, lanes: Array, shares: Array, symbols: int) -> tuple[Array, Array, Array]:
    """For each tile, in order of its children: those as one number, its parent, and its weights."""
    parent, *children = rules.substates.T
    size = LANES ** (len(children) + 1)
    keys, blocks = [], []
    for lane_of, share in zip(lanes, shares):
        symbol_of, place_of = np.divmod(lane_of, LANES)
        key = np.ravel_multi_index([symbol_of[each] for each in (*children, parent)], [symbols] * (len(children) + 1))
        place = np.ravel_multi_index([place_of[each] for each in (parent, *children)], [LANES] * (len(children) + 1))
        distinct, tile = np.unique(key, return_inverse=True)
        keys.append(distinct)
        blocks.append(np.bincount(tile * size + place, rules.weights * share[parent], len(distinct) * size))
    tiles = zero_squares(sum(map(len, blocks)) // CELLS)
    np.concatenate(blocks, out=tiles, casting="same_kind")
    return *np.divmod(np.concatenate(keys), symbols), tiles
