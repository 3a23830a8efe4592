import csv
import io
import json
from dataclasses import asdict, astuple
from statistics import fmean

import pytest
from helpers import CLEAN, SAMPLE_TREES, cli, refusal, write, write_trees

import fwberkeley
from fwberkeley.function_phrases.find import all_phrases

COLUMNS = ["id", "line", "kind", "label", "function_word", "text", "start", "end", "depth", "confidence"]
NESTED = (
    "(IP (PP-LOC (P 在) (NP (DNP (NP (NN 甲) (CC 和) (NN 乙) (CC 或) (NN -LRB-)) (DEG 的)) (NP (NN 家))))"
    " (NP (-NONE- *pro*)) (PP (P 用) (NP (NN 笔))))"
)


def test_gold_trees_give_their_nested_phrases_too():
    assert list(map(astuple, fwberkeley.phrases(["(())", NESTED]))) == [
        (None, 2, "pp", "PP", "在", "在 甲 和 乙 或 ( 的 家", 0, 15, 0, None),
        (None, 2, "de", "DNP", "的", "甲 和 乙 或 ( 的", 2, 13, 1, None),
        (None, 2, "cc", "NP", "和 或", "甲 和 乙 或 (", 2, 11, 2, None),
        (None, 2, "pp", "PP", "用", "用 笔", 16, 19, 0, None),
    ]
    assert [(each.kind, each.depth) for each in fwberkeley.phrases([NESTED], phrases="cc")] == [("cc", 2)]


def test_gold_trees_come_from_a_file_a_folder_or_a_pipe(tmp_path):
    file = write_trees(tmp_path / "bank" / "a.mrg", CLEAN)
    expected = list(map(asdict, fwberkeley.phrases(CLEAN)))
    for result in (cli("phrases", name, "--output-format", "json", stdin=file.read_text()) for name in (file, "-")):
        assert list(map(json.loads, result.stdout.splitlines())) == expected != []
    assert {each.id for each in fwberkeley.phrases(file.parent)} == {"a.mrg"}
    assert "would overwrite the input" in refusal(cli("phrases", file, "-o", file, "--output-format", "csv"))


def test_phrases_refuses_what_is_neither_a_model_nor_trees(tmp_path, caplog):
    assert "name a model first" in refusal(cli("phrases", write(tmp_path / "text.txt", "他在家。\n")))
    with pytest.raises(fwberkeley.FwberkeleyError, match="need a model"):
        fwberkeley.phrases(CLEAN, method="guided")
    with pytest.raises(fwberkeley.FwberkeleyError, match="Give a model and sentences"):
        fwberkeley.phrases("zh")
    fwberkeley.phrases("zh", CLEAN, ignore_tags=True)
    assert caplog.text.count("leave the model out") == 1


def test_the_csv_opens_in_excel_and_runs_no_formula(tmp_path):
    words = ["=1+1", "@x", "-2", "＋3", '"a,b"']
    trees = write_trees(tmp_path / "t.mrg", [f"(DNP (NP (NN {word})) (DEG 的))" for word in words])
    cli("phrases", trees, "-o", tmp_path / "out.csv")
    content = (tmp_path / "out.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf") and content.decode() == cli("phrases", trees).stdout
    header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig")))
    assert header == COLUMNS
    assert [row[5] for row in rows] == ["'=1+1 的", "'@x 的", "'-2 的", "'＋3 的", '"a,b" 的']


def test_commas_are_not_written_under_a_name_that_promises_tabs(tmp_path):
    trees = write_trees(tmp_path / "t.mrg", CLEAN)
    assert "Name it FILE.csv" in refusal(cli("phrases", trees, "-o", tmp_path / "out.tsv"))
    assert not (tmp_path / "out.tsv").exists()


def test_the_csv_has_the_phrases_of_parse():
    line = "a1\t我在图书馆借了历史和地理的书。"
    rows = list(csv.DictReader(io.StringIO(cli("phrases", "zh", stdin=line).stdout.removeprefix("\ufeff"))))
    (tree,) = fwberkeley.parse("zh", [line])
    assert rows == [{name: str(value) for name, value in asdict(each).items()} for each in tree.phrases]
    assert [row["text"] for row in rows] == ["在图书馆", "历史和地理的", "历史和地理"]


def test_a_plain_grammar_gives_a_confidence_unless_the_jar_is_named(grammar, caplog):
    line = ["他/PN 在/P 家/NN 看/VV 书/NN 。/PU"]
    assert 0 < fwberkeley.phrases(grammar, line)[0].confidence < 1 and not caplog.text
    assert fwberkeley.phrases(grammar, line, engine="berkeley")[0].confidence is None
    assert "give no confidence" in caplog.text


@pytest.mark.parametrize("method", ["guided", "baseline"])
def test_confident_phrases_are_more_often_right(method):
    right_by_confidence = []
    trees = fwberkeley.parse("zh", [tree.words for tree in SAMPLE_TREES], method=method, engine="fast")
    for gold, tree in zip(SAMPLE_TREES, trees):
        wanted = {(tree.words[start].start, tree.words[end - 1].end, kind) for start, end, kind, _ in all_phrases(gold)}
        right_by_confidence += [(each.confidence, (each.start, each.end, each.kind) in wanted) for each in tree.phrases]
    sure = fmean(is_right for confidence, is_right in right_by_confidence if confidence >= 0.85)
    unsure = fmean(is_right for confidence, is_right in right_by_confidence if confidence < 0.7)
    assert sure > 0.88 and sure > unsure + 0.1
