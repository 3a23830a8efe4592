"""Choose each word's CTB tag: first from its UD tags, and then from its place in the sentence."""

from collections.abc import Sequence

from conllu import Token as Row

from fwberkeley.corpora.ud import lexicon
from fwberkeley.corpora.ud.dependencies import NO_HEAD, Dependencies, Token
from fwberkeley.spelling.characters import fold
from fwberkeley.treebank.tagsets import CTB_TAGS

# GSD and PUD have their own XPOS, which shares these names with CTB's.
_SHARED_WITH_GSD = frozenset({"NN", "VV", "VC", "JJ", "CD", "DT", "CC", "AS", "DEC", "DEV", "FW"})
_BY_XPOS = {
    "NNP": "NR", "NNB": "M", "VC": "VC", "MD": "VV", "AS": "AS", "UH": "SP", "FW": "FW", "SFN": "NN", "PFN": "JJ",
    "SFV": "VV", "SFA": "JJ", "PFA": "JJ", "RB": "AD", "ADD": "URL", "LS": "CD",
}  # fmt: skip
_BY_UPOS = {
    "NOUN": "NN", "PROPN": "NR", "PRON": "PN", "VERB": "VV", "AUX": "VV", "ADV": "AD", "NUM": "CD", "DET": "DT",
    "CONJ": "CC", "CCONJ": "CC", "SCONJ": "AD", "PART": "SP", "INTJ": "IJ", "PUNCT": "PU", "SYM": "PU",
}  # fmt: skip
_BY_RELATION = {"clf": "M", "case:loc": "LC", "punct": "PU"}
_ARGUMENTS = ("nsubj", "obj", "obl", "nmod", "compound")
_ATTRIBUTIVE = ("amod", "det", "nmod", "compound", "case:suff", "advmod")
_NOMINAL_RELATIONS = ("nsubj", "nsubjpass", "obj", "dobj", "iobj", "nmod", "compound", "amod", "det", "appos", "obl")
_VERBAL_DEPENDENTS = ("nsubj", "obj", "dobj", "advmod", "aux", "auxpass", "neg", "mark", "ccomp", "xcomp", "acl", "obl")


def has_ctb_xpos(rows: Sequence[Row]) -> bool:
    """Return whether the XPOS column of a sentence already holds CTB's tags."""
    given = {row["xpos"] for row in rows}
    return given <= CTB_TAGS and not given <= _SHARED_WITH_GSD


def first_tags(rows: Sequence[Row]) -> list[str]:
    """Return the CTB tag that each row's own columns suggest."""
    return [_particle(row, rows) or _adposition(row) or _measure_word(row, rows) or _other(row) for row in rows]


def _particle(row: Row, rows: Sequence[Row]) -> str | None:
    form, relation = fold(row["form"]), row["deprel"]
    is_particle = row["xpos"] in ("DEC", "DEV") or (row["upos"] == "PART" and not row["xpos"])
    if form in lexicon.ASPECT_MARKERS and relation.startswith(("aux", "case")) and row["id"] > row["head"]:
        return "AS"
    if form in lexicon.LIST_ENDERS and row["upos"] in ("NOUN", "PART") and NO_HEAD + 1 < row["head"] < row["id"]:
        return "ETC"
    if not is_particle or relation.startswith("discourse") or form not in ("的", "之", "地", "得"):
        return None
    if form == "得" or relation == "compound:ext":
        return "DER"
    if row["xpos"] == "DEV" or relation == "mark:adv" or (form == "地" and not relation.startswith("case")):
        return "DEV"
    if relation.startswith(("case", "mark", "acl")):
        return "DEG" if relation.startswith("case") else "DEC"
    return "DEC" if rows[row["head"] - 1]["upos"] in ("VERB", "ADJ") else "DEG"


def _adposition(row: Row) -> str | None:
    form, relation = fold(row["form"]), row["deprel"]
    is_marker = row["xpos"] == "BB" or relation.startswith(("case", "aux"))
    if is_marker and form in lexicon.OBJECT_MARKERS and (row["xpos"] == "BB" or relation == "case"):
        return "BA"
    if row["xpos"] == "BB" or (is_marker and form == "被"):
        return "SB"
    is_adposition = row["xpos"] == "IN" or row["upos"] == "ADP"
    if is_adposition or row["upos"] in ("SCONJ", "ADV"):
        if form in lexicon.SUBORDINATORS and (row["upos"] != "ADV" or form != "只有"):
            return "CS"
        if form in lexicon.CAUSAL_PREPOSITIONS:
            return "P"
        if form in lexicon.CORRELATIVE_ADVERBS:
            return "AD"
    if not is_adposition:
        return "P" if row["upos"] == "VERB" and relation == "case" else None
    closes_its_head = row["id"] > row["head"] and relation.startswith(("acl", "case", "mark"))
    if form in lexicon.LOCALIZERS or (closes_its_head and form not in lexicon.COVERBS):
        return "LC"
    return "AD" if form == "对此" else "P"


