"""Choose the labels that each span may have: by inside-outside with the X-bar grammar, or from another model's phrases.

All spans of one width take the same steps, so a vector holds one label's scores over a *batch* of 16 neighbouring
spans. Tops, bottoms and exponents mean what they do in `Chart`.
"""

import math
from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.chart import squares
from fwberkeley.grammar.compiled.chart.grammars import XBarGrammar
from fwberkeley.grammar.compiled.chart.items import EMPTY, LARGEST_OUTSIDE, cell_of, power_of_two
from fwberkeley.grammar.compiled.chart.limits import FREE, Limits, permits
from fwberkeley.grammar.compiled.chart.squares import CELLS, filled, load, load_at, store, store_at, zero_squares
from fwberkeley.grammar.compiled.jit import helper, inner_loop, kernel, unsigned
from fwberkeley.grammar.compiled.vectors import short_loop
from fwberkeley.grammar.tables import ROOT_LABEL, Array

# The inner loops keep this many sums going at once, so that each vector that they load serves several.
_SUMS = 4


class _DenseChart(NamedTuple):
    """The scores of every label over every span, with nothing pruned."""

    length: int
    labels: int
    limits: Limits
    exponent: Array  # by width and start
    # By width, label and start
    inside_bottom: Array
    inside_top: Array
    outside_top: Array


class _SpanBatch(NamedTuple):
    """Working vectors for one batch of spans."""

    child_exponent: Array  # a single vector
    scale: Array  # by split
    children: Array  # inside scores by side, label and split. Those of the left side are times `scale`
    pairs: Array  # by pair of children: inside scores on the way up, outside scores on the way down
    bottom: Array  # by label, likewise
    top: Array


