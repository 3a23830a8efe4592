import random

import pytest
from helpers import SAMPLE_TREES, one_line

import fwberkeley
from fwberkeley.function_phrases.find import all_phrases, outermost_phrases
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.brackets import parse_tree
from fwberkeley.treebank.tagsets import CTB_TAGS

MARKED = "工厂/NN <PP> 在/P 比赛/NN 中/LC </PP> 增加/VV 了/AS 产量/NN 。/PU"


@pytest.mark.parametrize("method", ["baseline", "splice", "guided"])
def test_every_parse_has_exactly_the_inputs_words(loaded, method):
    generator = random.Random(8)
    words = ["在", "的", "和", "中", "书", "看", "。", "_PP_", "_CC_NP_", "<PP>", "</PP>", "ROOT", "@NP", "-NONE-"]
    tags = ["P", "DEG", "DEC", "CC", "LC", "NN", "VV", "PU"]
    plain = [generator.choices(words, k=generator.randint(1, 9)) for _ in range(120)]
    tagged = [[(word, generator.choice(tags)) for word in sentence] for sentence in plain]
    for given in (plain, tagged):
        trees = fwberkeley.parse(loaded, given, method=method)
        assert [tree.leaves() for tree in trees] == plain
        assert not [node for tree in trees for node in tree.subtrees() if node.label().startswith(("_", "@"))]


@pytest.mark.parametrize(
    "line", [MARKED, " ".join(token.rpartition("/")[0] if token[0] != "<" else token for token in MARKED.split())]
)
def test_a_mark_becomes_a_phrase(loaded, line):
    (tree,) = fwberkeley.parse(loaded, [line], method="splice", boundaries="marks")
    assert (1, 4, "PP") in parse_tree(one_line(tree)).brackets


def test_a_marked_coordination_gets_its_label_from_the_parser(loaded):
    (tree,) = fwberkeley.parse(loaded, ["<CC> 老师/NN 和/CC 学生/NN </CC> 来/VV 了/AS 。/PU"], boundaries="marks")
    assert all_phrases(parse_tree(one_line(tree))) == [(0, 3, "cc", "NP")]


def test_gold_boundaries_are_kept_with_a_folder_or_a_bare_grammar(model):
    gold = SAMPLE_TREES[0::4]
    for source in (model, model / "ALL_MODEL.gr"):
        for wanted, tree in zip(gold, fwberkeley.parse(source, [each.to_nltk() for each in gold], boundaries="gold")):
            brackets = parse_tree(one_line(tree)).brackets
            assert all((a, b, label) in brackets for a, b, _, label in outermost_phrases(wanted))


def test_fallbacks_go_step_by_step_and_are_counted(loaded, caplog, tmp_path):
    lines = ["他/PN 来/VV 了/AS 。/PU", "<PP> 他/PN </PP> 来/VV 了/AS 。/PU", "他/DEG 来/DEG 了/DEG 。/DEG"]
    assert [tree.fallback for tree in fwberkeley.parse(loaded, lines, boundaries="marks", method="splice")] == [
        None,
        "boundary",
        "untagged",
    ]
    assert "Fallbacks in 2 of 3 sentences" in caplog.text
    grammar = fwberkeley.train_grammar(["(ROOT (IP (NN 雨) (VV 停)))"], tmp_path / "X.gr", cycles=0)
    (tree,) = fwberkeley.parse(grammar, ["雨 停 了"])
    assert (one_line(tree), tree.fallback) == ("(ROOT (FRAG (X 雨) (X 停) (X 了)))", "flat")


@pytest.mark.parametrize("modes", ["viterbi", "viterbi binarize substates"])
def test_viterbi_mode_reports_an_empty_chart(tmp_path, modes):
    grammar = fwberkeley.train_grammar(["(ROOT (IP (NN 雨) (VV 停)))"], tmp_path / "X.gr", cycles=1)
    trees = fwberkeley.parse(grammar, ["雨", "雨 停 了", "雨 停"], **dict.fromkeys(modes.split(), True))
    assert [tree.fallback for tree in trees] == ["flat", "flat", None]


