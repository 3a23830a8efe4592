"""Read CoNLL-U, v1 or v2, into projective dependency trees with CTB tags."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import conllu
from conllu.exceptions import ParseException

from fwberkeley.corpora.ud_phrases import PAIRED_MARKS, Token, build_tree
from fwberkeley.support.errors import InputError
from fwberkeley.support.limits import MAX_TRAINING_WORDS
from fwberkeley.support.reading import Line
from fwberkeley.treebank.tree import Found, escape_word

_BY_XPOS = {
    "NNP": "NR", "NNB": "M", "VC": "VC", "MD": "VV", "AS": "AS", "DEV": "DEV", "UH": "SP", "FW": "FW", "SFN": "NN",
    "PFN": "NN", "SFV": "VV", "SFA": "JJ", "PFA": "JJ", "RB": "AD",
}  # fmt: skip
_BY_UPOS = {
    "NOUN": "NN", "PROPN": "NR", "PRON": "PN", "VERB": "VV", "AUX": "VV", "ADV": "AD", "NUM": "CD", "DET": "DT",
    "CONJ": "CC", "CCONJ": "CC", "SCONJ": "CS", "PART": "SP", "INTJ": "IJ", "PUNCT": "PU", "SYM": "PU",
}  # fmt: skip
_SUBORDINATORS = {
    "雖然", "虽然", "雖", "虽", "如果", "若", "儘管", "尽管", "即使", "無論", "无论", "不論", "不论",
    "只要", "只有", "不僅", "不仅", "不但", "就算", "一旦", "假如", "除非", "既然",
}  # fmt: skip


def scan_conllu(lines: Iterable[Line], source: str) -> Iterator[Found | InputError]:
    for has_text, group in groupby(lines, key=lambda line: bool(line[1].strip())):
        block = [line for line in group if has_text and not line[1].startswith("#")]
        if block:
            try:
                yield Found(build_tree(_tokens([text for _, text in block])), block[0][0])
            except (ValueError, ParseException) as fault:
                yield InputError(source, block[0][0], str(fault))


def _tokens(lines: list[str]) -> list[Token]:
    rows = [row for row in conllu.parse("\n".join(lines))[0] if not isinstance(row["id"], tuple)]
    if not 0 < len(rows) <= MAX_TRAINING_WORDS:
        raise ValueError(f"a sentence needs from 1 word up to the limit of {MAX_TRAINING_WORDS}")
    if [row["id"] for row in rows] != list(range(1, len(rows) + 1)):
        raise ValueError("the words of this sentence are not numbered 1, 2, 3...; is a blank line missing?")
    tokens = []
    for row in rows:
        if row.get("head") not in range(len(rows) + 1) or not row.get("deprel") or not row["form"].strip():
            raise ValueError(f"word {row['id']} of this sentence lacks a form, a valid head or a relation")
        word = escape_word("_".join(row["form"].split()))
        tokens.append(Token(word, _tag(row), row["head"] - 1, row["deprel"]))
    if sum(token.head < 0 for token in tokens) != 1:
        raise ValueError("a sentence needs exactly one root")
    _lift_edges(tokens)
    return tokens


def _tag(row: conllu.Token) -> str:
    xpos, upos, relation = row["xpos"], row["upos"], row["deprel"]
    follows_head = row["id"] > row["head"]
    if xpos == "DEC" or (upos == "PART" and row["form"] == "的" and relation.startswith(("case", "mark"))):
        return "DEG" if relation.startswith("case") else "DEC"
    if xpos == "BB" and relation.endswith("pass"):
        return "SB"
    if xpos == "BB":
        return "BA"
    if xpos == "IN" or upos == "ADP":
        if follows_head and relation.partition(":")[0] in ("acl", "case", "mark"):
            return "LC"
        return "CS" if row["form"] in _SUBORDINATORS else "P"
    if upos == "ADJ":
        return "JJ" if relation in ("amod", "det", "nmod", "compound", "case:suff", "advmod") else "VA"
    if relation == "cop":
        return "VC"
    return _BY_XPOS.get(xpos) or _BY_UPOS.get(upos, "FW")


def _extents(tokens: list[Token]) -> list[set[int]]:
    """The positions that each word dominates."""
    below: list[set[int]] = [set() for _ in tokens]
    for position in range(len(tokens)):
        ancestor = position
        while ancestor >= 0:
            if position in below[ancestor]:
                raise ValueError("the heads of this sentence form a cycle")
            below[ancestor].add(position)
            ancestor = tokens[ancestor].head
    return below


def _lift_edges(tokens: list[Token]) -> None:
    """Attach to their grandparents the words that brackets cannot hold, or that CTB holds higher up."""
    lifted = True
    while lifted:
        lifted, below = False, _extents(tokens)
        for position, token in enumerate(tokens):
            if token.head < 0 or (head := tokens[token.head]).head < 0:
                continue
            family = below[token.head]
            crosses = not family.issuperset(range(min(position, token.head), max(position, token.head)))
            at_edge = position in (min(family), max(family))
            loose_mark = token.tag == "PU" and token.word not in PAIRED_MARKS and at_edge
            inside_conjunct = token.relation == "cc" and head.relation == "conj" and at_edge
            if crosses or loose_mark or inside_conjunct:
                family -= below[position]
                token.head, lifted = head.head, True
