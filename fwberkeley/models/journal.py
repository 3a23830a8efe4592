"""Keep each line's output as it is finished, so that a long run can go on where it stopped.

A record counts for as long as the input comes as it did before. So it also serves a pipe, and a file that has since
been mended or extended.
"""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from fwberkeley.input.raw_text import Entry, RawText
from fwberkeley.methods.result import Fallback
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import fingerprint
from fwberkeley.support.progress import log

# In records. A mistake this early should leave no folder behind.
_FEWEST_WORTH_KEEPING = 20


class Outcome(NamedTuple):
    """A sentence's formatted output, with what the notes on standard error need to know of it."""

    output: Any
    file: str | None
    line: int
    length: int
    fallback: Fallback | None


Outcomes = list[list[Outcome]]
"""For each entry of a chunk, the outcome of each of its sentences."""


def with_records(process: Callable[[list[Entry]], Outcomes], chunk: list[Entry]) -> tuple[Outcomes, bytes]:
    """Process a chunk, and return its records for the journal too. A worker makes them, to spare the parent."""
    outcomes = process(chunk)
    return outcomes, b"".join(_record(entry, json.dumps(own).encode()) for entry, own in zip(chunk, outcomes))


def journalled(
    process_all: Callable[[Iterable[Entry]], Iterator[tuple[Outcomes, bytes]]], entries: Iterator[Entry], path: Path
) -> Iterator[Outcomes]:
    """Yield the outcomes that the journal at `path` has already, and then process and record the rest."""
    path.touch()
    kept = 0
    try:
        with path.open("rb+") as journal:
            for entry in entries:
                outcomes = _next_record(journal, entry)
                if outcomes is None:
                    entries = chain([entry], entries)
                    journal.truncate()
                    break
                kept += len(outcomes)
                yield [outcomes]
            if kept:
                log.info("Resuming after %d sentences, which an earlier run finished.", kept)
            for chunk_outcomes, records in process_all(entries):
                journal.write(records)
                journal.flush()
                yield chunk_outcomes
    except FwberkeleyError:
        with path.open("rb") as journal:
            is_short = len(list(islice(journal, _FEWEST_WORTH_KEEPING))) < _FEWEST_WORTH_KEEPING
        if is_short:
            path.unlink()
        raise


def _next_record(journal: BinaryIO, entry: Entry) -> list[Outcome] | None:
    """Read the entry's outcomes. If the next record is another's or is damaged, stay before it and return None."""
    position = journal.tell()
    record = journal.readline()
    stored = record.partition(b" ")[2].removesuffix(b"\n")
    if record != _record(entry, stored):
        journal.seek(position)
        return None
    outcomes = json.loads(stored)
    return [Outcome(*fields)._replace(fallback=fields[-1] and Fallback(fields[-1])) for fields in outcomes]


def _record(entry: Entry, outcomes: bytes) -> bytes:
    """Return a line with the outcomes, after a hash of them and of all that they depend on but a lone input's name."""
    sentence = entry.place if isinstance(entry, RawText) else entry
    origin = sentence.origin
    position = entry.position if isinstance(entry, RawText) else origin and origin.position
    identity = fingerprint(
        (sentence.file, sentence.line, sentence.id, sentence.tags, sentence.is_malformed),
        (sentence.marks, sentence.constraints),
        (entry.text, entry.is_one_sentence) if isinstance(entry, RawText) else origin and origin.words,
        sentence.tree,
        position and [(line.number, line.column, line.typed) for line in position.passage.lines],
        zlib.crc32(outcomes),
    )
    return b"%s %s\n" % (identity.encode(), outcomes)
