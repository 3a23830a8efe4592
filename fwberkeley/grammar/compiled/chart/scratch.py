"""Working memory for the cell at hand. A thread keeps it from one sentence to the next."""

from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart.cascade import Cascade
from fwberkeley.grammar.compiled.chart.items import Chart
from fwberkeley.grammar.compiled.chart.squares import LANES, zero_squares
from fwberkeley.grammar.compiled.jit import inner_loop
from fwberkeley.grammar.tables import Array

ABSENT = 2**32 - 1


class Scratch(NamedTuple):
    item_of: Array  # each symbol's, or ABSENT
    by_kind: Array  # a square for each kind of pair
    by_lane: Array  # a square for each lane of the cell


def new_scratch(grammar: Cascade) -> Scratch:
    symbols = len(grammar.side)
    by_kind, by_lane = zero_squares(len(grammar.first_tile)), zero_squares(symbols * LANES)
    return Scratch(np.full(symbols, ABSENT, np.uint32), by_kind, by_lane)


@inner_loop
def note_items(chart: Chart, cell: int, scratch: Scratch) -> None:
    for item in range(chart.first[cell], chart.first[cell + 1]):
        scratch.item_of[chart.symbol[item]] = item


@inner_loop
def forget_items(chart: Chart, cell: int, scratch: Scratch) -> None:
    for item in range(chart.first[cell], chart.first[cell + 1]):
        scratch.item_of[chart.symbol[item]] = ABSENT
