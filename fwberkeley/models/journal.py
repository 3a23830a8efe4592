"""Keep each parse as it is finished, so that a long run can go on where it stopped.

An entry counts for as long as the sentences come as they did before. So it also serves a pipe, and a file that has
since been mended or extended.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from fwberkeley.input.sentence import Sentence
from fwberkeley.methods.result import Fallback, Parse, Parsed
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import fingerprint
from fwberkeley.support.progress import log
from fwberkeley.treebank.tree import Bracket, SpanTree

# A mistake this early should leave no folder behind.
_FEWEST_WORTH_KEEPING = 20


def journalled(
    parse_all: Callable[[Iterable[Sentence]], Iterator[Parsed]], sentences: Iterator[Sentence], path: Path
) -> Iterator[Parsed]:
    path.touch()
    try:
        with path.open("rb+") as journal:
            reused = 0
            for sentence in sentences:
                parse = _next_entry(journal, sentence)
                if parse is None:
                    sentences = chain([sentence], sentences)
                    journal.truncate()
                    break
                reused += 1
                yield Parsed(sentence, parse)
            if reused:
                log.info("Resuming after %d sentences, which an earlier run finished.", reused)
            for result in parse_all(sentences):
                journal.write(_entry(*result))
                journal.flush()
                yield result
    except FwberkeleyError:
        if path.read_bytes().count(b"\n") < _FEWEST_WORTH_KEEPING:
            path.unlink()
        raise


def _entry(sentence: Sentence, parse: Parse) -> bytes:
    trees = [(tree.tags, tree.brackets) for tree in parse.trees]
    entry = [_identity(sentence), trees, parse.fallback, parse.scores, parse.probabilities, parse.confidences]
    return f"{json.dumps(entry)}\n".encode()


def _next_entry(journal: BinaryIO, sentence: Sentence) -> Parse | None:
    """None, with the position unchanged, if the entry is for another sentence or was cut off."""
    position = journal.tell()
    line = journal.readline()
    try:
        identity, trees, fallback, scores, probabilities, confidences = json.loads(line)
    except ValueError:
        identity = None
    if identity != _identity(sentence) or not line.endswith(b"\n"):
        journal.seek(position)
        return None
    return Parse(
        tuple(SpanTree(sentence.words, tuple(tags), tuple(map(Bracket._make, brackets))) for tags, brackets in trees),
        Fallback(fallback) if fallback else None,
        tuple(map(tuple, scores)),
        tuple(probabilities),
        tuple(confidences),
    )


def _identity(sentence: Sentence) -> str:
    return fingerprint(sentence.words, sentence.tags, sentence.marks, sentence.tree, sentence.is_malformed)
