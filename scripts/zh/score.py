"""Score a model on gold trees, from words and from raw text, in each script:

.venv/bin/python scripts/zh/score.py zh data/test.mrg

In place of a file, `gcdt-dev` fetches the dev part of GCDT. It has no trees, so only its words' score means anything.
"""

import click
import opencc
import sources

import fwberkeley
from fwberkeley.cli.printing import print_table
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree, unescape_word

TAIWANS_QUOTES = {"“": "「", "”": "」", "‘": "『", "’": "』"}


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
@click.argument("gold")
@click.option("--method")
def main(model: str, gold: str, method: str | None) -> None:
    loaded, own = fwberkeley.load(model), sources.segmented(gold) if gold == "gcdt-dev" else load_trees(gold)
    simplified = [sources.respelled(tree, sources.to_simplified, sources.MAINLAND_MARKS) for tree in own]
    to_traditional = opencc.OpenCC("s2tw").convert
    traditional = [sources.respelled(tree, to_traditional, TAIWANS_QUOTES) for tree in simplified]
    rows = []
    for name, trees in {"As in the file": own, "Simplified": simplified, "Traditional": traditional}.items():
        words = fwberkeley.evaluate(trees, loaded.parse([tree.words for tree in trees], method=method, engine="fast"))
        parses = loaded.parse(list(map(raw_text, trees)), format="raw", method=method, engine="fast")
        raw = fwberkeley.evaluate(trees, parses, characters=True)
        assert isinstance(words, fwberkeley.Evaluation) and isinstance(raw, fwberkeley.Evaluation)
        rows.append([name, *(f"{each.f1:.2f}" for each in (words, words.phrases, raw.words, raw, raw.phrases))])
    print_table(["F1", "Words: brackets", "phrases", "Raw: words", "brackets", "phrases"], rows)


if __name__ == "__main__":
    main()
