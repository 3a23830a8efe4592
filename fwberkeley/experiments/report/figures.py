"""Lay out the report's figures: the plot of gains, the learning curve, and the example trees."""

import math
from collections.abc import Sequence
from typing import Any

from fwberkeley.drawing.layout import lay_out
from fwberkeley.experiments.report.paper_tables import CURVE_SIZE
from fwberkeley.experiments.report.scores import PAPER_TAGGERS, FinishedRun
from fwberkeley.experiments.report.table import GAIN, HIGH, LOW, Row, Table
from fwberkeley.scoring.brackets import bracket_counts
from fwberkeley.treebank.tree import SpanTree

Layout = dict[str, Any]
"""The values from which a template draws a figure."""
# In pixels: the plot of gains, and then the frame and margins of the learning curve.
_GAINS_WIDTH, _GAINS_MARGIN, _ROW, _CHARACTER = 560, 70, 20, 7
_WIDTH, _HEIGHT, _LEFT, _TOP, _RIGHT, _BOTTOM, _LABEL_HEIGHT = 520, 280, 50, 20, 210, 50, 16
LONGEST_EXAMPLE, _EXAMPLES = 20, 3


def _ticks(values: Sequence[float], step: int) -> range:
    """Return the multiples of `step` that mark an axis which covers the values."""
    return range(math.floor(min(values) / step) * step, (math.floor(max(values) / step) + 2) * step, step)


def _label(row: Row) -> str:
    return ": ".join(row[column] for column in ("Kind", "System") if column in row)


def plot_gains(tables: Sequence[Table]) -> Layout:
    """Lay out a point and an interval for each row of these tables that has a gain."""
    groups = [(table, [row for row in table.rows if GAIN in row]) for table in tables]
    groups = [(table, rows) for table, rows in groups if rows]
    ends = [0.0, *(row[end] for _, rows in groups for row in rows for end in (LOW, HIGH))]
    step = next(step for step in (1, 2, 5, 10, 20) if max(ends) - min(ends) <= 12 * step)
    ticks = _ticks(ends, step)
    left = _CHARACTER * max([60, *(len(_label(row)) + 4 for _, rows in groups for row in rows)])

    def x(gain: float) -> float:
        return round(left + _GAINS_WIDTH * (gain - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    headings, points, y = [], [], 0
    for table, rows in groups:
        y += _ROW + 6
        headings.append((y, table.title))
        for row in rows:
            y += _ROW
            places = {"y": y, "x": x(row[GAIN]), "low": x(row[LOW]), "high": x(row[HIGH])}
            points.append({"label": _label(row), "gain": row[GAIN], "oracle": row in table.oracle_rows, **places})
    labels = [(x(tick), f"{tick:+}" if tick else "0") for tick in ticks]
    width = left + _GAINS_WIDTH + _GAINS_MARGIN
    return {"width": width, "height": y + 40, "ticks": labels, "headings": headings, "points": points}


def plot_curve(table: Table) -> Layout:
    """Lay out the learning curve's table as F1 against the logarithm of the number of training trees."""
    values = [(row["Boundaries"], row[CURVE_SIZE], row["F1"]) for row in table.rows]
    names, sizes, scores = (list(dict.fromkeys(column)) for column in zip(*values))
    ticks = _ticks(scores, 5 if max(scores) - min(scores) < 40 else 10)

    def x(size: int) -> float:
        return round(_LEFT + _WIDTH * math.log(size / sizes[0]) / math.log(sizes[-1] / sizes[0]), 1)

    def y(score: float) -> float:
        return round(_TOP + _HEIGHT * (ticks[-1] - score) / (ticks[-1] - ticks[0]), 1)

    lines = {name: [(x(size), y(score)) for each, size, score in values if each == name] for name in names}
    label_places, last = {}, -math.inf
    for name in sorted(names, key=lambda name: lines[name][-1][1]):  # so that no label covers another
        label_places[name] = last = max(lines[name][-1][1], last + _LABEL_HEIGHT)
    return {
        "series": [(name, lines[name], label_places[name]) for name in names],
        "x_ticks": [(x(size), f"{size:,}") for size in sizes],
        "y_ticks": [(y(score), score) for score in ticks],
        "left": _LEFT,
        "right": _LEFT + _WIDTH,
        "bottom": _TOP + _HEIGHT,
        "width": _LEFT + _WIDTH + _RIGHT,
        "height": _TOP + _HEIGHT + _BOTTOM,
    }


def example_groups(run: FinishedRun) -> dict[str, list[Layout]]:
    """Return the sentences that guided parsing and one of the paper's splices help and hurt most, by heading."""
    splice, *_ = run.present([*(f"splice-{tagger}" for tagger in PAPER_TAGGERS), "splice-oracle"])
    groups = {}
    for name in run.present(["guided", splice]):
        title = run.systems[name].title
        sentences = list(zip(run.gold, run.trees("baseline")[0], run.trees(name)[0]))
        mended = {
            index: bracket_counts(gold, before).errors - bracket_counts(gold, after).errors
            for index, (gold, before, after) in enumerate(sentences)
            if len(gold) <= LONGEST_EXAMPLE
        }
        helped = sorted((index for index in mended if mended[index] > 0), key=lambda index: -mended[index])
        hurt = sorted((index for index in mended if mended[index] < 0), key=lambda index: mended[index])
        for effect, indices in (("helped", helped), ("hurt", hurt)):
            groups[f"{title}: most {effect}"] = [_example(i + 1, title, *sentences[i]) for i in indices[:_EXAMPLES]]
    return groups


def _example(number: int, title: str, gold: SpanTree, before: SpanTree, after: SpanTree) -> Layout:
    """Lay out the baseline's and another system's trees of one test sentence, with captions, and the gold tree."""
    sides = [
        (f"Sentence {number}. Baseline: F1 {bracket_counts(gold, before).f1:.0f}", lay_out(before, gold)),
        (f"{title}: F1 {bracket_counts(gold, after).f1:.0f}", lay_out(after, gold)),
    ]
    return {"number": number, "sides": sides, "gold": lay_out(gold)}
