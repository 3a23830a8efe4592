"""Test `parse --engine fast`, mostly by comparing it with the jar."""

import json
import os
import random
import subprocess
import sys
from dataclasses import replace

import jpype
import numba
import numpy as np
import pytest
from helpers import QUICK_FLAGS, SAMPLE_TREES, cli, one_line, refusal, start, words_of

import fwberkeley
from fwberkeley.grammar import fast_parser, table_cache
from fwberkeley.grammar.compiled.chart.lexicon import WordScorer
from fwberkeley.grammar.jar.grammar_file import load_grammar
from fwberkeley.grammar.jar.jvm import Classes, field
from fwberkeley.grammar.parser import GrammarFile
from fwberkeley.grammar.signatures import SCHEMES, signature
from fwberkeley.grammar.table_cache import tables_of

UNSEEN = [tree.to_nltk() for tree in SAMPLE_TREES[1::4]]
SENTENCE = "他 来 了 。"


def share_equal(ours, theirs):
    return np.mean([a == b for a, b in zip(ours, theirs, strict=True)])


def both_engines(grammar, sentences, **options):
    return (fwberkeley.parse(grammar, sentences, engine=engine, **options) for engine in ("fast", "berkeley"))


@pytest.mark.parametrize("options", [{}, {"ignore_tags": True}, {"accurate": True}, {"binarize": True}])
def test_fast_parser_gives_nearly_all_of_the_jars_trees(grammar, options):
    ours, theirs = both_engines(grammar, UNSEEN, **options)
    assert share_equal(ours, theirs) >= 0.9
    assert [tree.fallback for tree in ours] == [tree.fallback for tree in theirs]


@pytest.mark.parametrize(
    ("cycles", "flags"), [(0, ""), (1, "-hor 1 -ver 2"), (3, "-b LEFT"), (1, "-keepFunctionLabels"), (5, "-rare 1")]
)
def test_fast_parser_agrees_with_the_jar_for_other_cycles_and_binarisations(tmp_path, cycles, flags):
    trees = [str(tree).replace("(NP (PN", "(NP-SBJ (PN") for tree in SAMPLE_TREES[:150]]
    options = {"cycles": cycles, "engine": "fast", "flags": [*QUICK_FLAGS, *flags.split()]}
    grammar = fwberkeley.train_grammar(trees, tmp_path / "X.gr", **options)
    for function_labels in {False, "Function" in flags}:
        ours, theirs = both_engines(grammar, trees[130:], ignore_tags=True, function_labels=function_labels)
        assert share_equal(ours, theirs) >= 0.9
        assert ("NP-SBJ" in str(ours)) == function_labels


def test_fast_parser_agrees_with_the_jar_for_a_product_of_grammars(data, model, grammar, tmp_path):
    other = fwberkeley.train_grammar(data / "train.mrg", tmp_path / "X.gr", cycles=2, seed=9, engine="fast")
    ours, theirs = both_engines(grammar, UNSEEN, product=[other])
    assert share_equal(ours, theirs) >= 0.9 > share_equal(ours, fwberkeley.parse(grammar, UNSEEN, engine="fast"))
    with pytest.raises(fwberkeley.FwberkeleyError, match="same trees"):
        fwberkeley.parse(grammar, UNSEEN, engine="fast", product=[model / "ALL_MODEL.gr"])


def test_fast_parser_keeps_tags_that_look_like_annotations_or_phrases(tmp_path):
    tree = "(ROOT (S (@U bob) (VP (VP ran) (-LRB- -LRB-) (PRP$ his))))"
    grammar = fwberkeley.train_grammar([tree] * 3, tmp_path / "X.gr", cycles=0)
    assert one_line(fwberkeley.parse(grammar, [["bob", "ran", "(", "his"]], engine="fast")[0]) == tree


def test_fast_parser_takes_a_grammar_without_binary_rules(tmp_path):
    tree = "(ROOT (NP (NN 书)))"
    grammar = fwberkeley.train_grammar([tree] * 3, tmp_path / "X.gr", cycles=0)
    assert one_line(fwberkeley.parse(grammar, [["书"]], engine="fast")[0]) == tree


def test_the_users_own_numba_code_still_compiles_after_a_parse(grammar):
    fwberkeley.parse(grammar, [SENTENCE], engine="fast")
    generated = {}
    exec("def successor(number): return number + 1", generated)
    assert numba.njit(generated["successor"])(1) == 2


def odd_words(count):
    generator = random.Random(1)
    pieces = [*"aAzZsiuy09３-.,中文éÉǅßİΣⅣⓐ²ªʰ𠮷𝐀🤣", "ed", "ing", "ion", "er", "est", "ly", "ity", "al", "The"]
    return ["".join(generator.choices(pieces, k=generator.randint(1, 5))) for _ in range(count)]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_unknown_words_fall_into_the_jars_classes(grammar, scheme):
    lexicon = load_grammar(Classes(), GrammarFile.read(grammar)).getLexicon()
    field(lexicon, "unknownLevel").setInt(lexicon, scheme)
    lexicon.getWordCounter().setCount("the", 1.0)
    for word in odd_words(3000):
        for position in (0, 1):
            assert signature(scheme, word, position == 0, {"the"}) == lexicon.getSignature(word, position), word


