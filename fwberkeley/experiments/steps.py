"""The steps that an experiment adds to those of training."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from fwberkeley.function_phrases.find import Kind, holding
from fwberkeley.methods.guided import Given
from fwberkeley.models.jobs import Bench
from fwberkeley.models.parsing import parse_input, tag_input
from fwberkeley.models.parts import Parts
from fwberkeley.models.request import Request
from fwberkeley.models.steps import tree_input
from fwberkeley.models.taggers import Tagger
from fwberkeley.support.writing import write_json, write_lines
from fwberkeley.treebank.loading import load_trees

TREES, FALLBACKS, PHRASES = "trees.mrg", "fallbacks.json", "phrases.json"


def select_sentences(bench: Bench, trees: Path, kind: Kind) -> None:
    """Those that hold the kind. A small dev set may have none, and is then kept whole."""
    everything = load_trees(trees)
    write_lines(bench.folder / TREES, holding(everything, kind) or everything)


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
    parses = [parse for _, parse in parse_input(model, test, tree_input(given), request, bench.threads)]
    write_lines(bench.folder / TREES, (parse.tree for parse in parses))
    write_json(bench.folder / FALLBACKS, Counter(parse.fallback for parse in parses if parse.fallback))


def tag_test(bench: Bench, test: Path, parts: list[Path], tagger: Tagger, kinds: tuple[Kind, ...]) -> None:
    model = Parts.from_steps(parts, tagger, kinds)
    tagged = tag_input(model, test, tree_input(Given.TAGS), bench.threads, as_typed=True)
    write_json(bench.folder / PHRASES, [phrases for _, phrases in tagged])
