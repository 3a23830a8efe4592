"""Turn a projective dependency tree without punctuation into CTB-style phrases, from the leaves up.

A head first takes in its nearest dependents, as `clauses` or `nominals` brackets them. A *marker*, which is a
preposition, a subordinator, a localizer or 的, then makes a phrase of all that, and further dependents attach to it.
"""

from collections.abc import Callable
from dataclasses import dataclass

from fwberkeley.corpora.ud import lexicon
from fwberkeley.corpora.ud.clauses import Part, Parts, Role, clause, verb_phrase
from fwberkeley.corpora.ud.dependencies import NO_HEAD, NOUN_TAGS, Dependencies, Token
from fwberkeley.corpora.ud.nodes import Node
from fwberkeley.corpora.ud.nominals import argument, conjoined

Built = Node | Parts
"""What a head has made of its dependents. A clause stays in parts, since it may join others under one subject."""

_CLOSED_BY = {"LC": "LCP", "DEC": "CP", "DEG": "DNP", "DEV": "DVP"}
_ROLES = {"CC": Role.CONJUNCTION, "SP": Role.PARTICLE} | dict.fromkeys(("BA", "LB", "SB", "MSP"), Role.AUXILIARY)
_COMPLEMENTS = ("ccomp", "xcomp", "obj", "dobj", "iobj")
_IN_A_COMPOUND = ("nmod", "compound", "flat", "foreign", "case")
_FURTHER_CLAUSES = ("dep", "parataxis", "advcl", "dislocated", "discourse", "vocative")


@dataclass
class _Dependent:
    """A word with all that it has taken in. `before` and `after` are the words on each side of that."""

    token: Token
    built: Built
    before: Token | None
    after: Token | None

    @property
    def first(self) -> Token:
        return _nodes(self.built)[0].first

    @property
    def label(self) -> str:
        """Return the tag of a lone word or the label of a phrase. The parts of a clause have none."""
        return self.built.label if isinstance(self.built, Node) else ""

    @property
    def parts(self) -> Parts:
        return self.built if isinstance(self.built, list) else []

    @property
    def precedes_pause(self) -> bool:
        return self.after is not None and self.after.follows_pause

    @property
    def follows_de(self) -> bool:
        return self.before is not None and self.before.tag == "DER"


_Side = list[_Dependent]
"""A head's dependents on one side of it, the nearest first."""


def build_phrases(sentence: Dependencies) -> Node:
    """Return the tree of a sentence. It may change the tags of 的, which follow from the brackets."""
    top_down = sentence.dependents(NO_HEAD)
    for head in top_down:
        top_down += sentence.dependents(head)
    padded: list[Token | None] = [None, *sentence, None]
    finished: dict[int, _Dependent] = {}
    for head in reversed(top_down):
        token, dependents = sentence[head], sentence.dependents(head)
        left = [finished[each] for each in reversed(dependents) if each < head]
        right = [finished[each] for each in dependents if each > head]
        built = _with_dependents(Node(token.tag, head, head + 1, token), left, right)
        nodes = _nodes(built)
        finished[head] = _Dependent(token, built, padded[nodes[0].start], padded[nodes[-1].end + 1])
    whole = _as_argument(finished[top_down[0]].built)
    return Node.over("FRAG", whole) if whole.is_word or whole.label in ("PP", "LCP", "DVP") else whole


# Markers


def _with_dependents(word: Node, left: _Side, right: _Side) -> Built:
    head, built = word.first, word
    is_predicate = head.is_verb or any(each.token.is_subject for each in left)
    openers = ("P", "CS") if is_predicate else ("P",)
    while True:
        near_left = _take(left, lambda each: each.label not in openers)
        near_right = _take(right, lambda each: each.label not in _CLOSED_BY)
        if left and not right:
            covered = _count_under_opener(head, near_right)
            near_right, right = near_right[:covered], near_right[covered:]
        combined = _combined(head, built, near_left, near_right)
        if right and (right[0].label == "LC" or (right[0].label in _CLOSED_BY and not left)):
            built = _closed(combined, _nodes(right.pop(0).built)[0])
        elif left:
            built = _opened(_nodes(left.pop(0).built)[0], combined)
        else:
            return combined


def _count_under_opener(head: Token, following: _Side) -> int:
    """Count the dependents after a head that its preposition or subordinator also covers."""
    for count, each in enumerate(following):
        is_next_clause = each.parts and each.first.follows_pause and each.token.base_relation not in _COMPLEMENTS
        is_linked = any(part.node.first.key in lexicon.LINKING_ADVERBS for part in each.parts)
        if is_next_clause and (is_linked or head.head == NO_HEAD):
            return count
        if each.token.relation == "conj" and each.label == "PP":
            return count - 1 if count and following[count - 1].label == "CC" else count
    return len(following)


