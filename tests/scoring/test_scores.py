import json
import random
from collections import Counter
from dataclasses import replace

import pytest
from helpers import CLEAN, cli, random_tree, refusal, write_trees

import fwberkeley
from fwberkeley.scoring.brackets import bracket_counts
from fwberkeley.scoring.counts import Counts, paired_bootstrap, total
from fwberkeley.treebank.brackets import parse_tree
from fwberkeley.treebank.tree import Bracket, SpanTree

GOLD = ["(TOP (IP (NP (PN 我)) (VP (VV 跑)) (PU 。)))", "(TOP (IP (NP (PN 你)) (VP (VV 跳)) (PU 。)))"]


def test_a_failed_parse_stays_in_the_score(tmp_path):
    predicted = write_trees(tmp_path / "p.mrg", [GOLD[0].replace("TOP", ""), "(())"])
    scores = json.loads(cli("evaluate", write_trees(tmp_path / "g.mrg", GOLD), predicted, "--json").stdout)
    names = "precision", "recall", "f1", "sentences", "failed", "exact_match", "tag_accuracy", "no_crossing"
    assert [round(scores[name], 2) for name in names] == [100, 50, 66.67, 2, 1, 50, 50, 50]


def test_the_gold_tag_decides_what_is_punctuation():
    predicted = ["(ROOT (IP (NP (PN 我)) (VP (VV 跑) (NN 。))))", GOLD[1]]
    assert fwberkeley.evaluate(GOLD, predicted).f1 == 100
    assert round(fwberkeley.evaluate(GOLD, predicted, punctuation="count").f1, 2) == 83.33


@pytest.mark.parametrize(("predicted", "number"), [(GOLD[1:], 1), (GOLD[:1], 2), (GOLD * 2, 3)])
def test_misaligned_files_are_refused_at_the_first_sentence_that_differs(tmp_path, predicted, number):
    files = write_trees(tmp_path / "g.mrg", GOLD), write_trees(tmp_path / "p.mrg", predicted)
    assert f"Sentence {number} differs" in refusal(cli("evaluate", *files))


def test_evaluate_counts_crossings_and_scores_each_label_and_function_word():
    wrong = "(ROOT (IP (NP (NN 學校)) (VP (PP (P 在) (NP (NN 假期))) (VP (LC 中) (VV 修理) (NP (NN 操場)))) (PU 。)))"
    scores = fwberkeley.evaluate(CLEAN[:2], [wrong, CLEAN[1]])
    assert (scores.crossing, scores.no_crossing, scores.exact_match) == (1, 50, 50)
    assert (scores.by_label["PP"], scores.by_label["LCP"]) == (Counts(0, 1, 1), Counts(0, 1, 0))
    assert [(each.word, each.count, each.accuracy) for each in scores.function_words.words] == [
        ("在", 1, 0),
        ("的", 1, 100),
    ]
    assert scores.function_words.error_share == 50


def test_bracket_counts_agree_with_a_naive_scorer():
    def naive(tree, kept):
        numbered = SpanTree(tuple(map(str, range(len(tree)))), tree.tags, tree.brackets).to_nltk()
        nodes = [node for top in numbered for node in top.subtrees(lambda node: node.height() > 2)]
        spans = [(node.label(), [leaf for leaf in node.leaves() if kept[int(leaf)]]) for node in nodes]
        return [span for span in spans if span[1]]

    generator = random.Random(6)
    for _ in range(300):
        length = generator.randint(1, 8)
        gold, predicted = random_tree(generator, length), random_tree(generator, length)
        wanted, found = (naive(tree, [tag != "PU" for tag in gold.tags]) for tree in (gold, predicted))
        sizes, matched = (len(wanted), len(found)), 0
        for span in wanted:
            if span in found:
                found.remove(span)
                matched += 1
        assert bracket_counts(gold, predicted) == Counts(matched, *sizes)


