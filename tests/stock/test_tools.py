"""The trainer and the other tools of `fwberkeley stock`, against `java -cp`."""

import re
import shutil

import pytest
from helpers import CLEAN, QUICK_FLAGS, SAMPLE_TREES, cli, refusal, start, stock, unzipped, write, write_trees

import fwberkeley
from fwberkeley.stock.checks import checked_tree_lines, checked_treebank
from fwberkeley.stock.command import StockCommand

TREE_LINES = "".join(f"{tree}\n" for tree in SAMPLE_TREES[0:20:2])
TRAINING = ["-treebank", "SINGLEFILE", "-SMcycles", 1, *QUICK_FLAGS]
GOOD = "( (IP (PU ()\n  (NN 书) (PU ))) )"


def test_the_papers_training_command_gives_the_jars_grammars_and_log(data, tmp_path):
    command = "-path", data / "dev.mrg", "-out", tmp_path / "X_MODEL.gr", *TRAINING
    log = stock("GrammarTrainer", *command)
    expected = {path: unzipped(path) for path in tmp_path.iterdir()}
    for path in expected:
        path.unlink()
    result = cli("stock", "edu.berkeley.nlp.PCFG.LA.GrammarTrainer", *command)
    assert {path: unzipped(path) for path in tmp_path.iterdir()} == expected
    assert (result.returncode, result.stdout) == (0, log)


def test_the_trainer_reads_a_treebank_as_windows_saves_it(tmp_path):
    clean, saved = write(tmp_path / "a", TREE_LINES), write(tmp_path / "b", TREE_LINES.replace("\n", "\r\n"), "gb18030")
    for trees in (clean, saved):
        cli("stock", "GrammarTrainer", "-path", trees, "-out", f"{trees}.gr", *TRAINING, "-SMcycles", 0, check=True)
    assert unzipped(tmp_path / "a.gr") == unzipped(tmp_path / "b.gr")


