import json
import random
import subprocess
import sys
from itertools import accumulate, pairwise

import numpy as np
import opencc
import pytest
import safetensors.numpy
import safetensors.torch
import torch
from helpers import SAMPLE_TREES

from fwberkeley.learning.graphs import CompiledNetwork
from fwberkeley.models.stored_model import StoredModel
from fwberkeley.scoring.counts import Counts, total
from fwberkeley.segmenting import dictionary, training
from fwberkeley.segmenting.crf import train_crf_cutter
from fwberkeley.segmenting.network import SegmenterNetwork
from fwberkeley.segmenting.neural import GRAPHS, NETWORK_WEIGHTS, UnitVocabulary
from fwberkeley.segmenting.segmenter import Segmenter, describe_segmenter, sentence_splitter
from fwberkeley.segmenting.settings import NetworkOptions, Schedule
from fwberkeley.segmenting.training import train_network
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.stored import StoredFiles
from fwberkeley.workers.threads import CoreShare

SENTENCES = [tree.words for tree in SAMPLE_TREES[0::2]]


def trained(sentences, folder, network=False, threads=1):
    if network:
        (folder / "work").mkdir(parents=True, exist_ok=True)
        cutter = train_network(sentences, [], folder, NetworkOptions(), CoreShare(threads), folder / "work")
    else:
        cutter = train_crf_cutter(sentences, folder)
    describe_segmenter(cutter, sentences, folder)
    return Segmenter(StoredFiles.in_folders([folder]))


def cut(segmenter, text, **options):
    return segmenter.words(segmenter.units(text, **options))


@pytest.fixture(scope="module", params=["crf", "network"])
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("segmenter")
    trained(SENTENCES, folder, network=request.param == "network")
    return folder


@pytest.fixture(scope="module")
def segmenter(folder):
    return Segmenter(StoredFiles.in_folders([folder]))


def test_segmenter_learns_the_words_of_unseen_sentences(segmenter):
    def spans(words):
        return pairwise(accumulate(map(len, words), initial=0))

    gold = [tree.words for tree in SAMPLE_TREES[1::2]]
    found = (cut(segmenter, "".join(words), is_one_sentence=True)[0] for words in gold)
    assert total(Counts.of(spans(words), spans(ours)) for words, ours in zip(gold, found)).f1 > 90


def test_a_model_refuses_another_dictionary_than_it_was_trained_with(folder, monkeypatch):
    other = type(dictionary.jieba())()
    other.add_word(json.loads((folder / "segmenter.json").read_bytes())["dictionary"]["probe"][:6], 10**6, "n")
    monkeypatch.setattr(dictionary, "jieba", lambda: other)
    with pytest.raises(FwberkeleyError, match=r"Run `pip install rjieba==\d"):
        Segmenter(StoredFiles.in_folders([folder]))


def test_the_network_is_the_same_on_any_number_of_threads_and_its_graph_agrees_with_torch(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "SHARD_UNITS", 40)
    monkeypatch.setattr(Schedule, "of", lambda *_, **__: Schedule(2, 160, 1))
    trained(SENTENCES[:40], tmp_path / "one", network=True)
    with monkeypatch.context() as patched:
        patched.setattr(training, "export_graphs", lambda *_: (tmp_path / "one" / GRAPHS).read_bytes())
        trained(SENTENCES[:40], tmp_path / "three", network=True, threads=3)
    one, three = (StoredFiles.in_folders([tmp_path / name]) for name in ("one", "three"))
    assert one.hashes() == three.hashes()

    vocabulary, weights = UnitVocabulary(**one.json("segmenter.json")["vocabulary"]), one.read(NETWORK_WEIGHTS)
    network = SegmenterNetwork(len(vocabulary.units) + 1, len(vocabulary.tags) + 1).eval()
    network.load_state_dict(safetensors.torch.load(weights))
    compiled = CompiledNetwork(one.read(GRAPHS), safetensors.numpy.load(weights))
    for text in "他", "他来", "".join(SENTENCES[0]):
        features = vocabulary.features(list(text))[None]
        expected = network.start_probabilities(torch.from_numpy(features)).detach()
        np.testing.assert_allclose(compiled.run("start_probabilities", features)[0], expected, atol=1e-5)


def test_splitting_and_then_cutting_each_sentence_gives_the_same_words(segmenter, folder):
    generator, split = random.Random(5), sentence_splitter(StoredFiles.in_folders([folder]))
    pieces = [*"他说好一。！？.!，：“”「」《》()\"'… 1aA\u200d", "学校", "http://a.org/", "🎉", "Mr.", "U.S."]
    pieces += [*"@#\ue40c", "[好]", "(^o^)", "//"]
    for _ in range(500):
        text = "".join(generator.choices(pieces, k=generator.randint(0, 20)))
        parts = [cut(segmenter, text[start:end], is_one_sentence=True)[0] for start, end in split(text)]
        assert parts == cut(segmenter, text), text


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
from fwberkeley.segmenting.dictionary import jieba
{first}
import rjieba
rjieba.add_word("馆借", 9, "n")
assert rjieba.has_word("馆借") and not jieba().has_word("馆借") and jieba().has_word("图书馆")
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("mark", "trees", "sentences"), [("，", 12, 2), ("，", 3, 1), ("〕", 12, 1)])
def test_only_a_clause_mark_that_ends_many_trees_ends_sentences(tmp_path, mark, trees, sentences):
    segmenter = trained([["他", "来", mark]] * trees, tmp_path)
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
    (words,), (traditional,) = cut(zh, text), cut(zh, opencc.OpenCC("s2tw").convert(text))
    assert word in words
    assert list(map(len, words)) == list(map(len, traditional))
