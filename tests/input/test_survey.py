"""Input without `--format`, as a file and through a pipe."""

import os
from dataclasses import replace

import pytest
from helpers import read_sentences, write

from fwberkeley.input.formats import Format, InputOptions, ModelProfile
from fwberkeley.input.inputs import read_input
from fwberkeley.input.origin import InputLine
from fwberkeley.input.survey import sample_of
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.tree import as_word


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
        "你到底想幹什麼\n我不知道 真的不知道\n好 好 好 我走\n媽 我回來了\n對 沒錯 就是他",
        "OK,我們明天見。\nHi,你今天好嗎？",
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
            "我 不 是 很 想 去 。\n他 也 不 會 來 。",
            "他 在 看 書 。\n我 想 你 。\n你 好 嗎 ？",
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
        ("編號\t句子\n1\t他 來 了 。", "a table that begins: '編號', '句子'"),
        ("Sentence #1 (2 tokens):\n他走", "CoreNLP"),
        ("他/PN\n走/VV\n。/PU", "one tagged word on each line"),
        ('[\n "他走了。",\n "我來了。"\n]', "JSON"),
        ("<s> 他 走 </s>", "XML"),
        ("他 O\n北京 B-LOC\n。 O", "--ignore-tags"),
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
        (f"他 走 了 。\n我 來 了 。\n{TREE}", "line 3: this is a tree"),
        ("他 走 了 。\n我 來 了 。\n他/r 走/v 。/w", "line 3.*--ignore-tags"),
        (f"{TREE}\n他 走", "line 2.*may be a sentence"),
        ("他/PN 走/VV\n他/PN 走/VV 了", "line 2.*word/TAG"),
        ("1\t他\t_\t_\tPN\t_\t_\t_\n1\t走\t_\t_\tVV\t_\t_\t_", "line 2.*blank line"),
        ("他\tPN\n走\t_\n。\tPU", "'走' has no tag"),
        ("<PP> 在 家", "holds the mark <PP>"),
        ("他/PN _PP_ 走/VV", "placeholder.*ALL_MODEL.gr"),
        ('{"id": 1, "text": "他走了。"}', "is JSON.*--column: 'id', 'text'"),
        ("#1:1.[0] S(agent:NP(Head:Nhaa:他)|Head:VA:走)#。(PERIODCATEGORY)", "Sinica.*prepare"),
        ("<S ID=1>\n他 走 了 。\n</S>", "is XML"),
    ],
)
def test_malformed_or_foreign_input_names_the_cause(read, text, message):
    with pytest.raises(FwberkeleyError, match=message):
        read(text)


def test_an_input_is_judged_by_more_than_its_first_line(read):
    assert shown(read("他\n走\n。\n\n我\n來\n。\n")) == ["他 走 。", "我 來 。"]
    assert shown(read("1\t他\n2\t走\n3\t。\n")) == ["他 走 。"]
    assert shown(read("他  來\t了 。\n我 走 了")) == ["他 來 了 。", "我 走 了"]
    assert shown(read("他 走 。", name="in.mrg")) == ["他 走 。"]
    assert shown(read("音樂\n" + "我們喜歡音樂。\n" * 2))[0] == "音 樂"
    for text, message in [
        (f"他 走 了 。\n{TREE}", "may be a sentence"),
        ("他 走 了 。\t正面\n我 來 了 。\t負面", "a table"),
        ("1\t他 走 了 。\tpos\n2\t我 來 了 。\tneg", "a table"),
        ("id,text\ns1,他走了。\ns2,我來了。", "a table"),
        ("他走了。;1\n我來了。;0", "a table"),
        ("id\ttext\ns1\t他走了。", "a table"),
        ("text,label\n他走了。,正面", "a table"),
        ("評論,標籤\n" + "他走了。,正面\n我來了。,負面\n" * 2, "a table"),
        ("7001_!_旅遊_!_他走了\n7002_!_美食_!_我來了", "a table that begins: '7001', '旅遊', '他走了'"),
        ("7001_!_他走了，我很好。", "a table"),
        ("1##體育##他走了\n2##娛樂##我來了", "a table"),
        ("1|他走了，我很好。|pos\n2|我來了，他很好。|neg", "a table"),
        ("甲\t他 走\n乙\t我 來\n甲\t他 來", "a table"),
        ("s1 他 走 。\ns2 我 來 。\ns3 他 來 。", "numbered lines"),
    ]:
        with pytest.raises(FwberkeleyError, match=message):
            read(text)


