import json
import re
from xml.etree import ElementTree

import pytest
from helpers import CLEAN, SAMPLE_TREES, one_line, write, write_trees

import fwberkeley
from fwberkeley.function_phrases.find import all_phrases


def test_words_stay_text_in_pictures_and_wrong_brackets_are_marked(tmp_path):
    gold = CLEAN[0].replace("學校", "<script>&")
    predicted = gold.replace("(LCP", "(NP")
    svg = ElementTree.parse(fwberkeley.draw([predicted], tmp_path / "t.svg", gold=[gold]))
    texts = [(node.get("class"), node.text) for node in svg.iter("{http://www.w3.org/2000/svg}text")]
    assert texts.count(("word", "<script>&")) == 2
    assert [text for role, text in texts if role == "wrong"] == ["NP"]
    page = fwberkeley.draw([predicted], tmp_path / "t.html").read_text(encoding="utf-8")
    assert "<script>" not in page and "&lt;script&gt;&amp;" in page


def test_labels_and_tags_stay_text_in_pictures(tmp_path):
    predicted, gold = ["(IP (A<&> (T<&> 甲)) (VV 乙))"], ["(IP (T<&> 甲) (B<&> (VV 乙)))"]
    svg = ElementTree.parse(fwberkeley.draw(predicted, tmp_path / "t.svg", gold=gold))
    texts = {(node.get("class"), node.text) for node in svg.iter("{http://www.w3.org/2000/svg}text")}
    assert texts >= {("wrong", "A<&>"), ("missed", "B<&>"), ("tag", "T<&>")}


def test_characters_that_xml_forbids_leave_a_well_formed_picture(tmp_path):
    svg = ElementTree.parse(fwberkeley.draw(["(IP (NN 甲\ufffe) (NN\uffff 乙))"], tmp_path / "t.svg"))
    assert "甲\ufffd" in svg.getroot().itertext()


def test_pictures_mark_missed_brackets_and_function_word_phrases(tmp_path):
    lacking = CLEAN[2].replace("(NP (NN 書))", "(NN 書)")
    svg = ElementTree.parse(fwberkeley.draw([lacking], tmp_path / "t.svg", gold=[CLEAN[2]]))
    texts = [(node.get("class"), node.text) for node in svg.iter("{http://www.w3.org/2000/svg}text")]
    assert [each for each in texts if each[0] in ("wrong", "missed")] == [("missed", "NP")]
    assert [each for each in texts if " " in (each[0] or "")] == [("word cc", "和"), ("word de", "的")] * 2
    boxes = [node.get("class") for node in svg.iter("{http://www.w3.org/2000/svg}rect") if node.get("class")]
    assert sorted(boxes) == ["cc", "cc", "de", "de"]


def bracketed(forest):
    """A forest environment as an ordinary tree."""
    nodes = re.sub(
        r", (?:tier=tag|text=\w+|draw=\w+|rounded corners=2pt|for children=\{.*\}\})|\\textbf|[{}]", "", forest
    )
    leaves = re.sub(r" \[([^\[\]]+)\]\]", r" \1]", nodes[nodes.index("[ROOT") :])
    return " ".join(leaves.translate(str.maketrans("[]", "()")).split())


def test_latex_forests_hold_the_same_trees_as_the_input(tmp_path):
    text = fwberkeley.draw(SAMPLE_TREES, tmp_path / "t.tex").read_text(encoding="utf-8")
    forests = re.findall(r"\\begin\{forest\}(.*?)\\end\{forest\}", text, re.DOTALL)
    plain = [(forest, tree) for forest, tree in zip(forests, SAMPLE_TREES, strict=True) if "%" not in str(tree)]
    assert all(bracketed(forest) == str(tree) for forest, tree in plain if "-LRB-" not in str(tree))
    assert text.count("draw=") == sum(len(all_phrases(tree)) for tree in SAMPLE_TREES)


