"""Project a grammar onto the coarser ones that the passes use, in the layouts that the kernels read."""

from typing import Any, NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart.squares import CELLS, LANES, zero_squares
from fwberkeley.grammar.compiled.indexing import number_distinct, starts_of
from fwberkeley.grammar.tables import Array, RuleTable, Tables
from fwberkeley.support.errors import FwberkeleyError

# Where in a binary rule a label can be a child. A cell's items are in this order, so each side's are consecutive.
LEFT_ONLY, EITHER_SIDE, NEVER_LEFT = range(3)
NONE = -1  # stands for a child or a split that a rule does not have
_CYCLES_IN_A_PASS = 2


def _shares_in(groups: Array, counts: Array) -> Array:
    """Return each substate's share of its group's expected count."""
    return counts / np.bincount(groups, counts)[groups]


class XBarGrammar(NamedTuple):
    """The grammar of the first pass, which has labels and no substates.

    A *child* is a label on one side of a binary rule; those on the right are numbered after those on the left. Each
    pair of children makes two *links*, one from each child to its sibling. A child's links are in two *groups*, for the
    siblings that are phrases and those that are tags. The links from the left have their pairs' numbers.
    """

    # For each substate
    label_of: Array
    share: Array
    # Labels
    is_tag: Array
    lefts: Array  # those that can be a left child
    rights: Array
    # For each group
    child: Array
    has_left_tag: Array
    has_right_tag: Array
    first_link: Array
    # For each link
    sibling: Array
    link_pair: Array
    # The rules
    pair_count: int
    pair: Array
    parent: Array
    weight: Array
    unary_child: Array
    unary_parent: Array
    unary_weight: Array


def build_xbar(tables: Tables) -> XBarGrammar:
    """Project the grammar onto its bare labels."""
    labels, is_tag, shares = len(tables.labels), tables.is_tag, _shares_in(tables.label_of, tables.counts)
    (parent, rule_left, rule_right), weight = _projected(tables.binary, tables, shares)
    (unary_parent, unary_child), unary_weight = _projected(tables.unary, tables, shares)
    pairs, pair = np.unique(np.stack([rule_left, is_tag[rule_right], rule_right], 1), axis=0, return_inverse=True)
    left, _, right = pairs.T
    child, sibling = np.append(left, right + labels), np.append(right + labels, left)
    group = 2 * child + is_tag[sibling % labels]
    links = np.argsort(group, kind="stable")
    _, first_link = np.unique(group[links], return_index=True)
    link_pair = links % len(pairs)
    indices = _unsigned(
        lefts=np.flatnonzero(np.bincount(left)),
        rights=np.flatnonzero(np.bincount(right)),
        child=child[links[first_link]],
        first_link=np.append(first_link, len(links)),
        sibling=sibling[links],
        link_pair=link_pair,
        pair=pair.ravel(),
        parent=parent,
        unary_child=unary_child,
        unary_parent=unary_parent,
    )
    return XBarGrammar(
        **indices,
        label_of=tables.label_of,
        share=shares,
        is_tag=is_tag,
        has_left_tag=is_tag[left[link_pair[first_link]]],
        has_right_tag=is_tag[right[link_pair[first_link]]],
        pair_count=len(pairs),
        weight=weight,
        unary_weight=unary_weight,
    )


def _projected(rules: RuleTable, tables: Tables, shares: Array) -> tuple[tuple[Array, ...], Array]:
    """Sum rules over substates. Return the labels of their parents and of each child, and their weights."""
    parent, *children = tables.label_of[rules.substates.T]
    shape = [len(tables.labels)] * (len(children) + 1)
    distinct, which = np.unique(np.ravel_multi_index([*children, parent], shape), return_inverse=True)
    *children, parent = np.unravel_index(distinct, shape)
    weights = np.bincount(which, rules.weights * shares[rules.substates[:, 0]], len(distinct))
    return (parent, *children), weights.astype(np.float32)


def _unsigned(**indices: Array) -> dict[str, Any]:
    """Return the arrays as unsigned integers, which spares Numba's check for negative indices."""
    return {name: values.astype(np.uint32) for name, values in indices.items()}


