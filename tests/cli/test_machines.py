"""Machines that are set up unlike ours."""

import queue
import shutil
import subprocess
import sys
from concurrent.futures import Future

import pytest
from helpers import SAMPLE_TREES, cli, words_of, write, write_trees

import fwberkeley
from fwberkeley.grammar.jar.fetching import ensure_jar
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.workers import threads

SENTENCE = "他 来 了 。"


@pytest.mark.parametrize(
    ("variable", "options"), [("JAVA_TOOL_OPTIONS", "-Xmx1g -XX:+UseG1GC"), ("_JAVA_OPTIONS", "-XX:+UseSerialGC")]
)
def test_a_garbage_collector_named_in_the_environment_wins_over_ours(grammar, variable, options):
    assert words_of(cli("parse", grammar, stdin=SENTENCE, env={variable: options}).stdout) == SENTENCE


def test_a_jvm_that_cannot_start_says_nothing_on_standard_output(grammar):
    result = cli("parse", grammar, stdin=SENTENCE, env={"JAVA_TOOL_OPTIONS": "-XX:+UseG1GC -XX:+UseSerialGC"})
    assert result.returncode != 0 and result.stdout == "" and "collector" in result.stderr


@pytest.mark.parametrize("python", [{}, {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}])
def test_chinese_paths_work_under_an_ascii_locale(tmp_path, python):
    home = tmp_path / "张三"
    trees = write_trees(home / "树库.mrg", SAMPLE_TREES[:20])
    env = {"LC_ALL": "C", "TMPDIR": str(home), "FWBERKELEY_JAR": shutil.copy(ensure_jar(), home), **python}
    for command in (
        ["prepare", trees, "-o", home / "数据"],
        ["train", trees, "-o", home / "模型", "--tagger=crf", "--cycles=0"],
    ):
        assert cli(*command, env=env).returncode == 0
    assert words_of(cli("parse", home / "模型", stdin=SENTENCE, env=env).stdout) == SENTENCE


def test_crfsuite_is_given_an_ascii_path(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(write(tmp_path / "张三" / "file", "").parent))
    monkeypatch.setenv("PROGRAMDATA", str(tmp_path))
    with scratch_folder() as folder:
        assert folder.parent == tmp_path


def test_the_fast_engine_runs_where_numba_can_keep_nothing(tmp_path):
    script = f"""
import numba.core.caching, fwberkeley
numba.core.caching._CacheLocator.ensure_cache_path = lambda self: open("/no/such/folder/file", "w")
fwberkeley.train_grammar({list(map(str, SAMPLE_TREES[:9]))}, "X.gr", cycles=1, engine="fast")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert fwberkeley.parse(tmp_path / "X.gr", [SAMPLE_TREES[0].words])[0].fallback is None


def test_without_gensim_the_cnn_says_what_it_needs_and_the_rest_goes_on(data, tmp_path, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "gensim", None)
    with pytest.raises(fwberkeley.FwberkeleyError, match=r"CNN tagger needs gensim.*Python 3\.11 to 3\.13"):
        fwberkeley.train(data / "train.mrg", tmp_path / "model", tagger="cnn")
    with pytest.raises(fwberkeley.FwberkeleyError, match="needs gensim"):
        fwberkeley.experiment(data, tmp_path / "run", taggers="crf,cnn")
    monkeypatch.setattr("fwberkeley.experiments.run.run_experiment", lambda data, run, settings, *rest: settings)
    assert fwberkeley.experiment(data, tmp_path / "run").taggers == ("rules", "crf", "span")
    assert "needs gensim" in caplog.text


def test_no_wait_lacks_a_timeout(monkeypatch):
    timeouts, items, future = [], queue.Queue(), Future()
    get, wait = items.get, threads.wait

    def get_later(timeout=None):
        timeouts.append(timeout)
        if len(timeouts) == 2:
            items.put("item")
        return get(timeout=0)

    def finish_later(futures, timeout, when):
        timeouts.append(timeout)
        if len(timeouts) == 4:
            future.set_result("result")
        return wait(futures, 0, when)

    monkeypatch.setattr(items, "get", get_later)
    monkeypatch.setattr(threads, "wait", finish_later)
    assert (threads.next_from(items), threads.first_finished([future]).pop().result()) == ("item", "result")
    assert len(timeouts) == 4 and all(timeouts)
