"""Kills, interrupts, full disks and other people's files. The processes are real."""

import gzip
import resource
import shutil
import signal
import subprocess
import sys
from collections import namedtuple

import jpype
import pytest
from helpers import SAMPLE_TREES, cli, refusal, start, unzipped, wait_for, write_trees

import fwberkeley
from fwberkeley.corpora.source import SAMPLE
from fwberkeley.grammar.jar import jvm
from fwberkeley.grammar.jar.grammar_file import serialise
from fwberkeley.support.errors import FwberkeleyError

ENDLESS = ["--", "-splitMaxIt", "1000000"]


@pytest.mark.parametrize("engine", ["berkeley", "fast"])
def test_a_killed_training_goes_on_to_the_same_bytes(tmp_path, engine):
    # Many labels crowd the hash maps whose order decides which rule gets which random number.
    trees = [str(tree).replace("(VP (", f"(VP{number % 23} (") for number, tree in enumerate(SAMPLE_TREES)]
    source, output = write_trees(tmp_path / "t.mrg", trees), tmp_path / "out" / "X.gr"
    command = ["train-grammar", source, "-o", output, "--cycles", 3, "--engine", engine, "--", "-splitMaxIt", 20]
    with start(*command) as process:
        checkpoint = "cycle-1.arrays" if engine == "fast" else "cycle-1.gr"
        wait_for(lambda: list(tmp_path.glob(f"out/X.gr.partial/*/{checkpoint}")))
        process.kill()
    assert not output.exists()
    resumed = cli(*command)
    assert resumed.returncode == 0 and "Resuming after cycle" in resumed.stderr, resumed.stderr
    assert list(output.parent.iterdir()) == [output]
    whole = fwberkeley.train_grammar(
        source, tmp_path / "whole.gr", cycles=3, engine=engine, flags=["-splitMaxIt", "20"]
    )
    assert unzipped(output) == unzipped(whole)


