import random
from itertools import combinations

import pytest
from helpers import CLEAN, SAMPLE_TREES, cli, one_line, random_tree

import fwberkeley
from fwberkeley.function_phrases.find import (
    KINDS,
    all_phrases,
    outermost_phrases,
    phrases_with_function_words,
    window_size,
)
from fwberkeley.function_phrases.mark import mark_tree, splice, strip_marks
from fwberkeley.taggers.protocol import from_labels, to_labels
from fwberkeley.treebank.brackets import parse_tree

GENERATOR = random.Random(5)
TREES = SAMPLE_TREES + [random_tree(GENERATOR, GENERATOR.randint(1, 15)) for _ in range(400)]


def naive_kind(node):
    tags = [child.label() if child.height() == 2 else None for child in node]
    if node.label() == "PP" and "P" in tags[:-1]:
        return "pp"
    words = [tag for tag, child in zip(tags[1:], node[1:]) if {tag for _, tag in child.pos()} != {"PU"}]
    if node.label() in ("DNP", "CP") and words[-1:] in (["DEG"], ["DEC"]):
        return "de"
    return "cc" if "CC" in tags[1:-1] else None


def test_all_phrases_agrees_with_a_naive_search():
    for tree in TREES:
        nodes = [node for top in tree.to_nltk() for node in top.subtrees(lambda node: node.height() > 2)]
        expected = [(naive_kind(node), node.label(), node.leaves()) for node in nodes if naive_kind(node)]
        assert [(kind, label, list(tree.words[a:b])) for a, b, kind, label in all_phrases(tree)] == expected


@pytest.mark.parametrize("kinds", [kinds for size in (1, 2, 3) for kinds in combinations(KINDS, size)])
def test_marking_then_splicing_gives_the_tree_back(kinds):
    for tree in TREES:
        marked, subtrees = mark_tree(tree, kinds)
        inner = [strip_marks(parse_tree(str(each))) for each in subtrees]
        assert splice(parse_tree(str(marked)), outermost_phrases(tree, kinds), inner) == tree


def test_bieo_labels_give_the_phrases_back_and_drop_broken_runs():
    for tree in TREES:
        assert from_labels(to_labels(outermost_phrases(tree), len(tree))) == outermost_phrases(tree)
    assert from_labels(["B-pp:PP", "O", "E-pp:PP", "B-pp:PP", "E-de:CP", "I-de:CP", "B-cc:NP"]) == []


def test_the_marked_treebank_has_placeholders_and_subtrees():
    expected = [
        "(ROOT (IP (NP (_CC_NP_ _CC_NP_)) (VP (VV 借) (NP (DNP (_DE_DNP_ _DE_DNP_)) (NP (NN 書)))) (PU 。)))",
        "(ROOT (_SUB_CC_ (_OPEN_CC_ <CC>) (NP (NN 哥哥) (CC 和) (NN 妹妹)) (_CLOSE_CC_ </CC>)))",
        "(ROOT (_SUB_DE_ (_OPEN_DE_ <DE>) (DNP (NP (PN 我)) (DEG 的)) (_CLOSE_DE_ </DE>)))",
    ]
    assert cli("mark", "-", stdin=CLEAN[2]).stdout.splitlines() == expected
    assert list(map(one_line, fwberkeley.mark(CLEAN[2:3], phrases="pp"))) == CLEAN[2:3]
    with pytest.raises(fwberkeley.FwberkeleyError, match="marked already"):
        fwberkeley.mark(expected)


def test_window_size_is_the_mean_length_of_phrases_of_three_words_or_more():
    trees = [parse_tree(f"(ROOT (PP (P 在) {'(NN 家) ' * nouns}))") for nouns in (1, 2, 6)]
    assert window_size(trees, "pp") == 5


def test_conjunctions_are_function_words_of_a_pp_only_when_pps_are_not_asked_for():
    tree = parse_tree("(IP (PP (P 在) (CC 和) (NP (NN 甲) (CC 或) (NN 乙)) (CC 及) (NN 丙)) (DEG 的))")
    inner = (2, 5, "cc", "NP"), [3]
    assert phrases_with_function_words(tree) == [((0, 7, "pp", "PP"), [0]), inner]
    assert phrases_with_function_words(tree, ["cc"]) == [((0, 7, "cc", "PP"), [1, 5]), inner]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("(PP (ADVP (AD 只)) (P 在) (NP (NN 夏天)))", "pp"),
        ("(PP (FLR (SP 呃)) (P 在) (NP (NN 夏天)))", "pp"),
        ("(DNP (NP (PN 他)) (DEC 的))", "de"),
        ("(CP (IP (VP (VV 来))) (DEG 的))", "de"),
        ("(DNP (PU “) (NP (PN 他)) (DEG 的) (PU ”))", "de"),
        ("(CP (IP (VP (VV 来))) (DEC 的) (PU 、))", "de"),
        ("(NP (NN 茶) (PU 、) (NN 酒))", None),
        ("(CP (IP (VP (VV 来))) (SP 的))", None),
    ],
)
def test_phrases_are_found_in_each_shape_that_ctb_gives_them(text, kind):
    tree = parse_tree(f"(ROOT {text})")
    assert [phrase[:3] for phrase in all_phrases(tree)] == ([(0, len(tree), kind)] if kind else [])
