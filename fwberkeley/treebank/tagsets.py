"""Tag sets that Chinese tools write, and what counts as punctuation under them."""

import unicodedata
from collections.abc import Container

from fwberkeley.treebank.tree import unescape_word


def set_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


CTB_TAGS = set_of(
    """AD AS BA CC CD CS DEC DEG DER DEV DT EM ETC FW IC IJ JJ LB LC M MSP NN NOI NR NT OD ON P PN PU SB SP URL
    VA VC VE VV"""
)
CTB_LABELS = set_of(
    "ADJP ADVP CLP CP DFL DNP DP DVP FLR FRAG INC INTJ IP LCP LST NP PP PRN QP UCP VCD VCP VNV VP VPT VRD VSB"
)
UNIVERSAL_TAGS = set_of("ADJ ADP ADV AUX CCONJ CONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X")
PENN_TAGS = set_of(
    """CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH VB VBD VBG VBN VBP
    VBZ WDT WP WP$ WRB # $ -LRB- -RRB- HYPH NFP"""
)
KNOWN_TAGS = CTB_TAGS | UNIVERSAL_TAGS | PENN_TAGS
# Tags that running text also has, as abbreviations.
ALSO_WORDS = set_of("AD AS BA CC CD CS DT EM ETC IC LB M OD ON P SB SP URL X")
# What tools write for a word whose tag they do not know.
BLANK_TAGS = set_of("_ X XX UNK")
# The tags that do most nearly the same work as each of CTB's, best first. After these, any tag is read as NN.
_NEAREST = {
    "AS": "SP", "BA": "P", "CC": "P", "CS": "AD", "DEC": "DEG", "DEG": "DEC", "DER": "DEV DEC", "DEV": "DEC DEG",
    "DT": "PN", "EM": "PU", "FW": "NR", "IC": "FW", "IJ": "AD", "JJ": "VA", "LB": "SB BA P", "MSP": "AD", "NOI": "FW",
    "OD": "CD", "ON": "IJ AD", "SB": "LB AD", "SP": "AS", "URL": "FW NR", "VA": "VV", "VC": "VV", "VE": "VV",
}  # fmt: skip
_PUNCTUATION_TAGS = set_of("PU , . : `` '' PUNCT")
_SYMBOLS_USED_AS_MARKS = "~～∼`─━⋯<>＜＞|｜"


def nearest_tags(known: Container[str]) -> dict[str, str]:
    """Map each CTB tag that a CTB-style tag set lacks to the nearest that it has. Another tag set gives nothing."""
    if "VV" not in known:
        return {}
    candidates = {tag: [*_NEAREST.get(tag, "").split(), "NN"] for tag in sorted(CTB_TAGS) if tag not in known}
    return {tag: near[0] for tag, others in candidates.items() if (near := [each for each in others if each in known])}


def is_punctuation(word: str, tag: str) -> bool:
    """Tell whether a word is punctuation: by a CTB or Penn Treebank tag, as evalb does, or else by its characters."""
    if tag in _PUNCTUATION_TAGS:
        return True
    if tag in CTB_TAGS or tag in PENN_TAGS:
        return False
    return is_all_punctuation(unescape_word(word))


def is_all_punctuation(text: str) -> bool:
    return all(
        unicodedata.category(character).startswith("P") or character in _SYMBOLS_USED_AS_MARKS for character in text
    )
