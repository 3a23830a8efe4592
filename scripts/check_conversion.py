"""Count what breaks CTB's conventions in converted dependencies, or in any other trees:

.venv/bin/python scripts/check_conversion.py FILE... [--show]
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from fwberkeley.corpora.ud import scan_conllu
from fwberkeley.spelling.characters import fold
from fwberkeley.support.reading import read_lines
from fwberkeley.treebank.loading import TreeReader, load_trees
from fwberkeley.treebank.tree import SpanTree

COMPOUNDS = "VCD|VCP|VNV|VPT|VRD|VSB"
VERB = f"VV|VA|VC|VE|{COMPOUNDS}"
# The phrases that a word with each tag may stand in.
PARENTS = {
    "NN|NR|NT|PN|FW|URL": "NP|UCP", "ETC": "NP|UCP|VP|IP|QP|ADJP|LCP",
    "VV|VA|VC|VE": f"VP|{COMPOUNDS}", "AD": "ADVP|VNV|VPT", "CS": "ADVP",
    "JJ": "ADJP", "CD|OD": "QP|VNV|LST", "M": "CLP", "DT": "DP", "IJ": "INTJ", "P": "PP", "LC": "LCP", "DEG": "DNP",
    "DEC": "CP", "DEV": "DVP", "DER": "VP|VPT", "AS": f"VP|PP|ADVP|{COMPOUNDS}", "SP": "CP|FRAG", "BA|LB|SB|MSP": "VP",
}  # fmt: skip
# The children that each phrase must have, as a pattern over their labels. Punctuation does not count.
SHAPES = {
    "IP": r"(.* )?(VP|IP|CP)( .*)?",
    "VP": rf"(BA|LB) IP|(SB|MSP) VP|({VERB})( .*)?|(?!.*(BA|LB|SB|MSP))(.* )?VP( ETC| PRN)?|NP|QP|DP",
    "NP": r"(?!.*\b(BA|LB|SB|MSP|VP)\b).*",
    "PP": r"(P )+(AS )?\w+|(.* )?PP( .*)?",
    "LCP": r"\w+( LC)+|(.* )?LCP( .*)?",
    "DNP": r"(?!IP |VP )\w+ DEG|(.* )?DNP( .*)?",
    "CP": r"(IP|CP)( DEC|( SP)*)|ADVP (IP|CP)( SP)*|(.* )?CP( .*)?",
    "DVP": r"\w+ DEV|(.* )?DVP( .*)?",
}
YEAR_AS_QUANTITY = re.compile(r"\(CD [12]\d{3}\) \(CLP \(M 年")


def faults(tree: SpanTree) -> Iterator[str]:
    """Yield a name for each place where a tree breaks a convention."""
    for bracket, children in zip(tree.brackets, tree.children()):
        labels = [tree.brackets[child].label if child >= 0 else tree.tags[~child] for child in children]
        shape = " ".join(label for label in labels if label != "PU")
        if not re.fullmatch(SHAPES.get(bracket.label, ".*"), shape):
            yield f"{bracket.label} of another shape"
        for tags, parents in PARENTS.items():
            if not re.fullmatch(parents, bracket.label):
                yield from (f"{label} outside its phrase" for label in labels if re.fullmatch(tags, label))
        if (
            "PU" in labels
            and bracket.label != "PRN"
            and {"(", ")"} <= {fold(tree.words[~each]) for each in children if each < 0}
        ):
            yield "parentheses without PRN"
    if tree.brackets[0].label in ("PP", "LCP", "VP"):
        yield f"{tree.brackets[0].label} as a sentence"
    yield from ("有 as VV" for word, tag in zip(tree.words, tree.tags) if (word, tag) == ("有", "VV"))
    yield from ("year as a quantity" for _ in YEAR_AS_QUANTITY.finditer(str(tree)))


def read(file: Path) -> list[SpanTree]:
    if file.suffix != ".conllu":
        return load_trees(file)
    return [found.tree for found in TreeReader().accept(scan_conllu(read_lines(file), str(file)), str(file))]


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--show", is_flag=True, help="Print each faulty tree.")
def main(files: tuple[Path, ...], show: bool) -> None:
    for file in files:
        trees = read(file)
        found = [(tree, names) for tree in trees if (names := list(faults(tree)))]
        print(f"{file}: {len(found)} of {len(trees)} trees have a fault")
        for name, count in Counter(name for _, names in found for name in names).most_common():
            print(f"{count:6} {name}")
        for tree, names in found if show else []:
            print(f"{', '.join(names)}: {tree}")


if __name__ == "__main__":
    main()