def _measure_word(row: Row, rows: Sequence[Row]) -> str | None:
    """Return "M" for a measure word that stands for its noun, as in 這個. UD may have it as any noun."""
    before = rows[row["id"] - 2]
    is_counted = row["id"] > 1 and (before["upos"] in ("NUM", "DET") or before["form"].startswith("第"))
    is_noun = row["upos"] == "NOUN" and row["xpos"] in (None, "NN")
    return "M" if is_counted and is_noun and fold(row["form"]) in lexicon.MEASURE_WORDS else None


def _other(row: Row) -> str:
    form, upos, relation = fold(row["form"]), row["upos"], row["deprel"]
    if form.startswith("第") and upos in ("NUM", "ADJ"):
        return "OD"
    if upos == "ADJ":
        return "JJ" if relation in _ATTRIBUTIVE else "VA"
    if upos in ("VERB", "AUX") and (form == "是" or (relation == "cop" and form[-1] in lexicon.COPULAS)):
        return "VC"
    if upos == "NOUN" and lexicon.TIME_NOUN.fullmatch(form) and relation != "case:loc":
        return "NT"
    if upos == "NOUN" and form in lexicon.QUANTIFIERS:
        return "CD"
    if upos == "VERB" and len(form) == 3 and relation.partition(":")[0] in _ARGUMENTS:
        return "NN"  # PUD gives a word such as 统治者 the tag of its stem
    if upos == "PART" and relation == "cc":
        return "CC"
    if upos == "PROPN" and len(form) > 2 and form[-1] in "人语裔":
        return "NN"
    if tag := _BY_RELATION.get(relation) or _BY_XPOS.get(row["xpos"]):
        return "NR" if tag == "FW" and form[0].isupper() else tag
    if (relation == "advmod" or form == "所") and upos in ("PART", "CONJ", "CCONJ"):
        return "AD"
    return _BY_UPOS.get(upos, "FW")


def refine_tags(sentence: Dependencies) -> None:
    """Make the distinctions that CTB's tags have and UD's lack, in place, from each word's arcs."""
    for position, token in enumerate(sentence):
        dependents = [sentence[each] for each in sentence.dependents(position)]
        rule = _RULES.get(token.tag)
        token.tag = (rule(sentence, position, dependents) if rule else None) or token.tag
        if token.relation == "conj" and token.tag in ("JJ", "VA") and sentence[token.head].tag in ("JJ", "VA"):
            token.tag = sentence[token.head].tag


def _verb(sentence: Dependencies, position: int, dependents: list[Token]) -> str | None:
    token = sentence[position]
    if token.key in lexicon.EXISTENTIAL_VERBS:
        return "AD" if token.relation in ("aux", "advmod", "neg") else "VE"
    if token.relation == "advmod" and not dependents:
        return "AD"
    if token.relation == "aux" and _precedes_subject(sentence, position):
        return "AD"
    return "NN" if _is_used_as_noun(sentence, token, dependents) else None


def _is_used_as_noun(sentence: Dependencies, verb: Token, dependents: list[Token]) -> bool:
    """Tell whether a verb stands where a noun would, with nothing that only a verb can have."""
    is_verbal = any(each.base_relation in _VERBAL_DEPENDENTS or each.tag in ("AS", "DEC") for each in dependents)
    if is_verbal or verb.compound or len(verb.word) == 1 or verb.head == NO_HEAD:
        return False
    head, is_bare = sentence[verb.head], not dependents and not verb.follows_pause
    if verb.base_relation in ("acl", "conj"):
        return is_bare and head.tag == "NN"
    if verb.relation == "xcomp":
        return is_bare and head.key in lexicon.LIGHT_VERBS
    return verb.base_relation in _NOMINAL_RELATIONS


def _adjective(sentence: Dependencies, position: int, dependents: list[Token]) -> str | None:
    token, tags = sentence[position], {each.tag for each in dependents}
    if token.key in lexicon.QUANTIFIERS and token.relation in (*_ATTRIBUTIVE, "acl:relcl") and "AD" not in tags:
        return "AD" if token.relation == "advmod" else "CD"
    if "DEV" in tags or any(each.is_subject or each.tag == "P" for each in dependents):
        return "VA"
    if tags & {"DEC", "DEG"}:
        return "JJ" if lexicon.NON_PREDICATE_ADJECTIVE.fullmatch(token.key) else "VA"
    if position < token.head and (token.relation == "advmod" or _is_adverbial(sentence, token)):
        return "AD"
    if token.base_relation in ("nsubj", "obj", "dobj") and not dependents and len(token.word) > 1:
        return "NN"
    is_before_noun = token.relation == "acl:relcl" and not dependents
    return "JJ" if is_before_noun else "VA" if token.relation == "advmod" else None


