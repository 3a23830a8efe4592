"""Compare the chart kernels with a naive inside-outside in doubles."""

import math
from dataclasses import replace
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from helpers import QUICK_FLAGS, SAMPLE_TREES

import fwberkeley
from fwberkeley.grammar.compiled.chart.decoding import best_trees, hypergraph_of
from fwberkeley.grammar.compiled.chart.first_pass import complete_allowed
from fwberkeley.grammar.compiled.chart.forest import PLACE, product_of
from fwberkeley.grammar.compiled.chart.grammars import NONE
from fwberkeley.grammar.compiled.chart.lexicon import WordScorer
from fwberkeley.grammar.compiled.chart.likelihood import tree_log_likelihoods, tree_rules
from fwberkeley.grammar.compiled.chart.limits import Limits, no_limits
from fwberkeley.grammar.compiled.chart.passes import CoarseToFine
from fwberkeley.grammar.parser import GrammarFile
from fwberkeley.grammar.table_cache import tables_of
from fwberkeley.grammar.tables import LikelihoodTable, RuleTable, Tables, WordTable, expected_counts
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
    for position, scores in enumerate(WordScorer(tables).emissions(words).scores):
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


def edges_of(tables, words, leniency=NO_PRUNING, limits=None, allowed=None):
    return CoarseToFine(tables).forest(WordScorer(tables).emissions(words), allowed, leniency, limits).edges


def by_place(edges):
    return dict(zip(edges[PLACE].tolist(), edges["posterior"].tolist()))


def assert_equal_posteriors(tables, words, limits=None):
    ours = by_place(edges_of(tables, words, limits=limits))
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
    arguments = tables, words, leniency, limits
    assert by_place(edges_of(*arguments)) == by_place(edges_of(*arguments, allowed))


def test_the_chart_does_not_underflow_for_a_sentence_less_probable_than_any_double():
    tables = random_tables(2, 2, labels=4, rules=80)
    faint = replace(tables, binary=RuleTable(tables.binary.substates, tables.binary.weights * 1e-4))
    edges = edges_of(faint, sentence(120), 2.0)
    tags = edges[edges["left"] == NONE]
    np.testing.assert_allclose(np.bincount(tags["start"], tags["posterior"]), np.ones(120), atol=1e-2)


def every_tree(edges, length, between, bonuses):
    """Return the score and the nodes of each tree in a forest, the best first."""

    @cache
    def trees(start, end, label, may_be_unary):
        found, bonus = [], bonuses[span_index(start, end, length)].tolist()
        for (*span, split, parent, left, right), posterior in by_place(edges).items():
            is_unary = split == NONE and left != NONE
            if (*span, parent) == (start, end, label) and (may_be_unary or not is_unary):
                children = [trees(start, end, left, False)] if is_unary else []
                if split != NONE:
                    children = [trees(start, split, left, True), trees(split, end, right, True)]
                labels = [label, between[label, left]] if is_unary and between[label, left] else [label]
                own = math.log(posterior) + sum(bonus[each] for each in labels), [(*span, each) for each in labels]
                for parts in product([own], *children):
                    found.append((sum(score for score, _ in parts), [node for _, nodes in parts for node in nodes]))
        return found

    return sorted(trees(0, length, 0, True), reverse=True)


def nodes_of(trees):
    return [trees.nodes[["start", "end", "label"]][members].tolist() for members in trees.as_lists()]


@pytest.mark.parametrize(("seed", "length"), [(0, 1), (1, 2), (2, 3), (3, 3), (4, 4)])
def test_the_best_trees_are_the_first_of_all_trees_by_brute_force(seed, length):
    tables, generator = random_tables(seed, 1, labels=5, rules=14), np.random.default_rng(seed)
    edges, between = edges_of(tables, sentence(length)), generator.integers(0, 3, (5, 5), np.int32)
    bonuses = generator.normal(0, 2, (length * (length + 1) // 2, 5)).astype(np.float32)
    expected = every_tree(edges, length, between, bonuses)
    graph = hypergraph_of(edges, length, between, bonuses, no_limits(length))
    for count in (1, 2, 50, len(expected) + 5):
        trees = best_trees(graph, count)
        np.testing.assert_allclose(trees.scores, [score for score, _ in expected[:count]])
    assert sorted(nodes_of(trees)) == sorted(nodes for _, nodes in expected) and len(expected) > 1
    assert nodes_of(best_trees(graph, 1)) == [expected[0][1]]


@pytest.mark.parametrize("seed", range(3))
def test_the_likelihoods_of_all_trees_add_up_to_the_sentences(seed):
    tables = random_tables(seed, 3, labels=5)
    tables = replace(tables, likelihood=LikelihoodTable(tables.unary, np.ones(4)))
    emissions, bonuses = WordScorer(tables).emissions(sentence(3)), np.zeros((6, 5), np.float32)
    edges, log_likelihood = CoarseToFine(tables).forest(emissions, None, NO_PRUNING)
    trees = best_trees(hypergraph_of(edges, 3, tables.between, bonuses, no_limits(3)), 100_000)
    total = np.logaddexp.reduce(tree_log_likelihoods(tree_rules(tables), trees, emissions.scores))
    assert total + emissions.log_scale == pytest.approx(log_likelihood, abs=1e-4)


@pytest.mark.parametrize(("cycles", "length"), [(0, 1), (1, 9), (3, 7), (4, 5)])
def test_viterbi_finds_the_naive_best_derivation(cycles, length):
    tables = random_tables(cycles, cycles)
    emissions, size = WordScorer(tables).emissions(sentence(length)), len(tables.label_of)

    @cache
    def best(start, end):
        """Return each substate's best probability over a span, and that derivation's edges."""
        bottom = [
            (score, [(start, end, NONE, label, NONE, NONE)])
            for score, label in zip(emissions.scores[start], tables.label_of)
        ]
        bottom = bottom if end == start + 1 else [(0, [])] * size
        for split, (rule, weight) in product(
            range(start + 1, end), zip(tables.binary.substates, tables.binary.weights)
        ):
            (a, left), (b, right) = best(start, split)[rule[1]], best(split, end)[rule[2]]
            edges = [(start, end, split, *tables.label_of[rule]), *left, *right]
            bottom[rule[0]] = max(bottom[rule[0]], (weight * a * b, edges))
        top = list(bottom)
        for rule, weight in zip(tables.unary.substates, tables.unary.weights):
            score, below = bottom[rule[1]]
            top[rule[0]] = max(
                top[rule[0]], (weight * score, [(start, end, NONE, *tables.label_of[rule], NONE), *below])
            )
        return top

    edges, log_probability = CoarseToFine(tables, viterbi=True).forest(emissions, None, NO_PRUNING)
    probability, expected = best(0, length)[0]
    assert log_probability == pytest.approx(math.log(probability) + emissions.log_scale, abs=1e-4)
    assert sorted(edge[3:] for edge in by_place(edges)) == sorted(edge[3:] for edge in expected)


def test_a_product_of_forests_has_the_common_edges_with_their_geometric_means():
    forests = [edges_of(random_tables(seed, 1), sentence(6), 1.0) for seed in (1, 2)]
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
