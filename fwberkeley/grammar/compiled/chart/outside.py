"""The outside pass."""

from fwberkeley.grammar.compiled.chart.grammars import Cascade
from fwberkeley.grammar.compiled.chart.inside import Pairs, common_exponent, list_pairs
from fwberkeley.grammar.compiled.chart.items import ABSENT, Chart, Scratch, cell_of, forget_items, mass, note_items
from fwberkeley.grammar.compiled.chart.scaling import LARGEST_OUTSIDE, power_of_two
from fwberkeley.grammar.compiled.chart.squares import (
    LANES,
    Square,
    add_column_totals,
    add_row_totals,
    by_column,
    by_row,
    filled,
    load,
    store,
)
from fwberkeley.grammar.compiled.jit import inner_loop


@inner_loop
def outside_pass(grammar: Cascade, chart: Chart, negligible: float, pairs: Pairs, scratch: Scratch) -> None:
    """The root's score must be set. An item whose posterior is `negligible` passes nothing down, and most are."""
    for start in range(chart.length):
        for end in range(chart.length, start, -1):
            cell = cell_of(start, end, chart.length)
            _undo_unary_rules(grammar, chart, cell, scratch)
            if end > start + 1 and find_parents(chart, cell, negligible, scratch):
                _undo_binary_rules(grammar, chart, start, end, pairs, scratch)
                forget_items(chart, cell, scratch)


@inner_loop
def _undo_unary_rules(grammar: Cascade, chart: Chart, cell: int, scratch: Scratch) -> None:
    note_items(chart, cell, scratch)
    for lane in range(chart.first[cell] * LANES, chart.first[cell + 1] * LANES):
        if chart.inside_top[lane] == 0:
            chart.outside_top[lane] = 0
        chart.outside_bottom[lane] = chart.outside_top[lane]
    for child in range(chart.first[cell], chart.first[cell + 1]):
        symbol = chart.symbol[child]
        for rule in range(grammar.first_unary[symbol], grammar.first_unary[symbol + 1]):
            parent = scratch.item_of[grammar.unary_parent[rule]]
            if parent != ABSENT:
                flow = load(grammar.unaries, rule) * by_row(chart.outside_top, parent)
                add_column_totals(chart.outside_bottom, child, flow)
    forget_items(chart, cell, scratch)


@inner_loop
def find_parents(chart: Chart, cell: int, negligible: float, scratch: Scratch) -> bool:
    """Note the items whose bottom matters, and say whether there are any."""
    is_found = False
    for item in range(chart.first[cell], chart.first[cell + 1]):
        posterior = mass(chart.inside_bottom, chart.outside_bottom, item)
        scratch.item_of[chart.symbol[item]] = item if posterior > negligible else ABSENT
        is_found |= posterior > negligible
    return is_found


@inner_loop
def spread_outside_scores(chart: Chart, cell: int, exponent: int, scratch: Scratch) -> None:
    """Fill each lane's square with its score, as it applies to children's products at this common exponent."""
    factor, first = power_of_two(exponent - chart.exponent[cell]), chart.first[cell] * LANES
    for lane in range(first, chart.first[cell + 1] * LANES):
        score = min(chart.outside_bottom[lane] * factor, LARGEST_OUTSIDE) if chart.inside_bottom[lane] > 0 else 0
        store(scratch.by_lane, lane - first, filled(score))


@inner_loop
def seen_from_children(grammar: Cascade, tile: int, place: int, scratch: Scratch) -> Square:
    """A rule's weights, summed over the outside scores of the parent that has this place in its cell."""
    result = load(grammar.tiles, tile * LANES) * load(scratch.by_lane, place * LANES)
    for lane in range(1, LANES):
        result += load(grammar.tiles, tile * LANES + lane) * load(scratch.by_lane, place * LANES + lane)
    return result


@inner_loop
def _undo_binary_rules(grammar: Cascade, chart: Chart, start: int, end: int, pairs: Pairs, scratch: Scratch) -> None:
    cell, exponent = cell_of(start, end, chart.length), common_exponent(chart, start, end)
    count, kinds = list_pairs(grammar, chart, start, end, exponent, pairs)
    spread_outside_scores(chart, cell, exponent, scratch)
    for index in range(kinds):
        kind, above = pairs.kinds[index], filled(0)
        for tile in range(grammar.first_tile[kind], grammar.first_tile[kind + 1]):
            parent = scratch.item_of[grammar.tile_parent[tile]]
            if parent != ABSENT:
                above += seen_from_children(grammar, tile, parent - chart.first[cell], scratch)
        store(scratch.by_kind, kind, above)
    for entry in range(count):
        left, right = pairs.left[entry], pairs.right[entry]
        above = load(scratch.by_kind, pairs.kind[entry]) * filled(pairs.scale[entry])
        add_row_totals(chart.outside_top, left, above * by_column(chart.inside_top, right))
        add_column_totals(chart.outside_top, right, above * by_row(chart.inside_top, left))
