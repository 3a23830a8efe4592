"""A sentence under review: its words with their places in the input, its tree, its fixes and its state."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple, Self

from fwberkeley.support.choices import Choice
from fwberkeley.treebank.normalise import base_label
from fwberkeley.treebank.tree import Bracket, SpanTree, as_word

ANY_LABEL = ""  # in a forbidden bracket
# A sentence's key is its number in the input times this. One that is split off adds the characters before it.
KEY_GAP = 1 << 24
AFTER_ALL_KEYS = 1 << 62


class State(Choice):
    NEW = "new"
    EDITED = "edited"
    ACCEPTED = "accepted"
    SKIPPED = "skipped"


class Word(NamedTuple):
    """Some text, with the line and the offset of each character, so that any part of it can be found in the input."""

    text: str
    places: tuple[tuple[int, int], ...]

    def part(self, start: int, end: int | None = None) -> "Word":
        """Return these characters, without any white space at their ends."""
        text = self.text[start:end]
        start += len(text) - len(text.lstrip())
        return Word(text.strip(), self.places[start : start + len(text.strip())])

    @classmethod
    def joined(cls, words: tuple["Word", ...]) -> "Word":
        return Word("".join(word.text for word in words), tuple(place for word in words for place in word.places))


@dataclass(frozen=True)
class Annotation:
    """All that a review folder holds of one sentence.

    Attributes:
        key: Its name, which also gives the input's order.
        raw: Its text, if that came unsegmented. It has no `words` until it is parsed.
        has_given_tree: Whether its tree came with the input, so that only a person's step may change it.
        is_by_hand: Whether the parser leaves it alone after a step.
        confidence: The chance that its untouched tree is right. Steps do not change it, so the list keeps its order.
        parser: The fingerprint of the parser that last saw it untouched.
        version: Rises whenever it is stored, so that a page can tell whether it shows the latest.
    """

    key: int
    file: str
    id: str | None
    raw: Word | None = None
    words: tuple[Word, ...] = ()
    tags: tuple[str, ...] = ()
    brackets: tuple[Bracket, ...] = ()
    probabilities: Mapping[Bracket, float] = field(default_factory=dict)
    locked: frozenset[Bracket] = frozenset()
    forbidden: frozenset[Bracket] = frozenset()
    locked_tags: frozenset[int] = frozenset()
    has_given_tree: bool = False
    is_by_hand: bool = False
    state: State = State.NEW
    comment: str = ""
    confidence: float | None = None
    parser: str = ""
    version: int = 0

    @property
    def tree(self) -> SpanTree:
        return SpanTree(tuple(as_word(word.text) for word in self.words), self.tags, self.brackets)

    @property
    def text(self) -> str:
        return self.raw.text if self.raw else self.text_of(0, len(self.words))

    @property
    def line(self) -> int:
        return (self.raw or self.words[0]).places[0][0]

    def text_of(self, start: int, end: int) -> str:
        """Return these words as running text, with a space only between Latin words or numbers."""
        text = ""
        for word in self.words[start:end]:
            touching = text[-1:] + word.text[0]
            text += f" {word.text}" if text and touching.isascii() and touching.isalnum() else word.text
        return text

    def character_edges(self) -> list[int]:
        """Return how many characters come before each word, and last their total. No split or join changes a count."""
        return list(accumulate((len("".join(word.text.split())) for word in self.words), initial=0))

    def tag_brackets(self) -> list[Bracket]:
        return [Bracket(place, place + 1, tag) for place, tag in enumerate(self.tags)]

    def record(self) -> dict[str, Any]:
        """Return the object for `trees.jsonl`, in the form that `parse` writes."""
        words = []
        for (text, places), tag in zip(self.words, self.tags):
            (line, start), (last_line, last) = places[0], places[-1]
            word = {"text": text, "tag": tag, "start": start, "end": last + 1}
            words.append(word | ({"line": line} if line != self.line else {}))
            if last_line != line:
                words[-1]["end_line"] = last_line
        place = {"id": self.id, "file": self.file, "line": self.line}
        return place | {"tree": str(self.tree), "words": words, "comment": self.comment}

    def to_json(self) -> str:
        sets = {name: sorted(getattr(self, name)) for name in ("locked", "forbidden", "locked_tags")}
        values = vars(self) | sets | {"probabilities": list(self.probabilities.items())}
        return json.dumps(values, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        values = json.loads(text)
        values |= {
            "raw": values["raw"] and _word(*values["raw"]),
            "words": tuple(_word(*word) for word in values["words"]),
            "tags": tuple(values["tags"]),
            "brackets": tuple(map(Bracket._make, values["brackets"])),
            "probabilities": {Bracket(*bracket): chance for bracket, chance in values["probabilities"]},
            "locked": frozenset(map(Bracket._make, values["locked"])),
            "forbidden": frozenset(map(Bracket._make, values["forbidden"])),
            "locked_tags": frozenset(values["locked_tags"]),
            "state": State(values["state"]),
        }
        return cls(**values)


def without_function_tags(bracket: Bracket) -> Bracket:
    return bracket._replace(label=base_label(bracket.label))


def _word(text: str, places: list[list[int]]) -> Word:
    return Word(text, tuple((line, offset) for line, offset in places))
