import random
from itertools import count, islice

import pytest
from support import SAMPLE_TREES, cli, one_line, refusal, start, words_of, write, write_trees

import fwberkeley
from fwberkeley.phrases.find import all_phrases, outermost_phrases
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.threads import map_in_order
from fwberkeley.treebank.brackets import parse_tree

ODD_LINES = "他  来 了 。\n他\u3000来\u3000了\u3000。\n他\t来\t了\t。 \n\n价格 ( 含 税 ) 上涨\n𠮷田 笑 了 🤣\n"
ODD_LINES += "变量 _PP_ 在 表 中\n真的 ? ? ? ? ? ? ? ?\n）\n的"
MARKED = "工厂/NN <PP> 在/P 比赛/NN 中/LC </PP> 增加/VV 了/AS 产量/NN 。/PU"


@pytest.mark.parametrize("method", ["baseline", "splice"])
def test_odd_lines_each_get_their_tree_under_an_ascii_locale(model, tmp_path, method):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    (tmp_path / "模型").symlink_to(model)
    result = cli("parse", tmp_path / "模型", "--method", method, stdin=ODD_LINES, env=ascii_only)
    lines = result.stdout.split("\n")[:-1]
    assert lines[0] == lines[1] == lines[2]
    expected = [" ".join(line.split()).replace("(", "-LRB-").replace(")", "-RRB-") for line in ODD_LINES.split("\n")]
    assert [line and words_of(line) for line in lines] == expected


@pytest.mark.parametrize("method", ["baseline", "splice"])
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


def test_marks_without_the_option_name_it(model):
    assert "--boundaries marks" in refusal(cli("parse", model, stdin=MARKED))


def test_gold_boundaries_are_kept_with_a_folder_or_a_bare_grammar(model):
    gold = SAMPLE_TREES[0::4]
    for source in (model, model / "ALL_MODEL.gr"):
        for wanted, tree in zip(gold, fwberkeley.parse(source, [each.to_nltk() for each in gold], boundaries="gold")):
            brackets = parse_tree(one_line(tree)).brackets
            assert all((a, b, label) in brackets for a, b, _, label in outermost_phrases(wanted))


def test_fallbacks_go_step_by_step_and_are_counted(loaded, caplog, tmp_path):
    lines = ["他/PN 来/VV 了/AS 。/PU", "<PP> 他/PN </PP> 来/VV 了/AS 。/PU", "他/DEG 来/DEG 了/DEG 。/DEG"]
    assert [tree.fallback for tree in fwberkeley.parse(loaded, lines, boundaries="marks")] == [
        None,
        "boundary",
        "untagged",
    ]
    assert "Fallbacks in 2 of 3 sentences" in caplog.text
    grammar = fwberkeley.train_grammar(["(ROOT (IP (NN 雨) (VV 停)))"], tmp_path / "X.gr", cycles=0)
    (tree,) = fwberkeley.parse(grammar, ["雨 停 了"])
    assert (one_line(tree), tree.fallback) == ("(ROOT (FRAG (X 雨) (X 停) (X 了)))", "flat")


def test_a_sentence_past_the_limit_gets_a_flat_tree_and_the_rest_goes_on(loaded, caplog):
    trees = fwberkeley.parse(loaded, ["他 来 了 。", "书 " * 20_000, "他 来 了 。"])
    assert [(len(tree.leaves()), tree.fallback) for tree in trees] == [(4, None), (20_000, "too-long"), (4, None)]
    assert "line 2" in caplog.text


def test_a_pipe_works_line_by_line(model):
    with start("parse", model, "--method", "splice") as process:
        for line in ("他 来 了 。", "我 在 家 看 书 。"):
            print(line, file=process.stdin, flush=True)
            assert words_of(process.stdout.readline()) == line
    assert process.returncode == 0


def test_input_is_read_only_a_little_ahead():
    source = count()
    assert list(islice(map_in_order(str, source, 2), 500)) == list(map(str, range(500)))
    assert next(source) < 600


def test_an_error_leaves_an_earlier_output_as_it_was(model, tmp_path):
    output = write(tmp_path / "out.mrg", "earlier")
    message = refusal(cli("parse", model, "-o", output, stdin="他/PN 来/VV\n他/r 来/v\n"))
    assert "line 2" in message and "'r'" in message and "NN" in message
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_tag_prints_marks_that_parse_reads(loaded):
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
    ],
)
def test_options_that_do_not_fit_say_what_would(loaded, options, message):
    with pytest.raises(FwberkeleyError, match=message):
        fwberkeley.parse(loaded, ["他 来 了"], **options)


def test_no_output_overwrites_an_input(model, tmp_path):
    trees = write_trees(tmp_path / "t.mrg", SAMPLE_TREES[:5])
    (tmp_path / "link.svg").symlink_to(trees)
    for command in (
        ["parse", model, trees, "-o", trees],
        ["parse", model, trees, "-o", model / "baseline.gr"],
        ["mark", trees, "-o", trees],
        ["draw", trees, "-o", tmp_path / "link.svg"],
        ["train-grammar", trees, "-o", trees, "--force"],
        ["train", trees, "-o", tmp_path, "--force"],
    ):
        assert "would overwrite the input" in refusal(cli(*command))
    with trees.open() as redirected:
        assert "would overwrite the input" in refusal(cli("mark", "-", "-o", trees, stdin=redirected))
