"""Turn a file, or standard input, into numbered lines of text."""

import io
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.progress import log

PathLike = str | os.PathLike[str]
Line = tuple[int, str]

STANDARD_INPUT = "-"
BYTE_ORDER_MARK = "\ufeff"
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5"]
_SAMPLE_BYTES = 1 << 20
# For text with no ASCII. Chardet's confidence falls with the share of brackets and tags, whether it is right or wrong.
_LEAST_CONFIDENCE = 0.05
# Bytes that the codec refused, halves of emoji, and control characters that no text holds.
_NOT_TEXT = re.compile("[\ud800-\udfff\x00-\x08\x0e-\x19\x1b]")
# Byte-order marks also turn up in the middle of joined files; Ctrl-Z ends old DOS files.
_INVISIBLE = re.compile("[\ufeff\u200b\x1a]")


class UnclearEncoding(FwberkeleyError):
    """The error for a file whose encoding cannot be detected, so that the user must name it."""


def source_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def read_lines(path: PathLike, encoding: str | None = None) -> Iterator[Line]:
    """Yield each line's number and text, without invisible characters. Raise `InputError` at a stray byte."""
    for number, text in read_unchecked_lines(path, encoding):
        check_decoded(number, text, source_name(path))
        yield number, text


def read_unchecked_lines(path: PathLike, encoding: str | None = None) -> Iterator[Line]:
    """Yield each line's number and text, keeping stray bytes so that the caller can report or skip their lines."""
    return ((number, visible(typed)) for number, typed in read_typed_lines(path, encoding))


def read_typed_lines(path: PathLike, encoding: str | None = None) -> Iterator[Line]:
    """Yield each line's number and text as typed, without only its line end and the file's byte-order mark."""
    _, lines = _open(path, encoding)
    yield from lines


def open_lines(path: PathLike, encoding: str | None = None) -> tuple[int, Iterator[Line]]:
    """Wait for some input. Return about how many of its lines can be had without waiting again, and all its lines."""
    waiting, lines = _open(path, encoding)
    return len(waiting.splitlines()), lines


def _open(path: PathLike, encoding: str | None) -> tuple[bytes, Iterator[Line]]:
    """Wait for some input. Return the bytes that have come so far, and all its lines."""
    is_standard = path == STANDARD_INPUT
    # A reader of its own: Python aborts at exit if a thread still waits on `sys.stdin`.
    file = io.FileIO(sys.stdin.fileno() if is_standard else os.fspath(path), closefd=not is_standard)
    stream = io.BufferedReader(file, _SAMPLE_BYTES)
    waiting, name = stream.peek(), source_name(path)
    encoding = encoding or ("utf-8" if is_standard else _detect(waiting, name))
    return waiting, _decode(stream, name, encoding)


def _decode(stream: BinaryIO, name: str, encoding: str) -> Iterator[Line]:
    try:
        lines = io.TextIOWrapper(stream, encoding, "surrogateescape")
    except LookupError:
        raise FwberkeleyError(f"Unknown encoding '{encoding}'. Try utf-8, utf-16, gb18030 or big5.") from None
    number = 0
    try:
        with lines:
            for number, line in enumerate(lines, 1):
                typed = line.removesuffix("\n")
                yield number, typed.removeprefix(BYTE_ORDER_MARK) if number == 1 else typed
    except UnicodeError:
        raise InputError(name, number + 1, f"this is not {encoding} text. Name its encoding with --encoding.") from None


def encoding_of(path: PathLike) -> str:
    """Detect the encoding of a file that will be read more than once."""
    with Path(path).open("rb") as file:
        return _detect(file.read(_SAMPLE_BYTES), str(path))


def visible(text: str) -> str:
    """Return the text without byte-order marks, zero-width spaces and Ctrl-Z."""
    return _INVISIBLE.sub("", text)


def decoding_fault(text: str) -> str | None:
    """Return a message that names the first stray byte in a text, or None if it has none."""
    found = _NOT_TEXT.search(text)
    if not found:
        return None
    if "\ud800" <= found[0] < "\udc80" or found[0] > "\udcff":
        return f"U+{ord(found[0]):X} is half of a character, such as an emoji that was cut off"
    return f"the byte 0x{ord(found[0]) & 0xFF:02X} is no text here (if the whole file is misread, give --encoding)"


def check_decoded(number: int, text: str, source: str) -> None:
    if fault := decoding_fault(text):
        raise InputError(source, number, fault)


def _detect(sample: bytes, name: str) -> str:
    """Return the encoding of a file that starts with `sample`. Warn unless it is UTF-8, and raise if it is unclear."""
    import chardet

    sample = _undamaged(sample)
    found = chardet.detect(
        sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False
    )
    encoding = found["encoding"] or "utf-8"
    if encoding.startswith("utf-8"):
        return encoding
    share_not_ascii = 1 - len(sample.decode("ascii", "ignore")) / len(sample)
    if found["confidence"] < _LEAST_CONFIDENCE * share_not_ascii:
        raise UnclearEncoding(
            f"{name} is not UTF-8, and its encoding is unclear. Name it with --encoding: gb18030, cp950 for Big5 "
            "from Windows, or big5hkscs for Big5 from Hong Kong."
        )
    log.warning("%s is not UTF-8; reading it as %s (--encoding overrides this).", name, encoding)
    return encoding


def _undamaged(sample: bytes) -> bytes:
    """Drop the lines of a sample that hold a stray byte, since one makes chardet rule out the right encoding."""
    if b"\0" in sample:  # UTF-16, whose lines cannot be told apart yet
        return sample
    codecs = "utf-8", "gb18030"  # the second takes any Big5 too
    lines = sample.splitlines(keepends=True)
    return b"".join(line for line in lines if any("\ufffd" not in line.decode(each, "replace") for each in codecs))
