"""Each word's CTB tag, from its UD tags, its form and its relation."""

from collections.abc import Sequence

from conllu import Token as Row

from fwberkeley.corpora.ud import words
from fwberkeley.treebank.tagsets import CTB_TAGS

# GSD and PUD have their own XPOS, which shares these names with CTB's.
_SHARED_WITH_GSD = frozenset({"NN", "VV", "VC", "JJ", "CD", "DT", "CC", "AS", "DEC", "DEV", "FW"})
_BY_XPOS = {
    "NNP": "NR", "NNB": "M", "VC": "VC", "MD": "VV", "AS": "AS", "UH": "SP", "FW": "FW", "SFN": "NN", "PFN": "NN",
    "SFV": "VV", "SFA": "JJ", "PFA": "JJ", "RB": "AD",
}  # fmt: skip
_BY_UPOS = {
    "NOUN": "NN", "PROPN": "NR", "PRON": "PN", "VERB": "VV", "AUX": "VV", "ADV": "AD", "NUM": "CD", "DET": "DT",
    "CONJ": "CC", "CCONJ": "CC", "SCONJ": "AD", "PART": "SP", "INTJ": "IJ", "PUNCT": "PU", "SYM": "PU",
}  # fmt: skip
_BY_RELATION = {"cop": "VC", "clf": "M", "case:loc": "LC"}
_ATTRIBUTIVE = ("amod", "det", "nmod", "compound", "case:suff", "advmod")


def has_ctb_xpos(rows: Sequence[Row]) -> bool:
    given = {row["xpos"] for row in rows}
    return given <= CTB_TAGS and not given <= _SHARED_WITH_GSD


def ctb_tags(rows: Sequence[Row]) -> list[str]:
    if has_ctb_xpos(rows):
        return [row["xpos"] for row in rows]
    return [_particle(row, rows) or _adposition(row) or _measure_word(row, rows) or _other(row) for row in rows]


def _particle(row: Row, rows: Sequence[Row]) -> str | None:
    form, relation = row["form"], row["deprel"]
    is_particle = row["xpos"] in ("DEC", "DEV") or (row["upos"] == "PART" and not row["xpos"])
    if form in words.ASPECT_MARKERS and relation.startswith(("aux", "case")) and row["id"] > row["head"]:
        return "AS"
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
    form, relation = row["form"], row["deprel"]
    is_marker = row["xpos"] == "BB" or relation.startswith(("case", "aux"))
    if is_marker and form in words.OBJECT_MARKERS and (row["xpos"] == "BB" or relation == "case"):
        return "BA"
    if row["xpos"] == "BB" or (is_marker and form == "被"):
        return "SB"
    if row["upos"] == "SCONJ" and form in words.SUBORDINATORS:
        return "CS"
    if row["upos"] == "SCONJ" and form in words.CAUSAL_PREPOSITIONS:
        return "P"
    if row["xpos"] != "IN" and row["upos"] != "ADP":
        return "P" if row["upos"] == "VERB" and relation == "case" else None
    if form in words.SUBORDINATORS:
        return "CS"
    is_preposition = form in words.COVERBS or form in words.CAUSAL_PREPOSITIONS
    closes_its_head = row["id"] > row["head"] and relation.startswith(("acl", "case", "mark"))
    return "LC" if closes_its_head and not is_preposition else "P"


def _measure_word(row: Row, rows: Sequence[Row]) -> str | None:
    """Without XPOS, one that stands for its noun, as in 這個, looks like any noun."""
    is_counted = row["id"] > 1 and rows[row["id"] - 2]["upos"] in ("NUM", "DET")
    return (
        "M" if is_counted and not row["xpos"] and row["upos"] == "NOUN" and row["form"] in words.MEASURE_WORDS else None
    )


def _other(row: Row) -> str:
    upos, relation = row["upos"], row["deprel"]
    if upos == "ADJ":
        return "JJ" if relation in _ATTRIBUTIVE else "VA"
    if tag := _BY_RELATION.get(relation) or _BY_XPOS.get(row["xpos"]):
        return tag
    if relation == "advmod" and upos in ("PART", "CONJ", "CCONJ"):
        return "AD"
    if row["form"] == "是" and upos in ("VERB", "AUX"):
        return "VC"
    return _BY_UPOS.get(upos, "FW")
