"""Annotate and binarise the training trees, a thousand at once, into flat arrays.

A phrase with more than two children gets a chain of nodes labelled `@` and its own label, as in the X-bar grammar
of Petrov et al. (2006, §2). Labels are spelled as in the stock trainer's grammars, so that the jar can parse with ours.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.indexing import number_distinct, starts_of
from fwberkeley.grammar.compiled.jit import kernel
from fwberkeley.grammar.numbered_trees import NumberedTrees
from fwberkeley.grammar.options import NO_TREES_LEFT, StockSettings
from fwberkeley.grammar.tables import Array
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.packed import Numbered
from fwberkeley.workers.threads import CoreShare, map_on_threads

NO_CHILD = _NO_NODE = -1
# The arrays of so many trees stay in a core's cache. The number changes no result.
_TREES_IN_A_PART = 1000


@dataclass(frozen=True)
class FlatTreebank:
    """All binarised trees' nodes in pre-order, so that a left child follows its parent.

    Labels, rules and words are numbered by first occurrence.
    """

    labels: list[str]
    rules: Array  # rows of (parent, left, right) labels; a unary rule's right is NO_CHILD
    words: list[str]
    roots: Array
    label: Array
    rule: Array  # NO_CHILD at a tag
    right: Array
    leaves: Array  # the tags' nodes
    leaf_word: Array


class _Nodes(NamedTuple):
    """How the nodes of trees that are not yet binarised are linked. They are in pre-order."""

    parent: Array
    previous: Array  # sibling
    rank: Array  # among its siblings, from 0
    children: Array  # how many


class _Part(NamedTuple):
    """Some trees that are not yet binarised. Tags and brackets have their labels as numbers among `names`."""

    names: list[str]
    tags: Array
    brackets: Array  # rows of (start, end, label)
    sizes: Array  # each tree's numbers of words and of brackets


class _FlatPart(NamedTuple):
    """A part's share of a `FlatTreebank`, with its own numbers. A rule is named by its labels, and a tag's is None."""

    label: Numbered
    rule: Numbered
    right: Array
    roots: Array
    leaves: Array


def flatten(trees: NumberedTrees, settings: StockSettings, threads: CoreShare) -> FlatTreebank:
    """Choose, annotate and binarise normalised trees as the settings say."""
    trees = _chosen(trees, settings)
    words = _renamed(trees.words, str.lower if settings.lowercase else str)
    parts = list(map_on_threads(partial(_flattened, settings), _parts(trees), threads))

    labels, label = Numbered.joined([part.label for part in parts])
    (_, *rule_names), rule = Numbered.joined([part.rule for part in parts])
    numbers = {name: number for number, name in enumerate(labels)} | {None: NO_CHILD}
    rules = np.array([[numbers[name] for name in names] for names in rule_names], np.int64)
    placed = list(zip(parts, starts_of(np.array([len(part.right) for part in parts])).tolist()))
    right = np.concatenate([np.where(part.right == NO_CHILD, NO_CHILD, part.right + first) for part, first in placed])
    roots = np.concatenate([part.roots + first for part, first in placed])
    leaves = np.concatenate([part.leaves + first for part, first in placed])
    return FlatTreebank(labels, rules, words.names, roots, label, rule - 1, right, leaves, words.numbers)


def _parts(trees: NumberedTrees) -> Iterator[_Part]:
    _, tags, (distinct, bracket), sizes = trees
    starts, ends, phrase_names = zip(*distinct)
    names, name_numbers = Numbered.of([tags.names, phrase_names])
    table = np.array([starts, ends, name_numbers[len(tags.names) :]], np.int32).T.copy()
    cuts = np.arange(_TREES_IN_A_PART, len(sizes), _TREES_IN_A_PART)
    word_cuts, bracket_cuts = sizes.cumsum(0)[cuts - 1].T
    pieces = np.split(tags.numbers, word_cuts), np.split(bracket, bracket_cuts), np.split(sizes, cuts)
    for own_tags, own_brackets, own_sizes in zip(*pieces):
        yield _Part(names, own_tags, table.take(own_brackets, 0), own_sizes)


def _flattened(settings: StockSettings, part: _Part) -> _FlatPart:
    labelling, nodes = _nodes_of(part)
    labelling = _with_ancestors(labelling, nodes, settings.vertical)
    (labels, label), right, roots, leaves = _binarised(labelling, nodes, settings)

    is_inner = np.ones(len(label), bool)
    is_inner[leaves] = False
    inner = np.flatnonzero(is_inner)
    triples = label[inner], label[inner + 1], np.append(label, NO_CHILD)[right[inner]]
    numbers, first = number_distinct(*triples)
    rule, names = np.zeros(len(label), np.int32), np.array([*labels, None], object)  # NO_CHILD points at the last
    rule[inner] = numbers + 1
    rule_names = [None, *zip(*(names[column[first]] for column in triples))]
    return _FlatPart(Numbered(labels, label), Numbered(rule_names, rule), right, roots, leaves)


def _chosen(trees: NumberedTrees, settings: StockSettings) -> NumberedTrees:
    is_past_share = np.arange(len(trees.sizes)) >= len(trees.sizes) * settings.share_of_trees
    is_kept = (trees.sizes[:, 0] <= settings.most_words) & ~is_past_share
    if not is_kept.any():
        raise FwberkeleyError(NO_TREES_LEFT)
    return trees.keeping(is_kept)


def _renamed(labelling: Numbered, rename: Callable[[str], str] = str) -> Numbered:
    """Rename all names, join those that are then equal, and number them by first occurrence."""
    names, new = Numbered.of([list(map(rename, labelling.names))])
    numbers, first = number_distinct(new[labelling.numbers])
    return Numbered([names[number] for number in new[labelling.numbers[first]].tolist()], numbers)


def _nodes_of(part: _Part) -> tuple[Numbered, _Nodes]:
    """Return the trees' nodes, without any whose only child has the same label."""
    names, tags, brackets, sizes = part
    starts, ends, phrase_labels = brackets.T
    first_word = np.repeat(starts_of(sizes[:, 0])[:-1], sizes[:, 1])

    # A bracket comes after the brackets before it, and after the tags of the words before it.
    phrases = first_word + starts + np.arange(len(starts))
    is_tag = np.ones(len(tags) + len(phrases), bool)
    is_tag[phrases] = False
    label, end = np.empty((2, len(is_tag)), np.int32)
    label[phrases], label[is_tag] = phrase_labels, tags
    end[phrases], end[is_tag] = first_word + ends, np.arange(1, len(tags) + 1)
    is_kept = is_tag | np.append((label[:-1] != label[1:]) | (end[:-1] != end[1:]), True)
    return Numbered(names, label[is_kept]), _Nodes(*_link(end[is_kept]))


