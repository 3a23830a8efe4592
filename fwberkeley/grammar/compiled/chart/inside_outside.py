"""The inside and outside passes over a pruned chart.

A cell's children are grouped by their *pair* of symbols, so that the cell applies each rule once, not at every split.
"""

import math

from fwberkeley.grammar.compiled.chart import items, squares
from fwberkeley.grammar.compiled.chart.grammars import Cascade
from fwberkeley.grammar.compiled.chart.items import ABSENT, Chart, Scratch, cell_of, power_of_two
from fwberkeley.grammar.compiled.chart.limits import FREE, Limits, permits
from fwberkeley.grammar.compiled.chart.squares import LANES, Square, by_column, by_row, filled, load, store
from fwberkeley.grammar.compiled.jit import inner_loop, signed, single, unsigned
from fwberkeley.grammar.compiled.vectors import short_loop
from fwberkeley.grammar.tables import Array

# An inside score below this share of its cell's best counts as zero, since its outside score could overflow.
_SMALLEST_SCORE = 1e-24


@inner_loop
def inside_pass(grammar: Cascade, chart: Chart, words: Array, limits: Limits, scratch: Scratch) -> None:
    """Fill in the chart's inside scores. `words[position, lane]` is each word's score in each lane."""
    scratch.last_cell[:] = -1
    for start in range(chart.length - 1, -1, -1):
        for end in range(start + 1, chart.length + 1):
            cell = cell_of(start, end, chart.length)
            if chart.first[cell] == chart.first[cell + 1]:
                continue
            items.index_items(chart, cell, scratch)
            if end == start + 1:
                _score_word(chart, cell, words, start)
            else:
                chart.child_exponent[cell] = _child_exponent(chart, start, end)
                pairs = _sum_children_by_pair(grammar, chart, start, end, scratch)
                _binary_inside(grammar, chart, cell, pairs, scratch)
            _unary_inside(grammar, chart, cell, limits, scratch)
            _rescale(chart, cell)
            items.unindex_items(chart, cell, scratch)


@inner_loop
def _score_word(chart: Chart, cell: int, words: Array, position: int) -> None:
    for item in range(chart.first[cell], chart.first[cell + 1]):
        for lane in range(LANES):
            chart.inside_bottom[item * LANES + lane] = words[position, chart.symbol[item] * LANES + lane]


@inner_loop
def _child_exponent(chart: Chart, start: int, end: int) -> int:
    """Return the largest sum of the exponents of the span's two children, over all splits."""
    largest = items.EMPTY
    for split in range(start + 1, end):
        short_loop()
        left, right = cell_of(start, split, chart.length), cell_of(split, end, chart.length)
        largest = max(largest, chart.exponent[left] + chart.exponent[right])
    return largest


@inner_loop
def children_at(chart: Chart, start: int, split: int, end: int) -> tuple[range, range, float]:
    """Return a split's left items, its right items, and the factor that brings their products to the span's scale."""
    left, right = cell_of(start, split, chart.length), cell_of(split, end, chart.length)
    exponent = chart.exponent[left] + chart.exponent[right] - chart.child_exponent[cell_of(start, end, chart.length)]
    lefts = range(chart.first[left], chart.left_end[left])
    return lefts, range(chart.first_right[right], chart.first[right + 1]), power_of_two(exponent)


@inner_loop
def _sum_children_by_pair(grammar: Cascade, chart: Chart, start: int, end: int, scratch: Scratch) -> int:
    """Sum the products of children's inside scores over all splits. List the pairs met, and return their number."""
    cell, count = cell_of(start, end, chart.length), unsigned(0)
    for split in range(start + 1, end):
        lefts, rights, scale = children_at(chart, start, split, end)
        if len(rights) == 0:
            continue
        for left in lefts:
            row, left_scores = grammar.pair_row[chart.symbol[left]], by_row(chart.inside_top, left) * filled(scale)
            for right in rights:
                short_loop()
                pair = grammar.pair_of[unsigned(row + chart.symbol[unsigned(right)])]
                product = left_scores * by_column(chart.inside_top, right)
                store(scratch.pair_inside, pair, load(scratch.pair_inside, pair) + product)
                # The pair is written first and kept by counting it, since a branch here is often mispredicted.
                scratch.pairs[count] = pair
                count = unsigned(count + (scratch.last_cell[pair] != cell))
                scratch.last_cell[pair] = cell
    return count


