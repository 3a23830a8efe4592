"""Check the trees and tables of a run with every sort of system, and that no system sees more than it should."""

import csv
import json
import re
import shutil
from dataclasses import replace

import pytest
from helpers import SAMPLE_TREES, cli, write_trees

import fwberkeley
from fwberkeley.experiments.steps import load_boundaries
from fwberkeley.function_phrases.find import all_phrases, outermost_phrases
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import Bracket

OPTIONS = {"cycles": 2, "phrases": "pp,de", "taggers": "crf,span", "product": 2, "engine": "fast"}
UNSEEN_TAG = "(ROOT (IP (NP (PN 他)) (VP (PP (P 在) (NP (NN 家))) (VP (ON 哗啦) (VV 笑))) (PU 。)))"


@pytest.fixture(scope="module")
def corpus(data, tmp_path_factory):
    folder = shutil.copytree(data, tmp_path_factory.mktemp("corpus") / "data")
    write_trees(folder / "test.mrg", [*SAMPLE_TREES[3::4], UNSEEN_TAG])
    return folder


@pytest.fixture(scope="module")
def run(corpus):
    fwberkeley.experiment(corpus, corpus.parent / "run", **OPTIONS)
    return corpus.parent / "run"


def results(run):
    return json.loads((run / "results.json").read_bytes())


def row(run, table, **cells):
    (found,) = [each for each in results(run)["tables"][table]["rows"] if cells.items() <= each.items()]
    return found


def trees(run, system):
    return load_trees(run / "trees" / f"{system}.mrg")


def f1(gold, found):
    return 200 * len(gold & found) / (len(gold) + len(found))


def phrase_set(trees, find):
    return {(number, *phrase[:3]) for number, tree in enumerate(trees) for phrase in find(tree)}


@pytest.mark.parametrize(
    ("system", "options"),
    [
        ("baseline", "--method baseline"),
        ("guided", "--method guided"),
        ("splice-span", "--method splice"),
        ("splice-oracle", "--boundaries gold"),
        ("words-baseline", "--method baseline --ignore-tags"),
        ("words-guided", "--method guided --ignore-tags"),
    ],
)
def test_a_runs_trees_equal_those_that_parse_gives_with_its_model(corpus, run, system, options):
    result = cli("parse", run / "model", corpus / "test.mrg", "--engine", "fast", "--as-typed", *options.split())
    assert result.stdout == (run / "trees" / f"{system}.mrg").read_text()
    assert ("has no tag ON" in result.stderr) == ("--ignore-tags" not in options)


def test_the_report_says_which_engine_parsed(run):
    engines = {name: system["parsed_by"] for name, system in results(run)["systems"].items()}
    assert {name for name, engine in engines.items() if engine != "fast"} == {"span-alone", "words-span-alone"}
    assert "That engine parsed too, and not the jar." in (run / "report.html").read_text(encoding="utf-8")


def test_a_runs_model_is_the_one_that_train_makes(corpus, run, tmp_path):
    options = {name: OPTIONS[name] for name in ("cycles", "phrases", "engine")}
    model = fwberkeley.train(corpus / "train.mrg", tmp_path / "model", dev=corpus / "dev.mrg", jobs=2, **options)
    assert {f.name: f.read_bytes() for f in model.iterdir()} == {f.name: f.read_bytes() for f in run.glob("model/*")}


def test_a_runs_fallback_counts_are_those_that_parse_reports(corpus, run):
    fallbacks = [
        tree.fallback
        for tree in fwberkeley.parse(
            run / "model", corpus / "test.mrg", method="baseline", engine="fast", as_typed=True
        )
    ]
    assert fallbacks[-1] == "untagged"
    counts = {name: fallbacks.count(name) for name in fallbacks if name}
    assert results(run)["systems"]["baseline"]["fallbacks_by_seed"] == [counts]


