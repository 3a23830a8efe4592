"""Keep each grammar's `Tables` in the user's cache, so that only its first use needs Java."""

import hashlib
from contextlib import suppress
from pathlib import Path

from fwberkeley.grammar.parser import GrammarFile
from fwberkeley.grammar.tables import TABLES_FORMAT, Tables
from fwberkeley.support.downloads import cache_folder
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import sealed, unsealed
from fwberkeley.writing.files import write_bytes

# An experiment makes about 15 grammars for each seed.
_GRAMMARS_KEPT = 50


def tables_name(grammar_name: str) -> str:
    """Return the name of the file that holds this grammar's tables."""
    return f"{Path(grammar_name).stem}-{TABLES_FORMAT}.npz"


def tables_of(grammar: GrammarFile, *, with_likelihood: bool = False) -> Tables:
    """Return a grammar's tables: those that came with it, or the cached ones, or else as the jar reads them out."""

    def usable(content: bytes | None) -> Tables | None:
        tables = Tables.from_bytes(content) if content else None
        return tables if tables and (tables.likelihood or not with_likelihood) else None

    if own := usable(grammar.tables):
        return own
    path = cache_folder() / "grammars" / tables_name(hashlib.sha256(grammar.content).hexdigest())
    if cached := usable(_read(path)):
        return cached
    from fwberkeley.grammar.jar.tables import read_tables

    tables = read_tables(grammar)
    with suppress(OSError, FwberkeleyError):  # the cache may be read-only, or another process may be filling it
        _store(tables, path)
    return tables


def _read(path: Path) -> bytes | None:
    """Return the cached tables if they are whole. The kernels check no bounds, and a zip's own checksums miss parts."""
    cached = None
    with suppress(OSError):
        cached = unsealed(path.read_bytes())
        path.touch()
    return cached


def _store(tables: Tables, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(path, sealed(tables.to_bytes()))
    by_last_use = sorted(path.parent.glob("*.npz"), key=lambda each: each.stat().st_mtime)
    for unused in by_last_use[:-_GRAMMARS_KEPT]:
        unused.unlink()
