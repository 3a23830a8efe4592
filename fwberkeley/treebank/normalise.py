"""Remove what a parser is not asked to predict: function tags, indices, empty elements and X-over-X unaries.

CTB tags every empty element -NONE-. Treebanks in the CorpusSearch format have no such tag, and write `(NP-SBJ *pro*)`,
`(C 0)` or `(CONJ *)`. Since `0` and `*` can also be words, the label over them decides.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, groupby, starmap
from operator import eq

from fwberkeley.treebank.tagsets import CTB_TAGS, set_of
from fwberkeley.treebank.tree import SpanTree, renumbered, shared_bracket

EMPTY_TAG = "-NONE-"
NOTE_TAG = "CODE"  # over a page number, or an editor's comment
_NAMED_EMPTY = re.compile(r"\*(?:pro|PRO|OP|T|RNR|ICH|exp|con|arb|speaker|hearer|speaker\+\w+|hearer\+\w+)\*(?:-\d+)?")
_STARRED = re.compile(r"\*(?:[^*]+\*)?(?:-\d+)?")
_OVER_EMPTY_STAR = re.compile(r"W?(?:[NPVQIC]|ADJ|ADV)P|CONJ|SCON|CND")
_OVER_EMPTY_ZERO = re.compile(r"C|W(?:[NPQX]|ADJ|ADV)P")
# These two are for trees that are surely in the CorpusSearch format.
_OVER_REAL_STAR = (CTB_TAGS - {"P"}) | set_of("SYM PUNC PUNCT PUL PUR NFP")
_ALSO_OVER_EMPTY_ZERO = set_of("P TO CONJ NP")
_FEATURES = "##"  # as in the SPMRL treebanks' `NC##lem=chat|n=s##`


@lru_cache(maxsize=4096)
def base_label(label: str) -> str:
    """Strip a label's function tags, index and features: `NP-SBJ=2` gives `NP`, and `-LRB-` stays as it is."""
    label = _without_features(label)
    return label if label[0] in "-=^" else re.split("[-=^]", label, maxsplit=1)[0]


def normalise(
    tree: SpanTree, *, function_labels: bool = False, x_over_x: bool = False, doubtful_words: bool = False
) -> SpanTree:
    """Return the tree without empty elements, function tags and X-over-X unaries. Each option keeps what it names.

    A doubtful word is one that looks like an empty element, but is not tagged -NONE-.
    """
    words, tags = tree.words, tree.tags
    if not doubtful_words and ("*" in "".join(words) or "0" in words or NOTE_TAG in tags):
        tree = _keeping(tree, [not _is_empty(word, tag) for word, tag in zip(words, tags)])
    elif EMPTY_TAG in tags:
        tree = _keeping(tree, [tag != EMPTY_TAG for tag in tags])
    labels = "".join(tree.tags) + "".join([bracket.label for bracket in tree.brackets])
    if not labels.isalnum():  # letters and digits alone leave nothing to strip
        clean = _without_features if function_labels else base_label
        brackets = [shared_bracket(start, end, clean(label)) for start, end, label in tree.brackets]
        tree = SpanTree(tree.words, tuple(map(clean, tree.tags)), tuple(brackets))
    if not x_over_x and any(map(eq, tree.brackets, tree.brackets[1:])):
        tree = SpanTree(tree.words, tree.tags, tuple(bracket for bracket, _ in groupby(tree.brackets)))
    return tree


def corpussearch_tags(words: Sequence[str], tags: Sequence[str]) -> list[str]:
    """Return the tags of a tree in the CorpusSearch format, with -NONE- for each empty element."""
    return [EMPTY_TAG if _is_empty_in_corpussearch(word, tag) else tag for word, tag in zip(words, tags)]


def _without_features(label: str) -> str:
    return label.partition(_FEATURES)[0] or label


def _keeping(tree: SpanTree, is_kept: list[bool]) -> SpanTree:
    brackets = starmap(shared_bracket, renumbered(tree.brackets, is_kept))
    return SpanTree(tuple(compress(tree.words, is_kept)), tuple(compress(tree.tags, is_kept)), tuple(brackets))


def _is_empty(word: str, tag: str) -> bool:
    if tag in (EMPTY_TAG, NOTE_TAG):
        return True
    if word.startswith("*") and _STARRED.fullmatch(word):
        return bool(_NAMED_EMPTY.fullmatch(word) or _OVER_EMPTY_STAR.fullmatch(base_label(tag)))
    return word == "0" and bool(_OVER_EMPTY_ZERO.fullmatch(base_label(tag)))


def _is_empty_in_corpussearch(word: str, tag: str) -> bool:
    label = base_label(tag)
    is_star = _STARRED.fullmatch(word) and label.isalnum() and label not in _OVER_REAL_STAR
    is_zero = word == "0" and label in _ALSO_OVER_EMPTY_ZERO
    return bool(is_star or is_zero or _is_empty(word, tag))
