"""Tell the function words of a tree that lacks CTB's tags, as SuPar's `(_ word)` does, from its phrases."""

from dataclasses import replace

from fwberkeley.support.progress import log
from fwberkeley.treebank.tagsets import BLANK_TAGS, CTB_TAGS, set_of
from fwberkeley.treebank.tree import SpanTree

_CONJUNCTIONS = set_of(
    "和 与 與 跟 同 及 以及 暨 或 或者 或是 抑或 还是 還是 并 並 并且 並且 而 而且 且 乃至 以至 兼 至"
)
_PARTICLES = set_of("的 之")
_PARTICLE_UNDER = {"DNP": "DEG", "CP": "DEC"}
_STAND_INS = BLANK_TAGS | {"PU"}


def with_function_tags(tree: SpanTree) -> SpanTree:
    """Return the tree with P, CC, DEG and DEC for its function words, or the tree itself if it has CTB's tags."""
    if not _lacks_ctb_tags(tree):
        return tree
    tags = list(tree.tags)
    for (start, end, label), children in zip(tree.brackets, tree.children()):
        if label == "FRAG" or end - start < 2:  # a flat tree shows no phrases
            continue
        for position in [~child for child in children if child < 0]:
            word = tree.words[position]
            if position == start and label == "PP" and word.isalpha() and not word.isascii():
                tags[position] = "P"
            elif position == end - 1 and label in _PARTICLE_UNDER and word in _PARTICLES:
                tags[position] = _PARTICLE_UNDER[label]
            elif start < position < end - 1 and word in _CONJUNCTIONS:
                tags[position] = "CC"
    return tree if tuple(tags) == tree.tags else replace(tree, tags=tuple(tags))


def _lacks_ctb_tags(tree: SpanTree) -> bool:
    """Tell whether the tags are of another tag set, or placeholders, for which some tools write NN throughout."""
    return (CTB_TAGS.intersection(tree.tags) - _STAND_INS) <= {"NN"}


class FunctionWordTagger:
    """Applies `with_function_tags` to the trees of one input, and says so the first time that this changes one."""

    def __init__(self, source: str) -> None:
        self._source, self._has_warned = source, False

    def __call__(self, tree: SpanTree) -> SpanTree:
        tagged = with_function_tags(tree)
        if tagged is not tree and not self._has_warned:
            self._has_warned = True
            log.warning("%s lacks CTB's tags, so its function words are told by their phrases.", self._source)
        return tagged
