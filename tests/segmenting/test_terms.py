"""`--dictionary`."""

import pytest
from helpers import cli, refusal, write

import fwberkeley

DRUG, SENTENCE = "阿托伐他汀钙片", "患者每天服用阿托伐他汀钙片。"


@pytest.fixture(scope="module")
def zh():
    return fwberkeley.load("zh")


@pytest.mark.parametrize(
    ("entry", "tags"),
    [
        (DRUG, None),
        (f"{DRUG} 3", None),
        (f"{DRUG} 3 nr", {"NR"}),
        (f"{DRUG} nz", {"NR", "NN"}),
        (f"{DRUG}\t3\tNR", {"NR"}),
        (f"{DRUG},NR", {"NR"}),
        (f"  {DRUG}\u3000ＮＲ ", {"NR"}),
        ("阿托伐他汀鈣片 nr", {"NR"}),
        (f"{DRUG}\tnr\t3", {"NR"}),
        (f'"{DRUG}",3,nr,', {"NR"}),
        (f"{DRUG};3;nr", {"NR"}),
        (f"{DRUG}/nr", {"NR"}),
        (f"{DRUG} 3 nr # a note", {"NR"}),
        (f"{DRUG},,", None),
        (f"{DRUG} 3 药品", None),
        (f"{DRUG} 3 drug", None),
        (f"{DRUG} DRUG", None),
    ],
)
def test_a_term_stays_whole_with_its_tag_however_it_is_written(zh, entry, tags):
    for text in (SENTENCE, SENTENCE.replace("钙", "鈣")):
        (tree,) = zh.parse([text], dictionary=[entry])
        word, tag = tree.pos()[-2]
        assert len(word) == len(DRUG) and (tags is None or tag in tags)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_every_command_reads_a_dictionary_as_users_save_it(tmp_path, encoding):
    lines = ["", f"{DRUG} 3 nr", "二甲双胍缓释片 n", "高血压患者 5", "心脑血管疾病", "低密度脂蛋白胆固醇", ""]
    terms = write(tmp_path / "terms.txt", "\r\n".join(lines), encoding)
    assert f"(NR {DRUG})" in cli("parse", "zh", "--dictionary", terms, stdin=SENTENCE).stdout
    assert f" {DRUG}/NR" in cli("tag", "zh", "--dictionary", terms, stdin=SENTENCE).stdout


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("中将", "会议中将讨论这个问题。"),
        ("中将", "会议中将讨论产品和服务。"),
        ("和服", "我们提供产品和服务。"),
        ("和服", "产品和 服务都好。"),
        ("品和", "产品和服务都好。"),
    ],
)
def test_a_term_does_not_fire_across_a_plain_boundary(zh, term, text):
    assert zh.parse([text], dictionary=[term], format="raw") == zh.parse([text], format="raw")


@pytest.mark.parametrize(
    ("term", "text", "word"),
    [
        ("中将", "他是一名陆军中将。", "中将"),
        ("在下坂本", "他在看在下坂本。", "在下坂本"),
        ("new york", "他住在New York。", "New_York"),
        ("iPhone 15 3", "他买了iPhone 15。", "iPhone_15"),
        ("A_型流感", "他得了A_型流感。", "A_型流感"),
        ("维生素B12", "他缺维生素B12。", "维生素B12"),
        ("你好，李焕英", "我看了你好，李焕英。", "你好，李焕英"),
    ],
)
def test_a_term_may_hold_function_words_latin_words_and_marks(zh, term, text, word):
    assert word in zh.parse([text], dictionary=[term])[0].leaves()


def test_a_general_word_list_overrules_only_with_what_the_segmenter_does_not_know(zh):
    text, own = ["公共卫生部门研究阿托伐他汀钙片。"], ["公共卫生 n", "研究 3 n", f"{DRUG} nr"]
    common = [word for word in zh._stored.names_in("baseline.gr").words if len(word) == 2]
    assert {("公共卫生", "NN"), ("研究", "NN"), (DRUG, "NR")} <= set(zh.parse(text, dictionary=own)[0].pos())
    (tree,) = zh.parse(text, dictionary=[*common, *own])
    assert "公共卫生" not in tree.leaves() and {("研究", "VV"), (DRUG, "NR")} <= set(tree.pos())


def test_the_longest_term_wins_and_a_frequency_of_zero_is_no_term(zh):
    (tree,) = zh.parse([SENTENCE], dictionary=["用阿托", "阿托伐他汀", DRUG, f"服用{DRUG} 3", f"服用{DRUG} 0"])
    assert DRUG in tree.leaves()


def test_given_words_stay_and_marks_and_given_tags_overrule_the_dictionary(zh):
    terms = {DRUG: "NR", "患者": "NR", "在": "VV"}
    assert zh.parse([["患者", "吃", "阿托伐他汀", "钙片"]], dictionary=terms)[0].pos()[0] == ("患者", "NR")
    assert zh.parse([["患者", "吃", "阿托伐他汀", "钙片"]], dictionary=terms)[0].leaves()[-1] == "钙片"
    assert zh.parse(["患者/NN 来/VV"], dictionary=terms)[0].pos()[0] == ("患者", "NN")
    (tree,) = zh.parse(["<NN>患者</NN><PP>在家</PP>吃<W>阿托伐他汀</W>钙片。"], dictionary=terms, boundaries="marks")
    assert tree.pos()[:2] == [("患者", "NN"), ("在", "P")] and "阿托伐他汀" in tree.leaves()


def test_several_dictionaries_all_count(tmp_path):
    first, second = write(tmp_path / "a.txt", f"{DRUG} nr"), write(tmp_path / "b.txt", "患者每天 nr")
    output = cli("tag", "zh", "--dictionary", first, "--dictionary", second, stdin=SENTENCE).stdout
    assert f"{DRUG}/NR" in output and "患者每天/NR" in output


def test_tag_marks_no_phrase_whose_function_word_a_term_has_retagged(zh):
    assert "<PP>" not in zh.tag(["他在家里看书。"], dictionary={"在": "VV"})[0]


def test_the_jar_and_the_splice_keep_terms_and_tags_too(loaded):
    for method in ("baseline", "splice"):
        assert (DRUG, "NR") in loaded.parse([SENTENCE], dictionary={DRUG: "NR"}, method=method)[0].pos()


def test_a_dictionary_needs_a_model_folder_and_is_never_overwritten(grammar, tmp_path):
    terms = write(tmp_path / "terms.txt", DRUG)
    assert "needs a model folder" in refusal(cli("parse", grammar, "--dictionary", terms, stdin="他 来"))
    assert "overwrite" in refusal(cli("parse", "zh", "--dictionary", terms, "-o", terms, stdin=SENTENCE))
    with pytest.raises(fwberkeley.FwberkeleyError, match="put it in a list"):
        fwberkeley.parse("zh", [SENTENCE], dictionary=DRUG)
