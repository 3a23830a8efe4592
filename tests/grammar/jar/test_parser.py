"""Compare each mode of the jar's parser, as we call it, with `java -cp` on the same jar."""

import shutil

import pytest
from helpers import SAMPLE_TREES, cli, one_line, stock, write

import fwberkeley
from fwberkeley.support.errors import FwberkeleyError

TREES = SAMPLE_TREES[1::12]
WORDS = [" ".join(tree.words) for tree in TREES] + ["𠮷田 在 一九九八年 笑 了 🤣 。"]
TEXT = "\n".join(WORDS)


def stock_lines(grammar, tmp_path, flags, text=TEXT):
    files = "-inputFile", write(tmp_path / "input", text), "-outputFile", tmp_path / "output"
    stock("BerkeleyParser", "-gr", grammar, *files, *flags.split())
    lines = (tmp_path / "output").read_text(encoding="utf-8").splitlines()
    return [line.replace("( (", "(ROOT (", 1).replace(") )", "))") for line in lines]


def assert_same(ours, theirs):
    assert len(ours) == len(theirs)
    pairs = [(a, b) for a, b in zip(ours, theirs) if "(())" not in b]
    assert len(pairs) >= 5
    assert [a for a, _ in pairs] == [b for _, b in pairs]


@pytest.mark.parametrize(
    "modes", ["", "viterbi", "accurate", "variational", "chinese", "binarize", "viterbi binarize substates"]
)
def test_each_parser_mode_gives_the_stock_commands_trees(grammar, tmp_path, modes):
    ours = fwberkeley.parse(grammar, WORDS, jobs=3, **dict.fromkeys(modes.split(), True))
    assert_same(list(map(one_line, ours)), stock_lines(grammar, tmp_path, " ".join(f"-{m}" for m in modes.split())))


def test_gold_tags_give_the_stock_commands_trees(loaded, grammar, tmp_path):
    trees = SAMPLE_TREES[0::8]
    text = "".join("".join(f"{word}\t{tag}\n" for word, tag in zip(t.words, t.tags)) + "\n" for t in trees)
    theirs = stock_lines(grammar, tmp_path, "-useGoldPOS", text)
    for given in (tmp_path / "input", [tree.to_nltk() for tree in trees], [list(zip(t.words, t.tags)) for t in trees]):
        assert_same(list(map(one_line, fwberkeley.parse(loaded, given, method="baseline"))), theirs)


def test_k_best_lists_equal_the_stock_commands(grammar, tmp_path):
    result = cli("parse", grammar, "--kbest", 4, stdin="\n".join(WORDS))
    assert_same(result.stdout.splitlines(), stock_lines(grammar, tmp_path, "-kbest 4"))
    assert "best tree" not in result.stderr


@pytest.mark.parametrize(
    ("scores", "flags"),
    [
        (["tree-likelihood", "sentence-likelihood", "confidence"], "-tree_likelihood -sentence_likelihood -confidence"),
        (["model-score"], "-modelScore"),
    ],
)
def test_tree_scores_equal_the_stock_commands(grammar, tmp_path, scores, flags):
    sentences = [" ".join(tree.words) for tree in SAMPLE_TREES[0::12]]
    theirs = [line.split("\t") for line in stock_lines(grammar, tmp_path, flags, "\n".join(sentences))]
    for tree, (*values, text) in zip(fwberkeley.parse(grammar, sentences, scores=scores), theirs, strict=True):
        assert one_line(tree) == text
        assert [tree.scores[name] for name in scores] == pytest.approx(list(map(float, values)), abs=1e-7)


def test_a_product_of_grammars_gives_the_stock_commands_trees(data, model, grammar, tmp_path):
    shutil.copy(grammar, tmp_path / "g.0")
    other = fwberkeley.train_grammar(data / "train.mrg", tmp_path / "g.1", cycles=2, seed=9, engine="fast")
    ours = fwberkeley.parse(grammar, WORDS, product=[other])
    assert_same(list(map(one_line, ours)), stock_lines(tmp_path / "g", tmp_path, "-nGrammars 2"))
    with pytest.raises(FwberkeleyError, match="same trees"):
        fwberkeley.parse(grammar, WORDS, product=[model / "ALL_MODEL.gr"])


def test_function_labels_are_shown_only_when_asked_for(tmp_path):
    trees = [str(tree).replace("(NP (PN", "(NP-SBJ (PN") for tree in SAMPLE_TREES[0::2]]
    grammar = fwberkeley.train_grammar(trees, tmp_path / "f.gr", cycles=0, flags=["-keepFunctionLabels"])
    ours = list(map(one_line, fwberkeley.parse(grammar, WORDS, function_labels=True)))
    assert_same(ours, stock_lines(grammar, tmp_path, "-keepFunctionLabels"))
    assert "NP-SBJ" in "".join(ours)
    assert "NP-SBJ" not in str(fwberkeley.parse(grammar, WORDS))