def test_bracket_counts_leave_given_brackets_out_of_both_sides():
    tree = parse_tree(GOLD[0])
    assert bracket_counts(tree, tree, without=[Bracket(0, 1, "NP")]) == Counts(2, 2, 2)


def test_the_bootstrap_agrees_with_a_naive_one():
    generator = random.Random(7)
    first = [Counts(generator.randint(4, 9), 10, 10) for _ in range(80)]
    second = [Counts(each.matched + generator.choice([-1, 0, 0, 1, 1]), 10, 10) for each in first]
    draws = (generator.choices(range(80), k=80) for _ in range(2000))
    gains = sorted(total(second[i] for i in draw).f1 - total(first[i] for i in draw).f1 for draw in draws)
    result = paired_bootstrap(first, second)
    assert result.f1 == pytest.approx(total(second).f1 - total(first).f1)
    assert (result.low, result.high) == pytest.approx((gains[50], gains[1949]), abs=0.2)
    naive_p = sum(abs(gain - result.f1) >= abs(result.f1) - 1e-9 for gain in gains) / 2000
    assert result.p_value == pytest.approx(naive_p, abs=0.02)
    assert paired_bootstrap(first, first).p_value == 1


def test_evaluate_prints_an_interval_for_the_difference_of_two_systems(tmp_path):
    gold, failed = write_trees(tmp_path / "g.mrg", GOLD), write_trees(tmp_path / "p.mrg", ["(())"] * 2)
    assert "+100.00 (95% interval +100.00 to +100.00, p = 0.0001)" in cli("evaluate", gold, failed, gold).stdout


def test_x_over_x_counts_twice_as_in_evalb():
    double = "(ROOT (IP (NP (CP (-NONE- *OP*)) (NP (NN 貓))) (VP (VV 睡))))"
    single = "(ROOT (IP (NP (NN 貓)) (VP (VV 睡))))"
    for gold, predicted, expected in ((double, single, (100, 75)), (single, double, (75, 100))):
        scores = fwberkeley.evaluate([gold], [predicted])
        assert (scores.precision, scores.recall) == expected


@pytest.mark.parametrize(("tag", "word"), [("_", "。"), ("XX", "……"), ("w", "，"), ("PUNCT", "+"), ("PONCT", "-LRB-")])
def test_punctuation_is_ignored_under_any_tag_or_none(tag, word):
    gold = f"(TOP (IP (NP (_ 他)) (VP (_ 來)) ({tag} {word})))"
    assert fwberkeley.evaluate([gold], [f"(ROOT (IP (NP (PN 他)) (VP (VV 來) (PU {word}))))"]).f1 == 100


@pytest.mark.parametrize("leaf", ["(NN %)", "(CC 、)", "(-RRB- -RRB-)", "(POS ')"])
def test_punctuation_mark_with_a_words_tag_is_scored_as_in_evalb(leaf):
    assert fwberkeley.evaluate([f"(IP (NP (NN 五)) {leaf})"], [f"(IP (NP (NN 五) {leaf}))"]).f1 == 50


def cross(first, second):
    overlap = first.start < second.end and second.start < first.end
    return overlap and not first.contains(second) and not second.contains(first)


def test_crossings_and_label_counts_agree_with_a_naive_scorer():
    generator = random.Random(8)
    for _ in range(200):
        gold = random_tree(generator, generator.randint(1, 9))
        predicted = replace(random_tree(generator, len(gold)), words=gold.words)
        scores = fwberkeley.evaluate([gold], [predicted], punctuation="count")
        assert scores.crossing == sum(any(cross(each, right) for right in gold.brackets) for each in predicted.brackets)
        wanted, found = Counter(gold.brackets), Counter(predicted.brackets)
        sides = wanted & found, wanted, found
        for label in {each.label for each in gold.brackets + predicted.brackets}:
            naive = (sum(count for each, count in side.items() if each.label == label) for side in sides)
            assert scores.by_label[label] == Counts(*naive)
