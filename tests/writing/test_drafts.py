import errno
import os
import shutil
import signal
import stat
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from helpers import SAMPLE_TREES, write

import fwberkeley
from fwberkeley.corpora.source import SAMPLE
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.writing import drafts
from fwberkeley.writing.drafts import check_whole, drafting
from fwberkeley.writing.files import write_lines

OLD, NEW = {"a": "old", "b": "old", "gone": "old"}, {"a": "new", "b": "new", "c": "new"}
DIES_AT_A_STEP = """
import os, sys
from pathlib import Path
from fwberkeley.writing.drafts import drafting

steps = int(sys.argv[2])
def count_down(event, arguments):
    global steps
    if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod"):
        steps -= 1
        if steps < 0:
            os._exit(9)

with drafting(Path(sys.argv[1]), folder=True) as draft:
    (draft.work / "checkpoint").write_text("kept")
    for name in "abc":
        (draft.path / name).write_text("new")
    draft.outdated = {"a", "b", "gone"}
    sys.addaudithook(count_down)
"""


def contents(folder):
    return {entry.name: entry.read_text() for entry in folder.iterdir() if entry.is_file()}


@pytest.mark.parametrize("users_files", [{}, {"notes": "mine"}], ids=["alone", "shared"])
def test_a_folder_killed_at_any_step_is_whole_or_refused_and_the_next_writer_finishes_it(tmp_path, users_files):
    output, seen = tmp_path / "out", set()
    for step in count():
        shutil.rmtree(output, ignore_errors=True)
        for name, text in (OLD | users_files).items():
            write(output / name, text)
        status = subprocess.run([sys.executable, "-c", DIES_AT_A_STEP, output, str(step)]).returncode
        left = contents(output)
        assert not {"old", "new"} <= set(left.values())
        try:
            check_whole(output)
            state = "old" if left["a"] == "old" else "new"
            assert left == (OLD if state == "old" else NEW) | users_files
        except FwberkeleyError:
            state = "refused"
        seen.add(state)
        with drafting(output, folder=True) as draft:
            assert state == "new" or (draft.work / "checkpoint").exists()
        assert contents(output) == (OLD if state == "old" else NEW) | users_files
        assert [*tmp_path.iterdir(), *output.glob(".*")] == [output]
        if status == 0:
            break
    assert seen == {"old", "refused", "new"}


def stop_half_way(monkeypatch, folder, command):
    """Run `command` until it has moved one new file into `folder`."""
    move = shutil.move

    def move_and_stop(source, target):
        move(source, target)
        if source.is_relative_to(folder / ".fwberkeley-update"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(shutil, "move", move_and_stop)
        command()


def test_a_half_replaced_corpus_is_refused_until_prepare_is_run_again(tmp_path, monkeypatch):
    data = tmp_path / "data"
    fwberkeley.prepare(SAMPLE, data)
    stop_half_way(monkeypatch, data, lambda: fwberkeley.prepare(SAMPLE, data, seed=2))
    for read in (fwberkeley.experiment, fwberkeley.prepare, fwberkeley.train):
        with pytest.raises(FwberkeleyError, match="data is half replaced"):
            read(data, tmp_path / "other")
    fwberkeley.prepare(SAMPLE, data, seed=2)
    fwberkeley.prepare(SAMPLE, tmp_path / "fresh", seed=2)
    assert contents(data) == contents(tmp_path / "fresh")


@pytest.mark.parametrize("force", [False, True])
def test_a_half_replaced_model_is_refused_until_train_finishes_it_without_training(tmp_path, monkeypatch, force):
    def train():
        fwberkeley.train(SAMPLE_TREES[:20], model, cycles=0, tagger="rules", engine="fast", force=force)

    model = tmp_path / "model"
    model.mkdir()
    if force:
        train()
    stop_half_way(monkeypatch, model, train)
    with pytest.raises(FwberkeleyError, match="model is half replaced"):
        fwberkeley.load(model)
    monkeypatch.delattr("fwberkeley.training.jobs.JobContext")  # which every step needs
    train()
    assert fwberkeley.parse(model, ["他 来"])[0].leaves() == ["他", "来"]
    assert [*tmp_path.iterdir(), *model.glob(".*")] == [model]


def test_a_model_inside_a_half_replaced_run_is_refused(tmp_path):
    write(tmp_path / ".fwberkeley-update" / "new" / "model" / "manifest.json", "{}")
    with pytest.raises(FwberkeleyError, match="model is half replaced"):
        check_whole(tmp_path / "model")
    check_whole(tmp_path / "unrelated")


def test_a_failed_write_keeps_the_output_and_the_checkpoints_but_not_the_draft(tmp_path):
    output = write(tmp_path / "out", "old")
    with pytest.raises(ZeroDivisionError), drafting(output) as draft:
        write(draft.path, "half")
        write(draft.work / "checkpoint", "kept")
        raise ZeroDivisionError
    assert output.read_text() == "old"
    assert not draft.path.exists()
    with drafting(output) as draft:
        shutil.copy(draft.work / "checkpoint", draft.path)
    assert contents(tmp_path) == {"out": "kept"} and not draft.work.exists()


def test_a_second_writer_is_refused_and_disturbs_nothing(tmp_path):
    with drafting(tmp_path / "out") as draft:
        write(draft.path, "first")
        with pytest.raises(FwberkeleyError, match=r"Another command is writing .*out\."):
            write_lines(tmp_path / "out", ["second"])
    assert (tmp_path / "out").read_text() == "first"


def test_a_full_disk_is_blamed_on_the_output_even_from_a_draft_within_a_draft(tmp_path):
    with (
        pytest.raises(OSError) as caught,
        drafting(tmp_path / "model", folder=True) as outer,
        drafting(outer.path / "x"),
    ):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, str(tmp_path / "model"))
    assert not list(tmp_path.iterdir())


