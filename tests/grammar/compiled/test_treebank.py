import numpy as np
import pytest
from helpers import SAMPLE_TREES, write_trees

from fwberkeley.grammar.compiled.indexing import number_distinct
from fwberkeley.grammar.compiled.training.treebank import NO_CHILD, flatten
from fwberkeley.grammar.jar.flags import binarised_trees, read_flags
from fwberkeley.grammar.jar.jvm import Classes, calling_java
from fwberkeley.grammar.numbered_trees import NumberedTrees
from fwberkeley.grammar.options import StockSettings, TrainerOptions
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.loading import TreeReader
from fwberkeley.workers.threads import CoreShare

ODD_TREES = [
    "(ROOT (IP (A-X a) (NP-SBJ=2 (B b) (C^q C)) (VP (XP (YP (D d)))) (E É) (NP (F f) (G g) (H İΣ)) (-LRB- 𠮷)))",
    "(ROOT (A a) (B b) (C c) (D d) (A 1\\/2))",
    "(ROOT (A a))",
    "(ROOT (NP (NP a)) (NP (NP-1 (NP b) (A a))) (NP (NP b) (NP b)))",
    "(ROOT (IP (@IP (A a) (A b) (A c)) (A_B a) (A a) (B b) (Y (Z (Y (A a))))))",
]


@pytest.fixture(scope="module")
def classes():
    return Classes()


def bracketed(treebank):
    """Yield each tree of a flat treebank as the jar prints it."""
    words = dict(zip(treebank.leaves.tolist(), treebank.leaf_word.tolist()))

    def text(node):
        label = treebank.labels[treebank.label[node]]
        if node in words:
            return f"({label} {treebank.words[words[node]]})"
        children = [child for child in (node + 1, treebank.right[node]) if child != NO_CHILD]
        rule = [label for label in treebank.rules[treebank.rule[node]] if label != NO_CHILD]
        assert rule == list(treebank.label[[node, *children]])
        return f"({label} {' '.join(map(text, children))})"

    return map(text, treebank.roots.tolist())


@pytest.mark.parametrize(
    "flags",
    [
        *(f"-b {side} -hor {siblings}" for side in ("LEFT", "RIGHT") for siblings in (0, 1, 2, -1)),
        *("-ver 2", "-ver 3 -hor 2", "-keepFunctionLabels -hor 1", "-lowercase", "-maxL 9", "-trfr 0.41 -maxL 12"),
    ],
)
def test_trees_are_chosen_annotated_and_binarised_as_by_the_jar(classes, tmp_path, monkeypatch, flags):
    monkeypatch.setattr("fwberkeley.grammar.compiled.training.treebank._TREES_IN_A_PART", 4)
    trees = TreeReader(function_labels="-keep" in flags).all([*ODD_TREES, *SAMPLE_TREES[:60]])
    stock_flags = read_flags(classes, TrainerOptions(flags=tuple(flags.split())))
    with calling_java():
        theirs = binarised_trees(classes, write_trees(tmp_path / "trees.mrg", trees), stock_flags)
    treebank = flatten(NumberedTrees.of(trees), stock_flags.settings, CoreShare(2))
    assert list(bracketed(treebank)) == list(map(str, theirs))
    # A product of grammars needs them all to number their labels alike.
    in_order = [str(node.getLabel()) for tree in theirs for node in tree.getPreOrderTraversal() if not node.isLeaf()]
    assert treebank.labels == list(dict.fromkeys(in_order))


def test_our_default_settings_are_the_jars(classes):
    assert read_flags(classes, TrainerOptions(cycles=3, seed=7)).settings == StockSettings(3, 7)


@pytest.mark.parametrize("setting", [{"most_words": 0}, {"share_of_trees": -1}])
def test_settings_that_leave_no_trees_are_refused(setting):
    with pytest.raises(FwberkeleyError, match="leave no trees"):
        flatten(NumberedTrees.of(SAMPLE_TREES), StockSettings(1, 2, **setting), CoreShare(1))


def test_distinct_rows_are_numbered_as_by_a_dictionary():
    rows = np.random.default_rng(1).integers(-1, 9, (2000, 3))
    naive = {}
    expected = [naive.setdefault(tuple(row), len(naive)) for row in rows]
    numbers, first = number_distinct(*rows.T)
    assert numbers.tolist() == expected
    assert first.tolist() == [expected.index(number) for number in range(len(naive))]
