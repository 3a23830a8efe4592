"""Read the input of a review into sentences that are still to be parsed."""

import hashlib
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fwberkeley.constraints.constraint import Span
from fwberkeley.input.formats import InputOptions, ModelProfile
from fwberkeley.input.inputs import files_at, read_input
from fwberkeley.input.origin import Origin
from fwberkeley.input.raw_text import Entry, RawText, without_long_texts
from fwberkeley.review.annotation import Annotation, Word
from fwberkeley.support.hashing import fingerprint
from fwberkeley.support.progress import log
from fwberkeley.support.reading import STANDARD_INPUT, PathLike, source_name
from fwberkeley.treebank.normalise import EMPTY_TAG
from fwberkeley.treebank.tree import NO_TAG


class Source(NamedTuple):
    """One file of input. `path` and `digest` are hashes of its place and its content. A pipe is always new."""

    name: str
    path: str | None
    digest: str
    sentences: Iterator[Annotation]


def open_sources(
    paths: Sequence[PathLike],
    options: InputOptions,
    profile: ModelProfile,
    split: Callable[[str], Iterable[Span]],
    *,
    keeps_trees: bool,
) -> list[Source]:
    """Check each file to its end, and return it as a source whose sentences are made when they are asked for."""
    sources, copies = [], Counter[str]()
    for file in dict.fromkeys(file for path in paths for file in files_at(path)):
        name, entries = _printable(source_name(file)), read_input(file, options, profile)
        if file == STANDARD_INPUT or not Path(file).is_file():
            path, digest, entries = None, uuid.uuid4().hex, iter(list(entries))
        else:
            content = Path(file).read_bytes()
            if f"({EMPTY_TAG} ".encode() in content:
                log.warning("%s has empty elements, which are left out of its trees.", name)
            copies[own_hash := hashlib.sha256(content).hexdigest()] += 1  # two files may well say the same
            path = fingerprint(str(Path(file).resolve()), options.column)
            digest = fingerprint(own_hash, copies[own_hash], options.column)
        sources.append(Source(name, path, digest, _sentences(without_long_texts(entries, split, 0), name, keeps_trees)))
    return sources


def _sentences(entries: Iterable[Entry], file: str, keeps_trees: bool) -> Iterator[Annotation]:
    """Yield each entry that has any text. Its key is not set yet."""
    for entry in entries:
        if isinstance(entry, RawText):
            if text := entry.text.strip():
                (raw,) = _placed(Origin([text], entry.place.line, entry.position))
                yield Annotation(0, file, entry.place.id, raw)
        elif entry.words:
            assert entry.origin
            untagged = (NO_TAG,) * len(entry.words)
            sentence = Annotation(0, file, entry.id, words=_placed(entry.origin), tags=entry.tags or untagged)
            if tree := entry.tree:
                yield replace(
                    sentence, tags=tree.tags, brackets=tree.brackets, has_given_tree=True, is_by_hand=keeps_trees
                )
            else:
                yield replace(sentence, locked_tags=frozenset(range(len(entry.tags or ()))))


def _placed(origin: Origin) -> tuple[Word, ...]:
    """Return the words with the place of each of their characters. A space has the place of the character after it."""
    (passage, spans), words = origin.located, []
    for text, (position, end) in zip(origin.words, spans):
        typed, line, start, _ = passage.excerpt(position, end)
        if typed == text:
            places = [(line, offset) for offset in range(start, start + len(text))]
        else:
            places = []
            for character in text:
                if not character.isspace():
                    position = passage.searched.index(character, position)
                _, line, start, _ = passage.excerpt(position, position + 1)
                places.append((line, start))
                position += not character.isspace()
        words.append(Word(text, tuple(places)))
    return tuple(words)


def _printable(name: str) -> str:
    """Return a file's name with escapes for any bytes that are not UTF-8, which neither SQLite nor JSON can hold."""
    return name.encode(errors="backslashreplace").decode()