@inner_loop
def _binary_inside(grammar: Cascade, chart: Chart, cell: int, pairs: int, scratch: Scratch) -> None:
    """Apply the binary rules of the first `pairs` listed pairs, and reset those pairs' sums to zero."""
    parents, sums = range(chart.first[cell], chart.first[cell + 1]), scratch.pair_inside
    for place in range(len(parents)):
        short_loop()
        store(scratch.by_item, place, filled(0))
    for index in range(pairs):
        pair = scratch.pairs[index]
        a, b = by_column(sums, pair * LANES), by_column(sums, pair * LANES + 1)
        c, d = by_column(sums, pair * LANES + 2), by_column(sums, pair * LANES + 3)
        store(sums, pair, filled(0))
        for tile in range(grammar.first_tile[pair], grammar.first_tile[pair + 1]):
            short_loop()
            parent = scratch.item_of[grammar.tile_parent[tile]]
            if parent != ABSENT:
                place = signed(parent - parents.start)
                store(scratch.by_item, place, load(scratch.by_item, place) + tile_times(grammar, tile, a, b, c, d))
    for place, item in enumerate(parents):
        short_loop()
        squares.add_row_totals(chart.inside_bottom, item, load(scratch.by_item, place))


@inner_loop
def tile_times(grammar: Cascade, tile: int, a: Square, b: Square, c: Square, d: Square) -> Square:
    """Return the sum of a tile's four squares, one for each left lane, weighted by `a`, `b`, `c` and `d`."""
    tiles, first = grammar.tiles, tile * LANES
    return load(tiles, first) * a + load(tiles, first + 1) * b + load(tiles, first + 2) * c + load(tiles, first + 3) * d


@inner_loop
def _unary_inside(grammar: Cascade, chart: Chart, cell: int, limits: Limits, scratch: Scratch) -> None:
    for lane in range(chart.first[cell] * LANES, chart.first[cell + 1] * LANES):
        chart.inside_top[lane] = chart.inside_bottom[lane]
    _clear_unless_alone(grammar, chart, cell, limits, chart.inside_top)
    for child in range(chart.first[cell], chart.first[cell + 1]):
        symbol, below = chart.symbol[child], by_column(chart.inside_bottom, child)
        for rule in range(grammar.first_unary[symbol], grammar.first_unary[symbol + 1]):
            short_loop()
            parent = scratch.item_of[grammar.unary_parent[rule]]
            if parent != ABSENT and permits_rule(grammar, limits, cell, rule, symbol):
                squares.add_row_totals(chart.inside_top, parent, load(grammar.unaries, rule) * below)


@inner_loop
def permits_rule(grammar: Cascade, limits: Limits, cell: int, rule: int, child: int) -> bool:
    """Return whether the cell may have this unary rule over this symbol."""
    return permits(limits, cell, grammar.label[grammar.unary_parent[rule]], grammar.label[child])


@inner_loop
def _clear_unless_alone(grammar: Cascade, chart: Chart, cell: int, limits: Limits, scores: Array) -> None:
    """Set to zero the scores of the cell's items that may not stand there without a unary rule."""
    if limits.table_of[cell] == FREE:
        return
    for item in range(chart.first[cell], chart.first[cell + 1]):
        label = grammar.label[chart.symbol[item]]
        if not permits(limits, cell, label, label):
            for lane in range(item * LANES, (item + 1) * LANES):
                scores[lane] = 0


@inner_loop
def _rescale(chart: Chart, cell: int) -> None:
    """Divide the cell's inside scores by the power of two that brings the largest to just below 1."""
    lanes = range(chart.first[cell] * LANES, chart.first[cell + 1] * LANES)
    largest = single(0)
    for lane in lanes:
        largest = max(largest, chart.inside_top[lane])
    if largest > 0:
        own_exponent = math.frexp(largest)[1]
        chart.exponent[cell] = chart.child_exponent[cell] + own_exponent
        factor = power_of_two(-own_exponent)
        for lane in lanes:
            bottom, top = chart.inside_bottom[lane] * factor, chart.inside_top[lane] * factor
            chart.inside_bottom[lane] = bottom if bottom > _SMALLEST_SCORE else 0
            chart.inside_top[lane] = top if top > _SMALLEST_SCORE else 0


