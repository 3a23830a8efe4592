"""Hang each function word on what it introduces or closes.

The treebanks differ in this, with each other and within themselves. Afterwards a preposition, a localizer or a particle
is a bare dependent of its phrase's head, and a measure word heads its number.
"""

from fwberkeley.corpora.ud.dependencies import NO_HEAD, VERB_TAGS, Dependencies, Token
from fwberkeley.corpora.ud.tags import COVERBS, LOCALIZERS, POSTVERBAL_PREPOSITIONS

_OBJECTS = ("obj", "dobj", "obl", "nmod")
_NOMINAL_TAGS = frozenset({"NN", "NR", "NT", "PN", "M", "FW"})
# With these relations a word is a clause's own verb, and no coverb.
_PREDICATES = ("root", "conj", "ccomp", "csubj", "parataxis")
_COMMAS = (",", "，")


def attach_function_words(sentence: Dependencies) -> None:
    """Move the arcs and tags of a sentence's function words, in place, to where CTB has them."""
    for repair in (
        _put_measure_word_over_number,
        _put_localizer_under_noun,
        _put_particle_on_what_precedes,
        _make_agent_marker_a_preposition,
        _make_coverb_a_preposition,
        _put_preposition_under_object,
        _narrow_preposition,
        _put_ba_or_bei_on_verb,
        _make_opening_conjunction_an_adverb,
    ):
        for position, token in enumerate(sentence):
            repair(sentence, position, token)


def _put_measure_word_over_number(sentence: Dependencies, position: int, token: Token) -> None:
    if token.relation == "clf" and NO_HEAD < token.head < position:
        sentence.promote(position, "nummod")
    if token.tag == "M" and token.relation in ("clf", "nummod", "det"):
        token.relation = "nmod"


def _put_localizer_under_noun(sentence: Dependencies, position: int, token: Token) -> None:
    """Tag a word such as 裡 in 廚房裡 as LC and hang it from its noun. Some treebanks make it a noun, or the head."""
    if token.tag not in ("NN", "P") or token.word not in LOCALIZERS:
        return
    if position == 0 or sentence[position - 1].tag not in _NOMINAL_TAGS:
        return
    dependents = sentence.dependents(position)
    nouns_before = [each for each in dependents if each < position and sentence[each].tag in _NOMINAL_TAGS]
    if nouns_before:
        token.tag = "LC"
        sentence.promote(nouns_before[-1], "case:loc")
    elif not dependents and NO_HEAD < token.head < position and sentence[token.head].tag in _NOMINAL_TAGS:
        token.tag, token.relation = "LC", "case:loc"


def _put_particle_on_what_precedes(sentence: Dependencies, position: int, token: Token) -> None:
    if token.tag in ("DEG", "DEC", "DEV") and 0 < position < token.head and not sentence.dependents(position):
        sentence.attach(position, sentence.phrase_before(position))


def _make_agent_marker_a_preposition(sentence: Dependencies, position: int, token: Token) -> None:
    """Turn 由 in 由木頭製成 into a preposition on 木頭. GSD has it as a verb over a clause whose subject is 木頭."""
    if token.word != "由":
        return
    clauses = [each for each in sentence.dependents(position) if sentence[each].relation == "ccomp"]
    if not clauses or clauses[0] < position:
        return
    agents = [each for each in sentence.dependents(clauses[0]) if sentence[each].is_subject]
    if agents:
        sentence.promote(clauses[0], "case")
        sentence.attach(position, agents[0])
        sentence[agents[0]].relation = "obl"
        token.tag = "P"


def _make_coverb_a_preposition(sentence: Dependencies, position: int, token: Token) -> None:
    if token.tag != "VV" or token.word not in COVERBS or token.base_relation in _PREDICATES:
        return
    dependents = [sentence[each] for each in sentence.dependents(position)]
    if any(each.is_subject or each.tag == "AS" for each in dependents):
        return
    has_object = _object_of(sentence, position) is not None
    if position < token.head:
        is_preposition = has_object
    elif token.word not in POSTVERBAL_PREPOSITIONS:
        is_preposition = False
    else:
        following = sentence.next_sibling(position)
        precedes_object = following is not None and sentence[following].base_relation in _OBJECTS
        is_preposition = has_object or (precedes_object and not dependents)
    if is_preposition:
        token.tag = "P"


def _put_preposition_under_object(sentence: Dependencies, position: int, token: Token) -> None:
    if token.tag != "P" or (token.base_relation in ("case", "mark") and position < token.head):
        return
    dependents = sentence.dependents(position)
    if token.head == NO_HEAD or any(sentence[each].is_subject for each in dependents):
        token.tag = "VV"
        return
    following = [each for each in dependents if each > position and sentence[each].tag not in ("PU", "DEG", "DEC")]
    if following:
        for each in dependents:
            if each < position and sentence[token.head].tag in VERB_TAGS:
                sentence.attach(each, token.head)  # 則 in 則在電視台上班 goes with the main verb
            elif sentence[each].tag == "DEC":
                sentence[each].tag = "DEG"
        sentence.promote(_object_of(sentence, position) or following[0], "case")
        phrase = sentence[token.head]
        phrase.relation = "obl" if phrase.base_relation in ("acl", "advcl", "dep", "xcomp", "mark") else phrase.relation
    elif (sibling := sentence.next_sibling(position)) is not None:
        sentence.attach(position, sibling, "case")


def _narrow_preposition(sentence: Dependencies, position: int, token: Token) -> None:
    """Move a preposition to the next phrase if it would make a PP of a subject, an object or the whole sentence."""
    following = sentence.next_sibling(position) if token.tag == "P" else None
    if following is None or following > token.head:
        return
    head = sentence[token.head]
    is_object = head.base_relation in ("obj", "dobj") and token.word not in POSTVERBAL_PREPOSITIONS
    particles = [each for each in sentence.dependents(following) if sentence[each].tag in ("DEG", "DEC")]
    if (head.is_subject or is_object) and particles:
        sentence.attach(position, following)
    elif head.head == NO_HEAD and any(sentence[each].word in _COMMAS for each in range(following, token.head)):
        sentence.attach(position, following)
        sentence[following].relation = "advcl"


def _put_ba_or_bei_on_verb(sentence: Dependencies, position: int, token: Token) -> None:
    """Put 把 and 被 into the verb's phrase, and tag 被 as LB if an agent follows, as CTB does."""
    if token.tag not in ("BA", "SB") or token.head == NO_HEAD:
        return
    if token.relation == "case" and sentence[token.head].head > token.head:
        sentence.attach(position, sentence[token.head].head, "aux")
    between = [sentence[each] for each in sentence.dependents(token.head) if position < each < token.head]
    for each in between:
        if each.is_subject or each.base_relation in ("obj", "dobj") or each.relation in ("obl:agent", "obl:patient"):
            each.relation = "obl"
            token.tag = "LB" if token.tag == "SB" else token.tag


def _make_opening_conjunction_an_adverb(sentence: Dependencies, position: int, token: Token) -> None:
    if token.tag == "CC" and position == 0 and token.head != NO_HEAD:
        token.tag, token.relation = "AD", "advmod"


def _object_of(sentence: Dependencies, verb: int) -> int | None:
    objects = (each for each in sentence.dependents(verb) if each > verb and sentence[each].base_relation in _OBJECTS)
    return next(objects, None)
