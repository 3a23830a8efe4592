"""Hang each function word on what it introduces or closes, and make each copula the head of its clause.

The treebanks differ in this, with each other and within themselves. Afterwards a preposition, a localizer or a particle
is a bare dependent of its phrase's head, and a measure word heads its number.
"""

from fwberkeley.corpora.ud import lexicon
from fwberkeley.corpora.ud.dependencies import NO_HEAD, NOUN_TAGS, Dependencies, Token

_OBJECTS = ("obj", "dobj", "obl", "nmod")
_COMPLEMENTS = (*_OBJECTS, "iobj", "xcomp", "ccomp")
_NOMINAL_TAGS = NOUN_TAGS | {"M"}
# With these relations a word is a clause's own verb, and no coverb.
_PREDICATES = ("root", "conj", "ccomp", "csubj", "parataxis")


def attach_function_words(sentence: Dependencies, *, has_ctb_tags: bool) -> None:
    """Move the arcs and tags of a sentence's function words, in place, to where CTB has them.

    With `has_ctb_tags`, leave out the repairs that second-guess a word's tag.
    """
    guessing_tags = _make_verb_an_adverb, _find_localizer, _make_verb_mark_its_subject, _make_coverb_a_preposition
    for repair in (
        _put_measure_word_over_number,
        _put_rest_of_name_under_its_start,
        _put_copula_over_predicate,
        _make_verb_an_adverb,
        _lift_adverb_off_negation,
        _find_localizer,
        _put_localizer_under_noun,
        _put_particle_on_what_precedes,
        _make_verb_mark_its_subject,
        _take_object_out_of_next_clause,
        _make_coverb_a_preposition,
        _put_preposition_under_object,
        _narrow_preposition,
        _put_ba_or_bei_on_verb,
        _lift_final_particle,
    ):
        if not (has_ctb_tags and repair in guessing_tags):
            for position, token in enumerate(sentence):
                repair(sentence, position, token)


def _put_measure_word_over_number(sentence: Dependencies, position: int, token: Token) -> None:
    if token.relation == "clf" and NO_HEAD < token.head < position:
        sentence.promote(position, "nummod")
    if token.tag == "M" and token.relation in ("clf", "nummod", "det"):
        token.relation = "nmod"


def _put_rest_of_name_under_its_start(sentence: Dependencies, position: int, token: Token) -> None:
    """Hang Smith in 作家John Smith from John. PUD hangs both from 作家."""
    if token.base_relation == "flat" and NO_HEAD < token.head < position - 1:
        start = sentence.phrase_before(position)
        if sentence[start].relation == "appos":
            token.head = start


def _put_copula_over_predicate(sentence: Dependencies, position: int, token: Token) -> None:
    """Make a copula the head, with the predicate as its object. Further clauses and particles go with the copula."""
    predicate = token.head
    is_copula = token.relation == "cop" or (token.tag == "VC" and token.relation == "aux")
    if not is_copula or predicate < position:
        return
    own = [each for each in sentence.dependents(predicate) if each > position and not _is_clause_level(sentence, each)]
    is_clause = sentence[predicate].is_verb and not any(sentence[each].tag in ("DEC", "DEG") for each in own)
    sentence.promote(position, "xcomp" if is_clause else "obj")
    token.tag = token.tag if token.is_verb else "VV"
    for each in own:
        sentence.attach(each, predicate)
    if position and sentence[position - 1].tag == "DEC" and not sentence.has_subject(position):
        before = sentence[sentence.phrase_before(position)]
        if before.head == position:
            before.relation = "nsubj"  # as 重要的 is in 重要的是人


def _is_clause_level(sentence: Dependencies, position: int) -> bool:
    """Tell whether a word after a copula belongs to the whole clause, and not to the predicate."""
    token = sentence[position]
    if position < token.head:
        return token.tag == "AS"
    if token.tag == "CC" and (conjunct := sentence.next_sibling(position)) is not None:
        return sentence[conjunct].tag != "CC" and _is_clause_level(sentence, conjunct)
    has_copula = any(sentence[each].relation == "cop" for each in sentence.dependents(position))
    is_own_clause = has_copula or (token.is_verb and sentence.first_word(position).follows_pause)
    return token.tag == "SP" or (is_own_clause and token.base_relation in ("conj", "parataxis", "dep", "advcl"))


