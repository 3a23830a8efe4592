"""The steps that an experiment adds to those of training."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fwberkeley.constraints.constraint import Constraint, Demand, of_tags
from fwberkeley.constraints.function_words import possible_places
from fwberkeley.function_phrases.boundary_files import column_file, read_boundaries
from fwberkeley.function_phrases.find import LABELS_OF_KIND, Kind, Phrase, holding, outermost, outermost_phrases
from fwberkeley.grammar.options import Engine
from fwberkeley.input.formats import InputOptions
from fwberkeley.input.sentence import Sentence
from fwberkeley.learning.device import Device
from fwberkeley.methods.guided import Given
from fwberkeley.methods.result import Parsed
from fwberkeley.models.pipeline import parse_input, run, unformatted
from fwberkeley.models.request import Boundaries, Method, Request
from fwberkeley.models.stored_model import StoredModel
from fwberkeley.models.taggers import Tagger
from fwberkeley.models.tasks import TagTask
from fwberkeley.support.progress import muted
from fwberkeley.support.reading import read_lines
from fwberkeley.training.jobs import JobContext
from fwberkeley.training.steps import tree_input
from fwberkeley.treebank.loading import PACKED, load_trees
from fwberkeley.treebank.packed import pack
from fwberkeley.treebank.tree import NO_PARSE, SpanTree
from fwberkeley.workers.machine import Machines
from fwberkeley.writing.files import copy_file, write_bytes, write_json, write_lines

TREES, FALLBACKS, BOUNDARIES = "trees.mrg", "fallbacks.json", "boundaries.bieo"
PACKED_TREES = f"trees{PACKED}"


def select_sentences(context: JobContext, trees: Path, kind: Kind) -> None:
    """Write the trees that hold a kind of phrase. A small dev set may have none, and is then kept whole."""
    everything = load_trees(trees)
    chosen = holding(everything, kind) or everything
    if trees.suffix == PACKED:
        write_bytes(context.folder / PACKED_TREES, pack(chosen))
    else:
        write_lines(context.folder / TREES, chosen)


def sample_sentences(context: JobContext, trees: Path, size: int) -> None:
    """Write a random sample of the trees. A smaller sample is a part of any larger one."""
    everything = load_trees(trees)
    order = np.random.default_rng(0).permutation(len(everything))
    write_bytes(context.folder / PACKED_TREES, pack([everything[index] for index in sorted(order[:size])]))


def parse_test(
    context: JobContext,
    test: Path,
    given: Given,
    parts: list[Path],
    tagger: Tagger | None,
    kinds: tuple[Kind, ...],
    request: Request,
    product: list[Path],
    encoder_device: Device | None,
) -> None:
    model = StoredModel.from_steps(parts, tagger, kinds, encoder_device)
    request = replace(request, product=tuple(product), as_typed=True)
    _write_parses(context, parse_input(model, test, tree_input(given), request, context.parsers()))


def splice_test(context: JobContext, test: Path, boundaries: Path, parts: list[Path], engine: Engine) -> None:
    trees = load_trees(test)
    marks = load_boundaries(boundaries, trees)
    sentences = [
        replace(Sentence.of(tree), constraints=tuple(map(Constraint.of_phrase, own))) for tree, own in zip(trees, marks)
    ]
    request = Request(Method.SPLICE, Boundaries.MARKS, engine=engine, as_typed=True)
    model = StoredModel.from_steps(parts)
    _write_parses(context, parse_input(model, sentences, InputOptions(), request, context.parsers()))


def constrain_test(
    context: JobContext, test: Path, boundaries: Path | None, kinds: tuple[Kind, ...], baseline: Path
) -> None:
    """Parse with the baseline grammar, under the constraint of these boundaries, or else of the gold ones."""
    trees = load_trees(test)
    marks = load_boundaries(boundaries, trees) if boundaries else [outermost_phrases(tree, kinds) for tree in trees]
    sentences = [
        replace(Sentence.of(tree), constraints=tuple(_constraint(each, tree) for each in outermost(own)))
        for tree, own in zip(trees, marks)
    ]
    request = Request(Method.BASELINE, Boundaries.MARKS, as_typed=True)
    model = StoredModel.from_steps([baseline])
    _write_parses(context, parse_input(model, sentences, InputOptions(), request, context.parsers()))


def _constraint(phrase: Phrase, gold: SpanTree) -> Constraint:
    """Return the constraint for a tagger's phrase. If the gold tags leave it no function word, any phrase will do."""
    labels = LABELS_OF_KIND[phrase.kind]
    constraint = Constraint.of_phrase(phrase if not labels or phrase.label in labels else phrase._replace(label=None))
    is_possible = possible_places(constraint, of_tags(gold.tags), gold.words)
    return constraint if is_possible else Constraint(phrase.start, phrase.end, Demand.PHRASE)


def tag_test(context: JobContext, test: Path, parts: list[Path], tagger: Tagger, kinds: tuple[Kind, ...]) -> None:
    model = StoredModel.from_steps(parts, tagger, kinds)
    tagged = run(TagTask(model, as_typed=True), test, tree_input(Given.TAGS), Machines(context.parsers()), unformatted)
    with muted():
        marks = [parse.marks for _, parse in tagged]
    write_lines(context.folder / BOUNDARIES, column_file(load_trees(test), marks))


def take_boundaries(context: JobContext, boundaries: Path) -> None:
    """Copy an outside tagger's boundaries to where `tag_test` would write them."""
    copy_file(boundaries, context.folder / BOUNDARIES)


def take_trees(context: JobContext, trees: Path) -> None:
    """Copy an outside parser's trees to where `parse_test` would write them, and count its failures."""
    copy_file(trees, context.folder / TREES)
    failed = sum(text == NO_PARSE for _, text in read_lines(trees, "utf-8"))
    write_json(context.folder / FALLBACKS, {"failed": failed} if failed else {})


def load_boundaries(path: Path, gold: Sequence[SpanTree]) -> list[list[Phrase]]:
    """Read each sentence's phrases from a file of columns that a job wrote."""
    return read_boundaries(list(read_lines(path, "utf-8")), str(path), gold)


def _write_parses(context: JobContext, results: Iterable[Parsed]) -> None:
    with muted():  # the report counts the fallbacks
        parses = [parse for _, parse in results]
    write_lines(context.folder / TREES, (parse.tree for parse in parses))
    write_json(context.folder / FALLBACKS, Counter(parse.fallback for parse in parses if parse.fallback))
