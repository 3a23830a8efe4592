"""Go on from a trained model with a user's own trees. Its networks learn from them, and its grammars stay."""

from dataclasses import replace

from fwberkeley.grammar.options import Engine
from fwberkeley.input.formats import InputOptions
from fwberkeley.input.sentence import Sentence
from fwberkeley.learning.device import Device
from fwberkeley.models.manifest import BASELINE_GRAMMAR
from fwberkeley.models.pipeline import parse_input
from fwberkeley.models.request import Method, Request
from fwberkeley.models.stored_model import StoredModel
from fwberkeley.scoring.brackets import bracket_f1
from fwberkeley.segmenting.crf import with_more_words
from fwberkeley.segmenting.neural import NETWORK_WEIGHTS
from fwberkeley.segmenting.segmenter import SEGMENTER_DESCRIPTION
from fwberkeley.segmenting.training import adapt_network
from fwberkeley.spans.adapting import adapt_span_model
from fwberkeley.spelling.respelling import Respeller
from fwberkeley.support.hashing import code_hash, fingerprint, lines_hash
from fwberkeley.support.progress import log, muted
from fwberkeley.support.stored import StoredFiles
from fwberkeley.training.data import TrainingData
from fwberkeley.training.provenance import library_versions
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.workers.threads import CoreShare
from fwberkeley.writing.drafts import Draft
from fwberkeley.writing.files import write_bytes, write_json

_CARD = "README.md"
_ABOVE_THE_CARD = (
    b"This model went on, with other trees, from the one below. Its licence and credits hold, and not its scores.\n\n"
)


def adapt_model(base: StoredModel, data: TrainingData, draft: Draft, seed: int, device: Device, cores: int) -> None:
    """Write into the draft a copy of the model that has also learnt from these trees and their words."""
    assert base.manifest
    folder, files, threads, device = draft.path, base.files, CoreShare(cores), device.settled()
    origin = {"from": fingerprint(files.hashes()), "train": lines_hash(data.train), "seed": seed}
    work = draft.work / fingerprint(code_hash(), origin, lines_hash(data.gold_words), device)
    work.mkdir(exist_ok=True)
    for name in files.paths:
        write_bytes(folder / name, files.read(name))
    # Parsing respells its input, so the span model must learn the words in that spelling.
    respeller = Respeller(base.names_in(BASELINE_GRAMMAR).words)
    trees = [replace(tree, words=respeller.respell(tree.words)) for tree in data.train]
    adapt_span_model(files, trees, folder, seed, device, threads, work)
    sentences = [tree.words for tree in data.gold_words]
    if NETWORK_WEIGHTS in files:
        adapt_network(files, sentences, folder, seed, device, threads, work)
    else:
        write_json(folder / SEGMENTER_DESCRIPTION, with_more_words(files.json(SEGMENTER_DESCRIPTION), sentences))
    history = [*base.manifest.provenance.get("adapted", []), origin | {"versions": library_versions()}]
    replace(
        base.manifest,
        method=Method.GUIDED,
        dev_f1={},
        provenance=base.manifest.provenance | {"adapted": history},
        files=StoredFiles.in_folders([folder]).hashes(),
    ).write(folder)
    card = files.paths[BASELINE_GRAMMAR].with_name(_CARD)
    if card.is_file():  # it has the licence and the credits
        write_bytes(folder / _CARD, _ABOVE_THE_CARD + card.read_bytes().removeprefix(_ABOVE_THE_CARD))
    if data.dev:
        before, after = (_f1_from_words(model, data.dev, cores) for model in (base, StoredModel.open(folder)))
        log.info("Dev F1 from words: %.2f before, %.2f now.", before, after)


def _f1_from_words(model: StoredModel, gold: list[SpanTree], cores: int) -> float:
    sentences, request = list(map(Sentence.of, gold)), Request(Method.GUIDED, engine=Engine.FAST)
    with muted():
        parsed = parse_input(model, sentences, InputOptions(ignore_tags=True), request, cores)
        return bracket_f1(gold, [parse.tree for _, parse in parsed])
