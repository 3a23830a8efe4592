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
from fwberkeley.scoring.brackets import bracket_f1
from fwberkeley.spans.decoding import span_index
from fwberkeley.workers.threads import CoreShare

SEEN, UNSEEN = SAMPLE_TREES[0:20:2], SAMPLE_TREES[1::4]
USUAL, ALONE = Weights(0.9, 0.9, 0.4), Weights(1, 1, 0.4)


class NoParser:
    """A `GuidableParser` that finds nothing."""

    tags = words = frozenset()

    def parse_guided(self, words, tags, scores):
        return []


@pytest.fixture(scope="module")
def guide(parts):
    return guide_of(parts)


@pytest.fixture(scope="module")
def parts(model):
    return StoredModel.open(model)


@pytest.mark.parametrize("method", ["guided", "splice"])
@pytest.mark.parametrize(("ignore_tags", "least"), [(False, 75), (True, 50)])
def test_guided_and_splice_parse_well_with_and_without_tags_on_any_number_of_jobs(loaded, method, ignore_tags, least):
    given = [tree.to_nltk() for tree in UNSEEN]
    trees = loaded.parse(given, method=method, ignore_tags=ignore_tags, jobs=3)
    assert trees == loaded.parse(given, method=method, ignore_tags=ignore_tags, jobs=1)
    assert fwberkeley.evaluate(UNSEEN, trees).f1 > least


def test_guided_keeps_the_words_of_odd_sentences(loaded):
    sentences = [["的"], ["_PP_", "-LRB-", "🤣"], ["?"] * 40, ["\u0301"]]
    assert [tree.leaves() for tree in loaded.parse(sentences, method="guided")] == sentences


def test_weights_of_zero_give_the_baseline_whatever_the_span_model_says(loaded, guide):
    baseline = loaded.parse([tree.to_nltk() for tree in SEEN], method="baseline", engine="fast")
    scrambled = [replace(each, brackets=1 - each.brackets) for each in guide.marginals(list(map(Sentence.of, SEEN)))]
    assert baseline == [guide.decode(each, Weights(0, 0, 0.4)).tree.to_nltk() for each in scrambled]
    assert baseline != [guide.decode(each, USUAL).tree.to_nltk() for each in scrambled]


def test_guided_returns_the_gold_tree_when_the_span_model_is_sure_of_it(guide):
    for gold, marginals in zip(SEEN, guide.marginals(list(map(Sentence.of, SEEN)))):
        brackets = np.zeros_like(marginals.brackets)
        for start, end, label in gold.brackets:
            brackets[span_index(start, end, len(gold)), guide._labels.index(label)] = 1
        parse = guide.decode(replace(marginals, brackets=brackets, function_word_brackets=0 * brackets), USUAL)
        assert (parse.tree, parse.fallback) == (gold, None)


def test_guided_leaves_fewer_function_words_without_a_phrase_than_the_span_model_alone(guide):
    marginals = list(guide.marginals([Sentence(tree.words) for tree in SAMPLE_TREES[1::2]]))
    in_chart, alone = (sum(orphans(guide.decode(each, w).tree) for each in marginals) for w in (USUAL, ALONE))
    assert in_chart <= 1.25 * sum(map(orphans, SAMPLE_TREES[1::2])) < alone


def test_the_chart_can_overrule_the_likeliest_tag(guide):
    marginals = list(guide.marginals([Sentence(tree.words) for tree in UNSEEN]))
    assert any(guide.decode(each, USUAL).tree.tags != each.best_tags for each in marginals)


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
    for marginals in guide.marginals(list(map(Sentence.of, UNSEEN))):
        alone = guide.decode(marginals, ALONE)
        assert without_grammar.decode(marginals, ALONE) == alone
        assert without_grammar.decode(marginals, USUAL) == replace(alone, fallback="spans")


def test_guided_keeps_given_tags_even_if_the_grammar_cannot_use_them(guide):
    words = ("他", "来", "了")
    for tags, fallback in [(("DEC", "AS", "P"), "spans"), (("PN", "VV", "ZZ"), "untagged")]:
        parse = guide.decode(next(guide.marginals([Sentence(words, tags)])), USUAL)
        assert (parse.tree.tags, parse.fallback) == (tags, fallback)


def test_tuning_may_choose_a_weight_of_one_but_never_drops_the_grammar(guide):
    assert max(WeightGrid().other_spans) == max(WeightGrid().function_words) == 1
    weights, f1 = tune(guide, UNSEEN, Given.TAGS, WeightGrid(function_words=(1.0,)), CoreShare(2))
    assert weights.use_grammar
    assert f1 > tune(guide, UNSEEN, Given.TAGS, WeightGrid((0.0,), (0.0,)), CoreShare(2))[1]
    assert not tune(guide, UNSEEN, Given.TAGS, WeightGrid((1.0,), (1.0,)), CoreShare(2))[0].use_grammar


@pytest.mark.parametrize("given", list(Given))
def test_tuning_by_bisection_finds_what_decoding_with_every_weight_does(guide, given):
    dev, grid = UNSEEN[:25], WeightGrid(function_words=(0.4,), threshold=(0.45,))
    marginals = list(guide.marginals([Sentence(tree.words, tree.tags if given == "tags" else None) for tree in dev]))
    every = [Weights(0.4, weight, 0.45) for weight in grid.other_spans]
    naive = {each: bracket_f1(dev, [guide.decode(one, each).tree for one in marginals]) for each in every}
    weights, f1 = tune(guide, dev, given, grid, CoreShare(1))
    assert f1 == naive[weights] == max(naive.values()) > min(naive.values())


def test_a_guided_list_starts_with_the_guided_tree_and_has_none_twice(loaded):
    sentences = [tree.words for tree in UNSEEN]
    lists = loaded.parse(sentences, method="guided", kbest=20, scores="model-score")
    for best, plain in zip(lists, loaded.parse(sentences, method="guided"), strict=True):
        assert (best, best.probabilities) == (plain, plain.probabilities)
        assert len({str(each) for each in (best, *best.alternatives)}) == 1 + len(best.alternatives)
        scores = [each.scores["model-score"] for each in best.alternatives]
        assert scores == sorted(scores, reverse=True)
    assert max(len(best.alternatives) for best in lists) == 19
    with pytest.raises(fwberkeley.FwberkeleyError, match="takes only --kbest and --score model-score"):
        loaded.parse(sentences, method="guided", kbest=2, scores="confidence")
