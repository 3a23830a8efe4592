"""What constraints leave of a chart: the unary chains that each cell may have."""

from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.jit import inner_loop
from fwberkeley.grammar.tables import Array

FREE = 0


class Limits(NamedTuple):
    """A table of permitted chains for each cell. Every pass obeys them, so that pruning sees only permitted trees."""

    table_of: Array  # by cell. Most cells are `FREE`
    tables: Array  # by table, top label and bottom label. A label that stands alone is both


def no_limits(length: int) -> Limits:
    return Limits(np.zeros(length * (length + 1) // 2, np.uint32), np.ones((1, 1, 1), bool))


@inner_loop
def permits(limits: Limits, cell: int, top: int, bottom: int) -> bool:
    table = limits.table_of[cell]
    return table == FREE or limits.tables[table, top, bottom]
