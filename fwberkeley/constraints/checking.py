"""Find the constraints that no tree could meet together, so that the rest can be guaranteed."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from fwberkeley.constraints.constraint import Constraint, Demand, phrases_by_span
from fwberkeley.constraints.function_words import phrases_with_insides, possible_places
from fwberkeley.function_phrases.find import TAGS_OF_KIND, Kind

_OPPOSITE = {Demand.PHRASE: Demand.NO_PHRASE, Demand.WORD: Demand.NO_TAG}
_SHAPES = {
    Kind.PP: "a preposition and its object",
    Kind.CC: "a conjunction between two conjuncts",
    Kind.DE: "a final 的 after other words",
}
_LONGEST_QUOTED = 24


def clashes(constraints: Sequence[Constraint], words: Sequence[str]) -> Iterator[str]:
    """Describe each pair of marks that cross or contradict each other. A `WORD` may still cover several words."""
    in_order = sorted(constraints, key=lambda each: (each.start, -each.end))
    same_span = phrases_by_span(constraints)
    for index, first in enumerate(in_order):
        for second in in_order[index + 1 : bisect_left(in_order, (first.end,))]:
            if verb := _clash(first, second):
                yield f"the marks {quoted(first, words)} and {quoted(second, words)} {verb} each other"
        if first.kind == Kind.DE and (bans := _bans_on_every_label(first, same_span[first.span])):
            yield f"the marks {' and '.join(quoted(each, words) for each in (first, *bans))} contradict each other"


def _clash(first: Constraint, second: Constraint) -> str | None:
    """Return how two constraints clash, if they do. The second starts within the first."""
    if first.crosses(*second.span):
        cuts_a_word = Demand.WORD in (first.demand, second.demand)
        return "cross" if cuts_a_word or (first.is_barrier and second.is_barrier) else None
    if first.span != second.span:
        return "contradict" if first.demand == Demand.WORD else None
    return "contradict" if _excludes(first, second) or _excludes(second, first) else None


def _excludes(one: Constraint, required: Constraint) -> bool:
    """Tell whether one constraint leaves no way to meet another on the same stretch."""
    if one.demand == _OPPOSITE.get(required.demand):
        return not one.labels or (bool(required.labels) and all(map(one.names, required.labels)))
    if one.demand == required.demand == Demand.WORD:
        return bool(required.labels) and not any(map(one.names, required.labels))
    return None not in (one.kind, required.kind) and one.kind != required.kind


def _bans_on_every_label(phrase: Constraint, constraints: Sequence[Constraint]) -> list[Constraint]:
    bans = [each for each in constraints if each.demand == Demand.NO_PHRASE]
    return bans if all(any(ban.names(label) for ban in bans) for label in phrase.labels) else []


def lacks_of_function_words(constraints: Sequence[Constraint], words: Sequence[str]) -> Iterator[str]:
    """Describe each function-word phrase in which no word could be the function word."""
    for phrase, inside in phrases_with_insides(constraints):
        if phrase.kind and not possible_places(phrase, inside, words):
            problem = f"the mark {quoted(phrase, words)} needs {_SHAPES[phrase.kind]}"
            rivals = [each for each in inside if _takes_a_place(each, phrase, words)]
            tags = " or ".join(TAGS_OF_KIND[phrase.kind])
            reason = f"no word is free to be its {tags}, given {' and '.join(quoted(each, words) for each in rivals)}"
            yield f"{problem}, but {reason if rivals else 'it has too few words'}"


def _takes_a_place(other: Constraint, phrase: Constraint, words: Sequence[str]) -> bool:
    if other.demand == Demand.WORD and other.span == phrase.span:
        return True
    return phrase.encloses(*other.span) and possible_places(phrase, [other], words) != possible_places(
        phrase, [], words
    )


def quoted(constraint: Constraint, words: Sequence[str]) -> str:
    """Return a constraint as a mark around its words, with the middle of a long stretch left out."""
    shown = shortened("".join(words[constraint.start : constraint.end]), _LONGEST_QUOTED)
    return f"<{constraint.name}>{shown}</{constraint.name}>"


def shortened(text: str, longest: int) -> str:
    """Return the text, with its middle left out if it has more than `longest` characters."""
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[-half:]}"
