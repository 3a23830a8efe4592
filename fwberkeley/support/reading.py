"""Turn a file, or standard input, into numbered lines of text."""

import io
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import chardet

from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.progress import log

PathLike = str | os.PathLike[str]
Line = tuple[int, str]

STANDARD_INPUT = "-"
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5"]
_SAMPLE_BYTES = 1 << 20
# Bytes that the codec refused, and control characters that no text holds.
_NOT_TEXT = re.compile("[\udc80-\udcff\x00-\x08\x0e-\x19\x1b]")
# Byte-order marks also turn up in the middle of joined files; Ctrl-Z ends old DOS files.
_INVISIBLE = re.compile("[\ufeff\u200b\x1a\n]")


def source_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def read_lines(path: PathLike, encoding: str | None = None) -> Iterator[Line]:
    if path == STANDARD_INPUT:
        # A reader of its own: Python aborts at exit if a thread still waits on `sys.stdin`.
        stream: BinaryIO = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
        yield from decode_lines(stream, source_name(path), encoding or "utf-8")
        return
    with Path(path).open("rb", buffering=_SAMPLE_BYTES) as file:
        yield from decode_lines(file, str(path), encoding or _detect(file.peek(), str(path)))  # type: ignore[attr-defined]


def _detect(sample: bytes, name: str) -> str:
    found = chardet.detect(
        sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False
    )
    # Windows, where Big5 files come from, reads some punctuation differently from the Hong Kong variant.
    encoding = (found["encoding"] or "utf-8").replace("big5hkscs", "cp950")
    if not encoding.startswith("utf-8"):
        log.warning("%s is not UTF-8; reading it as %s (--encoding overrides this).", name, encoding)
    return encoding


def decode_lines(stream: BinaryIO, name: str, encoding: str) -> Iterator[Line]:
    try:
        # Escaping bad bytes delays the error until we know the line that they are on.
        text = io.TextIOWrapper(stream, encoding, "surrogateescape")
    except LookupError:
        raise FwberkeleyError(f"Unknown encoding '{encoding}'. Try utf-8, utf-16, gb18030 or big5.") from None
    problem = f"this is not {encoding} text. If it is text, name its encoding with --encoding."
    number = 0
    try:
        for number, line in enumerate(text, 1):
            if found := _NOT_TEXT.search(line):
                if found[0] < " ":
                    problem = f"it holds the control character U+{ord(found[0]):04X}, so {problem}"
                raise InputError(name, number, problem)
            yield number, _INVISIBLE.sub("", line)
    except UnicodeError:
        raise InputError(name, number + 1, problem) from None
