"""Input without `--format`, as a file and through a pipe."""

import os
from dataclasses import replace

import pytest
from helpers import read_sentences, write

from fwberkeley.input.formats import Format, InputOptions, ModelProfile
from fwberkeley.support.errors import FwberkeleyError


def by_character(line):
    return [list("".join(line.split()))]


TAGS = frozenset({"PN", "VV", "AS", "PU", "NN", "CD", "P", "M"})
MODEL = ModelProfile(TAGS, {*"我你他很好來了走貓", "我們", "喜歡", "音樂", "中華人民共和國"})
TAGGED = "他/PN 走/VV 。/PU"
TREE = "(ROOT (IP (PN 他) (VV 走) (PU 。)))"


def shown(sentences):
    return [" ".join(map("/".join, zip(each.words, each.tags)) if each.tags else each.words) for each in sentences]


@pytest.fixture(params=["file", "pipe"])
def read(request, tmp_path):
    def read(text, model=MODEL, name="in.txt", **options):
        if request.param == "file":
            return read_sentences(write(tmp_path / name, text), InputOptions(**options), model, by_character)
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb"):
            with os.fdopen(writing, "wb") as pipe:
                pipe.write(text.encode())
            return read_sentences(f"/dev/fd/{reading}", InputOptions(**options), model, by_character)

    return read


@pytest.mark.parametrize(
    "text",
    [
        *("他/pn 走/vv 。/pu", "他_PN 走_VV 。_PU", "他#PN 走#VV 。#PU", "他|PN 走|VV 。|PU", "他(PN)　走(VV)　。(PU)"),
        *(
            "[他/PN, 走/VV, 。/PU]",
            "[('他', 'PN'), ('走', 'VV'), ('。', 'PU')]",
            '[["他","PN"],["走","VV"],["。","PU"]]',
        ),
        *("他 PN\n走 VV\n。 PU", "他\tpn\n走\tvv\n。\tpu\n\n", "他\tPN\tO\n走\tVV\tO\n。\tPU\tO"),
        *("1\t他\tPN\n2\t走\tVV\n3\t。\tPU", "1 他 PN\n2 走 VV\n3 。 PU", "他\t他\tPN\n走\t走\tVV\n。\t。\tPU"),
        "1\t他\t他\tPN\tO\t2\tnsubj\n2\t走\t走\tVV\tO\t0\tROOT\n3\t。\t。\tPU\tO\t2\tpunct\n",
        "# sent_id = 1\n1\t他\t_\tPN\tPN\t_\n2\t走\t_\tVV\tVV\t_\n3\t。\t_\tPU\tPU\t_",
        *(TREE, "( (IP\n (PN 他) (VV 走) (PU 。)) )", f"<S ID=1>\n{TREE}\n</S>", f"s1\t{TAGGED}"),
    ],
)
def test_words_and_tags_come_clean_out_of_any_tools_output(read, text):
    assert shown(read(text)) == [TAGGED]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "他/ 走/ 了/ 。",
            "他/走/了/。",
            "他 / 走 / 了 / 。",
            "他|走|了|。",
            "['他', '走', ' ', '了', '。']",
            "[他, 走, 了, 。]",
        ),
        *("(IP (_ 他) (_ 走) (_ 了) (_ 。))", "他/X 走/X 了/X 。/X", "1\t他\t_\n2\t走\t_\n3\t了\t_\n4\t。\t_"),
    ],
)
def test_words_come_clean_where_there_are_no_tags(read, text):
    assert shown(read(text)) == ["他 走 了 。"]


