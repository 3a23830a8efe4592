"""The notations that a corpus can be in, and which one a file has."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fwberkeley.corpora.ctb import ctb_number
from fwberkeley.corpora.sinica import scan_sinica
from fwberkeley.corpora.ud import scan_conllu
from fwberkeley.support.errors import InputError
from fwberkeley.support.reading import Line, UnclearEncoding, decoding_fault, read_unchecked_lines
from fwberkeley.treebank.brackets import scan_trees
from fwberkeley.treebank.tree import LocatedTree

_TREE_SUFFIXES = (".mrg", ".fid", ".ptb", ".psd", ".tree", ".trees", ".conllu")


@dataclass(frozen=True)
class Notation:
    """`sign` matches the start of a line that only this notation has. `origin` completes "The brackets are"."""

    sign: re.Pattern[str]
    scan: Callable[[Iterable[Line], str], Iterator[LocatedTree | InputError]]
    origin: str


SINICA = Notation(
    re.compile(r"\s*#\d\S*\s+[^\s(]+\("),
    scan_sinica,
    "as drawn by the Sinica Treebank's annotators, with labels mapped to CTB's",
)
CONLLU = Notation(re.compile(r"\s*1(?:\t[^\t]*){7}|1(?: +\S+){9}\s*$"), scan_conllu, "rule-derived from dependencies")
BRACKETS = Notation(re.compile(r".*\([A-Z]+\s*\("), partial(scan_trees, eager=False), "as in the source")
NOTATIONS = (SINICA, CONLLU, BRACKETS)


@dataclass(frozen=True)
class Scanned:
    notation: Notation
    found: list[LocatedTree | InputError]


def scan_file(file: Path, name: str, encoding: str | None) -> Scanned | None:
    """None if it is no treebank at all, as opposed to a damaged one. Errors call the file `name`."""
    is_named_as_treebank = file.suffix.lower() in _TREE_SUFFIXES or ctb_number(file) is not None
    try:
        lines = list(read_unchecked_lines(file, encoding))
    except UnclearEncoding:
        # Every sign is in ASCII, which any one-byte codec shows.
        if is_named_as_treebank or _signed_notation(read_unchecked_lines(file, "latin-1")):
            raise
        return None
    signed = _signed_notation(lines)
    notation = signed or (CONLLU if file.suffix == ".conllu" else BRACKETS)
    found = list(notation.scan(lines, name))
    is_binary = 2 * sum(decoding_fault(text) is not None for _, text in lines) > len(lines)
    has_trees = any(isinstance(each, LocatedTree) and each.tree.words for each in found)
    if found and (is_named_as_treebank or has_trees or (signed and not is_binary)):
        return Scanned(notation, found)
    return None


def _signed_notation(lines: Iterable[Line]) -> Notation | None:
    return next((each for _, text in lines for each in NOTATIONS if each.sign.match(text)), None)
