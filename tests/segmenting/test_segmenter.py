import random
import subprocess
import sys

import opencc
import pytest
from helpers import SAMPLE_TREES

from fwberkeley.models.stored_model import StoredModel
from fwberkeley.segmenting.segmenter import Segmenter, sentence_splitter
from fwberkeley.support.stored import StoredFiles
from fwberkeley.treebank.tree import flat_tree


def trained(trees, folder):
    Segmenter.train(trees, folder)
    return Segmenter(StoredFiles.in_folders([folder]))


def cut(segmenter, text):
    return list(segmenter.sentences(text))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("segmenter")


@pytest.fixture(scope="module")
def segmenter(folder):
    return trained(SAMPLE_TREES[0::2], folder)


def test_splitting_and_then_cutting_each_sentence_gives_the_same_words(segmenter, folder):
    generator, split = random.Random(5), sentence_splitter(StoredFiles.in_folders([folder]))
    pieces = [*"他说好一。！？.!，：“”「」《》()\"'… 1aA\u200d", "学校", "http://a.org/", "🎉", "Mr.", "U.S."]
    pieces += [*"@#\ue40c", "[好]", "(^o^)", "//"]
    for _ in range(500):
        text = "".join(generator.choices(pieces, k=generator.randint(0, 20)))
        assert [segmenter.words(text[start:end]) for start, end in split(text)] == cut(segmenter, text), text


def test_segmenter_cuts_both_scripts_in_the_same_places(segmenter):
    simplified = "".join(word for tree in SAMPLE_TREES[1::2] for word in tree.words)
    traditional = opencc.OpenCC("s2tw").convert(simplified)
    lengths = [[list(map(len, words)) for words in cut(segmenter, text)] for text in (simplified, traditional)]
    assert simplified != traditional and lengths[0] == lengths[1]


def test_segmenter_makes_marks_links_and_emoji_words_of_their_own(segmenter):
    (words,) = cut(segmenter, "请看〔https://example.org/a〕或写信给me@example.org吧🇸🇬🎉")
    assert {"〔", "https://example.org/a", "〕", "me@example.org", "🇸🇬", "🎉"} < set(words)


@pytest.mark.parametrize("first", ["import rjieba", "jieba()"])
def test_words_that_a_user_adds_to_jieba_do_not_reach_the_segmenter(first):
    script = f"""
from fwberkeley.segmenting.segmenter import jieba
{first}
import rjieba
rjieba.add_word("馆借", 9, "n")
assert rjieba.has_word("馆借") and not jieba().has_word("馆借") and jieba().has_word("图书馆")
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("mark", "trees", "sentences"), [("，", 12, 2), ("，", 3, 1), ("〕", 12, 1)])
def test_only_a_clause_mark_that_ends_many_trees_ends_sentences(tmp_path, mark, trees, sentences):
    segmenter = trained([flat_tree(["他", "来", mark], ["PN", "VV", "PU"])] * trees, tmp_path)
    assert len(cut(segmenter, f"他来{mark}他来")) == sentences


@pytest.fixture(scope="module")
def zh():
    return Segmenter(StoredModel.open("zh").files)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("当地土著居民很多。", "土著"),
        ("他们是土著。", "土著"),
        ("经济显著改善。", "显著"),
        ("他以勇猛著称。", "著称"),
        ("他编著了三本书。", "编著"),
        ("他看着我。", "着"),
        ("紧接着下起了雨。", "雨"),
        ("她对音乐很执着。", "音乐"),
    ],
)
def test_words_with_zhu_or_zhe_are_cut_alike_in_both_scripts(zh, text, word):
    words, traditional = zh.words(text), zh.words(opencc.OpenCC("s2tw").convert(text))
    assert word in words
    assert list(map(len, words)) == list(map(len, traditional))
