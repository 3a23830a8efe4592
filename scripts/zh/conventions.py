"""Measure how often a model follows each of CTB's conventions, from raw text:

.venv/bin/python scripts/zh/conventions.py zh tests/models/ctb_style.mrg

A word or a phrase is found if the model has one with the same label over the same characters.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

import click
from score import raw_text

import fwberkeley
from fwberkeley.cli.printing import print_table
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree

# Each pattern matches the start of a node, which is written as `word/TAG`, or as its label and its children's.
CONVENTIONS = {
    "Suffixes belong to their word": r"..+[们馆院家者性化率员省市]/N|双方/|随着/|基于/",
    "Adverbs stand alone": r"[不很最更太也都]/AD",
    "Classifier phrases": r"QP (CD )+CLP",
    "Determiners": r"DP ",
    "Times and dates": r".*/NT",
    "Ordinals": r"QP OD",
    "Final particles": r"CP IP SP",
    "把, and 被 with an agent": r"VP (BA|LB) IP",
    "Conditions and concessions": r"CP ADVP IP",
    "Coordinated clauses": r"IP IP IP",
    "Verb compounds": r"V(RD|CD|NV|PT|CP) ",
    "Adjectives before 的": r"DNP ADJP DEG|CP IP DEC \(VA\)",
    "有, 没有 and 无 as the main verb": r".*/VE",
    "所, and 来 or 以 of purpose": r"VP MSP VP",
    "等": r".*/ETC",
    "Interjections": r"INTJ ",
    "Parentheses": r"PRN ",
    "Unlike conjuncts": r"UCP ",
    "随着, 除了 and 基于 head a PP": r"PP P .*\[(随着|除了|基于)\]",
}


def nodes(tree: SpanTree) -> Iterator[tuple[tuple[int, int, str], str]]:
    """Yield the characters and the label of each word and phrase, with the text that `CONVENTIONS` match.

    A phrase's text ends in the tag of its last word but one, and in its first word. Punctuation does not count.
    """
    lengths = (0 if tag == "PU" else len(word) for word, tag in zip(tree.words, tree.tags))
    edges = list(accumulate(lengths, initial=0))
    for position, (word, tag) in enumerate(zip(tree.words, tree.tags)):
        yield (edges[position], edges[position + 1], tag), f"{word}/{tag}"
    for (start, end, label), children in zip(tree.brackets, tree.children()):
        labels = [tree.brackets[child].label if child >= 0 else tree.tags[~child] for child in children]
        shape = " ".join(each for each in labels if each != "PU")
        yield (edges[start], edges[end], label), f"{label} {shape} ({tree.tags[end - 2]}) [{tree.words[start]}]"


@click.command()
@click.argument("model")
@click.argument("gold", type=click.Path(exists=True))
def main(model: str, gold: str) -> None:
    trees = load_trees(gold)
    parses = load_trees(fwberkeley.parse(model, list(map(raw_text, trees)), format="raw", one_tree_per_line=True))
    pairs = [(list(nodes(tree)), {key for key, _ in nodes(parse)}) for tree, parse in zip(trees, parses, strict=True)]
    rows = []
    for name, pattern in CONVENTIONS.items():
        found = [key in ours for wanted, ours in pairs for key, text in wanted if re.match(pattern, text)]
        rows.append([name, str(len(found)), f"{100 * sum(found) / max(len(found), 1):.1f}"])
    same = sum({key for key, _ in wanted} == ours for wanted, ours in pairs)
    print_table(
        ["Convention", "Cases", "Found, %"], [*rows, ["Whole trees", str(len(trees)), f"{100 * same / len(trees):.1f}"]]
    )


if __name__ == "__main__":
    main()
