"""Train on the sample, show one sentence at each step of the paper's method, and run the experiment."""

from pathlib import Path
from typing import Any

from fwberkeley.api.corpora import prepare
from fwberkeley.api.training import experiment, train
from fwberkeley.corpora.loading import SAMPLE
from fwberkeley.methods.result import sentences_of
from fwberkeley.models.model import Model, Request
from fwberkeley.phrases.find import Phrase
from fwberkeley.phrases.mark import between, mark_words, with_marks, with_placeholders
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log
from fwberkeley.support.writing import check_output
from fwberkeley.text.sentences import Sentence
from fwberkeley.treebank.loading import load_trees

SAMPLE_WARNING = "The sample's trees are model-labelled and few, so its scores prove nothing."
_CYCLES = 2


def run_demo(output: Path) -> dict[str, Any]:
    folder, marker = check_output(output, folder=True), output / ".fwberkeley-demo"
    if not marker.exists() and any((folder / name).exists() for name in ("data", "model", "run")):
        raise FwberkeleyError(
            f"{folder} holds a data, model or run folder that is not the demo's. Choose another with -o."
        )
    folder.mkdir(exist_ok=True)
    marker.touch()
    log.info("%s", SAMPLE_WARNING)
    data = folder / "data"
    prepare(SAMPLE, data)
    model = Model(
        train(data / "train.mrg", folder / "model", dev=data / "dev.mrg", cycles=_CYCLES, tagger="crf", force=True)
    )
    tagged = model.tag(sentences_of(load_trees(data / "test.mrg"), tags=True), 1)
    _show(model, *max(tagged, key=lambda each: (len({phrase.kind for phrase in each[1]}), -len(each[0].words))))
    return experiment(data, folder / "run", cycles=_CYCLES, engine="fast")


def _show(model: Model, sentence: Sentence, phrases: list[Phrase]) -> None:
    tokens = [f"{word}/{tag}" for word, tag in zip(sentence.words, sentence.tags or ())]
    (parse,) = model.parse([sentence], Request("splice"), 1)
    steps = [
        ("Sentence", " ".join(tokens)),
        ("Marks", " ".join(with_marks(tokens, phrases))),
        ("Input I", " ".join(with_placeholders(tokens, phrases))),
        *(("Input II", " ".join(between(mark_words(phrase), tokens, phrase))) for phrase in phrases),
        ("Spliced tree", str(parse.tree)),
    ]
    print("", *(f"{name:14}{text}" for name, text in steps), "", sep="\n")