def _noun(sentence: Dependencies, position: int, dependents: list[Token]) -> str | None:
    token = sentence[position]
    if dependents or token.head < position:
        return None
    if token.key in lexicon.ATTRIBUTIVE_NOUNS and not token.is_subject and not sentence[token.head].is_verb:
        return "JJ"
    if token.key in lexicon.ADVERBIAL_NOUNS and _is_adverbial(sentence, token):
        return None if (token.key, token.relation) == ("结果", "nmod") else "AD"
    return "AD" if token.relation == "advmod" and token.key not in ("其中", "当中") else None


def _is_adverbial(sentence: Dependencies, token: Token) -> bool:
    """Tell whether a word has the arc of a noun that modifies a verb."""
    return token.relation.endswith("tmod") or (token.relation in ("nmod", "obl") and sentence[token.head].is_verb)


def _measure(sentence: Dependencies, position: int, dependents: list[Token]) -> str | None:
    """Tag as a noun a unit that has a measure word of its own, as 月 has in 三个月."""
    return "NN" if position and sentence[position - 1].tag == "M" and not sentence[position].marks else None


def _number(sentence: Dependencies, position: int, dependents: list[Token]) -> str | None:
    token = sentence[position]
    if token.key == "首次" or (token.key == "一" and token.relation == "advmod"):
        return "AD"
    if any(each.relation == "conj" and each.tag == "NT" for each in dependents):
        return "NT"  # as 1980 is in 1980至1986年
    return "OD" if token.key.startswith("首") else None


def _determiner(sentence: Dependencies, position: int, dependents: list[Token]) -> str | None:
    token = sentence[position]
    if token.key in lexicon.QUANTIFIERS:
        return "CD"
    if token.relation in ("advmod", "discourse") and not dependents:
        return "AD"
    stands_alone = token.is_subject or token.base_relation in ("obj", "dobj")
    return "PN" if stands_alone and not dependents else None


def _pronoun(sentence: Dependencies, position: int, dependents: list[Token]) -> str | None:
    token = sentence[position]
    if token.relation == "advmod" and not dependents:
        return "AD"
    is_determiner = token.relation == "det" or (token.head == position + 1 and sentence[token.head].tag == "M")
    return "DT" if token.key in ("什么", "甚么", "哪", "这", "那") and is_determiner and not dependents else None


def _adverb(sentence: Dependencies, position: int, dependents: list[Token]) -> str | None:
    token = sentence[position]
    if token.key == "刚才":
        return "NT"
    relations = {each.base_relation for each in dependents}
    if token.key == "只有" and dependents:
        return "VE"
    if relations & {"nsubj", "aux", "obj", "dobj"}:
        return "VV" if relations & {"obj", "dobj"} else "VA"
    if dependents or token.head < position or _precedes_subject(sentence, position):
        return None
    if token.key == "所" or (token.key in ("来", "以", "去") and token.base_relation == "mark"):
        return "MSP"
    if token.key in lexicon.VERB_CONJUNCTIONS and position and sentence[token.head].is_verb:
        is_emphasis = token.key == "并" and sentence[position + 1].key[0] in lexicon.NEGATIONS
        return None if is_emphasis else "CC"
    if token.key == "而" and position and not token.follows_pause:
        # After a verb it joins two alike, and after a phrase such as 因病 it leads to the result.
        return "CC" if sentence[position - 1].tag == "VA" else "MSP"
    return None


def _conjunction(sentence: Dependencies, position: int, dependents: list[Token]) -> str | None:
    token = sentence[position]
    is_adverb = token.key in lexicon.LINKING_ADVERBS and (token.follows_pause or token.key != "而")
    return "AD" if position == 0 or is_adverb or token.key == "既" else None


def _precedes_subject(sentence: Dependencies, position: int) -> bool:
    """Tell whether a word stands before the subject of its head, and so outside the VP."""
    head = sentence[position].head
    return any(token.head == head and token.is_subject for token in sentence[position:head])


_RULES = {
    "VV": _verb, "JJ": _adjective, "VA": _adjective, "NN": _noun, "M": _measure, "CD": _number, "DT": _determiner,
    "PN": _pronoun, "AD": _adverb, "CC": _conjunction,
}  # fmt: skip
