import json

import pytest
from helpers import SAMPLE_TREES, write_trees

import fwberkeley
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.training.silver import usable_silver
from fwberkeley.treebank.brackets import parse_tree


def trees(*sentences):
    return [parse_tree(f"(ROOT (IP (NN {noun}) (VV {verb}) (PU {mark})))") for noun, verb, mark in sentences]


def test_silver_trees_never_repeat_dev_and_get_the_treebanks_spelling(caplog):
    train, dev = trees(("學生", "來", ".")), trees(("老師", "走", "."))
    flat = parse_tree("(ROOT (FRAG (X 甲) (X 乙)))")
    silver = [*trees(("老师", "走", "。"), ("老", "師走", "."), ("学生", "来", "。"), ("学生", "跑", "。")), flat]
    assert usable_silver(silver, train, dev) == trees(("學生", "跑", "."))
    assert "Using 1 of 5 silver trees: 2 repeat a dev sentence" in caplog.text
    with pytest.raises(FwberkeleyError, match="None of the silver trees"):
        usable_silver([flat], train, dev)
    with pytest.raises(FwberkeleyError, match="another tag set than the treebank, which has no Nab"):
        usable_silver([parse_tree("(ROOT (NP (Nab 甲) (Nab 乙)))")], train, dev)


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
