"""The formats of the sentences to parse, the user's options for reading them, and what a reader knows of the model."""

from collections.abc import Container
from dataclasses import dataclass

from fwberkeley.support.choices import Choice


class Format(Choice):
    """How the sentences to parse are written."""

    WORDS = "words"
    TAGGED = "tagged"
    DELIMITED = "delimited"
    CONLL = "conll"
    TREES = "trees"
    RAW = "raw"


@dataclass(frozen=True)
class InputOptions:
    """How the user wants the input read. Without a `format`, it is told from the input."""

    format: Format | None = None
    ignore_tags: bool = False
    encoding: str | None = None
    skip_malformed: bool = False
    join_lines: bool = False


@dataclass(frozen=True)
class ModelProfile:
    """The tags and words that a model knows, and the kinds of input that it can take."""

    tags: frozenset[str]
    words: Container[str]
    takes_raw_text: bool = True
    takes_marks: bool = False
    keeps_function_labels: bool = False
