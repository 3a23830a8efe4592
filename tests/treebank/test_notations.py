import json
import re

import pytest

from fwberkeley.support.errors import InputError
from fwberkeley.treebank.notations import opens_treebank, read_trees

TREE = "(ROOT (IP (NP (NN 爷爷)) (VP (PP (P 在) (NP (NN 河边))) (VP (VV 钓鱼))) (PU 。)))"
ROWS = """\
nw/demo/00/demo_0001   0   0   爷爷   NN   (TOP(IP(NP*)   -   -   -   -   *   -
nw/demo/00/demo_0001   0   1   在   P   (VP(PP*   -   -   -   -   *   -
nw/demo/00/demo_0001   0   2   河边   NN   (NP*))   -   -   -   -   *   -
nw/demo/00/demo_0001   0   3   钓鱼   VV   (VP*))   -   -   -   -   *   -
nw/demo/00/demo_0001   0   4   。   PU   *))   -   -   -   -   *   -
"""
DOCUMENT = f"#begin document (nw/demo/00/demo_0001); part 000\n{ROWS}\n{ROWS}\n#end document\n"


def record(tree, id=None):
    return json.dumps({"id": id, "file": "a.txt", "line": 90, "tree": tree, "words": []}, ensure_ascii=False) + "\n"


def read(text):
    found = read_trees(enumerate(text.split("\n"), 1), "x")
    return [str(each) if isinstance(each, InputError) else (str(each.tree), each.line, each.id) for each in found]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (DOCUMENT, [2, 8]),
        (f"\n{ROWS}\n{ROWS}", [2, 8]),
        (ROWS * 2, [1, 6]),
        (ROWS.replace("\n", "\n\n") * 2, [1, 11]),
        (ROWS.replace("   ", "\t"), [1]),
        (ROWS.replace("   -\n", "\t(1)\n"), [1]),
        (re.sub(r"\S+", r'"\g<0>"', ROWS).replace("   ", "\t"), [1]),
    ],
)
def test_parse_bits_give_the_trees_that_they_spell(text, lines):
    assert opens_treebank(text.lstrip().split("\n")[0])
    assert read(text) == [(TREE, line, None) for line in lines]


def test_a_star_or_a_bracket_among_parse_bits_stays_a_word():
    text = ROWS.replace("爷爷", "*").replace("河边", "(")
    assert read(text)[0][0] == TREE.replace("爷爷", "*").replace("河边", "-LRB-")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(NP*))", "(NP*)", "line 1: this tree lacks a ')'"),
        ("(VP(PP*", "-", "line 2: this row has no parse bit"),
        ("0   3", "0   4", "line 4: expected word 3"),
        ("爷爷", "[WORD]", "line 1: this skeleton"),
    ],
)
def test_a_damaged_sentence_of_parse_bits_is_one_error_and_the_next_is_read(old, new, message):
    error, tree = read(f"{ROWS.replace(old, new)}\n{ROWS}")
    assert message in error and tree == (TREE, 7, None)


def test_json_lines_give_their_ids_and_failed_parses_but_no_blank_sentences():
    text = record(TREE, "a") + record("(ROOT)", "b") + "\n" + record("(())", 3) + record(TREE)
    assert opens_treebank(text.split("\n")[0])
    assert read(text) == [(TREE, 1, "a"), ("(ROOT)", 4, "3"), (TREE, 5, None)]


@pytest.mark.parametrize("line", [record(TREE)[:60] + "\n", record(TREE[:-1]), record(TREE * 2), '{"text": "好"}\n'])
def test_a_damaged_json_line_is_one_error_and_the_next_is_read(line):
    _, error, tree = read(record(TREE) + line + record(TREE))
    assert error.startswith("x, line 2: ") and tree == (TREE, 3, None)


def test_a_title_above_rows_or_objects_is_an_error_of_its_own():
    assert read(f"my trees\n{record(TREE)}") == ["x, line 1: this line is not one whole JSON object", (TREE, 2, None)]
    assert read(f"my trees\n{ROWS}")[1:] == [(TREE, 2, None)]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_json_array_is_refused_as_no_json_lines(indent):
    assert "line 1: this JSON is not JSON Lines" in read(json.dumps([{"id": 1, "tree": TREE}], indent=indent))[0]


@pytest.mark.parametrize("line", [TREE, '{"text": "树", "tree": "oak"}', "第 1 2 名 是 *", "# 标题", "1\t他\t_\tPRON"])
def test_other_lines_open_no_treebank(line):
    assert not opens_treebank(line)


@pytest.mark.parametrize("text", [f"{TREE}\n", record(TREE), f"{ROWS}\n"])
def test_a_tree_is_given_before_the_next_is_asked_for(text):
    def lines():
        yield from enumerate(text.splitlines(), 1)
        pytest.fail("read too far")

    assert str(next(read_trees(lines(), "x")).tree) == TREE
