import re

import pytest
from helpers import SAMPLE_TREES, write

import fwberkeley
from fwberkeley.function_phrases.find import all_phrases
from fwberkeley.function_phrases.untagged import with_function_tags
from fwberkeley.treebank.tree import SpanTree, flat_tree

UNTAGGED = (
    "(TOP (IP (NP (_ 妹妹)) (VP (PP (_ 在) (NP (_ 厨房))) (VP (_ 洗) (NP (DNP (NP (_ 爸爸) (_ 和) (_ 妈妈)) (_ 的)) "
    "(NP (_ 碗))))) (_ 。)))"
)


@pytest.mark.parametrize("tag", ["_", "XX", "UNK", "NN", "n"])
def test_phrases_are_listed_from_trees_without_ctb_tags(tmp_path, caplog, tag):
    found = fwberkeley.phrases(write(tmp_path / "t.mrg", UNTAGGED.replace("_", tag)))
    assert [(each.kind, each.function_word) for each in found] == [("pp", "在"), ("de", "的"), ("cc", "和")]
    assert "lacks CTB's tags" in caplog.text


def test_trees_without_tags_are_marked_and_drawn_with_their_phrases(tmp_path):
    assert fwberkeley.mark([UNTAGGED])[0].leaves() == ["妹妹", "_PP_", "洗", "_DE_DNP_", "碗", "。"]
    drawn = fwberkeley.draw([UNTAGGED], tmp_path / "t.tex").read_text(encoding="utf-8")
    assert re.findall(r"\{(\w+)\}, draw=", drawn) == ["PP", "DNP", "NP"]


def test_the_sample_has_the_same_phrases_without_its_tags_and_a_flat_tree_has_none():
    for tree in SAMPLE_TREES:
        assert with_function_tags(tree) is tree
        assert all_phrases(with_function_tags(SpanTree(tree.words, ("_",) * len(tree), tree.brackets))) == all_phrases(
            tree
        )
    assert not all_phrases(with_function_tags(flat_tree(["猫", "和", "狗"], None)))
