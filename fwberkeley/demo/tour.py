"""Parse a sentence with the ready model. Then train on the sample, show the paper's method, and run the experiment."""

import sys
from pathlib import Path
from typing import Any

from fwberkeley.api.corpora import prepare
from fwberkeley.api.parsing import parse
from fwberkeley.api.training import experiment, train
from fwberkeley.corpora.source import SAMPLE
from fwberkeley.function_phrases.mark import between, mark_words, with_marks, with_placeholders
from fwberkeley.models.stored_model import READY_FOLDER, READY_NAME, StoredModel
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import on_one_line
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.writing.files import check_output

SAMPLE_WARNING = "The sample's trees are model-labelled and few, so its scores prove nothing."
_FIRST_SENTENCE = "我在图书馆借了历史和地理的书。"
_CYCLES = 2


def run_demo(output: Path) -> dict[str, Any]:
    """Run the demo in the folder `output`, printing each step, and return the experiment's results."""
    folder, marker = check_output(output, folder=True), output / ".fwberkeley-demo"
    if not marker.exists() and any((folder / name).exists() for name in ("data", "model", "run")):
        raise FwberkeleyError(
            f"{folder} holds a data, model or run folder that is not the demo's. Choose another with -o."
        )
    folder.mkdir(exist_ok=True)
    marker.touch()
    print(f"$ echo {_FIRST_SENTENCE} | fwberkeley parse {READY_NAME}")
    (tree,) = parse(READY_FOLDER, [_FIRST_SENTENCE], format="raw", jobs=1)
    print(tree.pformat(margin=sys.maxsize), end="\n\n")
    data, trained = folder / "data", folder / "model"
    with on_one_line("Training and comparing on a small sample"):
        prepare(SAMPLE, data)
        train(data / "train.mrg", trained, dev=data / "dev.mrg", cycles=_CYCLES, tagger="crf", force=True)
        results = experiment(data, folder / "run", cycles=_CYCLES, engine="fast")
    _show_splice(trained, load_trees(data / "test.mrg"))
    return results


def _show_splice(model: Path, gold: list[SpanTree]) -> None:
    """Print the steps of the paper's method, for the sentence that has the most kinds of phrase in the fewest words."""
    tagger = StoredModel.open(model).tagger()
    found = {tree: tagger.phrases(tree.words, tree.tags) for tree in gold}
    example = max(found, key=lambda tree: (len({phrase.kind for phrase in found[tree]}), -len(tree)))
    tokens, phrases = [f"{word}/{tag}" for word, tag in zip(example.words, example.tags)], found[example]
    (tree,) = parse(model, [" ".join(tokens)], method="splice", jobs=1)
    steps = [
        ("Sentence", " ".join(tokens)),
        ("Marks", " ".join(with_marks(tokens, phrases))),
        ("Input I", " ".join(with_placeholders(tokens, phrases))),
        *(("Input II", " ".join(between(mark_words(phrase), tokens, phrase))) for phrase in phrases),
        ("Spliced tree", tree.pformat(margin=sys.maxsize)),
    ]
    print("\nThe paper's method, step by step:", *(f"{name:14}{text}" for name, text in steps), "", sep="\n")
