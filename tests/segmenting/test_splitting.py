"""Where sentences end, and what is never cut. In each case, | stands where a sentence should end."""

import random
from itertools import islice

import pytest

from fwberkeley.segmenting.splitting import split_sentences, units_of
from fwberkeley.support.limits import MAX_RAW_SENTENCE_UNITS


def cut(text, enders=()):
    return "|".join(text[units[0].start : units[-1].end] for units in split_sentences(text, enders))


@pytest.mark.parametrize(
    "expected",
    [
        "下雨了。|你带伞了吗？|没有！",
        "真的吗？！|不会吧!!|是啊。。|好",
        # titles, asides and quoted phrases
        "她在读《谁动了钥匙？》这本书。",
        "《加油！少年》很好看。|我也看了。",
        "这家店（还开着吗？）就在路口。",
        "（以下从略。）|故事到此结束。",
        "他丢下一句「别等我！」就上了车。",
        "“为什么？”是他的口头禅。",
        "他说“好！”，然后走了。",
        "他笑了(真的。|然后走了。",
        # speech
        "她问：“你去吗？|我想去。”|我点点头。",
        "“走吧。”他轻轻地说。|我们就走了。",
        "他说“我到了。”|她没听见。",
        "他说：「她说『快来！』」|我就去了。",
        "“我……”|“别说了。”",
        "他说：'好了。'|大家散了。",
        '"你好。"|"再见。"',
        '这是15"的电脑。|他说："行。"|她说："不行。"|散会。',
        '终于结束了。"',
        # dots
        "我想……还是算了。",
        "有猫、狗……等动物。",
        "我想...还是算了。",
        "这件事。。。我还没想好。",
        "好的。。。。。。我知道了．．．真的｡｡｡算了。",
        "“我。。。”|“别说了。”",
        "他来了.|NBA开赛了.",
        "他学Visual Basic .NET和C#。",
        "他会用Rust.|她会用Go.",
        "一共是35.|他付了钱.",
        "他来了.|她走了.",
        "马克.吐温写了这本书。",
        "马克．吐温是谁？",
        "1.先洗手。|2. 再吃饭。",
        "Dr. Wang和George W. Bush在U.K.见面。",
        "It rains.|We stay.",
        "如Fig. 3所示，Smith et al. (2020)认为E. coli无害。",
        "J. K. 罗琳有Ph.D学位，代码是600832.SS。",
        "A. 北京 B. 上海",
        "1.1. 研究背景",
        "步骤如下，1.打开，2.关闭。",
        "他用Yahoo!搜索。",
        "你好﹗|你是誰﹖|他說：〝好。〞|走吧‼️|好。",
        # what follows the end mark
        "这是结论。[1]|还有一点。（见图2）|（一）总则",
        "他说：“我们会调查。”|记者再问也无人回答。",
        '"Go!" she said.',
        # links and emoji
        "见https://example.org/a?b=1!c。|谢谢。",
        "太好了！😀👍|明天见。",
        "他在〔天津〕上学。",
        "请在ｗｗｗ．ｅｘａｍｐｌｅ．ｏｒｇ上报名。",
        # posts
        "终于放假了！[哈哈][doge]|明天见。",
        "说得对//@山里的风:早点休息",
        "好！|//@山里的风:对。|@小明 你呢？",
        "#你好吗？#我很好。|3#楼着火。|5#楼没事。",
        "太好了！O(∩_∩)O~|明天见。",
        "好可爱(｡･ω･｡)我要买^.^真的。",
        "好可爱( 。・∀・)ノ我要买。",
        "孩子特别喜欢\\(^o^)/！",
        "展览今天开幕。\ue40c|观众可以免费参观。",
    ],
)
def test_sentences_end_where_a_reader_would_end_them(expected):
    assert cut(expected.replace(".|W", ". W").replace("|", "")) == expected