@pytest.mark.parametrize(
    "text",
    [
        *("他(Nh)　走(VA)　。(PERIODCATEGORY)", "[他/r, 走/v, 。/w]", "他_r 走_v 。_w", "他_PRON 走_VERB 。_PUNCT"),
        *("他/PN 走/VE 。/PU", "他 r\n走 v\n。 w", "(IP (r 他) (v 走) (w 。))"),
    ],
)
def test_other_tags_are_refused_with_the_option_that_reads_their_words(read, text):
    with pytest.raises(FwberkeleyError, match=r"line 1: these words are tagged.*--ignore-tags"):
        read(text)
    assert shown(read(text, ignore_tags=True)) == ["他 走 。"]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "他 來 了 。\n維生素 P\nkm/h 或 m/s",
            "維生素 P",
            "he saw it\nshe ran off\nwe left\n.",
            "維生素 P\n他 來 了 。",
            "km/h 或 m/s",
            "TCP/IP\n每 秒 3 米/s",
        ),
        *("# 他 來 了\n% 他 來\n// 他", "變量 _PP_ 在 表 中", "birds fly\nwe sing", "買 iPhone\n用 Google", "）\n的"),
        *(
            "他 來自 布宜諾斯艾利斯 。",
            "中華人民共和國",
            "他 來 了 。\n斯德哥爾摩\n好",
            "2023 年 他 來 了\n2024 年 他 走 了",
        ),
        *(
            "男/女 比例",
            "他 來 了 。\n蘋果/Apple 三星/Samsung",
            "[ 注 , 見 ]",
            "C# 和 F# 很 好",
            "我 用 iPhone\n他 看 CD",
        ),
    ],
)
def test_ordinary_lines_are_words(read, text):
    assert shown(read(text)) == text.split("\n")


@pytest.mark.parametrize(
    "text",
    [
        *(
            "我們喜歡音樂\n今天天氣很好\n我喜歡貓,你喜歡狗.",
            "他來了",
            "下雨了",
            "他說。",
            "今天天氣很好 我們去公園散步",
        ),
        "我用 iPhone 拍了一張照片，然後發給了朋友。\n2023 年，共有 3000 人參加。",
    ],
)
def test_unsegmented_text_is_raw_if_there_is_a_segmenter(read, text):
    assert [list(each.words) for each in read(text)] == [by_character(line)[0] for line in text.split("\n")]
    with pytest.raises(FwberkeleyError, match=r"looks like unsegmented text.*model folder.*--format words"):
        read(text, replace(MODEL, takes_raw_text=False))


@pytest.mark.parametrize("format", [None, Format.WORDS])
def test_ids_are_kept_and_are_no_words(read, format):
    sentences = read("s1\t他 走 。\n\n句2\t我 來 。\n3\t好", format=format)
    assert [(each.id, len(each.words)) for each in sentences] == [("s1", 3), (None, 0), ("句2", 3), ("3", 1)]


def test_a_spreadsheets_quotation_marks_are_no_words(read):
    assert shown(read('"s1"\t"他 走 。"\ns2\t"他 說 "" 好 """\ns3\t" 好 "')) == ["他 走 。", '他 說 " 好 "', '" 好 "']
    assert shown(read('"他"\t"PN"\n"走"\t"VV"\n"。"\t"PU"')) == [TAGGED]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "我用 /   / iPhone /   / 拍照 / 。",
            "我用/  / iPhone/  / 拍照/ 。",
            "我用/ /iPhone/ /拍照/。",
            "我用, iPhone, 拍照, 。",
        ),
        "('我用', ' ', 'iPhone', '拍照', '。')",
    ],
)
def test_a_space_in_a_segmenters_output_is_not_a_word(read, text):
    assert shown(read(text)) == ["我用 iPhone 拍照 。"]


@pytest.mark.parametrize(
    "text", ["[pair('他', 'PN'), pair('走', 'VV'), pair('。', 'PU')]", "他 PN nsubj 走\n走 VV ROOT 走\n。 PU punct 走"]
)
def test_the_printed_output_of_jieba_and_spacy_is_read(read, text):
    assert shown(read(text)) == [TAGGED]


