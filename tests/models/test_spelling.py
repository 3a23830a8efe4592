"""The sample, and so the tests' models, are in simplified script with full-width marks."""

import opencc
import pytest
from helpers import SAMPLE_TREES, cli, one_line, stock

import fwberkeley

OWN = [tree.words for tree in SAMPLE_TREES[0:60:2]]
to_traditional = opencc.OpenCC("s2tw").convert
OTHER = [[to_traditional(word).translate(str.maketrans("，。？", ",.?")) for word in words] for words in OWN]


def shapes(trees):
    return [[(node.label(), len(node.leaves())) for node in tree.subtrees()] for tree in trees]


@pytest.mark.parametrize("method", ["baseline", "splice", "guided"])
def test_another_script_and_width_give_the_same_trees_in_the_users_characters(loaded, method):
    trees = loaded.parse(OTHER, method=method)
    assert [tree.leaves() for tree in trees] == OTHER
    assert shapes(trees) == shapes(loaded.parse(OWN, method=method))
    assert shapes(trees) != shapes(loaded.parse(OTHER, method=method, as_typed=True))


def test_tag_reads_the_other_script(loaded):
    def marks_and_tags(lines):
        return [[token.rpartition("/")[2] for token in line.split()] for line in lines]

    lines = loaded.tag(OTHER)
    assert marks_and_tags(lines) == marks_and_tags(loaded.tag(OWN)) != marks_and_tags(loaded.tag(OTHER, as_typed=True))
    assert all(word in line for words, line in zip(OTHER, lines) for word in words)


def test_a_plain_grammar_stays_the_stock_parser_and_says_what_it_lacks(loaded, grammar):
    text = "".join(f"{' '.join(words)}\n" for words in OTHER)
    result = cli("parse", grammar, stdin=text)
    stock_trees = stock("BerkeleyParser", "-gr", grammar, stdin=text).splitlines()
    assert fwberkeley.evaluate(stock_trees, result.stdout.splitlines()).exact_match == 100
    assert result.stdout.splitlines() == list(map(one_line, loaded.parse(OTHER, method="baseline", as_typed=True)))
    assert result.stderr.count("another script or punctuation") == 1
    assert not cli("parse", grammar, stdin="\n".join(map(" ".join, [*OWN, OTHER[0]]))).stderr


def test_a_model_of_the_first_release_reads_the_other_script(stored):
    own = ["".join(words) for words in OWN]
    trees = [fwberkeley.parse(stored / "model", text, format="raw") for text in (own, list(map(to_traditional, own)))]
    same = sum(first == second for first, second in zip(*map(shapes, trees), strict=True))
    assert same >= 0.9 * len(own)
