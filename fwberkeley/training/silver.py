"""Choose the model-labelled trees that may join a treebank."""

from collections import Counter
from dataclasses import replace

from fwberkeley.spelling.respelling import Respeller
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.limits import MAX_PARSE_WORDS
from fwberkeley.support.progress import log
from fwberkeley.training.held_out import HeldOut, folded_text
from fwberkeley.treebank.tagsets import BLANK_TAGS
from fwberkeley.treebank.tree import SpanTree

_MOST_WORDS_OF_ONE_PHRASE = 4


def usable_silver(silver: list[SpanTree], train: list[SpanTree], held_out: HeldOut) -> list[SpanTree]:
    """Return the silver trees that are fit to train on, respelled as the treebank spells.

    Respelling keeps one word's counts from being spread over two scripts.
    """
    train_sentences = {folded_text(tree.words) for tree in train}

    def objection(tree: SpanTree) -> str | None:
        if _is_flat(tree):
            return "are flat, as no parse was found"
        if group := held_out.group_of(tree.words):
            return f"repeat {group}"
        if folded_text(tree.words) in train_sentences:
            return "repeat a training sentence"
        return f"have over {MAX_PARSE_WORDS} words" if len(tree) > MAX_PARSE_WORDS else None

    objections = list(map(objection, silver))
    dropped = "; ".join(f"{count} {reason}" for reason, count in Counter(filter(None, objections)).items())
    kept = [tree for tree, reason in zip(silver, objections) if not reason]
    if not kept:
        raise FwberkeleyError(f"None of the silver trees can be used: {dropped}.")
    _check_tag_set(kept, train)
    if dropped:
        log.warning("Using %d of %d silver trees: %s.", len(kept), len(silver), dropped)
    respeller = Respeller({word for tree in train for word in tree.words})
    return [replace(tree, words=respeller.respell(tree.words)) for tree in kept]


def _is_flat(tree: SpanTree) -> bool:
    """Tell whether a tree stands in for a failed parse: it has no real tags, or no phrase below its top."""
    if BLANK_TAGS.issuperset(tree.tags):
        return True
    if any(end - start < len(tree) for start, end, _ in tree.brackets):
        return False
    return len(tree) > _MOST_WORDS_OF_ONE_PHRASE or all(label in ("FRAG", "X") for _, _, label in tree.brackets)


def _check_tag_set(silver: list[SpanTree], train: list[SpanTree]) -> None:
    known = {tag for tree in train for tag in tree.tags}
    unknown = Counter(tag for tree in silver for tag in tree.tags if tag not in known)
    if 2 * unknown.total() > sum(map(len, silver)):
        raise FwberkeleyError(
            f"The silver trees have another tag set than the treebank, which has no {unknown.most_common(1)[0][0]}. "
            "Label them with a model of that treebank."
        )
