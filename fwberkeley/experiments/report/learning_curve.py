"""Boundary F1 against the number of training trees."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from fwberkeley.experiments.report.outcome import Outcome
from fwberkeley.experiments.report.table import Row, Table
from fwberkeley.models.taggers import TAGGERS, Tagger

SIZE, _NAME = "Training trees", "Boundaries"
_LEFT, _TOP, _SPAN, _RISE, _RIGHT, _BOTTOM = 50, 20, 520, 280, 210, 50
_LABEL_HEIGHT = 16


class Point(NamedTuple):
    x: float
    y: float


class Series(NamedTuple):
    name: str
    points: list[Point]
    label_y: float


@dataclass(frozen=True)
class CurvePlot:
    """Ticks are a place and its text. The frame runs from `left` to `right`, and down to `bottom`."""

    series: list[Series]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    left: int = _LEFT
    right: int = _LEFT + _SPAN
    bottom: int = _TOP + _RISE
    width: int = _LEFT + _SPAN + _RIGHT
    height: int = _TOP + _RISE + _BOTTOM


def curve_table(outcome: Outcome) -> Table:
    note = (
        "Outermost phrases of all kinds, on all test sentences. Each size is a random part of the next, the same for "
        "all seeds. The dev trees and the number of cycles stay as they are. The CNN's gain is over the CRF: if it "
        "rises with the size, a larger treebank may let the CNN win, as it does in the paper."
    )
    table = Table("learning-curve", "Learning curve", note)
    for size, baseline, taggers in outcome.curve():
        heading: Row = {SIZE: size}
        table.add_scores(heading | {_NAME: "The baseline's own trees"}, baseline)
        for tagger, measured in taggers.items():
            against = taggers.get(Tagger.CRF) if tagger == Tagger.CNN else None
            table.add_scores(heading | {_NAME: f"{TAGGERS[tagger].title} tagger"}, measured, against)
    return table


def plot_curve(table: Table) -> CurvePlot:
    """Sizes are on a logarithmic scale."""
    values = [(str(row[_NAME]), int(row[SIZE] or 0), float(row["F1"] or 0)) for row in table.rows]
    names, sizes, scores = (list(dict.fromkeys(column)) for column in zip(*values))
    step = 5 if max(scores) - min(scores) < 40 else 10
    lowest, highest = math.floor(min(scores) / step) * step, (math.floor(max(scores) / step) + 1) * step

    def x(size: int) -> float:
        return round(_LEFT + _SPAN * math.log(size / sizes[0]) / math.log(sizes[-1] / sizes[0]), 1)

    def y(score: float) -> float:
        return round(_TOP + _RISE * (highest - score) / (highest - lowest), 1)

    lines = {name: [Point(x(size), y(score)) for each, size, score in values if each == name] for name in names}
    label_places, last = {}, -math.inf
    for name in sorted(names, key=lambda name: lines[name][-1].y):  # so that no label covers another
        label_places[name] = last = max(lines[name][-1].y, last + _LABEL_HEIGHT)
    return CurvePlot(
        series=[Series(name, lines[name], label_places[name]) for name in names],
        x_ticks=[(x(size), f"{size:,}") for size in sizes],
        y_ticks=[(y(score), str(score)) for score in range(lowest, highest + 1, step)],
    )
