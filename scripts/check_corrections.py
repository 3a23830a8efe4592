"""Measure what marks, a dictionary and a few corrected trees gain, with gold trees in the place of a person:

.venv/bin/python scripts/check_corrections.py marks zh data/test.mrg
"""

import logging
import time
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import click

import fwberkeley
from fwberkeley.function_phrases.find import all_phrases
from fwberkeley.input.marks import GivenMark
from fwberkeley.scoring.brackets import bracket_counts, bracket_f1
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import Bracket, SpanTree, unescape_word

TREES_TO_CORRECT = 200
TREES = click.Path(exists=True)


@click.group()
def main() -> None:
    logging.getLogger("fwberkeley").setLevel(logging.ERROR)


def parsed(
    model: fwberkeley.Model, gold: list[SpanTree], marks: list[list[GivenMark]] | None = None, method: str | None = None
) -> list[SpanTree]:
    return load_trees(model.parse([tree.words for tree in gold], marks=marks, method=method, engine="fast"))


def phrase_marks(tree: SpanTree) -> list[GivenMark]:
    return [(start, end, kind.upper()) for start, end, kind, _ in all_phrases(tree)]


@main.command()
@click.argument("model", type=fwberkeley.load)
@click.argument("trees", type=TREES)
@click.option("--method")
def marks(model: fwberkeley.Model, trees: str, method: str | None) -> None:
    """Mark the first missed function-word phrase of each sentence, then all of them, then correct whole trees."""
    gold = load_trees(trees)
    free = parsed(model, gold, None, method)
    wanted = list(map(phrase_marks, gold))
    missed = [[mark for mark in own if mark not in phrase_marks(tree)][:1] for own, tree in zip(wanted, free)]
    for name, given in ("One missed phrase", missed), ("All phrases", wanted):
        chosen = [number for number, own in enumerate(given) if own]
        right, before = [gold[number] for number in chosen], [free[number] for number in chosen]
        after = parsed(model, right, [given[number] for number in chosen], method)
        gains = [
            bracket_counts(tree, new).f1 - bracket_counts(tree, old).f1 for tree, old, new in zip(right, before, after)
        ]
        holding = sum(set(given[number]) <= set(phrase_marks(tree)) for number, tree in zip(chosen, after))
        print(
            f"{name}, {len(right)} sentences: F1 {bracket_f1(right, before):.2f} to {bracket_f1(right, after):.2f}; "
            f"{sum(gain > 0 for gain in gains)} better, {sum(gain < 0 for gain in gains)} worse; {holding} hold"
        )
    some = gold[:TREES_TO_CORRECT]
    by_hand = sum(len(set(tree.brackets) ^ set(parse.brackets)) for tree, parse in zip(some, free))
    by_marks = sum(steps_by_marking(model, tree, method) for tree in some)
    print(f"Steps for {len(some)} trees: {by_hand} by hand, {by_marks} by marks, {1 - by_marks / by_hand:.1%} fewer")
    seconds = [seconds_again(model, tree, method) for tree in gold if 28 <= len(tree) <= 32]
    print(f"A new mark on 28 to 32 words: {1000 * median(seconds):.1f} ms, and at most {1000 * max(seconds):.1f}")


def steps_by_marking(model: fwberkeley.Model, gold: SpanTree, method: str | None) -> int:
    """Count the marks that make a tree right: the widest missing bracket each time, or else the widest wrong one."""
    given: list[GivenMark] = []
    while True:
        # Marks over one stretch go outermost first.
        given.sort(key=lambda mark: gold.brackets.index(Bracket(*mark)) if mark in gold.brackets else -1)
        (tree,) = parsed(model, [gold], [given], method)
        missing, wrong = set(gold.brackets) - set(tree.brackets), set(tree.brackets) - set(gold.brackets)
        if not missing and not wrong:
            return len(given)
        start, end, label = min(missing or wrong, key=lambda each: (each.start - each.end, each))
        mark = (start, end, label if missing else f"!{label}")
        try:
            parsed(model, [gold], [[*given, mark]], method)
        except fwberkeley.FwberkeleyError:  # as for a gold PP without a preposition, so the rest is done by hand
            return len(given) + len(missing) + len(wrong)
        given.append(mark)


def seconds_again(model: fwberkeley.Model, gold: SpanTree, method: str | None) -> float:
    mark = Random(0).choice([each for each in gold.brackets if each.label != "PP"])
    started = time.perf_counter()
    model.parse([gold.words], marks=[[mark]], method=method)
    return time.perf_counter() - started


@main.command()
@click.argument("model")
@click.argument("trees", type=TREES)
@click.argument("others", type=TREES, nargs=-1)
def adapting(model: str, trees: str, others: tuple[str, ...]) -> None:
    """Go on from the model with 200 random trees, and score the rest and any OTHERS, from words and from raw text."""
    gold = load_trees(trees)
    Random(0).shuffle(gold)
    with TemporaryDirectory() as folder:
        started = time.perf_counter()
        new = fwberkeley.load(fwberkeley.train(gold[:TREES_TO_CORRECT], f"{folder}/model", from_model=model))
        print(f"Trained in {time.perf_counter() - started:.0f} s.")
        for name, part in [("The rest", gold[TREES_TO_CORRECT:]), *((file, load_trees(file)) for file in others)]:
            for when, loaded in ("before", fwberkeley.load(model)), ("after", new):
                raw = loaded.parse(
                    [unescape_word("".join(tree.words)) for tree in part], format="raw", one_tree_per_line=True
                )
                cut = fwberkeley.evaluate(part, raw, characters=True)
                assert isinstance(cut, fwberkeley.Evaluation)
                print(f"{name}, {when}: F1 {bracket_f1(part, parsed(loaded, part)):.2f}, word F1 {cut.words.f1:.2f}")


if __name__ == "__main__":
    main()
