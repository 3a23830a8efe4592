"""Remove what a parser is not asked to predict: function tags, indices, empty elements and X-over-X unaries."""

import re
from functools import lru_cache
from itertools import compress, groupby, starmap
from operator import eq

from fwberkeley.treebank.tree import SpanTree, renumbered, shared_bracket

EMPTY_TAG = "-NONE-"
# Treebanks in the CorpusSearch format put an empty element straight under its phrase: `(NP-SBJ *pro*)`.
_EMPTY_WORD = re.compile(r"\*(?:pro|PRO|OP|T|RNR|ICH|exp|con|arb|speaker|hearer|speaker\+\w+|hearer\+\w+)\*(?:-\d+)?")
_BARE_TRACE = re.compile(r"\*(?:-\d+)?")
_FEATURES = "##"  # as in the SPMRL treebanks' `NC##lem=chat|n=s##`


@lru_cache(maxsize=4096)
def base_label(label: str) -> str:
    """Strip a label's function tags, index and features: `NP-SBJ=2` gives `NP`, and `-LRB-` stays as it is."""
    label = _without_features(label)
    return label if label[0] in "-=^" else re.split("[-=^]", label, maxsplit=1)[0]


def normalise(tree: SpanTree, *, function_labels: bool = False, x_over_x: bool = False) -> SpanTree:
    """Return the tree without empty elements, function tags and X-over-X unaries. Each option keeps what it names."""
    if EMPTY_TAG in tree.tags or "*" in "".join(tree.words):
        tree = _without_empty_elements(tree)
    labels = "".join(tree.tags) + "".join([bracket.label for bracket in tree.brackets])
    if not labels.isalnum():  # letters and digits alone leave nothing to strip
        clean = _without_features if function_labels else base_label
        brackets = [shared_bracket(start, end, clean(label)) for start, end, label in tree.brackets]
        tree = SpanTree(tree.words, tuple(map(clean, tree.tags)), tuple(brackets))
    if not x_over_x and any(map(eq, tree.brackets, tree.brackets[1:])):
        tree = SpanTree(tree.words, tree.tags, tuple(bracket for bracket, _ in groupby(tree.brackets)))
    return tree


def _without_features(label: str) -> str:
    return label.partition(_FEATURES)[0] or label


def _without_empty_elements(tree: SpanTree) -> SpanTree:
    kept = [not _is_empty(word, tag) for word, tag in zip(tree.words, tree.tags)]
    brackets = starmap(shared_bracket, renumbered(tree.brackets, kept))
    return SpanTree(tuple(compress(tree.words, kept)), tuple(compress(tree.tags, kept)), tuple(brackets))


def _is_empty(word: str, tag: str) -> bool:
    if not word.startswith("*"):
        return tag == EMPTY_TAG
    is_trace = _BARE_TRACE.fullmatch(word) and tag.startswith("NP")
    return bool(tag == EMPTY_TAG or is_trace or _EMPTY_WORD.fullmatch(word))
