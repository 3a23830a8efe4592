import logging
import os
import signal
import subprocess
import sys
from pathlib import Path

import job_steps
import psutil
import pytest
from helpers import dask_cluster, wait_for

from fwberkeley.grammar.options import Engine
from fwberkeley.learning.device import Device
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.training.costs import DataSize
from fwberkeley.training.jobs import Job, with_needs
from fwberkeley.training.plan import ModelPlan
from fwberkeley.training.recipe import Recipe
from fwberkeley.training.scheduler import run_jobs, seconds_to_the_end
from fwberkeley.workers import pools, runners
from fwberkeley.workers.scheduling import Cost

LONG = Cost(seconds=100)
# It has no `__main__` guard, and its steps are only on a path that it adds itself.
SCRIPT = f"""
import sys
from pathlib import Path
sys.path.append({str(Path(job_steps.__file__).parent)!r})
import job_steps
from fwberkeley.training.jobs import Job
from fwberkeley.training.scheduler import run_jobs
job = Job("endless", job_steps.endless, {{"board": str(Path("board").absolute())}})
run_jobs([job], Path("jobs").absolute(), 1, *sys.argv[1:], is_experiment=True)
"""


@pytest.fixture
def board(tmp_path):
    return tmp_path / "board"


def signing(board, name, cost=LONG, may_refuse=False, **arguments):
    return Job(name, job_steps.sign, {"board": str(board), "name": name, **arguments}, cost, may_refuse)


def has_ended(board):
    try:
        return psutil.Process(int(board.read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_jobs_run_side_by_side_and_the_cores_of_one_that_ends_go_to_the_other(tmp_path, board):
    growing = Job("grow", job_steps.grow, {"board": str(board), "cores": 3}, Cost(200, cores=8))
    finished = run_jobs([signing(board, "serial", awaited=["grow"]), growing], tmp_path / "jobs", 3)
    assert finished.resolve(growing / "first").read_text() == "2"


def test_a_job_that_checks_options_starts_first_and_then_those_with_most_work_behind_them(tmp_path, board):
    short, checking = signing(board, "short", Cost(1)), signing(board, "checking", Cost(1), may_refuse=True)
    jobs = [signing(board, "middle", Cost(50)), signing(board, "long", after=short), checking]
    finished = run_jobs(jobs, tmp_path / "jobs", 1)
    assert board.read_text().split() == ["checking", "short", "long", "middle"]
    assert len({finished.resolve(job / "pid").read_text() for job in jobs}) == 1


def test_jobs_that_do_not_fit_in_the_memory_together_take_turns(tmp_path, board, monkeypatch):
    monkeypatch.setattr(runners, "free_memory", lambda: 10 << 30)
    large = [signing(board, name, Cost(100, 6 << 30), awaited=["small"]) for name in ("a", "b")]
    run_jobs([*large, signing(board, "small", Cost(1), awaited=["a"])], tmp_path / "jobs", 3)
    assert board.read_text().split()[-1] == "b"


def test_a_job_does_not_inherit_dasks_setting_that_slows_malloc(tmp_path, monkeypatch):
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "65536")
    job = Job("list", job_steps.list_environment, {}, LONG)
    names = run_jobs([job], tmp_path, 1).resolve(job / "names").read_text().split()
    assert "PATH" in names and "MALLOC_TRIM_THRESHOLD_" not in names


def test_little_work_starts_no_process(tmp_path, board):
    job = signing(board, "quick", Cost(1))
    assert run_jobs([job], tmp_path / "jobs", 4).resolve(job / "pid").read_text() == str(psutil.Process().pid)


@pytest.mark.parametrize("is_experiment", [False, True])
def test_a_workers_notes_reach_the_log_once(tmp_path, caplog, is_experiment):
    caplog.set_level(logging.INFO, "fwberkeley")
    run_jobs([Job(name, job_steps.talk, {}, LONG) for name in "ab"], tmp_path, 1, is_experiment=is_experiment)
    assert (caplog.messages.count("A warning."), caplog.messages.count("A note.")) == (1, 0 if is_experiment else 1)


@pytest.mark.parametrize(
    ("how", "error", "message"),
    [
        ("input", InputError, "rules.txt, line 3: no such rule"),
        ("bug", RuntimeError, r"(?s)job_steps\.py.*ZeroDivisionError"),
        ("death", FwberkeleyError, "lack of memory"),
    ],
)
def test_a_job_that_fails_stops_the_others_at_once(tmp_path, board, how, error, message):
    endless = Job("endless", job_steps.endless, {"board": str(board)}, LONG)
    with pytest.raises(error, match=message):
        run_jobs([endless, Job("fail", job_steps.fail, {"board": str(board), "how": how})], tmp_path / "jobs", 2)
    assert has_ended(board)


def stop_a_script(board, stop, *arguments):
    (board.parent / "script.py").write_text(SCRIPT)
    command = [sys.executable, "script.py", *arguments]
    with subprocess.Popen(command, cwd=board.parent, stderr=subprocess.DEVNULL) as script:
        wait_for(lambda: board.exists() and board.read_text())
        script.send_signal(stop)
        script.wait(20)
    wait_for(lambda: has_ended(board), 20)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_a_script_that_is_stopped(board, stop):
    stop_a_script(board, stop)


def test_a_cluster_runs_jobs_past_its_memory_limit_and_ends_orphaned_or_fatal_ones(tmp_path, board, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(job_steps.__file__).parent), prepend=os.pathsep)
    jobs = [Job(name, job_steps.hoard, {"megabytes": 400}) for name in "abc"]
    with dask_cluster("--nanny", "--memory-limit", "300MB") as (address, _):
        finished = run_jobs(jobs, tmp_path / "hoards", 1, address)
        assert [finished.resolve(job / "size").read_text() for job in jobs] == ["400"] * 3
        stop_a_script(board, signal.SIGKILL, address)
        with pytest.raises(FwberkeleyError, match="lost 3 workers while they ran fatal"):
            run_jobs([Job("fatal", job_steps.kill_dask_worker, {})], tmp_path / "fatal", 1, address)


def test_a_cluster_whose_workers_are_all_paused_says_so(tmp_path, monkeypatch):
    with dask_cluster("--memory-limit", "20MB") as (address, _):
        with pools.cluster_client(address) as client:
            workers = lambda: client.run_on_scheduler(pools._describe_workers).values()  # noqa: E731
            wait_for(lambda: [worker["status"] for worker in workers()] == ["paused"] * 2)
        monkeypatch.setattr(pools, "_SECONDS_FOR_A_WORKER", 0)
        with pytest.raises(FwberkeleyError, match=r"paused all its workers.*--memory-limit"):
            run_jobs([Job("talk", job_steps.talk, {})], tmp_path, 1, address)
        with pytest.raises(FwberkeleyError, match="paused all"), pools.cluster_pool(len, address) as pool:
            pool.poll()


def test_at_ctbs_size_the_span_model_starts_first_and_any_two_jobs_of_train_fit_in_8_gb():
    plan = ModelPlan(
        Recipe(engine=Engine.FAST, device=Device.CPU), Path("train"), Path("dev"), DataSize(60_000, 1.6, 0, 0.05)
    )
    seconds = seconds_to_the_end(with_needs([plan.model()]))
    assert max(seconds, key=seconds.get) == plan.tagger()
    assert sum(sorted(job.cost.memory for job in seconds)[-2:]) < 0.85 * (8 << 30)
