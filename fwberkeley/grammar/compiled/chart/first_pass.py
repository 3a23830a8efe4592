"""Inside-outside over bare labels, with nothing pruned.

All spans of one width take the same steps, so a vector holds one label over a *batch* of 16 neighbouring spans.
Tops, bottoms and exponents are as in `Chart`.
"""

import math
from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart.grammars import XBarGrammar
from fwberkeley.grammar.compiled.chart.items import cell_of
from fwberkeley.grammar.compiled.chart.scaling import EMPTY, LARGEST_OUTSIDE, power_of_two
from fwberkeley.grammar.compiled.chart.squares import (
    CELLS,
    Square,
    filled,
    larger,
    load,
    load_at,
    smaller,
    store,
    store_at,
    zero_squares,
)
from fwberkeley.grammar.compiled.jit import helper, inner_loop, kernel, unsigned
from fwberkeley.grammar.tables import ROOT_LABEL, Array


class _DenseChart(NamedTuple):
    length: int
    labels: int
    exponent: Array  # by width and start
    # By width, label and start
    inside_bottom: Array
    inside_top: Array
    outside_top: Array


class _SpanBatch(NamedTuple):
    """Copies of what one batch needs. They are vectors, unless they say otherwise."""

    exponent: Array  # a number for each span
    scale: Array  # by split
    left: Array  # by label and split: the inside scores of children, times `scale`
    right: Array
    left_outside: Array
    right_outside: Array
    bottom: Array  # by label: inside scores on the way up, outside scores on the way down
    top: Array


