"""Teach the model the accepted trees, with `train --from` in a process of its own so that the page stays quick."""

import subprocess
import sys
from pathlib import Path

from fwberkeley.models.manifest import MANIFEST
from fwberkeley.models.stored_model import StoredModel
from fwberkeley.review.folder import LEARNT_MODEL, TREES
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import fingerprint
from fwberkeley.support.progress import log
from fwberkeley.writing.files import copy_file


def latest_model(base: StoredModel, folder: Path) -> StoredModel:
    """Return the model that the folder has learnt from this one, if there is any, or else this one."""
    if not (folder / LEARNT_MODEL / MANIFEST).exists():
        return base
    try:
        learnt = StoredModel.open(folder / LEARNT_MODEL)
    except FwberkeleyError as error:
        log.warning("%s Until you learn again, the given model parses.", error)
        return base
    history = learnt.manifest.provenance.get("adapted", []) if learnt.manifest else []
    return learnt if history and history[-1]["from"] == fingerprint(base.files.hashes()) else base


class Training:
    """One run of `train --from`. It always starts from the first model, since each round forgets a little."""

    def __init__(self, base: Path, folder: Path, scratch: Path) -> None:
        copy_file(folder / TREES, scratch / TREES)
        self._log = scratch / "training.log"
        arguments = [scratch / TREES, "--from", base, "-o", folder / LEARNT_MODEL, "--encoding", "utf-8", "--force"]
        with self._log.open("wb") as notes:
            command = [sys.executable, "-P", "-m", "fwberkeley", "train", *map(str, arguments)]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=notes, stderr=notes)

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def failure(self) -> str | None:
        """Return the error that the run ended with, or None if it succeeded."""
        lines = self._log.read_text(encoding="utf-8", errors="replace").splitlines() or ["It was stopped."]
        return lines[-1].removeprefix("Error: ") if self._process.returncode else None

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()
