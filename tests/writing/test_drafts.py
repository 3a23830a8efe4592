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
from helpers import write

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.writing import drafts
from fwberkeley.writing.drafts import drafting
from fwberkeley.writing.files import write_lines
from fwberkeley.writing.publishing import current_file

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
def test_a_kill_at_any_step_leaves_one_whole_version_and_the_next_writer_tidies(tmp_path, users_files):
    output, seen = tmp_path / "out", set()
    for step in count():
        shutil.rmtree(output, ignore_errors=True)
        for name, text in (OLD | users_files).items():
            write(output / name, text)
        status = subprocess.run([sys.executable, "-c", DIES_AT_A_STEP, output, str(step)]).returncode
        version = OLD if current_file(output, "a").read_text() == "old" else NEW
        seen.add(version["a"])
        assert {name: current_file(output, name).read_text() for name in version} == version
        assert not {"old", "new"} <= set(contents(output).values())
        if not users_files and sys.platform == "linux":
            assert contents(output) == version
        with drafting(output, folder=True):
            pass
        assert contents(output) == version | users_files
        assert [*tmp_path.iterdir(), *output.glob(".*")] == [output]
        if status == 0:
            break
    assert seen == {"old", "new"}


def test_a_failure_keeps_the_output_and_the_work_but_not_the_draft(tmp_path):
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
    publish = drafts.publish

    def publish_and_interrupt(*arguments):
        publish(*arguments)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(drafts, "publish", publish_and_interrupt)
    with pytest.raises(KeyboardInterrupt), drafting(tmp_path / "out") as draft:
        write(draft.work / "checkpoint", "done")
        write(draft.path, "done")
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]


def test_only_the_same_result_may_finish_a_run_that_died_after_publishing(tmp_path):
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


def test_permissions_links_and_the_working_folder_survive(tmp_path, monkeypatch):
    private = write(tmp_path / "here" / "a", "old")
    private.chmod(0o600)
    (tmp_path / "link").symlink_to(private)
    write_lines(tmp_path / "link", ["new"])
    monkeypatch.chdir(private.parent)
    with drafting(private.parent, folder=True) as draft:
        write(draft.path / "a", "newer")
    assert Path("a").read_text() == (tmp_path / "link").read_text() == "newer"
    assert stat.S_IMODE(private.stat().st_mode) == 0o600


def test_an_outdated_name_cannot_reach_outside_the_folder(tmp_path):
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
