import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from helpers import SAMPLE_TREES
from threadpoolctl import ThreadpoolController

import fwberkeley
from fwberkeley.grammar.jar.jvm import java_list
from fwberkeley.grammar.jar.parser import JarParser
from fwberkeley.learning.torch_setup import one_torch_thread
from fwberkeley.spans.model import SpanModel

WORDS = [tree.words for tree in SAMPLE_TREES[:20]]
FORKS = """
import gc, multiprocessing, os, sys, fwberkeley

def parse(how):
    try:
        if how == "train":
            return fwberkeley.train_grammar(["(IP (NN 雨))"], "X.gr", cycles=0, force=True)
        return (model if how == "loaded" else fwberkeley.load(sys.argv[1])).parse(["他 来"], method="baseline")
    except fwberkeley.FwberkeleyError as error:
        return error

def show():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(*(type(result).__name__ + str("spawn" in str(result)) for result in pool.map(parse, hows)), flush=True)

model, hows = fwberkeley.load(sys.argv[1]), ["loaded", "path", "train"]
show()
model.parse(["他 来"], method="baseline")
show()
if os.fork() == 0:  # a child that never uses us must be able to collect garbage and to exit
    grown = [[bytearray(b"x" * 10**7), gc.collect()] for _ in range(20)]
    sys.exit()
os.wait()
print(len(model.parse(["他 来"])))
"""


def test_blas_has_one_thread_during_a_call_and_its_own_number_after(loaded, monkeypatch):
    numpys = ThreadpoolController().select(user_api="blas")
    numpys.lib_controllers = [each for each in numpys.lib_controllers if "numpy" in each.filepath]
    seen, analyse = set(), SpanModel.predict
    monkeypatch.setattr(
        SpanModel, "predict", lambda *a, **k: seen.add(numpys.info()[0]["num_threads"]) or analyse(*a, **k)
    )
    before = numpys.info()
    with numpys.limit(limits=3):
        loaded.parse(WORDS, method="guided")
        loaded.tag(WORDS)
        assert (seen, numpys.info()[0]["num_threads"]) == ({1}, 3)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda count: loaded.parse(WORDS[:count], method="guided"), [5, 20, 10]))
    assert numpys.info() == before


def test_torchs_thread_count_is_put_back_for_old_and_new_threads():
    def limited(_):
        with one_torch_thread(), one_torch_thread():
            torch.ones(300, 300).sum()
            return torch.get_num_threads()

    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert {*pool.map(limited, range(200)), limited(0)} == {1}
        with ThreadPoolExecutor(1) as pool:
            assert (torch.get_num_threads(), pool.submit(torch.get_num_threads).result()) == (3, 3)
    finally:
        torch.set_num_threads(before)


def test_a_fork_works_before_java_has_started_and_names_spawn_after(model, tmp_path):
    result = subprocess.run([sys.executable, "-c", FORKS, model], cwd=tmp_path, capture_output=True, timeout=120)
    before, after, parent = result.stdout.decode().splitlines()
    assert before == "listFalse listFalse PosixPathFalse"
    assert (after.split(), parent) == (["FwberkeleyErrorTrue"] * 3, "1")


@pytest.mark.parametrize("options", [{"method": "baseline"}, {"method": "splice"}, {"viterbi": True}, {"kbest": 2}])
def test_an_unexpected_java_exception_is_never_taken_for_no_parse(loaded, monkeypatch, options):
    monkeypatch.setattr(JarParser, "_search", lambda *arguments: java_list(()).get(1))
    with pytest.raises(fwberkeley.FwberkeleyError, match=r"failed on '他 来'.*IndexOutOfBounds"):
        loaded.parse(["他 来"], **options)