@pytest.mark.parametrize("engine", ["berkeley", "fast"])
def test_ctrl_c_stops_the_command_and_a_second_one_is_kept_out(tmp_path, engine):
    command = ["train-grammar", SAMPLE, "-o", tmp_path / "X.gr", "--engine", engine, *ENDLESS]
    with start(*command) as process:
        wait_for(lambda: list(tmp_path.glob("X.gr.partial/[!.]*/")))
        assert "Another command is writing" in refusal(cli(*command))
        process.send_signal(signal.SIGINT)
        assert process.wait(2) == 130
        assert process.stderr.read().endswith("Interrupted.\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("method", ["baseline", "guided"])
def test_ctrl_c_stops_a_long_parse(model, method):
    with start("parse", model, "--method", method) as process:
        print("他 来\n" + "在 书 的 " * 100, file=process.stdin, flush=True)
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(2) == 130


def test_ctrl_c_is_reported_as_such_when_a_library_makes_another_error_of_it():
    script = """
import signal, sys, fwberkeley, fwberkeley.cli
def train_grammar(**_):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise RuntimeError("no compiled object yet") from None
fwberkeley.train_grammar = train_grammar
fwberkeley.cli.main()
"""
    command = [sys.executable, "-c", script, "train-grammar", SAMPLE, "-o", "X.gr"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "Interrupted.\n")


def test_the_library_is_usable_after_ctrl_c(tmp_path):
    script = f"""
import os, signal, threading, time, fwberkeley
trees = {str(SAMPLE)!r}
fwberkeley.train_grammar(trees, "first.gr", cycles=0)
threading.Timer(2, os.kill, [os.getpid(), signal.SIGINT]).start()
started = time.monotonic()
try:
    fwberkeley.train_grammar(trees, "X.gr", flags={ENDLESS[1:]!r})
except KeyboardInterrupt:
    print(time.monotonic() - started < 4)
print(len(fwberkeley.parse(fwberkeley.train_grammar(trees, "X.gr", cycles=0), ["a b"])[0].leaves()))
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stdout) == (0, "True\n2\n")


def small_files_only():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))


def test_a_failed_write_names_the_output_and_leaves_none(tmp_path):
    trees, output = write_trees(tmp_path / "t.mrg", SAMPLE_TREES[:60]), tmp_path / "out"
    for command in (["train-grammar", trees, "--cycles", 3, "--engine", "fast"], ["mark", SAMPLE]):
        assert f"{output}: File too large" in refusal(cli(*command, "-o", output, preexec_fn=small_files_only))
        assert not output.exists()
    assert "/dev/full: No space left" in refusal(cli("mark", trees, "-o", "/dev/full"))
    message = refusal(cli("train-grammar", trees, "--cycles", 3, "-o", output, preexec_fn=small_files_only))
    assert "File too large" in message


def test_a_failed_prepare_leaves_the_earlier_split_whole(tmp_path):
    fwberkeley.prepare(SAMPLE, tmp_path / "data")
    before = {file: file.read_bytes() for file in tmp_path.glob("*/*")}
    message = refusal(cli("prepare", SAMPLE, "-o", tmp_path / "data", "--seed", 2, preexec_fn=small_files_only))
    assert f"{tmp_path / 'data'}: File too large" in message
    assert {file: file.read_bytes() for file in tmp_path.glob("*/*")} == before


def test_a_training_that_died_after_publishing_is_finished_by_the_same_command(tmp_path, monkeypatch):
    def die(work):
        if work.name == "X.gr.partial":
            raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr("fwberkeley.writing.drafts._discard_checkpoints", die)
        fwberkeley.train_grammar(SAMPLE_TREES[:20], tmp_path / "X.gr", cycles=1)
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["X.gr", "X.gr.partial"]
    assert [fwberkeley.train_grammar(SAMPLE_TREES[:20], tmp_path / "X.gr", cycles=1)] == list(tmp_path.iterdir())


@pytest.mark.parametrize(("engine", "suffix"), [("fast", ".arrays"), ("berkeley", ".random"), ("berkeley", ".gr")])
def test_a_damaged_checkpoint_is_trained_again(tmp_path, monkeypatch, engine, suffix):
    def train(name, cycles):
        flags = ["-splitMaxIt", "2", "-mergeMaxIt", "2", "-smoothMaxIt", "2"]
        return fwberkeley.train_grammar(SAMPLE_TREES[:20], tmp_path / name, cycles=cycles, engine=engine, flags=flags)

    with monkeypatch.context() as patched:
        patched.setattr("fwberkeley.writing.drafts._discard_checkpoints", lambda work: None)
        train("X.gr", 1).unlink()
    (checkpoint,) = tmp_path.glob(f"X.gr.partial/*/cycle-1{suffix}")
    content = bytearray(checkpoint.read_bytes())
    content[-2 if suffix == ".random" else len(content) // 2] ^= 1
    checkpoint.write_bytes(content)
    assert unzipped(train("X.gr", 2)) == unzipped(train("whole.gr", 2))


def test_an_unwritable_path_or_a_full_disk_is_found_before_training(tmp_path, monkeypatch):
    with pytest.raises(FwberkeleyError, match="Cannot write"):
        fwberkeley.train(SAMPLE, write_trees(tmp_path / "file", []) / "model")
    monkeypatch.setattr(shutil, "disk_usage", lambda path: namedtuple("Usage", "free")(1000))
    with pytest.raises(FwberkeleyError, match="of space left"):
        fwberkeley.train_grammar(SAMPLE, tmp_path / "X.gr", flags=ENDLESS[1:])


def test_two_commands_fill_an_empty_cache_together(grammar, tmp_path):
    fresh = {"FWBERKELEY_CACHE": str(tmp_path), "FWBERKELEY_JAR_SOURCE": "index", "FWBERKELEY_JAR": ""}
    processes = [start("parse", grammar, env=fresh) for _ in range(2)]
    results = [process.communicate("他 来 了 。\n") for process in processes]
    assert [process.returncode for process in processes] == [0, 0]
    assert results[0][0] == results[1][0] != ""
    assert sum("Fetching" in errors for _, errors in results) <= 1


def test_running_out_of_heap_names_the_option(grammar):
    assert "--heap" in refusal(cli("parse", grammar, "--heap", "32m", stdin="在 书 的 " * 100))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda whole: whole[: len(whole) // 2], "cut off"),
        (lambda whole: gzip.compress(gzip.decompress(whole)[:5000]), "cut off"),
        (lambda whole: b"ROOT -> IP", "not a Berkeley grammar"),
        (lambda whole: b"", "not a Berkeley grammar"),
        (lambda whole: gzip.compress(serialise(jpype.JClass("java.util.HashMap")())), "HashMap, not a Berkeley"),
        (
            lambda whole: gzip.compress(serialise(jpype.JClass("java.util.PriorityQueue")())),
            "Refused.*java.util.PriorityQueue",
        ),
        (
            lambda whole: gzip.compress(gzip.decompress(whole).replace(b"util.HashSet", b"util.TreeSet")),
            "Refused.*TreeSet",
        ),
    ],
)
def test_a_foreign_grammar_gives_one_clear_message(grammar, tmp_path, content, message):
    jvm.start()
    (tmp_path / "X.gr").write_bytes(content(grammar.read_bytes()))
    with pytest.raises(FwberkeleyError, match=message):
        fwberkeley.parse(tmp_path / "X.gr", ["他"])
    with pytest.raises(FwberkeleyError, match=message):
        fwberkeley.train_grammar(SAMPLE_TREES[:3], tmp_path / "Y.gr", flags=["-in", str(tmp_path / "X.gr")])
