"""Regroup a treebank's words as CTB's segmentation guidelines do, and find its verb compounds.

GSD and PUD cut off suffixes, surnames and the 年 of a date, and join some adverbs to what follows.
"""

import re
from itertools import accumulate, pairwise
from typing import NamedTuple

from fwberkeley.corpora.ud import lexicon
from fwberkeley.corpora.ud.dependencies import NO_HEAD, Dependencies, Token
from fwberkeley.spelling.characters import has_chinese

_NAME_DOTS = frozenset("·・‧•")
_YEAR = re.compile(r"\d{3,4}|[一二][〇零○一二三四五六七八九]{3}")
_SMALL_NUMBER = re.compile(r"\d\d?|[一二两三四五六七八九十廿零]{1,3}")
_TITLE_WITH_ZONG = re.compile(r"总(书记|经理|司令|指挥|领事|编辑|工程|参谋|干事|教练|检察|主教|冠军|决赛)")
_SERIAL = ("conj", "acl", "advcl", "dep")
_EDGE = Token("", "PU", NO_HEAD, "")  # stands in for a word before or after the sentence


class _Join(NamedTuple):
    """How many words join, the tag of the whole, and its label if CTB brackets it as a compound."""

    length: int
    tag: str
    compound: str | None = None


def join_words(sentence: Dependencies) -> None:
    """Make one token of each run of words that is one word in CTB."""
    _put_result_under_linking_verb(sentence)
    rules = _longer_stem, _affix, _number, _date, _noun_as_prefix, _name, _verb_with_coverb, _listed_word, _short_clause
    for rule in rules:
        position = 0
        while position < len(sentence) - 1:
            if found := rule(sentence, position):
                sentence.join(position, position + found.length, found.tag)
            else:
                position += 1


def join_verb_compounds(sentence: Dependencies) -> None:
    """Make one token of each verb compound, so that it takes its subject and objects as a whole."""
    for position, token in enumerate(sentence):
        if token.is_verb and position < len(sentence) - 1 and (found := _verb_compound(sentence, position)):
            sentence.join(position, position + found.length, found.tag, found.compound)


def split_words(sentence: Dependencies) -> None:
    """Split off each adverb or determiner that the treebank has joined to its head, as in 不是, 很大 and 该国."""
    for position, token in reversed(list(enumerate(sentence))):
        key = token.key
        if len(token.word) != 2 or token.pieces or key in lexicon.NOT_ADVERB_AND_HEAD:
            continue
        if token.tag == "AD" and key in lexicon.ADVERB_AND_COPULA and position < token.head:
            token.tag, token.relation = "VC", "cop"
        if (token.is_verb or key[0] == "并") and lexicon.ADVERB_AND_VERB.fullmatch(key):
            sentence.split(position, ("AD", "VE" if key[1] in "有无" else token.tag), "advmod")
            if token.relation in ("aux", "cop", "advmod"):
                sentence.attach(position, token.head)
        elif token.tag in ("JJ", "VA") and key[0] in lexicon.DEGREE_ADVERBS:
            sentence.split(position, ("AD", token.tag), "advmod")
        elif token.tag in ("DT", "NN") and key[0] in "该每各某此这那" and key[1] not in "些时后前外界自里样么儿":
            is_measure = key[1] in lexicon.MEASURE_WORDS or (token.tag == "DT" and key[1] != "州")
            sentence.split(position, ("DT", "M" if is_measure else "NN"), "det")


def _put_result_under_linking_verb(sentence: Dependencies) -> None:
    """Hang 得 in 显得犹豫 from 显. GSD has 显 as a copula, and both as dependents of 犹豫."""
    for position, (verb, second) in enumerate(pairwise(sentence)):
        is_result = second.relation == "mark" and (second.key in lexicon.RESULTS or second.key == "得")
        if verb.relation == "cop" and verb.tag == "VV" and is_result and second.head == verb.head:
            second.head = position


def _three_from(sentence: Dependencies, position: int) -> list[Token]:
    return [*sentence[position : position + 3], _EDGE][:3]


def _longer_stem(sentence: Dependencies, position: int) -> _Join | None:
    """Join a word of one character to the stem that it belongs to, as 所 in 所在地 and 三 in 三角恋."""
    first, stem, suffix = _three_from(sentence, position)
    if suffix.xpos != "SFN" or (first.head, stem.head) != (position + 1, position + 2):
        return None
    is_bound = first.key in ("所", "被") or (len(first.word) == len(stem.word) == 1 and has_chinese(first.word))
    return _Join(2, stem.tag) if is_bound and not sentence.dependents(position) else None