def test_a_treebanks_clause_marks_end_sentences_in_either_width():
    assert cut("下雨了，我们回家,好吗（对，现在）？", {","}) == "下雨了，|我们回家,|好吗（对，现在）？"


@pytest.mark.parametrize(
    "unit",
    [
        "https://www.example.org/a/b?id=7&x=y#top",
        "www.example.com/news",
        "li.ming+1@mail.example.org",
        "CO2",
        "Gödel",
        "Go\u0308del",
        "Ｗｉｋｉ",
        "U.S.A.",
        "don’t",
        "COVID-19",
        "Node.js",
        "C++",
        "5G",
        "3.14",
        "12,000",
        "2025-01-31",
        "12:30",
        "……",
        "——",
        "🇸🇬",
        "👩🏽‍🚀",
        "1️⃣",
        "ｗｗｗ．ｅｘａｍｐｌｅ．ｏｒｇ",
        "ｈｔｔｐ：／／ａ．ｃｏｍ／ｂ？ｃ＝１",
        "www．example．org",
        "ｌｉ＠ｅｘａｍｐｌｅ．ｏｒｇ",
        "12345@qq.com",
        "root@localhost",
        ".NET",
        "ASP.NET",
        ".docx",
        "0w-20",
        "5W30",
        "*ST",
        "S*ST",
        "$AAPL",
        "600832.SS",
        "。。。",
        "//",
        "@不爱吃菜的猫",
        "@小明-Lee_99",
        "[开心]",
        "[笑cry]",
        "\\(^o^)/",
        "(╯°□°)╯︵┻━┻",
        "（T_T）",
        "→_→",
    ],
)
def test_links_latin_words_numbers_and_emoji_are_single_units(unit):
    assert [each.text for each in units_of(f"看{unit}，好")] == ["看", unit, "，", "好"]


@pytest.mark.parametrize(
    "expected",
    [
        "@张三|@李四|：|好",
        "@tom|@jerry|//|@王五|(|好|)",
        "三|@example.com|吧",
        "@|" + "|".join("一个名字不会有这么长所以不知道它到哪里为止"),
        "10|@|5|元",
        "[|1|]|[|注|2|]|[|COPD|]",
        "(|x|^|2|)|(|a|+|b|)|(|°|C|)",
        "5|km|，|8|kg",
        "3|*|AB|*|*|NB|*|*",
        "一|.|NBA",
        "王|\ue123|明",
    ],
)
def test_text_that_only_looks_like_a_name_a_face_or_a_code_keeps_its_units(expected):
    assert "|".join(unit.text for unit in units_of(expected.replace("|", ""))) == expected


def test_invisible_characters_are_in_no_unit():
    assert [unit.text for unit in units_of("\u2060他\u200c说 \u200e\ufe0f co\u00adop")] == ["他", "说", "coop"]


def test_splitting_loses_and_moves_no_character():
    generator = random.Random(4)
    pieces = [*"他说好。！？.，：“”「」《》()\"'… 1aA", "http://a.org/", "🎉", "Mr.", "\u0301"]
    pieces += [*"@#[]^_/*．ｗ\ue40c", "(^o^)", ".NET", "ａ．ｃｏｍ"]
    for _ in range(2000):
        text = "".join(generator.choices(pieces, k=generator.randint(0, 14)))
        found = "".join(unit.text for units in split_sentences(text) for unit in units)
        assert found == text.replace(" ", "")


def test_splitting_yields_a_sentence_before_it_reads_the_rest_of_the_line():
    text = '他说："好。"' * 2_000_000
    assert [len(units) for units in islice(split_sentences(text), 2)] == [7, 7]


def test_text_with_no_end_mark_is_split_at_the_length_limit():
    lengths = [len(units) for units in split_sentences("好" * (2 * MAX_RAW_SENTENCE_UNITS + 1))]
    assert lengths == [MAX_RAW_SENTENCE_UNITS, MAX_RAW_SENTENCE_UNITS, 1]
