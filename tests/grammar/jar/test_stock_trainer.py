import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import QUICK_FLAGS, SAMPLE_TREES, cli, stock, stock_train, unzipped, write_trees

import fwberkeley
from fwberkeley.support.errors import FwberkeleyError


def test_the_baseline_grammar_is_byte_identical_to_the_jars(data, grammar, tmp_path):
    assert unzipped(grammar) == unzipped(stock_train(data / "train.mrg", tmp_path / "stock.gr", "-SMcycles", 2))


@pytest.mark.parametrize(
    "flags",
    [
        "-SMcycles 0",
        "-hor 1 -b LEFT -randSeed 7 -rare 5",
        "-keepFunctionLabels",
        "-smooth NoSmoothing -filter 1e-10",
        "-simpleLexicon",
    ],
)
def test_stock_flags_reach_the_trainer_and_only_the_grammar_is_left(tmp_path, flags):
    trees = write_trees(tmp_path / "t.mrg", [str(tree).replace("(NP (PN", "(NP-SBJ (PN") for tree in SAMPLE_TREES[:60]])
    flags = [*QUICK_FLAGS, *flags.split()]
    ours = fwberkeley.train_grammar(trees, tmp_path / "out" / "X.gr", cycles=1, flags=flags)
    assert list(ours.parent.iterdir()) == [ours]
    assert unzipped(ours) == unzipped(stock_train(trees, tmp_path / "stock.gr", "-SMcycles", 1, *flags))


def test_training_goes_on_from_a_given_grammar(data, grammar, tmp_path):
    flags = ["-in", str(grammar), *QUICK_FLAGS]
    ours = fwberkeley.train_grammar(data / "train.mrg", tmp_path / "X.gr", cycles=1, flags=flags)
    assert unzipped(ours) == unzipped(stock_train(data / "train.mrg", tmp_path / "stock.gr", "-SMcycles", 1, *flags))


def test_going_on_from_a_grammar_with_other_trees_points_to_train_from(grammar, tmp_path):
    trees = [f"(ROOT (S{number} (T{number} 雨) (VV 停)))" for number in range(60)]
    with pytest.raises(fwberkeley.FwberkeleyError, match="train TREES --from MODEL"):
        fwberkeley.train_grammar(trees, tmp_path / "X.gr", cycles=1, flags=["-in", str(grammar)])


def test_grammars_in_one_process_do_not_touch_each_other(tmp_path):
    english = [
        "(ROOT (S (NP (PRP we)) (VP (VBP sing) (NP (NNS songs)))))",
        "(ROOT (S (NP (NNS birds)) (VP (VBP fly))))",
    ]
    files = [write_trees(tmp_path / "zh.mrg", SAMPLE_TREES[:60]), write_trees(tmp_path / "en.mrg", english * 5)]
    with ThreadPoolExecutor() as pool:
        grammars = list(pool.map(lambda file: fwberkeley.train_grammar(file, f"{file}.gr", cycles=1), files))
    for file, grammar in zip(files, grammars):
        assert unzipped(grammar) == unzipped(stock_train(file, tmp_path / "stock.gr", "-SMcycles", 1))
    chinese, other = map(fwberkeley.load, grammars)
    for _ in range(2):
        assert fwberkeley.parse(other, ["birds fly"])[0].pos() == [("birds", "NNS"), ("fly", "VBP")]
        assert fwberkeley.parse(chinese, ["他 来 了 。"])[0].pos()[-1] == ("。", "PU")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-h", "no flag -h"),
        ("-out x", "use -o"),
        ("-rare", "needs a value"),
        ("-rare many", "-rare many"),
        ("-ver 9", "trainer failed"),
        ("-treebank CHINESE", "trainer failed"),
    ],
)
def test_a_bad_trainer_flag_raises_an_error_and_does_not_end_the_process(data, tmp_path, flags, message):
    with pytest.raises(FwberkeleyError, match=message):
        fwberkeley.train_grammar(data / "dev.mrg", tmp_path / "X.gr", flags=flags.split())
    assert not list(tmp_path.iterdir())


def test_progress_names_cycle_iteration_and_time_left(data, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("fwberkeley.support.progress._SECONDS_BETWEEN_LINES", 0)
    caplog.set_level("INFO", "fwberkeley")
    fwberkeley.train_grammar(data / "dev.mrg", tmp_path / "X.gr", cycles=2, flags=QUICK_FLAGS)
    assert re.search(r"cycle 2/2, merging, iteration 3/4, \d:\d\d:\d\d left", caplog.text)


def test_a_long_run_mentions_the_fast_engine_once(data, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("fwberkeley.grammar.jar.stock_trainer._LONG_RUN_SECONDS", 0)
    monkeypatch.setattr("fwberkeley.grammar.jar.stock_trainer._fast_engine_mentioned", False)
    caplog.set_level("INFO", "fwberkeley")
    for name in ("a.gr", "b.gr"):
        fwberkeley.train_grammar(data / "dev.mrg", tmp_path / name, cycles=1, flags=QUICK_FLAGS)
    assert caplog.text.count("--engine fast") == 1


def test_export_grammar_writes_the_same_text_files_as_the_jar(grammar, tmp_path):
    stock("WriteGrammarToTextFile", grammar, tmp_path / "stock")
    assert cli("export-grammar", grammar, "-o", tmp_path / "ours").returncode == 0
    for suffix in ("grammar", "lexicon", "splits", "words"):
        assert (tmp_path / f"ours.{suffix}").read_bytes() == (tmp_path / f"stock.{suffix}").read_bytes()