def _make_verb_an_adverb(sentence: Dependencies, position: int, token: Token) -> None:
    """Make 没有 in 没有来, and 无法 in 无法来, an adverb. GSD has it as a verb over 来."""
    if token.key not in lexicon.ADVERBIAL_VERBS or (verb := _clause_after(sentence, position)) is None:
        return
    if sentence[verb].relation == "xcomp" or token.key not in lexicon.EXISTENTIAL_VERBS:
        sentence.promote(verb, "advmod")
        token.tag = "AD"


def _lift_adverb_off_negation(sentence: Dependencies, position: int, token: Token) -> None:
    """Hang 并 in 并不想 from the verb, beside 不."""
    if token.tag == "AD" and position < token.head:
        head = sentence[token.head]
        if head.tag == "AD" and head.key in lexicon.NEGATIONS and head.head > token.head:
            token.head = head.head


def _find_localizer(sentence: Dependencies, position: int, token: Token) -> None:
    """Tag a word such as 裡 in 廚房裡 as LC. Some treebanks have it as a noun."""
    may_be_one = token.tag in ("NN", "NT") and token.key in lexicon.LOCALIZERS and not token.follows_pause
    follows_noun = position > 0 and sentence[position - 1].tag in _NOMINAL_TAGS
    if (
        may_be_one
        and follows_noun
        and (_noun_under(sentence, position) is not None or _closes_noun(sentence, position))
    ):
        token.tag = "LC"


def _put_localizer_under_noun(sentence: Dependencies, position: int, token: Token) -> None:
    """Hang a localizer from its noun. Some treebanks make it the head. One that closes nothing is a noun."""
    if token.tag != "LC":
        return
    if (noun := _noun_under(sentence, position)) is not None:
        sentence.promote(noun, "case:loc")
    elif _closes_noun(sentence, position):
        token.relation = "case:loc"
    elif sentence.dependents(position) or not NO_HEAD < token.head < position:
        token.tag = "NN"


def _noun_under(sentence: Dependencies, localizer: int) -> int | None:
    before = [each for each in sentence.dependents(localizer) if each < localizer]
    return max((each for each in before if sentence[each].tag not in ("P", "AD")), default=None)


def _closes_noun(sentence: Dependencies, localizer: int) -> bool:
    head = sentence[localizer].head
    return NO_HEAD < head < localizer and not sentence[head].is_verb and not sentence.dependents(localizer)


def _put_particle_on_what_precedes(sentence: Dependencies, position: int, token: Token) -> None:
    if token.tag in ("DEG", "DEC", "DEV", "DER") and 0 < position < token.head and not sentence.dependents(position):
        sentence.attach(position, position - 1 if token.tag == "DER" else sentence.phrase_before(position))


def _make_verb_mark_its_subject(sentence: Dependencies, position: int, token: Token) -> None:
    """Hang 由 in 由木頭製成, and 有些 in 有些人走, from the noun. GSD has it as a verb over the noun's clause."""
    is_preposition = token.key in ("由", "以") or (token.key, token.tag) == ("在", "VV")
    if not (is_preposition or token.key == "有些") or (verb := _first_after(sentence, position)) is None:
        return
    noun = _opening_subject(sentence, verb) if sentence.first_word(verb) is sentence[position + 1] else None
    if noun is not None:
        sentence.promote(verb, "case" if is_preposition else "det")
        token.head, token.tag = noun, "P" if is_preposition else "DT"
        if is_preposition:
            sentence[noun].relation = "obl"
    elif not is_preposition and verb == _clause_after(sentence, position):
        token.tag, relation = ("AD", "advmod") if sentence.has_subject(position) else ("PN", "nsubj")
        sentence.promote(verb, relation)


def _take_object_out_of_next_clause(sentence: Dependencies, position: int, token: Token) -> None:
    """Make 書 the object in 買了書，很貴. GSD has it as the subject of a clause under 買."""
    if not token.is_verb or token.key in lexicon.CLAUSE_TAKING_VERBS:
        return
    if (verb := _clause_after(sentence, position)) is None or (noun := _opening_subject(sentence, verb)) is None:
        return
    following = sentence.next_sibling(noun)
    rest = sentence.first_word(following) if following is not None and following < verb else sentence[verb]
    if rest.follows_pause and not sentence.first_word(noun).follows_pause and _object_of(sentence, position) is None:
        sentence.attach(noun, position, "obj")
        sentence[verb].relation = "parataxis"


