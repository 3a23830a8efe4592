"""Score a model on gold trees, from words and from raw text, in each script:

.venv/bin/python scripts/zh/score.py zh data/test.mrg
"""

from dataclasses import replace
from itertools import accumulate, pairwise

import click
import opencc

import fwberkeley
from fwberkeley.cli.printing import print_table
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree, unescape_word

FULL_WIDTH = {",": "，", ".": "。", ";": "；", ":": "：", "?": "？", "!": "！", "-LRB-": "（", "-RRB-": "）"}
MAINLAND_QUOTES = {"「": "“", "」": "”", "『": "‘", "』": "’"}


def with_marks(tree: SpanTree, marks: dict[str, str]) -> SpanTree:
    return replace(tree, words=tuple(marks.get(word, word) for word in tree.words))


def converted(tree: SpanTree, converter: opencc.OpenCC) -> SpanTree:
    text = converter.convert("".join(tree.words))
    edges = accumulate(map(len, tree.words), initial=0)
    return replace(tree, words=tuple(text[start:end] for start, end in pairwise(edges)))


def raw_text(tree: SpanTree) -> str:
    """Return a tree's words as running text, with a space only between two Latin words or numbers."""
    words = list(map(unescape_word, tree.words))
    text = words[0]
    for word in words[1:]:
        touching = text[-1] + word[0]
        text += f" {word}" if touching.isascii() and touching.isalnum() else word
    return text


@click.command()
@click.argument("model")
@click.argument("gold", type=click.Path(exists=True))
@click.option("--method")
def main(model: str, gold: str, method: str | None) -> None:
    loaded, own = fwberkeley.load(model), load_trees(gold)
    full_width = [with_marks(tree, FULL_WIDTH) for tree in own]
    to_simplified = opencc.OpenCC("tw2s")
    simplified = [converted(with_marks(tree, MAINLAND_QUOTES), to_simplified) for tree in full_width]
    rows = []
    for name, trees in {"As in the file": own, "Full-width marks": full_width, "Simplified": simplified}.items():
        words = fwberkeley.evaluate(trees, loaded.parse([tree.words for tree in trees], method=method, engine="fast"))
        parses = loaded.parse(list(map(raw_text, trees)), format="raw", method=method, engine="fast")
        raw = fwberkeley.evaluate(trees, parses, characters=True)
        assert isinstance(words, fwberkeley.Evaluation) and isinstance(raw, fwberkeley.Evaluation)
        rows.append([name, *(f"{each.f1:.2f}" for each in (words, words.phrases, raw.words, raw, raw.phrases))])
    print_table(["F1", "Words: brackets", "phrases", "Raw: words", "brackets", "phrases"], rows)


if __name__ == "__main__":
    main()
