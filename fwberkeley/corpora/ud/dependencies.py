"""A dependency tree whose arcs can be moved."""

from collections.abc import Iterable
from dataclasses import dataclass

NO_HEAD = -1
PAIRED_MARKS = frozenset([*'（）「」『』《》〈〉“”‘’"[]【】', "-LRB-", "-RRB-"])
VERB_TAGS = frozenset({"VV", "VA", "VC", "VE"})


@dataclass
class Token:
    """A word with its CTB tag, the position of its head, and its UD relation to that head."""

    word: str
    tag: str
    head: int
    relation: str

    @property
    def base_relation(self) -> str:
        return self.relation.partition(":")[0]

    @property
    def is_subject(self) -> bool:
        return "subj" in self.relation


class Dependencies(list[Token]):
    """The tokens of a sentence, which make a dependency tree. Its methods name words by their positions."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        super().__init__(tokens)
        if len(self.dependents(NO_HEAD)) != 1:
            raise ValueError("a sentence needs exactly one root")
        for position in range(len(self)):
            self._ancestors(position)  # which finds any cycle

    def dependents(self, head: int) -> list[int]:
        return [position for position, token in enumerate(self) if token.head == head]

    def next_sibling(self, position: int) -> int | None:
        """Return the next word with the same head as this one, passing over punctuation, or None."""
        siblings = self.dependents(self[position].head)
        return next((each for each in siblings if each > position and self[each].tag != "PU"), None)

    def phrase_before(self, position: int) -> int:
        """Return the head of the largest phrase that ends just before `position` and does not dominate it."""
        above = set(self._ancestors(position))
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

    def make_projective(self) -> None:
        """Attach to their grandparents the words that brackets cannot hold, or that CTB holds higher up."""
        is_settled = False
        while not is_settled:
            is_settled = True
            below = self._subtrees()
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
        if position not in (min(family), max(family)):
            return False
        is_loose_mark = token.tag == "PU" and token.word not in PAIRED_MARKS
        return is_loose_mark or (token.relation == "cc" and self[token.head].relation == "conj")

    def _ancestors(self, position: int) -> list[int]:
        ancestors: list[int] = []
        while (position := self[position].head) != NO_HEAD:
            ancestors.append(position)
            if len(ancestors) > len(self):
                raise ValueError("the heads of this sentence form a cycle")
        return ancestors

    def _subtrees(self) -> list[set[int]]:
        """Return for each word the positions that it dominates, its own included."""
        below = [{position} for position in range(len(self))]
        for position in range(len(self)):
            for ancestor in self._ancestors(position):
                below[ancestor].add(position)
        return below
