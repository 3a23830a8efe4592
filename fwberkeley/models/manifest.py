"""The versioned description of a model folder."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.writing import file_hash, write_json
from fwberkeley.taggers.protocol import TAGGERS

MODEL_FORMAT = 1
MANIFEST, BASELINE_GRAMMAR, PHRASE_GRAMMAR = "manifest.json", "baseline.gr", "ALL_MODEL.gr"
METHODS = ("baseline", "splice", "guided")
BOUNDARIES = ("predicted", "marks", "gold")


@dataclass(frozen=True)
class Manifest:
    """`method` is the default. `files` maps each other file of the folder to its SHA-256."""

    method: str
    tagger: str
    phrases: list[str]
    cycles: int
    seed: int
    engine: str
    dev_f1: dict[str, dict[str, float]]
    provenance: dict[str, object]
    files: dict[str, str]

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, {"format": MODEL_FORMAT, "kind": "fwberkeley model", **asdict(self)})

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """Also checks that every file is whole, before any native code reads it."""
        try:
            saved = json.loads((folder / MANIFEST).read_bytes())
            version = saved.pop("format")
            if version > MODEL_FORMAT:
                raise FwberkeleyError(
                    f"{folder} has model format {version}, which is newer than the format {MODEL_FORMAT} "
                    "that this fwberkeley reads. Upgrade fwberkeley."
                )
            del saved["kind"]
            manifest = cls(**saved)
            files = [(folder / Path(name).name, sha256) for name, sha256 in manifest.files.items()]
            if manifest.method not in METHODS or manifest.tagger not in TAGGERS:
                raise ValueError
        except FileNotFoundError:
            raise FwberkeleyError(f"{folder} is not a model folder: it has no {MANIFEST}.") from None
        except (ValueError, TypeError, KeyError, AttributeError):
            raise FwberkeleyError(f"{folder / MANIFEST} is cut off, or is not a fwberkeley model's manifest.") from None
        for file, sha256 in files:
            if not file.is_file() or file_hash(file) != sha256:
                raise FwberkeleyError(f"{file} is missing, cut off or changed. Copy the model again, or retrain it.")
        return manifest
