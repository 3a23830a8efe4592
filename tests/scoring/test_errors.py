import csv
import json
import random
from dataclasses import replace

import pytest
from helpers import SAMPLE_TREES, cli, random_tree, refusal, write_trees

import fwberkeley
from fwberkeley.function_phrases.find import all_phrases

PP = "(IP (PP (P 在) (LCP (NN 家) (LC 里))) (VV 看))"
DE = "(NP (DNP (NP (JJ 老) (NN 师)) (DEG 的)) (NN 书))"


@pytest.mark.parametrize("characters", [False, True])
@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [
        (PP, PP, []),
        (PP, "(IP (PP (P 在) (NN 家)) (LC 里) (VV 看))", [("right end", "在", "在家里", "在家")]),
        (DE, "(NP (JJ 老) (DNP (NN 师) (DEG 的)) (NN 书))", [("left end", "的", "老师的", "师的")]),
        (DE, "(NP (CP (NP (JJ 老) (NN 师)) (DEC 的)) (NN 书))", [("label", "的", "老师的", "老师的")]),
        (PP, "(IP (VP (VV 在) (LCP (NN 家) (LC 里))) (VV 看))", [("label", "在", "在家里", "在家里")]),
        (PP, "(IP (VV 在) (LCP (NN 家) (LC 里)) (VV 看))", [("missed", "在", "在家里", "")]),
        (PP, "(())", [("missed", "在", "在家里", "")]),
        ("(IP (VV 在) (NN 家) (VV 看))", "(IP (PP (P 在) (NN 家)) (VV 看))", [("invented", "在", "", "在家")]),
        (
            "(NP (DNP (NN 我) (DEG 的)) (NN 书) (SP 的) (NN 啊))",
            "(NP (DNP (NN 我) (SP 的) (NN 书) (DEG 的)) (NN 啊))",
            [("missed", "的", "我的", ""), ("invented", "的", "", "我的书的")],
        ),
    ],
)
def test_each_wrong_phrase_has_its_kind_of_error(gold, predicted, expected, characters):
    found = fwberkeley.evaluate([gold], [predicted], errors=True, characters=characters).errors.phrases
    shown = [(e.error, e.function_word, e.gold.replace(" ", ""), e.predicted.replace(" ", "")) for e in found]
    assert shown == expected


def test_errors_in_a_boundary_file_are_classified():
    lines = ["<PP> 在 家 </PP> 里 看", "老 <DE> 师 的 </DE> 书", "<CC> 老 师 的 </CC> 书", "在 <PP> 家 里 </PP> 看"]
    found = fwberkeley.evaluate([PP, DE, DE, PP], lines, errors=True).errors.phrases
    assert [(each.sentence, each.error) for each in found] == [
        (1, "right end"),
        (2, "left end"),
        (3, "label"),
        (4, "missed"),
        (4, "invented"),
    ]


def test_errors_list_each_unmatched_phrase_exactly_once():
    generator = random.Random(0)
    for _ in range(300):
        gold = replace(random_tree(generator, 8), words=tuple("abcdefgh"))
        predicted = replace(random_tree(generator, 8), words=gold.words)
        listed = fwberkeley.evaluate([gold], [predicted], errors=True).errors.phrases
        wanted, found = set(all_phrases(gold)), set(all_phrases(predicted))
        for side, only in (("gold", wanted - found), ("predicted", found - wanted)):
            named = [(getattr(each, side), getattr(each, f"{side}_label")) for each in listed]
            assert all(named.count((" ".join(gold.words[start:end]), label)) == 1 for start, end, _, label in only)


def test_scores_by_length_and_by_sentence_add_up_to_the_totals(tmp_path):
    trees = [*SAMPLE_TREES[:60], replace(SAMPLE_TREES[0], words=("=1+1", *SAMPLE_TREES[0].words[1:]))]
    worse = [replace(tree, brackets=tree.brackets[:1] + tree.brackets[3:]) for tree in trees]
    gold, predicted = write_trees(tmp_path / "gold.mrg", trees), write_trees(tmp_path / "worse.mrg", worse)
    result = json.loads(cli("evaluate", gold, predicted, gold, "--errors", "--json", "-o", tmp_path / "out").stdout)
    short = [pair for pair in zip(trees, worse) if len(pair[0]) <= 10]
    assert result["errors"]["by_length"]["1-10"]["f1"] == fwberkeley.evaluate(*zip(*short)).f1

    with (tmp_path / "out" / "sentence-scores.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["system"] == str(predicted)]
    matched, wanted = (sum(int(row[name]) for row in rows) for name in ("matched", "gold"))
    assert (len(rows), 100 * matched / wanted) == (len(trees), result["recall"])
    assert rows[-1]["text"].startswith("'=1+1")
    with (tmp_path / "out" / "wrong-phrases.csv").open(encoding="utf-8-sig") as file:
        assert [row["error"] for row in csv.DictReader(file)] == [each["error"] for each in result["errors"]["phrases"]]

    shown = cli("evaluate", gold, predicted, "--errors").stdout
    assert "F1 by sentence length" in shown and shown.count("\nSentence ") == len(result["errors"]["phrases"]) > 0
    assert "names a folder" in refusal(cli("evaluate", gold, predicted, "-o", tmp_path / "x.csv"))
