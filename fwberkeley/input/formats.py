"""The formats of the sentences to parse, and what a reader knows of the model."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from fwberkeley.support.choices import Choice

Segment = Callable[[str], Iterable[list[str]]]
"""Cuts running text into sentences, and those into words."""


class Format(Choice):
    """How the sentences to parse are written."""

    WORDS = "words"
    TAGGED = "tagged"
    DELIMITED = "delimited"
    CONLL = "conll"
    TREES = "trees"
    RAW = "raw"


class Look(NamedTuple):
    """The format that one line seems to have. If that is not sure, the line could also be ordinary words."""

    format: Format
    is_sure: bool = True


@dataclass(frozen=True)
class InputOptions:
    format: Format | None = None
    ignore_tags: bool = False
    encoding: str | None = None
    skip_malformed: bool = False
    join_lines: bool = False


@dataclass(frozen=True)
class Expectations:
    """What the model knows, and how it is to parse. A plain grammar cannot `segment`."""

    tags: frozenset[str]
    words: Container[str]
    segment: Segment | None
    takes_marks: bool = False
    keeps_function_labels: bool = False
