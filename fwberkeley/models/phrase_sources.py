"""Where `phrases` gets its trees: from a model's parses, or as they stand in a treebank."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from fwberkeley.grammar.options import Engine
from fwberkeley.input.formats import InputOptions
from fwberkeley.input.inputs import Sentences
from fwberkeley.input.sentence import Sentence
from fwberkeley.methods.result import Parse, Parsed
from fwberkeley.models.manifest import MANIFEST
from fwberkeley.models.parsing import parse_input
from fwberkeley.models.ready import READY_NAME, model_path
from fwberkeley.models.request import Method, Request
from fwberkeley.models.stored_model import StoredModel
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log
from fwberkeley.support.reading import STANDARD_INPUT, PathLike
from fwberkeley.treebank.loading import TreeReader, Trees, name_of
from fwberkeley.treebank.normalise import normalise

_GZIP = b"\x1f\x8b"


def is_model(name: PathLike) -> bool:
    """As opposed to trees. A grammar is compressed, whatever it is called."""
    path = model_path(name)
    if path.is_dir():
        return (path / MANIFEST).exists()
    if not path.is_file():
        return name != STANDARD_INPUT and not path.exists()  # for the error that says which models there are
    with path.open("rb") as file:
        return path.suffix == ".gr" or file.read(len(_GZIP)) == _GZIP


def parsed_for_phrases(
    model: StoredModel,
    given: Sentences,
    options: InputOptions,
    request: Request,
    threads: int,
    work: Path | None = None,
) -> Iterator[Parsed]:
    """With the fast engine unless the jar is named, since the jar has no confidence to give."""
    request = replace(request, engine=request.engine or Engine.FAST)
    if request.engine == Engine.BERKELEY or request.method_or(model.default_method) == Method.SPLICE:
        log.warning("The jar and the splice give no confidence. --method guided or baseline, on the fast engine, do.")
    return _noting_trees(parse_input(model, given, options, request, threads, work))


def gold_trees(trees: Trees, options: InputOptions, request: Request) -> Iterator[Parsed]:
    """In a folder, each tree has its file's name as its id."""
    if request != Request() or options != InputOptions(
        encoding=options.encoding, skip_malformed=options.skip_malformed
    ):
        raise FwberkeleyError("Gold trees are listed as they stand. The options for parsing need a model.")
    reading, is_empty = TreeReader(options.encoding, options.skip_malformed, for_scoring=True), True
    is_folder = isinstance(trees, str | os.PathLike) and Path(trees).is_dir()
    for part in reading.files(str(trees)) if is_folder else [trees]:
        sentence_id = os.path.relpath(str(part), str(trees)) if is_folder else None
        for found in reading.located(part):
            is_empty = False
            if found.tree.words:  # a failed parse has none
                sentence = replace(Sentence.of(found.tree, line=found.line), id=sentence_id)
                yield Parsed(sentence, Parse((normalise(found.tree),)))
    if is_empty:
        raise FwberkeleyError(
            f"{name_of(trees)} is no model, and holds no bracketed trees. For text, name a model first, such as "
            f"{READY_NAME}. For Sinica or CoNLL-U, run `prepare`."
        )


def _noting_trees(results: Iterable[Parsed]) -> Iterator[Parsed]:
    for number, result in enumerate(results):
        if number == 0 and result.sentence.tree:
            log.warning("The model parses these sentences anew. For the trees' own phrases, leave the model out.")
        yield result
