"""A review folder: its format version, its lock, and the files of accepted trees."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path

from fwberkeley.review.store import Store
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import file_hash
from fwberkeley.support.locks import LockHeld, locked
from fwberkeley.support.progress import log
from fwberkeley.writing.files import copy_file, write_bytes, write_json

FORMAT_VERSION = 1
DESCRIPTION, TREES, RECORDS, LEARNT_MODEL = "review.json", "trees.mrg", "trees.jsonl", "model"
_DATABASE, _LOCK = "review.sqlite3", ".lock"


def is_review(folder: Path) -> bool:
    """Tell whether the folder holds a review. Refuse one that holds anything else, or a later format."""
    if not (folder / DESCRIPTION).is_file():
        if any(not each.name.startswith((".", DESCRIPTION, _DATABASE)) for each in folder.glob("*")):
            raise FwberkeleyError(f"{folder} holds other files, and no {DESCRIPTION}. Choose a new folder.")
        return False
    try:
        version = json.loads((folder / DESCRIPTION).read_bytes())["format_version"]
    except (ValueError, KeyError, TypeError):
        raise FwberkeleyError(f"{folder / DESCRIPTION} is damaged, or is not a review's.") from None
    if version != FORMAT_VERSION:
        raise FwberkeleyError(
            f"{folder} has the format {version}, and this fwberkeley reads {FORMAT_VERSION}. Upgrade it."
        )
    if not (folder / _DATABASE).is_file():
        raise FwberkeleyError(f"{folder} has lost its {_DATABASE}. Give its {TREES} as the input of a new review.")
    return True


def earlier_options(folder: Path) -> tuple[list[Path], bool]:
    """Return the `--dictionary` and `--as-typed` that the review was last opened with."""
    about = json.loads((folder / DESCRIPTION).read_bytes())
    return list(map(Path, about.get("dictionary", ()))), about.get("as_typed", False)


@contextmanager
def opened(folder: Path, dictionary: Sequence[Path], *, as_typed: bool) -> Iterator[Store]:
    """Make the folder if need be, note these options in it, and yield its store, which no other command can open."""
    folder.mkdir(exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / _LOCK, wait=False))
            store = stack.enter_context(closing(Store(folder / _DATABASE)))
            about = {"dictionary": [os.fspath(each.resolve()) for each in dictionary], "as_typed": as_typed}
            write_json(folder / DESCRIPTION, {"format_version": FORMAT_VERSION, **about})
            export(store, folder)  # a kill may have come between a step and its export
            yield store
        except LockHeld:
            raise FwberkeleyError(f"Another `fwberkeley review` has {folder} open. Use its page, or stop it.") from None
        except sqlite3.DatabaseError as error:
            raise FwberkeleyError(
                f"Cannot use {folder / _DATABASE}: {error}. It may be damaged, or its disk full."
            ) from None


def export(store: Store, folder: Path) -> None:
    """Write the accepted trees and their JSON. A file that was changed by hand is first kept under another name."""
    rows = store.accepted()
    for column, name in enumerate((TREES, RECORDS)):
        path, content = folder / name, "".join([f"{row[column]}\n" for row in rows]).encode()
        digest, found = hashlib.sha256(content).hexdigest(), file_hash(path) if path.is_file() else None
        if found not in (None, digest, store.exported_digest(name)):
            copy = next(each for n in count(1) if not (each := folder / f"changed-{n}-{name}").exists())
            copy_file(path, copy)
            log.warning("%s was changed outside the page. That version is now %s.", path, copy)
        if found != digest:
            write_bytes(path, content)
        store.note_export(name, digest)
