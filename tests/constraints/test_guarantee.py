"""Whatever the marks are, the tree meets them all, or else they are refused as contradictory."""

from random import Random

import pytest
from helpers import SAMPLE_TREES, one_line

import fwberkeley
from fwberkeley.function_phrases.find import all_phrases
from fwberkeley.treebank.brackets import parse_tree

LABELS, TAGS = ["NP", "VP", "IP", "ADVP", "LCP", "QP", "DNP", "CP"], ["NN", "VV", "P", "AD", "DEG", "PU"]
NAMES = [*LABELS, *TAGS, "X", "X", "W", "PP", "CC", "DE", *(f"!{name}" for name in ["X", "NP", "VP", "PP", "DE", "NN"])]


def holds(mark, tree):
    """Tell, from a parsed tree's offsets alone, whether it meets a mark."""
    start, end, name = mark
    if name.startswith("!"):
        return not any(holds((start, end, each), tree) for each in (["DNP", "CP"] if name == "!DE" else [name[1:]]))
    plain, words = parse_tree(one_line(tree)), tree.words
    if name == "W" or name in TAGS:
        return any((word.start, word.end) == (start, end) and name in ("W", word.tag) for word in words)
    named = [(first, last, kind.upper()) for first, last, kind, _ in all_phrases(plain)]
    found = named if name in ("PP", "CC", "DE") else plain.brackets
    return any((words[a].start, words[b - 1].end) == (start, end) and name in ("X", label) for a, b, label in found)


def random_marks(random, edges):
    """Few and short stretches, so that many marks share one, and so meet in a unary chain."""
    stretches = [sorted(random.sample(edges, 2)) for _ in range(random.randint(1, 3))]
    return [
        (start[0], end[1], random.choice(NAMES)) for start, end in random.choices(stretches, k=random.randint(1, 4))
    ]


@pytest.mark.parametrize("max_words", [300, 4])
@pytest.mark.parametrize("form", ["raw", "words", "tagged"])
@pytest.mark.parametrize("method", ["guided", "baseline"])
def test_random_marks_hold_or_are_refused(loaded, method, form, max_words):
    random, met = Random(f"{method} {form} {max_words}"), 0
    for gold in random.sample(SAMPLE_TREES, 70):
        tokens = [f"{word}/{tag}" for word, tag in zip(gold.words, gold.tags)] if form == "tagged" else gold.words
        line, edges = "", []
        for word, token in zip(gold.words, tokens):
            own = [(len(line) + at, len(line) + at + 1) for at in range(len(word))]
            edges += own if form == "raw" else [(len(line), len(line) + len(word))]
            line += token if form == "raw" else f"{token} "
        marks = random_marks(random, edges)
        try:
            (tree,) = loaded.parse(
                [line], marks=[marks], method=method, format=form, max_words=max_words, one_tree_per_line=True
            )
        except fwberkeley.FwberkeleyError as error:
            assert any(reason in str(error) for reason in ("cross each", "contradict each", "> needs a")), error
            continue
        assert "".join(tree.leaves()) == "".join(gold.words)
        assert [mark for mark in marks if not holds(mark, tree)] == [], (line, marks, one_line(tree))
        assert set(tree.probabilities) in (set(), set(parse_tree(one_line(tree)).brackets))
        met += 1
    assert met > 20


@pytest.mark.parametrize("method", ["guided", "baseline"])
def test_all_of_a_trees_brackets_are_never_refused_and_the_grammar_builds_them(loaded, method):
    seen = SAMPLE_TREES[0:80:2]
    marks = [[tuple(bracket) for bracket in tree.brackets] for tree in seen]
    trees = loaded.parse([list(zip(tree.words, tree.tags)) for tree in seen], marks=marks, method=method)
    for gold, tree in zip(seen, trees, strict=True):
        assert set(gold.brackets) <= set(parse_tree(one_line(tree)).brackets)
    assert sum(tree.fallback is None for tree in trees) >= 36


@pytest.mark.parametrize("method", ["guided", "baseline"])
def test_a_mark_that_the_best_tree_meets_changes_nothing(method):
    zh, words = fwberkeley.load("zh"), ["他", "在", "学校", "看", "我", "的", "书", "。"]
    (free,) = zh.parse([words], method=method, engine="fast")
    for bracket in free.probabilities:
        (marked,) = zh.parse([words], marks=[[tuple(bracket)]], method=method)
        assert (marked, marked.fallback, marked.probabilities[bracket]) == (free, None, 1)


@pytest.mark.parametrize("method", ["guided", "baseline"])
def test_around_a_phrase_that_the_grammar_cannot_build_the_tree_stays_good(method):
    line = "他 <PP> 在 学校 </PP> 看 <INTJ><VRD><CLP><DVP> 我 的 书 </DVP></CLP></VRD></INTJ> 。"
    (tree,) = fwberkeley.parse("zh", [line], boundaries="marks", method=method)
    assert tree.fallback == "forced"
    assert "(NP (PN 他)) (VP (PP (P 在) (NP (NN 学校)))" in one_line(tree)
    assert "(INTJ (VRD (CLP (DVP " in one_line(tree)
