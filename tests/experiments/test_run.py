import json
import re
import shutil

import psutil
import pytest
from helpers import CLEAN, cli, dask_cluster, refusal, start, unzipped, wait_for, write_trees

import fwberkeley
from fwberkeley.treebank.loading import load_trees

SMALL = {"cycles": 1, "engine": "fast", "phrases": "pp", "taggers": "crf", "seeds": 2}
SMALL_OPTIONS = [text for name, value in SMALL.items() for text in (f"--{name}", value)]


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiment") / "run"
    fwberkeley.experiment(data, folder, **SMALL)
    return folder


def results(folder):
    return json.loads((folder / "results.json").read_bytes())


def finished(folder):
    return {job.relative_to(folder).as_posix() for job in folder.glob("jobs/*/[!.]*") if job.suffix != ".partial"}


def test_tables_give_the_mean_and_spread_over_seeds(data, run):
    gold, row = data / "test.mrg", results(run)["tables"]["words-alone"]["rows"][0]
    scores = [fwberkeley.evaluate(gold, run / "trees" / seed / "words-baseline.mrg").f1 for seed in ("", "seed-3")]
    assert (row["F1"], row["F1 s.d."]) == pytest.approx((sum(scores) / 2, abs(scores[0] - scores[1]) / 2**0.5))
    assert scores[0] != scores[1]


def test_a_kinds_baseline_is_trained_on_that_kinds_sentences(data, run, tmp_path):
    trees = [tree for tree in load_trees(data / "train.mrg") if "(PP (P " in str(tree)]
    expected = fwberkeley.train_grammar(trees, tmp_path / "X.gr", cycles=1, engine="fast")
    assert unzipped(run / "grammars" / "PP_BASELINE.gr") == unzipped(expected)


def test_changed_test_trees_redo_only_parsing_and_tagging(data, run, tmp_path):
    copy, changed = shutil.copytree(run, tmp_path / "run"), shutil.copytree(data, tmp_path / "data")
    fwberkeley.experiment(changed, copy, **SMALL)
    assert finished(copy) == finished(run)
    write_trees(changed / "test.mrg", load_trees(data / "test.mrg")[1:])
    outcome = fwberkeley.experiment(changed, copy, **SMALL | {"seeds": 1})
    redone = {name.split("/")[1] for name in finished(copy) - finished(run)}
    assert redone == {
        "inputs",
        "tag-splice-crf",
        "tag-pp-splice-crf",
        *(f"parse-{name}" for name in outcome["systems"]),
    }
    assert not list(copy.glob("trees/seed-3/*"))
    files = changed / "test.mrg", copy / "trees" / "baseline.mrg", copy / "trees" / "splice-oracle.mrg"
    row = outcome["tables"]["all-sentences"]["rows"][1]
    assert [row[name] for name in ("Gain", "95% low", "95% high", "p")] == [
        *vars(fwberkeley.evaluate(*files).difference).values()
    ]


def test_a_killed_experiment_leaves_no_worker_and_resumes_to_the_same_results(data, run, tmp_path):
    with start("experiment", data, "-o", tmp_path / "run", *SMALL_OPTIONS) as process:
        wait_for(lambda: len(finished(tmp_path / "run")) >= 9)
        parent = psutil.Process(process.pid)
        parent.suspend()  # or it might finish before the second command starts
        workers = parent.children()
        assert "Another command is writing" in refusal(cli("experiment", data, "-o", tmp_path / "run", *SMALL_OPTIONS))
        done = len(finished(tmp_path / "run"))
        parent.resume()
        wait_for(lambda: len(finished(tmp_path / "run")) > done)  # so that the kill finds the workers busy
        process.kill()
    wait_for(lambda: not any(each.is_running() and each.status() != "zombie" for each in workers), 20)
    message = cli("experiment", data, "-o", tmp_path / "run", *SMALL_OPTIONS).stderr
    assert int(re.search(r"kept (\d+)", message)[1]) >= 5
    assert results(tmp_path / "run") == results(run)
    assert not list(tmp_path.rglob("*.partial"))


def test_a_cluster_that_loses_a_worker_gives_the_local_results(data, run, tmp_path):
    with dask_cluster() as (address, cluster):
        with start("experiment", data, "-o", tmp_path / "run", "--scheduler", address, *SMALL_OPTIONS) as process:
            wait_for(lambda: len(finished(tmp_path / "run")) >= 8 or process.poll() is not None)
            cluster[-1].kill()
            errors = process.communicate(timeout=240)[1]
        assert process.returncode == 0, errors
    assert results(tmp_path / "run") == results(run)


def test_a_folder_of_other_files_or_a_newer_run_is_refused(data, tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(fwberkeley.FwberkeleyError, match="not a run folder"):
        fwberkeley.experiment(data, tmp_path)
    (tmp_path / "run.json").write_text('{"format": 2}')
    with pytest.raises(fwberkeley.FwberkeleyError, match="newer"):
        fwberkeley.experiment(data, tmp_path)


def test_a_format_1_run_folder_parses_as_it_did_and_can_be_run_again(stored):
    run, options = stored / "run", {"cycles": 1, "engine": "fast", "taggers": "crf"}
    before = {file.stem: file.read_text(encoding="utf-8").splitlines() for file in run.glob("trees/*")}
    # That release parsed with the jar under either engine.
    parsed = cli("parse", run / "grammars" / "baseline.gr", stored / "data" / "test.mrg")
    assert parsed.stdout.splitlines() == before["baseline"]
    tables = set(run.glob("tables/*"))
    notes = write_trees(run / "trees" / "mine.mrg", CLEAN)
    fwberkeley.experiment(stored / "data", run, phrases="pp,cc", **options)
    assert tables <= set(run.glob("tables/*"))
    # The grammars are trained anew, and a seed's noise differs between releases. Other seeds agree about as well.
    agreement = [fwberkeley.evaluate(before[name], run / "trees" / f"{name}.mrg").f1 for name in before]
    assert min(agreement) > 85, agreement
    assert fwberkeley.load(run / "model").manifest.tagger == "crf"
    fwberkeley.experiment(stored / "data", run, phrases="pp", **options)
    assert not [*run.glob("trees/cc-*"), *run.glob("grammars/CC_*"), *run.glob("tables/table-4.2.*")]
    assert notes.exists()


def test_a_model_that_the_user_put_into_a_run_is_not_replaced(data, run, crf_model, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    shutil.copytree(crf_model, copy / "model", dirs_exist_ok=True)
    with pytest.raises(fwberkeley.FwberkeleyError, match="did not write"):
        fwberkeley.experiment(data, copy, **SMALL)
