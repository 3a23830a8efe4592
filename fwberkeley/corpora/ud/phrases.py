"""Turn a projective dependency tree into CTB-style brackets, by rule.

Each head takes in its dependents from the inside out, one layer for each role, the most tightly bound role first.
"""

from enum import IntEnum, auto

from fwberkeley.corpora.ud.dependencies import NO_HEAD, PAIRED_MARKS, VERB_TAGS, Dependencies
from fwberkeley.treebank.tree import Bracket, SpanTree

_PROJECTION = {"CD": "QP", "OD": "QP", "AD": "ADVP", "CS": "ADVP", "JJ": "ADJP", "DT": "DP", "IJ": "INTJ"}
_PROJECTION |= dict.fromkeys(VERB_TAGS, "VP")
_FUNCTION_TAGS = frozenset({"PU", "CC", "AS", "SP", "P", "LC", "DEC", "DEG", "DEV", "DER", "SB", "LB", "BA"})
_PHRASE_OF = {"LC": "LCP", "P": "PP", "DEC": "CP", "DEG": "DNP", "DEV": "DVP"}
_COMPOUNDS = ("case:suff", "case:pref", "compound", "flat", "foreign", "clf")
_CLAUSAL = ("nsubj", "csubj", "dep", "parataxis", "advcl", "dislocated", "vocative", "discourse")


class _Role(IntEnum):
    """What a dependent is to its head, from the most tightly bound to the least."""

    COMPOUND = auto()
    COMPLEMENT = auto()
    MODIFIER = auto()
    QUOTES = auto()
    CONJUNCT = auto()
    COPULA = auto()
    CLAUSE = auto()
    # From here on, a layer is one function word and all that the head has taken in so far.
    LOCALIZER = auto()
    PREPOSITION = auto()
    PARTICLE = auto()


_Side = list[tuple[int, _Role]]
"""A head's dependents on one side, with their roles, the outermost first."""


def _take(side: _Side, role: _Role) -> list[int]:
    """Remove and return the innermost dependents that have a role. A clause also takes any modifiers beyond them."""
    members = []
    while side and (side[-1][1] == role or side[-1][1] < role == _Role.CLAUSE):
        members.append(side.pop()[0])
    return members


