from random import Random

from helpers import SAMPLE_TREES, random_tree

from fwberkeley.treebank.loading import PACKED, load_trees
from fwberkeley.treebank.packed import pack, unpack
from fwberkeley.treebank.tree import SpanTree


def test_packed_trees_load_as_they_were(tmp_path):
    random = Random(0)
    trees = [*SAMPLE_TREES, SpanTree(("雨",), ("NN",), ()), *(random_tree(random, n) for n in range(1, 30))]
    (tmp_path / f"trees{PACKED}").write_bytes(pack(trees))
    loaded = load_trees(tmp_path / f"trees{PACKED}")
    assert loaded == trees and loaded[0].brackets[0].label == trees[0].brackets[0].label
    assert unpack(pack([])) == []


def test_equal_words_of_packed_trees_are_one_object():
    words = [word for tree in unpack(pack(SAMPLE_TREES)) for word in tree.words]
    assert len(set(map(id, words))) == len(set(words))