def test_the_fast_trainer_takes_the_stock_command_line(data, tmp_path):
    output, flags = write(tmp_path / "X.gr", "old"), [*TRAINING, "-SMcycles", 2, "-hor", 1]
    command = "stock", "GrammarTrainer", "--engine", "fast", "-path", data / "dev.mrg", "-out", output
    cli(*command, *flags, check=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["X.gr", "X.gr_1_smoothing.gr", "X.gr_2_smoothing.gr"]
    same = fwberkeley.train_grammar(data / "dev.mrg", tmp_path / "Y.gr", engine="fast", flags=flags)
    assert unzipped(output) == unzipped(same)
    assert "cannot honour -simpleLexicon" in refusal(cli(*command, *flags, "-simpleLexicon"))
    assert "cannot honour -treebank WSJ" in refusal(cli(*command))


@pytest.mark.parametrize("flags", ["TreeScorer", "TreeLabeler -scores", "TreeLabeler -getPOSandYield"])
def test_a_tool_on_trees_writes_the_jars_bytes(grammar, flags):
    command, text = [*flags.split(), *(["-gr", grammar] if "Yield" not in flags else [])], f"\n(())\n{TREE_LINES}"
    result = cli("stock", *command, stdin=text)
    assert (result.returncode, result.stdout) == (0, stock(*command, stdin=text)) and len(result.stdout) > 100


def test_the_reranker_writes_the_jars_bytes(grammar, tmp_path):
    shutil.copy(grammar, tmp_path / "X.1")
    lists = write(tmp_path / "lists", stock("BerkeleyParser", "-gr", grammar, "-kbest", 3, stdin="他 来 了 。\n" * 2))
    command = "TreeReranker", "-grammar", tmp_path / "X", "-inputFile", lists, "-kBest", 2
    assert cli("stock", *command, "-nGrammars", 1).stdout == stock(*command, "-nGrammars", 1) != ""
    assert "needs -grammar X and -nGrammars N" in refusal(cli("stock", *command))


@pytest.mark.parametrize("tool", ["GrammarTester", "GrammarStatistics"])
def test_a_tool_on_a_treebank_writes_the_jars_report(tmp_path, monkeypatch, tool):
    monkeypatch.chdir(tmp_path)  # where GrammarStatistics leaves files
    trees = write_trees(tmp_path / "trees", CLEAN)  # with a recursive rule, its search may fill the memory
    command = tool, "-in", fwberkeley.train_grammar(trees, "X.gr", cycles=1), "-path", trees, "-treebank", "SINGLEFILE"
    result = cli("stock", *command, env={"FWBERKELEY_HEAP": "300m"})
    assert result.returncode == 0 and len(result.stdout) > 1000
    assert result.stdout == stock(*command)


def test_a_grammar_is_written_as_text_by_the_jar_and_from_a_model_folder(model, grammar, tmp_path):
    stock("WriteGrammarToTextFile", grammar, tmp_path / "theirs")
    cli("stock", "WriteGrammarToTextFile", grammar, tmp_path / "ours", check=True)
    cli("export-grammar", model, "-o", tmp_path / "exported", check=True)
    for suffix in ("grammar", "lexicon", "splits", "words"):
        assert len({(tmp_path / f"{name}.{suffix}").read_bytes() for name in ("theirs", "ours", "exported")}) == 1


def test_the_scorer_answers_an_open_pipe_and_stops_at_a_line_that_is_no_tree(grammar):
    with start("stock", "TreeScorer", "-gr", grammar) as process:
        print(SAMPLE_TREES[0], file=process.stdin, flush=True)
        assert float(process.stdout.readline()) < 0
        print(f"-1.5\t{SAMPLE_TREES[0]}", file=process.stdin, flush=True)
        assert process.wait() == 1 and "line 2: TreeScorer needs one whole tree" in process.stderr.read()


def test_a_failure_that_the_jar_ends_with_status_0_fails_the_command(data, grammar, tmp_path):
    assert "TreeLabeler failed: java.lang." in refusal(
        cli("stock", "TreeLabeler", "-gr", grammar, stdin="(A (ZZ b))\n")
    )
    (tmp_path / "X.gr_1_merging.gr").mkdir()
    command = "stock", "GrammarTrainer", "-path", data / "dev.mrg", *TRAINING, "-out"
    assert "GrammarTrainer failed: IOException" in refusal(cli(*command, tmp_path / "X.gr"))
    assert "it is a folder" in refusal(cli(*command, tmp_path))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{GOOD}\n<S ID=2>\n{GOOD}", "line 3: the jar silently stops"),
        (f"{GOOD})\n{GOOD}", "line 2: the jar silently stops"),
        (f"{GOOD}\n(())\n{GOOD}", "line 3: the jar silently stops"),
        (f"{GOOD}\n(TOP (NN 书))", "line 3: this tree has TOP on top"),
        (f"{GOOD}\n{GOOD[:-1]}\n{GOOD}", "line 3: this tree lacks a ')'"),
    ],
)
def test_a_treebank_that_the_jar_would_cut_short_is_refused(text, message):
    whole = list(enumerate(f"{GOOD} (ROOT (NN 书))\n\n{GOOD}".split("\n"), 1))
    assert list(checked_treebank(whole, "file")) == whole
    with pytest.raises(fwberkeley.FwberkeleyError, match=re.escape(message)):
        list(checked_treebank(enumerate(text.split("\n"), 1), "file"))


@pytest.mark.parametrize(
    ("tool", "line", "message"),
    [
        ("TreeLabeler", "(A (B c)) (A (B c))", "one whole tree"),
        ("TreeLabeler", " ", "one whole tree"),
        ("TreeLabeler", "(A (B c)", "one whole tree"),
        ("TreeLabeler", f"(A {'(B c)' * 1001})", "1001 words"),
        ("TreeReranker", "(A (B c))", "an empty line after the last list"),
    ],
    ids=["two", "space", "half", "long", "unended"],
)
def test_a_line_that_a_tool_would_leave_out_is_refused(tool, line, message):
    with pytest.raises(fwberkeley.FwberkeleyError, match=message):
        list(checked_tree_lines([(1, line)], "file", StockCommand(tool, ())))
