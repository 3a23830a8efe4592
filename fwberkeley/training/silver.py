"""Choose the model-labelled trees that may join a treebank."""

from collections import Counter
from dataclasses import replace

from fwberkeley.spelling.characters import fold
from fwberkeley.spelling.respelling import Respeller
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.limits import MAX_PARSE_WORDS
from fwberkeley.support.progress import log
from fwberkeley.treebank.tree import NO_TAG, SpanTree


def usable_silver(silver: list[SpanTree], train: list[SpanTree], dev: list[SpanTree]) -> list[SpanTree]:
    """Return the silver trees that are fit to train on, respelled as the treebank spells.

    Respelling keeps one word's counts from being spread over two scripts.
    """
    dev_sentences, train_sentences = set(map(_sentence, dev)), set(map(_sentence, train))

    def objection(tree: SpanTree) -> str | None:
        sentence = _sentence(tree)
        if sentence in dev_sentences:
            return "repeat a dev sentence"
        if sentence in train_sentences:
            return "repeat a training sentence"
        if len(tree) > MAX_PARSE_WORDS:
            return f"have over {MAX_PARSE_WORDS} words"
        return "are flat, as no parse was found" if set(tree.tags) == {NO_TAG} else None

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


def _sentence(tree: SpanTree) -> str:
    """Return a key for a tree's sentence that ignores its segmentation, script and punctuation."""
    return "".join(filter(str.isalnum, fold("".join(tree.words))))


def _check_tag_set(silver: list[SpanTree], train: list[SpanTree]) -> None:
    known = {tag for tree in train for tag in tree.tags}
    unknown = Counter(tag for tree in silver for tag in tree.tags if tag not in known)
    if 2 * unknown.total() > sum(map(len, silver)):
        raise FwberkeleyError(
            f"The silver trees have another tag set than the treebank, which has no {unknown.most_common(1)[0][0]}. "
            "Label them with a model of that treebank."
        )
