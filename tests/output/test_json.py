import json
from dataclasses import asdict

import pytest
from helpers import cli, one_line, refusal, write

import fwberkeley

LINES = ["新闻/1\t我在图书馆借了历史和地理的书。他（也）来了！", "", "b-2\t \u200b她對𠮷先生的話\u2028很感興趣。"]


def records(text):
    return [json.loads(line, parse_constant=pytest.fail) for line in text.splitlines()]


@pytest.mark.parametrize("name", ["out.jsonl", "out.JSON"])
def test_each_sentence_has_its_id_its_line_and_offsets_into_that_line(tmp_path, name):
    cli("parse", "zh", write(tmp_path / "in.tsv", "\n".join(LINES)), "-o", tmp_path / name)
    found = records((tmp_path / name).read_text(encoding="utf-8"))
    assert [(each["id"], each["line"]) for each in found] == [("新闻/1", 1), ("新闻/1", 1), ("b-2", 3)]
    assert list(found[0]) == ["id", "line", "tree", "fallback", "words", "phrases", "confidence", "brackets"]
    for record in found:
        for each in record["words"] + record["phrases"]:
            assert LINES[record["line"] - 1][each["start"] : each["end"]] == each["text"]

    trees = [tree for tree in fwberkeley.parse("zh", LINES) if tree]
    for record, tree in zip(found, trees, strict=True):
        assert (record["tree"], record["id"], record["line"]) == (one_line(tree), tree.id, tree.line)
        assert [word | {"line": tree.line} for word in record["words"]] == list(map(asdict, tree.words))
        assert record["phrases"] == list(map(asdict, tree.phrases))
        assert [word.tag for word in tree.words] == [tag for _, tag in tree.pos()]


def test_a_word_on_a_later_line_of_wrapped_text_names_that_line():
    output = cli("parse", "zh", "--join-lines", "--output-format", "json", stdin="他在\n家里看书。\n").stdout
    (record,) = records(output)
    assert [(word["text"], word.get("line"), word["start"]) for word in record["words"][:3]] == [
        ("他", None, 0),
        ("在", None, 1),
        (record["words"][2]["text"], 2, 0),
    ]


def test_an_id_with_no_text_is_answered_and_a_second_tab_is_a_space(tmp_path):
    lines = ["a1\t他在家。", "a2\t", "a3\t我来了。", "\t", "a4\t她在\t家。"]
    file = write(tmp_path / "in.tsv", "\n".join(lines))
    found = records(cli("parse", "zh", file, "--output-format", "json").stdout)
    texts = ["".join(word["text"] for word in each["words"]) for each in found]
    assert dict(zip((each["id"] for each in found), texts)) == {
        "a1": "他在家。",
        "a2": "",
        "a3": "我来了。",
        "a4": "她在家。",
    }


def test_in_python_a_dictionary_gives_the_ids():
    trees = fwberkeley.parse("zh", {"甲 一": "他在家看书。她来了。", 7: "我在学校看书。"})
    assert [(tree.id, tree.words[0].start) for tree in trees] == [("甲 一", 0), ("甲 一", 6), ("7", 0)]
    assert [each.id for each in fwberkeley.phrases(trees)] == ["甲 一", "7"]
    with pytest.raises(fwberkeley.FwberkeleyError, match="as a dictionary"):
        fwberkeley.parse("zh", [("a1", "他在家。"), ("a2", "我在学校看书。")])
    assert fwberkeley.parse("zh", [("2024", "巴黎奥运会")])[0].leaves() == ["2024", "巴黎奥运会"]


def test_a_skipped_sentence_keeps_its_id(model):
    lines = "a1\t他/PN 来/VV 了/AS 。/PU\na2\t他/PN 来/QQ\na3\t他/PN 来\n"
    found = records(cli("parse", model, "--skip-malformed", "--output-format", "json", stdin=lines).stdout)
    assert [(each["id"], each["fallback"]) for each in found] == [
        ("a1", None),
        ("a2", "malformed"),
        ("a3", "malformed"),
    ]
    assert (found[1]["tree"], found[1]["words"]) == ("(())", [])


def test_scores_and_further_trees_are_those_of_the_bracketed_output(model):
    options = ["--kbest", "2", "--score", "confidence", "--max-words", "6"]
    lines = "他 在 家 看 书 。\n他 在 家 看 我 的 书 。\n"
    plain = cli("parse", model, *options, stdin=lines)
    first, too_long = records(cli("parse", model, *options, "--output-format", "json", stdin=lines).stdout)
    listed = [f"{each['scores']['confidence']}\t{each['tree']}" for each in (first, *first["alternatives"])]
    assert listed == plain.stdout.split("\n\n")[0].splitlines()
    assert too_long["scores"] == {"confidence": None}


def test_binarised_trees_have_the_phrases_of_plain_ones():
    line = ["他 在 学校 看 历史 和 地理 的 书 。"]
    plain, binarised = (
        fwberkeley.parse("zh", line, engine="fast", method="baseline", binarize=b) for b in (False, True)
    )
    assert "@" in str(binarised[0]) and len(plain[0].phrases) == 3
    assert binarised[0].phrases == plain[0].phrases


def test_output_format_wins_over_the_suffix_and_a_suffix_of_another_command_is_refused(tmp_path):
    cli("parse", "zh", "-o", tmp_path / "x.json", "--output-format", "brackets", stdin="他来了。")
    assert (tmp_path / "x.json").read_text(encoding="utf-8").startswith("(ROOT")
    assert "`fwberkeley phrases` writes" in refusal(cli("parse", "zh", "-o", tmp_path / "x.csv", stdin="他来了。"))
    assert "FILE.xlsx" in refusal(cli("phrases", "zh", "-o", tmp_path / "x.xls", stdin="他来了。"))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"scores": "confidence"}, "With --score, the trees are the baseline's"),
        ({"engine": "berkeley"}, "With --engine berkeley, the trees are the baseline's"),
        ({"scores": "confidence", "method": "baseline"}, None),
        ({}, None),
    ],
)
def test_a_switch_to_the_baseline_is_noted(caplog, options, named):
    fwberkeley.parse("zh", [["他", "来", "了"]], **options)
    assert named in caplog.text if named else not caplog.text


@pytest.mark.parametrize("options", [["--method", "guided"], ["--method", "baseline", "--engine", "fast"]])
def test_json_has_the_probability_of_each_bracket_and_of_the_tree_as_python_does(options):
    lines = ["他在火车上写字。", "咬死了猎人的狗和猫的主人对他的批评的看法不满。"]
    output = cli("parse", "zh", "--output-format", "json", *options, stdin="\n".join(lines)).stdout
    easy, hard = records = list(map(json.loads, output.splitlines()))
    assert 0 <= hard["confidence"] < 0.5 < easy["confidence"] <= 1
    for record, tree in zip(records, fwberkeley.parse("zh", lines, method=options[1], engine="fast"), strict=True):
        given = {(each["start"], each["end"], each["label"]): each["probability"] for each in record["brackets"]}
        assert given == pytest.approx(tree.probabilities, abs=0.001)
        assert record["confidence"] == pytest.approx(tree.confidence, abs=0.001)


def test_the_jar_gives_brackets_without_probabilities(grammar):
    record = json.loads(cli("parse", grammar, "--output-format", "json", stdin="他 来 了 。").stdout)
    assert record["confidence"] is None and {each["probability"] for each in record["brackets"]} == {None}
