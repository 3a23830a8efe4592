import random

import pytest
from helpers import read_sentences

from fwberkeley.input.formats import Format, InputOptions, ModelProfile
from fwberkeley.input.inputs import read_input
from fwberkeley.support.errors import FwberkeleyError

MODEL = ModelProfile(frozenset(), ())
WRAPPED = ["学校今天通知，新的游泳池将在下个月正式启", "用，学生可以免费入场。大家都很高", "兴。"]
PROSE = (
    "我们昨天去了学校附近的图书馆。馆里的人不多，我借了两本关于历史和地理的书。这两本书是1998年出版的，纸已经有点黄了。"
    "回家以后，我一口气读完了第一本。第二本比较厚，我打算在周末读。"
)
HEADLINES = [
    "新建的跨江大桥今天上午正式通车，两岸居民出行更加方便",
    "多所高校在暑假期间向公众开放图书馆，读者需要提前预约",
    "今年夏天的降雨比往年多，部分地区的农民开始担心收成",
]
POSTS = [
    "今天终于放假了！准备在家里好好休息一下，哪里也不去",
    "这家店的面真不错。下次还要带朋友来，顺便尝尝别的菜",
    "外面又下雨了。出门的朋友记得带伞，路上注意安全啊",
]


def wrapped(text, width):
    return [text[start : start + width] for start in range(0, len(text), width)]


def texts(lines, **options):
    return [each.text for each in read_input(lines, InputOptions(**options), MODEL)]


def read(lines, **options):
    return [(each.line, "".join(each.words)) for each in read_sentences(lines, InputOptions(**options), MODEL)]


@pytest.mark.parametrize("width", range(12, 40))
@pytest.mark.parametrize("spacing", ["\n", "\n\n"])
def test_plainly_wrapped_text_is_joined_without_an_option(width, spacing):
    assert texts(spacing.join(wrapped(PROSE * 2, width)).split("\n")) == [PROSE * 2]


def test_wrapped_paragraphs_and_headings_of_any_length_stay_apart():
    generator = random.Random(0)
    sentences = [f"{sentence}。" for sentence in PROSE.split("。")[:-1]]
    given = []
    for _ in range(40):
        given += ["图书馆的一天", "　　" + "".join(generator.choices(sentences, k=generator.randint(1, 6)))]
    found = texts([line for text in given for line in wrapped(text, 25)])
    assert "".join(found) == "".join(map(str.strip, given))
    assert all(text.endswith(("。", "一天")) for text in found)


def test_text_that_is_wrapped_at_two_widths_is_joined_at_both_but_not_to_a_long_title():
    title = "学校附近的图书馆在暑假期间向所有公众开放的情况和一些读者的看法"
    assert texts([title, *wrapped(PROSE * 3, 41), "", *wrapped(PROSE * 3, 22)]) == [title, PROSE * 3, "", PROSE * 3]


@pytest.mark.parametrize(("first", "rest"), [("　　", "　　"), ("", "    ")])
def test_indentation_does_not_part_a_sentence(first, rest):
    head, others = PROSE[: 26 - len(first)], wrapped(PROSE[26 - len(first) :], 26 - len(rest))
    assert texts([first + head, *(rest + line for line in others)]) == [PROSE]


def test_a_page_number_is_not_glued_into_the_text():
    lines = wrapped(PROSE * 2, 22)
    assert "7" in texts([*lines[:2], "", "7", "", "\f" + lines[2], *lines[3:]])


@pytest.mark.parametrize(
    "text",
    [
        "刚刚！教育部发布重要通知事关高考\n学生家长注意！下周起调整上学时间\n房价还会涨吗？专家给出了最新回答",
        "味道很好！送餐速度也很快\n包装很严实，没有洒出来。\n太难吃了！以后再也不点了\n分量很足，价格也实惠。",
        "（一）考生须携带身份证，提前入场\n（二）不得携带手机。\n（三）考试结束后，请有序离开考场\n（四）保持安静。",
    ],
)
def test_a_few_separate_lines_of_one_width_are_not_joined(text):
    assert texts(text.split("\n")) == text.split("\n")