def _make_coverb_a_preposition(sentence: Dependencies, position: int, token: Token) -> None:
    if token.tag != "VV" or token.key not in lexicon.COVERBS or token.base_relation in _PREDICATES:
        return
    dependents = [sentence[each] for each in sentence.dependents(position)]
    if any(each.is_subject or each.tag == "AS" for each in dependents):
        return
    has_object = _object_of(sentence, position) is not None
    if position < token.head:
        has_clause = token.key in ("除", "除了", "随", "经过", "通过") and any(each.is_verb for each in dependents)
        is_preposition = has_object or has_clause
    elif token.key not in lexicon.POSTVERBAL_PREPOSITIONS:
        is_preposition = False
    else:
        following = sentence.next_sibling(position)
        precedes_object = following is not None and sentence[following].base_relation in _COMPLEMENTS
        is_preposition = has_object or (precedes_object and not dependents)
    if is_preposition:
        token.tag = "P"


def _put_preposition_under_object(sentence: Dependencies, position: int, token: Token) -> None:
    if token.tag not in ("P", "CS") or (token.base_relation in ("case", "mark", "advmod") and position < token.head):
        return
    dependents = sentence.dependents(position)
    if token.head == NO_HEAD or sentence.has_subject(position):
        token.tag = "VV"
        return
    following = [each for each in dependents if each > position and sentence[each].tag not in ("DEG", "DEC")]
    if following:
        for each in dependents:
            if each < position and sentence[token.head].is_verb:
                sentence.attach(each, token.head)  # 則 in 則在電視台上班 goes with the main verb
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
    is_object = head.base_relation in ("obj", "dobj") and token.key not in lexicon.POSTVERBAL_PREPOSITIONS
    particles = [each for each in sentence.dependents(following) if sentence[each].tag in ("DEG", "DEC")]
    if (head.is_subject or is_object) and particles:
        sentence.attach(position, following)
    elif head.head == NO_HEAD and any(each.follows_pause for each in sentence[following + 1 : token.head + 1]):
        sentence.attach(position, following)
        sentence[following].relation = "advcl"
    elif head.is_verb and sentence[following].relation == "obl" and head.base_relation in _PREDICATES:
        sentence.attach(position, following)


def _put_ba_or_bei_on_verb(sentence: Dependencies, position: int, token: Token) -> None:
    """Put 把 and 被 into the verb's phrase, and tag 被 as LB if an agent follows, as CTB does."""
    if token.tag not in ("BA", "SB") or token.head == NO_HEAD:
        return
    head = sentence[token.head]
    is_on_noun = token.relation == "case" or (head.base_relation == "obl" and not head.is_verb)
    if is_on_noun and head.head > token.head:
        sentence.attach(position, head.head, "aux")
    between = [sentence[each] for each in sentence.dependents(token.head) if position < each < token.head]
    for each in between:
        is_argument = each.is_subject or each.base_relation in ("obj", "dobj", "iobj")
        if is_argument or each.relation in ("obl:agent", "obl:patient"):
            each.relation = "obl"
            token.tag = "LB" if token.tag == "SB" else token.tag


def _lift_final_particle(sentence: Dependencies, position: int, token: Token) -> None:
    """Move a final particle out of a complement, to the clause that it ends. In reported speech it stays."""
    while (
        token.tag == "SP" and token.head != NO_HEAD and sentence[token.head].base_relation in ("xcomp", "ccomp", "obj")
    ):
        verb = sentence[token.head].head
        if not NO_HEAD < verb < token.head or sentence.first_word(token.head).marks:
            return
        token.head = verb


def _object_of(sentence: Dependencies, verb: int) -> int | None:
    objects = (each for each in sentence.dependents(verb) if each > verb and sentence[each].base_relation in _OBJECTS)
    return next(objects, None)


def _first_after(sentence: Dependencies, verb: int) -> int | None:
    """Return a verb's first dependent after it and its aspect marker, or None."""
    return next((each for each in sentence.dependents(verb) if each > verb and sentence[each].tag != "AS"), None)


def _clause_after(sentence: Dependencies, verb: int) -> int | None:
    """Return the head of the clause that a verb takes as its first complement, or None."""
    first = _first_after(sentence, verb)
    return first if first is not None and sentence[first].relation in ("xcomp", "ccomp") else None


def _opening_subject(sentence: Dependencies, verb: int) -> int | None:
    """Return a verb's first dependent if that is its subject, or None."""
    first = min(sentence.dependents(verb), default=verb)
    return first if first < verb and sentence[first].is_subject else None