@pytest.mark.parametrize("read", ["file"], indirect=True)
def test_a_treebanks_suffix_allows_a_title_above_its_trees(read):
    assert shown(read(f"練習樹庫 第一批\n{TREE}", name="in.mrg")) == [TAGGED]


def test_the_sample_is_spread_over_the_whole_input():
    numbers = [line.number for line in sample_of(InputLine.of(number, "好") for number in range(100_000))]
    assert numbers[:25] == list(range(25)) and numbers[-1] > 90_000 and 300 <= len(numbers) <= 600


@pytest.mark.parametrize(
    ("usual", "stray", "expected"),
    [
        ("他 走 了 。", "他走了，我們很喜歡音樂。", "他 走 了 ， 我 們 很 喜 歡 音 樂 。"),
        ("他 走 了 。", "北京歡迎您", "北 京 歡 迎 您"),
        ("他 走 了 。", "斯德哥爾摩", "斯德哥爾摩"),
        ("他 走 了 。", TAGGED, TAGGED),
        ("他 走 了 。", "['他', '來']", "他 來"),
        ("他走了，我們很喜歡音樂。", TAGGED, TAGGED),
        ("他走了，我們很喜歡音樂。", "我們 喜歡 音樂 。", "我們 喜歡 音樂 。"),
        (TAGGED, "我們 喜歡 音樂", "我們 喜歡 音樂"),
        ("他/ 走/ 了/ 。", "今天的新聞", "今 天 的 新 聞"),
    ],
)
def test_a_line_that_clearly_has_another_format_is_read_in_its_own(read, usual, stray, expected):
    assert shown(read(f"{usual}\n" * 3 + stray))[-1] == expected


@pytest.mark.parametrize(
    "stray",
    [
        *(r"孩子特別喜歡\(^o^)/！", "新專輯上線了#CD", "((o(^_^)o))", '<br clear="all">很好吃', "<b>推薦這家店</b>"),
        *(
            '"好吃的很",',
            "好/不好/都行/。",
            "((T_T ))好難過",
            "((O_O ;)嚇死了",
            "(( _ _ ))..zzz",
            "外觀/A 性能/B !/D",
            "味道不錯,5",
            "[哈哈, 呵呵]",
            "價格_AD",
            "{不錯的店}",
        ),
    ],
)
@pytest.mark.parametrize("place", [0, 2])
def test_no_single_line_of_running_text_gets_the_input_refused(read, stray, place):
    lines = ["這家店的菜很好吃，下次還來。"] * 3
    lines.insert(place, stray)
    assert [list(each.words) for each in read("\n".join(lines))] == [
        [as_word(character) for character in "".join(line.split())] for line in lines
    ]


def test_a_plain_grammar_parses_a_stray_unsegmented_line_as_typed_with_a_note(read, caplog):
    assert (
        shown(read("他 走 了 。\n我 來 了 。\n我們很喜歡音樂", replace(MODEL, takes_raw_text=False)))[2]
        == "我們很喜歡音樂"
    )
    assert "line 3: this line is not segmented" in caplog.text


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("1\t他走了。\n2\t我來了。\n他來了。", ["1", "2", None]),
        ("Some report\n\ns1\t他 走 。", [None, None, "s1"]),
        ("紅樓夢第一回-7\t他走了。", ["紅樓夢第一回-7"]),
        ("紅樓夢句子1\t他走了。\n紅樓夢句子2\t我來了。", ["紅樓夢句子1", "紅樓夢句子2"]),
        ("紅樓夢1\t他走了。\n西遊記5\t我來了。", ["紅樓夢1", "西遊記5"]),
        ("北京新聞001\t他走了。\n北京新聞007\t我來了。", ["北京新聞001", "北京新聞007"]),
        ("title\t他走了。\np1\t我來了。", ["title", "p1"]),
        ("s1\t他走了。\n我來了。\n他來了。", ["s1", None, None]),
        ("s1\t他走了。\ns2\t我來了。\n他出生於1990\t他在北京長大。", ["s1", "s2", None]),
        ("s1\t他走了。\ns2\t我來了。\ns3\t好。\t走吧。", ["s1", "s2", "s3"]),
        ("he\tsaw\tit\nshe\tran\toff\tnow", [None, None]),
    ],
)
def test_a_column_that_looks_like_ids_is_read_as_ids(read, text, ids):
    assert [each.id for each in read(text)] == ids


