"""Each step keeps the person's fixes, the words' places and a well-formed tree."""

import random
from dataclasses import replace

import pytest
from helpers import SAMPLE_TREES, random_tree, write

from fwberkeley import FwberkeleyError
from fwberkeley.input.formats import InputOptions
from fwberkeley.models.stored_model import StoredModel
from fwberkeley.review import edits
from fwberkeley.review.annotation import Annotation
from fwberkeley.review.reparsing import Reparser
from fwberkeley.review.sources import open_sources
from fwberkeley.review.views import indented, sentence_view
from fwberkeley.treebank.brackets import parse_tree
from fwberkeley.treebank.normalise import base_label
from fwberkeley.treebank.tree import Bracket

LABELS = ["NP", "NP-SBJ", "VP", "IP", "PP", "DNP", "NEW"]
TAGS = ["NN", "VV", "DEG", "P", "NN-X", "ZZ"]
GOLD = "( (IP (NP-SBJ (NP (NP (PN 他)))) (VP (VV 看) (NP-OBJ (NP (NN 学校)) (NP (NN 书)))) (PU 。)))"


@pytest.fixture(scope="module")
def parser():
    return Reparser(StoredModel.open("zh"), None, as_typed=False)


def read(parser, path, text, **options):
    arguments = InputOptions(**options), parser.profile, parser.model.split_sentences
    (source,) = open_sources([write(path / "input.txt", text)], *arguments, keeps_trees=False)
    return [replace(each, raw=None) for each in parser.refreshed(list(source.sentences))]


def random_edit(generator, sentence):
    start, end = sorted(generator.sample(range(len(sentence.words) + 1), 2))
    bracket, label = generator.choice(sentence.brackets or [Bracket(0, 1, "NP")]), generator.choice(LABELS)
    return generator.choice(
        [
            *[lambda: edits.require(sentence, start, end, label)] * 3,
            lambda: edits.relabel(sentence, *bracket, label),
            lambda: edits.forbid(sentence, *bracket),
            lambda: edits.lock(sentence, *bracket),
            lambda: edits.tag(sentence, start, generator.choice(TAGS)),
            lambda: edits.split_word(sentence, start, 1),
            lambda: edits.join_words(sentence, start, start + 2),
            lambda: edits.join_sentences(*edits.split_sentence(sentence, start)),
            lambda: edits.switch_parser(sentence),
        ]
    )()


@pytest.mark.parametrize("uses_plain_grammar", [False, True])
def test_fixes_hold_after_any_steps(parser, grammar, tmp_path, uses_plain_grammar):
    parser = Reparser(StoredModel.open(grammar), None, as_typed=False) if uses_plain_grammar else parser
    generator, taken = random.Random(1), 0
    for sentence in read(parser, tmp_path, "".join(f"{' '.join(tree.words)}\n" for tree in SAMPLE_TREES[::6])):
        characters = edits.Word.joined(sentence.words)
        for _ in range(14):
            try:
                edited = random_edit(generator, sentence)
            except FwberkeleyError:
                continue
            before, sentence, taken = sentence, parser.after_step(edited), taken + 1
            assert parse_tree(str(sentence.tree)) == sentence.tree == parse_tree(indented(sentence.tree))
            assert sentence.locked == edited.locked <= set(sentence.brackets)
            assert [each for each in sentence.brackets if each in edited.locked] == [
                each for each in edited.brackets if each in edited.locked
            ]
            shown = {
                Bracket(start, end, each) for start, end, label in sentence.brackets for each in (base_label(label), "")
            }
            assert not shown & sentence.forbidden
            assert all(sentence.tags[place] == edited.tags[place] for place in edited.locked_tags)
            assert sentence.tree == edited.tree or not sentence.is_by_hand
            assert edits.Word.joined(sentence.words) == characters
            assert Annotation.from_json(sentence.to_json()) == sentence
            assert len(sentence_view(sentence, before)["brackets"]) == len(sentence.brackets)
    assert taken > 300


