"""Convert the Sinica Treebank's notation to CTB-style trees. The brackets stay as its annotators drew them."""

import re
from collections.abc import Iterable, Iterator

from fwberkeley.support.errors import InputError
from fwberkeley.support.limits import MAX_TREE_DEPTH
from fwberkeley.support.reading import Line, decoding_fault
from fwberkeley.treebank.tree import Bracket, LocatedTree, SpanTree, as_word, escape_word

SINICA_START = re.compile(r"\s*#\d\S*\s+[^\s(]+\(")
_LINE = re.compile(r"\s*#\d\S*\s+(?P<tree>[^\s(]+\(.*\))\s*#\s*(?:(?P<mark>[^\s(]+)\s*\(\w+\))?\s*$")

# The first prefix that fits decides.
_TAGS = {
    "Nb": "NR", "Nca": "NR", "Ncda": "LC", "Nd": "NT", "Neu": "CD", "Neq": "CD", "Ne": "DT", "Nf": "M", "Ng": "LC",
    "Nh": "PN", "N": "NN", "V_1": "VC", "V_2": "VE", "VH": "VA", "V": "VV", "A": "JJ", "DM": "CD", "Di": "AS",
    "D": "AD", "Caa": "CC", "Cab": "ETC", "Cbaa": "CS", "Cbba": "CS", "C": "AD", "P": "P", "T": "SP", "I": "IJ",
}  # fmt: skip
_LABELS = {
    "S": "IP", "GP": "LCP", "PP": "PP", "DM": "QP", "Neu": "QP", "Neq": "QP", "N": "NP", "V": "VP", "得": "VP",
    "ADV": "ADVP", "A": "ADJP", "D": "ADVP", "interjection": "INTJ",
}  # fmt: skip
_PARTICLE_UNDER = {"CP": "DEC", "DVP": "DEV"}


def scan_sinica(lines: Iterable[Line], source: str) -> Iterator[LocatedTree | InputError]:
    """Yield the tree of each line of Sinica notation, or the error that says why it is malformed."""
    for number, line in lines:
        if line.strip():
            try:
                yield LocatedTree(_convert(line), number)
            except ValueError as fault:
                yield InputError(source, number, str(fault))


def _convert(line: str) -> SpanTree:
    if fault := decoding_fault(line):
        raise ValueError(fault)
    match = _LINE.match(line)
    if not match:
        raise ValueError("this is not a Sinica tree of the form '#1:1.[0] S(...)#。(PERIODCATEGORY)'")
    words: list[str] = []
    tags: list[str] = []
    brackets: list[Bracket] = []
    path: list[int] = []
    for text, opens in re.findall(r"([^()|]+|[()])((?<![()])\()?", match["tree"]):
        is_outside_root = not path and (brackets or not opens)
        if text == "(" or is_outside_root:
            raise ValueError("the brackets of this tree do not match")
        if opens:
            if len(path) >= MAX_TREE_DEPTH:
                raise ValueError(f"this tree is nested deeper than the limit of {MAX_TREE_DEPTH} levels")
            path.append(len(brackets))
            brackets.append(Bracket(len(words), 0, _label(text.rpartition(":")[2])))
        elif text == ")":
            index = path.pop()
            if brackets[index].start == len(words):
                raise ValueError("a phrase in this tree has no words")
            brackets[index] = brackets[index]._replace(end=len(words))
        else:
            fields = text.split(":")
            if len(fields) < 3 or not fields[-1].strip():
                raise ValueError(f"'{text}' is not of the form role:tag:word")
            words.append(as_word(fields[-1]))
            tags.append(_tag(fields[-2], words[-1], brackets[path[-1]].label))
    if path:
        raise ValueError("this tree lacks a ')'")
    if match["mark"]:
        words.append(escape_word(match["mark"]))
        tags.append("PU")
        brackets[0] = brackets[0]._replace(end=len(words))
    return SpanTree(tuple(words), tuple(tags), tuple(brackets))


def _by_prefix(table: dict[str, str], name: str, default: str) -> str:
    return next((value for prefix, value in table.items() if name.startswith(prefix)), default)


def _label(category: str) -> str:
    inner, _, particle = re.sub("[•·・]", "‧", category).partition("‧")
    if particle == "的":
        return "CP" if inner in ("S", "VP", "V") else "DNP"
    return "DVP" if particle == "地" else _by_prefix(_LABELS, inner, "FRAG")


def _tag(tag: str, word: str, parent: str) -> str:
    if word == "、":
        return "PU"
    if tag in ("DE", "Str"):
        return _PARTICLE_UNDER.get(parent) or {"得": "DER", "地": "DEV"}.get(word, "DEG")
    return _by_prefix(_TAGS, tag, "X")
