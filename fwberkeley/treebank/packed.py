"""Keep normalised trees as arrays of numbers, for the many jobs that train on one treebank.

They load ten times as fast as brackets do, and equal words and brackets are one object in memory. The format is only
for files that the same code writes and reads.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice
from typing import Any, NamedTuple, Self

import numpy as np
from safetensors.numpy import load, save

from fwberkeley.treebank.tree import Bracket, SpanTree

_FIELDS = "words", "tags", "brackets"


class Numbered(NamedTuple):
    """A long list of values, as the distinct ones and each item's index among those."""

    names: list[Any]
    numbers: np.ndarray

    @classmethod
    def of(cls, sequences: Iterable[Sequence[Any]]) -> Self:
        """Number the items of all the sequences by first occurrence."""
        numbers: dict[Any, int] = defaultdict(count().__next__)
        numbered = np.fromiter(map(numbers.__getitem__, chain.from_iterable(sequences)), np.int32)
        return cls(list(numbers), numbered)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names, new = cls.of(part.names for part in parts)
        by_part = np.split(new, np.cumsum([len(part.names) for part in parts]))
        return cls(names, np.concatenate([own.take(part.numbers) for part, own in zip(parts, by_part)]))


def pack(trees: Sequence[SpanTree]) -> bytes:
    """Return the trees as bytes. Each field has its distinct values, each value's number, and each tree's count."""
    arrays = {}
    for name in _FIELDS:
        rows = [getattr(tree, name) for tree in trees]
        values, numbers = Numbered.of(rows)
        arrays[f"{name}.values"] = np.frombuffer(json.dumps(values).encode(), np.uint8)
        arrays[f"{name}.numbers"] = numbers
        arrays[f"{name}.counts"] = np.fromiter(map(len, rows), np.int32)
    return save(arrays)


def unpack(content: bytes) -> list[SpanTree]:
    arrays = load(content)

    def rows(name: str) -> Iterator[tuple[Any, ...]]:
        values = json.loads(arrays[f"{name}.values"].tobytes())
        if name == "brackets":
            values = list(map(Bracket._make, values))
        flat: Iterable[Any] = map(values.__getitem__, arrays[f"{name}.numbers"].data)
        return (tuple(islice(flat, size)) for size in arrays[f"{name}.counts"].tolist())

    return list(map(SpanTree, *map(rows, _FIELDS)))
