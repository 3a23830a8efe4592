"""Keep normalised trees as arrays of numbers, for the many jobs that train on one treebank.

They load ten times as fast as brackets do, and equal words and brackets are one object in memory. The format is only
for files that the same code writes and reads.
"""

import json
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from fwberkeley.treebank.tree import Bracket, SpanTree

_FIELDS = "words", "tags", "brackets"


def pack(trees: Sequence[SpanTree]) -> bytes:
    """Return the trees as bytes. Each field has its distinct values, each value's number, and each tree's count."""
    arrays = {}
    for name in _FIELDS:
        rows = [getattr(tree, name) for tree in trees]
        numbers: dict[Hashable, int] = {value: number for number, value in enumerate(dict.fromkeys(chain(*rows)))}
        arrays[f"{name}.values"] = np.frombuffer(json.dumps(list(numbers)).encode(), np.uint8)
        arrays[f"{name}.numbers"] = np.fromiter(map(numbers.__getitem__, chain(*rows)), np.int32)
        arrays[f"{name}.counts"] = np.fromiter(map(len, rows), np.int32)
    return save(arrays)


def unpack(content: bytes) -> list[SpanTree]:
    arrays = load(content)

    def rows(name: str) -> Iterator[tuple[Any, ...]]:
        values = json.loads(arrays[f"{name}.values"].tobytes())
        if name == "brackets":
            values = list(map(Bracket._make, values))
        flat: Iterable[Any] = map(values.__getitem__, arrays[f"{name}.numbers"].data)
        return (tuple(islice(flat, count)) for count in arrays[f"{name}.counts"].tolist())

    return list(map(SpanTree, *map(rows, _FIELDS)))
