"""Sentences past the length limit. In each case, | stands where the sentence should be cut."""

import random

import pytest
from helpers import random_tree

import fwberkeley
from fwberkeley.constraints.constraint import Constraint
from fwberkeley.function_phrases.find import Kind, Phrase
from fwberkeley.input.sentence import Sentence
from fwberkeley.methods.clauses import ClauseJoiner
from fwberkeley.methods.result import Parse
from fwberkeley.models.request import Request
from fwberkeley.models.stored_model import READY_FOLDER, StoredModel
from fwberkeley.models.tasks import ParseTask
from fwberkeley.treebank.brackets import parse_tree
from fwberkeley.treebank.tree import Bracket, SpanTree, escape_word

LONG = "他在学校看书，" * 80 + "我在家吃饭。"


class Recorder:
    """A method that keeps the sentences that it is given."""

    def __init__(self, parse=Parse.flat):
        self.parts, self._parse = [], parse

    def parse_batch(self, sentences):
        self.parts += sentences
        return map(self._parse, sentences)


@pytest.fixture(scope="module")
def zh():
    return fwberkeley.load("zh")


@pytest.mark.parametrize(
    "expected",
    [
        "甲乙；|丙丁，戊己庚。",
        "甲乙，|丙丁、戊己庚。",
        "甲乙、|丙丁戊己庚辛。",
        "甲。|乙丙；丁戊己庚。",
        "甲乙，丙丁，|戊己，庚辛。",
        "甲乙丙丁戊|己庚辛壬癸",
        "甲，|乙(丙；丁)戊。",
        "甲、|乙“丙，丁”戊。",
        '甲、|乙"丙，丁"戊。',
        "甲，|《乙？》丙丁戊。",
        "甲乙（丙，丁）|戊己庚",
        "“甲乙丙，|丁戊己。”|庚辛壬癸。",
        "甲（乙丙，|丁戊己庚。",
    ],
)
def test_a_long_sentence_is_cut_at_its_strongest_marks_outside_brackets(expected):
    method, words = Recorder(), tuple(map(escape_word, expected.replace("|", "")))
    list(ClauseJoiner(method, 8).parse_batch([Sentence(words)]))
    assert "|".join("".join(part.words) for part in method.parts) == escape_word(expected)


def test_a_marked_phrase_is_not_cut_and_moves_with_its_part():
    method, marked = Recorder(), Constraint.of_phrase(Phrase(3, 8, Kind.PP))
    sentence = Sentence(tuple("甲乙、在丙，丁中戊。"), constraints=(marked,))
    list(ClauseJoiner(method, 8).parse_batch([sentence]))
    assert [part.constraints for part in method.parts] == [(), (marked.shifted(-3),)]


def test_joining_keeps_the_words_and_gives_a_well_formed_tree_with_a_score_for_each_bracket():
    generator = random.Random(1)

    def parse(sentence):
        tree = random_tree(generator, len(sentence.words))
        scores = (0.5,) * len(tree.brackets)
        found = Parse((SpanTree(sentence.words, tree.tags, tree.brackets),), None, (), scores, scores)
        return found if generator.random() < 0.8 else Parse.flat(sentence)

    for _ in range(500):
        limit, method = generator.randint(1, 9), Recorder(parse)
        words = tuple(generator.choices('甲乙丙丁，；、。“”"', k=generator.randint(limit + 1, 30)))
        (joined,) = ClauseJoiner(method, limit).parse_batch([Sentence(words)])
        assert joined.tree.words == words and parse_tree(str(joined.tree)) == joined.tree
        assert all(0 < len(part.words) <= limit for part in method.parts)
        assert len(joined.probabilities) == len(joined.confidences) in (0, len(joined.tree.brackets))


def test_the_parts_top_nodes_become_one_and_other_brackets_keep_their_scores():
    def parse(sentence):
        top = "NP" if sentence.words[0] == "戊" else "IP"
        tree = SpanTree(sentence.words, ("NN", "VV", "PU"), (Bracket(0, 3, top), Bracket(1, 3, "VP")))
        return Parse((tree,), probabilities=(0.75, 0.25), confidences=(0.0, 0.125))

    (joined,) = ClauseJoiner(Recorder(parse), 3).parse_batch([Sentence(tuple("甲乙，丙丁，戊己。"))])
    assert joined.tree.brackets == ((0, 9, "IP"), (1, 2, "VP"), (4, 5, "VP"), (6, 8, "NP"), (7, 8, "VP"))
    assert joined.probabilities == (0.5, 0.25, 0.25, 0.75, 0.25)
    assert joined.confidences == (0, 0.125, 0.125, 0, 0.125)


@pytest.mark.parametrize("options", [{}, {"method": "baseline", "engine": "fast"}, {"method": "splice"}])
def test_a_long_raw_sentence_gets_one_tree_with_the_phrases_of_its_clauses(zh, options):
    first, tree, last = fwberkeley.parse(zh, ["他来了。", LONG, "我走了。"], **options)
    assert (first.fallback, tree.fallback, last.fallback) == (None, "clauses", None)
    assert "".join(tree.leaves()) == LONG and last.leaves()[0] == "我"
    assert [phrase.start for phrase in tree.phrases] == list(range(1, len(LONG), 7))
    assert {LONG[phrase.start : phrase.end] for phrase in tree.phrases} == {"在学校", "在家"}
    assert options.get("method") == "splice" or all(phrase.confidence > 0.5 for phrase in tree.phrases)


def test_a_long_sentence_of_tagged_words_keeps_its_tags_and_tag_marks_its_phrases(zh):
    tagged = [("他", "PN"), ("在", "P"), ("学校", "NN"), ("看", "VV"), ("书", "NN"), ("，", "PU")] * 60
    (tree,) = fwberkeley.parse(zh, [tagged])
    assert (tree.pos(), len(tree.phrases)) == (tagged, 60)
    (marked,) = fwberkeley.tag(zh, [tagged])
    assert marked.count("<PP> 在/P 学校/NN </PP>") == 60


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("zh", {"method": "baseline"}),
        ("zh", {"kbest": 2}),
        (READY_FOLDER / "baseline.gr", {"engine": "fast"}),
    ],
)
def test_the_stock_parsers_tree_of_a_long_sentence_stays_flat(zh, model, options):
    (tree,) = fwberkeley.parse(zh if model == "zh" else model, ["他 来 ， 我 走 。"], max_words=3, **options)
    assert (tree.fallback, tree[0].label()) == ("too-long", "FRAG")


def test_experiments_give_every_system_the_same_limit():
    model = StoredModel.from_steps([READY_FOLDER], "span")
    assert not ParseTask(model, Request(method="guided")).joins_clauses
