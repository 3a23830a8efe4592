import pytest

from fwberkeley.spelling.characters import fold
from fwberkeley.spelling.respelling import Respeller


def knowing(words):
    return Respeller(set(words.split()))


TRADITIONAL = knowing("我們 看 書 後 以後 後來 后 發現 頭髮 著 「 」 , . ! -LRB- -RRB- ...... 3 學校 門 人")
SIMPLIFIED = knowing("我们 看 书 后 发现 着 “ ” ， 。 （ ） ３")


def respelled(respeller, text):
    return " ".join(respeller.respell(text.split()))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("我们 看 着 书 ， 发现 头发 。", "我們 看 著 書 , 發現 頭髮 ."),
        ("“ 看 ” （ ３ ） ……", "「 看 」 -LRB- 3 -RRB- ......"),
        ('" 看 " 【 书 】', "「 看 」 -LRB- 書 -RRB-"),
        ("⻔ ⼈", "門 人"),
        ("学书 新词", "學書 新词"),
        ("看 ！ 🎉 🎉", "看 ! ! !"),
        ("看 🎉", "看 🎉"),
    ],
)
def test_respeller_gives_words_the_spelling_of_traditional_training_data(typed, expected):
    assert respelled(TRADITIONAL, typed) == expected


def test_respeller_gives_words_the_spelling_of_simplified_training_data():
    assert respelled(SIMPLIFIED, "「 我們 看 著 書 後 」 , -LRB- 3 -RRB- .") == "“ 我们 看 着 书 后 ” ， （ ３ ） 。"


def test_a_known_word_is_respelled_only_in_a_sentence_of_the_other_script():
    assert respelled(TRADITIONAL, "我們 看 后 ， 未知") == "我們 看 后 , 未知"
    assert respelled(TRADITIONAL, "我们 看 后") == "我們 看 後"


def test_looking_up_a_word_with_a_stray_byte_raises_no_error():
    assert "书\udcff" not in TRADITIONAL


@pytest.mark.parametrize(("word", "folded"), [("圖書-LRB-", "图书("), ("Ｇo\u0308del", "Gödel"), ("㈱⻑", "(株)长")])
def test_fold_evens_out_script_width_and_combining_accents(word, folded):
    assert fold(word) == folded


def test_telltale_names_a_word_only_when_the_script_or_punctuation_plainly_differs():
    def telltale(text):
        return TRADITIONAL.telltale(text.split())

    assert telltale("我们 看 书") == "我们"
    assert telltale("我們 看 書 。") == "。"
    assert telltale("我們 看 着 書 未知 .") is None
