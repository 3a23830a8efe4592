"""Check the input of the jar's tools for what they would misread, or leave out without a word.

Our own tree reader is more tolerant than the jar's, so it cannot tell what the jar will see.
"""

import re
from collections.abc import Iterable, Iterator

from fwberkeley.stock.command import StockCommand
from fwberkeley.support.errors import InputError
from fwberkeley.support.reading import Line, PathLike, check_decoded, read_typed_lines, source_name
from fwberkeley.treebank.normalise import base_label
from fwberkeley.treebank.tree import NO_PARSE, ROOT

# The jar reads a bracket as a word in `(PU ))` and in `(PU ()`.
_TOKEN = re.compile(r"(?P<leaf_end>\(\))|\((?P<label>[^\s()]*)(?:\s+\)[^\s()]*)?|(?P<end>\))|[^\s()]+", re.ASCII)
_UNDECODED = re.compile("[\ud800-\udfff]")
_LABELER_MAX_LENGTH = 1000
_USE_PREPARE = "`fwberkeley prepare` writes trees that the jar reads whole."


def stock_lines(path: PathLike, encoding: str | None) -> Iterator[Line]:
    """Yield each line as it was typed, and fail at one that is not text in the file's encoding."""
    for number, text in read_typed_lines(path, encoding):
        if _UNDECODED.search(text):
            check_decoded(number, text, source_name(path))
        yield number, text


def checked_treebank(lines: Iterable[Line], source: str) -> Iterator[Line]:
    """Pass on the lines of a `-treebank SINGLEFILE`, and fail if the jar would not use all of its trees."""
    scanner, first_label = _Scanner(), None
    for number, text in lines:
        for label in scanner.top_labels(text, number):
            if label is None:
                problem = "the jar silently stops here, since this stands outside a tree, or is a failed parse."
                raise InputError(source, number, f"{problem} {_USE_PREPARE}")
            first_label = first_label or label
            if label != first_label:
                problem = f"this tree has {label} on top, and the jar learns only from those with {first_label}."
                raise InputError(source, number, f"{problem} {_USE_PREPARE}")
        yield number, text
    if scanner.depth:
        raise InputError(source, scanner.tree_line, "this tree lacks a ')'.")


def checked_tree_lines(lines: Iterable[Line], source: str, command: StockCommand) -> Iterator[Line]:
    """Pass on the input of a tool that takes a tree on each line, and fail at a line that it would leave out."""
    number, text = 0, ""
    limits_silently = command.tool == "TreeLabeler" and command.value("-maxLength") is None
    for number, text in lines:
        scanner = _Scanner()
        labels = list(scanner.top_labels(text, number))
        needs_no_tree = (text.strip() if command.tool == "TreeReranker" else text) in ("", NO_PARSE)
        if not needs_no_tree and (len(labels) != 1 or None in labels or scanner.depth):
            raise InputError(source, number, f"{command.tool} needs one whole tree on a line, with nothing beside it.")
        if limits_silently and scanner.words > _LABELER_MAX_LENGTH:
            raise InputError(
                source, number, f"TreeLabeler leaves out a tree of {scanner.words} words. Raise -maxLength."
            )
        yield number, text
    if command.tool == "TreeReranker" and text.strip():
        raise InputError(source, number, "TreeReranker needs an empty line after the last list, or it loses that list.")


class _Scanner:
    """Follows brackets from line to line, as the jar's reader does."""

    def __init__(self) -> None:
        self.depth = self.words = self.tree_line = 0

    def top_labels(self, text: str, number: int) -> Iterator[str | None]:
        """Yield the top label of each tree that opens in the text, and None for whatever stands outside a tree."""
        for token in _TOKEN.finditer(text):
            if token["label"] is not None:
                if self.depth == 0:
                    self.tree_line = number
                    yield base_label(token["label"] or ROOT)
                self.depth += 1
            elif self.depth == 0:
                yield None
            else:
                self.depth -= 1 if token["end"] or token["leaf_end"] else 0
                self.words += 0 if token["end"] else 1