@pytest.mark.parametrize("first", ["他出生於1990", "他畢業於2011", "他買了iPhone15", "價格100"])
def test_text_that_ends_in_a_number_is_never_dropped_as_an_id(read, first):
    text = f"{first}\t他在北京長大。\n我畢業於2012\t我在上海工作。"
    with pytest.raises(FwberkeleyError, match=r"a table.*--format raw"):
        read(text)
    assert ["".join(each.words) for each in read(text, format=Format.RAW)] == text.replace("\t", "").split()


@pytest.mark.parametrize("format", [None, Format.CHARACTERS, Format.CONLL])
def test_rows_of_characters_go_to_the_segmenter(format):
    rows = ["我\tO", "們\tO", "喜\tO", "歡\tO", "音\tB-ART", "樂\tI-ART", "。\tO"]
    assert [each.text for each in read_input(rows, InputOptions(format), MODEL)] == ["我們喜歡音樂。"]


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("學/O 生/O 喜/O 歡/O 音/B-ART 樂/I-ART", "學生喜歡音樂"),
        ("['學', '生', '喜', '歡', '音', '樂']", "學生喜歡音樂"),
        ("我 們 在 1 9 9 8 年 喜 歡 New York 的 音 樂 。", "我們在1998年喜歡New York的音樂。"),
        ("中華人民共和國/ns 今天發表了新的聲明。/o", "中華人民共和國 今天發表了新的聲明。"),
    ],
)
def test_tokens_that_are_no_words_go_to_the_segmenter(line, text):
    assert [each.text for each in read_input([line], InputOptions(), MODEL)] == [text]


@pytest.mark.parametrize("close", ["]nt", "]/nt"])
def test_the_peoples_daily_corpus_loses_its_numbers_and_brackets(read, close):
    line = f"19990203-02-004-001/m  [城市/n  圖書館/n{close}  [/w 舉辦/v ]/w 。/w"
    assert shown(read(line, ignore_tags=True)) == ["城市 圖書館 [ 舉辦 ] 。"]


def test_half_an_emoji_is_a_malformed_sentence_and_a_whole_one_is_a_word(read):
    text = '["他", "\\ud83d", "來"]\n["他", "\\ud83d\\ude00"]'
    with pytest.raises(FwberkeleyError, match=r"line 1: U\+D83D is half of a character"):
        read(text)
    assert shown(read(text, skip_malformed=True)) == ["", "他 😀"]


def test_a_named_format_keeps_its_tokens_and_tags_of_speech_vouch_for_them(read):
    spaced = "學 生 喜 歡 音 樂"
    assert shown(read(spaced.replace(" ", "/ "), format=Format.DELIMITED)) == [spaced]
    assert shown(read(spaced.replace(" ", "/n ") + "/n", ignore_tags=True)) == [spaced]


def test_characters_with_labels_keep_their_offsets_in_the_line():
    line = "學/O 生/O 喜/O 歡/O 音/B-ART 樂/I-ART"
    (sentence,) = read_sentences([line], InputOptions(), MODEL, lambda text: [["學生", "喜歡", "音樂"]])
    assert [line[each.start : each.end] for each in sentence.origin.excerpts()] == ["學/O 生", "喜/O 歡", "音/B-ART 樂"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["# sent_id = 1", "1\t他\tPN", "2\t走\tVV", "3\t。\tPU"], [TAGGED]),
        (["他 PN", "走 VV", "。 PU"], [TAGGED]),
        (["", "好", "他/ 走/ 了/ 。"], ["", "好", "他 走 了 。"]),
    ],
)
def test_a_pipes_first_lines_fix_its_format_only_if_they_show_one(monkeypatch, lines, expected):
    monkeypatch.setattr("fwberkeley.input.inputs.open_lines", lambda path, encoding: (1, enumerate(lines, 1)))
    assert shown(read_sentences("-", InputOptions(), MODEL)) == expected
