from dataclasses import replace

import pytest
from helpers import SAMPLE_TREES

import fwberkeley
from fwberkeley.grammar.options import Engine
from fwberkeley.grammar.parser import Candidate
from fwberkeley.methods.guided import Given, Guide, Guided, Weights
from fwberkeley.methods.tuning import Search, tune
from fwberkeley.models.parsing import guide_of
from fwberkeley.models.parts import Parts
from fwberkeley.text.sentence import Sentence
from fwberkeley.treebank.tree import flat_tree

SEEN, UNSEEN = SAMPLE_TREES[0:20:2], SAMPLE_TREES[1::4]


class FlatParser:
    """A `ChartParser` that is always wrong."""

    tags = words = frozenset()

    def parse(self, words, tags=None):
        tree = flat_tree(words, tags)
        return [Candidate(replace(tree, brackets=(tree.brackets[0]._replace(label="NP"),)), (0.0,))]


@pytest.fixture(scope="module")
def parts(model):
    return Parts.open(model)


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


def test_a_weight_of_zero_silences_the_span_model(parts):
    guide = guide_of(parts, Engine.BERKELEY)
    for tree in SEEN:
        evidence = guide.evidence(Sentence.of(tree))
        scrambled = replace(evidence, from_spans=1 - evidence.from_spans)
        assert guide.decode(evidence, Weights(0, 0, 0.4)) == guide.decode(scrambled, Weights(0, 0, 0.4))
        assert guide.decode(evidence, Weights(1, 1, 0.4)) != guide.decode(scrambled, Weights(1, 1, 0.4))


def test_weights_of_one_give_the_span_model_alone(parts):
    guide, alone = guide_of(parts, Engine.BERKELEY), Weights(1, 1, 0.4)
    deaf = FlatParser()
    deaf.parse = None
    without_grammar = Guided(Guide(deaf, parts.span_model()), {Given.TAGS: alone})
    for sentence in map(Sentence.of, UNSEEN):
        assert without_grammar.parse(sentence).tree == guide.decode(guide.evidence(sentence), alone)


def test_tuning_can_give_the_span_model_all_the_say(parts):
    guide = Guide(FlatParser(), parts.span_model())
    search = Search(threshold=(0.5,))
    assert max(search.other_spans) == max(search.function_words) == 1
    weights, f1 = tune(guide, UNSEEN, Given.TAGS, search, 1)
    assert weights.other_spans >= 0.9
    assert f1 > tune(guide, UNSEEN, Given.TAGS, replace(search, other_spans=(0.5,)), 1)[1]
