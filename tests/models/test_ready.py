"""The ready model. None of these sentences is among those that it learnt from."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import opencc
import pytest
from helpers import cli, one_line

import fwberkeley
from fwberkeley.models.stored_model import READY_FOLDER
from fwberkeley.support.hashing import file_hash
from fwberkeley.treebank.loading import load_trees

DEV_TREES = Path(__file__).with_name("ctb_style.mrg")
# The brackets show a prepositional phrase.
EVERYDAY = """
表哥[在工厂]实习。 我们[在湖边]野餐。 她[在阳台上]晒被子。 我[在广州]待了半年。 他们[在体育馆]打篮球。
你[在哪个学校]念书？ 外公[在屋里]听广播。 我[在柜子里]找到了护照。 他[给经理]写了邮件。 姑姑[给我]买了新鞋。
我[跟室友]打了招呼。 你[跟他]解释一下吧。 她[对摄影]很着迷。 他[对客人]很热情。 我[从杭州]回来了。
他[从口袋里]掏出了硬币。 这条路[比那条路]宽。 弟弟[比我]胖。 医院[离这里]很远。 请[往后]退一步。
我[向邻居]借了梯子。 她[用剪刀]剪开了盒子。 我们[为他]准备了礼物。 我[替妈妈]洗碗。 司机[朝我们]点头。
他住[在二楼]。 我把雨伞放[在门口]了。 [为了健康]，他戒了烟。 我们[按规定]办事。 她[从早上]就开始咳嗽。
""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def zh():
    return fwberkeley.load("zh")


def phrases(tree, label):
    return ["".join(node.leaves()) for node in tree.subtrees() if node.label() == label]


def test_zh_is_whole_and_under_25_megabytes(zh):
    assert {name: file_hash(READY_FOLDER / name) for name in zh.manifest.files} == zh.manifest.files
    assert sum(file.stat().st_size for file in READY_FOLDER.iterdir()) < 25_000_000


@pytest.mark.parametrize("convert", [str, opencc.OpenCC("s2tw").convert])
def test_zh_finds_nine_in_ten_everyday_prepositional_phrases(zh, convert):
    sentences = list(map(convert, EVERYDAY))
    trees = zh.parse([sentence.replace("[", "").replace("]", "") for sentence in sentences])
    wanted = [sentence.split("[")[1].split("]")[0] for sentence in sentences]
    found = [phrase in phrases(tree, "PP") for phrase, tree in zip(wanted, trees, strict=True)]
    assert sum(found) >= 0.9 * len(found)


@pytest.mark.parametrize("convert", [str, opencc.OpenCC("s2tw").convert])
def test_zh_keeps_its_f1_on_trees_in_ctbs_conventions(zh, convert):
    gold = [replace(tree, words=tuple(map(convert, tree.words))) for tree in load_trees(DEV_TREES)]
    assert fwberkeley.evaluate(gold, zh.parse([tree.words for tree in gold])).f1 > 93.5
    raw = zh.parse(["".join(tree.words) for tree in gold], format="raw", one_tree_per_line=True)
    scores = fwberkeley.evaluate(gold, raw, characters=True)
    assert scores.f1 > 90.5 and scores.words.f1 > 96


def test_the_papers_own_example_comes_out_as_a_ctb_tree(zh):
    (tree,) = zh.parse(["外商投资企业在改善中国出口商品结构中发挥了显著作用。"])
    assert one_line(tree) == (
        "(ROOT (IP (NP (NN 外商) (NN 投资) (NN 企业)) (VP (PP (P 在) (LCP (IP (VP (VV 改善) (NP (NP (NR 中国)) "
        "(NP (NN 出口) (NN 商品) (NN 结构))))) (LC 中))) (VP (VV 发挥) (AS 了) (NP (ADJP (JJ 显著)) (NP (NN 作用))))) "
        "(PU 。)))"
    )


def test_words_that_both_scripts_have_are_function_words_in_any_sentence(zh):
    born, later = zh.parse(["他生于北京。", "三天后他回家了。"])
    assert (phrases(born, "PP"), phrases(later, "LCP")) == (["于北京"], ["三天后"])


@pytest.mark.parametrize("method", ["baseline", "splice", "guided"])
def test_a_full_width_comma_is_punctuation_under_every_method(zh, method):
    (tree,) = zh.parse(["大家 觉得 ， 天气 很 冷 ， 路 也 不好 走 。"], method=method, engine="fast")
    assert [tag for word, tag in tree.pos() if word in "，。"] == ["PU"] * 3


def test_a_last_word_is_not_taken_for_the_missing_full_stop(zh):
    trees = zh.parse(["吃饭了吗", "你在干什么呢", "好的呀", "我们走啦", "是这样喔"])
    assert "PU" not in {tag for tree in trees for _, tag in tree.pos()}


def test_zh_parses_and_tags_with_no_java_no_torch_and_an_empty_cache(tmp_path):
    script = """
import sys
import fwberkeley
print(fwberkeley.parse("zh", ["我在门外等你。"])[0].pformat(margin=999), *fwberkeley.tag("zh", ["我在门外等你。"]))
assert {"jpype", "torch", "pooch"}.isdisjoint(sys.modules)
"""
    environment = os.environ | {"FWBERKELEY_CACHE": str(tmp_path), "PYTHONUTF8": "1"}
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    assert "(PP (P 在)" in result.stdout and "<PP> 在/P" in result.stdout


def test_a_model_of_the_users_called_zh_wins_and_a_folder_of_text_does_not(zh, crf_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("zh").mkdir()
    Path("zh/news.txt").write_text("他来了。", encoding="utf-8")
    assert cli("parse", "zh", "zh/news.txt").stdout.strip() == one_line(zh.parse(["他来了。"])[0])
    shutil.copytree(crf_model, "zh", dirs_exist_ok=True)
    assert fwberkeley.load("zh").manifest.tagger == "crf"


def example(verb, page):
    """What the command gives, and what the page shows."""
    manual = (Path(__file__).parents[2] / page).read_text(encoding="utf-8")
    text, shown = re.search(rf"\$ echo (\S+) \| fwberkeley {verb} zh\n(.*?)\n\n", manual, re.DOTALL).groups()
    return cli(verb, "zh", stdin=text).stdout.removeprefix("\ufeff").split(), shown.split()


def test_the_manuals_first_examples_hold():
    tree, shown = example("parse", "README.md")
    assert tree == shown
    (header, *rows), (shown_header, *shown_rows) = example("phrases", "docs/phrases.md")
    assert header == shown_header
    for row, shown in zip(rows, shown_rows, strict=True):
        (cells, confidence), (shown_cells, shown_confidence) = row.rsplit(",", 1), shown.rsplit(",", 1)
        assert (cells, float(confidence)) == (shown_cells, pytest.approx(float(shown_confidence), abs=0.01))
