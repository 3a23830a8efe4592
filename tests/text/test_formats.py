import random

import pytest

from fwberkeley.corpora.sinica import scan_sinica
from fwberkeley.phrases.find import Phrase
from fwberkeley.support.errors import InputError
from fwberkeley.text.formats import Format
from fwberkeley.text.inputs import Expectations, InputOptions, read_input
from fwberkeley.treebank.brackets import parse_tree

TAGS = frozenset({"PN", "VV", "AS", "PU", "NN", "CD", "P"})


def read(text, format=None):
    model = Expectations(TAGS, lambda line: [line.split()], takes_marks=True)
    return list(read_input(text.split("\n"), InputOptions(format), model))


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


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("他 走\n他/PN 走/VV", "line 2.*--format tagged"),
        ("标题\n(ROOT (IP (NN 雨)))", "line 2.*--format trees"),
        ("今天下雨，我们不出门。", "line 1.*--format raw"),
        ("他/PN 走/VV\n他 走", "line 2.*word/TAG"),
        ("比例/NN 1 2", "word/TAG"),
        ("1\t他\t_\t_\tPN\t_\t_\t_\n1\t走\t_\t_\tVV\t_\t_\t_", "line 2.*blank line"),
        ("<PP> 在 家", "never closed"),
        ("<PP> 在 家 </CC>", "closes nothing"),
    ],
)
def test_mixed_or_ambiguous_input_names_the_cause(text, named):
    with pytest.raises(InputError, match=named):
        read(text)


@pytest.mark.parametrize("text", ["他_PN 走_VV", "他 PN\n走 VV", "他\tpn\n走\tvv", "( (IP\n (PN 他) (VV 走)) )"])
def test_other_ways_to_write_tags_are_recognised(text):
    assert [(each.words, each.tags) for each in read(text)] == [(("他", "走"), ("PN", "VV"))]


def test_a_slash_in_a_word_is_no_tag():
    assert [each.words for each in read("TCP/IP\n每 秒 3 米/s")] == [("TCP/IP",), ("每", "秒", "3", "米/s")]


def test_marks_are_read_with_their_positions():
    (sentence,) = read("他/PN <PP>在/P 家/NN</PP> 睡/VV")
    assert (sentence.words, sentence.marks) == (("他", "在", "家", "睡"), (Phrase(1, 3, "pp"),))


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
    pieces = [*"他/() \t\n#_1", "NN", "<PP>", "</PP>", "ROOT", "\u3000", "\t_\t_\t_\t_"]
    for _ in range(5000):
        text = "".join(generator.choices(pieces, k=generator.randint(0, 14)))
        try:
            sentences = read(text, generator.choice([None, *Format]))
        except InputError:
            continue
        for sentence in sentences:
            assert sentence.tags is None or len(sentence.tags) == len(sentence.words)
            assert all(word.split() == [word] and not set(word) & set("()") for word in sentence.words), repr(text)


def test_fuzzed_sinica_gives_a_sound_tree_or_an_input_error():
    generator = random.Random(4)
    for _ in range(5000):
        line = list("#1:1.[0] S(agent:NP(Head:Nhaa:他)|Head:VC2:看|goal:NP(Head:Nab:書))#。(PERIODCATEGORY)")
        for _ in range(generator.randint(1, 3)):
            line[generator.randrange(len(line))] = generator.choice(["", *"()|:# ", "))"])
        (found,) = scan_sinica([(1, "".join(line))], "fuzz")
        assert isinstance(found, InputError) or parse_tree(str(found.tree)) == found.tree, "".join(line)
