"""Marks in raw, segmented and partly tagged text, and as offsets."""

import pytest
from helpers import cli, one_line, refusal, write

import fwberkeley
from fwberkeley import FwberkeleyError


@pytest.fixture(scope="module")
def zh():
    return fwberkeley.load("zh")


def nodes(tree):
    return [(node.label(), "".join(node.leaves())) for node in tree.subtrees()]


@pytest.mark.parametrize(
    "line",
    [
        "他喜欢<NP>咬死猎人的狗</NP>。",
        "他喜欢 <NP> 咬死猎人的狗 </NP> 。",
        "他喜欢<np>咬死猎人的狗</np>。",
        "他喜欢＜NP＞咬死猎人的狗＜／NP＞。",
        "他 喜欢 <NP> 咬死 猎人 的 狗 </NP> 。",
        "他 喜欢<NP>咬死 猎人 的 狗</NP>。",
        "他/PN 喜欢/VV <NP>咬死/VV 猎人/NN 的/DEC 狗/NN</NP> 。/PU",
        "他 喜欢 <NP> 咬死 猎人 的/DEC 狗 </NP> 。",
        "他|喜欢|<NP>咬死|猎人|的|狗</NP>|。",
        "s1\t他喜欢<NP>咬死猎人的狗</NP>。",
    ],
)
def test_a_mark_is_read_however_it_is_typed_and_offsets_point_into_the_line(zh, line):
    (tree,) = zh.parse([line], boundaries="marks")
    assert ("NP", "咬死猎人的狗") in nodes(tree) and len(tree.leaves()) >= 7
    assert [line[word.start : word.end] for word in tree.words] == tree.leaves()


def test_offsets_give_the_tree_that_typed_marks_give(zh):
    (typed,) = zh.parse(["<VP>咬死<NP>猎人的狗</NP></VP>"], boundaries="marks")
    assert zh.parse(["咬死猎人的狗"], marks=[[(0, 6, "VP"), (2, 6, "NP")]]) == [typed]
    assert zh.parse({"a": "咬死猎人的狗", "b": "你好"}, marks={"a": [(0, 6, "VP"), (2, 6, "NP")]})[0] == typed
    (listed,) = zh.parse([["咬死", "猎人", "的", "狗"]], marks=[[(0, 4, "VP"), (1, 4, "NP")]])
    assert {("VP", "咬死猎人的狗"), ("NP", "猎人的狗")} <= set(nodes(listed))


@pytest.mark.parametrize(
    ("line", "word", "tag"),
    [
        ("他吃<W>阿托伐他汀钙片</W>。", "阿托伐他汀钙片", None),
        ("他在<NR>图书</NR>馆看书。", "图书", "NR"),
        ("他 在 <NR>图书 馆</NR> 看 书", "图书馆", "NR"),
        ("他/PN 在/P <NR>图书/NN 馆/NN</NR> 看/VV 书/NN", "图书馆", "NR"),
        ("他 在/VV 图书馆 看 书", "在", "VV"),
        ("他住在<NR>New York</NR>。", "New_York", "NR"),
        ("他买了<NR>iPhone</NR>Pro。", "iPhone", "NR"),
        ("他读<NR>你好。再见</NR>这本书。", "你好。再见", "NR"),
        ("<NR>N</NR>和<NR>R</NR>来了。", "R", "NR"),
    ],
)
@pytest.mark.parametrize("method", ["guided", "baseline"])
def test_a_mark_fixes_a_word_and_its_tag(zh, line, word, tag, method):
    (tree,) = zh.parse([line], boundaries="marks", method=method)
    assert word in tree.leaves() and tag in (None, dict(tree.pos())[word])


def test_a_raw_word_is_cut_to_give_a_marked_phrase_its_function_word(zh):
    (tree,) = zh.parse(["他<PP>在乎</PP>休息。"], boundaries="marks")
    assert [(each.kind, each.function_word) for each in tree.phrases] == [("pp", "在")]


def test_each_sentence_of_a_line_gets_its_own_marks_and_a_mark_may_run_over_wrapped_lines(zh):
    first, second = zh.parse(["<!NP>他</!NP>来了。<LCP>我</LCP>走了。"], boundaries="marks")
    assert ("NP", "他") not in nodes(first) and ("LCP", "我") in nodes(second)
    (tree,) = zh.parse(["他喜欢<NP>咬死猎", "人的狗</NP>。"], boundaries="marks", join_lines=True)
    assert ("NP", "咬死猎人的狗") in nodes(tree)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("<NP>他的<VP>书</NP>丢了</VP>", "<NP>他的书</NP> and <VP>书丢了</VP> cross"),
        ("<NP><!NP>他的书</!NP></NP>丢了", "<NP>他的书</NP> and <!NP>他的书</!NP> contradict"),
        ("<NP><!X>他的书</!X></NP>丢了", "<NP>他的书</NP> and <!X>他的书</!X> contradict"),
        ("<DE><!DNP><!CP>他的</!CP></!DNP></DE>书", "<DE>他的</DE> and <!DNP>他的</!DNP> and <!CP>他的</!CP>"),
        ("<W>他的<NP>书</NP></W>丢了", "<W>他的书</W> and <NP>书</NP> contradict"),
        ("<NR><NN>书</NN></NR>丢了", "<NR>书</NR> and <NN>书</NN> contradict"),
        ("<NR>书/NN</NR> 丢/VV 了/AS", "<NR>书</NR> and <NN>书</NN> contradict"),
        ("<PP><NP>在</NP>家</PP>看书", "<PP>在家</PP> needs a preposition.*given <NP>在</NP>"),
        ("<CC>父母</CC>来了", "<CC>父母</CC> needs a conjunction.*too few"),
        ("他<NP></NP>来了", "<NP> has no words"),
        ("<NP>苹果</NP>和/CC香蕉很好吃。", "和/CC is no tag"),
        ("他<NP>来了", "<NP> is never closed"),
        ("他<NP>来</VP>了", "</VP> closes nothing, and <NP> is still open"),
        ("他<ZP>来</ZP>了", "<ZP> is no mark.* ADJP "),
        ("他/PN 来/zz 了", "no tag 'zz'"),
    ],
)
def test_faulty_marks_are_named_before_any_parsing(zh, line, message):
    with pytest.raises(FwberkeleyError, match=f"line 2: .*{message}"):
        zh.parse(["", line], boundaries="marks")