class BracketBuilder:
    """The maker of one sentence's constituency tree from its projective dependency tree."""

    def __init__(self, tokens: Dependencies) -> None:
        self.tokens = tokens
        # What each head has taken in so far. It has no label while it is a bare word.
        self.phrases = [Bracket(position, position + 1, "") for position in range(len(tokens))]
        self.brackets: list[Bracket] = []  # inner ones first
        self.dependents: list[list[int]] = [[] for _ in range(len(tokens) + 1)]  # the last holds the root
        for position, token in enumerate(tokens):
            self.dependents[token.head].append(position)

    def build(self) -> SpanTree:
        top_down = list(self.dependents[NO_HEAD])
        for head in top_down:
            top_down += self.dependents[head]
        for head in reversed(top_down):
            self._take_in_dependents(head)
        root = top_down[0]
        self._project(root)
        self._close_clause(root)
        if self.phrases[root].label in _PHRASE_OF.values():
            self._wrap(root, 0, len(self.tokens), "FRAG")
        return SpanTree.build((t.word for t in self.tokens), (t.tag for t in self.tokens), reversed(self.brackets))

    def _take_in_dependents(self, head: int) -> None:
        left = self._with_roles(head, [each for each in self.dependents[head] if each < head])
        right = self._with_roles(head, [each for each in reversed(self.dependents[head]) if each > head])
        # A sentence's last mark and further clauses stand outside any function word's phrase on its root.
        postponed: _Side = []
        if self.tokens[head].head == NO_HEAD and any(role > _Role.CLAUSE for _, role in left):
            while right and right[0][1] == _Role.CLAUSE:
                postponed.append(right.pop(0))
        self._add_layers(head, left, right)
        self._add_layers(head, [], postponed)

    def _add_layers(self, head: int, left: _Side, right: _Side) -> None:
        while left or right:
            role = min(side[-1][1] for side in (left, right) if side)
            if role > _Role.CLAUSE:
                side = left if left and left[-1][1] == role else right
                members = [side.pop()[0]]
            else:
                members = [*_take(left, role), *_take(right, role)]
            self._add_layer(head, role, members)

    def _with_roles(self, head: int, outermost_first: list[int]) -> _Side:
        """Pair each dependent on one side with its role. Punctuation takes the role of the dependent beyond it."""
        result, outer = [], _Role.CLAUSE
        for position in outermost_first:
            token = self.tokens[position]
            if token.tag != "PU":
                outer = self._role(head, position)
                result.append((position, outer))
            elif token.word in PAIRED_MARKS:
                result.append((position, _Role.QUOTES))
            else:
                result.append((position, min(outer, _Role.CLAUSE)))
        return result

    def _role(self, head: int, position: int) -> _Role:
        token, precedes = self.tokens[position], position < head
        is_bare, head_kind = not self.phrases[position].label, self._projection(head)
        if is_bare and token.tag in ("DEC", "DEG", "DEV") and not precedes:
            return _Role.PARTICLE
        if is_bare and token.tag == "LC":
            return _Role.LOCALIZER
        if is_bare and token.tag == "P" and precedes:
            return _Role.PREPOSITION
        if token.relation in ("conj", "cc"):
            return _Role.CONJUNCT
        if token.relation == "cop":
            return _Role.COPULA
        is_clause_before = precedes and self.phrases[position].label == "IP"
        if token.relation.startswith(_CLAUSAL) or token.tag == "CS" or is_clause_before:
            return _Role.CLAUSE
        is_noun_in_noun = is_bare and head_kind == "NP" == self._projection(position) and token.relation == "nmod"
        is_prefix = token.relation == "case" and token.tag == "JJ"
        is_with_measure_word = is_bare and self.tokens[head].tag == "M"
        if token.relation.startswith(_COMPOUNDS) or is_prefix or is_noun_in_noun or is_with_measure_word:
            return _Role.COMPOUND
        return _Role.COMPLEMENT if head_kind == "VP" and not precedes else _Role.MODIFIER

    def _projection(self, position: int) -> str:
        """Return the label of the phrase that a word heads by itself."""
        token = self.tokens[position]
        if token.tag == "M" and token.relation == "nmod":
            return "NP" if any(self.tokens[each].tag == "P" for each in self.dependents[position]) else "QP"
        return _PROJECTION.get(token.tag, "NP")

    def _add_layer(self, head: int, role: _Role, members: list[int]) -> None:
        label = self._label(head, role, members)
        all_words = not any(self.phrases[each].label for each in (head, *members))
        stays_flat = role == _Role.COMPOUND or (role in (_Role.CONJUNCT, _Role.QUOTES) and all_words)
        if not stays_flat:
            if role != _Role.COMPLEMENT:
                self._project(head)
            for member in members:
                self._make_constituent(member, head)
        if role > _Role.CLAUSE and label in ("LCP", "PP", "CP"):
            self._close_clause(head)
        parts = [self.phrases[each] for each in (head, *members)]
        self._wrap(head, min(part.start for part in parts), max(part.end for part in parts), label)

    def _label(self, head: int, role: _Role, members: list[int]) -> str:
        label = self.phrases[head].label or self._projection(head)
        if role > _Role.CLAUSE:
            return _PHRASE_OF[self.tokens[members[0]].tag]
        if role == _Role.COPULA:
            return "VP"
        if role != _Role.CLAUSE:
            return label
        tokens = [self.tokens[each] for each in members]
        if label == "VP" or any(token.is_subject or token.relation == "cop" for token in tokens):
            return "IP"
        if label in _PHRASE_OF.values() and self.tokens[head].head == NO_HEAD:
            has_a_verb = any(self.tokens[each].tag in VERB_TAGS for each in (head, *members))
            return "IP" if has_a_verb else "FRAG"
        return label

    def _make_constituent(self, member: int, head: int) -> None:
        token = self.tokens[member]
        is_verb_part = token.relation.startswith(("cop", "aux")) or (token.base_relation == "mark" and member > head)
        if token.tag not in _FUNCTION_TAGS and not is_verb_part:
            self._project(member)
        if token.relation.startswith(("ccomp", "csubj")):
            self._close_clause(member)

    def _wrap(self, head: int, start: int, end: int, label: str) -> None:
        self.phrases[head] = Bracket(start, end, label)
        self.brackets.append(self.phrases[head])

    def _project(self, position: int) -> None:
        if not self.phrases[position].label:
            self._wrap(position, position, position + 1, self._projection(position))

    def _close_clause(self, position: int) -> None:
        part = self.phrases[position]
        if part.label == "VP":
            self._wrap(position, part.start, part.end, "IP")