def _affix(sentence: Dependencies, position: int) -> _Join | None:
    first, second = sentence[position : position + 2]
    if not (has_chinese(first.word) or first.tag == "CD") or second.tag == "PU":
        return None
    if second.key in ("们", "主义") and first.tag not in ("DEC", "DEG", "M"):
        return _Join(2, "PN" if first.tag == "PN" else "NN")
    is_marked = second.xpos in ("SFN", "SFV", "SFA") or first.relation == "case:suff"
    # CTB takes any noun of one character as a suffix of the noun before it.
    are_nouns = first.tag in ("NN", "NR") and second.tag == "NN" and first.base_relation in ("nmod", "compound")
    is_suffix = is_marked or (are_nouns and len(second.word) == 1 and second.key not in lexicon.LOCALIZERS)
    if is_suffix and first.head == position + 1 and first.tag not in ("DEC", "DEG", "P"):
        return _Join(2, _tag_with_suffix(first, second))
    is_bound = first.key in lexicon.WORD_PREFIXES or len(second.word) == 1
    if first.xpos in ("PFA", "PFN") and (is_bound or _TITLE_WITH_ZONG.match(first.key + second.key)):
        return _Join(2, second.tag)
    return None


def _tag_with_suffix(stem: Token, suffix: Token) -> str:
    if suffix.xpos == "SFV":
        return "VV"
    if suffix.tag in ("M", "NR"):
        return suffix.tag
    if suffix.key in "性式型级" and suffix.base_relation in ("nmod", "amod", "compound", "det"):
        return "JJ"
    return "NR" if stem.tag == "NR" and suffix.key in lexicon.NAME_SUFFIXES else "NN"


def _number(sentence: Dependencies, position: int) -> _Join | None:
    first, second = sentence[position : position + 2]
    if first.key == "第" and second.tag == "CD":
        return _Join(2, "OD")
    if first.tag == "CD" and second.key in ("多", "余", "几", "万", "亿", "%"):
        return _Join(2, "CD")
    is_part_of_noun = first.key in ("双", "单") and len(second.word) == 1 and second.tag in ("NN", "M")
    return _Join(2, "NN") if is_part_of_noun and first.tag == "CD" else None


def _date(sentence: Dependencies, position: int) -> _Join | None:
    """Join a number to its unit where they name a time, as in 2023年, and do not count it, as in 三年."""
    number, unit = sentence[position : position + 2]
    if number.tag != "CD":
        return None
    before = sentence[position - 1] if position else _EDGE
    after = "".join(token.key for token in sentence[position + 2 : position + 4])
    is_small = bool(_SMALL_NUMBER.fullmatch(number.key))
    match unit.key:
        case "年":
            has_era = before.tag == "NR" or before.key in ("公元", "西元", "民国")
            is_date = bool(_YEAR.fullmatch(number.key)) or after.endswith("月") or (has_era and is_small)
        case "世纪" | "年代" | "年度":
            is_date = True
        case "月" | "月份" | "时" | "点钟":
            is_date = is_small
        case "日":
            is_date = is_small and (before.tag == "NT" or number.key.isdigit())
        case "号" | "点" | "分" | "秒":
            is_date = is_small and (before.tag == "NT" or unit.relation.endswith("tmod"))
        case _:
            is_date = False
    return _Join(2, "NT") if is_date else None


def _noun_as_prefix(sentence: Dependencies, position: int) -> _Join | None:
    """Join a noun of one character to the noun or the name that it modifies, as in 核武器 and 北美."""
    first, second = sentence[position : position + 2]
    is_modifier = first.tag == "NN" and first.relation in ("nmod", "compound") and first.head > position
    if not is_modifier or len(first.word) > 1 or not has_chinese(first.word) or sentence.dependents(position):
        return None
    if second.tag == "NR":
        return _Join(2, "NR") if first.key in lexicon.NAME_PREFIXES else None
    is_short_head = second.tag == "NN" and first.head == position + 1 and len(second.word) == 2
    return _Join(2, "NN") if is_short_head and first.key not in lexicon.ATTRIBUTIVE_NOUNS else None