@pytest.mark.parametrize(
    ("sentences", "marks", "message"),
    [
        (["他来了"], [], "for each of the 1 items"),
        (["他来了"], [(0, 1, "NP")], "is not \\(start, end, label\\)"),
        (["他来了"], [[(0, 9, "NP")]], "end <= 3"),
        (["我们 来 了 。"], [[(0, 1, "NP")]], "inside the word '我们'"),
        (["他来了\n我走了"], [[(0, 6, "IP")]], "over the end of a line"),
        (["(IP (NP (PN 他)) (VP (VV 来)))"], [[(0, 1, "NP")]], "is for lines of text"),
        ({"a": "他来了"}, {"b": []}, "key 'b'"),
    ],
)
def test_faulty_offsets_are_refused(zh, sentences, marks, message):
    with pytest.raises(FwberkeleyError, match=message):
        zh.parse(sentences, marks=marks)


@pytest.mark.parametrize(
    "line", ["<NP>他的书</NP>丢了。", "他 <NP> 的 书 </NP>", "他<!X>的书", "他在<W>家里</W>", "<PP>在家</PP>"]
)
def test_undeclared_marks_are_an_error_and_never_words(zh, line):
    for call in (zh.parse, zh.phrases, zh.tag):
        with pytest.raises(FwberkeleyError, match=r"holds the mark .*--boundaries marks"):
            call([line])


def test_other_markup_stays_text_and_so_does_a_list_of_words(zh):
    (tree,) = zh.parse(["他写了List<M>、<URL>和<br>。"])
    assert "".join(tree.leaves()) == "他写了List<M>、<URL>和<br>。"
    words = ["他", "跑", "5", "km/m", "和", "user_cd", "<unk>", "<p>"]
    assert zh.parse([f"<X> {' '.join(words)} </X>"], boundaries="marks")[0].leaves() == words
    assert zh.parse([["<NP>", "来", "了"]])[0].leaves()[0] == "<NP>"


def test_marks_use_the_default_method_unless_only_the_splice_can_take_them(model, loaded):
    line = ["工厂 <PP> 在 比赛 中 </PP> 增加 了 产量 。"]
    assert loaded.parse(line, boundaries="marks")[0].probabilities
    assert fwberkeley.parse(model / "baseline.gr", line, boundaries="marks")[0].probabilities
    assert not fwberkeley.parse(model / "ALL_MODEL.gr", line, boundaries="marks")[0].probabilities
    assert not loaded.parse(line, boundaries="marks", engine="berkeley")[0].probabilities
    with pytest.raises(FwberkeleyError, match="takes no constraints"):
        loaded.parse(line, boundaries="marks", engine="berkeley", method="baseline")
    with pytest.raises(FwberkeleyError, match="splice takes only"):
        loaded.parse(["<NP> 工厂 </NP> 来 了"], boundaries="marks", method="splice")


def test_marks_do_not_get_a_segmented_line_cut_again(zh):
    lines = ["他 在 家 看 我 的 书 。", "我们 都 来 了 。", "<NP>北京大学</NP> <VP>很好</VP>"]
    assert zh.parse(lines, boundaries="marks")[2].leaves() == ["北京大学", "很好"]


def test_the_splice_passes_over_an_empty_mark_and_inner_ones(loaded):
    (tree,) = loaded.parse(["<PP> </PP> 他 <PP> <DE> 在 家 </DE> </PP> 看 书"], boundaries="marks", method="splice")
    assert ("PP", "在家") in nodes(tree)


def test_the_splice_takes_marks_in_raw_text(loaded):
    (tree,) = loaded.parse(["工厂<PP>在比赛中</PP>增加了产量。"], boundaries="marks", method="splice")
    assert ("PP", "在比赛中") in nodes(tree)


def test_the_command_skips_a_line_of_faulty_marks_only_if_asked(zh, tmp_path):
    file = write(tmp_path / "in.txt", "\ufeff<NP>他</NP>来了。\r\n<NP>他来了。\r\n")
    assert "line 2" in refusal(cli("parse", "zh", file, "--boundaries", "marks"))
    output = cli("parse", "zh", file, "--boundaries", "marks", "--skip-malformed").stdout
    assert output.splitlines() == [one_line(zh.parse(["他来了。"])[0]), "(())"]
