"""Outside systems and the learning curve. The run's own files stand in for other people's."""

import json
import re
import shutil
from dataclasses import replace

import pytest
from helpers import cli, refusal, write, write_trees

import fwberkeley
from fwberkeley.treebank.loading import load_trees

OPTIONS = {"cycles": 1, "engine": "fast", "phrases": "pp,de", "taggers": "rules,crf", "product": 1}
FIGURES = ("P", "R", "F1", "Gain", "95% low", "95% high", "p")


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    run = folder / "run"
    fwberkeley.experiment(data, run, **OPTIONS)
    marks = write_trees(folder / "marks.txt", fwberkeley.tag(run / "model", data / "test.mrg", as_typed=True))
    failing = write_trees(folder / "failing.mrg", ["(())", *load_trees(run / "trees" / "words-baseline.mrg")[1:]])
    gold = load_trees(data / "test.mrg")
    untagged = write_trees(folder / "untagged.mrg", [replace(tree, tags=("_",) * len(tree)) for tree in gold])
    outside = [
        *(f"--boundaries=twin={run}/boundaries/{name}.bieo" for name in ("crf", "pp-crf", "de-crf")),
        f"--boundaries=我的 marks={marks}",
        f"--boundaries=one={run}/boundaries/pp-rules.bieo",
        f"--system=perfect={data}/test.mrg",
        f"--system=untagged={untagged}",
        f"--system=failing={failing}",
    ]
    options = [f"--{name}={value}" for name, value in OPTIONS.items()]
    result = cli("experiment", data, "-o", run, *options, *outside, "--train-sizes", "60,20")
    assert result.returncode == 0, result.stderr
    return run


def rows(run, table, title):
    everything = json.loads((run / "results.json").read_bytes())["tables"][table]["rows"]
    return [row for row in everything if title in (row.get("System"), row.get("Boundaries"))]


def figures(run, table, title):
    return [[row.get(name) for name in FIGURES] for row in rows(run, table, title)]


@pytest.mark.parametrize(
    ("table", "count"), [("table-2.5", 5), ("table-4.5", 4), ("all-sentences", 1), ("averages", 1)]
)
def test_a_runs_boundaries_given_as_an_outside_tagger_get_the_same_scores(run, table, count):
    titles = "CRF tagger", "twin (outside tagger)"
    if table != "table-2.5":
        titles = "Splice, CRF boundaries", "Splice, twin boundaries (outside)"
    own, twin = (figures(run, table, title) for title in titles)
    assert own == twin and len(own) == count


def test_a_tagger_with_all_kinds_in_one_layer_is_compared_with_our_taggers_for_all_kinds(data, run):
    tested = rows(run, "against-crf", "我的 marks (outside tagger)")
    assert [(row["Kind"], row["Gain"]) for row in tested] == [
        ("all kinds", 0),
        ("prepositional phrases among all kinds", 0),
        ("的 phrases among all kinds", 0),
    ]
    alone = fwberkeley.evaluate(data / "test.mrg", run / "boundaries" / "crf.bieo", phrases="pp,de")
    assert [row["F1"] for row in tested] == [alone.f1, alone.by_kind["pp"].f1, alone.by_kind["de"].f1]
    assert len(rows(run, "table-4.5", "Splice, 我的 marks boundaries (outside)")) == 2


def test_a_tagger_of_one_kind_has_rows_for_that_kind_and_a_grammar_of_its_own(run):
    assert figures(run, "table-2.5", "one (outside tagger)") == figures(run, "table-2.5", "Rule tagger")[:1]
    (overall,) = rows(run, "all-sentences", "Splice, one boundaries (outside, prepositional phrases only)")
    assert overall["F1"] > 50


