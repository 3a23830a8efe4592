"""`evaluate` on a tagger's output."""

import json
import random
import re

import pytest
from helpers import CLEAN, cli, random_tree, refusal, write, write_trees

import fwberkeley
from fwberkeley.function_phrases.boundary_files import column_file, read_boundaries
from fwberkeley.function_phrases.find import outermost_phrases

GOLD = CLEAN[:2]  # 學校 [在 假期 中] 修理 操場 。 and [她 寫 的] 信 長 。
WORDS = ["學校 在 假期 中 修理 操場 。", "她 寫 的 信 長 。"]
MARKED = ["學校 <PP> 在 假期 中 </PP> 修理 操場 。", "她 <DE> 寫 的 </DE> 信 長 。"]


def columns(*labels, row="{word}\t{label}"):
    blocks = [
        [row.format(number=n, word=word, label=label) for n, (word, label) in enumerate(zip(*map(str.split, pair)), 1)]
        for pair in zip(WORDS, labels)
    ]
    return "\n\n".join(map("\n".join, blocks))


BIEO = "O B-PP I-PP E-PP O O O", "O B-DE E-DE O O O"


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(MARKED),
        "學校/NN <pp>在/P 假期/NN 中/LC</pp> 修理/VV 操場/NN 。/PU\r\n\r\n"
        "她_PN <DE> 寫_VV 的_DEC </DE> 信_NN 長_VA 。_PU",
        "學校 <PP> 在 <DE> 假期 中 </DE> </PP> 修理 操場 。\n" + MARKED[1],
        columns(*BIEO),
        "# my tagger\n" + columns(*BIEO, row="{number} {word} NN O {label}"),
        columns(*BIEO, row="{label}"),
        columns("O B-PP I-PP I-PP O O O", "O B-DE:CP I-DE:CP O O O"),
        columns("O I-PP I-PP I-PP O O O", "O I-DE I-DE O O O"),
        columns("O I-PP I-PP E-PP O O O", "O I-DE E-DE O O O"),
        columns("O/0.99 B-PP/0.51 I E O O O", "O B-DE E O O O"),
        "a1\t學校(NN) <PP> 在(P) 假期(NN) 中(LC) </PP> 修理(VV) 操場(NN) 。(PU)\na2\t" + MARKED[1],
        columns("o pp-b pp-m pp-e o o o", "O B_DE E_DE O O O"),
        columns("O B-PP I-PP E-PP B-CC I-CC O", "O B-DE E-DE I-PP E-PP O"),
    ],
)
def test_marks_and_columns_in_any_usual_style_give_the_same_scores(tmp_path, text):
    result = fwberkeley.evaluate(GOLD, write(tmp_path / "tagger.txt", text, "utf-8-sig"))
    assert (result.precision, result.recall, result.by_kind["pp"].f1, result.by_kind["de"].f1) == (50, 50, 100, 0)


def test_kind_of_plain_bieo_labels_is_inferred_from_their_function_words(tmp_path, caplog):
    one_kind = write(tmp_path / "pp.txt", columns("O B I E O O O", "O O O O O O"))
    assert fwberkeley.evaluate(GOLD, one_kind).recall == 50
    assert "--phrases pp" in caplog.text
    assert fwberkeley.evaluate(GOLD, one_kind, phrases="pp").f1 == 100
    with pytest.raises(fwberkeley.FwberkeleyError, match="name no kind"):
        fwberkeley.evaluate(GOLD, write(tmp_path / "two.txt", columns("O B I E O O O", "B I E O O O")))


def test_written_column_files_read_back_as_the_same_phrases():
    generator = random.Random(0)
    trees = [random_tree(generator, generator.randint(1, 12)) for _ in range(200)]
    phrases = list(map(outermost_phrases, trees))
    found = read_boundaries(list(enumerate(column_file(trees, phrases))), "file", trees)
    assert found == [[each._replace(label=None) if each.kind == "pp" else each for each in one] for one in phrases]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MARKED[1], "Sentence 1 differs: the gold tree has '學校 在 .*tagger.txt, line 1, has '她 寫"),
        (MARKED[0], "Sentence 2 differs: .*tagger.txt has ended"),
        ("\n".join(MARKED * 2), "Sentence 3 differs: the gold trees have ended"),
        (columns(*BIEO).replace("信", "書"), "Sentence 2 differs: .* line 9, has '她 寫 的 書"),
        (columns(*BIEO).replace("\n\n", "\n"), "Sentence 1 differs"),
        (columns(*BIEO).replace("B-DE", "B-NP"), "line 10: the last column has 'B-NP'"),
        (columns(*BIEO, row="{word},{label}"), "holds no trees, no marks"),
        (MARKED[0].replace("</PP>", ""), "line 1: the mark <PP> is never closed"),
    ],
)
def test_error_in_a_boundary_file_names_the_sentence_or_line(tmp_path, text, message):
    with pytest.raises(fwberkeley.FwberkeleyError, match=message):
        fwberkeley.evaluate(GOLD, write(tmp_path / "tagger.txt", text))


def test_phrases_of_untagged_predictions_are_found_with_the_gold_tags():
    untagged = [re.sub(r"\(\w+ (?=[^(])", "(XX ", tree) for tree in GOLD]
    result = fwberkeley.evaluate(GOLD, untagged)
    assert (result.phrases.f1, result.tag_accuracy) == (100, 0)
    assert fwberkeley.evaluate(GOLD, [tree.replace("(XX 在", "(P 在") for tree in untagged]).phrases.f1 == 100
    assert fwberkeley.evaluate(GOLD, [tree.replace("(XX", "(NN") for tree in untagged]).phrases.f1 == 100
    with pytest.raises(fwberkeley.FwberkeleyError, match="Item 1 of the given list is neither"):
        fwberkeley.evaluate(GOLD, [["B-PP", "E-PP"]])


def test_wrong_tags_from_the_treebanks_tag_set_are_not_replaced_with_gold_ones():
    gold = "(IP (PP (P 在) (NN 家)) (DNP (PN 我) (DEG 的)))"
    mistagged = "(IP (PP (P 在) (NR 家)) (DNP (NR 我) (SP 的)))"
    assert fwberkeley.evaluate([gold], [mistagged]).phrases.recall == 50


def test_tree_with_a_mark_as_a_word_is_not_taken_for_boundaries():
    assert fwberkeley.evaluate(*[["(IP (NN <PP>) (NN O))"]] * 2).exact_match == 100


def test_any_number_of_predictions_are_each_compared_with_the_first(tmp_path):
    gold, marks = write_trees(tmp_path / "gold.mrg", GOLD), write_trees(tmp_path / "marks.txt", MARKED)
    flat = write_trees(tmp_path / "flat.mrg", [GOLD[0], "(())"])
    trees = json.loads(cli("evaluate", gold, flat, gold, flat, "--json").stdout)
    assert [each["f1"] for each in trees["differences"]] == pytest.approx([100 - trees["f1"], 0])
    assert (trees["other"], trees["difference"]) == (trees["others"][0], trees["differences"][0])

    shown = cli("evaluate", gold, "-", marks, flat, stdin=gold.read_text()).stdout
    assert "Outermost phrases" in shown and "100.00" in shown
    assert (
        f"F1 of {marks} less standard input: -50.00" in shown and f"F1 of {flat} less standard input: -33.33" in shown
    )
    assert "only for trees" in refusal(cli("evaluate", gold, marks, "--characters"))
