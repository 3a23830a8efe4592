"""The geometry of the plot of gains."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fwberkeley.experiments.report.table import GAIN, HIGH, LOW, Row, Table

_SPAN, _RIGHT, _ROW, _CHARACTER = 560, 70, 20, 7


@dataclass(frozen=True)
class Point:
    label: str
    gain: float
    oracle: bool
    y: float
    x: float
    low: float
    high: float


@dataclass(frozen=True)
class Plot:
    width: int
    height: int
    ticks: list[tuple[float, str]]
    headings: list[tuple[int, str]]
    points: list[Point]


def _label(row: Row) -> str:
    return ": ".join(str(row[column]) for column in ("Kind", "System") if column in row)


def plot_gains(tables: Sequence[Table]) -> Plot:
    groups = [(table, [row for row in table.rows if GAIN in row]) for table in tables]
    groups = [(table, rows) for table, rows in groups if rows]
    ends = [0.0, *(float(row[end] or 0) for _, rows in groups for row in rows for end in (LOW, HIGH))]
    step = next(step for step in (1, 2, 5, 10, 20) if max(ends) - min(ends) <= 12 * step)
    first, last = math.floor(min(ends) / step) * step, (math.floor(max(ends) / step) + 1) * step

    left = _CHARACTER * max([60, *(len(_label(row)) + 4 for _, rows in groups for row in rows)])

    def x(gain: float) -> float:
        return round(left + _SPAN * (gain - first) / (last - first), 1)

    headings, points, y = [], [], 0
    for table, rows in groups:
        y += _ROW + 6
        headings.append((y, table.title))
        for row in rows:
            y += _ROW
            gain, low, high = (float(row[column] or 0) for column in (GAIN, LOW, HIGH))
            points.append(Point(_label(row), gain, row in table.oracle_rows, y, x(gain), x(low), x(high)))
    ticks = [(x(tick), f"{tick:+}" if tick else "0") for tick in range(first, last + 1, step)]
    return Plot(left + _SPAN + _RIGHT, y + 40, ticks, headings, points)
