"""Choose the word that makes a marked stretch a function-word phrase. The mark does not say which it is."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from fwberkeley.constraints.constraint import Constraint, Demand, allow_tag
from fwberkeley.function_phrases.find import TAGS_OF_KIND, Kind
from fwberkeley.treebank.tagsets import is_all_punctuation
from fwberkeley.treebank.tree import SpanTree, unescape_word

_CONJUNCTIONS = frozenset("和与與及或跟同并並而且又暨至到")


def possible_places(phrase: Constraint, constraints: Sequence[Constraint], words: Sequence[str]) -> list[int]:
    """Return the positions that the constraints leave for a phrase's function word, the likeliest first."""
    assert phrase.kind
    tags, last = TAGS_OF_KIND[phrase.kind], phrase.end - 1
    inside = [each for each in constraints if phrase.encloses(*each.span)]
    if phrase.kind == Kind.PP:
        places = list(range(phrase.start, last))
    elif phrase.kind == Kind.CC:
        middle = (phrase.start + last) / 2
        places = sorted(
            range(phrase.start + 1, last), key=lambda at: (words[at] not in _CONJUNCTIONS, abs(at - middle))
        )
    else:
        first = last
        while (
            first > phrase.start and is_all_punctuation(unescape_word(words[first])) and allow_tag(inside, first, "PU")
        ):
            first -= 1
        places = list(range(max(first, phrase.start + 1), phrase.end))
    taken = {place for each in inside if each.demand == Demand.PHRASE for place in range(*each.span)}
    return [place for place in places if place not in taken and any(allow_tag(inside, place, tag) for tag in tags)]


def phrases_with_insides(constraints: Sequence[Constraint]) -> Iterator[tuple[Constraint, list[Constraint]]]:
    """Yield each function-word phrase with the constraints that start within it, from left to right."""
    in_order = sorted(constraints, key=lambda each: each.start)
    starts = [each.start for each in in_order]
    for phrase in in_order:
        if phrase.kind:
            yield phrase, in_order[bisect_left(starts, phrase.start) : bisect_left(starts, phrase.end)]


def with_function_words(constraints: Sequence[Constraint], tree: SpanTree) -> list[Constraint]:
    """Give each function-word phrase its function word, as in this tree if possible, and constrain that word's tag."""
    result = list(constraints)
    for index, phrase in enumerate(constraints):
        if phrase.kind is None:
            continue
        tags = TAGS_OF_KIND[phrase.kind]
        places = possible_places(phrase, result, tree.words)
        tagged = [place for place in places if tree.tags[place] in tags]
        attached = [place for place in tagged if _parents_span(tree, place) == phrase.span]
        place, *_ = attached or tagged or places
        result[index] = phrase._replace(function_word=place)
        result.append(Constraint(place, place + 1, Demand.WORD, tags))
        if phrase.kind == Kind.DE:
            result += [Constraint(after, after + 1, Demand.WORD, ("PU",)) for after in range(place + 1, phrase.end)]
    return result


def _parents_span(tree: SpanTree, place: int) -> tuple[int, int] | None:
    parent = tree.parent(place)
    return None if parent is None else tree.brackets[parent][:2]
