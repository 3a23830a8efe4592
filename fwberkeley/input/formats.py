"""The formats of the sentences to parse, the user's options for reading them, and what a reader knows of the model."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from fwberkeley.support.choices import Choice
from fwberkeley.support.errors import FwberkeleyError


class Format(Choice):
    """How the sentences to parse are written."""

    WORDS = "words"
    TAGGED = "tagged"
    DELIMITED = "delimited"
    CONLL = "conll"
    TREES = "trees"
    RAW = "raw"
    CHARACTERS = "characters"


UNSEGMENTED = (Format.RAW, Format.CHARACTERS)


@dataclass(frozen=True)
class InputOptions:
    """How the user wants the input read. A `format` or `join_lines` that is None is told from the input."""

    format: Format | None = None
    ignore_tags: bool = False
    encoding: str | None = None
    skip_malformed: bool = False
    join_lines: bool | None = None
    one_tree_per_line: bool = False
    column: Any = None
    id_column: Any = None
    marks: Any = None  # from Python: those of each item, as offsets

    def __post_init__(self) -> None:
        if self.join_lines and self.format not in (None, *UNSEGMENTED):
            raise FwberkeleyError(f"--join-lines is for unsegmented text, and not for --format {self.format}.")
        if self.join_lines and self.one_tree_per_line:
            raise FwberkeleyError("Give either --join-lines or --one-tree-per-line.")
        if self.id_column is not None and self.column is None:
            raise FwberkeleyError("--id-column needs --column, which names the text.")


@dataclass(frozen=True)
class ModelProfile:
    """The tags, words and phrase labels that a model knows, and the kinds of input that it can take."""

    tags: frozenset[str]
    words: Container[str]
    takes_raw_text: bool = True
    takes_marks: bool = False
    keeps_function_labels: bool = False
    shows_trees: bool = False  # so X over X stays, and a failed parse is a blank
    labels: frozenset[str] = frozenset()
    splices: bool = False  # so marks are boundaries to try, and not constraints