def test_ctrl_c_while_publishing_leaves_the_output_and_nothing_else(tmp_path, monkeypatch):
    publish = drafts._publish

    def publish_and_interrupt(*arguments):
        publish(*arguments)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(drafts, "_publish", publish_and_interrupt)
    with pytest.raises(KeyboardInterrupt), drafting(tmp_path / "out") as draft:
        write(draft.work / "checkpoint", "done")
        write(draft.path, "done")
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]


def test_after_a_kill_just_past_publishing_only_the_same_output_needs_no_force(tmp_path):
    output = write(tmp_path / "out", "done")
    write(tmp_path / "out.partial" / ".fwberkeley", "")
    write(tmp_path / "out.partial" / "checkpoint", "done")
    with pytest.raises(FwberkeleyError, match="--force"), drafting(output, replace=False) as draft:
        write(draft.path, "other")
    with drafting(output, replace=False) as draft:
        write(draft.path, "done")
    assert list(tmp_path.iterdir()) == [output]
    with pytest.raises(FwberkeleyError, match="--force"), drafting(output, replace=False):
        pass


def test_a_users_own_partial_folder_is_left_alone(tmp_path):
    mine = write(tmp_path / "out.partial" / "notes", "mine")
    with pytest.raises(FwberkeleyError, match="holds other files"):
        write_lines(tmp_path / "out", [])
    assert mine.read_text() == "mine"


def test_replacing_an_output_keeps_its_permissions_its_links_and_the_working_folder(tmp_path, monkeypatch):
    private = write(tmp_path / "here" / "a", "old")
    private.chmod(0o600)
    (tmp_path / "link").symlink_to(private)
    write_lines(tmp_path / "link", ["new"])
    monkeypatch.chdir(private.parent)
    with drafting(private.parent, folder=True) as draft:
        write(draft.path / "a", "newer")
        assert stat.S_IMODE(draft.work.stat().st_mode) == 0o700
    assert Path("a").read_text() == (tmp_path / "link").read_text() == "newer"
    assert stat.S_IMODE(private.stat().st_mode) == 0o600


def test_an_update_deletes_no_file_outside_its_folder(tmp_path):
    outside = write(tmp_path / "outside", "mine")
    write(tmp_path / "out" / "notes", "mine")
    with drafting(tmp_path / "out", folder=True) as draft:
        draft.outdated = {"../outside", str(outside)}
    assert outside.exists()


def test_the_scratch_folder_of_a_killed_run_goes_and_a_live_one_stays(tmp_path, monkeypatch):
    script = "import os; from fwberkeley.support.scratch import *\nwith scratch_folder(): os._exit(9)"
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(tmp_path)})
    assert len(list(tmp_path.iterdir())) == 1
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with scratch_folder() as first, scratch_folder() as second:
        assert set(tmp_path.iterdir()) == {first, second}
