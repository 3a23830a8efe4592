"""A dependency tree whose arcs can be moved, and whose words can be joined and split."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from fwberkeley.spelling.characters import fold

NO_HEAD = -1
VERB_TAGS = frozenset({"VV", "VA", "VC", "VE"})
NOUN_TAGS = frozenset({"NN", "NR", "NT", "PN", "FW", "URL"})
_PAUSES = frozenset(",;:.?!")


@dataclass
class Token:
    """A word with its CTB tag, the position of its head, and its UD relation to that head.

    A token that was joined from several keeps them as its `pieces`. With a `compound` label, such as VRD, they are
    separate words in CTB too.
    """

    word: str
    tag: str
    head: int
    relation: str
    xpos: str | None = None
    pieces: list["Token"] = field(default_factory=list)
    compound: str | None = None
    marks: str = ""  # the punctuation before it, folded, once that has been taken out of the sentence

    @property
    def key(self) -> str:
        """Return the word as the lexicon spells it."""
        return fold(self.word)

    @property
    def base_relation(self) -> str:
        return self.relation.partition(":")[0]

    @property
    def is_subject(self) -> bool:
        return "subj" in self.relation

    @property
    def is_verb(self) -> bool:
        return self.tag in VERB_TAGS

    @property
    def follows_pause(self) -> bool:
        """Tell whether a comma or a stronger mark stands before the word."""
        return not _PAUSES.isdisjoint(self.marks)


class Dependencies(list[Token]):
    """The tokens of a sentence, which make a dependency tree. Its methods name words by their positions."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        super().__init__(tokens)
        if len(self.dependents(NO_HEAD)) != 1:
            raise ValueError("a sentence needs exactly one root")
        for position in range(len(self)):
            self.ancestors(position)  # which finds any cycle

    def dependents(self, head: int) -> list[int]:
        return [position for position, token in enumerate(self) if token.head == head]

    def ancestors(self, position: int) -> list[int]:
        """Return the heads above a word, the nearest first."""
        ancestors: list[int] = []
        while (position := self[position].head) != NO_HEAD:
            ancestors.append(position)
            if len(ancestors) > len(self):
                raise ValueError("the heads of this sentence form a cycle")
        return ancestors

    def first_word(self, position: int) -> Token:
        """Return the first word of the phrase that this word heads."""
        while (first := min(self.dependents(position), default=position)) < position:
            position = first
        return self[position]

    def has_subject(self, position: int) -> bool:
        return any(token.head == position and token.is_subject for token in self)

    def next_sibling(self, position: int) -> int | None:
        """Return the next word with the same head as this one, or None."""
        return next((each for each in self.dependents(self[position].head) if each > position), None)

    def phrase_before(self, position: int) -> int:
        """Return the head of the largest phrase that ends just before `position` and does not dominate it."""
        above = set(self.ancestors(position))
        top = position - 1
        while NO_HEAD < self[top].head < position and self[top].head not in above:
            top = self[top].head
        return top

    def attach(self, position: int, head: int, relation: str | None = None) -> None:
        self[position].head = head
        self[position].relation = relation or self[position].relation

    def promote(self, dependent: int, relation: str) -> None:
        """Give a word its head's place and other dependents, and hang the old head from it by `relation`."""
        head = self[dependent].head
        self.attach(dependent, self[head].head, self[head].relation)
        for other in self.dependents(head):
            self.attach(other, dependent)
        self.attach(head, dependent, relation)

    def join(self, start: int, end: int, tag: str, compound: str | None = None) -> None:
        """Make one token of some neighbours. It has the arc of the highest of them, and all their dependents."""
        pieces = self[start:end]
        top = self[min(reversed(range(start, end)), key=lambda each: len(self.ancestors(each)))]
        word = "".join(piece.word for piece in pieces)
        self[start:end] = [Token(word, tag, top.head, top.relation, None, pieces, compound)]
        for token in self:
            if token.head > start:
                token.head = max(start, token.head - len(pieces) + 1)

    def split(self, position: int, tags: tuple[str, str], relation: str) -> None:
        """Make a word's first character a word of its own, which depends on the rest by `relation`."""
        for token in self:
            token.head += token.head >= position
        rest = self[position]
        self.insert(position, Token(rest.word[0], tags[0], position + 1, relation))
        rest.word, rest.tag = rest.word[1:], tags[1]

    def keeping(self, positions: Sequence[int]) -> "Dependencies":
        """Return a copy with only these words. Each hangs from the nearest of them above it, or from the highest."""
        numbers = {position: number for number, position in enumerate(positions)}
        above = {position: self.ancestors(position) for position in positions}
        root = min(positions, key=lambda each: len(above[each]))
        heads = (next((each for each in above[position] if each in numbers), root) for position in positions)
        tokens = [replace(self[position], head=numbers[head]) for position, head in zip(positions, heads)]
        tokens[numbers[root]].head, tokens[numbers[root]].relation = NO_HEAD, "root"
        return Dependencies(tokens)

    def make_projective(self) -> None:
        """Attach to their grandparents the words that brackets cannot hold, or that CTB holds higher up."""
        below, is_settled = self._subtrees(), False
        while not is_settled:
            is_settled = True
            for position, token in enumerate(self):
                has_grandparent = token.head != NO_HEAD and self[token.head].head != NO_HEAD
                if has_grandparent and self._belongs_higher(position, below[token.head]):
                    below[token.head] -= below[position]
                    token.head = self[token.head].head
                    is_settled = False

    def _belongs_higher(self, position: int, family: set[int]) -> bool:
        token = self[position]
        if not family.issuperset(range(min(position, token.head), max(position, token.head))):
            return True  # its arc crosses another
        if token.tag != "CC":
            return False
        return position == max(family) or (position == min(family) and self[token.head].relation == "conj")

    def _subtrees(self) -> list[set[int]]:
        """Return for each word the positions that it dominates, its own included."""
        below = [{position} for position in range(len(self))]
        for position in range(len(self)):
            for ancestor in self.ancestors(position):
                below[ancestor].add(position)
        return below
