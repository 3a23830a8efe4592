import json
import random
from dataclasses import replace

import pytest
from helpers import cli, random_tree, refusal, write_trees

import fwberkeley
from fwberkeley.scoring.counts import Counts
from fwberkeley.support.errors import FwberkeleyError

GOLD = [
    "(ROOT (IP (NP (PN 他)) (VP (PP (P 在) (NP (NN 图书馆))) (VP (VV 看书))) (PU 。)))",
    "(ROOT (IP (NP (NR New_York)) (VP (VA 大)) (PU 。)))",
]
RECUT = [
    "(ROOT (IP (NP (PN 他)) (VP (PP (P 在) (NP (NN 图书) (NN 馆))) (VP (VV 看) (NP (NN 书)))) (PU 。)))",
    "(ROOT (IP (NP (NR New) (NR York)) (VP (VA 大)) (PU 。)))",
]


def counts(scores):
    return sum(scores.by_sentence, Counts())


@pytest.mark.parametrize("punctuation", ["ignore", "count"])
def test_character_scores_equal_the_usual_ones_when_the_words_are_the_same(punctuation):
    generator = random.Random(3)
    gold = [random_tree(generator, generator.randint(1, 9)) for _ in range(60)]
    predicted = [replace(random_tree(generator, len(tree)), words=tree.words) for tree in gold]
    predicted[::3] = gold[::3]
    predicted[4] = "(())"
    usual = fwberkeley.evaluate(gold, predicted, punctuation=punctuation)
    assert fwberkeley.evaluate(gold, predicted, punctuation=punctuation, characters=True) == usual


def test_words_and_brackets_are_scored_by_their_characters(tmp_path):
    scores = fwberkeley.evaluate(GOLD, RECUT, characters=True)
    assert (scores.words, counts(scores), scores.phrases) == (Counts(5, 8, 11), Counts(9, 9, 10), Counts(1, 1, 1))
    files = write_trees(tmp_path / "g.mrg", GOLD), write_trees(tmp_path / "p.mrg", RECUT)
    saved = json.loads(cli("evaluate", *files, "--characters", "--json").stdout)
    assert (saved["f1"], saved["words"]["f1"]) == (scores.f1, scores.words.f1)
    assert "give --characters" in refusal(cli("evaluate", *files))


def test_character_scoring_accepts_other_sentence_breaks():
    joined = f"(ROOT (IP {GOLD[0][6:-1]} {GOLD[1][6:-1]}))"
    assert counts(fwberkeley.evaluate(GOLD, [joined], characters=True)) == Counts(9, 9, 10)
    assert counts(fwberkeley.evaluate([joined], GOLD, characters=True)) == Counts(9, 10, 9)
    assert fwberkeley.evaluate(GOLD, [joined], RECUT, characters=True).difference.f1 == 0


def test_character_scoring_realigns_after_a_failed_parse_or_a_blank_line():
    joined = f"(ROOT (IP {GOLD[0][6:-1]} {GOLD[1][6:-1]}))"
    assert counts(fwberkeley.evaluate([joined], ["(())", GOLD[1]], characters=True)) == Counts(3, 10, 3)
    assert counts(fwberkeley.evaluate([GOLD[0], *GOLD], ["(())", GOLD[1]], characters=True)) == Counts(3, 15, 3)
    assert fwberkeley.evaluate(GOLD, [GOLD[0], fwberkeley.ParsedTree("ROOT", []), GOLD[1]], characters=True).f1 == 100


@pytest.mark.parametrize(("predicted", "number"), [(RECUT[1:], 1), (RECUT[:1], 2), (RECUT * 2, 3)])
def test_character_scoring_names_the_first_sentence_whose_text_differs(predicted, number):
    with pytest.raises(FwberkeleyError, match=f"characters differ at sentence {number}"):
        fwberkeley.evaluate(GOLD, predicted, characters=True)
