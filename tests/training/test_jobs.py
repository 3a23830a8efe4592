import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import write

import fwberkeley
from fwberkeley.training import jobs
from fwberkeley.training.jobs import Job
from fwberkeley.training.scheduler import run_jobs

ONE_JOB = """
import sys
from pathlib import Path
from fwberkeley.training.jobs import Job
from fwberkeley.training.scheduler import run_jobs
run_jobs([Job("say", lambda context: print("ran"), {})], Path(sys.argv[1]), 1)
"""


def count_lines(context, text):
    write(context.folder / "count", str(len(text.read_text().splitlines())))


def double(context, count):
    write(context.folder / "double", str(2 * int(count.read_text())))


def test_a_job_is_redone_only_if_the_contents_of_its_inputs_or_the_libraries_change(tmp_path, monkeypatch):
    def run(text):
        first = Job("count", count_lines, {"text": write(tmp_path / "text", text)})
        second = Job("double", double, {"count": first / "count"})
        result = run_jobs([second], tmp_path / "jobs", 1).resolve(second / "double").read_text()
        return result, *(len(list(tmp_path.glob(f"jobs/{name}/[!.]*"))) for name in ("count", "double"))

    assert [run(text) for text in ("a\nb", "a\nb", "c\nd", "e")] == [("4", 1, 1), ("4", 1, 1), ("4", 2, 1), ("2", 3, 2)]
    monkeypatch.setattr(jobs, "versions", lambda: {"numpy": "99"})
    assert run("e") == ("2", 4, 3)


@pytest.mark.parametrize(
    ("file", "is_redone"), [("methods/guided.py", True), ("taggers/rules.txt", True), ("cli/printing.py", False)]
)
def test_a_job_is_redone_after_a_change_of_code_or_rules_but_not_of_presentation(tmp_path, file, is_redone):
    package = shutil.copytree(Path(fwberkeley.__file__).parent, tmp_path / "fwberkeley")

    def ran():
        command, env = [sys.executable, "-c", ONE_JOB, tmp_path / "jobs"], os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, check=True).stdout == b"ran\n"

    assert ran()
    with (package / file).open("a") as changed:
        changed.write("# changed\n")
    assert ran() == is_redone


@pytest.mark.parametrize("side_by_side", [False, True])
def test_a_job_killed_just_after_publishing_is_kept_and_its_workspace_goes(tmp_path, monkeypatch, side_by_side):
    def step(context):
        write(context.work / "checkpoint", "kept")
        write(context.folder / "result", "done")

    def die(work):
        raise KeyboardInterrupt

    job = Job("job", step, {})
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr("fwberkeley.writing.drafts._discard_checkpoints", die)
        run_jobs([job], tmp_path, 1)
    assert list(tmp_path.rglob("*.partial"))
    monkeypatch.delattr(jobs, "JobContext")  # which every step needs
    finished = run_jobs([job], tmp_path, 1, is_experiment=side_by_side)
    assert finished.resolve(job / "result").read_text() == "done"
    assert not list(tmp_path.rglob("*.partial"))


def test_a_finished_job_is_hashed_once_when_it_is_kept(tmp_path, monkeypatch):
    job, hashed = Job("count", count_lines, {"text": write(tmp_path / "text", "a")}), []
    file, file_hash = run_jobs([job], tmp_path / "jobs", 1).resolve(job / "count"), jobs.file_hash
    monkeypatch.setattr(jobs, "file_hash", lambda path: hashed.append(path) or file_hash(path))
    run_jobs([job], tmp_path / "jobs", 1)
    assert hashed == [file]


def test_a_worker_with_other_code_is_refused():
    with pytest.raises(fwberkeley.FwberkeleyError, match="another version"):
        jobs._run(None, None, "some other hash", None)


@pytest.mark.parametrize(
    "damage", [lambda file: file.write_text("7"), Path.unlink, lambda file: write(file.with_name("more"), "")]
)
def test_a_finished_job_whose_files_have_changed_is_done_again(tmp_path, caplog, damage):
    job = Job("count", count_lines, {"text": write(tmp_path / "text", "a\nb")})
    file = run_jobs([job], tmp_path / "jobs", 1).resolve(job / "count")
    damage(file)
    assert run_jobs([job], tmp_path / "jobs", 1).files_of(job) == [file] and file.read_text() == "2"
    assert "files of count have changed" in caplog.text