class Cascade(NamedTuple):
    """The grammars of all passes with substates. Their symbols are numbered together, the labels first."""

    # For each pass
    root: Array  # the root is this symbol's first lane
    lane_of: Array  # for each substate, the lane that holds it, counted through all symbols
    share: Array  # for each substate, its share of that lane
    # For each symbol
    label: Array
    side: Array
    refined: Array  # each lane's symbol in the next pass
    pair_row: Array  # `pair_of[pair_row[left] + right]` numbers the pairs of children, and is 0 if no rule has them
    first_unary: Array  # by child
    # The rules
    pair_of: Array
    first_tile: Array  # by pair
    tile_parent: Array
    tiles: Array  # a square for each left lane, with a row for each parent lane
    unary_parent: Array
    unaries: Array  # a square each, with a row for each parent lane
    # The same rules over labels, and before them one for each label over a word
    label_rules: Array  # rows of parent, left and right
    tile_rule: Array
    unary_rule: Array


def build_cascade(tables: Tables) -> Cascade:
    """Project the grammar onto every second cycle and the last, with its rules laid out as tiles."""
    sides = _sides(tables)
    lanes = _lanes(tables, sides)
    shares = np.array([_shares_in(each, tables.counts) for each in lanes])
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
    pair_of = np.zeros(row_starts[-1], int)
    pair_of[pair_row[pairs // symbols] + pairs % symbols] = np.arange(1, len(pairs) + 1)
    child, unary_parent, unaries = _tiled(tables.unary, lanes, shares, symbols)

    lexical = np.arange(len(tables.labels))
    over_words = np.column_stack(np.broadcast_arrays(lexical, NONE, NONE))
    unary = np.column_stack(np.broadcast_arrays(label[unary_parent], label[child], NONE))
    label_rules = np.vstack([over_words, unary, label[np.column_stack([tile_parent, *np.divmod(children, symbols)])]])
    rule, first = number_distinct(*label_rules.T)
    _, unary_rule, tile_rule = np.split(rule, [len(lexical), len(lexical) + len(child)])

    indices = _unsigned(
        tile_rule=tile_rule,
        unary_rule=unary_rule,
        root=lanes[:, 0] // LANES,
        lane_of=lanes,
        side=sides[label],
        label=label,
        refined=refined,
        pair_row=pair_row,
        first_unary=np.searchsorted(child, np.arange(symbols + 1)),
        pair_of=pair_of,
        first_tile=starts_of(np.append(0, tiles_of_pair)),
        tile_parent=tile_parent,
        unary_parent=unary_parent,
    )
    return Cascade(**indices, share=shares, tiles=tiles, unaries=unaries, label_rules=label_rules[first])


def _sides(tables: Tables) -> Array:
    """Return where in a binary rule each label can be a child."""
    is_left, is_right = tables.can_be_child()
    return np.select([tables.is_tag | is_left & is_right, is_left], [EITHER_SIDE, LEFT_ONLY], NEVER_LEFT)


def _lanes(tables: Tables, sides: Array) -> Array:
    """Return the lane of each substate, with a row for each pass."""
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
    """Sum rules into tiles, sorted by their children. Return each tile's children as one number, parent and weights."""
    parent, *children = rules.substates.T
    size = LANES ** (len(children) + 1)
    keys, blocks = [], []
    for lane_of, share in zip(lanes, shares):
        symbol_of, place_of = np.divmod(lane_of, LANES)
        key = np.ravel_multi_index([symbol_of[each] for each in (*children, parent)], [symbols] * (len(children) + 1))
        axes = [*children[:-1], parent, children[-1]]
        place = np.ravel_multi_index([place_of[each] for each in axes], [LANES] * len(axes))
        distinct, tile = np.unique(key, return_inverse=True)
        keys.append(distinct)
        blocks.append(np.bincount(tile * size + place, rules.weights * share[parent], len(distinct) * size))
    tiles = zero_squares(sum(map(len, blocks)) // CELLS)
    np.concatenate(blocks, out=tiles, casting="same_kind")
    return *np.divmod(np.concatenate(keys), symbols), tiles
