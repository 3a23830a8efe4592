import json
import shutil

import pytest
from helpers import SAMPLE_TREES, cli, start, wait_for, write

import fwberkeley
from fwberkeley.support.errors import FwberkeleyError


def manifest(folder):
    return json.loads((folder / "manifest.json").read_bytes())


def test_cycles_are_chosen_on_dev(data, tmp_path):
    dev = data / "dev.mrg"
    folder = fwberkeley.train(data / "train.mrg", tmp_path / "m", dev=dev, engine="fast", tagger="rules")
    by_cycle = manifest(folder)["provenance"]["dev_f1_by_cycle"]
    *rising, last = by_cycle.values()
    assert rising == sorted(set(rising)) and last <= rising[-1]
    assert by_cycle[str(manifest(folder)["cycles"])] == rising[-1]
    assert fwberkeley.evaluate(dev, fwberkeley.parse(folder, dev, method="baseline", engine="fast")).f1 == rising[-1]


def test_a_method_that_wins_on_dev_is_the_default_and_its_scores_are_those_of_parse(data, tmp_path):
    dev = data / "test.mrg"
    folder = fwberkeley.train(data / "train.mrg", tmp_path / "m", dev=dev, cycles=0)
    assert manifest(folder)["method"] == "guided"
    for given, scores in manifest(folder)["dev_f1"].items():
        assert scores["guided"] > scores["baseline"]
        for method, options in (("guided", {}), ("baseline", {"method": "baseline"})):
            trees = fwberkeley.parse(folder, dev, ignore_tags=given == "words", **options)
            assert fwberkeley.evaluate(dev, trees).f1 == scores[method]
    assert {file.suffix for file in folder.iterdir()} == {".gr", ".npz", ".json", ".safetensors", ".crfsuite", ".zip"}


def test_a_method_that_loses_on_dev_is_not_the_default(data, tmp_path):
    rules = write(tmp_path / "rules.txt", "pp : [ /VV ] ~/PU\n")
    saved = manifest(fwberkeley.train(data / "train.mrg", tmp_path / "m", cycles=0, tagger="rules", rules=rules))
    assert saved["dev_f1"]["tags"]["splice"] < saved["dev_f1"]["tags"]["baseline"]
    assert saved["method"] == "baseline"


def test_held_out_sentences_are_not_trained_on(tmp_path):
    trees = [f"(ROOT (IP (NP (NN 名{letter})) (VP (VV 来))))" for letter in "甲乙丙丁戊己庚辛壬癸" * 2]
    folder = fwberkeley.train(trees, tmp_path / "m", cycles=0, tagger="rules")
    cli("export-grammar", folder / "baseline.gr", "-o", tmp_path / "text")
    assert (tmp_path / "text.words").read_text().count("名") == 9


def test_a_killed_training_resumes_to_the_same_model_with_other_jobs(data, model, tmp_path):
    output = tmp_path / "model"
    command = ["train", data / "train.mrg", "--dev", data / "dev.mrg", "-o", output, "--cycles", 2]
    with start(*command, "--jobs", 3) as process:
        wait_for(lambda: list(tmp_path.glob("model.partial/phrase-grammar/*.partial/*/cycle-1.gr")))
        process.kill()
    assert not output.exists()
    notes = cli(*command, "--jobs", 1).stderr
    assert "Training the span" not in notes and "Keeping span-tagger" in notes
    assert manifest(output) == manifest(model)
    assert list(tmp_path.iterdir()) == [output]


def test_an_interrupt_keeps_the_finished_tagger(data, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("fwberkeley.training.steps.train_best_grammar", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fwberkeley.train(data / "dev.mrg", tmp_path / "model", tagger="crf")
    assert list(tmp_path.glob("model.partial/crf-tagger/*/boundaries.crfsuite"))


def test_only_force_replaces_a_model_and_it_spares_other_files(data, crf_model, tmp_path):
    copy = shutil.copytree(crf_model, tmp_path / "model")
    (copy / "rules.crfsuite").write_text("mine")
    with pytest.raises(FwberkeleyError, match="--force"):
        fwberkeley.train(data / "dev.mrg", copy)
    with pytest.raises(FwberkeleyError, match="--force"):
        fwberkeley.train_grammar(data / "dev.mrg", copy / "baseline.gr")
    with pytest.raises(FwberkeleyError, match="not a model"):
        fwberkeley.train(data / "dev.mrg", tmp_path, force=True)
    fwberkeley.train(data / "dev.mrg", copy, cycles=0, tagger="rules", force=True)
    assert fwberkeley.load(copy).manifest.tagger == "rules"
    assert (copy / "rules.crfsuite").read_text() == "mine" and not (copy / "boundaries.crfsuite").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tagger": "lstm"}, "--tagger takes one of rules, crf, cnn, span"),
        ({"engine": "gpu"}, "--engine takes"),
        ({"phrases": "pp,np"}, "--phrases takes"),
        ({"cycles": 9}, "--cycles takes"),
        ({"rules": __file__}, "--rules is for --tagger rules"),
        ({"device": "tpu"}, "--device takes one of auto, cpu, cuda"),
        ({"fine_tune": True}, "--fine-tune needs an encoder"),
        ({"jobs": 0}, "--jobs"),
    ],
)
def test_train_names_a_bad_option_and_writes_nothing(tmp_path, options, message):
    with pytest.raises(FwberkeleyError, match=message):
        fwberkeley.train(SAMPLE_TREES, tmp_path / "m", **options)
    assert not list(tmp_path.iterdir())


def test_trees_that_are_all_too_long_for_the_span_model_are_refused(tmp_path):
    trees = [f"(ROOT (IP (NN {word}) {'(NN 字) ' * 300}))" for word in "甲乙丙"]
    with pytest.raises(FwberkeleyError, match="past the limit of 300 words"):
        fwberkeley.train(trees, tmp_path / "m", cycles=0)


def test_a_folder_that_holds_test_trees_too_is_not_trained_on(data, tmp_path):
    unnamed = shutil.copytree(data, tmp_path / "in", ignore=shutil.ignore_patterns("dev.mrg"))
    (unnamed / "train.mrg").rename(unnamed / "corpus.mrg")
    for train, folder in ((fwberkeley.train, data), (fwberkeley.train_grammar, unnamed)):
        with pytest.raises(FwberkeleyError, match=r"beside others: .*test\.mrg"):
            train(folder, tmp_path / "out")
