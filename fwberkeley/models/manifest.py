"""The versioned description of a model folder."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from fwberkeley.function_phrases.find import Kind
from fwberkeley.grammar.options import Engine
from fwberkeley.models.request import Method
from fwberkeley.models.taggers import Tagger
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.writing.drafts import check_whole
from fwberkeley.writing.files import write_json

# Format 2 changed what the segmenter sees, which an earlier release would get wrong unawares.
MODEL_FORMAT = 2
MANIFEST = "manifest.json"
BASELINE_GRAMMAR, PHRASE_GRAMMAR, GUIDED_WEIGHTS = "baseline.gr", "ALL_MODEL.gr", "guided.json"


@dataclass(frozen=True)
class Manifest:
    """How a model was trained, its default `method`, and the SHA-256 of each of its other `files`."""

    method: Method
    tagger: Tagger
    phrases: list[Kind]
    cycles: int
    seed: int
    engine: Engine
    dev_f1: dict[str, dict[str, float]]
    provenance: dict[str, Any]
    files: dict[str, str]

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, {"format": MODEL_FORMAT, "kind": "fwberkeley model", **asdict(self)})

    @classmethod
    def read(cls, folder: Path) -> Self:
        check_whole(folder)
        try:
            saved = json.loads((folder / MANIFEST).read_bytes())
            if saved["format"] > MODEL_FORMAT:
                raise FwberkeleyError(
                    f"{folder} has model format {saved['format']}, which is newer than the format {MODEL_FORMAT} "
                    "that this fwberkeley reads. Upgrade fwberkeley."
                )
            return cls(
                method=Method(saved["method"]),
                tagger=Tagger(saved["tagger"]),
                phrases=list(map(Kind, saved["phrases"])),
                cycles=saved["cycles"],
                seed=saved["seed"],
                engine=Engine(saved["engine"]),
                dev_f1=saved["dev_f1"],
                provenance=saved["provenance"],
                files={Path(name).name: sha256 for name, sha256 in saved["files"].items()},
            )
        except FileNotFoundError:
            raise FwberkeleyError(f"{folder} is not a model folder: it has no {MANIFEST}.") from None
        except (ValueError, TypeError, KeyError, AttributeError):
            raise FwberkeleyError(f"{folder / MANIFEST} is cut off, or is not a fwberkeley model's manifest.") from None


def files_of_model(folder: Path) -> set[str]:
    """Return the names of the model's own files in a folder, or none if its manifest cannot be read."""
    try:
        return {MANIFEST, *Manifest.read(folder).files}
    except FwberkeleyError:
        return set()