@kernel
def _link(end: Array) -> Array:
    """Return the rows of `_Nodes`, given where each node ends among the words of all trees."""
    links = np.zeros((4, len(end)), np.int32)
    parent, previous, rank, children = links[0], links[1], links[2], links[3]
    for node in range(len(end)):
        above, before = node - 1, _NO_NODE
        while above >= 0 and end[above] < end[node]:
            above, before = parent[above], above
        parent[node], previous[node] = above, before if above >= 0 else _NO_NODE
        if above >= 0:
            rank[node] = children[above]
            children[above] += 1
    return links


def _extended(labelling: Numbered, more: Numbered, join: Callable[[str, str], str]) -> Numbered:
    """Join each node's name to its name in `more`, except where its number there is `_NO_NODE`."""
    numbers, first = number_distinct(labelling.numbers, more.numbers)
    pairs = zip(labelling.numbers[first].tolist(), more.numbers[first].tolist())
    names = labelling.names
    return Numbered([join(names[a], more.names[b]) if b != _NO_NODE else names[a] for a, b in pairs], numbers)


def _follow(links: Array, nodes: Array) -> Array:
    """Return `links[nodes]`, with `_NO_NODE` leading to itself."""
    return np.where(nodes == _NO_NODE, _NO_NODE, links[nodes])


def _with_ancestors(plain: Numbered, nodes: _Nodes, vertical: int) -> Numbered:
    """Add the labels of `vertical - 1` ancestors. With none, `^g` sets a phrase apart from a tag of the same name."""
    join = "{}^{}".format
    if vertical == 1:
        is_phrase = (nodes.children > 0) & (nodes.parent != _NO_NODE)
        return _extended(plain, Numbered(["g"], np.where(is_phrase, 0, _NO_NODE)), join)
    labelling, ancestor = plain, nodes.parent
    for _ in range(vertical - 1):
        labelling = _extended(labelling, Numbered(plain.names, _follow(plain.numbers, ancestor)), join)
        ancestor = _follow(nodes.parent, ancestor)
    return labelling


def _binarised(labelling: Numbered, nodes: _Nodes, settings: StockSettings) -> tuple[Numbered, Array, Array, Array]:
    """Return the binarised nodes' labels and right children, and which nodes are the roots and the tags.

    Each new node has one *sibling* among the old ones, from which `outward` leads on to the end of the phrase.
    """
    parent, previous, rank, children = nodes
    later = np.flatnonzero(rank > 0)
    from_end = children[parent[later]] - 1 - rank[later]
    if settings.branches_left:  # the new nodes follow their phrase's own
        place = starts_of(np.maximum(children - 1, 1))
        above = place[parent[later]] + from_end
        has_new = rank[later] > 1
        siblings, new_places, right_places = later[has_new], above[has_new] + 1, place[later]
        outward = np.full_like(previous, _NO_NODE)
        outward[previous[later]] = later
    else:  # a new node comes before each child but the first and the last
        has_new = from_end > 0
        room = np.ones(len(parent) + 1, np.int64)
        room[later[has_new] - 1] = 2
        place = starts_of(room[:-1])
        above, right_places = place[previous[later]] - 1, place[later] - has_new
        siblings, new_places, outward = previous[later[has_new]], right_places[has_new], previous

    new = _chain_labels(labelling, parent, siblings, outward, settings.horizontal)
    label, right = np.empty(place[-1], np.int32), np.full(place[-1], NO_CHILD, np.int32)
    label[place[:-1]], label[new_places] = labelling.numbers, new.numbers + len(labelling.names)
    right[above] = right_places
    binarised = _renamed(Numbered(labelling.names + new.names, label))
    return binarised, right, place[:-1][parent == _NO_NODE], place[:-1][children == 0]


def _chain_labels(labelling: Numbered, parent: Array, siblings: Array, outward: Array, horizontal: int) -> Numbered:
    """Label each new node by its phrase and the nearest `horizontal` children outside it, or all if that is -1."""
    phrases = Numbered([f"@{name}" for name in labelling.names], labelling.numbers[parent[siblings]])
    if horizontal == 0:
        return phrases
    outside, steps = Numbered([""], np.zeros(len(siblings), np.int32)), 0
    while steps != horizontal and (siblings != _NO_NODE).any():
        more = Numbered(labelling.names, _follow(labelling.numbers, siblings))
        outside = _extended(outside, more, "_{1}{0}".format)
        siblings, steps = _follow(outward, siblings), steps + 1
    if horizontal > 0:  # the jar counts a label with an underscore, such as Sinica's V_2, as two
        outside = _renamed(outside, lambda name: "_".join(["", *name.split("_")[1:][-horizontal:]]))
    return _extended(phrases, outside, "{}->{}".format)
