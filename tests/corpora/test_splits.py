from helpers import SAMPLE_TREES, write_trees

import fwberkeley
from fwberkeley.corpora.splits import PARTS, hold_out
from fwberkeley.treebank.loading import load_trees


def test_a_named_split_keeps_test_whole_and_trains_on_none_of_dev_or_test(tmp_path):
    named = {"train": SAMPLE_TREES[:30], "dev": SAMPLE_TREES[25:40], "test": [*SAMPLE_TREES[38:50], SAMPLE_TREES[0]]}
    for part, trees in named.items():
        write_trees(tmp_path / "in" / f"{part}.mrg", trees)
    fwberkeley.prepare(tmp_path / "in", tmp_path / "out")
    assert [load_trees(tmp_path / "out" / f"{part}.mrg") for part in PARTS] == [
        SAMPLE_TREES[1:25],
        SAMPLE_TREES[25:38],
        named["test"],
    ]


def test_every_copy_of_a_held_out_sentence_is_held_out():
    train, dev = hold_out(SAMPLE_TREES * 2, seed=1)
    assert (len(train), len(dev)) == (432, 48)
    assert not {tree.words for tree in train} & {tree.words for tree in dev}
