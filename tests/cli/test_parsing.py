"""`parse` as a process: pipes, locales, kills and bad lines."""

import pytest
from helpers import SAMPLE_TREES, cli, refusal, start, wait_for, words_of, write, write_trees

import fwberkeley

METHODS = ["baseline", "splice", "guided"]
ODD_LINES = "他  来 了 。\n他\u3000来\u3000了\u3000。\n他\t来\t了\t。 \n\n价格 ( 含 税 ) 上涨\n𠮷田 笑 了 🤣\n"
ODD_LINES += "变量 _PP_ 在 表 中\n真的 ? ? ? ? ? ? ? ?\n）\n的"
TAGGED = [" ".join(map("/".join, zip(tree.words, tree.tags))) + "\n" for tree in SAMPLE_TREES[0:120:2]]
BAD_TAGS = "他/r 来/v\n"


def kept_sentences(output):
    return sum(file.read_bytes().count(b"\n") for file in output.parent.glob(f"{output.name}.partial/[!.]*"))


@pytest.mark.parametrize("method", METHODS)
def test_odd_lines_each_get_their_tree_under_an_ascii_locale(model, tmp_path, method):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    (tmp_path / "模型").symlink_to(model)
    result = cli("parse", tmp_path / "模型", "--method", method, stdin=ODD_LINES, env=ascii_only)
    lines = result.stdout.split("\n")[:-1]
    assert lines[0] == lines[1] == lines[2]
    expected = [" ".join(line.split()).replace("(", "-LRB-").replace(")", "-RRB-") for line in ODD_LINES.split("\n")]
    assert [line and words_of(line) for line in lines] == expected


@pytest.mark.parametrize("method", METHODS)
def test_a_pipe_works_line_by_line(model, method):
    with start("parse", model, "--method", method) as process:
        for line in ("他 来 了 。", "我 在 家 看 书 。"):
            print(line, file=process.stdin, flush=True)
            assert words_of(process.stdout.readline()) == line
        process.communicate()
    assert process.returncode == 0


def test_undeclared_marks_are_refused_with_the_option_that_reads_them(model):
    assert "--boundaries marks" in refusal(cli("parse", model, stdin="他/PN <PP> 在/P 家/NN </PP> 来/VV"))


def test_an_error_leaves_an_earlier_output_as_it_was(model, tmp_path):
    output = write(tmp_path / "out.mrg", "earlier")
    message = refusal(cli("parse", model, "-o", output, stdin=f"他/PN 来/VV\n{BAD_TAGS}"))
    assert "line 2" in message and "'r'" in message and "NN" in message
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_file_is_checked_before_any_of_it_is_parsed(model, tmp_path):
    result = cli("parse", model, write(tmp_path / "in.txt", "".join([*TAGGED, BAD_TAGS])))
    assert "line 61" in refusal(result) and "--skip-malformed" in result.stderr
    assert result.stdout == ""


def test_a_bad_line_in_a_pipe_does_not_cost_the_trees_before_it(model, tmp_path):
    output = tmp_path / "out.mrg"
    assert "line 61" in refusal(cli("parse", model, "-o", output, stdin="".join([*TAGGED, BAD_TAGS])))
    mended = "".join([*TAGGED, "他/PN 来/VV\n"])
    assert "Resuming after 60 sentences" in cli("parse", model, "-o", output, stdin=mended).stderr
    assert output.read_text() == cli("parse", model, stdin=mended).stdout
    assert list(tmp_path.iterdir()) == [output]


@pytest.mark.parametrize("options", ["--method guided", "--kbest 3 --score confidence"])
def test_a_killed_parse_goes_on_as_far_as_the_input_is_the_same(model, tmp_path, options):
    output = tmp_path / "out.mrg"
    command = ["parse", model, *options.split()]
    with start(*command, "-o", output) as process:
        print(*TAGGED[:30], sep="", end="", file=process.stdin, flush=True)
        wait_for(lambda: kept_sentences(output) == 30)
        assert "Another command is writing" in refusal(cli(*command, "-o", output))
        process.kill()
    source = write(tmp_path / "in.txt", "".join([*TAGGED[:25], "\n", *TAGGED[25:]]))
    assert "Resuming after 25 sentences" in cli(*command, source, "-o", output).stderr
    assert output.read_text() == cli(*command, source).stdout
    assert set(tmp_path.iterdir()) == {source, output}


def test_kept_trees_serve_no_other_method_and_a_torn_entry_is_parsed_again(model, tmp_path):
    output, good = tmp_path / "out.mrg", "".join(TAGGED)
    refusal(cli("parse", model, "--method", "splice", "-o", output, stdin=good + BAD_TAGS))
    (journal,) = tmp_path.glob("out.mrg.partial/[!.]*")
    journal.write_bytes(journal.read_bytes()[:-9])
    assert "Resuming" not in refusal(cli("parse", model, "--method", "baseline", "-o", output, stdin=good + BAD_TAGS))
    assert "Resuming after 59" in cli("parse", model, "--method", "splice", "-o", output, stdin=good).stderr
    assert list(map(words_of, output.read_text().splitlines())) == [" ".join(t.words) for t in SAMPLE_TREES[0:120:2]]


@pytest.mark.parametrize(
    "text",
    [
        "他/PN 来/VV\n他/PN 来\n我/PN 走/VV",
        f"他/PN 来/VV\n{BAD_TAGS}我/PN 走/VV",
        "他\tPN\n来\tVV\n\n他\tPN\n来\n\n我\tPN\n走\tVV",
        "(ROOT (IP (PN 他) (VV 来)))\n(ROOT (IP (PN 他) (VV 来))\n(ROOT (IP (PN 我) (VV 走)))",
    ],
)
def test_skipping_a_malformed_sentence_keeps_the_output_in_step(model, tmp_path, text):
    result = cli("parse", model, write(tmp_path / "in.txt", text), "--skip-malformed")
    assert result.stdout.splitlines()[1] == "(())" and result.stderr.count("Skipped") == 1
    gold = [f"(ROOT (IP {words}))" for words in ("(PN 他) (VV 来)", "(PN 他) (VV 来)", "(PN 我) (VV 走)")]
    assert fwberkeley.evaluate(gold, result.stdout.splitlines()).failed == 1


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


def test_the_papers_input_one_parses_with_a_phrase_grammar(model):
    tree = cli("parse", model / "ALL_MODEL.gr", stdin="我们/PN _PP_ 看/VV 书/NN 。/PU").stdout
    assert "(PP (_PP_ _PP_))" in tree


def test_unsegmented_text_is_parsed_by_a_model_and_refused_by_a_plain_grammar(model, grammar):
    text = "".join(SAMPLE_TREES[0].words)
    assert words_of(cli("parse", model, stdin=text).stdout) == " ".join(SAMPLE_TREES[0].words)
    assert "looks like unsegmented text" in refusal(cli("parse", grammar, stdin=text))