@pytest.mark.parametrize(
    ("table", "cells", "against", "system"),
    [
        ("all-sentences", {"System": "Span model alone"}, "baseline", "span-alone"),
        ("all-sentences", {"System": "Product of 2 grammars"}, "baseline", "product"),
        ("words-alone", {"System": "Guided"}, "words-baseline", "words-guided"),
        ("words-alone", {"System": "Span model alone"}, "words-baseline", "words-span-alone"),
        ("predicted-tags", {"System": "Guided"}, "words-baseline-our-tags", "words-guided"),
        ("grammar-gain", {"System": "Guided", "Input": "Words alone"}, "words-span-alone", "words-guided"),
        ("table-4.1", {"System": "Splice, gold boundaries (oracle)"}, "pp-baseline", "pp-splice-oracle"),
        ("table-4.5", {"System": "Splice, CRF boundaries", "Kind": "的 phrases"}, "de-baseline", "de-splice-crf"),
    ],
)
def test_a_row_holds_what_evaluate_gives_for_the_published_trees(corpus, run, table, cells, against, system):
    kinds = [system[:2]] if table.startswith("table") else None
    sides = zip(load_trees(corpus / "test.mrg"), trees(run, against), trees(run, system))
    scores = fwberkeley.evaluate(*zip(*(each for each in sides if not kinds or all_phrases(each[0], kinds))))
    expected = [scores.other.precision, scores.other.recall, scores.other.f1, *vars(scores.difference).values()]
    shown = row(run, table, **cells)
    assert [shown[name] for name in ("P", "R", "F1", "Gain", "95% low", "95% high", "p")] == pytest.approx(expected)
    assert shown.get("Tag accuracy", scores.other.tag_accuracy) == scores.other.tag_accuracy


def test_phrase_tables_agree_with_naive_f1_over_sets_of_phrases(corpus, run):
    gold = load_trees(corpus / "test.mrg")
    nested = [phrase_set(each, all_phrases) for each in (gold, trees(run, "baseline"), trees(run, "guided"))]
    before, after = f1(nested[0], nested[1]), f1(nested[0], nested[2])
    shown = row(run, "nested-phrases", System="Guided")
    assert (shown["F1"], shown["Fewer errors, %"]) == pytest.approx((after, 100 * (after - before) / (100 - before)))

    wanted = phrase_set(gold, lambda tree: outermost_phrases(tree, ["pp", "de"]))
    found = set()
    for number, line in enumerate(fwberkeley.tag(run / "model", corpus / "test.mrg", as_typed=True)):
        position = start = 0
        for token in line.split():
            if token.startswith("</"):
                found.add((number, start, position, token[2:4].lower()))
            elif token in ("<PP>", "<DE>"):
                start = position
            else:
                position += 1
    assert row(run, "table-2.5", Boundaries="Span-model tagger")["F1"] == pytest.approx(f1(wanted, found))


def test_the_span_model_alone_has_weights_of_one(run):
    for system in ("span-alone", "words-span-alone"):
        (weights,) = results(run)["systems"][system]["weights_by_seed"]
        assert weights["function_words"] == weights["other_spans"] == 1


def rerun_on(corpus, run, tmp_path, change):
    """Run again with changed test trees, check that nothing is retrained, and name the systems whose trees change."""
    data, copy = shutil.copytree(corpus, tmp_path / "data"), shutil.copytree(run, tmp_path / "run")
    write_trees(data / "test.mrg", map(change, load_trees(corpus / "test.mrg")))
    systems = fwberkeley.experiment(data, copy, **OPTIONS)["systems"]
    redone = {job.parent.name for job in copy.glob("jobs/*/[!.]*") if not (run / job.relative_to(copy)).exists()}
    assert all(name.startswith(("parse-", "tag-", "inputs")) for name in redone)
    return {name for name in systems if trees(copy, name) != trees(run, name)}


def test_only_oracles_see_the_gold_brackets(corpus, run, tmp_path):
    def mislead(tree):
        outer = [Bracket(start, end, label) for start, end, _, label in outermost_phrases(tree, ["pp", "de"])]
        return replace(tree, brackets=tuple(outer[:1] if len(tree) % 2 else ()))

    oracles = {"splice-oracle", "pp-splice-oracle", "de-splice-oracle", "constrained-oracle"}
    assert rerun_on(corpus, run, tmp_path, mislead) == oracles


