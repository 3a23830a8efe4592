"""Offsets into the text as it was typed."""

import random

import pytest
from helpers import read_sentences, write

from fwberkeley.input.formats import Format, InputOptions, ModelProfile

MODEL = ModelProfile(frozenset({"PN", "NN", "P", "PU"}), (), takes_marks=True)


def excerpts(given, **options):
    sentences = read_sentences(given, InputOptions(**options), MODEL)
    return [each.origin.excerpt(place, place + 1) for each in sentences for place in range(len(each.words))]


# Each word stands between « and ». Most could be taken for a part of what comes before them.
@pytest.mark.parametrize(
    ("format", "line"),
    [
        ("words", "　«他»  «(»\t«𠮷» «-LRB-»  «他» "),
        ("words", "a1\t«a» «1»"),
        ("words", '"a1"\t"«他» «来»"'),
        ("words", "\u200b«图\u200b书» \u200c «馆»"),
        ("words", "<PP> «P» «家» </PP> «P»"),
        ("tagged", "«他»/PN «N»/NN «/»/PU «1/2»/NN"),
        ("tagged", "<PP>«P»/P «家»/NN</PP>«P»/NN"),
        ("tagged", "«他»(PN) «)»(PU) «N»(NN)"),
        ("delimited", "«他»/ «/»/ «来»/ «。»"),
        ("delimited", "['«他»', '«,»', '«New York»', '«。»']"),
        ("delimited", "[('«他»', 'PN'), ('«N»', 'NN'), ('«,»', 'PU')]"),
        ("delimited", "[pair('«a»', 'NN'), pair('«(»', 'PU')]"),
        ("delimited", "[«他»/PN, «N»/NN, «P»/P]"),
        ("raw", "x.1\t «x»«他» «他»«。»«“»«👍🏽» \u200c«好»«soft\u00adhyphen»«。。»"),
    ],
)
def test_each_word_is_found_where_it_was_typed(tmp_path, format, line):
    typed, expected = "", []
    for before, _, word in (piece.partition("«") for piece in line.split("»")):
        typed += before + word
        expected += [(word, 1, len(typed) - len(word), len(typed))] if word else []
    file = write(tmp_path / "in.txt", f"\ufeff{typed}\r\n")
    assert excerpts([typed], format=Format(format)) == excerpts(file, format=Format(format)) == expected


def test_any_raw_text_is_cut_into_excerpts_of_itself():
    generator = random.Random(0)
    for _ in range(300):
        line = "".join(generator.choices("他的。，“” \t\u200b\u200c\ufeffaB1.(𠮷😀\u0301", k=30)).replace(
            "\t", "\u3000"
        )
        found = excerpts([line], format=Format.RAW)
        assert all(line[each.start : each.end] == each.text for each in found)
        assert [each.start for each in found] == sorted({each.start for each in found})
        assert sum(each.text.count("他") for each in found) == line.count("他")


def test_offsets_count_in_the_whole_string_if_it_has_line_breaks():
    assert excerpts(["他 来\r\n\n她", "好 啊"], format=Format.WORDS)[2:4] == [("她", 1, 6, 7), ("好", 2, 0, 1)]


def test_in_joined_lines_offsets_count_from_the_line_where_something_starts():
    _, second = read_sentences(["　　好。他在", "家。"], InputOptions(join_lines=True), MODEL)
    assert second.origin.excerpt(1, 3) == ("在\n家", 1, 5, 8)
    (within,) = read_sentences(["他在\r\n学\n校"], InputOptions(join_lines=True), MODEL)
    assert within.origin.excerpt(1, 4) == ("在\r\n学\n校", 1, 1, 7)
    assert second.origin.excerpt(2, 4) == ("家。", 2, 0, 2)


@pytest.mark.parametrize(
    "given",
    [
        [["他", "(", "书"]],
        ["(IP (PN 他) (PU -LRB-) (NN 书))"],
        ["他\tPN\n(\tPU\n书\tNN"],
        ['["\\u4ed6", "(", "\\u4e66"]'],
    ],
)
def test_words_on_no_line_of_text_count_as_if_typed_with_spaces(given):
    assert excerpts(given) == [("他", 1, 0, 1), ("(", 1, 2, 3), ("书", 1, 4, 5)]