@inner_loop
def outside_pass(grammar: Cascade, chart: Chart, negligible: float, limits: Limits, scratch: Scratch) -> None:
    """Fill in the outside scores below the root's. An item whose posterior is `negligible` passes nothing down."""
    scratch.last_cell[:] = -1
    for start in range(chart.length):
        for end in range(chart.length, start, -1):
            cell = cell_of(start, end, chart.length)
            if chart.first[cell] == chart.first[cell + 1]:
                continue
            items.index_items(chart, cell, scratch)
            _unary_outside(grammar, chart, cell, limits, scratch)
            if end > start + 1 and index_parents(chart, cell, negligible, scratch):
                _binary_outside(grammar, chart, start, end, scratch)
            items.unindex_items(chart, cell, scratch)


@inner_loop
def _unary_outside(grammar: Cascade, chart: Chart, cell: int, limits: Limits, scratch: Scratch) -> None:
    lanes = range(chart.first[cell] * LANES, chart.first[cell + 1] * LANES)
    for lane in lanes:
        above = chart.outside_top[lane] if chart.inside_top[lane] > 0 else single(0)
        chart.outside_top[lane] = chart.outside_bottom[lane] = above
    _clear_unless_alone(grammar, chart, cell, limits, chart.outside_bottom)
    for child in range(chart.first[cell], chart.first[cell + 1]):
        symbol = chart.symbol[child]
        for rule in range(grammar.first_unary[symbol], grammar.first_unary[symbol + 1]):
            short_loop()
            parent = scratch.item_of[grammar.unary_parent[rule]]
            if parent != ABSENT and permits_rule(grammar, limits, cell, rule, symbol):
                flow = load(grammar.unaries, rule) * by_row(chart.outside_top, parent)
                squares.add_column_totals(chart.outside_bottom, child, flow)
    for lane in lanes:
        chart.outside_bottom[lane] = chart.outside_bottom[lane] if chart.inside_bottom[lane] > 0 else single(0)


@inner_loop
def index_parents(chart: Chart, cell: int, negligible: float, scratch: Scratch) -> bool:
    """Index only the cell's items whose bottom has a posterior above `negligible`, and return whether there are any.

    `scratch.by_item` gets their outside scores, on the scale of their children's products.
    """
    factor, is_found = filled(power_of_two(chart.child_exponent[cell] - chart.exponent[cell])), False
    for place, item in enumerate(range(chart.first[cell], chart.first[cell + 1])):
        short_loop()
        is_parent = items.item_posterior(chart.inside_bottom, chart.outside_bottom, item) > negligible
        scratch.item_of[chart.symbol[item]] = item if is_parent else ABSENT
        scores = by_row(chart.outside_bottom, item) * factor
        store(scratch.by_item, place, min(scores, filled(items.LARGEST_OUTSIDE)))
        is_found |= is_parent
    return is_found


@inner_loop
def _binary_outside(grammar: Cascade, chart: Chart, start: int, end: int, scratch: Scratch) -> None:
    cell = cell_of(start, end, chart.length)
    for split in range(start + 1, end):
        lefts, rights, scale = children_at(chart, start, split, end)
        if len(rights) == 0:
            continue
        for left in lefts:
            row, left_scores = grammar.pair_row[chart.symbol[left]], by_row(chart.inside_top, left) * filled(scale)
            to_left = filled(0)
            for right in rights:
                short_loop()
                pair = grammar.pair_of[unsigned(row + chart.symbol[unsigned(right)])]
                if scratch.last_cell[pair] != cell:
                    scratch.last_cell[pair] = cell
                    store(scratch.pair_outside, pair, _pair_outside(grammar, pair, chart.first[cell], scratch))
                above = load(scratch.pair_outside, pair)
                to_left += above * by_column(chart.inside_top, right)
                squares.add_column_totals(chart.outside_top, right, above * left_scores)
            squares.add_row_totals(chart.outside_top, left, to_left * filled(scale))


@inner_loop
def _pair_outside(grammar: Cascade, pair: int, first_item: int, scratch: Scratch) -> Square:
    """Return the outside score of a pair of children: its rules' weights times their parents' outside scores."""
    a = b = c = d = filled(0)
    for tile in range(grammar.first_tile[pair], grammar.first_tile[pair + 1]):
        short_loop()
        parent = scratch.item_of[grammar.tile_parent[tile]]
        if parent != ABSENT:
            above = load(scratch.by_item, signed(parent - first_item))
            a += load(grammar.tiles, tile * LANES) * above
            b += load(grammar.tiles, tile * LANES + 1) * above
            c += load(grammar.tiles, tile * LANES + 2) * above
            d += load(grammar.tiles, tile * LANES + 3) * above
    return squares.stacked_column_totals(a, b, c, d)
