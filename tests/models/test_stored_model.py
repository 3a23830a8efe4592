import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from helpers import SAMPLE_TREES, cli

import fwberkeley
from fwberkeley.spans.model import SpanModel
from fwberkeley.support.errors import FwberkeleyError

WORDS = [tree.words for tree in SAMPLE_TREES[1::4]]


def test_each_file_is_read_once_and_only_when_needed(model, monkeypatch):
    reads, read_bytes, load_spans = Counter(), Path.read_bytes, SpanModel.__init__

    def counted(path):
        if path.is_relative_to(model):  # pytest reads some libraries' modules as they are first imported
            reads.update([path.name])
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", counted)
    monkeypatch.setattr(SpanModel, "__init__", lambda *given: reads.update(["SpanModel"]) or load_spans(*given))
    loaded = fwberkeley.load(model)
    loaded.parse(WORDS, method="baseline", jobs=3)
    assert reads == {"manifest.json": 1, "baseline.gr": 1}
    for method in ("guided", "splice", "guided"):
        loaded.parse(WORDS, method=method, jobs=3)
    loaded.tag(["他来了。"], format="raw")
    assert reads == dict.fromkeys(["SpanModel", *(file.name for file in model.iterdir())], 1)


def test_replacing_a_grammar_does_not_change_a_model_in_use(model, tmp_path):
    path = shutil.copy(model / "baseline.gr", tmp_path / "X.gr")
    loaded = fwberkeley.load(path)
    before = loaded.parse(WORDS, jobs=1)
    fwberkeley.train_grammar(SAMPLE_TREES[:9], path, cycles=0, force=True)
    assert loaded.parse(WORDS, jobs=4) == before != fwberkeley.parse(path, WORDS)


def test_parts_of_two_models_are_never_mixed(model, crf_model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "model")
    loaded = fwberkeley.load(copy)
    shutil.copytree(crf_model, copy, dirs_exist_ok=True)
    with pytest.raises(FwberkeleyError, match="load it again"):
        loaded.parse(WORDS, method="baseline")


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("boundaries.crfsuite", lambda whole: whole[:200], "boundaries.crfsuite is missing, cut off or changed"),
        ("manifest.json", lambda whole: whole[:50], "cut off"),
        ("manifest.json", lambda whole: b"[1]", "not a fwberkeley model"),
        ("manifest.json", lambda whole: json.dumps({"format": 4}).encode(), "format 4, which is newer"),
    ],
)
def test_a_damaged_or_newer_model_gives_one_clear_message(crf_model, tmp_path, name, damage, message):
    copy = shutil.copytree(crf_model, tmp_path / "model")
    (copy / name).write_bytes(damage((copy / name).read_bytes()))
    with pytest.raises(FwberkeleyError, match=message):
        fwberkeley.tag(copy, WORDS)


@pytest.mark.parametrize("stored", [1, 2], indirect=True)
def test_a_model_of_a_release_gives_the_same_trees_and_guides_at_least_as_well(stored):
    model, test = stored / "model", stored / "data" / "test.mrg"
    for method in ("baseline", "splice"):
        assert cli("parse", model, test, "--method", method).stdout == (stored / "trees" / f"{method}.mrg").read_text()
    guided_then = fwberkeley.evaluate(test, stored / "trees" / "guided.mrg")
    assert fwberkeley.evaluate(test, fwberkeley.parse(model, test, method="guided")).f1 >= guided_then.f1
    assert fwberkeley.tag(model, test) == (stored / "trees" / "marks.txt").read_text().splitlines()


def test_a_segmenter_of_format_1_cuts_as_it_did(stored):
    assert fwberkeley.parse(stored / "model", ["他来了。"], format="raw")[0].leaves() == ["他来", "了", "。"]


@pytest.mark.parametrize("stored", [2], indirect=True)
def test_a_segmenter_of_format_2_cuts_as_it_did(stored):
    output = cli("parse", stored / "model", "--method", "baseline", stdin="他来了。工人们在车间里检查了机器。").stdout
    assert output == (stored / "trees" / "raw.mrg").read_text(encoding="utf-8")
