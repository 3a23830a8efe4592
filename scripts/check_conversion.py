"""Count what the conversion from dependencies gets plainly wrong:

.venv/bin/python scripts/check_conversion.py FILE.conllu...
"""

import click

from fwberkeley.corpora.ud import scan_conllu
from fwberkeley.support.reading import read_lines
from fwberkeley.treebank.loading import TreeReader
from fwberkeley.treebank.tree import SpanTree

# The phrase that each function word should head, and which child of it the word should be.
PHRASE_OF = {"P": ("PP", 0), "LC": ("LCP", -1), "DEG": ("DNP", -1), "DEC": ("CP", -1), "DEV": ("DVP", -1)}


def orphans(tree: SpanTree) -> list[int]:
    """Return the positions of the function words that head no phrase of their kind."""
    heads = set()
    for bracket, children in zip(tree.brackets, tree.children()):
        for tag, (label, place) in PHRASE_OF.items():
            child = children[place]
            if bracket.label == label and len(children) > 1 and child < 0 and tree.tags[~child] == tag:
                heads.add(~child)
    return [position for position, tag in enumerate(tree.tags) if tag in PHRASE_OF and position not in heads]


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True))
def main(files: tuple[str, ...]) -> None:
    for file in files:
        trees = [found.tree for found in TreeReader().accept(scan_conllu(read_lines(file), file), file)]
        function_words = sum(tag in PHRASE_OF for tree in trees for tag in tree.tags)
        not_clauses = sum(tree.brackets[0].label in ("PP", "LCP") for tree in trees)
        zai = [tag for tree in trees for word, tag in zip(tree.words, tree.tags) if word == "在"]
        print(
            f"{file}: {sum(len(orphans(tree)) for tree in trees)} of {function_words} function words head no phrase; "
            f"{not_clauses} of {len(trees)} sentences are a PP or LCP; {zai.count('VV')} of {len(zai)} 在 are verbs"
        )


if __name__ == "__main__":
    main()