def test_words_stay_text_in_latex_and_both_sides_show_their_mistakes(tmp_path):
    gold = CLEAN[0].replace("學校", r"\input{a}%],x=--")
    path = fwberkeley.draw([gold.replace("(LCP", "(QP")], tmp_path / "t.tex", gold=[gold])
    text = path.read_text(encoding="utf-8")
    assert text.count(r"[{\textbackslash{}input\{a\}\%],x=-{}-}]") == 2
    assert re.findall(r"\[\{(\w+)\}, text=red", text) == ["QP", "LCP"]


def test_draw_separate_writes_a_file_for_each_tree(tmp_path):
    assert fwberkeley.draw(CLEAN, tmp_path / "tree.tex", separate=True, start=2, count=2) == tmp_path
    assert sorted(file.name for file in tmp_path.iterdir()) == ["tree-2.tex", "tree-3.tex"]
    whole = fwberkeley.draw(CLEAN, tmp_path / "third.tex", start=3, count=1)
    assert (tmp_path / "tree-3.tex").read_bytes() == whole.read_bytes()


def test_trees_keep_their_numbers_when_a_malformed_one_is_skipped(tmp_path):
    source = write_trees(tmp_path / "in" / "t.mrg", [CLEAN[0], CLEAN[1][:-1], *CLEAN[2:]])
    fwberkeley.draw(source, tmp_path / "tree.tex", separate=True, skip_malformed=True)
    assert sorted(file.name for file in tmp_path.glob("*.tex")) == ["tree-1.tex", "tree-3.tex", "tree-4.tex"]
    third = fwberkeley.draw(source, tmp_path / "third.tex", start=3, count=1, skip_malformed=True)
    assert third.read_bytes() == (tmp_path / "tree-3.tex").read_bytes()
    assert "哥哥" in third.read_text(encoding="utf-8")


def test_a_malformed_tree_or_gold_tree_is_skipped_with_its_partner(tmp_path):
    source = write_trees(tmp_path / "in" / "t.mrg", [CLEAN[0], CLEAN[1][:-1], *CLEAN[2:]])
    gold = write_trees(tmp_path / "in" / "gold.mrg", [*CLEAN[:2], CLEAN[2][:-1], CLEAN[3]])
    with pytest.raises(fwberkeley.FwberkeleyError, match="--skip-malformed"):
        fwberkeley.draw(source, tmp_path / "tree.tex", gold=gold)
    fwberkeley.draw(source, tmp_path / "tree.tex", gold=gold, separate=True, skip_malformed=True)
    assert sorted(file.name for file in tmp_path.glob("*.tex")) == ["tree-1.tex", "tree-4.tex"]


def test_a_tree_from_json_lines_is_titled_with_its_id(tmp_path):
    source = write(tmp_path / "t.jsonl", json.dumps({"id": "a<1>\nb", "tree": CLEAN[0]}))
    svg = ElementTree.parse(fwberkeley.draw(source, tmp_path / "t.svg", gold=CLEAN[:1]))
    assert {"1 (a<1> b)", "1 (a<1> b), gold"} <= set(svg.getroot().itertext())
    assert "% Tree 1 (a<1> b)\n" in fwberkeley.draw(source, tmp_path / "t.tex").read_text(encoding="utf-8")


@pytest.mark.parametrize("suffix", [".svg", ".html", ".tex"])
def test_a_doubtful_bracket_shows_its_probability_from_json_and_from_python(tmp_path, suffix):
    (tree,) = fwberkeley.parse("zh", ["他来了。"])
    tree.probabilities = {(0, 1, "NP"): 0.42, (1, 3, "VP"): 0.97}
    brackets = [
        {"start": a, "end": b, "label": label, "probability": p} for (a, b, label), p in tree.probabilities.items()
    ]
    file = write(tmp_path / "in.jsonl", json.dumps({"tree": one_line(tree), "brackets": brackets}))
    from_json, from_python = (
        fwberkeley.draw(trees, tmp_path / f"out{suffix}").read_text(encoding="utf-8") for trees in (file, [tree])
    )
    assert from_json == from_python and "NP 42" in from_json and "VP 97" not in from_json
