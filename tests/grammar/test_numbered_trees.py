import numpy as np
import pytest
from helpers import SAMPLE_TREES

from fwberkeley.grammar import numbered_trees
from fwberkeley.grammar.numbered_trees import NumberedTrees, TreeFile, number_trees
from fwberkeley.treebank.loading import TreeReader

LINES = [str(tree).replace("(NP (PN", "(NP-SBJ (PN") for tree in SAMPLE_TREES[:30]]


def tree_file(folder, lines, line_end="\n", encoding="utf-8"):
    (folder / "trees.mrg").write_bytes(line_end.join(lines).encode(encoding))
    return TreeFile(folder / "trees.mrg", TreeReader(skip_malformed=False, for_training=True))


def assert_same(ours, expected):
    for (names, numbers), (expected_names, expected_numbers) in zip(ours[:3], expected[:3]):
        assert (names, numbers.tolist()) == (expected_names, expected_numbers.tolist())
    np.testing.assert_array_equal(ours.sizes, expected.sizes)


def test_several_processes_read_the_same_trees_as_one(tmp_path, monkeypatch):
    file = tree_file(tmp_path, [*LINES, "", *LINES[:3]], "\r\n", "utf-8-sig")
    expected = NumberedTrees.of(list(file))
    monkeypatch.setattr(numbered_trees, "_BYTES_WORTH_A_PROCESS", 100)
    monkeypatch.delattr(TreeReader, "stream")
    calls = []
    assert_same(number_trees(file, 2, meanwhile=lambda: calls.append("once")), expected)
    assert calls == ["once"]


def test_each_line_is_in_one_part_wherever_the_file_is_cut(tmp_path):
    file = tree_file(tmp_path, ["(ROOT (NN 猫))", "(ROOT (NN 狗))", "(ROOT (NN 鱼))"])
    size = file.path.stat().st_size
    for cut in range(size + 1):
        parts = (numbered_trees._read_part(file, bounds) for bounds in ([0, cut], [cut, size]))
        assert [word for part in parts for word in part.words.names] == ["猫", "狗", "鱼"]


@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("(ROOT (NP (NN 猫))", "utf-8"),
        ("(ROOT (NP (NN 猫))))", "utf-8"),
        ("(ROOT (NP (NN New York)))", "utf-8"),
        ("(ROOT (NN 猫)) <br> (ROOT (NN &amp;))", "utf-8"),
        ("(ROOT (NN 猫)) <br>", "utf-8"),
        ("(ROOT (NP (NN 猫)\n(NN 狗)))", "utf-8"),
        ("(ROOT (NP (NN 猫)))", "gb18030"),
    ],
)
def test_a_part_with_a_fault_or_another_layout_is_left_to_the_plain_reader(tmp_path, line, encoding):
    file = tree_file(tmp_path, [*LINES[:3], line, *LINES[:3]], encoding=encoding)
    assert numbered_trees._read_part(file, [0, file.path.stat().st_size]) is None


def test_a_lost_tag_is_reported_without_reading_the_trees_again(tmp_path, monkeypatch, caplog):
    file = tree_file(tmp_path, [*LINES[:9], "", *LINES[9:], "(ROOT (IP (NP 他) (VP (VV 来))))", LINES[0]])
    list(file)
    (expected,) = caplog.messages
    monkeypatch.setattr(numbered_trees, "_read_in_parts", lambda file, *_: numbered_trees._read_part(file, [0, 10**6]))
    monkeypatch.delattr(TreeReader, "stream")
    assert len(number_trees(file, 2).sizes) == 32
    assert caplog.messages == [expected, expected]
    assert "line 32: did '他' lose its tag?" in expected
