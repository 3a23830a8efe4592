from itertools import combinations
from random import Random

import numpy as np
import pytest
from helpers import SAMPLE_TREES

from fwberkeley.spans.decoding import all_spans, best_chains, span_index
from fwberkeley.spans.examples import IGNORED, Augmenter, Example
from fwberkeley.spans.training import gold_chains
from fwberkeley.spans.vocabulary import Vocabulary
from fwberkeley.treebank.tree import Bracket


def any_cross(spans):
    return any(a.start < b.start < a.end < b.end for a, b in combinations(sorted(spans), 2))


def test_best_chains_equals_brute_force_over_non_crossing_spans():
    generator = np.random.default_rng(10)
    for length in [1, 2, 3, 4, 5] * 10:
        spans = all_spans(length)
        gains = generator.normal(-0.3, 1, (len(spans), 3))
        own = {Bracket(a, b, ""): gains[span_index(a, b, length), 1:].max() for a, b in spans.tolist()}
        whole = own.pop(Bracket(0, length, ""))
        useful = [span for span in own if own[span] > 0]
        subsets = (subset for size in range(len(useful) + 1) for subset in combinations(useful, size))
        best = max(sum(map(own.get, s)) for s in subsets if not any_cross(s))
        chosen = best_chains(spans, gains, length)
        assert sum(gains[span_index(a, b, length), chain] for a, b, chain in chosen) == pytest.approx(best + whole)
        assert chosen == sorted(chosen, key=lambda span: (span[0], -span[1]))


def test_a_padded_batch_has_each_spans_gold_chain_and_ignores_spans_past_a_sentences_end():
    vocabulary, trees = Vocabulary.of(SAMPLE_TREES), SAMPLE_TREES[::25]
    examples = [Example.of(vocabulary, tree) for tree in trees]
    assert len(set(map(len, trees))) > 2
    for tree, example, found in zip(trees, examples, gold_chains(examples).T, strict=True):
        chains = {(start, end): chain for start, end, chain in example.spans}
        spans = all_spans(max(map(len, trees))).tolist()
        assert found.tolist() == [IGNORED if end > len(tree) else chains.get((start, end), 0) for start, end in spans]


def test_augmented_examples_are_well_formed_trees():
    vocabulary = Vocabulary.of(SAMPLE_TREES)
    examples = [Example.of(vocabulary, tree) for tree in SAMPLE_TREES]
    varied = Augmenter(examples).augment(1.0, Random(1))
    assert sum(a.spans != b.spans for a, b in zip(examples, varied)) > len(examples) / 2
    for example in varied:
        spans = [Bracket(a, b, "") for a, b, _ in example.spans]
        assert len(set(spans)) == len(spans) and Bracket(0, len(example.tags) - 2, "") in spans
        assert not any_cross(spans)
        for start, _, chain in example.spans:
            if vocabulary.chains[chain][-1][1] == "pp":
                assert vocabulary.tags[example.tags[start + 1] - 2] == "P"
