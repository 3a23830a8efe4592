"""`phrases --match`, and workbooks."""

import json
import pickle
import random
import re
import shlex
from pathlib import Path

import openpyxl
import pytest
from helpers import cli, random_tree, refusal, write

import fwberkeley
from fwberkeley.treebank.patterns import Pattern
from fwberkeley.treebank.tree import Bracket
from fwberkeley.writing import workbooks

PAGE = Path(__file__).parents[2] / "docs" / "phrases.md"
TEXT = ["他把我的书放在桌子上了。", "我被老师和同学批评了。"]
GOLD = "( (IP (NP-SBJ-1 (PN 他)) (VP (VV 看) (NP-PN-OBJ (DNP (NP (PN 他)) (DEG 的)) (NP (NN 书)))) (PU -LRB-)))"


def texts(phrases):
    return [phrase.text for phrase in phrases]


def test_the_manuals_patterns_find_what_it_says():
    rows = re.findall(r"^\| `(--match .*?)` \| .*? \| (.*?) \|$", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    trees = fwberkeley.parse("zh", TEXT)
    assert len(rows) == 5
    for option, expected in rows:
        pattern = shlex.split(option.replace("\\|", "|"))[1]
        assert ", ".join(texts(fwberkeley.phrases(trees, match=pattern))) == expected


@pytest.mark.parametrize("lines", [TEXT, ["a1\t他/PN  在/P 家/NN 看/VV 书/NN"], {"k": "他 在 家\u200b 看 (书)"}])
def test_parsed_trees_give_the_matches_that_their_text_gives(lines):
    from_text = fwberkeley.phrases("zh", lines, match="NP|VP|PP|VV")
    assert (
        fwberkeley.phrases(pickle.loads(pickle.dumps(fwberkeley.parse("zh", lines))), match="NP|VP|PP|VV") == from_text
    )
    assert {(each.label, each.kind, each.confidence is None) for each in from_text} >= {
        ("PP", "pp", False),
        ("VV", None, True),
    }


def test_the_alternatives_of_a_list_give_their_phrases_too():
    (tree,) = fwberkeley.parse("zh", TEXT[:1], method="guided", kbest=2)
    assert texts(fwberkeley.phrases(tree.alternatives, match="BA")) == ["把"] and fwberkeley.phrases(tree.alternatives)


def test_a_match_has_its_offsets_depth_and_its_brackets_probability():
    (tree,) = fwberkeley.parse("zh", TEXT[:1])
    outer, inner = fwberkeley.phrases("zh", TEXT[:1], match="NP << 书")
    assert (TEXT[0][outer.start : outer.end], outer.depth, inner.text, inner.depth) == ("我的书", 0, "书", 1)
    assert outer.confidence == round(tree.probabilities[2, 5, "NP"], 3)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("NP", ["他", "他 的 书", "他", "书"]),
        ("NP-SBJ", ["他"]),
        ("NP > VP", ["他 的 书"]),
        ("/-OBJ/", ["他 的 书"]),
        ("PN . VV", ["他"]),
        ("他 , 看", ["他"]),
        ('PU < "("', ["("]),
        ("NP-OBJ", ["他 的 书"]),
        ("NP=a $ (VP $ =a)", ["他"]),
        ("/^V/=v < 看 : =v . NP", ["看"]),
        ("N", []),
    ],
)
def test_gold_trees_are_matched_with_and_without_their_function_tags(pattern, expected):
    assert texts(fwberkeley.phrases([GOLD], match=pattern)) == expected


def test_patterns_agree_with_a_naive_search_where_nodes_look_alike():
    generator = random.Random(1)
    for tree in (random_tree(generator, 9) for _ in range(60)):
        assert Pattern("NP").matches(tree) == Pattern("(NP)").matches(tree)
        nodes = [*tree.brackets, *(Bracket(place, place + 1, tag) for place, tag in enumerate(tree.tags))]
        before = {each for each in nodes for other in nodes if other.label == "P" and each.end == other.start}
        assert set(Pattern("/^[A-Z]+$/ . P").matches(tree)) >= before
        assert set(Pattern("NN|NP . P").matches(tree)) == {each for each in before if each.label in ("NN", "NP")}
        sisters = [[~each for each in family if each < 0] for family in tree.children()]
        twins = {place for own in sisters for place in own if [tree.tags[each] for each in own].count("NN") > 1}
        assert {each.start for each in Pattern("NN $ NN").matches(tree)} == {
            at for at in twins if tree.tags[at] == "NN"
        }


@pytest.mark.parametrize("pattern", ["NP <", "@NOUN", "/(/", "NP <>< VP", " "])
def test_a_bad_pattern_is_refused_before_any_parsing(pattern):
    with pytest.raises(fwberkeley.FwberkeleyError, match="TGrep pattern"):
        fwberkeley.phrases("no-such-model", [], match=pattern)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--match NP --phrases pp", "either --phrases or --match"),
        ("--match NP --output-format bieo", "B/I/E/O labels are for"),
        ("--output-format xlsx", "needs a file"),
        (f"--dictionary {__file__}", "need a model"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, message):
    assert message in refusal(cli("phrases", "-", *options.split(), stdin=GOLD))


def test_a_workbook_has_the_rows_of_the_json_with_text_as_text(tmp_path):
    source = write(tmp_path / "text.txt", f"007\t{TEXT[0]}\n1e5\t{TEXT[1]}\n")
    cli("phrases", "zh", source, "--match", "NP", "-o", tmp_path / "x.xlsx", check=True)
    lines = cli("phrases", "zh", source, "--match", "NP", "--output-format", "json").stdout.splitlines()
    header, *rows = openpyxl.load_workbook(tmp_path / "x.xlsx").active.values
    assert [dict(zip(header, row)) for row in rows] == list(map(json.loads, lines))
    assert {row[0] for row in rows} == {"007", "1e5"}
    cli("phrases", "-", "-o", tmp_path / "gold.xlsx", stdin=GOLD, check=True)
    assert openpyxl.load_workbook(tmp_path / "gold.xlsx").active["F2"].value == "他 的"


def test_a_workbook_runs_no_text_and_cuts_none_short(tmp_path, monkeypatch):
    cells, path = ["=1+1", "{=A1}", "http://example.com", "<r><t>x</t></r>", " 𠮷\n", "-5"], tmp_path / "x.xlsx"
    workbooks.fill_workbook(path, ["text"], [[cell] for cell in cells])
    written = openpyxl.load_workbook(path).active["A"][1:]
    assert [(each.value, each.data_type, each.hyperlink) for each in written] == [(each, "s", None) for each in cells]
    monkeypatch.setattr(workbooks, "_MOST_ROWS", 3)
    for rows in ([["字" * 40_000]], [[1]] * 3):
        with pytest.raises(fwberkeley.FwberkeleyError, match=r"Write FILE\.csv"):
            workbooks.fill_workbook(path, ["text"], rows)
