"""The ordered map, on threads and on real processes."""

import os
import threading
import time
from itertools import count, islice

import psutil
import pytest
from helpers import wait_for

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log
from fwberkeley.workers import machine
from fwberkeley.workers.machine import Machines, processes_that_fit
from fwberkeley.workers.ordered_map import Workers
from fwberkeley.workers.threads import CoreShare, map_on_threads

SENTENCE_SIZE, MANY = 40, 5000
# Worker processes cannot import this module, so each item is an expression that says what to do.
PID = "__import__('os').getpid()"


class Evaluate:
    """Unpickles as a function that evaluates each item."""

    SOURCE = "lambda chunk: [eval(item) for item in chunk]"

    def __call__(self, chunk):
        return eval(self.SOURCE)(chunk)

    def __reduce__(self):
        return eval, (self.SOURCE,)


def results(items, jobs=2, function=None, **options):
    with Workers(function or Evaluate(), Machines(jobs), **options) as workers:
        for chunk in workers.map(items, lambda item: SENTENCE_SIZE):
            yield from chunk


def test_a_large_input_is_shared_among_processes_and_keeps_its_order():
    numbers, pids = zip(*results(f"({number}, {PID})" for number in range(MANY)))
    assert numbers == tuple(range(MANY))
    assert os.getpid() not in pids and not any(map(psutil.pid_exists, pids))


@pytest.mark.parametrize(("length", "options"), [(100, {}), (MANY, {"jobs": 1}), (MANY, {"releases_lock": True})])
def test_no_process_starts_for_little_input_or_one_job_or_work_outside_python(length, options):
    assert set(results([PID] * length, **options)) == {os.getpid()}


def test_threads_do_the_work_where_no_process_can_be_started(monkeypatch):
    def no_semaphores(*arguments, **options):
        raise OSError("Function not implemented")

    monkeypatch.setattr("loky.ProcessPoolExecutor", no_semaphores)
    assert set(results([PID] * MANY)) == {os.getpid()}


def test_a_stream_is_answered_item_by_item_and_moves_to_processes_when_it_floods():
    is_answered = threading.Event()

    def items():
        yield PID
        assert is_answered.wait(60)
        yield from ["__import__('time').sleep(0.0003) or " + PID] * MANY

    pids = results(items())
    assert next(pids) == os.getpid()
    is_answered.set()
    assert list(pids)[-1] != os.getpid()


def test_an_endless_input_is_read_only_a_bounded_way_ahead():
    source = count()
    mapped = results(source, jobs=1, function=list)
    assert list(islice(mapped, 20_000)) == list(range(20_000))
    time.sleep(0.2)
    assert next(source) < 26_000
    mapped.close()


@pytest.mark.parametrize("length", [10, MANY])
def test_an_error_in_reading_comes_after_the_results_before_it(length):
    def items():
        yield from ["1"] * length
        raise FwberkeleyError("unreadable")

    collected = []
    with pytest.raises(FwberkeleyError, match="unreadable"):
        collected.extend(results(items()))
    assert collected == [1] * length


@pytest.mark.parametrize(
    ("item", "error", "message"),
    [
        ("1 / 0", ZeroDivisionError, "division"),
        ("__import__('sys').exit(3)", SystemExit, "3"),
        ("__import__('threading').Lock()", Exception, "pickle"),
        ("__import__('os')._exit(9)", FwberkeleyError, "A worker process died"),
    ],
)
def test_any_failure_in_a_worker_process_is_raised(item, error, message):
    with pytest.raises(error, match=message):
        list(results(["1"] * MANY + [item]))


def test_the_same_note_from_several_workers_is_logged_once(caplog):
    note = "__import__('logging').getLogger('fwberkeley').info('Compiling.') or __import__('time').sleep(0.5)"
    with caplog.at_level("INFO", log.name):
        list(results(([note] + ["1"] * 1000) * 3))
    assert caplog.messages == ["Compiling."]


@pytest.mark.parametrize("jobs", [2.0, 0, -1, "2"])
def test_jobs_must_be_a_positive_whole_number(jobs):
    with pytest.raises(FwberkeleyError, match="--jobs must be a whole number"):
        Machines(jobs)


@pytest.mark.parametrize(
    ("line", "file"), [("0::/job/step", "job/memory.max"), ("4:memory:/docker/1", "memory/memory.limit_in_bytes")]
)
def test_the_default_number_of_processes_fits_the_containers_memory(tmp_path, monkeypatch, line, file):
    each, own = 100 << 20, psutil.Process().memory_info().rss
    (tmp_path / "own").write_text(line)
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text(str(own + int(3.5 * each)))
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr("loky.cpu_count", lambda: 64)
    assert (processes_that_fit(None, each), processes_that_fit(8, each)) == (3, 8)


def test_the_default_number_of_cores_fits_the_containers_quota(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: set(range(64)))
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda cores: 2)
    assert machine.cores() == 2


def test_map_on_threads_keeps_the_order_and_holds_few_results():
    begun = []
    mapped = map_on_threads(lambda item: begun.append(item) or -item, count(), CoreShare(2))
    assert list(islice(mapped, 50)) == [-item for item in range(50)]
    wait_for(lambda: len(begun) >= 52)
    assert len(begun) == 52
    mapped.close()


def test_map_on_threads_takes_the_cores_that_it_is_granted_while_it_runs(tmp_path):
    share, meeting = CoreShare(3, tmp_path / "share"), threading.Barrier(3, timeout=30)
    share.grant(1)

    def items():
        yield from "ab"
        share.grant(5)
        yield from "CDE"

    def work(item):
        if item.isupper():
            meeting.wait()
        return item

    assert "".join(map_on_threads(work, items(), share)) == "abCDE" and share.now() == 3
