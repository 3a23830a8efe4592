"""The run folder: its marker, and which of its files are ours to replace."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fwberkeley.models.manifest import MANIFEST
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import file_hash
from fwberkeley.writing.drafts import Draft, drafting, recover
from fwberkeley.writing.files import write_json

RUN_FORMAT = 1
MODEL, RESULTS = "model", "results.json"
_MARKER = "run.json"


@contextmanager
def drafting_run(folder: Path) -> Iterator[Draft]:
    """Only `jobs/` changes in place. All else is replaced together, when the run has finished."""
    recover(folder)
    if not (folder / _MARKER).exists():
        if any(folder.glob("[!.]*")):
            raise FwberkeleyError(f"{folder} is not empty and is not a run folder. Choose another output.")
        with drafting(folder, folder=True) as draft:
            _write_marker(draft.path)
    with drafting(folder, folder=True) as draft:
        published, model_hash = _read_marker(folder)
        if any((folder / MODEL).glob("[!.]*")) and (model_hash is None or model_hash != _model_hash(folder)):
            raise FwberkeleyError(f"{folder / MODEL} holds something that this run did not write. Move it away.")
        draft.outdated = {*published, *_table_files(folder)}
        yield draft
        _write_marker(draft.path)


def check_inputs_stay(inputs: Iterable[Path], folder: Path, draft: Draft) -> None:
    """An outside system's file may lie in the run folder, and even be the run's own, as long as it will not change."""
    for path in inputs:
        if not path.is_file() or not path.resolve().is_relative_to(folder.resolve()):
            continue
        name = path.resolve().relative_to(folder.resolve())
        new = draft.path / name
        changes = file_hash(new) != file_hash(path) if new.exists() else name.as_posix() in draft.outdated
        if changes:
            raise FwberkeleyError(
                f"This run would replace its input {path}. Move that out of {folder}, and run again: the finished "
                "jobs are kept."
            )


def _write_marker(draft: Path) -> None:
    published = sorted(file.relative_to(draft).as_posix() for file in draft.rglob("*") if file.is_file())
    write_json(draft / _MARKER, {"format": RUN_FORMAT, "published": published, "model": _model_hash(draft)})


def _read_marker(folder: Path) -> tuple[list[str], str | None]:
    try:
        saved = json.loads((folder / _MARKER).read_bytes())
        if saved["format"] > RUN_FORMAT:
            raise FwberkeleyError(
                f"{folder} has run format {saved['format']}, newer than {RUN_FORMAT}. Upgrade fwberkeley."
            )
        return list(saved["published"]), saved.get("model")
    except (ValueError, TypeError, KeyError):
        raise FwberkeleyError(f"{folder / _MARKER} is cut off, or is not a fwberkeley run's.") from None


def _model_hash(folder: Path) -> str | None:
    manifest = folder / MODEL / MANIFEST
    return file_hash(manifest) if manifest.is_file() else None


def _table_files(folder: Path) -> list[str]:
    """A marker need not list them."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        names = json.loads((folder / RESULTS).read_bytes())["tables"]
        return [f"tables/{name}.{suffix}" for name in names for suffix in ("csv", "tex")]
    return []