@pytest.mark.parametrize("chinese", [False, True])
def test_words_score_as_in_the_jar(grammar, chinese):
    file, classes = GrammarFile.read(grammar), Classes()
    tables, data = tables_of(file, with_likelihood=True), load_grammar(classes, file)
    if chinese:
        classes["util.Numberer"].setNumberers(data.getNumbs())
        classes["Corpus"].myTreebank = classes["Corpus$TreeBankType"].CHINESE
    scorer, special = (
        WordScorer(tables, chinese=chinese),
        ["1999年", "三十号", "第九十", "第9", "３千", "甲·乙", "月饼"],
    )
    for word in ["Zzz", "。", "", *SAMPLE_TREES[1].words, *odd_words(20), *special]:
        scores, log_scale = scorer.emissions((word,))
        tags = map(jpype.JShort, np.flatnonzero(tables.is_tag))
        theirs = np.concatenate([data.getLexicon().score(word, tag, 0, False, False) for tag in tags])
        ours = scores[0, tables.is_tag[tables.label_of]] * np.exp(log_scale)
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-15, err_msg=word)


@pytest.mark.parametrize("options", [{}, {"ignore_tags": True, "chinese": True}])
def test_likelihoods_are_the_jars(grammar, options):
    scores = ["tree-likelihood", "sentence-likelihood", "confidence"]
    pairs = [(a.scores, b.scores) for a, b in zip(*both_engines(grammar, UNSEEN, scores=scores, **options)) if a == b]
    ours, theirs = (np.array([list(each.values()) for each in side]) for side in zip(*pairs))
    np.testing.assert_allclose(ours[:, 0], theirs[:, 0], atol=1e-3)
    np.testing.assert_allclose(ours[:, 1:], theirs[:, 1:], atol=0.3)  # a sum over what each engine's pruning leaves


def test_a_released_models_tables_are_read_again_for_likelihoods(grammar):
    file = GrammarFile.read(grammar)
    released = replace(file, tables=replace(tables_of(file), likelihood=None).to_bytes())
    assert tables_of(released).likelihood is None is not tables_of(released, with_likelihood=True).likelihood


def test_viterbi_finds_the_jars_derivations(grammar):
    ours, theirs = both_engines(grammar, UNSEEN, viterbi=True, scores="model-score", ignore_tags=True)
    gaps = [abs(a.scores["model-score"] - b.scores["model-score"]) for a, b in zip(ours, theirs)]
    assert np.median(gaps) < 1e-3 and share_equal(ours, theirs) > 0.7 and not ours[0].probabilities


def test_a_list_has_no_tree_twice_when_derivations_differ_only_in_function_labels(tmp_path):
    trees = [str(tree).replace("(NP ", f"(NP-{'ABC'[number % 3]} ") for number, tree in enumerate(SAMPLE_TREES[:90])]
    grammar = fwberkeley.train_grammar(trees, tmp_path / "X.gr", cycles=1, engine="fast", flags=["-keepFunctionLabels"])
    options = {"engine": "fast", "ignore_tags": True}
    lists = fwberkeley.parse(grammar, UNSEEN[:10], kbest=8, **options)
    assert lists == fwberkeley.parse(grammar, UNSEEN[:10], **options)
    assert [len({str(each) for each in (best, *best.alternatives)}) for best in lists] == [8] * 10


def test_each_bracket_has_a_probability_and_wrong_ones_have_less(grammar):
    trees = fwberkeley.parse(grammar, UNSEEN, engine="fast", ignore_tags=True)
    by_rightness = {True: [], False: []}
    for tree, gold in zip(trees, SAMPLE_TREES[1::4]):
        for bracket, probability in tree.probabilities.items():
            by_rightness[bracket in gold.brackets].append(probability)
    assert 1 >= np.mean(by_rightness[True]) > np.mean(by_rightness[False]) + 0.1 > 0


def test_a_sentence_that_pruning_loses_is_tried_again(grammar, monkeypatch):
    expected = fwberkeley.parse(grammar, UNSEEN, engine="fast", ignore_tags=True)
    monkeypatch.setattr(fast_parser, "_LENIENCIES", (-1.0,))
    assert {tree.fallback for tree in fwberkeley.parse(grammar, UNSEEN, engine="fast", ignore_tags=True)} == {"flat"}
    monkeypatch.setattr(fast_parser, "_LENIENCIES", (-1.0, 1.0))
    assert fwberkeley.parse(grammar, UNSEEN, engine="fast", ignore_tags=True) == expected


