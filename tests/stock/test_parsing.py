"""`fwberkeley stock BerkeleyParser` against `java -cp`."""

import gzip
import re
import shutil

import numpy as np
import pytest
from helpers import SAMPLE_TREES, cli, refusal, start, stock, write

import fwberkeley

TREES = SAMPLE_TREES[1::12]
ODD_LINES = ["", "( 他 )", " 他\t来  了　。 ", "第三十 2001年 约翰·史密斯"]
WORDS = "".join(f"{line}\n" for line in [*(" ".join(tree.words) for tree in TREES), *ODD_LINES])
ROWS = "".join("".join(f"{word}\t{tag}-X\n" for word, tag in zip(each.words, each.tags)) + "\n" for each in TREES)
UNPARSABLE_ROWS = "了\tDEC\n了\tP\n\t\n他\tZZ\n来\tVV\n\n"
NUMBER = re.compile(r"-?\d+\.\d+(?:[Ee]-\d+)?")


def ours(grammar, flags="", stdin=WORDS):
    return cli("stock", "BerkeleyParser", "-gr", grammar, *flags.split(), stdin=stdin)


def theirs(grammar, flags="", stdin=WORDS):
    return stock("BerkeleyParser", "-gr", grammar, *flags.split(), stdin=stdin)


@pytest.mark.parametrize(
    ("flags", "text"),
    [
        ("-chinese -accurate -confidence -modelScore -sentence_likelihood -maxLength 12", WORDS),
        ("-kbest 4 -modelScore -tree_likelihood -maxLength 12", WORDS.replace("\n\n", "\n")),
        ("-viterbi -binarize -substates -modelScore", WORDS),
        ("-useGoldPOS -variational", ROWS + UNPARSABLE_ROWS),
        ("-useGoldPOS -kbest 2", ROWS),
        ("-tokenize", "He didn't (really) come, did he?\n"),
        ("-viterbi -binarize -scores", WORDS),
        ("-ec_format -kbest 2 -tree_likelihood", "<s a1 > 他 来 了 。 </s>\n"),
    ],
    ids=lambda value: value if value.startswith("-") else "",
)
def test_the_parser_writes_the_jars_bytes(grammar, flags, text):
    result = ours(grammar, flags, text)
    assert (result.returncode, result.stdout) == (0, theirs(grammar, flags, text)) and "(" in result.stdout


def test_files_threads_and_a_full_class_name_give_the_same_bytes(grammar, tmp_path):
    source, output = write(tmp_path / "句子.txt", f"\ufeff{WORDS}".replace("\n", "\r\n")), tmp_path / "out"
    files = "-inputFile", source, "-outputFile", output
    cli("stock", "edu.berkeley.nlp.PCFGLA.BerkeleyParser", "-gr", grammar, *files, "-nThreads", 2, check=True)
    assert output.read_text(encoding="utf-8") == theirs(grammar)
    assert "overwrite the input" in refusal(ours(grammar, f"-inputFile {source} -outputFile {source}"))


def test_a_late_fault_keeps_the_answers_before_it_and_a_pipes_encoding_can_be_named(grammar, tmp_path):
    with write(tmp_path / "rows", f"{ROWS}他\tPN\n", "gb18030").open("rb") as rows:
        result = ours(grammar, f"--encoding gb18030 -useGoldPOS -outputFile {tmp_path / 'out'}", rows)
    assert "needs an empty line" in refusal(result)
    assert (tmp_path / "out").read_text(encoding="utf-8") == theirs(grammar, "-useGoldPOS", ROWS)


def test_a_product_reads_numbered_grammars(data, grammar, tmp_path):
    shutil.copy(grammar, tmp_path / "X.0")
    fwberkeley.train_grammar(data / "train.mrg", tmp_path / "X.1", cycles=2, seed=9, engine="fast")
    expected = theirs(tmp_path / "X", "-nGrammars 2").replace("Using scaling code\n", "")
    assert ours(tmp_path / "X", "-nGrammars 2").stdout == expected != theirs(grammar)
    scored = "-nGrammars 2 -sentence_likelihood -modelScore", WORDS.splitlines()[0]
    assert ours(tmp_path / "X", *scored).stdout == theirs(tmp_path / "X", *scored) != ""
    assert "product of grammars has no" in refusal(ours(tmp_path / "X", "-nGrammars 2 -tree_likelihood"))
    assert share_of_equal_lines(ours(tmp_path / "X", "-nGrammars 2 --engine fast").stdout, expected) > 0.85


@pytest.mark.timeout(120)
@pytest.mark.parametrize("engine", ["berkeley", "fast"])
def test_each_line_of_an_open_pipe_is_answered_at_once(grammar, engine):
    with start("stock", "--engine", engine, "BerkeleyParser", "-gr", grammar, "-kbest", 2, "-maxLength", 7) as process:
        for line, starts in (("我 在 学校 看 他 的 书", ["( (", "( (", "\n"]), ("他 " * 8, ["(()", "\n"])):
            print(line, file=process.stdin, flush=True)
            assert [process.stdout.readline()[:3] for _ in starts] == starts


