"""A constraint on one stretch of a sentence, and whether a unary chain or a tag meets it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fwberkeley.function_phrases.find import LABELS_OF_KIND, Kind, Phrase
from fwberkeley.support.choices import Choice

Span = tuple[int, int]


class Demand(Choice):
    """What a constraint asks of its stretch."""

    PHRASE = "phrase"
    NO_PHRASE = "no-phrase"
    UNCROSSED = "uncrossed"  # no phrase may cross its edges
    WORD = "word"
    NO_TAG = "no-tag"


class Constraint(NamedTuple):
    """A demand on the words from `start` up to `end`. Until a text is cut into words, those count its characters.

    Attributes:
        labels: The phrase labels or the tags of which it asks for one, or forbids all. Empty stands for any.
        kind: The kind of function-word phrase that a required phrase must be.
        function_word: The position of the word that makes it one, once that is chosen.
        name: What stood in its mark, such as `!NP`, for messages.
    """

    start: int
    end: int
    demand: Demand
    labels: tuple[str, ...] = ()
    kind: Kind | None = None
    function_word: int | None = None
    name: str = ""

    @classmethod
    def of_phrase(cls, phrase: Phrase) -> "Constraint":
        """Return the constraint that asks for a function-word phrase of this kind, with its label if that is known."""
        start, end, kind, label = phrase
        return cls(start, end, Demand.PHRASE, (label,) if label else LABELS_OF_KIND[kind], kind, name=kind.upper())

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def is_on_tags(self) -> bool:
        return self.demand in (Demand.WORD, Demand.NO_TAG)

    @property
    def is_barrier(self) -> bool:
        """Whether no phrase may cross its edges."""
        return self.demand in (Demand.PHRASE, Demand.UNCROSSED, Demand.WORD)

    def names(self, label: str) -> bool:
        return not self.labels or label in self.labels

    def crosses(self, start: int, end: int) -> bool:
        return self.start < start < self.end < end or start < self.start < end < self.end

    def encloses(self, start: int, end: int) -> bool:
        """Tell whether that stretch lies within this one, and is shorter."""
        return self.start <= start and end <= self.end and (start, end) != self.span

    def shifted(self, offset: int) -> "Constraint":
        return self._replace(start=self.start + offset, end=self.end + offset)


def of_tags(tags: Iterable[str | None] | None) -> list[Constraint]:
    """Return a constraint for each word of a sentence that was given a tag."""
    return [Constraint(place, place + 1, Demand.WORD, (tag,), name=tag) for place, tag in enumerate(tags or ()) if tag]


def phrases_by_span(constraints: Iterable[Constraint]) -> dict[Span, list[Constraint]]:
    """Group the constraints that require or forbid a phrase by their stretch. Each group keeps its order."""
    groups = defaultdict(list)
    for each in constraints:
        if each.demand in (Demand.PHRASE, Demand.NO_PHRASE):
            groups[each.span].append(each)
    return groups


def allow_chain(constraints: Iterable[Constraint], chain: Sequence[str]) -> bool:
    """Tell whether the labels over one stretch, outermost first, meet its constraints.

    Required labels must come in the order of their constraints. A function word is a child of the lowest node.
    """
    rest = list(chain)
    for each in constraints:
        if each.demand == Demand.NO_PHRASE:
            if any(map(each.names, chain)):
                return False
        elif each.kind or not each.labels:
            if not chain or not each.names(chain[-1]):
                return False
        elif each.labels[0] not in rest:
            return False
        else:
            rest = rest[rest.index(each.labels[0]) :]
    return True


def allow_tag(constraints: Iterable[Constraint], place: int, tag: str) -> bool:
    """Tell whether the constraints let the word at this position have this tag."""
    own = (each for each in constraints if each.start == place and each.is_on_tags)
    return all(each.names(tag) == (each.demand == Demand.WORD) for each in own)