@helper
def likely_labels(grammar: XBarGrammar, emissions: Array, threshold: float, limits: Limits) -> Array:
    """Return whether each label's posterior is above the threshold, with a row for each cell."""
    length, labels = len(emissions), len(grammar.is_tag)
    scores = np.zeros((3, (length + 1) * labels * (length + CELLS)), np.float32)
    exponents = np.full((length + 1) * (length + CELLS), EMPTY, np.float32)
    chart = _DenseChart(length, labels, limits, exponents, scores[0], scores[1], scores[2])
    children, pairs = zero_squares(2 * labels * length + _SUMS), zero_squares(grammar.pair_count)
    bottom, top = zero_squares(labels), zero_squares(labels)
    batch = _SpanBatch(zero_squares(1), zero_squares(length), children, pairs, bottom, top)
    is_likely = np.zeros((length * (length + 1) // 2, labels), np.bool_)
    _inside_pass(grammar, chart, batch, emissions)
    root = _at(chart, length, ROOT_LABEL, 0)
    if chart.inside_top[root] > 0:
        chart.outside_top[root] = 1 / chart.inside_top[root]
        _outside_pass(grammar, chart, batch, threshold, is_likely)
    return is_likely


@inner_loop
def _at(chart: _DenseChart, width: int, label: int, start: int) -> int:
    return unsigned((width * chart.labels + label) * (chart.length + CELLS) + start)


@inner_loop
def _exponent_at(chart: _DenseChart, width: int, start: int) -> int:
    return unsigned(width * (chart.length + CELLS) + start)


@inner_loop
def _splits(width: int, has_left_tag: bool, has_right_tag: bool) -> range:
    """Return the widths that the left child can have, given that a tag is one word wide."""
    return range(width - 1 if has_right_tag else 1, 2 if has_left_tag else width)


@inner_loop
def _apply_rules(weights: Array, sources: Array, source_of: Array, targets: Array, target_of: Array) -> None:
    """For each rule, add its weight times its vector in `sources` to its vector in `targets`."""
    for rule in range(len(weights)):
        target = target_of[rule]
        store(targets, target, load(targets, target) + load(sources, source_of[rule]) * filled(weights[rule]))


@inner_loop
def _redo_limited_spans(
    grammar: XBarGrammar, chart: _DenseChart, batch: _SpanBatch, width: int, first: int, goes_up: bool
) -> None:
    """Take the unary step again for each span that has limits, one span at a time and with only its own rules."""
    sources, targets = (batch.bottom, batch.top) if goes_up else (batch.top, batch.bottom)
    for span in range(min(CELLS, chart.length - width + 1 - first)):
        cell = cell_of(first + span, first + span + width, chart.length)
        if chart.limits.table_of[cell] == FREE:
            continue
        for label in range(chart.labels):
            targets[label * CELLS + span] = sources[label * CELLS + span] * permits(chart.limits, cell, label, label)
        for rule in range(len(grammar.unary_weight)):
            parent, child = grammar.unary_parent[rule], grammar.unary_child[rule]
            if permits(chart.limits, cell, parent, child):
                source, target = (child, parent) if goes_up else (parent, child)
                targets[target * CELLS + span] += grammar.unary_weight[rule] * sources[source * CELLS + span]


@inner_loop
def _inside_pass(grammar: XBarGrammar, chart: _DenseChart, batch: _SpanBatch, emissions: Array) -> None:
    for width in range(1, chart.length + 1):
        for first in range(0, chart.length - width + 1, CELLS):
            batch.bottom[:] = 0
            if width == 1:
                _score_words(grammar, batch, emissions, first)
            else:
                _gather_children(grammar, chart, batch, width, first)
                _sum_over_splits(grammar, chart, batch, width)
                _apply_rules(grammar.weight, batch.pairs, grammar.pair, batch.bottom, grammar.parent)
            for label in range(chart.labels):
                store(batch.top, label, load(batch.bottom, label))
            _apply_rules(grammar.unary_weight, batch.bottom, grammar.unary_child, batch.top, grammar.unary_parent)
            _redo_limited_spans(grammar, chart, batch, width, first, True)
            _store_rescaled(chart, batch, width, first)


@inner_loop
def _score_words(grammar: XBarGrammar, batch: _SpanBatch, emissions: Array, first: int) -> None:
    for substate in range(len(grammar.share)):
        if grammar.is_tag[grammar.label_of[substate]]:
            for span in range(min(CELLS, len(emissions) - first)):
                score = grammar.share[substate] * emissions[first + span, substate]
                batch.bottom[unsigned(grammar.label_of[substate] * CELLS + span)] += score


@inner_loop
def _gather_children(grammar: XBarGrammar, chart: _DenseChart, batch: _SpanBatch, width: int, first: int) -> None:
    """Copy the inside scores of the batch's children at each split into the batch, and bring them to one scale."""
    largest = filled(EMPTY)
    for split in range(1, width):
        short_loop()
        exponent = load_at(chart.exponent, _exponent_at(chart, split, first))
        exponent += load_at(chart.exponent, _exponent_at(chart, width - split, first + split))
        store(batch.scale, split, exponent)
        largest = max(largest, exponent)
    store(batch.child_exponent, 0, largest)
    for split in range(1, width):
        short_loop()
        store(batch.scale, split, squares.powers_of_two(load(batch.scale, split) - largest))
    for label in grammar.lefts:
        for split in _splits(width, grammar.is_tag[label], False):
            short_loop()
            scores = load_at(chart.inside_top, _at(chart, split, label, first))
            store(batch.children, label * chart.length + split, scores * load(batch.scale, split))
    for label in grammar.rights:
        for split in _splits(width, False, grammar.is_tag[label]):
            short_loop()
            scores = load_at(chart.inside_top, _at(chart, width - split, label, first + split))
            store(batch.children, (chart.labels + label) * chart.length + split, scores)


@inner_loop
def _sum_over_splits(grammar: XBarGrammar, chart: _DenseChart, batch: _SpanBatch, width: int) -> None:
    """Give each pair of children the products of their inside scores, summed over all splits."""
    children, length = batch.children, chart.length
    for group in range(len(grammar.child)):
        left, last = grammar.child[group], grammar.first_link[group + 1] - 1
        if left >= chart.labels:
            break
        splits = _splits(width, grammar.has_left_tag[group], grammar.has_right_tag[group])
        for link in range(grammar.first_link[group], last + 1, _SUMS):
            links = link, min(link + 1, last), min(link + 2, last), min(link + 3, last)  # the last may be done twice
            a = b = c = d = filled(0)
            for split in splits:
                short_loop()
                left_scores = load(children, left * length + split)
                a += left_scores * load(children, grammar.sibling[unsigned(links[0])] * length + split)
                b += left_scores * load(children, grammar.sibling[unsigned(links[1])] * length + split)
                c += left_scores * load(children, grammar.sibling[unsigned(links[2])] * length + split)
                d += left_scores * load(children, grammar.sibling[unsigned(links[3])] * length + split)
            for place, scores in enumerate((a, b, c, d)):
                store(batch.pairs, links[place], scores)


@inner_loop
def _store_rescaled(chart: _DenseChart, batch: _SpanBatch, width: int, first: int) -> None:
    """Write the batch's inside scores to the chart, each span's divided by the power of two above their total."""
    totals = filled(0)
    for label in range(chart.labels):
        totals += load(batch.top, label)
    store(batch.scale, 0, totals)
    for span in range(CELLS):
        if batch.scale[span] > 0:
            own_exponent = math.frexp(batch.scale[span])[1]
            chart.exponent[_exponent_at(chart, width, first + span)] = batch.child_exponent[span] + own_exponent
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
            _apply_rules(grammar.unary_weight, batch.top, grammar.unary_parent, batch.bottom, grammar.unary_child)
            _redo_limited_spans(grammar, chart, batch, width, first, False)
            _mark_likely(chart, batch, width, first, threshold, is_likely)
            if width > 1:
                _gather_children(grammar, chart, batch, width, first)
                _rescale_outside(chart, batch, width, first)
                batch.pairs[:] = 0
                _apply_rules(grammar.weight, batch.bottom, grammar.parent, batch.pairs, grammar.pair)
                _pass_to_children(grammar, chart, batch, width, first)


@inner_loop
def _mark_likely(
    chart: _DenseChart, batch: _SpanBatch, width: int, first: int, threshold: float, is_likely: Array
) -> None:
    for label in range(chart.labels):
        place = _at(chart, width, label, first)
        as_top = load(batch.top, label) * load_at(chart.inside_top, place)
        store(batch.top, label, max(as_top, load(batch.bottom, label) * load_at(chart.inside_bottom, place)))
    for span in range(min(CELLS, chart.length - width + 1 - first)):
        cell = cell_of(first + span, first + span + width, chart.length)
        for label in range(chart.labels):
            is_likely[cell, label] = batch.top[unsigned(label * CELLS + span)] > threshold


@inner_loop
def _rescale_outside(chart: _DenseChart, batch: _SpanBatch, width: int, first: int) -> None:
    """Bring the outside scores of the batch's bottoms to the scale of their children's products."""
    for span in range(CELLS):
        exponent = chart.exponent[_exponent_at(chart, width, first + span)]
        batch.scale[span] = power_of_two(int(batch.child_exponent[span] - exponent)) if exponent > EMPTY else 0
    for label in range(chart.labels):
        store(batch.bottom, label, min(load(batch.bottom, label) * load(batch.scale, 0), filled(LARGEST_OUTSIDE)))


@inner_loop
def _pass_to_children(grammar: XBarGrammar, chart: _DenseChart, batch: _SpanBatch, width: int, first: int) -> None:
    """Add to each child's outside score those of its pairs, times its siblings' inside scores."""
    for group in range(len(grammar.child)):
        child, splits = grammar.child[group], _splits(width, grammar.has_left_tag[group], grammar.has_right_tag[group])
        for first_split in range(splits.start, splits.stop, _SUMS):
            a = b = c = d = filled(0)
            for link in range(grammar.first_link[group], grammar.first_link[group + 1]):
                short_loop()
                above = load(batch.pairs, grammar.link_pair[link])
                sibling = grammar.sibling[link] * chart.length + first_split
                a += above * load(batch.children, sibling)
                b += above * load(batch.children, sibling + 1)
                c += above * load(batch.children, sibling + 2)
                d += above * load(batch.children, sibling + 3)
            for split, scores in enumerate((a, b, c, d), first_split):
                if split == splits.stop:
                    break
                if child < chart.labels:
                    place, scores = _at(chart, split, child, first), scores * load(batch.scale, split)
                else:
                    place = _at(chart, width - split, child - chart.labels, first + split)
                store_at(chart.outside_top, place, load_at(chart.outside_top, place) + scores)


@kernel
def complete_allowed(allowed: Array, length: int, parts: Array, tag_factors: Array) -> None:
    """Add to the phrases in `allowed[cell, label]` the root, the tags with a factor, and the binarisation labels.

    Rows of `parts` have a label such as `@NP`, that of its phrase, and whether it can be a left and a right child.
    """
    allowed[cell_of(0, length, length), ROOT_LABEL] = True
    for position in range(length):
        for label in range(allowed.shape[1]):
            allowed[cell_of(position, position + 1, length), label] |= tag_factors[position, label] > 0
    for row in range(len(parts)):
        part, whole, is_left, is_right = unsigned(parts[row, 0]), unsigned(parts[row, 1]), parts[row, 2], parts[row, 3]
        for start in range(length):
            for end in range(length, start, -1):
                cell = cell_of(start, end, length)
                if is_left > 0 and end < length:
                    longer = cell_of(start, end + 1, length)
                    allowed[cell, part] |= allowed[longer, part] | allowed[longer, whole]
                if is_right > 0 and start > 0:
                    longer = cell_of(start - 1, end, length)
                    allowed[cell, part] |= allowed[longer, part] | allowed[longer, whole]
