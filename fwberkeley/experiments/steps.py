"""What the jobs do. Each reads files and writes into its own folder, on one thread."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from fwberkeley.grammar.options import TrainerOptions
from fwberkeley.grammar.trainer import train_grammar_file
from fwberkeley.methods.baseline import Baseline
from fwberkeley.methods.guided import Guide
from fwberkeley.methods.result import Fallback, Method, parse_stream, sentences_of
from fwberkeley.methods.splicing import PhraseGrammar, Splicer, gold_phrases, predicted_phrases
from fwberkeley.methods.tuning import decode_all, gather, tune
from fwberkeley.models.training import train_baseline
from fwberkeley.phrases.find import all_phrases
from fwberkeley.phrases.mark import marked_treebank
from fwberkeley.support.writing import write_json, write_lines
from fwberkeley.taggers.protocol import TaggerOptions, tagger_class
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree

GRAMMAR, TREES, CYCLES = "grammar.gr", "trees.mrg", "cycles.txt"
FALLBACKS, PHRASES, WEIGHTS = "fallbacks.json", "phrases.json", "weights.json"


def holding(trees: Iterable[SpanTree], kind: str | None) -> list[SpanTree]:
    return [tree for tree in trees if kind is None or all_phrases(tree, [kind])]


def choose_cycles(folder: Path, train: Path, dev: Path, options: TrainerOptions) -> None:
    train_baseline(load_trees(train), load_trees(dev), folder / GRAMMAR, options, 1)
    write_lines(folder / CYCLES, [json.loads((folder / GRAMMAR).with_suffix(".json").read_bytes())["cycles"]])


def train_grammar(
    folder: Path, train: Path, only: str | None, marked: tuple[str, ...], cycles: int | Path, seed: int, engine: str
) -> None:
    """On the sentences that hold the kind `only`, if one is named, with the kinds in `marked` cut out."""
    trees = holding(load_trees(train), only)
    options = TrainerOptions(cycles if isinstance(cycles, int) else int(cycles.read_bytes()), seed, engine)
    train_grammar_file(marked_treebank(trees, marked) if marked else trees, folder / GRAMMAR, options)


def train_tagger(folder: Path, train: Path, dev: Path | None, only: str | None, options: TaggerOptions) -> None:
    held_out = load_trees(dev) if dev else []
    tagger_class(options.name).train(
        holding(load_trees(train), only), holding(held_out, only) or held_out, folder, options, 1
    )


def parse_baseline(folder: Path, test: Path, grammars: list[Path], tags: bool) -> None:
    _parse(folder, Baseline(grammars), load_trees(test), tags=tags)


def parse_retagged(folder: Path, tagged: Path, grammar: Path) -> None:
    """The baseline, given the tags of another system's trees."""
    _parse(folder, Baseline([grammar]), load_trees(tagged), tags=True)


def parse_spliced(
    folder: Path, test: Path, grammar: Path, baseline: Path, kinds: tuple[str, ...], tagger: str, trained: Path | None
) -> None:
    """Without a `trained` tagger's folder, the boundaries are the gold ones."""
    find = predicted_phrases(tagger_class(tagger)(trained, kinds)) if trained else gold_phrases(kinds)
    trees = load_trees(test)
    found = {sentence.line: find(sentence) for sentence in sentences_of(trees, tags=True)}
    write_json(folder / PHRASES, list(found.values()))
    _parse(
        folder, Splicer(PhraseGrammar(grammar), lambda each: found[each.line], Baseline([baseline])), trees, tags=True
    )


def parse_guided(
    folder: Path, dev: Path, test: Path, grammar: Path, trained: Path, tags: bool, variants: dict[str, tuple[str, ...]]
) -> None:
    """Each variant lets the span model speak on some sorts of bracket, and gets its own weights from dev."""
    guide, dev_trees, test_trees = Guide(grammar, trained), load_trees(dev), load_trees(test)
    on_dev, on_test = (gather(guide, trees, 1, tags=tags) for trees in (dev_trees, test_trees))
    chosen = {}
    for name, sorts in variants.items():
        weights, f1 = tune(guide, on_dev, dev_trees, sorts)
        chosen[name] = asdict(weights) | {"dev_f1": f1}
        write_lines(folder / f"{name}.mrg", decode_all(guide, on_test, test_trees, weights))
    write_json(folder / WEIGHTS, chosen)
    _write_fallbacks(folder, (each.fallback if each else Fallback.TOO_LONG for each in on_test))


def _parse(folder: Path, method: Method, trees: list[SpanTree], *, tags: bool) -> None:
    parses = list(parse_stream(method, sentences_of(trees, tags=tags), 1))
    write_lines(folder / TREES, (parse.tree for parse in parses))
    _write_fallbacks(folder, (parse.fallback for parse in parses))


def _write_fallbacks(folder: Path, fallbacks: Iterable[Fallback | None]) -> None:
    write_json(folder / FALLBACKS, Counter(filter(None, fallbacks)))
