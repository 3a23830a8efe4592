"""Inputs that are large enough for worker processes, and a real Dask cluster."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from helpers import COMMAND, SAMPLE_TREES, cli, dask_cluster, refusal, wait_for, write

import fwberkeley

# Padding makes an input large at no cost in parsing.
LINES = [f"s{number}\t{''.join(tree.words)}{' ' * 200}好。\n" for number, tree in enumerate(SAMPLE_TREES)]


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    return write(tmp_path_factory.mktemp("input") / "text.txt", "".join(LINES))


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    return write(tmp_path_factory.mktemp("input") / "long.txt", "".join(LINES) * 100)


@pytest.fixture(scope="module")
def expected(text):
    return cli("parse", "zh", text, "--output-format", "json", "--jobs", 1).stdout


def launch(*arguments):
    """Start a command in a process group of its own, as a terminal would."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # After `readline`, `communicate` skips what is buffered, so the output that it discards may start mid-character.
    text = {"encoding": "utf-8", "errors": "backslashreplace"}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], start_new_session=True, **text, **pipes)


def workers_of(process):
    return [child for child in psutil.Process(process.pid).children() if "--process-name" in child.cmdline()]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def kept_lines(output):
    return sum(file.read_bytes().count(b"\n") for file in output.parent.glob(f"{output.name}.partial/[!.]*"))


def test_worker_processes_write_the_bytes_of_one_core(text, expected):
    with launch("parse", "zh", text, "--output-format", "json", "--jobs", 3) as process:
        first = process.stdout.readline()
        assert len(workers_of(process)) == 3
        assert first + process.stdout.read() == expected
    assert process.returncode == 0 and expected.count("\n") > len(LINES)


@pytest.mark.parametrize("command", ["phrases", "tag"])
def test_phrases_and_tag_give_the_same_from_a_pipe_to_processes(text, command):
    assert cli(command, "zh", "--jobs", 2, stdin="".join(LINES)).stdout == cli(command, "zh", text, "--jobs", 1).stdout


def test_a_small_input_starts_no_process():
    with launch("parse", "zh", "--jobs", 4) as process:
        print(*LINES[:20], sep="", end="", file=process.stdin, flush=True)
        assert process.stdout.readline()
        assert not psutil.Process(process.pid).children()
        process.communicate()


@pytest.mark.parametrize("when", ["starting", "parsing"])
def test_ctrl_c_stops_the_workers_at_once_and_quietly(endless, when):
    with launch("parse", "zh", endless, "--jobs", 2, "--format", "raw") as process:
        wait_for(lambda: len(workers_of(process)) == 2)
        workers = workers_of(process)
        if when == "parsing":
            process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=5)
    assert process.returncode == 130 and not any(map(is_alive, workers))
    assert errors.endswith("Interrupted.\n") and "Traceback" not in errors


def test_sigterm_clears_the_workers_and_their_copy_of_the_model_away(endless, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with launch("parse", "zh", endless, "--jobs", 2, "--format", "raw") as process:
        process.stdout.readline()
        assert list(tmp_path.iterdir())
        process.terminate()
        _, errors = process.communicate(timeout=5)
    assert (process.returncode, list(tmp_path.iterdir())) == (143, []) and errors.endswith("Terminated.\n")


def test_the_jar_gets_a_paragraph_a_sentence_at_a_time(tmp_path):
    output = tmp_path / "out.mrg"
    with launch("parse", "zh", "--method", "baseline", "--format", "raw", "-o", output) as process:
        print("他来了。我走了。她笑了。", file=process.stdin, flush=True)
        wait_for(lambda: kept_lines(output) == 3)
        process.communicate()
    assert output.read_text().count("(ROOT") == 3


def test_no_worker_outlives_a_killed_parent_and_the_command_goes_on(text, expected, tmp_path):
    output = tmp_path / "out.jsonl"
    with launch("parse", "zh", "-o", output, "--jobs", 2) as process:
        print(*LINES[:-10], sep="", end="", file=process.stdin, flush=True)
        wait_for(lambda: kept_lines(output) >= 100)
        children = psutil.Process(process.pid).children()
        assert workers_of(process)
        process.kill()
        wait_for(lambda: not any(map(is_alive, children)), 10)
    assert "Resuming after" in cli("parse", "zh", text, "-o", output).stderr
    assert output.read_text() == expected


def test_a_killed_worker_is_an_error_that_keeps_the_finished_work(endless, tmp_path):
    output = tmp_path / "out.mrg"
    with launch("parse", "zh", endless, "-o", output, "--jobs", 2) as process:
        wait_for(lambda: kept_lines(output) >= 100)
        workers_of(process)[0].kill()
        _, errors = process.communicate(timeout=20)
    assert process.returncode == 1 and "A worker process died" in errors and "Traceback" not in errors
    assert not output.exists() and kept_lines(output) >= 100


def test_a_reader_that_stops_early_ends_the_workers_quietly(endless):
    with launch("parse", "zh", endless, "--jobs", 2) as process:
        process.stdout.readline()
        workers = workers_of(process)
        process.stdout.close()
        assert "Traceback" not in process.stderr.read()
    assert workers and not any(map(is_alive, workers))


def test_a_script_needs_no_main_guard_and_its_model_may_be_deleted_meanwhile(text, tmp_path):
    shutil.copytree(fwberkeley.load("zh").path, tmp_path / "model")
    write(tmp_path / "random.py", "raise ImportError")
    script = f"""
import resource, shutil, fwberkeley
print("started")
model = fwberkeley.load("model")
alone = model.parse({str(text)!r}, jobs=1)
shutil.rmtree("model")
shared = model.parse({str(text)!r}, jobs=2)
print(shared == alone, [tree.phrases for tree in shared] == [tree.phrases for tree in alone])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime > 0.5)
"""
    command = [sys.executable, write(tmp_path / "scripts" / "script.py", script)]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.split() == ["started", "True", "True", "True"], result.stderr


def test_a_dask_cluster_gives_the_local_output_outlives_a_worker_and_reports_a_lost_scheduler(
    text, endless, expected, tmp_path
):
    with dask_cluster() as (address, members):
        assert cli("parse", "zh", text, "--output-format", "json", "--scheduler", address).stdout == expected
        for verb in (fwberkeley.phrases, fwberkeley.tag):
            assert verb("zh", LINES[:9], scheduler=address) == verb("zh", LINES[:9]) != []
        message = refusal(
            cli("parse", "zh", "--boundaries=gold", "--engine=fast", "--scheduler", address, stdin="他 来")
        )
        assert "--format trees" in message
        output = tmp_path / "out.mrg"
        with launch("parse", "zh", endless, "-o", output, "--scheduler", address) as process:
            wait_for(lambda: kept_lines(output) >= 100)
            members[1].kill()
            before = kept_lines(output)
            wait_for(lambda: kept_lines(output) >= before + 500)
            members[0].kill()
            _, errors = process.communicate(timeout=60)
    assert process.returncode == 1 and f"The cluster at {address}" in errors and "Traceback" not in errors


@pytest.mark.parametrize("code", ["raise ImportError", "code_hash = lambda: 'other'"])
def test_a_cluster_with_other_code_or_none_is_refused(tmp_path, monkeypatch, code):
    write(tmp_path / "fwberkeley" / "__init__.py", "")
    write(tmp_path / "fwberkeley" / "support" / "hashing.py", code)
    monkeypatch.chdir(tmp_path)
    with dask_cluster() as (address, _), pytest.raises(fwberkeley.FwberkeleyError, match="another version"):
        fwberkeley.parse("zh", ["他 来"], scheduler=address)