def test_any_tree_can_be_reached_by_hand_and_as_text(parser, tmp_path):
    generator = random.Random(2)
    for sentence in read(parser, tmp_path, "他 在 学校 看 我 的 书 。\n" * 10):
        wanted = replace(random_tree(generator, 8), words=sentence.tree.words)
        assert parser.after_step(edits.retype(sentence, str(wanted))).tree == wanted
        sentence = edits.switch_parser(sentence)
        steps = [(edits.forbid, each) for each in sentence.brackets] + [
            (edits.require, each) for each in wanted.brackets[::-1]
        ]
        for edit, arguments in [*steps, *((edits.tag, each) for each in enumerate(wanted.tags))]:
            sentence = parser.after_step(edit(sentence, *arguments))
        assert sentence.tree == wanted


def test_what_was_changed_as_text_stays_when_the_parser_is_switched_on(parser, tmp_path):
    (sentence,) = read(parser, tmp_path, "他 在 学校 看 书 。")
    typed = edits.retype(sentence, "(IP (NP (NR 他)) (VP (VV 在) (NN 学校) (VV 看书)) (PU 。))")
    tree = parser.after_step(edits.switch_parser(typed)).tree
    assert (tree.tags[:2], tree.words[3]) == (("NR", "VV"), "看书") and (1, 3, "PP") not in tree.brackets


def test_a_label_that_the_model_lacks_only_renames_its_bracket(parser, tmp_path):
    (sentence,) = read(parser, tmp_path, "他 在 学校 看 我 写 的 书 。")
    for bracket in sentence.brackets:
        renamed = edits.relabel(sentence, *bracket, "ODD")
        assert parser.after_step(renamed).tree == renamed.tree


def test_a_given_tree_is_shown_as_it_is_and_keeps_its_function_tags_through_a_step(parser, tmp_path):
    (sentence,) = read(parser, tmp_path, GOLD)
    assert sentence.tree == parse_tree(GOLD) and sentence.probabilities[0, 1, "NP-SBJ"] > 0.8 > sentence.confidence
    brackets = parser.after_step(edits.forbid(sentence, 2, 3, "NP")).brackets
    assert brackets[:4] == sentence.brackets[:4]
    assert {"NP-SBJ", "NP-OBJ"} < {each.label for each in brackets} and (2, 3, "NP") not in brackets


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a1\t他来了。  我们在 New York\u200b见(他)。\n", {}),
        ("他/PN 来/VV 图书馆/NN 看/VV\n", {}),
        ("这一句话很长很长，被排版的人折\n成了两行。\n", {"join_lines": True}),
        ("他 在 图 书 馆 看 书 。\n", {"format": "characters"}),
    ],
)
def test_each_character_keeps_its_place_in_the_input(parser, tmp_path, text, options):
    lines, sentences = text.split("\n"), read(parser, tmp_path, text, **options)
    for sentence in sentences:
        joined = edits.join_words(sentence, 0, len(sentence.words))
        for word in (*sentence.words, *edits.split_word(joined, 0, 2).words):
            assert [lines[line - 1][offset] for line, offset in word.places] == list(word.text)
    assert sum(len(word.text) for sentence in sentences for word in sentence.words) > 5


@pytest.mark.parametrize(
    ("edit", "arguments", "message"),
    [
        (edits.require, (1, 3, "VP"), "VP 看学校 would cross the locked NP-OBJ 学校书"),
        (edits.join_words, (1, 3), "cross the locked NP-OBJ"),
        (edits.split_sentence, (3,), "cut the locked NP-OBJ"),
        (edits.require, (0, 1, "N P"), "no space"),
        (edits.tag, (0, "-NONE-"), "a meaning of its own"),
        (edits.require, (0, 9, "NP"), "no such words"),
        (edits.retype, (GOLD[:-1],), "lacks a"),
        (edits.retype, (GOLD.replace("学校", "学院"),), "has the word 学院 where the sentence goes on with 学校书。"),
        (edits.retype, (GOLD.replace("(PU 。)", ""),), "lacks the words from 。 on"),
    ],
)
def test_a_step_that_cannot_be_taken_says_why(parser, tmp_path, edit, arguments, message):
    (sentence,) = read(parser, tmp_path, GOLD)
    with pytest.raises(FwberkeleyError, match=message):
        edit(edits.lock(sentence, 2, 4, "NP-OBJ"), *arguments)
