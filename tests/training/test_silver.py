import json

import pytest
from helpers import SAMPLE_TREES, write_trees

import fwberkeley
from fwberkeley.experiments.run import _input_lines
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.training import plan
from fwberkeley.training.held_out import HeldOut
from fwberkeley.training.recipe import Recipe
from fwberkeley.training.silver import usable_silver
from fwberkeley.treebank.brackets import parse_tree
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import flat_tree


def trees(*sentences):
    return [parse_tree(f"(ROOT (IP (NN {noun}) (VV {verb}) (PU {mark})))") for noun, verb, mark in sentences]


def test_silver_trees_never_repeat_dev_and_get_the_treebanks_spelling(caplog):
    train, dev = trees(("學生", "來", ".")), trees(("老師", "走", "."))
    dev = HeldOut({"a dev sentence": dev})
    flat = parse_tree("(ROOT (FRAG (X 甲) (X 乙)))")
    silver = [*trees(("老师", "走", "。"), ("老", "師走", "."), ("学生", "来", "。"), ("学生", "跑", "。")), flat]
    assert usable_silver(silver, train, dev) == trees(("學生", "跑", "."))
    assert "Using 1 of 5 silver trees: 2 repeat a dev sentence" in caplog.text
    with pytest.raises(FwberkeleyError, match="None of the silver trees"):
        usable_silver([flat], train, dev)
    with pytest.raises(FwberkeleyError, match="another tag set than the treebank, which has no Nab"):
        usable_silver([parse_tree("(ROOT (NP (Nab 甲) (Nab 乙)))")], train, dev)


@pytest.fixture
def extra_data(tmp_path, monkeypatch):
    """Call `train`, and return the silver trees or the lines of extra text that its jobs would have read."""

    class Planned(Exception):
        pass

    def stop(recipe, *files, text):
        raise Planned(load_trees(recipe.silver) if recipe.silver else recipe.extra_text.read_text("utf-8").splitlines())

    def train(trees, **options):
        with pytest.raises(Planned) as stopped:
            fwberkeley.train(trees, tmp_path / "model", **options)
        return stopped.value.args[0]

    monkeypatch.setattr(plan, "ModelPlan", stop)
    return train


TRAIN, DEV, TEST, NEW = (SAMPLE_TREES[start : start + 10] for start in range(0, 40, 10))


@pytest.mark.parametrize(
    "flat",
    [
        "(ROOT (FRAG (PN 他) (P 在) (NN 学校) (VV 看) (NN 画) (PU 。)))",
        "(ROOT (FRAG (PN 他) (VV 看)))",
        "( (IP (PN 他) (P 在) (NN 学校) (VV 看) (NN 画) (PU 。)))",
        "(ROOT (PN 他) (VV 看))",
        "(())",
    ],
)
def test_flat_silver_trees_are_dropped_and_counted_even_with_tags(tmp_path, extra_data, caplog, flat):
    assert extra_data(TRAIN, dev=DEV, silver=write_trees(tmp_path / "s.mrg", [flat, *NEW])) == NEW
    assert "Using 10 of 11 silver trees: 1 are flat" in caplog.text


@pytest.mark.parametrize(
    ("train", "dev", "test"),
    [
        ("a/train.mrg", "a/dev.mrg", "a/test.mrg"),
        ("a/all.mrg", "b/dev.mrg", "b/test.mrg"),
        ("a/train.mrg", "b/dev.mrg", "a/test.mrg"),
        ("a/zh-train.txt", None, "a/zh-test.txt"),
        ("a/train.mrg", None, "a/dev.mrg"),
        ("a/train/1.mrg", "a/dev/1.mrg", "a/test/nw/1.mrg"),
    ],
)
def test_silver_trees_never_repeat_a_held_out_file_beside_the_given_ones(
    tmp_path, extra_data, caplog, train, dev, test
):
    write_trees(tmp_path / test, TEST)
    dev = dev and write_trees(tmp_path / dev, DEV)
    silver = write_trees(tmp_path / "a" / "test-of-silver.mrg", TEST + NEW)
    assert extra_data(write_trees(tmp_path / train, TRAIN), dev=dev, silver=silver) == NEW
    assert f"10 repeat a sentence of {tmp_path / test}" in caplog.text


def test_the_test_file_itself_is_refused_as_silver_trees(tmp_path):
    train, test = write_trees(tmp_path / "train.mrg", TRAIN), write_trees(tmp_path / "test.mrg", TEST)
    with pytest.raises(FwberkeleyError, match="None of the silver trees can be used: 10 repeat"):
        fwberkeley.train(train, tmp_path / "model", silver=test)


def test_a_held_out_sentence_is_known_when_it_is_cut_or_joined_but_a_short_one_only_whole():
    long, short = ["今天", "下午", "我们", "在", "图书馆", "里", "看", "了", "很多", "书", "。"], ["谢谢", "。"]
    held_out = HeldOut({"test": [flat_tree(long, None), flat_tree(short, None)]})
    assert [held_out.group_of(words) for words in (long[1:-2], ["他", "说", *long], short)] == ["test"] * 3
    assert [held_out.group_of(words) for words in (long[:2], ["他", "说", *short], [*long[:-2], "报"])] == [None] * 3


def test_extra_text_never_repeats_dev_or_test(tmp_path, extra_data):
    lines = [" ".join(map("/".join, zip(tree.words, tree.tags))) for tree in DEV + TEST + NEW]
    write_trees(tmp_path / "test.mrg", TEST)
    options = {"dev": write_trees(tmp_path / "dev.mrg", DEV), "extra_text": write_trees(tmp_path / "x.txt", lines)}
    assert extra_data(TRAIN, tagger="cnn", **options) == lines[20:]
    recipe = Recipe(extra_text=options["extra_text"])
    assert _input_lines({"train": TRAIN, "dev": DEV, "test": TEST}, recipe)["extra_text.txt"] == lines[20:]


def test_the_grammars_and_the_span_model_learn_from_silver_and_no_dev_tree_is_taken_from_it(tmp_path):
    gold, silver, test = SAMPLE_TREES[0::12], SAMPLE_TREES[1::3], write_trees(tmp_path / "test.mrg", SAMPLE_TREES[2::3])
    options = {"cycles": 1, "engine": "fast"}
    plain = fwberkeley.train(gold, tmp_path / "plain", **options)
    taught = fwberkeley.train(gold, tmp_path / "taught", silver=write_trees(tmp_path / "s.mrg", silver), **options)
    for method in ("baseline", "guided"):
        parses = [fwberkeley.parse(model, test, method=method, ignore_tags=True) for model in (plain, taught)]
        assert fwberkeley.evaluate(test, *parses).difference.low > 0
    before, after = (json.loads((model / "manifest.json").read_bytes()) for model in (plain, taught))
    assert after["provenance"]["data"] == before["provenance"]["data"] | {
        "silver": after["provenance"]["data"]["silver"]
    }
    assert after["files"]["ALL_MODEL.gr"] != before["files"]["ALL_MODEL.gr"]