def _name(sentence: Dependencies, position: int) -> _Join | None:
    """Join a surname to its given name, and the parts of a foreign name over their dots."""
    first, second, third = _three_from(sentence, position)
    if first.tag != "NR" or not has_chinese(first.word):
        return None
    if second.word in _NAME_DOTS and third.tag != "PU":
        return _Join(3, "NR")
    is_surname = len(first.word) == 1 or first.key in lexicon.TWO_CHARACTER_SURNAMES
    are_countries = first.key in lexicon.COUNTRY_INITIALS and second.key in lexicon.COUNTRY_INITIALS
    is_given_name = second.tag == "NR" and len(second.word) <= 2 and has_chinese(second.word)
    is_linked = first.head in (position + 1, second.head) or (second.head == position and second.relation != "conj")
    return _Join(2, "NR") if is_surname and is_given_name and is_linked and not are_countries else None


def _verb_with_coverb(sentence: Dependencies, position: int) -> _Join | None:
    """Join a verb of one character to its result, as in 成为 and 看到, and a verb such as 属 to its 于."""
    verb, second = sentence[position : position + 2]
    if verb.tag not in ("VV", "VA", "JJ") or verb.pieces:
        return None
    if second.key == "于":
        return _Join(2, "VV") if verb.key in lexicon.VERBS_WITH_YU else None
    is_short = len(verb.word) == len(second.word) == 1 and second.key != "完"
    is_result = _is_result(sentence, position + 1, position) or (second.head == position and second.key in "自向往以")
    return _Join(2, "VV") if is_short and is_result and not sentence.dependents(position + 1) else None


def _listed_word(sentence: Dependencies, position: int) -> _Join | None:
    keys = list(accumulate(token.key for token in sentence[position : position + 4]))
    length = max((count for count, key in enumerate(keys, 1) if key in lexicon.WHOLE_WORDS), default=0)
    if length < 2:
        return None
    key, last = keys[length - 1], sentence[position + length - 1]
    is_a_not_a = key == "没有" and position > 0 and sentence[position - 1].key == "有"
    is_literal = (key, last.tag) in (("的话", "NN"), ("一下", "VV"))
    return None if is_a_not_a or is_literal else _Join(length, lexicon.WHOLE_WORDS[key])


def _short_clause(sentence: Dependencies, position: int) -> _Join | None:
    """Join a clause of two characters that modifies a noun, as 军用 does in 军用物资."""
    first, verb = sentence[position : position + 2]
    if verb.tag != "VV" or len(first.word + verb.word) > 2 or first.tag not in ("NN", "NR", "CD"):
        return None
    modifies_noun = verb.head > position and sentence[verb.head].tag in ("NN", "NR") and not verb.is_subject
    is_alone = sentence.dependents(position + 1) == [position] and not sentence.dependents(position)
    return _Join(2, "JJ") if modifies_noun and is_alone else None


def _is_result(sentence: Dependencies, position: int, verb: int) -> bool:
    """Tell whether a word says the result or the direction of a verb before it."""
    token = sentence[position]
    if token.head != verb:
        return False
    is_marked = token.base_relation == "mark" and token.key in lexicon.RESULTS and token.is_verb
    return is_marked or token.relation in ("compound:vv", "compound:dir")


def _verb_compound(sentence: Dependencies, position: int) -> _Join | None:
    verb, second, third = _three_from(sentence, position)
    if second.key in ("不", "没", "一") and third.key.startswith(verb.key):
        verb.tag = third.tag = "VE" if verb.key == "有" else verb.tag
        second.tag = "CD" if second.key == "一" else "AD"
        return _Join(3, verb.tag, "VNV")
    if second.key in ("不", "得") and third is not _EDGE and _is_result(sentence, position + 2, position):
        second.tag = "AD" if second.key == "不" else "DER"
        return _Join(3, "VV", "VPT")
    if second.key == "是" and second.head == position and second.base_relation == "mark":
        return _Join(2, "VV", "VCP")
    if second.key == "在" and second.head == position and third.tag == "AS":
        second.tag = "VV"
        return _Join(2, "VV", "VRD")
    if _is_result(sentence, position + 1, position) and verb.key not in lexicon.RAISING_VERBS:
        second.tag = "VA" if second.tag in ("VA", "JJ") else "VV"
        return _Join(2, "VV", "VRD")
    are_linked = (verb.head == position + 1 and verb.relation in _SERIAL and not sentence.dependents(position)) or (
        second.head == position and second.relation == "conj"
    )
    are_alike = verb.tag == second.tag and len(verb.word) == len(second.word) == 2
    takes_verb = verb.key in lexicon.RAISING_VERBS | lexicon.COVERBS
    return _Join(2, verb.tag, "VCD") if are_linked and are_alike and not takes_verb else None
