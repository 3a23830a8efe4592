import pytest
from helpers import write, write_trees

import fwberkeley
from fwberkeley.treebank.loading import load_trees

NULL_AND_CODE = (
    "( (IP-MAT (CODE {COM:check_this}) (NP-SBJ (PRO I)) (VBD saw) (NP-OB1 (D the) (N NOUN) (CP-REL (WNP-1 0) (C 0) "
    "(IP-SUB (NP-OB1 *T*-1) (NP-SBJ (PRO you)) (VBD sold)))) (. .)) (ID DEMO,.1))"
)
STAR_MARKS = (
    "( (IP-MAT (PP (NP (N NOUN)) (P が)) (NP-SBJ *が*) (IP-ADV (VB 走っ) (P て)) (CONJ *) (VB 転ん) (AXD だ) (PU 。)) "
    "(ID 1_demo;JP))"
)


@pytest.mark.parametrize("has_id", [True, False])
@pytest.mark.parametrize("tree", [NULL_AND_CODE, STAR_MARKS], ids=["null and code", "star marks"])
def test_prepare_takes_no_null_element_or_note_for_a_word(tmp_path, tree, has_id):
    tree = tree if has_id else tree[: tree.index("(ID")] + ")"
    trees = ["( (CODE <P_12>))", *(tree.replace("NOUN", noun) for noun in "abc"), "( (CODE <text>) (ID DEMO,.4))"]
    counts = fwberkeley.prepare(write_trees(tmp_path / "a.psd", trees), tmp_path / "out")
    assert [(part["trees"], part["words"]) for part in counts.values()] == [(1, 7)] * 3


@pytest.mark.parametrize("leaf", ["(P-ROLE *を*)", "(VB *)", "(P 0)", "(WADVP-2 0)", "(NP-SBJ *-1)"])
def test_a_tree_with_an_id_node_has_null_elements_under_tags_too(leaf):
    assert load_trees([f"( (IP (N 雨) {leaf}) (ID 1))"])[0].words == ("雨",)


@pytest.mark.parametrize("name", ["", "(ID 1)"])
@pytest.mark.parametrize("leaf", ["(CD 0)", "(NUM 0)", "(NN 0)", "(PU *)", "(SYM *)", "(. *)", "(NR *ST*)", "(X **)"])
def test_a_real_zero_or_star_stays(leaf, name):
    assert len(load_trees([f"( (IP (NN 雨) {leaf}) {name})"])[0]) == 2


@pytest.mark.parametrize("leaf", ["(P 0)", "(P *)", "(VB *)", "(NP 0)", "(w *)", "(_ *)", "(NPR *ST*)"])
def test_a_zero_or_star_stays_under_any_tag_that_a_parser_may_give_it(leaf):
    assert len(load_trees([f"(ROOT (IP (NN 雨) {leaf}))"])[0]) == 2


@pytest.mark.parametrize("characters", [False, True])
def test_evaluate_loses_no_word_of_a_prediction_whatever_its_tag(tmp_path, characters):
    gold = ["(IP (NP (CD 0) (PU *)) (VP (NN a) (PU *)))"]
    predicted = write(tmp_path / "p.mrg", "(ROOT (IP (NP (C 0) (NP *)) (VP (CODE a) (CONJ *))))")
    assert fwberkeley.evaluate(gold, predicted, characters=characters).f1 == 100
    with_nulls = [STAR_MARKS, STAR_MARKS.replace("(ID 1_demo;JP)", "")]
    assert fwberkeley.evaluate(with_nulls, with_nulls, characters=characters).f1 == 100
