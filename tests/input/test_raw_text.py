import random
from itertools import starmap
from unittest.mock import ANY

import pytest
from helpers import read_sentences, segmented

from fwberkeley.input.formats import Format, InputOptions, ModelProfile
from fwberkeley.input.inputs import read_input
from fwberkeley.input.origin import InputLine
from fwberkeley.input.raw_text import paragraphs, without_long_texts
from fwberkeley.segmenting.splitting import split_sentences, units_of
from fwberkeley.support.errors import FwberkeleyError

MODEL = ModelProfile(frozenset(), ())
WRAPPED = ["学校今天通知，新的游泳池将在下个月正式启", "用，学生可以免费入场。大家都很高", "兴。"]


def numbered(lines):
    return starmap(InputLine.of, enumerate(lines))


def read(lines, **options):
    sentences = read_sentences(lines, InputOptions(**options), MODEL)
    return [(sentence.line, "".join(sentence.words)) for sentence in sentences]


def test_joined_lines_give_whole_sentences_with_the_lines_that_they_start_on(caplog):
    assert read(["标题", "", *WRAPPED, "　　另起一段", "接着写"], join_lines=True) == [
        (1, "标题"),
        (2, ""),
        (3, "学校今天通知，新的游泳池将在下个月正式启用，学生可以免费入场。"),
        (4, "大家都很高兴。"),
        (6, "另起一段接着写"),
    ]
    assert not caplog.text


def test_a_break_between_latin_words_is_a_space():
    (paragraph,) = paragraphs(numbered(["他去了New", "York和东", "京，用Windows", "10。"]))
    assert paragraph.text == "他去了New York和东京，用Windows 10。"


def test_headings_and_indented_lines_stand_apart():
    lines = ["第一章 开始", *WRAPPED, "　　他说：", "　　“明天再去”", "二、经过", *WRAPPED]
    assert [len(paragraph.lines) for paragraph in paragraphs(numbered(lines))] == [1, 3, 1, 1, 1, 3]


def test_text_with_no_blank_line_is_still_passed_on_in_parts():
    parts = [paragraph.text for paragraph in paragraphs(numbered(WRAPPED * 2000))]
    assert "".join(parts) == "".join(WRAPPED) * 2000
    assert len(parts) > 5 and all(part.endswith("高兴。") for part in parts)


@pytest.mark.parametrize(
    ("lines", "notes"),
    [
        (WRAPPED * 2, 1),
        (["大家都很高兴。"] * 30 + WRAPPED, 0),
        (["新的游泳池将在下个月正式启用", "学校今天通知，新的游泳池将在下个月正式启用，学生可以免费入场。"], 0),
        (["新的游泳池将在下个月正式启用", "图书馆从下周起延长开放时间"], 0),
        (["学校今天通知，游泳池将在下个月启用。", "大家都很高兴。"], 0),
    ],
)
def test_wrapped_text_gets_one_note_and_headings_get_none(caplog, lines, notes):
    read(lines)
    assert caplog.text.count("--join-lines") == notes


def test_only_raw_text_is_joined_and_ids_keep_their_lines_apart():
    with pytest.raises(FwberkeleyError, match="--join-lines is for unsegmented text"):
        read(WRAPPED, join_lines=True, format=Format.WORDS)
    assert read(["a1\t他来了", "a2\t她走了"], join_lines=True) == [(1, "他来了"), (2, "她走了")]


@pytest.mark.parametrize("join_lines", [False, True])
def test_cutting_a_long_text_into_sentences_first_changes_no_word_or_offset(join_lines):
    def split(text):
        return ((units[0].start, units[-1].end) for units in split_sentences(text))

    def shown(sentences):
        return [(each.line, each.words, each.origin and each.origin.excerpts()) for each in sentences]

    generator = random.Random(0)
    for _ in range(200):
        text = "".join(generator.choices([*"他的好。。，“” \u200b\u200caB1𠮷😀\n", "\r\n"], k=40))
        entries = list(read_input([text], InputOptions(Format.RAW, join_lines=join_lines), MODEL))
        pieces = without_long_texts(entries, split, 0)
        assert shown(segmented(pieces, lambda text: [[unit.text for unit in units_of(text)]])) == [
            (line, words, excerpts if words else ANY) for line, words, excerpts in shown(segmented(entries))
        ]
