"""Hashes that tell whether kept work still stands."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# These only show results. Mending a help text or a table should not cost hours of finished training.
_PRESENTATION = ("cli/", "demo/", "drawing/", "experiments/report/")


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def lines_hash(lines: Iterable[object]) -> str:
    """That of the file which these lines would make."""
    digest = hashlib.sha256()
    for line in lines:
        digest.update(f"{line}\n".encode())
    return digest.hexdigest()


def content_hash(path: Path) -> str:
    """Of a file, or of the files that stand directly in a folder."""
    if path.is_file():
        return file_hash(path)
    return fingerprint({file.name: file_hash(file) for file in path.iterdir() if file.is_file()})


def fingerprint(*parts: object) -> str:
    """A short name for the work that these data and settings define."""
    return hashlib.sha256(json.dumps(parts, default=str, sort_keys=True).encode()).hexdigest()[:16]


@cache
def code_hash() -> str:
    """Of the source and the built-in rules that any result depends on."""
    files = [*_PACKAGE.rglob("*.py"), *_PACKAGE.rglob("*.txt")]
    by_name = {file.relative_to(_PACKAGE).as_posix(): file for file in files}
    return fingerprint({name: file_hash(file) for name, file in by_name.items() if not name.startswith(_PRESENTATION)})