def _opened(marker: Node, built: Built) -> Node:
    """Return the phrase of a preposition or a subordinator with what follows it."""
    if marker.label == "P":
        return Node.over("PP", marker, _as_argument(built))
    inner = _as_phrase(built)
    has_particle = inner.label == "CP" and inner.children[-1].label == "SP"
    return Node.over("CP", marker.projected(), *(inner.children if has_particle else [inner]))


def _closed(built: Built, marker: Node) -> Node:
    """Return the phrase that a localizer or a particle ends. 的 is DEC after a clause, and otherwise DEG."""
    token = marker.first
    inner = verb_phrase(built) if token.tag == "DEV" and isinstance(built, list) else _as_phrase(built)
    if token.tag in ("DEC", "DEG"):
        token.tag = "DEC" if inner.label in ("IP", "CP") else "DEG"
    return Node.over(_CLOSED_BY[token.tag], inner, Node(token.tag, marker.start, marker.end, token))


# Clauses


def _combined(head: Token, core: Node, left: _Side, right: _Side) -> Built:
    """Return a head, or the phrase that a marker has made of it, together with these dependents."""
    has_subject = any(each.token.is_subject for each in left)
    if core.is_word and head.is_verb:
        complements = [node for each in _take_complements(head, right) for node in _complement(head, each)]
        own = Part(Role.PREDICATE, Node.over("VP", core, *complements))
    else:
        near_left = _take(left, lambda each: _is_modifier_before(each, has_subject))
        core = _nominal(core, near_left, _take(right, lambda each: _is_modifier(each, each.first.follows_pause)))
        if not left and not right:
            return core
        if has_subject and (core.label not in ("PP", "LCP", "CP") or head.head == NO_HEAD):
            own = Part(Role.PREDICATE, Node.over("VP", _as_argument(core)))
        else:
            own = Part(Role.ADJUNCT, argument(core))
    before = [part for each in reversed(left) for part in _parts_before(each, head)]
    return [*before, own, *(part for each in right for part in _parts(each))]


def _parts(dependent: _Dependent) -> Parts:
    """Return what a dependent adds to its head's clause."""
    if dependent.token.is_subject:
        return [Part(Role.SUBJECT, _as_argument(dependent.built))]
    if dependent.parts and dependent.token.base_relation not in ("obl", "obj", "dobj"):
        return dependent.parts
    return [Part(_ROLES.get(dependent.label, Role.ADJUNCT), _as_argument(dependent.built))]


def _parts_before(dependent: _Dependent, head: Token) -> Parts:
    """Return what a dependent before its head adds to the clause."""
    token, parts = dependent.token, dependent.parts
    if not parts or parts[-1].role != Role.PREDICATE:
        return _parts(dependent)
    verb, *complements = parts[-1].node.children
    if token.base_relation == "aux" and not complements:
        return [*parts[:-1], Part(Role.AUXILIARY, verb)]
    if token.relation == "ccomp":
        return [Part(Role.ADJUNCT, clause(parts))]
    if token.is_subject:
        # GSD has an earlier clause as the subject of any verb, where CTB does so only before 是.
        return parts if dependent.precedes_pause and head.tag != "VC" else _parts(dependent)
    has_pause = dependent.precedes_pause or any(part.node.first.follows_pause for part in parts[1:])
    if not has_pause and parts[0].role == Role.ADJUNCT and all(part.role != Role.SUBJECT for part in parts):
        return [Part(Role.PREDICATE, verb_phrase(parts))]  # so that its modifiers cover no later verb
    return _parts(dependent)


def _take_complements(verb: Token, following: _Side) -> _Side:
    """Remove and return those of the dependents after a verb that stand in its own VP."""
    count = 0
    for number, each in enumerate(following, 1):
        has_object = any(earlier.label != "AS" for earlier in following[:count])
        if _is_complement(verb, each, has_object):
            count = number
        elif not _may_share_object(each):
            break
    return [following.pop(0) for _ in range(count)]


def _is_complement(verb: Token, dependent: _Dependent, has_object: bool) -> bool:
    is_named_one, follows_pause = dependent.token.base_relation in _COMPLEMENTS, dependent.first.follows_pause
    if not dependent.parts:
        is_object = is_named_one and dependent.label not in ("PP", "CP")
        return dependent.label not in ("CC", "SP") and (is_object or not follows_pause)
    if not is_named_one or (dependent.first.tag == "MSP" and dependent.first.key != "所"):
        return False
    takes_both = verb.key in lexicon.OBJECT_CONTROL_VERBS or dependent.token.relation == "ccomp"
    return not has_object or dependent.follows_de or (takes_both and not follows_pause)


def _may_share_object(dependent: _Dependent) -> bool:
    """Tell whether a dependent is a conjunction or a bare verb, as 和 and 发展 are in 巩固和发展成果."""
    is_one_word = _nodes(dependent.built)[0].start + 1 == _nodes(dependent.built)[-1].end
    is_conjunct = dependent.label == "CC" or dependent.token.relation == "conj"
    return is_one_word and is_conjunct and not dependent.first.follows_pause


