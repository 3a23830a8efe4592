"""The files of a model. Each is read once, when it is first needed."""

import hashlib
import json
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from fwberkeley.support.errors import FwberkeleyError

Part = TypeVar("Part")


class StoredFiles:
    """A model's files by name, and what has been loaded from them. Threads may share it, and it can be pickled.

    A file that has an entry in `hashes` is checked before anything uses it.
    """

    def __init__(self, paths: Mapping[str, Path], hashes: Mapping[str, str] | None = None) -> None:
        self.paths, self._hashes = paths, hashes or {}
        self._contents: dict[Path, bytes] = {}
        self._parts: dict[Hashable, Any] = {}
        self._loading = threading.RLock()

    @classmethod
    def in_folders(cls, folders: Iterable[Path]) -> Self:
        return cls({file.name: file for folder in folders for file in sorted(folder.glob("[!.]*")) if file.is_file()})

    def __contains__(self, name: str) -> bool:
        return name in self.paths

    def read(self, name: str) -> bytes:
        if name not in self.paths:
            raise FwberkeleyError(f"The model's manifest does not list {name}. Copy the model again, or retrain it.")
        path = self.paths[name]
        with self._loading:
            if path not in self._contents:
                self._contents[path] = self._read_checked(path, self._hashes.get(name))
            return self._contents[path]

    def json(self, name: str) -> Any:
        return json.loads(self.read(name))

    def hashes(self) -> dict[str, str]:
        return {name: self._hashes.get(name) or hashlib.sha256(self.read(name)).hexdigest() for name in self.paths}

    def once(self, load: Callable[..., Part], *settings: Hashable) -> Part:
        """Return `load(self, *settings)`, calling it only the first time."""
        return self.kept((load, settings), lambda: load(self, *settings))

    def kept(self, key: Hashable, load: Callable[[], Part]) -> Part:
        """Return what is kept under this key, calling `load` for it the first time."""
        if key not in self._parts:
            with self._loading:
                if key not in self._parts:
                    self._parts[key] = load()
        return self._parts[key]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the files' bytes too, as a worker may be on another machine, or the files replaced by then."""
        for name in self.paths:
            with suppress(FwberkeleyError, OSError):  # a worker that needs this file will say what is wrong
                self.read(name)
        return type(self), (self.paths, self._hashes), {"_contents": self._contents}

    @staticmethod
    def _read_checked(path: Path, sha256: str | None) -> bytes:
        if sha256 is None:
            return path.read_bytes()
        content = path.read_bytes() if path.is_file() else None
        if content is None or hashlib.sha256(content).hexdigest() != sha256:
            raise FwberkeleyError(
                f"{path} is missing, cut off or changed. If the model was retrained since it was loaded, load it "
                "again. Otherwise copy it again, or retrain it."
            )
        return content