def test_wrapped_text_from_ocr_loses_its_spaces_too():
    assert texts([" ".join(line) for line in wrapped(PROSE, 22)]) == [PROSE]


@pytest.mark.parametrize(
    "lines", [HEADLINES, POSTS, POSTS * 10, HEADLINES * 10 + ["好。"], ["大家都很高兴。"] * 30 + WRAPPED]
)
def test_headlines_and_posts_are_not_joined_and_get_no_advice_to(caplog, lines):
    assert texts(lines) == lines
    assert "join" not in caplog.text.lower()


@pytest.mark.parametrize("options", [{"join_lines": False}, {"one_tree_per_line": True}])
def test_joining_can_be_turned_off(options):
    assert texts(wrapped(PROSE, 22), **options) == wrapped(PROSE, 22)


@pytest.mark.parametrize("join_lines", [None, True])
def test_items_with_different_ids_are_never_joined(join_lines):
    lines = wrapped(PROSE, 22)
    assert texts({f"s{number}": line for number, line in enumerate(lines)}, join_lines=join_lines) == lines
    assert texts([f"s{number}\t{line}" for number, line in enumerate(lines)], join_lines=join_lines) == lines
    assert texts([{"text": line} for line in lines], column="text", join_lines=join_lines) == lines


def test_the_lines_within_one_item_are_joined_under_its_id():
    given = {"a": "\n".join(wrapped(PROSE, 22)), "b": "他来了。"}
    assert [(each.place.id, each.text) for each in read_input(given, InputOptions(), MODEL)] == [
        ("a", PROSE),
        ("b", "他来了。"),
    ]


def test_joined_lines_give_whole_sentences_with_the_lines_that_they_start_on(caplog):
    assert read(["标题", "", *WRAPPED, "　　另起一段", "接着写"], join_lines=True) == [
        (1, "标题"),
        (2, ""),
        (3, "学校今天通知，新的游泳池将在下个月正式启用，学生可以免费入场。"),
        (4, "大家都很高兴。"),
        (6, "另起一段接着写"),
    ]
    assert not caplog.text


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["他去了New", "York和东", "京，用Windows", "10。"], "他去了New York和东京，用Windows 10。"),
        (["他毕业于19", "98年。"], "他毕业于1998年。"),
        (["最近点约9.", "25公里。"], "最近点约9.25公里。"),
        (["最近点约9", ".25公里，多了5", "%。"], "最近点约9.25公里，多了5%。"),
        (["他毕业于19  ", "98年。  "], "他毕业于1998年。"),
        (["他借了历史和", "\f地理的书。"], "他借了历史和地理的书。"),
    ],
)
def test_a_line_break_is_a_space_only_between_latin_words(lines, text):
    assert texts(lines, join_lines=True) == [text]


def test_a_latin_word_that_was_cut_at_the_margin_is_whole_again():
    text = PROSE.replace("1998年", "Google")
    assert texts(wrapped(text, 22)) == [text]


def test_headings_and_indented_lines_stand_apart():
    lines = ["第一章 开始", *WRAPPED, "　　他说：", "　　“明天再去”", "二、经过", *WRAPPED]
    entries = read_input(lines, InputOptions(join_lines=True), MODEL)
    assert [len(entry.position.passage.lines) for entry in entries] == [1, 3, 1, 1, 1, 3]


def test_text_with_no_blank_line_is_still_passed_on_in_parts():
    parts = texts(WRAPPED * 2000, join_lines=True)
    assert "".join(parts) == "".join(WRAPPED) * 2000
    assert len(parts) > 5 and all(part.endswith("高兴。") for part in parts)


@pytest.mark.parametrize("options", [{"format": Format.WORDS}, {"one_tree_per_line": True}])
def test_options_that_contradict_join_lines_are_refused(options):
    with pytest.raises(FwberkeleyError, match="--join-lines"):
        InputOptions(join_lines=True, **options)
