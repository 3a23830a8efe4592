"""Outputs on a machine with other writers and other users, and on a file system without locks."""

import errno
import fcntl
import os
import socket
import stat
import subprocess
import sys
import tempfile

import pytest
from helpers import write

from fwberkeley.support import downloads
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.writing import drafts
from fwberkeley.writing.drafts import drafting
from fwberkeley.writing.files import write_lines

RACER = """
import os, sys
from pathlib import Path
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.writing.drafts import drafting

output, written = Path(sys.argv[1]), 0
while written < 40:
    try:
        with drafting(output) as draft:
            (draft.work / "checkpoint").touch()
            draft.path.write_text(str(int(output.read_text()) + 1))
        written += 1
    except FwberkeleyError as error:
        assert "Another command is writing" in str(error)
"""


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture(params=[errno.ENOLCK, errno.EOPNOTSUPP])
def no_locks(request, monkeypatch, tmp_path_factory):
    def flock(descriptor, operation):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr(fcntl, "flock", flock)
    # Without locks, this process would take the scratch folders of all others for those of dead runs.
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("temporary")))


def test_racing_writers_take_turns_or_are_told_of_each_other(tmp_path):
    output = write(tmp_path / "out", "0")
    racers = [subprocess.Popen([sys.executable, "-c", RACER, output]) for _ in range(4)]
    assert [racer.wait(120) for racer in racers] == [0] * 4
    assert output.read_text() == "160"
    assert list(tmp_path.iterdir()) == [output]


@pytest.mark.parametrize("step", ["unlink", "rmdir"])
def test_a_writer_that_arrives_at_any_step_of_anothers_clearing_up_is_refused_or_undisturbed(
    tmp_path, monkeypatch, step
):
    remove, arrivals, output = getattr(os, step), [], tmp_path / "out"

    def remove_and_arrive(*arguments, **options):
        remove(*arguments, **options)
        if not arrivals:
            second = drafting(output)
            with monkeypatch.context() as patched:
                patched.setattr(os, step, remove)
                try:
                    arrivals.append((second, second.__enter__()))
                except FwberkeleyError as error:
                    assert "Another command is writing" in str(error)

    with drafting(output) as draft:
        write(draft.path, "first")
        monkeypatch.setattr(os, step, remove_and_arrive)
    ((second, draft),) = arrivals
    draft.path.write_text("second")
    second.__exit__(None, None, None)
    assert output.read_text() == "second" and list(tmp_path.iterdir()) == [output]


def test_without_locks_outputs_are_written_and_a_second_writer_is_still_refused(tmp_path, monkeypatch, no_locks):
    with drafting(tmp_path / "out") as draft:
        write(draft.path, "first")
        with pytest.raises(FwberkeleyError, match="Another command is writing"):
            write_lines(tmp_path / "out", ["second"])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["first"]
    monkeypatch.setenv("FWBERKELEY_CACHE", str(tmp_path / "cache"))
    with downloads.cache_lock(), downloads.cache_lock(), scratch_folder() as first, scratch_folder():
        assert first.exists()


def test_without_locks_a_killed_writer_blocks_only_other_machines_and_the_advice_works(tmp_path, no_locks):
    with subprocess.Popen([sys.executable, "-c", ""]) as dead:
        claim = write(tmp_path / "out.partial" / ".lock-claim", f"{dead.pid}\nanother-machine\n")
    with pytest.raises(FwberkeleyError, match=f"delete {claim}"):
        write_lines(tmp_path / "out", ["new"])
    claim.unlink()
    write_lines(tmp_path / "out", ["new"])
    write(claim, f"{dead.pid}\n{socket.gethostname()}\n")
    write_lines(tmp_path / "out", ["newer"])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["newer\n"]


@pytest.mark.parametrize("folder", [False, True])
@pytest.mark.parametrize("has_old_workspace", [False, True])
def test_a_draft_is_private_and_a_new_output_follows_the_umask(tmp_path, usual_umask, folder, has_old_workspace):
    if has_old_workspace:
        write(tmp_path / "out.partial" / ".fwberkeley", "")
    with drafting(tmp_path / "out", folder=folder) as draft:
        assert mode(draft.work) == 0o700
        if not folder:
            write(draft.path, "new")
    assert mode(tmp_path / "out") == (0o755 if folder else 0o644)


def test_the_files_for_a_private_subfolder_are_private_on_their_way_in(tmp_path, monkeypatch, usual_umask):
    write(tmp_path / "out" / "model" / "a", "old").parent.chmod(0o700)
    with drafting(tmp_path / "out", folder=True) as draft:
        write(draft.path / "model" / "a", "new")
        monkeypatch.setattr(drafts, "_finish_update", lambda folder: None)
    assert mode(tmp_path / "out" / ".fwberkeley-update") == 0o700


def test_a_replaced_output_is_not_opened_to_another_group_and_gets_a_new_date(tmp_path, monkeypatch):
    output = write(tmp_path / "out", "old")
    output.chmod(0o640)
    os.utime(output, (0, 0))
    group = 4321 if os.geteuid() == 0 else max(os.getgroups(), default=os.getegid())
    os.chown(output, -1, group)
    write_lines(output, ["new"])
    assert (output.stat().st_gid, mode(output)) == (group, 0o640) and output.stat().st_mtime > 0
    monkeypatch.setattr(os, "chown", lambda *arguments: None)  # as for a writer outside the group
    write_lines(output, ["newer"])
    assert mode(output) == (0o640 if output.stat().st_gid == group else 0o600)
