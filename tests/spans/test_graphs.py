import json
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLE_TREES
from span_reference import torch_probabilities

import fwberkeley
from fwberkeley.function_phrases.find import KINDS
from fwberkeley.input.sentence import Sentence
from fwberkeley.learning import graphs
from fwberkeley.spans.model import GRAPHS, NETWORK_MODULE, SpanModel
from fwberkeley.spans.tagger import SpanTagger
from fwberkeley.support.stored import StoredFiles

ZH = Path(fwberkeley.__file__).parent / "models" / "zh"
TAGGED = [Sentence(tree.words * times, tree.tags * times) for times in (1, 2, 3) for tree in SAMPLE_TREES[:20]]
LONG = Sentence(SAMPLE_TREES[0].words * 12)  # whose spans are scored in several pieces
SENTENCES = [Sentence(("。",)), LONG, *TAGGED[::2], *(Sentence(each.words) for each in TAGGED[1::2])]


def load(folder):
    return SpanModel(StoredFiles.in_folders([folder]))


def bits(predictions):
    return [(each.tags, each.tag_probabilities.tobytes(), each.chains.tobytes()) for each in predictions]


@pytest.fixture(scope="module")
def zh():
    return load(ZH)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FWBERKELEY_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def released_zh(tmp_path):
    """`zh` as it was released in format 2, without graphs."""
    folder = shutil.copytree(ZH, tmp_path / "released", ignore=shutil.ignore_patterns(GRAPHS))
    manifest = json.loads((folder / "manifest.json").read_bytes())
    del manifest["files"][GRAPHS]
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def test_the_graphs_of_zh_and_of_a_narrow_format_1_model_agree_with_torch(stored, cache):
    sentences = [each for each in SENTENCES if each.words[-1] == "。"]  # others have a rule for their last tag
    assert len(sentences) > 20
    for folder in (ZH, stored / "model"):
        for sentence, found in zip(sentences, load(folder).predict(sentences), strict=True):
            tags, chains = torch_probabilities(folder, sentence)
            np.testing.assert_allclose(found.tag_probabilities, tags, atol=1e-4)
            np.testing.assert_allclose(found.chains, chains, atol=1e-4)


def test_a_sentence_has_the_same_probabilities_to_the_last_bit_in_any_batch(zh):
    alone = {sentence: bits(zh.predict([sentence]))[0] for sentence in SENTENCES}
    generator = random.Random(1)
    batches = [generator.choices(SENTENCES, k=size) for size in (2, 3, 5, 8, 13, 30, 100)]
    batches += [[SENTENCES[5]] * size for size in range(2, 15)]
    with ThreadPoolExecutor(3) as pool:
        for batch, found in zip(batches, pool.map(lambda batch: bits(zh.predict(batch)), batches)):
            assert found == [alone[sentence] for sentence in batch]


def test_tagging_and_finding_phrases_in_one_call_equals_doing_each_in_turn(zh):
    tagger = SpanTagger(StoredFiles.in_folders([ZH]), KINDS)
    tags = [sentence.tags or zh.tag_sentences([sentence.words])[0] for sentence in SENTENCES]
    phrases = [tagger.phrases(sentence.words, own) for sentence, own in zip(SENTENCES, tags)]
    assert tagger.tags_and_phrases(SENTENCES) == list(zip(tags, phrases)) and any(phrases)


def test_a_loaded_span_model_works_in_a_forked_child(zh):
    expected = bits(zh.predict(SENTENCES))
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(bits(zh.predict(SENTENCES)) != expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_format_2_model_without_graphs_parses_silently_with_no_torch_and_no_new_thread(released_zh, cache):
    script = """
import sys, numpy, psutil, fwberkeley
from fwberkeley.spans.model import SpanModel
from fwberkeley.support.stored import StoredFiles
from pathlib import Path

threads = psutil.Process().num_threads()
model = SpanModel(StoredFiles.in_folders([Path(sys.argv[1])]))
model.tag_sentences([["他", "来"]])
assert psutil.Process().num_threads() <= threads
old, new = (fwberkeley.parse(name, [["我", "在", "门外", "等", "你"]])[0] for name in (sys.argv[1], "zh"))
assert (old, old.probabilities) == (new, new.probabilities)
assert {"torch", "onnx"}.isdisjoint(sys.modules)
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    result = subprocess.run([sys.executable, "-c", script, released_zh], capture_output=True, env=environment)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")


def test_graphs_are_exported_once_unless_the_cache_is_damaged_or_unusable(zh, released_zh, cache, monkeypatch):
    exports, exported = [], (ZH / GRAPHS).read_bytes()
    monkeypatch.setattr(graphs, "export_graphs", lambda *_: exports.append(1) or exported)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(load, [released_zh] * 3))
    assert len(exports) == 1
    (kept,) = (cache / "graphs").iterdir()
    whole = kept.read_bytes()
    for damaged in (b"", whole[:1000], whole[:1000] + b"damage" + whole[1006:]):
        kept.write_bytes(damaged)
        load(released_zh)
        assert kept.read_bytes() == whole
    monkeypatch.setenv("FWBERKELEY_CACHE", str(kept / "below-a-file"))
    assert bits(load(released_zh).predict(TAGGED)) == bits(zh.predict(TAGGED))


def test_a_failed_export_gives_its_reason():
    with pytest.raises(fwberkeley.FwberkeleyError, match=r"Could not export .* KeyError: 'words.weight'"):
        graphs.export_graphs(NETWORK_MODULE, {})
