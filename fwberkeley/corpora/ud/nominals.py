"""Bracket a noun, a number, an adjective or an adverb with its modifiers and its conjuncts."""

from itertools import groupby

from fwberkeley.corpora.ud import lexicon
from fwberkeley.corpora.ud.dependencies import NOUN_TAGS
from fwberkeley.corpora.ud.nodes import Node

_COMMON_NOUNS = ("NN", "FW", "URL")


def conjoined(modifiers: list[Node], head: list[Node], conjuncts: list[Node]) -> Node:
    """Return the phrase of a head, with the modifiers before it and any further conjuncts. A lone word stays one."""
    shared = _count_shared(modifiers, conjuncts)
    first = _modified([*modifiers[shared:], *head])
    return _modified([*modifiers[:shared], _coordinated([first, *conjuncts])])


def _count_shared(modifiers: list[Node], conjuncts: list[Node]) -> int:
    """Count the first conjunct's modifiers that cover all conjuncts. UD's arcs are the same for either reading.

    A 的 phrase or a determiner covers them all, unless another conjunct has one of its own.
    """
    others = [node for node in conjuncts if node.label not in ("CC", "ETC")]
    their_own = {child.label for node in others for child in node.children}
    if all(node.label in ("CD", "OD", "M", "QP") for node in others) or their_own & {"DNP", "CP"}:
        return 0
    wide = ("DNP", "CP") if their_own & {"DP", "QP"} else ("DNP", "CP", "DP", "QP")
    return max((count for count, node in enumerate(modifiers, 1) if node.label in wide), default=0)


def _modified(nodes: list[Node]) -> Node:
    """Return the phrase of a head, which is the last node, with the modifiers before it."""
    if len(nodes) == 1:
        return nodes[0]
    phrases: list[Node] = []
    for is_noun, same in groupby(nodes, key=lambda node: node.label in NOUN_TAGS):
        run = list(same)
        phrases += _compounds(run) if is_noun else [node.projected() for node in run]
    joined = [phrases.pop()]
    while phrases:
        before = phrases.pop()
        joined[:1] = [whole] if (whole := _quantity(before, joined[0])) else [before, joined[0]]
    if len(joined) == 1:
        return joined[0]
    head = _phrase_label(joined[-1])
    keeps_label = head not in ("QP", "DP", "CLP") and (head != "ADJP" or joined[0].label == "ADVP")
    return Node.over(head if keeps_label else "NP", *map(argument, joined))


def argument(node: Node) -> Node:
    """Return a node as a phrase that can stand in a noun phrase or a clause."""
    node = node.projected()
    return Node.over("QP", node) if node.label == "CLP" else node


def _coordinated(nodes: list[Node]) -> Node:
    """Return the phrase of some conjuncts, with the conjunctions between them and any 等 after them."""
    conjuncts = [node for node in nodes if node.label not in ("CC", "ETC")]
    if len(nodes) == 1 or not conjuncts:
        return nodes[0] if len(nodes) == 1 else Node.over("NP", *nodes)
    labels = {_phrase_label(argument(node)) for node in conjuncts}
    label = labels.pop() if len(labels) == 1 else "UCP"
    if all(node.is_word and node.label != "M" for node in conjuncts) and label != "UCP":
        return Node.over(label, *nodes)
    if len(conjuncts) == 1 and conjuncts[0].label == "NP" and nodes[0] is conjuncts[0]:
        return Node.over("NP", *conjuncts[0].children, *nodes[1:])
    return Node.over(label, *map(argument, nodes))


def _phrase_label(node: Node) -> str:
    """Return a phrase's label. A function word that the arcs have made a head counts as a noun."""
    return "NP" if node.is_word else node.label


def _compounds(nouns: list[Node]) -> list[Node]:
    """Return the flat NPs of a run of nouns. Names, times and pronouns stand apart from the nouns that they modify."""
    groups: list[list[Node]] = []
    for tag, same in groupby(nouns, key=lambda noun: "NN" if noun.label in _COMMON_NOUNS else noun.label):
        run = list(same)
        if tag == "NN" and groups and groups[-1][-1].label == "NR":
            endings = [count for count, noun in enumerate(run, 1) if noun.first.key in lexicon.NAME_ENDINGS]
            in_name = min(endings, default=0)
            groups[-1] += run[:in_name]
            del run[:in_name]
        groups += [run] if run else []
    return [Node.over("NP", *group) for group in groups]


def _quantity(first: Node, second: Node) -> Node | None:
    """Return the one phrase that two neighbours make, such as a number and its measure word, or None."""
    is_bare = all(child.is_word for child in first.children)
    match first.label, second.label:
        case ("QP", "CLP") | ("DP", "CLP" | "QP") if is_bare:
            return Node.over(first.label, *first.children, second)
        case "QP" | "DP", "CLP":
            return _with_measure_word(first, second)
        case ("ADVP", "QP" | "ADJP") | ("ADJP", "CLP"):
            return Node.over(second.label, first, second)
        case "QP", "QP" if is_bare and first.first.tag == "OD":
            return Node.over("QP", first, second)
    return None


def _with_measure_word(phrase: Node, measure_word: Node) -> Node | None:
    """Put a measure word beside the number that ends a phrase, as in 约五十 or 另一. Return None if none does."""
    outer = []
    while phrase.children[-1].label == "QP":
        outer.append(phrase)
        phrase = phrase.children[-1]
    if not all(child.is_word for child in phrase.children):
        return None
    whole = Node.over("QP", *phrase.children, measure_word)
    for each in reversed(outer):
        whole = Node.over(each.label, *each.children[:-1], whole)
    return whole
