"""Parse a sentence with the ready model. Then train on the sample, show the paper's method, and run the experiment."""

from pathlib import Path
from typing import Any

from fwberkeley.api.corpora import prepare
from fwberkeley.api.training import experiment, train
from fwberkeley.corpora.source import SAMPLE
from fwberkeley.function_phrases.find import Phrase
from fwberkeley.function_phrases.mark import between, mark_words, with_marks, with_placeholders
from fwberkeley.input.formats import Format, InputOptions
from fwberkeley.input.sentence import Sentence
from fwberkeley.methods.result import Parsed
from fwberkeley.models.pipeline import parse_input, run, unformatted
from fwberkeley.models.request import Method, Request
from fwberkeley.models.stored_model import READY_FOLDER, READY_NAME, StoredModel
from fwberkeley.models.tasks import TagTask
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import on_one_line
from fwberkeley.workers.machine import Machines
from fwberkeley.writing.checks import check_output

SAMPLE_WARNING = "The sample's trees are model-labelled and few, so its scores prove nothing."
_FIRST_SENTENCE = "我在图书馆借了历史和地理的书。"
_CYCLES = 2


def run_demo(output: Path) -> dict[str, Any]:
    folder, marker = check_output(output, folder=True), output / ".fwberkeley-demo"
    if not marker.exists() and any((folder / name).exists() for name in ("data", "model", "run")):
        raise FwberkeleyError(
            f"{folder} holds a data, model or run folder that is not the demo's. Choose another with -o."
        )
    folder.mkdir(exist_ok=True)
    marker.touch()
    _show_ready_model()
    data, trained = folder / "data", folder / "model"
    with on_one_line("Training and comparing on a small sample"):
        prepare(SAMPLE, data)
        train(data / "train.mrg", trained, dev=data / "dev.mrg", cycles=_CYCLES, tagger="crf", force=True)
        results = experiment(data, folder / "run", cycles=_CYCLES, engine="fast")
    model = StoredModel.open(trained)
    tagged = run(TagTask(model), data / "test.mrg", InputOptions(), Machines(1), unformatted)
    sentence, parse = max(tagged, key=_interest)
    _show(model, sentence, list(parse.marks))
    return results


def _show_ready_model() -> None:
    print(f"$ echo {_FIRST_SENTENCE} | fwberkeley parse {READY_NAME}")
    for _, parse in parse_input(
        StoredModel.open(READY_FOLDER), [_FIRST_SENTENCE], InputOptions(Format.RAW), Request(), 1
    ):
        print(parse.tree, end="\n\n")


def _interest(tagged: Parsed) -> tuple[int, int]:
    """Many kinds of phrase, in few words."""
    sentence, parse = tagged
    return len({phrase.kind for phrase in parse.marks}), -len(sentence.words)


def _show(model: StoredModel, sentence: Sentence, phrases: list[Phrase]) -> None:
    tokens = [f"{word}/{tag}" for word, tag in zip(sentence.words, sentence.tags or ())]
    ((_, parse),) = parse_input(model, [" ".join(tokens)], InputOptions(), Request(Method.SPLICE), 1)
    steps = [
        ("Sentence", " ".join(tokens)),
        ("Marks", " ".join(with_marks(tokens, phrases))),
        ("Input I", " ".join(with_placeholders(tokens, phrases))),
        *(("Input II", " ".join(between(mark_words(phrase), tokens, phrase))) for phrase in phrases),
        ("Spliced tree", str(parse.tree)),
    ]
    print("\nThe paper's method, step by step:", *(f"{name:14}{text}" for name, text in steps), "", sep="\n")