def test_a_sentence_past_the_limit_gets_a_flat_tree_and_the_rest_goes_on(loaded, caplog):
    trees = fwberkeley.parse(loaded, ["他 来 了 。", "书 " * 20_000, "他 来 了 。"], method="baseline")
    assert [(len(tree.leaves()), tree.fallback) for tree in trees] == [(4, None), (20_000, "too-long"), (4, None)]
    assert "line 2" in caplog.text


def test_tag_prints_marks_that_parse_reads(crf_model):
    loaded = fwberkeley.load(crf_model)
    trees = SAMPLE_TREES[0:40:2]
    lines = fwberkeley.tag(loaded, [tree.to_nltk() for tree in trees])
    assert sum(line.count("</") for line in lines) == sum(len(outermost_phrases(tree)) for tree in trees)
    assert [tuple(tree.leaves()) for tree in fwberkeley.parse(loaded, lines, boundaries="marks")] == [
        t.words for t in trees
    ]
    untagged, blank = fwberkeley.tag(loaded, ["这 是 我 的 书 。", ""])
    assert ("<DE> 我/PN 的/DEG </DE>" in untagged, blank) == (True, "")


def test_raw_text_is_split_into_sentences_and_words(loaded):
    known = [tree for tree in SAMPLE_TREES[0::2] if tree.words[-1] == "。"][:3]
    lines = ["".join(word for tree in known for word in tree.words), "", "他说：“买iPhone 15要3.5万(含税)！”好。"]
    *first, blank, quoted, last = (tree.leaves() for tree in fwberkeley.parse(loaded, lines, format="raw"))
    assert (first, blank, last[-1]) == ([list(tree.words) for tree in known], [], "。")
    assert "".join(quoted) == "他说：“买iPhone15要3.5万-LRB-含税-RRB-！”"


def test_raw_text_is_not_cut_at_abbreviations_or_inside_straight_quotes(loaded):
    trees = fwberkeley.parse(loaded, ['看 www.example.com 吧。Mr. Li 说"好。"我走了。'], format="raw")
    assert ["".join(tree.leaves()) for tree in trees] == ["看www.example.com吧。", 'Mr.Li说"好。"', "我走了。"]


def test_one_tree_is_one_sentence_and_one_tagged_sentence_needs_a_list(loaded):
    assert len(fwberkeley.parse(loaded, SAMPLE_TREES[0].to_nltk()[0])) == 1
    with pytest.raises(FwberkeleyError, match="list of sentences"):
        fwberkeley.parse(loaded, [("他", "PN"), ("来", "VV")])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "guided"}, "--tagger span"),
        ({"method": "baseline", "boundaries": "gold"}, "--method splice"),
        ({"boundaries": "gold"}, "--format trees"),
        ({"method": "splice", "kbest": 3}, "--method baseline"),
        ({"substates": True}, "--viterbi"),
        ({"method": "best"}, "--method takes one of baseline, splice, guided"),
        ({"max_words": 5000}, "--max-words"),
    ],
)
def test_conflicting_options_are_refused_with_advice(crf_model, options, message):
    with pytest.raises(FwberkeleyError, match=message):
        fwberkeley.parse(crf_model, ["他 来 了"], **options)


@pytest.mark.parametrize("method", ["baseline", "splice", "guided"])
def test_a_model_reads_any_ctb_tag_as_its_nearest_and_gives_it_back(loaded, method):
    given = [[("他", "PN"), ("看", "VV"), ("书", tag), ("。", "PU")] for tag in sorted(CTB_TAGS)]
    trees = loaded.parse(given, method=method, engine="fast")
    assert [tree.pos() for tree in trees if tree.fallback != "untagged"] == [
        pairs for pairs, tree in zip(given, trees) if tree.fallback != "untagged"
    ]
    by_tag = dict(zip(sorted(CTB_TAGS), trees))
    assert str(by_tag["URL"]).replace("URL", "NN") in (str(by_tag["NN"]), str(by_tag["NR"]).replace("NR", "NN"))