def test_each_splice_has_a_twin_whose_trees_hold_its_boundaries(run):
    gold, systems = load_trees(run / "data" / "test.mrg"), results(run)["systems"]
    twins = [name.replace("splice", "constrained") for name in systems if name.startswith("splice-")]
    assert [row["System"] for row in results(run)["tables"]["constraints"]["rows"]][1::2] == [
        systems[name]["title"] for name in twins
    ]
    wanted = {"oracle": [outermost_phrases(tree, ["pp", "de"]) for tree in gold]}
    wanted["crf"] = load_boundaries(run / "boundaries" / "crf.bieo", gold)
    for name, boundaries in wanted.items():
        for tree, phrases in zip(load_trees(run / "trees" / f"constrained-{name}.mrg"), boundaries, strict=True):
            assert {phrase[:2] for phrase in phrases} <= {bracket[:2] for bracket in tree.brackets}


def test_systems_from_words_alone_see_no_gold_tags(corpus, run, tmp_path):
    def mislead(tree):
        return replace(tree, tags=tuple({"NN": "VV", "VV": "NN"}.get(tag, tag) for tag in tree.tags))

    given_tags = {name for name, system in results(run)["systems"].items() if system["gold_tags"]}
    assert rerun_on(corpus, run, tmp_path, mislead) == given_tags


def test_claims_and_averages_use_the_figures_of_the_tables(run):
    oracle = row(run, "table-4.1", System="Splice, gold boundaries (oracle), without the given brackets")
    claim = row(run, "claims", Claim="Gold boundaries of prepositional phrases improve the parse")
    assert claim["Evidence"].endswith(f"{oracle['Gain']:+.2f} F1, p = {oracle['p']:.4f}")
    assert row(run, "claims", Claim="The CNN finds boundaries better than the CRF")["Verdict"] == "Not tested"

    kinds = [
        row(run, "table-2.5", Boundaries="CRF tagger", Kind=kind) for kind in ("prepositional phrases", "的 phrases")
    ]
    mean = row(run, "averages", System="CRF tagger")
    assert (mean["P"], mean["Paper P (other data)"]) == pytest.approx(((kinds[0]["P"] + kinds[1]["P"]) / 2, 74.42))


def test_the_reports_errors_are_those_that_evaluate_finds(corpus, run):
    errors = fwberkeley.evaluate(corpus / "test.mrg", run / "trees" / "words-guided.mrg", errors=True).errors
    guided = {"System": "Guided", "Input": "Words alone"}
    assert row(run, "by-length", **guided) == guided | {band: each.f1 for band, each in errors.by_length.items()}
    assert list(row(run, "phrase-errors", **guided).values())[2:] == list(errors.by_mistake.values())
    with (run / "errors" / "wrong-phrases.csv").open(encoding="utf-8-sig") as file:
        listed = [each["gold"] for each in csv.DictReader(file) if each["system"] == "words-guided"]
    assert listed == [each.gold for each in errors.phrases] != []


def test_an_example_tree_has_red_marks_exactly_when_its_f1_is_below_100(run):
    figures = re.findall(
        r"<figcaption>[^<]*F1 (\d+)</figcaption>(.*?)</figure>", (run / "report.html").read_text(), re.S
    )
    assert figures
    assert all(bool(re.search('class="(wrong|missed)"', picture)) == (f1 != "100") for f1, picture in figures)


def test_the_report_opens_with_the_data_and_the_headline_scores_and_names_only_tables_that_it_has(run):
    page = (run / "report.html").read_text(encoding="utf-8")
    opening = page[page.index("<h1>") : page.index("<nav")]
    scores = [row(run, table, System="Guided")["F1"] for table in ("all-sentences", "words-alone")]
    assert "120 training" in opening and all(f"{score:.2f}" in opening for score in scores)
    assert all(f'id="{anchor}"' in page for anchor in re.findall('href="#(.*?)"', page))
    named = set(re.findall(r"Tables? (\d\.\d)", page))
    assert named == set(re.findall(r'id="table-(.*?)"', page)) and "4.2" not in named
