"""Train on the sample, show one sentence at each step of the paper's method, and run the experiment."""

from pathlib import Path
from typing import Any

from fwberkeley.api.corpora import prepare
from fwberkeley.api.training import experiment, train
from fwberkeley.corpora.named import SAMPLE
from fwberkeley.models.parsing import parse_input, tag_input
from fwberkeley.models.parts import Parts
from fwberkeley.models.request import Method, Request
from fwberkeley.phrases.find import Phrase
from fwberkeley.phrases.mark import between, mark_words, with_marks, with_placeholders
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.output_checks import check_output
from fwberkeley.support.progress import log
from fwberkeley.text.formats import InputOptions
from fwberkeley.text.sentence import Sentence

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
    trained = train(
        data / "train.mrg", folder / "model", dev=data / "dev.mrg", cycles=_CYCLES, tagger="crf", force=True
    )
    model = Parts.open(trained)
    sentence, phrases = max(tag_input(model, data / "test.mrg", InputOptions(), 1), key=_interest)
    _show(model, sentence, phrases)
    return experiment(data, folder / "run", cycles=_CYCLES, engine="fast")


def _interest(tagged: tuple[Sentence, list[Phrase]]) -> tuple[int, int]:
    """Many kinds of phrase, in few words."""
    sentence, phrases = tagged
    return len({phrase.kind for phrase in phrases}), -len(sentence.words)


def _show(model: Parts, sentence: Sentence, phrases: list[Phrase]) -> None:
    tokens = [f"{word}/{tag}" for word, tag in zip(sentence.words, sentence.tags or ())]
    ((_, parse),) = parse_input(model, [" ".join(tokens)], InputOptions(), Request(Method.SPLICE), 1)
    steps = [
        ("Sentence", " ".join(tokens)),
        ("Marks", " ".join(with_marks(tokens, phrases))),
        ("Input I", " ".join(with_placeholders(tokens, phrases))),
        *(("Input II", " ".join(between(mark_words(phrase), tokens, phrase))) for phrase in phrases),
        ("Spliced tree", str(parse.tree)),
    ]
    print("", *(f"{name:14}{text}" for name, text in steps), "", sep="\n")
