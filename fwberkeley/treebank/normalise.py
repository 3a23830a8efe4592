"""Remove what a parser is not asked to predict: function tags, indices, empty elements and X-over-X unaries."""

import re
from functools import lru_cache
from itertools import accumulate, groupby

from fwberkeley.treebank.tree import Bracket, SpanTree

EMPTY_TAG = "-NONE-"
# Treebanks in the CorpusSearch format put an empty element straight under its phrase: `(NP-SBJ *pro*)`.
_EMPTY_WORD = re.compile(r"\*(?:pro|PRO|OP|T|RNR|ICH|exp|con|arb|speaker|hearer|speaker\+\w+|hearer\+\w+)\*(?:-\d+)?")
_BARE_TRACE = re.compile(r"\*(?:-\d+)?")
_FEATURES = "##"  # as in the SPMRL treebanks' `NC##lem=chat|n=s##`


@lru_cache(maxsize=4096)
def base_label(label: str) -> str:
    """`NP-SBJ=2` is an `NP`; `-LRB-` stays as it is."""
    label = _without_features(label)
    return label if label[0] in "-=^" else re.split("[-=^]", label, maxsplit=1)[0]


def normalise(tree: SpanTree, *, function_labels: bool = False, x_over_x: bool = False) -> SpanTree:
    """Each option keeps what it names."""
    tree = _without_empty_elements(tree)
    clean = _without_features if function_labels else base_label
    brackets = [Bracket(start, end, clean(label)) for start, end, label in tree.brackets]
    if not x_over_x:
        brackets = [bracket for bracket, _ in groupby(brackets)]
    return SpanTree(tree.words, tuple(map(clean, tree.tags)), tuple(brackets))


def _without_features(label: str) -> str:
    return label.partition(_FEATURES)[0] or label


def _without_empty_elements(tree: SpanTree) -> SpanTree:
    kept = [not _is_empty(word, tag) for word, tag in zip(tree.words, tree.tags)]
    if all(kept):
        return tree
    position = [0, *accumulate(kept)]
    moved = (Bracket(position[start], position[end], label) for start, end, label in tree.brackets)
    return SpanTree(
        tuple(word for word, keep in zip(tree.words, kept) if keep),
        tuple(tag for tag, keep in zip(tree.tags, kept) if keep),
        tuple(bracket for bracket in moved if bracket.start < bracket.end),
    )


def _is_empty(word: str, tag: str) -> bool:
    if tag == EMPTY_TAG:
        return True
    if not word.startswith("*"):
        return False
    return bool(_EMPTY_WORD.fullmatch(word) or (_BARE_TRACE.fullmatch(word) and tag.startswith("NP")))
