"""Hash files, settings and source code, to tell whether work that was kept can be used again."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_DIGEST_SIZE = 32
_PACKAGE = Path(__file__).parents[1]
# These only show results. Mending a help text or a table should not cost hours of finished training.
_PRESENTATION = ("cli/", "demo/", "drawing/", "experiments/report/", "review/", "stock/")


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sealed(content: bytes) -> bytes:
    """Return the content with its SHA-256 at the end, for a cache that must notice any damage."""
    return content + hashlib.sha256(content).digest()


def unsealed(kept: bytes) -> bytes | None:
    """Return what was given to `sealed`, or None if it has changed since."""
    content, digest = kept[:-_DIGEST_SIZE], kept[-_DIGEST_SIZE:]
    return content if hashlib.sha256(content).digest() == digest else None


def lines_hash(lines: Iterable[object]) -> str:
    """Return the SHA-256 that a UTF-8 file of these lines would have."""
    return hashlib.sha256("".join(f"{line}\n" for line in lines).encode()).hexdigest()


def content_hash(path: Path) -> str:
    """Return a hash of a file, or of the names and contents of the files directly in a folder."""
    if path.is_file():
        return file_hash(path)
    return fingerprint({file.name: file_hash(file) for file in path.iterdir() if file.is_file()})


def fingerprint(*parts: object) -> str:
    """Return a short hash of these settings and data, to name the work that they define."""
    return hashlib.sha256(json.dumps(parts, default=str, sort_keys=True).encode()).hexdigest()[:16]


@cache
def code_hash() -> str:
    """Return a hash of the package's source and built-in rules, leaving out what only presents results."""
    files = [*_PACKAGE.rglob("*.py"), *_PACKAGE.rglob("*.txt")]
    by_name = {file.relative_to(_PACKAGE).as_posix(): file for file in files}
    return fingerprint({name: file_hash(file) for name, file in by_name.items() if not name.startswith(_PRESENTATION)})