def test_an_outside_parser_is_compared_with_the_baseline_and_its_failures_count(data, run):
    assert [row["F1"] for row in rows(run, "table-4.5", "perfect (outside parser)")] == [100, 100]
    assert {row["F1"] for row in rows(run, "table-2.5", "The trees of untagged (outside parser, no tags)")} == {100}
    assert "Tag accuracy" not in rows(run, "words-alone", "untagged (outside parser, no tags)")[0]
    assert not rows(run, "words-alone", "perfect (outside parser)")
    for table, baseline in (("all-sentences", "baseline"), ("words-alone", "words-baseline")):
        scores = fwberkeley.evaluate(data / "test.mrg", run / "trees" / f"{baseline}.mrg", run.parent / "failing.mrg")
        expected = [scores.other.precision, scores.other.recall, scores.other.f1, *vars(scores.difference).values()]
        assert figures(run, table, "failing (outside parser, own tags)") == [pytest.approx(expected)]


def test_the_learning_curve_ends_at_the_runs_own_scores_and_its_samples_nest(run):
    curve = rows(run, "learning-curve", "CRF tagger")
    assert [row["Training trees"] for row in curve] == [20, 60, 120]
    assert curve[0]["F1"] < curve[-1]["F1"] == rows(run, "table-2.5", "CRF tagger")[2]["F1"]
    small, large = (load_trees(next(run.glob(f"jobs/{size}-train-trees/*/trees.packed"))) for size in (20, 60))
    assert len(small) == 20 and set(small) < set(large)


def test_the_report_opens_with_contents_whose_links_all_lead_somewhere(run):
    page = (run / "report.html").read_text(encoding="utf-8")
    links, anchors = re.findall(r'href="#([^"]+)"', page), re.findall(r' id="([^"]+)"', page)
    assert links == anchors and links[0] == "claims"
    assert "one run, with seed 2" in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"system": "short.mrg"}, "takes NAME=FILE"),
        ({"system": "../x=short.mrg"}, "takes a name of"),
        ({"system": ["a=short.mrg", "A=short.mrg"]}, "twice"),
        ({"system": {"a": "short.mrg"}}, "Sentence 1 differs: .*test.mrg, line 1, has"),
        ({"system": {"a": "short.bieo"}}, "Give it with --boundaries"),
        ({"boundaries": {"a": "short.bieo"}}, "Sentence 1 differs: .*short.bieo, line 1"),
        ({"boundaries": {"a": "short.mrg"}}, "For trees, give --system"),
        ({"boundaries": {"a": ["whole.bieo", "whole.bieo"]}}, "two files of all kinds"),
        ({"boundaries": {"a": ["whole.bieo", "empty.bieo"]}}, "marks no phrase"),
        ({"system": {"a": [["(NP x)"]]}}, "path of a file"),
        ({"train_sizes": "20,many"}, "numbers of trees"),
        ({"train_sizes": [20, 5000]}, "below the 120 trees"),
    ],
)
def test_bad_outside_files_and_train_sizes_are_refused_before_any_work(
    data, run, tmp_path, monkeypatch, options, message
):
    monkeypatch.chdir(tmp_path)
    write_trees(tmp_path / "short.mrg", load_trees(data / "test.mrg")[1:])
    whole = shutil.copyfile(run / "boundaries" / "crf.bieo", tmp_path / "whole.bieo")
    write(tmp_path / "short.bieo", whole.read_text(encoding="utf-8").partition("\n\n")[2])
    write(tmp_path / "empty.bieo", re.sub(r"\t[BIE]-\S+", "\tO", whole.read_text(encoding="utf-8")))
    with pytest.raises(fwberkeley.FwberkeleyError, match=message):
        fwberkeley.experiment(data, "new", **OPTIONS, **options)
    assert not (tmp_path / "new").exists()


def test_an_input_that_was_edited_in_the_run_folder_is_not_replaced(data, run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    edited = write_trees(copy / "trees" / "baseline.mrg", load_trees(data / "test.mrg"))
    options = [f"--{name}={value}" for name, value in OPTIONS.items()]
    assert "would replace its input" in refusal(cli("experiment", data, "-o", copy, *options, f"--system=a={edited}"))
    assert load_trees(edited) == load_trees(data / "test.mrg")
