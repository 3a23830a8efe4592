"""The steps that an experiment adds to those of training."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fwberkeley.function_phrases.boundary_files import read_boundaries
from fwberkeley.function_phrases.columns import column_file
from fwberkeley.function_phrases.find import Kind, Phrase, holding
from fwberkeley.grammar.options import Engine
from fwberkeley.methods.guided import Given
from fwberkeley.methods.result import Parsed
from fwberkeley.models.jobs import Bench
from fwberkeley.models.parsing import parse_input, tag_input
from fwberkeley.models.parts import Parts
from fwberkeley.models.request import Boundaries, Method, Request
from fwberkeley.models.steps import tree_input
from fwberkeley.models.taggers import Tagger
from fwberkeley.support.reading import read_lines
from fwberkeley.support.writing import copy_file, write_json, write_lines
from fwberkeley.text.formats import InputOptions
from fwberkeley.text.sentence import Sentence
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import NO_PARSE, SpanTree

TREES, FALLBACKS, BOUNDARIES = "trees.mrg", "fallbacks.json", "boundaries.bieo"


def select_sentences(bench: Bench, trees: Path, kind: Kind) -> None:
    """Those that hold the kind. A small dev set may have none, and is then kept whole."""
    everything = load_trees(trees)
    write_lines(bench.folder / TREES, holding(everything, kind) or everything)


def sample_sentences(bench: Bench, trees: Path, size: int) -> None:
    """A smaller sample is a part of any larger one."""
    everything = load_trees(trees)
    order = np.random.default_rng(0).permutation(len(everything))
    write_lines(bench.folder / TREES, (everything[index] for index in sorted(order[:size])))


def parse_test(
    bench: Bench,
    test: Path,
    given: Given,
    parts: list[Path],
    tagger: Tagger | None,
    kinds: tuple[Kind, ...],
    request: Request,
    product: list[Path],
) -> None:
    model = Parts.from_steps(parts, tagger, kinds)
    request = replace(request, product=tuple(product), as_typed=True)
    _write_parses(bench, parse_input(model, test, tree_input(given), request, bench.threads))


def splice_test(bench: Bench, test: Path, boundaries: Path, parts: list[Path], engine: Engine) -> None:
    trees = load_trees(test)
    marks = load_boundaries(boundaries, trees)
    sentences = [replace(Sentence.of(tree), marks=tuple(phrases)) for tree, phrases in zip(trees, marks)]
    request = Request(Method.SPLICE, Boundaries.MARKS, engine=engine, as_typed=True)
    _write_parses(bench, parse_input(Parts.from_steps(parts), sentences, InputOptions(), request, bench.threads))


def tag_test(bench: Bench, test: Path, parts: list[Path], tagger: Tagger, kinds: tuple[Kind, ...]) -> None:
    model = Parts.from_steps(parts, tagger, kinds)
    tagged = tag_input(model, test, tree_input(Given.TAGS), bench.threads, as_typed=True)
    write_lines(bench.folder / BOUNDARIES, column_file(load_trees(test), (phrases for _, phrases in tagged)))


def take_boundaries(bench: Bench, boundaries: Path) -> None:
    """Stands in for `tag_test`, for an outside tagger."""
    copy_file(boundaries, bench.folder / BOUNDARIES)


def take_trees(bench: Bench, trees: Path) -> None:
    """Stands in for `parse_test`, for an outside parser."""
    copy_file(trees, bench.folder / TREES)
    failed = sum(text == NO_PARSE for _, text in read_lines(trees, "utf-8"))
    write_json(bench.folder / FALLBACKS, {"failed": failed} if failed else {})


def load_boundaries(path: Path, gold: Sequence[SpanTree]) -> list[list[Phrase]]:
    """For a file that we wrote ourselves."""
    return read_boundaries(list(read_lines(path, "utf-8")), str(path), gold)


def _write_parses(bench: Bench, results: Iterable[Parsed]) -> None:
    parses = [parse for _, parse in results]
    write_lines(bench.folder / TREES, (parse.tree for parse in parses))
    write_json(bench.folder / FALLBACKS, Counter(parse.fallback for parse in parses if parse.fallback))
