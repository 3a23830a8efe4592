"""Change a tree as little as it takes to meet its constraints. This is the guarantee, whatever the parser found."""

from collections import defaultdict
from collections.abc import Sequence

from fwberkeley.constraints.constraint import Constraint, Demand, Span, allow_chain, allow_tag, phrases_by_span
from fwberkeley.constraints.function_words import with_function_words
from fwberkeley.function_phrases.find import Kind, all_phrases
from fwberkeley.treebank.tagsets import CTB_LABELS, CTB_TAGS
from fwberkeley.treebank.tree import Bracket, SpanTree

# Where any will do, the first of these that is not forbidden is taken.
_ANY_LABEL = ("NP", "VP", "IP", "UCP", *sorted(CTB_LABELS - {"PP", "DNP", "CP"}))
_ANY_TAG = ("NN", "NR", "VV", *sorted(CTB_TAGS))


def enforced(tree: SpanTree, constraints: Sequence[Constraint]) -> SpanTree:
    """Return the tree, changed where it breaks a constraint. The constraints must not contradict each other."""
    constraints = with_function_words(constraints, tree)
    tags, on_words = list(tree.tags), defaultdict(list)
    for each in constraints:
        if each.is_on_tags:
            on_words[each.start].append(each)
    for place, own in on_words.items():
        required = [tag for each in own if each.demand == Demand.WORD for tag in each.labels]
        tags[place] = next(tag for tag in (tags[place], *required, *_ANY_TAG) if allow_tag(own, place, tag))
    chains: dict[Span, list[str]] = defaultdict(list)
    barriers, by_span = [each for each in constraints if each.demand == Demand.PHRASE], phrases_by_span(constraints)
    for start, end, label in tree.brackets:
        if not any(_is_in_the_way(barrier, start, end) for barrier in barriers):
            chains[start, end].append(label)
    for span, own in by_span.items():
        chains[span] = _mended(chains[span], own, tags)
    # A node with a preposition or a 的 counts as that kind, so a coordination in it needs a node of its own.
    if coordinations := [each for each in constraints if each.kind == Kind.CC]:
        found = {phrase[:3] for phrase in all_phrases(_tree_of(tree.words, tags, chains))}
        for each in coordinations:
            if (*each.span, each.kind) not in found:
                chains[each.span].append(_label_for(each, by_span[each.span], tags))
    return _tree_of(tree.words, tags, chains)


def _is_in_the_way(barrier: Constraint, start: int, end: int) -> bool:
    """Tell whether a bracket crosses a constraint's edge, or parts a function word from its phrase."""
    word = barrier.function_word
    return barrier.crosses(start, end) or (word is not None and barrier.encloses(start, end) and start <= word < end)


def _mended(chain: list[str], own: Sequence[Constraint], tags: Sequence[str]) -> list[str]:
    """Return a stretch's labels without the forbidden ones or, if a required one is missing, just the required ones."""
    bans = [each for each in own if each.demand == Demand.NO_PHRASE]
    kept = [label for label in chain if allow_chain(bans, [label])]
    if allow_chain(own, kept):
        return kept
    built: list[str] = []
    required = [each for each in own if each.demand == Demand.PHRASE]
    for count, each in enumerate(in_order := sorted(required, key=_rank), 1):
        if not allow_chain(in_order[:count], built):
            built.append(_label_for(each, own, tags))
    return built


def _rank(phrase: Constraint) -> int:
    """Put plain labels first, then a function-word phrase, which is the lowest node, and last what any label meets."""
    return 2 if not phrase.labels else 1 if phrase.kind else 0


def _label_for(phrase: Constraint, own: Sequence[Constraint], tags: Sequence[str]) -> str:
    bans = [each for each in own if each.demand == Demand.NO_PHRASE]
    is_clause = phrase.function_word is not None and tags[phrase.function_word] == "DEC"
    choices = sorted(phrase.labels, key=lambda label: label != "CP") if is_clause else phrase.labels or _ANY_LABEL
    return next(label for label in choices if allow_chain(bans, [label]))


def _tree_of(words: Sequence[str], tags: Sequence[str], chains: dict[Span, list[str]]) -> SpanTree:
    return SpanTree.build(words, tags, (Bracket(*span, label) for span, chain in chains.items() for label in chain))