@pytest.mark.parametrize("method", ["baseline", "splice", "guided"])
def test_fast_parses_are_the_same_for_any_jobs_and_batches(loaded, method):
    options = {"method": method, "engine": "fast", "ignore_tags": True}
    singly = [loaded.parse([tree], jobs=1, **options)[0] for tree in UNSEEN]
    together = loaded.parse(UNSEEN * 3, jobs=4, **options)
    assert [(tree, tree.probabilities) for tree in together] == [(tree, tree.probabilities) for tree in singly] * 3


def test_fast_parser_answers_a_pipe_line_by_line(grammar):
    with start("parse", grammar, "--engine", "fast") as process:
        for line in (SENTENCE, "我 不 去 。"):
            print(line, file=process.stdin, flush=True)
            assert words_of(process.stdout.readline()) == line


@pytest.mark.parametrize("method", ["baseline", "guided"])
def test_fast_parser_parses_280_words_without_a_fallback(loaded, method):
    words = [word for tree in SAMPLE_TREES[0::2] for word in (*tree.words[:-1], "，")][:280]
    (tree,) = loaded.parse([words], method=method, engine="fast")
    assert (tree.leaves(), tree.fallback) == (words, None)


@pytest.mark.parametrize("option", ["--variational", "--substates --viterbi --binarize"])
def test_fast_parser_refuses_an_unsupported_mode_by_name(grammar, option):
    result = cli("parse", grammar, "--engine", "fast", *option.split(), stdin=SENTENCE)
    assert f"cannot honour {option.split()[0]}" in refusal(result)


def test_fast_parser_refuses_other_lexicons(data, tmp_path):
    grammar = fwberkeley.train_grammar(data / "dev.mrg", tmp_path / "X.gr", cycles=0, flags=["-simpleLexicon"])
    with pytest.raises(fwberkeley.FwberkeleyError, match="cannot honour the SimpleLexicon"):
        fwberkeley.parse(grammar, [SENTENCE], engine="fast")


def test_baseline_uses_the_jar_by_default_and_guided_refuses_it(loaded):
    by_the_jar = loaded.parse(UNSEEN, method="baseline")
    assert not any(tree.probabilities for tree in by_the_jar)
    assert loaded.parse(UNSEEN, engine="berkeley") == by_the_jar != loaded.parse(UNSEEN)
    with pytest.raises(fwberkeley.FwberkeleyError, match="no --engine berkeley"):
        loaded.parse(UNSEEN, method="guided", engine="berkeley")


def test_fast_parser_starts_no_jvm_once_a_grammars_tables_are_cached(loaded):
    expected = [str(loaded.parse([SENTENCE], method=method, engine="fast")) for method in ("baseline", "guided")]
    script = f"""
import json, sys, fwberkeley
trees = [fwberkeley.parse(sys.argv[1], ["{SENTENCE}"], method=each, engine="fast") for each in ("baseline", "guided")]
print(json.dumps([list(map(str, trees)), "jpype" in sys.modules]))
"""
    assert json.loads(subprocess.check_output([sys.executable, "-c", script, loaded.path])) == [expected, False]


def test_tables_load_when_their_cache_is_damaged_unwritable_or_full(model, tmp_path, monkeypatch):
    baseline, other = (GrammarFile.read(model / name) for name in ("baseline.gr", "ALL_MODEL.gr"))
    monkeypatch.setattr(table_cache, "cache_folder", lambda: tmp_path)
    expected = tables_of(baseline).to_bytes()
    (kept,) = tmp_path.glob("grammars/*")
    whole, tables = kept.read_bytes(), tables_of(baseline)
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(0, len(whole), len(whole) // 20)]
    with monkeypatch.context() as patched:
        patched.setattr("fwberkeley.grammar.jar.tables.read_tables", lambda grammar: tables)
        for damaged in (b"", whole[:5000], expected, whole[:10] + b"?" + whole[11:], *flipped):
            kept.write_bytes(damaged)
            assert (tables_of(baseline).to_bytes(), kept.read_bytes()) == (expected, whole)

    monkeypatch.setattr(table_cache, "_GRAMMARS_KEPT", 1)
    os.utime(kept, (0, 0))
    tables_of(other)
    assert len(list(tmp_path.glob("grammars/*"))) == 1 and not kept.exists()
    monkeypatch.setattr(table_cache, "cache_folder", lambda: model / "manifest.json")
    assert tables_of(baseline).to_bytes() == expected


def test_a_processor_without_wide_vectors_compiles_once_and_parses_alike(data, grammar, tmp_path):
    command = "parse", grammar, data / "test.mrg", "--engine", "fast"
    env = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = cli(*command, env=env), cli(*command, env=env)
    assert (first.stderr.count("Compiling"), second.stderr.count("Compiling")) == (1, 0)
    assert share_equal(first.stdout.splitlines(), cli(*command).stdout.splitlines()) >= 0.9