def share_of_equal_lines(first, second):
    lines = zip(first.splitlines(), second.splitlines(), strict=True)
    return np.mean([NUMBER.sub("0", a) == NUMBER.sub("0", b) for a, b in lines])


@pytest.mark.parametrize(
    ("flags", "text"),
    [("-chinese -confidence -sentence_likelihood -maxLength 14", WORDS), ("-useGoldPOS -binarize -modelScore", ROWS)],
    ids=["words", "tags"],
)
def test_the_fast_engine_keeps_the_protocol(grammar, flags, text):
    assert (
        share_of_equal_lines(ours(grammar, f"{flags} --engine fast", text).stdout, theirs(grammar, flags, text)) > 0.85
    )


@pytest.mark.parametrize("engine", ["berkeley", "fast"])
def test_a_root_with_several_children_and_a_failed_parse_look_as_in_the_jar(tmp_path, engine):
    grammar = fwberkeley.train_grammar(["(ROOT (NP (NN 书)) (PU 。))"] * 3, tmp_path / "X.gr", cycles=1)
    text, flags = "书 。\n书 书 。\n", "-modelScore"
    expected = theirs(grammar, flags, text).replace("-0.0", "0.0")
    assert ours(grammar, f"{flags} --engine {engine}", text).stdout.replace("-0.0", "0.0") == expected
    assert expected == "0.00000000\t( ( (NP (NN 书)) (PU 。)) )\n-Infinity\t(())\n"


def test_a_sentence_that_the_jar_leaves_out_keeps_its_place_and_fails_the_command(tmp_path):
    grammar = fwberkeley.train_grammar(["(ROOT (NP (NN 书) (PU 。)))"] * 3, tmp_path / "X.gr", cycles=1)
    text = "书 书 。\n书 。\n"
    result = ours(grammar, "-tree_likelihood", text)
    assert result.stdout == "-Infinity\t(())\n" + theirs(grammar, "-tree_likelihood", text)
    assert "line 1: with -tree_likelihood" in refusal(result)


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        ("-useGoldPOS", "他\tPN\n", "line 1: -useGoldPOS needs an empty line"),
        ("-useGoldPOS", "他\tPN\n\n\n来\tVV\n\n", "line 3: -useGoldPOS needs a word, a tab"),
        ("-useGoldPOS", "他 PN\n\n", "line 1: -useGoldPOS needs a word, a tab"),
        ("-inputFile missing.txt", "", "missing.txt: No such file"),
        ("-scores -tree_likelihood", "", "could leave out a sentence"),
        ("-kBest 2", "", "no flag -kBest"),
        ("-kbest two", "", "-kbest takes a whole number"),
        ("-maxLength", "", "-maxLength needs a value"),
        ("--engine fast -render", "", "cannot honour -render"),
        ("--engine fast -variational", "", "cannot honour -variational"),
        ("--engine fast -kbest 2 -viterbi", "", "cannot honour -kbest with -viterbi"),
    ],
)
def test_what_the_jar_would_swallow_is_an_error(grammar, flags, text, message):
    assert message in refusal(ours(grammar, flags, text))


@pytest.mark.parametrize("tool", ["BerkeleyParser", "TreeScorer"])
def test_a_grammar_must_pass_the_allow_list(tmp_path, tool):
    date = b"\xac\xed\0\5sr\0\x0ejava.util.Datehj\x81\x01KYt\x19\3\0\0xpw\x08" + bytes(8) + b"x"
    (tmp_path / "X.gr").write_bytes(gzip.compress(date))
    result = cli("stock", tool, "-gr", tmp_path / "X.gr")
    assert "it holds a java.util.Date" in refusal(result)
    assert ("REJECTED" in result.stdout) == (tool == "TreeScorer")


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("parse -gr X.gr", "the grammar as the first argument"),
        ("parse zh -outputFile x", "give -o."),
        ("parse zh -tree_likelihood", "--score tree-likelihood"),
        ("parse zh -render", "stock BerkeleyParser"),
        ("train-grammar -path x -out X.gr", "the trees as the first argument"),
        ("train-grammar x -o X.gr -hor 1", "`-- -hor`"),
        ("stock -Xmx4g BerkeleyParser", "--heap 4g"),
        ("stock -gr X.gr", "The tools are BerkeleyParser"),
        ("stock --engine fast TreeScorer -gr X.gr", "has no TreeScorer"),
    ],
)
def test_a_misplaced_flag_gets_our_spelling(command, advice):
    assert advice in refusal(cli(*command.split()))


def test_parse_points_to_the_scorer_when_asked_to_score_trees(grammar):
    result = cli("parse", grammar, "--engine", "fast", "--score", "confidence", stdin=f"{TREES[0]}\n")
    assert "stock TreeScorer" in result.stderr
