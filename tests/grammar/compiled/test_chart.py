"""Compare the chart kernels with a naive inside-outside in doubles."""

import math
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from helpers import QUICK_FLAGS, SAMPLE_TREES

import fwberkeley
from fwberkeley.grammar.compiled.chart.first_pass import complete_allowed
from fwberkeley.grammar.compiled.chart.forest import PLACE, best_tree, product_of
from fwberkeley.grammar.compiled.chart.grammars import NONE
from fwberkeley.grammar.compiled.chart.limits import Limits, no_limits
from fwberkeley.grammar.compiled.chart.passes import CoarseToFine, WordScorer
from fwberkeley.grammar.parser import GrammarFile
from fwberkeley.grammar.table_cache import tables_of
from fwberkeley.grammar.tables import RuleTable, Tables, WordTable, expected_counts
from fwberkeley.spans.decoding import span_index

NO_PRUNING = math.inf
WORDS = ["甲", "乙", "丙"]


def random_tables(seed, cycles, labels=7, rules=400, merged=0.3):
    """Return a random grammar in which label 0 is the root, and the last third of the labels are tags."""
    generator = np.random.default_rng(seed)
    label_of = np.arange(labels)
    ancestors = label_of[None]
    for _ in range(cycles):
        pieces = np.where((generator.random(len(label_of)) < merged) | (label_of == 0), 1, 2)
        first = np.cumsum(pieces) - pieces
        ancestors = np.vstack([np.repeat(first[ancestors], pieces, 1), np.arange(pieces.sum())])
        label_of = np.repeat(label_of, pieces)
    is_tag, size = np.arange(labels) >= labels * 2 // 3, len(label_of)
    phrases, tags = np.flatnonzero(~is_tag[label_of])[1:], np.flatnonzero(is_tag[label_of])

    def table(rows):
        rows = np.unique(rows, axis=0)
        weights = generator.random(len(rows)) ** 4 + 1e-3
        return RuleTable(rows, weights / np.bincount(rows[:, 0], weights)[rows[:, 0]] / 2)

    binary = np.column_stack([generator.choice(phrases, rules), generator.integers(1, size, (rules, 2))])
    unary = np.column_stack([generator.choice(phrases, rules // 20), generator.integers(1, size, rules // 20)])
    unary = np.vstack([unary[label_of[unary[:, 0]] != label_of[unary[:, 1]]], [(0, child) for child in range(1, size)]])
    starts = np.array([0, 1, 2, 3, 3]) * len(tags)
    words = WordTable(WORDS, [], 5, np.ones(4), starts, np.tile(tags, 3), generator.random(starts[-1]), np.zeros(size))
    names, between = [f"L{label}" for label in range(labels)], np.zeros((labels, labels), np.int32)
    binary, unary = table(binary), table(unary)
    return Tables(
        names, is_tag, label_of, ancestors, expected_counts(binary, unary, size), binary, unary, between, words
    )


def random_limits(seed, tables, length):
    random, labels = np.random.default_rng(seed), len(tables.labels)
    table_of = random.choice(3, length * (length + 1) // 2, p=[0.6, 0.2, 0.2]).astype(np.uint32)
    table_of[span_index(0, length, length)] = 0
    return Limits(table_of, random.random((3, labels, labels)) < np.array([1, 0.8, 0.4])[:, None, None])


def naive_posteriors(tables, words, limits=None):
    """Return each edge's posterior, keyed by (start, end, split, parent, left, right)."""
    length, size, binary, unary = len(words), len(tables.label_of), tables.binary, tables.unary
    (parent, left, right), (above, below) = binary.substates.T, unary.substates.T
    spans = sorted(combinations(range(length + 1), 2), key=lambda span: span[1] - span[0])
    bottom, top, outside = ({span: np.zeros(size) for span in spans} for _ in range(3))
    alone, weights = dict.fromkeys(spans, 1), dict.fromkeys(spans, unary.weights)
    for span in spans if limits else ():
        table, labels = limits.tables[limits.table_of[span_index(*span, length)]], tables.label_of
        alone[span], weights[span] = table[labels, labels], unary.weights * table[labels[above], labels[below]]
    for position, scores in enumerate(WordScorer(tables).emissions(words)):
        bottom[position, position + 1] += scores
    for i, j in spans:
        for k in range(i + 1, j):
            bottom[i, j] += np.bincount(parent, binary.weights * top[i, k][left] * top[k, j][right], size)
        top[i, j] = alone[i, j] * bottom[i, j] + np.bincount(above, weights[i, j] * bottom[i, j][below], size)

    posteriors = {}

    def note(place, substates, values):
        labels, which = np.unique(tables.label_of[substates], axis=0, return_inverse=True)
        for row, value in zip(labels.tolist(), np.bincount(which.ravel(), values)):
            posteriors[(*place, *row, NONE, NONE)[:6]] = value

    outside[0, length][0] = 1 / top[0, length][0]
    for i, j in reversed(spans):
        flow = weights[i, j] * outside[i, j][above]
        note((i, j, NONE), unary.substates, flow * bottom[i, j][below])
        under = alone[i, j] * outside[i, j] + np.bincount(below, flow, size)
        if j == i + 1:
            note((i, j, NONE), np.arange(size)[:, None], under * bottom[i, j])
        for k in range(i + 1, j):
            flow = binary.weights * under[parent]
            note((i, j, k), binary.substates, flow * top[i, k][left] * top[k, j][right])
            outside[i, k] += np.bincount(left, flow * top[k, j][right], size)
            outside[k, j] += np.bincount(right, flow * top[i, k][left], size)
    return posteriors


def by_place(edges):
    return dict(zip(edges[PLACE].tolist(), edges["posterior"].tolist()))


def assert_equal_posteriors(tables, words, limits=None):
    ours = by_place(CoarseToFine(tables).forest(words, None, None, NO_PRUNING, limits))
    naive = naive_posteriors(tables, words, limits)
    assert ours.keys() <= naive.keys()
    np.testing.assert_allclose([ours.get(place, 0) for place in naive], list(naive.values()), rtol=1e-4, atol=1e-9)


def sentence(length):
    return tuple(WORDS[number * number % 7 % 3] for number in range(length))


@pytest.mark.parametrize(("cycles", "length"), [(0, 19), (1, 1), (1, 7), (2, 2), (3, 8), (4, 18), (5, 6), (7, 5)])
def test_posteriors_without_pruning_equal_the_naive_ones(cycles, length):
    assert_equal_posteriors(random_tables(cycles, cycles, rules=400 * (1 + cycles)), sentence(length))


@pytest.mark.parametrize(("cycles", "length"), [(0, 19), (3, 8)])
def test_posteriors_within_limits_equal_the_naive_ones(cycles, length):
    tables = random_tables(cycles, cycles, rules=400 * (1 + cycles))
    assert_equal_posteriors(tables, sentence(length), random_limits(cycles, tables, length))


def test_posteriors_equal_the_naive_ones_for_100_labels_of_64_substates():
    tables = random_tables(0, 6, labels=100, rules=60_000, merged=0)
    assert len(tables.label_of) == 1 + 99 * 64
    assert_equal_posteriors(tables, sentence(3))


def test_posteriors_equal_the_naive_ones_for_a_trained_grammar(tmp_path):
    grammar = fwberkeley.train_grammar(SAMPLE_TREES[0::2], tmp_path / "X.gr", cycles=2, flags=QUICK_FLAGS)
    assert_equal_posteriors(tables_of(GrammarFile.read(grammar)), ("Ab3", *SAMPLE_TREES[1].words[:6]))


@pytest.mark.parametrize("is_limited", [False, True])
def test_the_first_pass_keeps_exactly_the_labels_above_its_threshold(is_limited):
    tables, words, leniency = random_tables(1, 0), sentence(20), 0.5
    limits = random_limits(1, tables, 20) if is_limited else None
    as_bottom, as_top = np.zeros((2, 210, len(tables.labels)))
    as_top[span_index(0, 20, 20), 0] = 1
    for (start, end, split, parent, left, right), posterior in naive_posteriors(tables, words, limits).items():
        if split != NONE:
            as_top[span_index(start, split, 20), left] += posterior
            as_top[span_index(split, end, 20), right] += posterior
        if split != NONE or left == NONE:
            as_bottom[span_index(start, end, 20), parent] += posterior
    allowed = np.maximum(as_bottom, as_top) > math.exp(-9 * leniency)
    assert 0.1 < allowed.mean() < 0.5
    parser = CoarseToFine(tables)
    assert by_place(parser.forest(words, None, None, leniency, limits)) == by_place(
        parser.forest(words, None, allowed, leniency, limits)
    )


def test_the_chart_does_not_underflow_for_a_sentence_less_probable_than_any_double():
    tables = random_tables(2, 2, labels=4, rules=80)
    faint = replace(tables, binary=RuleTable(tables.binary.substates, tables.binary.weights * 1e-4))
    edges = CoarseToFine(faint).forest(sentence(120), None, None, 2.0)
    tags = edges[edges["left"] == NONE]
    np.testing.assert_allclose(np.bincount(tags["start"], tags["posterior"]), np.ones(120), atol=1e-2)


@pytest.mark.parametrize("seed", range(5))
def test_best_tree_has_the_highest_product_of_posteriors_and_bonuses(seed):
    tables, length = random_tables(seed, 2), 6
    edges = CoarseToFine(tables).forest(sentence(length), None, None, NO_PRUNING)
    bonuses = np.random.default_rng(seed).normal(0, 2, (21, len(tables.labels))).astype(np.float32)

    @cache
    def best(start, end, label, may_be_unary):
        options = [(-math.inf, [])]
        for (*span, split, parent, left, right), posterior in by_place(edges).items():
            is_unary = split == NONE and left != NONE
            if (*span, parent) == (start, end, label) and (may_be_unary or not is_unary):
                children = [best(start, end, left, False)] if is_unary else []
                if split != NONE:
                    children = [best(start, split, left, True), best(split, end, right, True)]
                score = math.log(posterior) + bonuses[span_index(start, end, length), label]
                nodes = [(start, end, label), *(node for _, below in children for node in below)]
                options.append((score + sum(each for each, _ in children), nodes))
        return max(options)

    nodes = best_tree(edges, length, tables.between, bonuses, no_limits(length))
    assert [node[:3] for node in nodes] == best(0, length, 0, True)[1]


def test_a_product_of_forests_has_the_common_edges_with_their_geometric_means():
    forests = [CoarseToFine(random_tables(seed, 1)).forest(sentence(6), None, None, 1.0) for seed in (1, 2)]
    first, second = map(by_place, forests)
    expected = {place: math.sqrt(first[place] * second[place]) for place in first if place in second}
    assert 0 < len(expected) < len(first)
    assert by_place(product_of(forests)) == pytest.approx(expected, rel=1e-5)
    assert len(product_of([forests[0][:0], forests[1][:0]])) == 0


@pytest.mark.parametrize(("is_left", "is_right"), [(1, 0), (0, 1), (1, 1)])
def test_complete_allowed_adds_the_root_the_tags_and_every_part_of_a_phrase(is_left, is_right):
    length, phrase, part, tag = 7, 1, 2, 3
    spans, phrases = list(combinations(range(length + 1), 2)), [(0, 3), (2, 6)]
    allowed, tag_factors = np.zeros((len(spans), 4), bool), np.zeros((length, 4), np.float32)
    allowed[[spans.index(span) for span in phrases], phrase] = tag_factors[4, tag] = 1
    complete_allowed(allowed, length, np.array([[part, phrase, is_left, is_right]]), tag_factors)

    def is_part(start, end):
        within = [(i, j) for i, j in phrases if i <= start and end <= j and (start, end) != (i, j)]
        return any((is_right or start == i) and (is_left or end == j) for i, j in within)

    assert allowed.tolist() == [[s == (0, length), s in phrases, is_part(*s), s == (4, 5)] for s in spans]