@pytest.mark.parametrize(
    "text", ["我們在公園散步 ， 天氣很好 。", "今天天氣很好 !", "他用 Python 寫程式", "我在 Google 工作", "我爱你"]
)
def test_a_few_spaces_or_another_script_do_not_hide_running_text(read, text):
    assert [list(each.words) for each in read(text)] == by_character(text)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "他 來 了 。\n香港特別行政區 立法會",
            "香港特別行政區 中央人民政府 成立",
            "1 月 很 冷\n2 月 也 冷\n3 月 不 冷",
        ),
        *(
            "維生素 P\n維生素 M",
            "喜歡 CD\n買 CD",
            "CD 和 AD",
            "他 來 了 。\n《 抬起我的頭來 》",
            "他 實實在在 不可思議 。",
            "他們 來 了",
        ),
    ],
)
def test_long_names_numbers_and_abbreviations_are_words(read, text):
    assert shown(read(text)) == text.split("\n")


@pytest.mark.parametrize("format", [None, Format.WORDS])
def test_a_word_before_a_stray_tab_is_no_id(read, format):
    assert shown(read("他\t來\t了\n2008年\t他 來 了", format=format)) == ["他 來 了", "2008年 他 來 了"]
    assert shown(read("他 來\n我 走\n2008\t他 來", format=Format.WORDS))[2] == "2008 他 來"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(
            (text, "layout that is not read")
            for text in ("他:PN 走:VV", "PN/他 VV/走", "(PN 他) (VV 走)", "他 PN 走 VV 了 AS")
        ),
        *((text, "a table") for text in ("他 來 了 。\t1", "小明\t你今天去哪裡了？")),
        ("編號\t句子\n1\t他 來 了 。", "line 2.*have an id"),
        ("Sentence #1 (2 tokens):\n他走", "CoreNLP"),
        ("他/PN\n走/VV\n。/PU", "one tagged word on each line"),
        ('[\n "他走了。",\n "我來了。"\n]', "JSON"),
        ("<s> 他 走 </s>", "markup"),
        ("他 O\n北 B-LOC\n。 O", "--format conll|--ignore-tags"),
    ],
)
def test_other_layouts_are_refused_and_not_parsed_as_words(read, text, message):
    with pytest.raises(FwberkeleyError, match=message):
        read(text)


def test_a_hash_is_a_word_where_rows_have_no_numbers(read):
    assert shown(read("# PU\n新聞 NN\n\n#\tPU\n")) == ["#/PU 新聞/NN", "#/PU"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("他 走\n他/PN 走/VV", "line 2.*--format tagged"),
        ("他 走\n他 來 了 。\n今天下雨，我們不出門。", "line 3.*--format raw"),
        (f"他 走 了 。\n{TREE}", "--format trees"),
        (f"{TREE}\n他 走", "line 2.*may be a sentence"),
        ("他/PN 走/VV\n他 走", "line 2.*word/TAG"),
        ("比例/NN 1 2", "word/TAG"),
        ("1\t他\t_\t_\tPN\t_\t_\t_\n1\t走\t_\t_\tVV\t_\t_\t_", "line 2.*blank line"),
        ("他\tPN\n走\t_\n。\tPU", "'走' has no tag"),
        ("<PP> 在 家", "never closed"),
        ("<PP> 在 家 </CC>", "closes nothing"),
        ("他/PN _PP_ 走/VV", "placeholder.*ALL_MODEL.gr"),
        ('{"id": 1, "text": "他走了。"}', "looks like JSON"),
        ("#1:1.[0] S(agent:NP(Head:Nhaa:他)|Head:VA:走)#。(PERIODCATEGORY)", "Sinica.*prepare"),
        ("<S ID=1>\n他 走 了 。\n</S>", "no trees.*markup"),
    ],
)
def test_mixed_or_foreign_input_names_the_cause(read, text, message):
    with pytest.raises(FwberkeleyError, match=message):
        read(text)