@helper
def likely_labels(grammar: XBarGrammar, emissions: Array, threshold: float) -> Array:
    """For each cell and label, whether its posterior is above the threshold."""
    length, labels = len(emissions), len(grammar.is_tag)
    scores = np.zeros((3, (length + 1) * labels * (length + CELLS)), np.float32)
    exponents = np.full((length + 1, length + CELLS), EMPTY, np.int32)
    chart = _DenseChart(length, labels, exponents, scores[0], scores[1], scores[2])
    children = zero_squares(4 * labels * length).reshape(4, -1)
    scale, bottom, top = zero_squares(length), zero_squares(labels), zero_squares(labels)
    batch = _SpanBatch(
        np.zeros(CELLS, np.int32), scale, children[0], children[1], children[2], children[3], bottom, top
    )
    is_likely = np.zeros((length * (length + 1) // 2, labels), np.bool_)
    _inside_pass(grammar, chart, batch, emissions)
    root = _at(chart, length, 0, 0)
    if chart.inside_top[root] > 0:
        chart.outside_top[root] = 1 / chart.inside_top[root]
        _outside_pass(grammar, chart, batch, threshold, is_likely)
    return is_likely


@inner_loop
def _at(chart: _DenseChart, width: int, label: int, start: int) -> int:
    return unsigned((width * chart.labels + label) * (chart.length + CELLS) + start)


@inner_loop
def _splits(width: int, has_left_tag: bool, has_right_tag: bool) -> range:
    """The widths that a left child can have. A tag is one word wide."""
    return range(width - 1 if has_right_tag else 1, 2 if has_left_tag else width)


@inner_loop
def _inside_pass(grammar: XBarGrammar, chart: _DenseChart, batch: _SpanBatch, emissions: Array) -> None:
    for width in range(1, chart.length + 1):
        for first in range(0, chart.length - width + 1, CELLS):
            for label in range(chart.labels):
                store(batch.bottom, label, filled(0))
            if width == 1:
                _take_words(grammar, batch, emissions, first)
            else:
                _gather_children(grammar, chart, batch, width, first)
                _apply_binary_rules(grammar, chart, batch, width)
            for label in range(chart.labels):
                store(batch.top, label, load(batch.bottom, label))
            for rule in range(len(grammar.unaries)):
                parent, child = grammar.unaries[rule, 0], grammar.unaries[rule, 1]
                _add(batch.top, parent, load(batch.bottom, child) * filled(grammar.unary_weight[rule]))
            _keep_rescaled(chart, batch, width, first)


@inner_loop
def _add(vectors: Array, index: int, value: Square) -> None:
    store(vectors, index, load(vectors, index) + value)


@inner_loop
def _take_words(grammar: XBarGrammar, batch: _SpanBatch, emissions: Array, first: int) -> None:
    for span in range(min(CELLS, len(emissions) - first)):
        batch.exponent[span] = 0
        for substate in range(len(grammar.share)):
            score = grammar.share[substate] * emissions[first + span, substate]
            batch.bottom[grammar.label_of[substate] * CELLS + span] += score


@inner_loop
def _gather_children(grammar: XBarGrammar, chart: _DenseChart, batch: _SpanBatch, width: int, first: int) -> None:
    for span in range(CELLS):
        start, largest = first + span, EMPTY
        for split in range(1, width):
            largest = max(largest, chart.exponent[split, start] + chart.exponent[width - split, start + split])
        batch.exponent[span] = largest
        for split in range(1, width):
            own = chart.exponent[split, start] + chart.exponent[width - split, start + split]
            batch.scale[split * CELLS + span] = power_of_two(own - largest)
    for label in grammar.lefts:
        for split in _splits(width, grammar.is_tag[label], False):
            scores = load_at(chart.inside_top, _at(chart, split, label, first))
            store(batch.left, label * chart.length + split, scores * load(batch.scale, split))
    for label in grammar.rights:
        for split in _splits(width, False, grammar.is_tag[label]):
            scores = load_at(chart.inside_top, _at(chart, width - split, label, first + split))
            store(batch.right, label * chart.length + split, scores)


@inner_loop
def _apply_binary_rules(grammar: XBarGrammar, chart: _DenseChart, batch: _SpanBatch, width: int) -> None:
    for pair in range(len(grammar.pairs)):
        left, right = grammar.pairs[pair, 0], grammar.pairs[pair, 1]
        splits, children = _splits(width, grammar.is_tag[left], grammar.is_tag[right]), filled(0)
        if len(splits) == 0:
            continue
        for split in splits:
            children += load(batch.left, left * chart.length + split) * load(batch.right, right * chart.length + split)
        for rule in range(grammar.first_rule[pair], grammar.first_rule[pair + 1]):
            _add(batch.bottom, grammar.parent[rule], children * filled(grammar.weight[rule]))


@inner_loop
def _keep_rescaled(chart: _DenseChart, batch: _SpanBatch, width: int, first: int) -> None:
    totals = filled(0)
    for label in range(chart.labels):
        totals += load(batch.top, label)
    store(batch.scale, 0, totals)
    for span in range(CELLS):
        if batch.scale[span] > 0:
            own_exponent = math.frexp(batch.scale[span])[1]
            chart.exponent[width, first + span] = batch.exponent[span] + own_exponent
            batch.scale[span] = power_of_two(-own_exponent)
    for label in range(chart.labels):
        place = _at(chart, width, label, first)
        store_at(chart.inside_bottom, place, load(batch.bottom, label) * load(batch.scale, 0))
        store_at(chart.inside_top, place, load(batch.top, label) * load(batch.scale, 0))


@inner_loop
def _outside_pass(
    grammar: XBarGrammar, chart: _DenseChart, batch: _SpanBatch, threshold: float, is_likely: Array
) -> None:
    for width in range(chart.length, 0, -1):
        for first in range(0, chart.length - width + 1, CELLS):
            for label in range(chart.labels):
                scores = load_at(chart.outside_top, _at(chart, width, label, first))
                store(batch.top, label, scores)
                store(batch.bottom, label, scores)
            for rule in range(len(grammar.unaries)):
                parent, child = grammar.unaries[rule, 0], grammar.unaries[rule, 1]
                _add(batch.bottom, child, load(batch.top, parent) * filled(grammar.unary_weight[rule]))
            _mark_likely(chart, batch, width, first, threshold, is_likely)
            if width > 1:
                _gather_children(grammar, chart, batch, width, first)
                _undo_binary_rules(grammar, chart, batch, width, first)
                _scatter_children(grammar, chart, batch, width, first)


@inner_loop
def _mark_likely(
    chart: _DenseChart, batch: _SpanBatch, width: int, first: int, threshold: float, is_likely: Array
) -> None:
    for label in range(chart.labels):
        place = _at(chart, width, label, first)
        as_top = load(batch.top, label) * load_at(chart.inside_top, place)
        store(batch.top, label, larger(as_top, load(batch.bottom, label) * load_at(chart.inside_bottom, place)))
    for span in range(min(CELLS, chart.length - width + 1 - first)):
        cell = cell_of(first + span, first + span + width, chart.length)
        for label in range(chart.labels):
            is_likely[cell, label] = batch.top[unsigned(label * CELLS + span)] > threshold


@inner_loop
def _undo_binary_rules(grammar: XBarGrammar, chart: _DenseChart, batch: _SpanBatch, width: int, first: int) -> None:
    for span in range(CELLS):
        exponent = chart.exponent[width, first + span]
        batch.scale[span] = power_of_two(batch.exponent[span] - exponent) if exponent > EMPTY else 0
    for label in range(chart.labels):
        store(batch.bottom, label, smaller(load(batch.bottom, label) * load(batch.scale, 0), filled(LARGEST_OUTSIDE)))
    for pair in range(len(grammar.pairs)):
        left, right = grammar.pairs[pair, 0], grammar.pairs[pair, 1]
        splits, above = _splits(width, grammar.is_tag[left], grammar.is_tag[right]), filled(0)
        if len(splits) == 0:
            continue
        for rule in range(grammar.first_rule[pair], grammar.first_rule[pair + 1]):
            above += load(batch.bottom, grammar.parent[rule]) * filled(grammar.weight[rule])
        for split in splits:
            left_place, right_place = left * chart.length + split, right * chart.length + split
            _add(batch.left_outside, left_place, above * load(batch.right, right_place))
            _add(batch.right_outside, right_place, above * load(batch.left, left_place))


@inner_loop
def _scatter_children(grammar: XBarGrammar, chart: _DenseChart, batch: _SpanBatch, width: int, first: int) -> None:
    for label in grammar.lefts:
        for split in _splits(width, grammar.is_tag[label], False):
            own, place = label * chart.length + split, _at(chart, split, label, first)
            scores = load(batch.left_outside, own) * load(batch.scale, split)
            store_at(chart.outside_top, place, load_at(chart.outside_top, place) + scores)
            store(batch.left_outside, own, filled(0))
    for label in grammar.rights:
        for split in _splits(width, False, grammar.is_tag[label]):
            own, place = label * chart.length + split, _at(chart, width - split, label, first + split)
            store_at(chart.outside_top, place, load_at(chart.outside_top, place) + load(batch.right_outside, own))
            store(batch.right_outside, own, filled(0))


@kernel
def complete_allowed(allowed: Array, length: int, parts: Array, tag_factors: Array) -> None:
    """`allowed[cell, label]` has the phrases. Add the root, the tags that have a factor, and each phrase's parts.

    Rows of `parts` have a label such as `@NP`, that of its phrase, and whether it can be a left and a right child.
    """
    allowed[cell_of(0, length, length), ROOT_LABEL] = True
    for position in range(length):
        for label in range(allowed.shape[1]):
            allowed[cell_of(position, position + 1, length), label] |= tag_factors[position, label] > 0
    for width in range(length - 1, 0, -1):
        for start in range(length - width + 1):
            end = start + width
            cell = cell_of(start, end, length)
            for row in range(len(parts)):
                part, whole, is_left, is_right = parts[row]
                if is_left > 0 and end < length:
                    longer = cell_of(start, end + 1, length)
                    allowed[cell, part] |= allowed[longer, part] | allowed[longer, whole]
                if is_right > 0 and start > 0:
                    longer = cell_of(start - 1, end, length)
                    allowed[cell, part] |= allowed[longer, part] | allowed[longer, whole]
