from dataclasses import replace

import numpy as np
import pytest
from helpers import SAMPLE_TREES

import fwberkeley
from fwberkeley.function_phrases.find import orphans
from fwberkeley.input.sentence import Sentence
from fwberkeley.methods.guided import Given, Guide, Weights
from fwberkeley.methods.tuning import WeightGrid, tune
from fwberkeley.models.stored_model import StoredModel
from fwberkeley.models.tasks import guide_of
from fwberkeley.spans.decoding import span_index

SEEN, UNSEEN = SAMPLE_TREES[0:20:2], SAMPLE_TREES[1::4]
USUAL, ALONE = Weights(0.9, 0.9, 0.4), Weights(1, 1, 0.4)


class NoParser:
    """A `GuidableParser` that finds nothing."""

    tags = words = frozenset()

    def parse_advised(self, words, tags, advice):
        return None


@pytest.fixture(scope="module")
def guide(parts):
    return guide_of(parts)


@pytest.fixture(scope="module")
def parts(model):
    return StoredModel.open(model)


@pytest.mark.parametrize("method", ["guided", "splice"])
@pytest.mark.parametrize(("ignore_tags", "least"), [(False, 75), (True, 50)])
def test_it_parses_with_tags_and_without_whatever_the_threads(loaded, method, ignore_tags, least):
    given = [tree.to_nltk() for tree in UNSEEN]
    trees = loaded.parse(given, method=method, ignore_tags=ignore_tags, jobs=3)
    assert trees == loaded.parse(given, method=method, ignore_tags=ignore_tags, jobs=1)
    assert fwberkeley.evaluate(UNSEEN, trees).f1 > least


def test_odd_sentences_keep_their_words(loaded):
    sentences = [["的"], ["_PP_", "-LRB-", "🤣"], ["?"] * 40, ["\u0301"]]
    assert [tree.leaves() for tree in loaded.parse(sentences, method="guided")] == sentences


def test_weights_of_zero_give_the_baseline_whatever_the_span_model_says(loaded, guide):
    baseline = loaded.parse([tree.to_nltk() for tree in SEEN], method="baseline", engine="fast")
    scrambled = [replace(each, brackets=1 - each.brackets) for each in guide.evidence(list(map(Sentence.of, SEEN)))]
    assert baseline == [guide.decode(each, Weights(0, 0, 0.4)).tree.to_nltk() for each in scrambled]
    assert baseline != [guide.decode(each, USUAL).tree.to_nltk() for each in scrambled]


def test_a_span_model_that_is_sure_of_the_gold_trees_gets_them_from_the_chart(guide):
    for gold, evidence in zip(SEEN, guide.evidence(list(map(Sentence.of, SEEN)))):
        brackets = np.zeros_like(evidence.brackets)
        for start, end, label in gold.brackets:
            brackets[span_index(start, end, len(gold)), guide._labels.index(label)] = 1
        parse = guide.decode(replace(evidence, brackets=brackets, function_word_brackets=0 * brackets), USUAL)
        assert (parse.tree, parse.fallback) == (gold, None)


def test_function_words_keep_their_phrases(guide):
    evidence = list(guide.evidence([Sentence(tree.words) for tree in SAMPLE_TREES[1::2]]))
    in_chart, alone = (sum(orphans(guide.decode(each, w).tree) for each in evidence) for w in (USUAL, ALONE))
    assert in_chart <= 1.25 * sum(map(orphans, SAMPLE_TREES[1::2])) < alone


def test_the_chart_can_overrule_the_likeliest_tag(guide):
    evidence = list(guide.evidence([Sentence(tree.words) for tree in UNSEEN]))
    assert any(guide.decode(each, USUAL).tree.tags != each.best_tags for each in evidence)


def test_each_bracket_has_a_probability_and_likelier_ones_are_more_often_right(loaded):
    trees = loaded.parse([tree.words for tree in UNSEEN], method="guided")
    assert all(len(tree.probabilities) == len(list(tree.subtrees(lambda t: t.height() > 2))) - 1 for tree in trees)
    chances = [
        (p, bracket in gold.brackets) for t, gold in zip(trees, UNSEEN) for bracket, p in t.probabilities.items()
    ]
    unsure, sure = np.array_split(np.array(sorted(chances)), 2)
    assert 0 < unsure[0, 0] < sure[-1, 0] < 1
    assert unsure[:, 1].mean() + 0.1 < sure[:, 1].mean()


def test_the_span_model_alone_takes_over_where_the_grammar_finds_nothing(parts, guide):
    without_grammar = Guide(NoParser(), parts.span_model())
    for evidence in guide.evidence(list(map(Sentence.of, UNSEEN))):
        alone = guide.decode(evidence, ALONE)
        assert without_grammar.decode(evidence, ALONE) == alone
        assert without_grammar.decode(evidence, USUAL) == replace(alone, fallback="spans")


def test_given_tags_stay_even_if_the_grammar_cannot_use_them(guide):
    words = ("他", "来", "了")
    for tags, fallback in [(("DEC", "AS", "P"), "spans"), (("PN", "VV", "ZZ"), "untagged")]:
        parse = guide.decode(next(guide.evidence([Sentence(words, tags)])), USUAL)
        assert (parse.tree.tags, parse.fallback) == (tags, fallback)


def test_tuning_reaches_one_but_stays_in_the_chart(guide):
    assert max(WeightGrid().other_spans) == max(WeightGrid().function_words) == 1
    weights, f1 = tune(guide, UNSEEN, Given.TAGS, WeightGrid(function_words=(1.0,)), 2)
    assert weights.heed_grammar
    assert f1 > tune(guide, UNSEEN, Given.TAGS, WeightGrid((0.0,), (0.0,)), 2)[1]
    assert not tune(guide, UNSEEN, Given.TAGS, WeightGrid((1.0,), (1.0,)), 2)[0].heed_grammar