@pytest.mark.parametrize("read", ["file"], indirect=True)
def test_a_file_is_judged_by_more_than_its_first_line(read):
    assert shown(read("他\n走\n。\n\n我\n來\n。\n")) == ["他 走 。", "我 來 。"]
    assert shown(read("1\t他\n2\t走\n3\t。\n")) == ["他 走 。"]
    assert shown(read(f"練習樹庫 第一批\n{TREE}", name="in.mrg")) == [TAGGED]
    assert shown(read("他  來\t了 。\n我\t走 了")) == ["他 來 了 。", "我 走 了"]
    assert shown(read("他 走 。", name="in.mrg")) == ["他 走 。"]
    assert shown(read("標題 一\n" + "我們喜歡音樂。\n" * 2))[0] == "標 題 一"
    for text, message in [
        (f"他 走 了 。\n{TREE}", "may be a sentence"),
        ("他 走 了 。\t正面\n我 來 了 。\t負面", "a table"),
        ("1\t他 走 了 。\tpos\n2\t我 來 了 。\tneg", "a table"),
        ("id,text\ns1,他走了。\ns2,我來了。", "a table"),
        ("他走了。;1\n我來了。;0", "a table"),
        ("s1\t他 走 。\ns2\t\t我 來 。", "a table"),
        ("Some report\n\ns1\t他 走 。", "line 3.*have an id"),
        ("Report\n\n他\tPN\n走\tVV\n了\tAS\n。\tPU", "line 1: expected a word and its tag"),
        ("Some report\n" + "s1\t他 走 。\n" * 3, "line 1.*has no id"),
        ("甲\t他 走\n乙\t我 來\n甲\t他 來", "a table"),
        ("s1 他 走 。\ns2 我 來 。\ns3 他 來 。", "numbered lines"),
    ]:
        with pytest.raises(FwberkeleyError, match=message):
            read(text, name="in.mrg")


@pytest.mark.parametrize("read", ["pipe"], indirect=True)
def test_a_pipe_with_one_word_on_each_line_is_stopped_at_the_full_stop(read):
    with pytest.raises(FwberkeleyError, match=r"line 3.*--format conll"):
        read("他\n走\n。\n")


def from_python(given, **options):
    return shown(read_sentences(given, InputOptions(**options), MODEL, by_character))


def test_lists_are_read_as_files_are():
    assert from_python([["他", " ", "走", "\n", "\u3000", "", "\ufeff了"]]) == ["他 走 了"]
    assert from_python([[("他", "PN"), (" ", "x"), ("走", "VV")]]) == ["他/PN 走/VV"]
    assert from_python(["他來\n我走\r\n\r\n好\n", "了"], format=Format.RAW) == ["他 來", "我 走", "", "好", "了"]


@pytest.mark.parametrize(
    "given",
    [
        ["他", "在", "家", "看", "書"],
        ["他", " ", "來", "了", "。"],
        [("他", "PN"), ("來", "VV")],
        [("他", "r")],
        ["他/PN", "來/VV"],
        [["他", "r"], ["人民", "nrfg"]],
    ],
)
def test_the_words_of_one_sentence_are_not_taken_for_a_list_of_sentences(given):
    with pytest.raises(FwberkeleyError, match="list of sentences"):
        from_python(given)


def test_one_word_sentences_can_be_asked_for():
    assert from_python(["雨", "雪"], format=Format.WORDS) == from_python([["雨"], ["雪"]]) == ["雨", "雪"]


@pytest.mark.parametrize(
    ("usual", "stray"), [("他 走 了 。", "他走了，我們很喜歡音樂。"), ("他走了，我們很喜歡音樂。", TAGGED)]
)
def test_a_line_of_another_format_is_found_long_after_the_format_is_settled(read, usual, stray):
    with pytest.raises(FwberkeleyError, match=r"line 1101: this looks like .* unlike the other lines"):
        read(f"{usual}\n" * 1100 + stray)
