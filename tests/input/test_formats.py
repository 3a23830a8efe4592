import random

import pytest
from helpers import read_sentences

from fwberkeley.input.formats import Format, InputOptions, ModelProfile
from fwberkeley.support.errors import FwberkeleyError, InputError

TAGS = frozenset({"PN", "VV", "AS", "PU", "NN", "CD", "P"})
WORDS = frozenset(
    [
        "我們",
        "我",
        "你",
        "他",
        "喜歡",
        "音樂",
        "今天",
        "天氣",
        "很",
        "好",
        "貓",
        "狗",
        "來",
        "了",
        "走",
        "中華人民共和國",
    ]
)


def read(text, format=None, **options):
    """The stand-in for a segmenter makes each character a word."""
    model = ModelProfile(TAGS, WORDS, takes_marks=True)
    return read_sentences(
        text.split("\n"), InputOptions(format, **options), model, lambda line: [list("".join(line.split()))]
    )


def test_any_space_parts_words_and_a_blank_line_is_kept():
    sentences = read("他  走 了\n他\u3000走\u3000了\n他\t走\t了 \n\n价 ( 税 ) 𠮷田")
    assert [each.words for each in sentences] == [*[("他", "走", "了")] * 3, (), ("价", "-LRB-", "税", "-RRB-", "𠮷田")]


@pytest.mark.parametrize("format", [None, "tagged"])
def test_the_last_slash_parts_word_and_tag(format):
    first, second = read("1/2/CD //PU\n他/pn 走/vv", format)
    assert (first.words, first.tags) == (("1/2", "/"), ("CD", "PU"))
    assert second.tags == ("PN", "VV")


def test_an_unknown_tag_names_the_line_the_tag_and_the_models_tags():
    with pytest.raises(InputError, match=r"line 2: .*'r'.*AS CD NN P PN PU VV"):
        read("他/PN\n他/r 走/v")


def test_marks_are_read_with_their_positions():
    (sentence,) = read("他/PN <PP>在/P 家/NN</PP> 睡/VV")
    assert sentence.words == ("他", "在", "家", "睡")
    assert [(*each.span, each.kind) for each in sentence.constraints] == [(1, 3, "pp")]


@pytest.mark.parametrize(
    "text",
    [
        "他\tPN\n走\tVV\n\n\n#\tPU",
        "# text = 他走\n1-2\t他走\t_\t_\t_\t_\t_\t_\t_\t_\n1\t他\t_\tPRON\tPN\t_\t2\tnsubj\t_\t_\n"
        "2\t走\t_\tVV\t_\t_\t0\troot\t_\t_\n\n1\t#\t_\tPUNCT\tPU\t_\t0\troot\t_\t_",
    ],
)
def test_conll_needs_no_last_blank_line(text):
    assert [(each.words, each.tags) for each in read(text)] == [(("他", "走"), ("PN", "VV")), (("#",), ("PU",))]


def test_fuzzed_sentences_give_clean_words_or_an_input_error():
    generator = random.Random(3)
    pieces = [*"他/() \t\n#_1", "NN", "<PP>", "</PP>", "ROOT", "\u3000", "\t_\t_\t_\t_", *"[]|,'。", "\tNOUN", "\t0"]
    for _ in range(5000):
        text = "".join(generator.choices(pieces, k=generator.randint(0, 14)))
        try:
            sentences = read(text, generator.choice([None, *Format]))
        except FwberkeleyError:
            continue
        for sentence in sentences:
            assert sentence.tags is None or len(sentence.tags) == len(sentence.words)
            assert all(word.split() == [word] and not set(word) & set("()") for word in sentence.words), repr(text)