def _complement(verb: Token, dependent: _Dependent) -> list[Node]:
    """Return the children that a complement gives to its verb's VP."""
    parts = dependent.parts
    if not parts:
        return [_as_argument(dependent.built)]
    if dependent.token.relation == "conj":
        return parts[0].node.words()
    if parts[0].role == Role.SUBJECT and parts[1:] and _controls_object(verb, parts[1].node.first):
        return [parts[0].node, clause(parts[1:])]
    takes_verb_phrase = verb.key in lexicon.RAISING_VERBS or verb.tag == "VC" or dependent.follows_de
    return [verb_phrase(parts) if takes_verb_phrase else clause(parts)]


def _controls_object(verb: Token, after_noun: Token) -> bool:
    """Tell whether the noun between this verb and the next is its object, as in 让他走 and 称他为王."""
    gives_title = verb.tag == "VV" and len(verb.word) == 1 and after_noun.key == "为"
    return gives_title or verb.key in lexicon.OBJECT_CONTROL_VERBS


# Noun phrases and the like


def _is_modifier(dependent: _Dependent, is_past_pause: bool) -> bool:
    """Tell whether a dependent of a word that is no verb belongs to its phrase, and not to a clause around it."""
    token = dependent.token
    if token.is_subject or token.tag in ("SP", "IJ") or token.relation == "aux":
        return False
    is_conjoined_clause = token.relation == "conj" and any(part.role == Role.SUBJECT for part in dependent.parts)
    return not dependent.parts or not (is_past_pause or is_conjoined_clause or token.base_relation in _FURTHER_CLAUSES)


def _is_modifier_before(dependent: _Dependent, has_subject: bool) -> bool:
    token = dependent.token
    is_adverbial = dependent.label in ("AD", "ADVP", "PP") or dependent.first.tag == "CS" or "tmod" in token.relation
    is_apart = has_subject or dependent.precedes_pause or token.key in lexicon.LINKING_ADVERBS
    return _is_modifier(dependent, dependent.precedes_pause) and not (is_adverbial and is_apart)


def _nominal(core: Node, left: _Side, right: _Side) -> Node:
    """Return the phrase of a head that is no verb, with its modifiers, conjuncts and appositions."""
    modifiers = [node for each in reversed(left) for node in _modifier_nodes(each)]
    rest_of_name = [node for each in _take(right, _is_compound) for node in _modifier_nodes(each)]
    conjuncts = _take(right, lambda each: each.token.relation == "conj" or each.label in ("CC", "ETC"))
    if right and conjuncts and conjuncts[-1].label == "CC":
        right.insert(0, conjuncts.pop())  # it joins what follows, whatever arc that has
    whole = conjoined(modifiers, [core, *rest_of_name], list(map(_modifier, conjuncts)))
    if not right:
        return whole
    whole = argument(whole)
    label = whole.label if whole.label in ("PP", "LCP", "ADJP", "ADVP") else "NP"
    return Node.over(label, whole, *(argument(_modifier(each)) for each in right))


def _is_compound(dependent: _Dependent) -> bool:
    """Tell whether a dependent is only nouns, which make one compound with their head."""
    if isinstance(dependent.built, list) or dependent.token.base_relation not in _IN_A_COMPOUND:
        return False
    words = dependent.built.words()
    is_broken = any(word.first.marks or word.first.relation in ("appos", "conj") for word in words[1:])
    return not is_broken and all(word.label in NOUN_TAGS for word in words)


def _modifier(dependent: _Dependent) -> Node:
    if isinstance(dependent.built, Node):
        return dependent.built
    inner = clause(dependent.built)
    return Node.over("CP", inner) if dependent.token.relation == "acl:relcl" and inner.label == "IP" else inner


def _modifier_nodes(dependent: _Dependent) -> list[Node]:
    node = _modifier(dependent)
    return node.words() if _is_compound(dependent) else [node.projected()]


def _take(side: _Side, belongs: Callable[[_Dependent], bool]) -> _Side:
    """Remove the nearest dependents for as long as `belongs` holds, and return them."""
    taken = []
    while side and belongs(side[0]):
        taken.append(side.pop(0))
    return taken


def _nodes(built: Built) -> list[Node]:
    return [part.node for part in built] if isinstance(built, list) else [built]


def _as_phrase(built: Built) -> Node:
    return clause(built) if isinstance(built, list) else argument(built)


def _as_argument(built: Built) -> Node:
    """Return the finished phrase, with an NP over a 的 phrase that stands for its noun, as in 红的."""
    node = _as_phrase(built)
    has_particle = node.label in ("CP", "DNP") and node.children[-1].label in ("DEC", "DEG")
    return Node.over("NP", node) if has_particle else node
