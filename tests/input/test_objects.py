"""Lists, dictionaries and data frames from Python."""

import nltk
import pandas
import pytest
from helpers import read_sentences

import fwberkeley
from fwberkeley.input.formats import Format, InputOptions, ModelProfile
from fwberkeley.support.errors import FwberkeleyError

MODEL = ModelProfile(frozenset({"PN", "VV"}), {*"他在家看書來了"})
TEXTS = ["他來了。", "我們走吧。"]
CUT = ["他 來 了 。", "我 們 走 吧 。"]
FRAME = pandas.DataFrame({"key": [7, 8], "text": TEXTS}, index=[10, 20])


def read(given, **options):
    return read_sentences(given, InputOptions(**options), MODEL)


def shown(given, **options):
    return [" ".join(each.words) for each in read(given, **options)]


def test_lists_are_read_as_files_are():
    assert shown([["他", " ", "走", "\n", "\u3000", "", "\ufeff了"]]) == ["他 走 了"]
    assert read([[("他", "PN"), (" ", "x"), ("走", "VV")]])[0].tags == ("PN", "VV")
    assert shown(["他來\n我走\r\n\r\n好\n", "了"], format=Format.RAW) == ["他 來", "我 走", "", "好", "了"]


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
        read(given)


def test_a_list_of_words_may_have_a_long_name():
    assert shown([["北京大學計算機科學技術研究所", "成立", "了", "。"]]) == ["北京大學計算機科學技術研究所 成立 了 。"]


def test_one_word_sentences_can_be_asked_for():
    assert shown(["雨", "雪"], format=Format.WORDS) == shown([["雨"], ["雪"]]) == ["雨", "雪"]


@pytest.mark.parametrize(
    "table",
    [FRAME, FRAME.to_dict("records"), FRAME.to_dict("list"), FRAME.to_dict(), FRAME.astype({"key": float})],
    ids=type,
)
def test_a_table_gives_the_texts_and_ids_of_its_columns(table):
    sentences = read(table, column="text", id_column="key")
    assert [(each.line, each.id, " ".join(each.words)) for each in sentences] == [(1, "7", CUT[0]), (2, "8", CUT[1])]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (FRAME, r"a table.*\['key', 'text'\]"),
        (FRAME[["text"]], r"a table.*\['text'\]"),
        (FRAME.to_dict("records"), r"records.*\['key', 'text'\]"),
        (FRAME.to_numpy().tolist(), r"dict\(pairs\)"),
        (FRAME.assign(label="好").itertuples(), "whole sentences"),
        (FRAME.to_numpy(), r"dict\(pairs\)"),
        ([("他來了。", "正面"), ("我們走吧。", "負面")], "whole sentences"),
        ({"text": TEXTS, "label": ["正面", "負面"]}, "whole sentences"),
        ([["編號", "text"], ["1", TEXTS[0]]], "whole sentences"),
        ([[*"abcdef", text] for text in TEXTS], "whole sentences"),
    ],
)
def test_a_table_whose_column_is_not_named_is_never_taken_for_words(given, message):
    with pytest.raises(FwberkeleyError, match=message):
        read(given)


@pytest.mark.parametrize(
    "given",
    [FRAME["text"], FRAME[["text"]].to_numpy(), FRAME[["text"]].itertuples(index=False), [[each] for each in TEXTS]],
)
def test_a_series_and_rows_of_one_item_are_lines(given):
    assert shown(given) == CUT


@pytest.mark.parametrize("missing", [None, float("nan"), pandas.NA, pandas.NaT])
@pytest.mark.parametrize("value", ["他 來", ["他", "來"], nltk.Tree.fromstring("(IP (PN 他) (VV 來))")])
def test_a_missing_value_names_its_row_and_can_be_skipped(missing, value):
    records = [{"text": each} for each in (value, missing, value)]
    for given, options in ([value, missing, value], {}), (records, {"column": "text"}):
        with pytest.raises(FwberkeleyError, match="row 2 has no text"):
            read(given, **options)
        assert shown(given, skip_malformed=True, **options) == ["他 來", "", "他 來"]


def test_one_list_of_words_with_ascii_marks_is_no_row_of_a_table():
    words = ["1967", "年", ",", "他", "任", "中華人民共和國外交部副部長", "."]
    assert fwberkeley.parse("zh", [words])[0].leaves() == words
