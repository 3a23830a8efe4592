"""`train --from`."""

from dataclasses import replace
from pathlib import Path

import pytest
from helpers import SAMPLE_TREES, cli, one_line, refusal, write_trees

import fwberkeley
from fwberkeley.treebank.loading import load_trees

DEV_TREES = Path(__file__).parents[1] / "models" / "ctb_style.mrg"
OWN_TREE = "(ROOT (IP (NP (NR 狗咬)) (VP (ADVP (AD 很)) (VP (VA 有名))) (PU 。)))"


def with_new_labels(tree):
    """Call each LCP a LOC, and each localiser a LOCW."""
    brackets = tuple(each._replace(label="LOC") if each.label == "LCP" else each for each in tree.brackets)
    return replace(tree, brackets=brackets, tags=tuple("LOCW" if tag == "LC" else tag for tag in tree.tags))


@pytest.fixture(scope="module")
def adapted(tmp_path_factory):
    trees = [*map(with_new_labels, SAMPLE_TREES[0::2]), OWN_TREE]
    return fwberkeley.load(fwberkeley.train(trees, tmp_path_factory.mktemp("adapted") / "model", from_model="zh"))


def test_a_label_and_a_tag_that_the_model_lacks_are_learnt_and_can_be_given(adapted):
    unseen = [tree for tree in SAMPLE_TREES[1::2] if "LC" in tree.tags]
    parses = list(map(one_line, adapted.parse([tree.words for tree in unseen])))
    assert sum("(LOC " in each and "(LOCW " in each for each in parses) >= 0.8 * len(unseen) > 10
    (tree,) = adapted.parse(["他/PN 在/P <LOC> 家/NN 里/LOCW </LOC> 看书/VV 。/PU"], boundaries="marks")
    assert "(LOC (NP (NN 家)) (LOCW 里))" in one_line(tree) and tree.fallback is None


def test_the_model_keeps_what_it_knew_and_says_where_it_came_from(adapted):
    gold = [tree for tree in load_trees(DEV_TREES)[::3] if "LC" not in tree.tags]
    words = [tree.words for tree in gold]
    before, after = (fwberkeley.evaluate(gold, model.parse(words)).f1 for model in (fwberkeley.load("zh"), adapted))
    assert after > before - 6
    assert "CC BY-SA" in (adapted.path / "README.md").read_text(encoding="utf-8")
    assert len(adapted.manifest.provenance["adapted"]) == 1
    assert (adapted.path / "baseline.gr").read_bytes() == (fwberkeley.load("zh").path / "baseline.gr").read_bytes()


def test_one_tree_teaches_its_words_and_costs_next_to_nothing_elsewhere(tmp_path):
    model = fwberkeley.load(fwberkeley.train([OWN_TREE], tmp_path / "model", from_model="zh"))
    assert one_line(model.parse(["狗咬很有名。"])[0]) == OWN_TREE
    gold = load_trees(DEV_TREES)
    assert fwberkeley.evaluate(gold, model.parse([tree.words for tree in gold])).f1 > 93.5


def test_a_stored_model_of_the_first_release_can_be_gone_on_from_and_dev_is_scored(stored, tmp_path):
    trees = write_trees(tmp_path / "own.mrg", [OWN_TREE])
    result = cli("train", trees, "--from", stored / "model", "-o", tmp_path / "new", "--dev", trees)
    assert "Dev F1 from words:" in result.stderr, result.stderr
    assert fwberkeley.evaluate(trees, fwberkeley.parse(tmp_path / "new", ["狗咬 很 有名 。"])).f1 == 100


def test_what_from_cannot_do_is_refused(model, crf_model, tmp_path):
    trees, output = write_trees(tmp_path / "own.mrg", [OWN_TREE]), tmp_path / "new"
    assert "--tagger span" in refusal(cli("train", trees, "--from", crf_model, "-o", output))
    assert "plain grammar" in refusal(cli("train", trees, "--from", model / "baseline.gr", "-o", output))
    assert "none of --cycles" in refusal(cli("train", trees, "--from", model, "-o", output, "--cycles", 2))
    assert "overwrite" in refusal(cli("train", trees, "--from", model, "-o", model, "--force"))
